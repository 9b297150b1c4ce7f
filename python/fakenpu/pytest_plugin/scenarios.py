"""Collects scenario files as tests, each of which runs `fakenpu replay`."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from fakenpu import program_path

_PLACES = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fakenpu")
    folders = "Run each .yaml and .yml file here and below with `fakenpu replay`"
    flags = "More flags for `fakenpu replay`, such as '--target ort'"
    group.addoption("--fakenpu-scenarios", action="append", default=[], metavar="PATH", help=folders)
    group.addoption("--fakenpu-args", metavar="FLAGS", help=flags)
    parser.addini("fakenpu_scenarios", folders, type="paths")
    parser.addini("fakenpu_args", flags, type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "fakenpu_scenario: a scenario file that fakenpu replays")


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    start = config.invocation_params.dir
    given = [(start / path).resolve() for path in config.getoption("fakenpu_scenarios")]
    configured = [path.resolve() for path in config.getini("fakenpu_scenarios")]
    config.stash[_PLACES] = given + configured
    # Paths on the command line choose among the configured scenarios, as they do among other tests.
    runs_all = config.args_source != pytest.Config.ArgsSource.ARGS and start == config.rootpath
    for place in given + configured:
        files = [place, *place.rglob("*")]
        for file in files:
            # pytest would pass over it without a word.
            if _is_named_as_scenario(file, place) and file.is_symlink() and not file.exists():
                raise pytest.UsageError(f"{file} is a link to nothing: expected a scenario")
        if not any(_is_scenario_in(file, place) for file in files):
            raise pytest.UsageError(f"{place} holds no scenario: expected a .yaml or .yml file, or a folder of them")
        if place in given or runs_all:
            _add_to_collection(place, config)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    # pytest would pass over a folder named like `build`, also one with scenarios that were asked for.
    if not config.stash[_PLACES] or not any(map(collection_path.match, config.getini("norecursedirs"))):
        return None
    folder = collection_path.resolve()
    holds_scenarios = any(
        place.is_relative_to(folder) or folder.is_relative_to(place) for place in config.stash[_PLACES]
    )
    return False if holds_scenarios else None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
    if not _is_scenario_in(file_path, file_path):
        return None
    paths = (file_path, file_path.resolve())
    is_asked_for = any(_is_scenario_in(path, place) for path in paths for place in parent.config.stash[_PLACES])
    # Other plugins collect YAML too, so a file that is only named must say that it is ours.
    if is_asked_for or (parent.session.isinitpath(file_path) and _has_format_key(file_path)):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _add_to_collection(place: Path, config: pytest.Config) -> None:
    start = config.invocation_params.dir
    if not any(place.is_relative_to((start / argument).resolve()) for argument in config.args):
        config.args.append(str(place))


def _is_scenario_in(file: Path, place: Path) -> bool:
    return _is_named_as_scenario(file, place) and file.is_file()


def _is_named_as_scenario(file: Path, place: Path) -> bool:
    if file.suffix.lower() not in (".yaml", ".yml") or not file.is_relative_to(place):
        return False
    return not any(part.startswith(".") for part in file.relative_to(place).parts)


def _has_format_key(file: Path) -> bool:
    # Without its zeros, UTF-16 reads as ASCII.
    return re.search(rb"""fakenpu["']?\s*:""", file.read_bytes().replace(b"\0", b"")) is not None


_statuses = pytest.StashKey[list[int]]()  # of each replay


def pytest_sessionfinish(session: pytest.Session) -> None:
    """As for `fakenpu replay`, scenarios that were all skipped are no pass."""
    statuses = session.config.stash.get(_statuses, [])
    if statuses and 0 not in statuses and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
        session.config.get_terminal_writer().line("\nfakenpu: every scenario was skipped, so none was tested", red=True)


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[Replay]:
        item = Replay.from_parent(self, name="replay")
        item.add_marker("fakenpu_scenario")
        yield item


class Replay(pytest.Item):
    def runtest(self) -> None:
        given = self.config.getoption("fakenpu_args")
        flags = self.config.getini("fakenpu_args") if given is None else shlex.split(given)
        # Paths in the flags count from where they were written.
        folder = self.config.rootpath if given is None else self.config.invocation_params.dir
        command = [program_path(), "replay", str(self.path), "--json", *flags]
        # As under the command `fakenpu`, the bundled adapters then find the runtimes of this environment.
        environment = {"FAKENPU_PYTHON": sys.executable, **os.environ}
        result = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        self.add_report_section("call", "stderr", result.stderr.decode(errors="replace"))
        self.config.stash.setdefault(_statuses, []).append(result.returncode)
        verdict = _verdict_in(result.stdout)
        if verdict.get("skipped"):
            pytest.skip(verdict["skipped"])
        if result.returncode != 0 or not verdict.get("passed"):
            lines = [f"{finding['property']}: {finding['message']}" for finding in verdict.get("findings", [])]
            lines += [verdict["error"]["message"]] if "error" in verdict else []
            lines += [f"{shlex.join(['fakenpu', 'replay', str(self.path), *flags])} ended with {result.returncode}"]
            pytest.fail("\n".join(lines), pytrace=False)
        for key, words in ("unfired_faults", "this fault never fired"), ("unchecked", "not checked on this target"):
            for what in verdict.get(key, []):
                self.warn(pytest.PytestWarning(f"{words}: {what}"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.path.name}"


def _verdict_in(output: bytes) -> dict[str, Any]:
    """That of the one file, or the whole report if it is about none."""
    try:
        report = json.loads(output)
    except ValueError:
        return {}
    return report["scenarios"][0] if len(report.get("scenarios", [])) == 1 else report
