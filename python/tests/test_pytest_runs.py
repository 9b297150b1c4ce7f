"""What only a whole run of pytest shows: collection, reports, and a runtime that is imported late."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).parents[2] / "tests/install/consumer/scenarios"


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", *arguments]
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120
    )
    outcomes = re.findall(r"^(.+?)::(\w+) (PASSED|FAILED|SKIPPED|ERROR)", result.stdout, re.MULTILINE)
    return sorted(f"{file if test == 'replay' else test} {outcome}" for file, test, outcome in outcomes), result.stdout


@pytest.fixture
def project(tmp_path):
    shutil.copytree(SCENARIOS, tmp_path / "offload")
    (tmp_path / "offload/.hidden.yaml").write_text("not: a scenario")
    (tmp_path / "settings.yaml").write_text("not: a scenario")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_own.py").write_text("import sys\ndef test_own(): assert 'onnxruntime' not in sys.modules")
    return tmp_path


REPLAYED = ["offload/fails.yml FAILED", "offload/passes.yaml PASSED", "offload/skips.yaml SKIPPED"]


def test_scenarios_are_collected_only_when_asked(project):
    assert run_pytest(project)[0] == ["test_own PASSED"]
    assert run_pytest(project, "offload/passes.yaml")[0] == ["offload/passes.yaml PASSED"]
    (project / "offload/build").mkdir()
    (project / "offload/build/broken.yaml").write_text("fakenpu: 1\nmodle: x")
    outcomes, output = run_pytest(project, "--fakenpu-scenarios=offload")
    assert outcomes == ["offload/build/broken.yaml FAILED", *REPLAYED, "test_own PASSED"]
    assert 'unknown key "modle"' in output and "\nexpect" in output


def test_scenarios_and_flags_from_the_configuration(project):
    (project / "pytest.ini").write_text("[pytest]\ntestpaths = tests\nfakenpu_scenarios = offload")
    assert run_pytest(project)[0] == [*REPLAYED, "test_own PASSED"]
    outcomes, output = run_pytest(project, "offload/passes.yaml::replay", "--fakenpu-args=--target nonesuch")
    assert outcomes == ["offload/passes.yaml FAILED"] and "nonesuch" in output


def test_what_a_scenario_left_untested_is_named(project):
    (project / "idle.yaml").write_text("""fakenpu: 1
model: '<ir_version: 10, opset_import: ["" : 21]> g (float[2] x) => (float[2] y) { y = Neg(x) }'
devices: [{ops: '*', device_memory: true}]""")
    outcomes, output = run_pytest(project, "idle.yaml")
    assert outcomes == ["idle.yaml PASSED"] and "not checked on this target: npu.device_memory" in output


def test_a_folder_without_scenarios_is_an_error(project):
    outcomes, output = run_pytest(project, "--fakenpu-scenarios=tests")
    assert outcomes == [] and "holds no scenario" in output


def test_a_late_import_and_the_reports(tmp_path):
    (tmp_path / "test_it.py").write_text("""
def application():
    import onnxruntime as ort, onnxruntime.datasets, numpy
    session = ort.InferenceSession(ort.datasets.get_example("sigmoid.onnx"), providers=["Mine"])
    session.run(None, {"x": numpy.ones((3, 4, 5), "f")})

def test_late(fake_npu):
    npu = fake_npu({"ops": "*"}, provider="Mine")
    application()
    assert npu.executions == 1

def test_refused(fake_npu):
    npu = fake_npu({"ops": ["Add"]}, provider="Mine")
    application()
    assert npu.executions

def test_unfired(fake_npu):
    fake_npu({"ops": ["Add"]}, provider="Mine").inject("dead")
    application()
""")
    outcomes, output = run_pytest(tmp_path)
    assert outcomes == ["test_late PASSED", "test_refused FAILED", "test_unfired FAILED"]
    assert "not on it: y (Sigmoid): ops" in output and "an injected fault never fired" in output


def test_scenarios_that_all_skip_are_no_pass(project):
    def status(*files):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *files]
        return subprocess.run(command, cwd=project, capture_output=True).returncode

    assert status("offload/skips.yaml") == 5
    assert status("offload/skips.yaml", "offload/passes.yaml") == 0


def test_a_link_to_no_scenario_is_an_error(project):
    (project / "offload/moved.yaml").symlink_to("nowhere.yaml")
    outcomes, output = run_pytest(project, "--fakenpu-scenarios=offload")
    assert outcomes == [] and "moved.yaml is a link to nothing" in output


def test_a_run_that_outlasts_the_test_does_not_block_its_end(tmp_path):
    (tmp_path / "test_it.py").write_text("""
import threading, numpy, onnxruntime as ort, onnxruntime.datasets

options = ort.SessionOptions()
options.intra_op_num_threads = 2
session = ort.InferenceSession(ort.datasets.get_example("sigmoid.onnx"), options, providers=["Mine"])
inputs, started, may_end, ended = {"x": numpy.ones((3, 4, 5), "f")}, *(threading.Event() for _ in range(3))

def callback(*_):
    started.set()
    may_end.wait()
    ended.set()

def test_starts(fake_npu):
    fake_npu({"ops": "*"}, provider="Mine")
    session.run_async(None, inputs, callback, None)
    started.wait()

def test_ends():
    may_end.set()
    ended.wait()
    threading.Event().wait(0.2)  # for ONNX Runtime's thread to leave Python
""")
    assert run_pytest(tmp_path)[0] == ["test_ends PASSED", "test_starts PASSED"]
