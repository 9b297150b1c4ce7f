"""--target tflite. `ci/runtimes tflite` runs this with the pinned TensorFlow, whose import is most of each test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve() / "bin/fakenpu"
FAULTS = ROOT / "examples/tflite/faults"
TARGET = ["--target", "tflite", "--python", sys.executable]


def fakenpu(*words, status):
    result = subprocess.run([PROGRAM, *map(str, words), "--jobs", "1", "--json"], capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def adapter_with(folder, patch):
    """The flags for the adapter, after `patch` has changed the module `runtime`."""
    start = 'import runpy\nrunpy.run_module("fakenpu.tflite", run_name="__main__")'
    (folder / "patched.py").write_text(f"from fakenpu.tflite import runtime\n{patch}\n{start}\n")
    return ["--target-cmd", f"'{sys.executable}' '{folder}/patched.py'"]


def test_the_scenarios_that_it_can_express_pass():
    results = fakenpu("replay", ROOT / "scenarios", *TARGET, status=0)["scenarios"]
    assert sum(result["passed"] and result["offloaded"] and result["compared"] for result in results) >= 40


def test_each_known_fault_is_told_from_the_others():
    results = fakenpu("replay", FAULTS, *TARGET, "--known-faults", status=1)["scenarios"]
    assert [result["known_faults"] for result in results] == [[path.stem] for path in sorted(FAULTS.glob("*.yaml"))]
    assert all(finding.get("known_fault") for result in results for finding in result["findings"])


@pytest.mark.parametrize("script", sorted(FAULTS.glob("*.py")), ids=lambda script: script.stem)
def test_each_fault_shows_without_fakenpu(script):
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert result.stdout.count(" work") == 1
    assert result.returncode < 0 or any(sign in result.stderr for sign in ("not equal", "failed to", "Invalid tensor"))


BRANCHES = """\
fakenpu: 1
target: {target}
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y, float[N] z) {{ a = Relu(x) b = Neg(a) y = Abs(b) z = Tanh(x) }}
devices:
  - {{name: npu, ops: [Relu, Tanh]{more}}}
  - {{name: gpu, ops: [Abs], cost: {{compute: 0.5}}}}
options: {{partitioner: {partitioner}}}
expect:
  placement: {{a: npu, b: cpu, y: gpu, z: npu}}
  steps: {{npu: {steps}}}
runs:
  - inputs: {{x: {{shape: [2], seed: 1}}}}
  - inputs: {{x: {{shape: [3], seed: 1}}}}
"""


def test_each_partitioner_applies_its_delegates(tmp_path):
    for partitioner, steps in ("dynamic", 1), ("mixed", 1), ("static", 1), ("unclustered", 2):
        text = BRANCHES.format(target="command", partitioner=partitioner, steps=steps, more="")
        (tmp_path / f"{partitioner}.yaml").write_text(text)
    recording = f"""
def load_delegate(path, options, load=runtime.load_delegate):
    with open({str(tmp_path / "seen")!r}, "a") as seen:
        seen.write("s" if "shapes: static" in options["profile"] else "d")
    return load(path, options)
runtime.load_delegate = load_delegate"""
    results = fakenpu("replay", tmp_path, *adapter_with(tmp_path, recording), status=0)["scenarios"]
    assert all(result["offloaded"] and result["compared"] and not result["unchecked"] for result in results)
    # Each is prepared twice, to see that the plan repeats.
    assert (tmp_path / "seen").read_text() == "dddd" + "sdsd" + "ssss" + "dddd"


def test_corruption_shows_only_where_the_device_has_its_operator(tmp_path):
    for op in "Abs", "Tanh":
        fault = f", faults: [{{at: execute, kind: corrupt, op: {op}}}]"
        text = BRANCHES.format(target="tflite", partitioner="dynamic", steps=1, more=fault)
        (tmp_path / f"{op}.yaml").write_text(text)
    spared, struck = fakenpu("replay", tmp_path, *TARGET, status=2)["scenarios"]
    assert not spared["passed"] and spared["unfired_faults"]
    assert [finding["property"] for finding in struck["findings"]] == ["same-results"]


POOL = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[1,1,{height},4] x) => (float[1,1,H,W] y) {{
    y = AveragePool<kernel_shape = [3, 2], strides = [2, {stride}], pads = [2, 0, 1, 1], ceil_mode = 1,
                    count_include_pad = 1>(x)
  }}
devices: [{{ops: '*'}}]
"""


def test_a_mean_that_counts_uneven_padding_is_compared_at_any_size(tmp_path):
    for name, height, stride in ("built_in", 5, 1), ("large", 1025, 1), ("window_in_padding", 5, 2):
        (tmp_path / f"{name}.yaml").write_text(POOL.format(height=height, stride=stride))
    results = fakenpu("replay", tmp_path, *TARGET, status=0)["scenarios"]
    assert [result["offloaded"] and result["compared"] for result in results] == [True] * 3


