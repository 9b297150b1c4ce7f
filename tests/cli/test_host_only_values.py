"""Models with strings, sequences, optionals and maps."""

import json
import re
from pathlib import Path

import onnx
import pytest
from onnx import numpy_helper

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


def test_a_loop_starts_with_an_optional_and_carries_on_with_its_item(fakenpu):
    """ONNX allows this, and ONNX Runtime does not."""
    Path("case.yaml").write_text("""fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (int64 n, optional(float[2]) start) => (float[2] y) <bool go = {1}> {
    y = Loop(n, go, start) <body = b (int64 i, bool c, optional(float[2]) s) => (bool c2, float[2] next) {
      c2 = Identity(c)
      item = OptionalGetElement(s)
      next = Add(item, item)
    }>
  }
devices: [{name: npu, ops: [Add]}]
expect: {placement: {item: cpu, next: npu}}
runs:
  - inputs: {n: {shape: [], values: [3]}, start: {items: [{shape: [2], values: [1, 2]}]}}
    expect: {outputs: {y: {shape: [2], values: [8, 16]}}}
  - inputs: {n: {shape: [], values: [0]}, start: {items: [{shape: [2], values: [1, 2]}]}}
    expect: {outputs: {y: {shape: [2], values: [1, 2]}}}
""")
    fakenpu.run("replay", "case.yaml", status=0)


def as_entry(value):
    """A value of ONNX's test data, as a scenario spells it."""
    if value is None:
        return {"items": []}
    if isinstance(value, list):
        return {"items": [as_entry(item) for item in value]}
    return {"shape": list(value.shape), "values": value.ravel().tolist()}


def read_entry(path, declared):
    kind = declared.WhichOneof("value")
    proto, convert = {
        "tensor_type": (onnx.TensorProto(), numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto(), numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto(), numpy_helper.to_optional),
    }[kind]
    proto.ParseFromString(path.read_bytes())
    value = convert(proto)
    return as_entry([value] if kind == "optional_type" and value is not None else value)


def test_onnx_s_own_cases_on_them_pass(fakenpu):
    Path("cases").mkdir()
    for folder in (Path(onnx.__file__).parent / "backend/test/data/node").iterdir():
        # The other cases of StringNormalizer need a locale that a machine may lack.
        if not re.search("seq|opt|string|regex|nostopwords|label_encoder", folder.name):
            continue
        graph = onnx.load(folder / "model.onnx").graph
        inputs, outputs = (
            {
                port.name: read_entry(folder / f"test_data_set_0/{kind}_{i}.pb", port.type)
                for i, port in enumerate(ports)
            }
            for kind, ports in (("input", graph.input), ("output", graph.output))
        )
        scenario = {
            "fakenpu": 1,
            "model": {"file": str(folder / "model.onnx")},
            "devices": [{"name": "npu", "ops": "*"}],
            "runs": [{"inputs": inputs, "expect": {"outputs": outputs}}],
        }
        Path(f"cases/{folder.name}.yaml").write_text(json.dumps(scenario))
    assert len(list(Path("cases").iterdir())) > 50
    fakenpu.run("replay", "cases", status=0)
