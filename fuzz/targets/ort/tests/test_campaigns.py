"""`--target ort` from the command line, on the default ONNX Runtime and on Python's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import onnxruntime as ort
import pytest

PYTHONS_LIBRARY = next((Path(ort.__file__).parent / "capi").glob("libonnxruntime.so.*"))
PROVIDER = ["--ep-lib", os.environ["FAULTY_PROVIDER"], "--ops", "Neg,Abs,Add"]


@pytest.fixture
def fuzz(tmp_path):
    def run(*words, cases, status):
        command = [os.environ["FAKENPU_PROGRAM"], "fuzz", "--target", "ort", "--json", "--seed", 1, "--jobs", 1]
        command += ["--cases", cases, "--out", tmp_path, *words]
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return json.loads(result.stdout)

    return run


def run_reproducer(finding):
    script = Path(finding["scenario"]).with_suffix(".py")
    return subprocess.run([sys.executable, script], capture_output=True, text=True)


@pytest.mark.parametrize("optimize", [[], ["--optimize"]])
def test_known_faults_are_counted_apart(fuzz, optimize):
    report = fuzz("--ort-lib", PYTHONS_LIBRARY, *optimize, cases=300, status=0)
    assert report["target"] == f"ort {ort.__version__}"
    assert report["known_faults"]["two-device-memories"] > 0
    assert report["known_faults_gone"] == []
    assert report["coverage"]["faults"] > 0


def test_random_generation_finds_and_shrinks_the_known_faults(fuzz):
    findings = fuzz("--known-faults", cases=300, status=1)["findings"]
    assert {finding["known_fault"] for finding in findings} >= {"fused-name-conflict", "lost-captures"}
    memories = next(finding for finding in findings if "wrong memory" in finding["message"])
    assert memories["known_fault"] == "two-device-memories"
    assert min(finding["nodes"] for finding in findings if finding["known_fault"] == "two-device-memories") == 2
    assert "wrong memory" in run_reproducer(memories).stderr


def test_a_provider_that_groups_wrongly(fuzz):
    findings = fuzz(*PROVIDER, cases=100, status=1)["findings"]
    assert [(finding["property"], finding["nodes"]) for finding in findings] == [("valid-plan", 3)]
    assert "claims were dropped" in run_reproducer(findings[0]).stderr


def test_a_right_provider_passes(fuzz):
    assert fuzz(*PROVIDER, "--ep-option", "fault=none", cases=100, status=0)["findings"] == []


def test_a_provider_that_crashes(fuzz):
    findings = fuzz(*PROVIDER, "--ep-option", "fault=crash", "--nodes", "1..3", cases=10, status=1)["findings"]
    assert [(finding["property"], finding["nodes"]) for finding in findings] == [("no-crash", 1)]