HALF = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g {graph}
devices: [{{ops: '*', precision: float16}}]
runs: [{{inputs: {{x: {{shape: [2], values: {values}}}}}}}]
"""


def in_half_precision(folder, cases):
    for number, (graph, values) in enumerate(cases):
        (folder / f"{number}.yaml").write_text(HALF.format(graph=graph, values=values))
    return fakenpu("replay", folder, *TARGET, status=0)["scenarios"]


def test_half_precision_is_skipped_only_where_it_would_round_inside_a_node(tmp_path):
    rounded_inside = [
        ("(float[2] x) => (float[1] y) { y = ReduceL2(x) }", [403, 0]),
        ("(float[2] x) => (float[1] y) { y = ReduceLogSum(x) }", [60000, 60000]),
        ("(int32[2] x) => (int32[1] y) { y = ReduceL2(x) }", [403, 0]),
        ("(float[2] x) => (float[2] y) { y = ThresholdedRelu<alpha = 0.3>(x) }", [0.30005, 1]),
    ]
    rounded_once = [
        ("(float[2] x) => (float[1] y) { y = ReduceL1(x) }", [0.1, -403]),
        ("(float[2] x) => (float[2] y) { y = PRelu(x, x) }", [0.1, -0.3]),
        ("(float[2] x) => (float[2] y) { y = ThresholdedRelu<alpha = 0.5>(x) }", [0.5001, 0.7]),
    ]
    results = in_half_precision(tmp_path, rounded_inside + rounded_once)
    assert [bool(result.get("compared")) for result in results] == [False] * 4 + [True] * 3


def test_a_dropout_that_a_device_gets_rounds_its_data(tmp_path):
    graph = "(float[2] x) => (float[2] y, bool[2] mask) { y, mask = Dropout(x) }"
    (result,) = in_half_precision(tmp_path, [(graph, [-0.75, 0.6666667])])
    assert result["offloaded"] and result["compared"]


EMPTY_FIRST = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[?] y) <bool c = {1}, float[0] none = {}> {
    y = If(c) <then_branch = a () => (float[?] t) { t = Relu(x) }, else_branch = b () => (float[0] u) { u = Neg(none) }>
  }
devices: [{ops: [Relu]}]
runs: [{inputs: {x: {shape: [0], values: []}}}, {inputs: {x: {shape: [1], values: [1]}}}]
"""
NO_TURNS = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int64 n) => (float[?,?,?] y) {
    t = Loop(n, "") <body = b (int64 i, bool c) => (bool c, float[0,1] none) <float[0,1] none = {}> {}>
    y = Relu(t)
  }
devices: [{ops: '*'}]
runs: [{inputs: {n: {shape: [], values: [1]}}}, {inputs: {n: {shape: [], values: [0]}}}]
"""


@pytest.mark.parametrize(
    "fault, text", [("if-stale-output", EMPTY_FIRST), ("reshape-stale-shape", NO_TURNS)], ids=["if", "reshape"]
)
def test_a_known_fault_is_told_when_a_device_meets_it(tmp_path, fault, text):
    (tmp_path / "case.yaml").write_text(text)
    (result,) = fakenpu("replay", tmp_path, *TARGET, "--known-faults", status=1)["scenarios"]
    assert result["findings"][0]["property"] == "driver-contract"
    assert {finding.get("known_fault") for finding in result["findings"]} == {fault}


def test_a_campaign_offloads_and_skips_little(tmp_path):
    report = fakenpu("fuzz", *TARGET, "--seed", 2, "--cases", 400, "--out", tmp_path, status=0)
    assert report["skipped"] <= 40 and report["offloaded"] >= 200


@pytest.mark.parametrize(
    "method, broken",
    [
        # With delegates, it keeps the inputs of its first run.
        ("set_tensor(self, index, value):\n        if not self.seen.get(index) or not self.delegates:\n"
         "            super().set_tensor(index, value)\n        self.seen[index] = True", "same-results"),
        # It runs the graph twice.
        ("invoke(self):\n        super().invoke()\n        super().invoke()", "bounded-work"),
    ],
    ids=["stale input", "runs twice"],
)  # fmt: skip
def test_a_fault_in_the_interpreter_is_found(tmp_path, method, broken):
    faulty = f"""
class Interpreter(runtime.Interpreter):
    def __init__(self, **options):
        self.seen, self.delegates = {{}}, bool(options["experimental_delegates"])
        super().__init__(**options)

    def {method}
runtime.Interpreter = Interpreter"""
    flags = ["--seed", 1, "--cases", 200, "--fail-fast", "--ops", "Neg,Sub", "--out", tmp_path]
    assert fakenpu("fuzz", *adapter_with(tmp_path, faulty), *flags, status=1)["findings"][0]["property"] == broken
