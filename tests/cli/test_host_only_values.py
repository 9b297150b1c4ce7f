"""Models with strings, sequences, optionals and maps."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "scenarios/host_only"
NAMES = sorted(path.name for path in FOLDER.iterdir())
TARGETS = pytest.mark.parametrize("target", ["native", "ort"])


def changed(name, old, new):
    text = (FOLDER / name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))
    return name


def test_they_run_on_onnx_runtime_beside_the_plugin(fakenpu):
    assert f"{len(NAMES)} passed" in fakenpu.run("replay", FOLDER, "--target", "ort", status=0).stdout


@TARGETS
@pytest.mark.parametrize("name", NAMES)
def test_a_wrong_value_on_its_way_through_them_is_found_and_saved(fakenpu, name, target):
    text = re.sub(r"(?m)^ +expect:.*\n(?: {6}.*\n)*", "", (FOLDER / name).read_text())
    text = text.replace(", shapes: static", "")  # ONNX Runtime knows fewer shapes of items than we do
    Path(name).write_text(text.replace("{name: npu,", "{name: npu, faults: [{at: execute, kind: corrupt}],"))
    assert "same-results" in fakenpu.run("replay", name, "--target", target, status=1).stdout
    fakenpu.run("shrink", name, "--target", target, "--out", "small", status=1)
    assert "same-results" in fakenpu.run("replay", "small", status=1).stdout


@pytest.mark.parametrize("name", NAMES)
def test_campaigns_around_them_are_clean(fakenpu, name):
    report = fakenpu.json("fuzz", "--model", FOLDER / name, "--seed", 1, "--cases", 60, "--jobs", 1, status=0)
    assert report["compared"] > 20


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("strings.yaml", "low, low]", "low, lov]", 'element 2 is "low", expected "lov"'),
        ("maps.yaml", "[-40, -2]", "[-40, -3]", "item 0: item 1: element 1 is -2, expected -3"),
        ("optional.yaml", "y: {items: []}", "y: {items: [{shape: [2], seed: 1}]}", "has shape [0], expected [1]"),
    ],
)
def test_expected_outputs_are_held_to_their_contents(fakenpu, name, old, new, said):
    assert said in fakenpu.run("replay", changed(name, old, new), status=1).stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("maps.yaml", "{shape: [2], values: [2, 40]}", "{shape: [1], values: [2]}", "lists of the same length"),
        ("optional.yaml", "{shape: [2], values: [1, 2]}", "{shape: [1], values: [1]}", "declares float32[2]"),
        ("optional.yaml", "{items: []}", "{shape: [2]}", 'unknown key "shape"'),
    ],
)
def test_a_container_must_be_what_the_model_declares(fakenpu, name, old, new, said):
    result = fakenpu.run("replay", changed(name, old, new), status=2)
    assert said in result.stdout + result.stderr


def test_an_empty_container_cannot_be_fed_to_onnx_runtime(fakenpu):
    Path("case.yaml").write_text("""fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (seq(float[2]) s) => (int64 y) { n = SequenceLength(s)  y = Neg(n) }
devices: [{name: npu, ops: [Neg]}]
runs: [{inputs: {s: {items: []}}, expect: {outputs: {y: {shape: [], values: [0]}}}}]
""")
    fakenpu.run("replay", "case.yaml", status=0)
    assert "empty sequence" in fakenpu.run("replay", "case.yaml", "--target", "ort", status=2).stdout


def test_a_loop_stacks_strings(fakenpu):
    """No scenario file has this, since all of them also run on ONNX Runtime, which crashes on it."""
    Path("case.yaml").write_text("""fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int64 n) => (string[?] y) <bool go = {1}> {
    y = Loop(n, go) <body = b (int64 i, bool c) => (bool c2, string turn) {
      c2 = Identity(c)  minus = Neg(i)  turn = Cast<to = 8>(minus) }>
  }
devices: [{name: npu, ops: "*"}]
expect: {placement: {minus: npu, turn: cpu}}
runs: [{inputs: {n: {shape: [], values: [2]}}, expect: {outputs: {y: {shape: [2], values: ["0", "-1"]}}}}]
""")
    fakenpu.run("replay", "case.yaml", status=0)
