"""`--target ort` from the command line, on the default ONNX Runtime and on Python's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import onnx
import onnxruntime as ort
import pytest

PYTHONS_LIBRARY = next((Path(ort.__file__).parent / "capi").glob("libonnxruntime.so.*"))
EP_LIB = ["--ep-lib", os.environ["FAULTY_PROVIDER"]]
PROVIDER = [*EP_LIB, "--ops", "Neg,Abs,Add"]


def fakenpu(*words, status):
    command = [os.environ["FAKENPU_PROGRAM"], *words, "--target", "ort", "--json"]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def model(tmp_path):
    graph = "g (float[2] x) => (float[2] y) { a = Relu(x) b = Neg(a) c = Abs(b) d = Neg(c) y = Add(d, x) }"
    onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]> ' + graph), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.fixture
def fuzz(tmp_path):
    def run(*words, cases, status):
        return fakenpu("fuzz", "--seed", 1, "--jobs", 1, "--cases", cases, "--out", tmp_path, *words, status=status)

    return run


def run_reproducer(finding):
    script = Path(finding["scenario"]).with_suffix(".py")
    return subprocess.run([sys.executable, script], capture_output=True, text=True)


@pytest.mark.parametrize("optimize", [[], ["--optimize"]])
def test_known_faults_are_counted_apart(fuzz, optimize):
    report = fuzz("--ort-lib", PYTHONS_LIBRARY, *optimize, cases=300, status=0)
    assert report["target"] == f"ort {ort.__version__}"
    assert sum(report["known_faults"].values()) > 0
    assert report["known_faults_gone"] == []
    assert report["coverage"]["faults"] > 0


def test_a_known_fault_that_is_gone_is_reported(fuzz, monkeypatch):
    monkeypatch.setenv("REAL_ORT_LIBRARY", str(PYTHONS_LIBRARY))
    report = fuzz("--ort-lib", os.environ["MISLABELLED_RUNTIME"], cases=5, status=0)
    assert report["target"] == "ort 1.24.0"
    assert report["known_faults_gone"] == [
        "fused-name-conflict",
        "omitted-output-folded",
        "where-scalar-quantised",
        "lossy-cast-removed",
        "average-pool-pads-confused",
        "inlined-name-conflict",
    ]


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


def test_a_provider_that_hangs(fuzz):
    words = ["--ep-option", "fault=hang", "--ops", "Neg", "--nodes", "1..1", "--case-timeout", "0.5s"]
    words += ["--start-timeout", "0.5s", "--known-faults"]  # to steer round those, it would first hang on them
    findings = fuzz(*EP_LIB, *words, "--fail-fast", cases=20, status=1)["findings"]
    assert [(finding["property"], finding["nodes"]) for finding in findings] == [("no-hang", 1)]


def test_explain_shows_what_a_provider_takes(model):
    steps = fakenpu("explain", model, *EP_LIB, "--ep-option", "fault=none", status=0)["steps"]
    assert [step["nodes"] for step in steps if step["device"] == "Faulty"] == [["b"], ["d"]]


def test_explain_says_when_claims_were_dropped(model):
    explained = fakenpu("explain", model, *EP_LIB, status=1)
    assert explained["status"] == "invalid_plan"
    assert "dropped" in explained["message"]


def test_explain_shows_no_steps_after_a_crash(model):
    explained = fakenpu("explain", model, *EP_LIB, "--ep-option", "fault=crash", status=1)
    assert "no-crash" in explained["message"]
    assert explained["steps"] == []


def test_shrink_cuts_a_model_down_to_the_wrong_group(model, tmp_path):
    shrunk = fakenpu("shrink", model, *EP_LIB, "--jobs", 1, "--out", tmp_path / "small", status=1)
    assert [(finding["property"], finding["nodes"]) for finding in shrunk["findings"]] == [("valid-plan", 3)]
    assert "claims were dropped" in run_reproducer(shrunk).stderr


def test_a_provider_whose_runs_share_a_buffer(fuzz):
    (finding,) = fuzz(*PROVIDER, "--ep-option", "fault=shared", "--fail-fast", cases=1000, status=1)["findings"]
    assert finding["property"] == "same-results"
    assert "concurrent: true" in Path(finding["scenario"]).read_text()
