"""`--ep` on a provider that has kernels and fuses nothing. `ci/runtimes webgpu` sets up the library and runs this."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

HERE = Path(__file__).parent
LISTED = [fault["id"] for fault in yaml.safe_load((HERE / "known_faults.yaml").read_text())]
WEBGPU = "WebGpuExecutionProvider"
HEADER = '<ir_version: 10, opset_import: ["" : 21]> g '


def fakenpu(*words, status):
    program = Path(os.environ["FAKENPU_BUILD"]) / "bin/fakenpu"
    command = [program, *words, "--ort-lib", os.environ["WEBGPU_LIBRARY"], "--ep", "WebGPU", "--json"]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode in status, result.stdout + result.stderr
    return json.loads(result.stdout)


def steps_of(tmp_path, graph):
    (tmp_path / "model.onnxtxt").write_text(HEADER + graph)
    steps = fakenpu("explain", tmp_path / "model.onnxtxt", status=(0,))["steps"]
    return [(step["device"], step["nodes"]) for step in steps]


def test_a_stretch_of_kernels_is_one_step(tmp_path):
    graph = "(float[2] x) => (float[2] y) { a = Neg(x) b = Relu(a) c = Sign(b) d = Add(c, b) y = Abs(d) }"
    assert steps_of(tmp_path, graph) == [(WEBGPU, ["a", "b"]), ("cpu", ["c"]), (WEBGPU, ["d", "y"])]


def test_transposes_for_channels_last_make_no_step_of_their_own(tmp_path):
    graph = "(float[1,2,2,2] x) => (float[1,2,2,2] y) <float[2,2,1,1] w = {1, 2, 3, 4}> { a = Sign(x) y = Conv(a, w) }"
    first, (device, nodes) = steps_of(tmp_path, graph)
    assert (first, device, nodes[0], len(nodes)) == (("cpu", ["a"]), WEBGPU, "y", 3)


def test_each_listed_fault_reproduces():
    results = fakenpu("replay", HERE / "known_faults", status=(0,))["scenarios"]
    assert {Path(one["path"]).stem: one["known_faults"] for one in results} == {fault: [fault] for fault in LISTED}


def test_of_onnx_runtimes_own_faults_those_of_fusion_do_not_show():
    names = ["fused-name-conflict", "lost-captures", "overridden-initializer-ignored"]
    results = fakenpu("replay", *(HERE.parent / f"known_faults/{name}.yaml" for name in names), status=(0,))
    assert [one["passed"] for one in results["scenarios"]][:2] == [True, True]
    assert not any(one["findings"] for one in results["scenarios"])


def test_a_listed_fault_hides_no_other_finding(tmp_path):
    scenario = yaml.safe_load((HERE / "known_faults/webgpu-slice-backwards.yaml").read_text())
    scenario["model"] = scenario["model"].replace("y)", "y, float[3] n)", 1).rstrip("}\n") + " n = Neg(x) }"
    scenario["runs"][0]["expect"] = {"outputs": {"n": {"shape": [3], "values": [-1, -2, 7]}}}
    (tmp_path / "case.yaml").write_text(yaml.safe_dump(scenario))
    [result] = fakenpu("replay", tmp_path / "case.yaml", status=(1,))["scenarios"]
    assert [finding["rule"] for finding in result["findings"]] == ["runs.outputs.n:values"]


@pytest.mark.parametrize("fault", LISTED)
def test_the_script_shows_the_fault_on_webgpu_and_not_on_the_cpu(fault, tmp_path):
    shrunk = fakenpu("shrink", HERE / f"known_faults/{fault}.yaml", "--known-faults", "--out", tmp_path, status=(1,))
    script = Path(shrunk["scenario"]).with_suffix(".py")
    shown = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert "AssertionError" in shown.stderr or shown.returncode < 0, shown.stderr
    script.write_text(script.read_text().replace('("WebGPU", {', '("CPU", {'))
    gone = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert "the fault does not show" in gone.stdout, gone.stderr
