"""Runs the manual's `sh test` blocks, and loads its whole scenarios and profiles."""

import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve() / "bin/fakenpu"
NOT_SOURCE = [".git", "build", "findings"]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    fenced = re.finditer(rf"^( *)```{language}\n(.*?)^\1```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(block[2]) for block in fenced]


def yaml_examples(first_key):
    return [
        pytest.param(block, id=f"{page.name}-{i}")
        for page in PAGES
        for i, block in enumerate(blocks(page, "yaml"))
        if re.match(rf"(#.*\n)*{first_key}:", block)
    ]


def run(words, **options):
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh test")], ids=lambda page: page.name)
def test_commands(page, tmp_path):
    # A copy of the checkout, in which ./fakenpu is the built program and so starts no build.
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=lambda folder, _: NOT_SOURCE if Path(folder) == ROOT else [])
    (checkout / "build").mkdir()
    (checkout / "build/release").symlink_to(PROGRAM.parents[1])
    (checkout / "fakenpu").write_text(f'#!/bin/sh\nexec {shlex.quote(str(PROGRAM))} "$@"\n')
    (checkout / "fakenpu").chmod(0o755)
    # One folder for the page, since a block may use what an earlier one wrote.
    for block in blocks(page, "sh test"):
        result = run(["bash", "-e", "-c", block], cwd=checkout, env={**os.environ, "TMPDIR": str(tmp_path)})
        assert result.returncode == 0, block + result.stdout


@pytest.mark.parametrize("text", yaml_examples("fakenpu"))
def test_scenarios_load(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    # An example may show a finding, also one in a heuristic that is not at hand.
    result = run([PROGRAM, "replay", tmp_path / "example.yaml"])
    assert result.returncode in (0, 1) or result.stdout.endswith("1 skipped\n"), result.stdout


@pytest.mark.parametrize("text", yaml_examples("name"))
def test_profiles_load(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    result = run([PROGRAM, "devices", tmp_path / "example.yaml"])
    assert result.returncode == 0, result.stdout
