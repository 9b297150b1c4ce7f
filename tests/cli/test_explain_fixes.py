"""Fixes to a model keep their promises: the saved model has that plan, and the same results in ONNX Runtime."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

CASES = Path(__file__).parent / "explain"

DECODER = """g (float[batch,seq,4] x, float[batch,past,4] cache, float[batch,total] mask) => (float[batch,total,4] y)
  <int64[1] last = {2}> {
  keys = Concat<axis = 1>(cache, x)  length = Shape<start = 1, end = 2>(keys)  end = Squeeze(length)
  zero = Constant<value_int = 0>()  one = Constant<value_int = 1>()  positions = Range(zero, end, one)
  visible = Gather<axis = 1>(mask, positions)  column = Unsqueeze(visible, last)  y = Mul(keys, column)
}"""


def save(graph, opsets='"" : 17', **weights):
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]>\n{graph}")
    random = np.random.default_rng(0)
    for name, shape in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(random.normal(size=shape).astype(np.float32), name))
    onnx.save(model, "m.onnx")
    return model


def device(text):
    Path("npu.yaml").write_text(text)
    return ["--device", "npu.yaml"]


def fix(fakenpu, *flags, fixed="f.onnx", status=0):
    """The best fix, once the saved model has been seen to keep its promises."""
    best = fakenpu.json("explain", "m.onnx", *flags, "--save-fixed", fixed, status=status)["fixes"][0]
    assert best["verified"]
    onnx.checker.check_model(fixed, full_check=True)
    after = fakenpu.json("explain", fixed, *flags, "--no-fixes", status=0)
    assert (len(after["steps"]), after["offload_work_percent"]) == (
        best["steps_after"],
        pytest.approx(best["offload_work_percent_after"]),
    )
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    changed = onnxruntime.InferenceSession(fixed, plain)
    inputs = {port.name: np.random.default_rng(1).normal(size=port.shape) * 3 for port in changed.get_inputs()}
    types = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32}
    results = [
        session.run(None, {port.name: inputs[port.name].astype(types[port.type]) for port in session.get_inputs()})
        for session in (onnxruntime.InferenceSession("m.onnx", plain), changed)
    ]
    for before, now in zip(*results, strict=True):
        np.testing.assert_allclose(now, before, rtol=1e-4, atol=1e-4)
    return best


def test_a_rewrite_comes_first_and_leaves_the_rest_alone(fakenpu):
    model = onnx.parser.parse_model((CASES / "hard_swish.onnxtxt").read_text())
    model.doc_string, model.producer_name, model.graph.node[0].doc_string = "mine", "me", "first"
    model.metadata_props.add(key="labels", value="cat,dog")
    onnx.save(model, "m.onnx")
    best = fix(fakenpu, "--device", "nnapi")
    assert (best["kind"], best["steps_after"]) == ("model", 1)
    fixed = onnx.load("f.onnx")
    del fixed.graph.node[1:-1], model.graph.node[1]
    fixed.DiscardUnknownFields()
    assert fixed == model


@pytest.mark.parametrize("fixed", ["f.onnx", "elsewhere/f.onnx"])
def test_external_weights_and_local_functions_survive(fakenpu, fixed):
    model = save(
        """g (float[1,64] x) => (float[1,64] y) { a = my.Layer(x, w)  y = HardSigmoid(a) }
        <domain: "my", opset_import: ["" : 17]> Layer (x, w) => (y) { m = MatMul(x, w)  y = Tanh(m) }""",
        '"" : 17, "my" : 1',
        w=(64, 64),
    )
    onnx.save(model, "m.onnx", save_as_external_data=True, location="weights.bin")
    assert fix(fakenpu, "--device", "nnapi", fixed=fixed)["steps_after"] == 1
    assert onnx.load(fixed).graph.node[0].op_type == "Layer"
    assert (Path(fixed).stat().st_size < 4096) == (fixed == "f.onnx")


def test_a_node_inside_a_local_function_is_rewritten(fakenpu):
    save(
        """g (float[1,64] x) => (float[1,64] y) { a = my.Layer(x, w)  y = my.Layer(a, w) }
        <domain: "my", opset_import: ["" : 17]> Layer (x, w) => (y) { m = MatMul(x, w)  y = Erf(m) }""",
        '"" : 17, "my" : 1',
        w=(64, 64),
    )
    assert fix(fakenpu, "--device", "nnapi")["steps_after"] == 1


def test_changes_that_help_only_together(fakenpu):
    save("g (float[1,4] x) => (float[1,4] y) { a = HardSwish(x)  y = Sum(a, x) }")
    best = fix(fakenpu, *device("ops: [Add, Mul, Clip]"), "--no-host-cpu", status=1)
    assert "HardSwish" in best["change"] and "Sum" in best["change"]


def test_weights_behind_a_dequantise_become_constants(fakenpu):
    save("""g (float[3,2] x) => (float[3,2] y) <int8[2,2] w = {1,2,3,4}, float[2] s = {0.5, 2}> {
      dw = DequantizeLinear(w, s)  m = MatMul(x, dw)  y = Relu(m) }""")
    assert fix(fakenpu, "--device", "coreml")["offload_percent_after"] == 100


@pytest.mark.parametrize(("more", "dtype"), [("", onnx.TensorProto.INT32), (", int64[1,8] z", onnx.TensorProto.INT64)])
def test_indices_are_narrowed_and_an_input_only_where_that_saves_a_step(fakenpu, more, dtype):
    nodes = "e = Gather(table, ids)  y = Relu(e)" + ("  z = Abs(ids)" if more else "")
    save(f"g (int64[1,8] ids) => (float[1,8,64] y{more}) {{ {nodes} }}", table=(50, 64))
    assert "int32" in fix(fakenpu, "--device", "nnapi")["change"]
    assert onnx.load("f.onnx").graph.input[0].type.tensor_type.elem_type == dtype


def test_the_arithmetic_on_indices_is_narrowed_too(fakenpu):
    save(
        """g (float[8] x) => (float[8,64] y) <int64 k = {20}> {
          i = Cast<to = 7>(x)  moved = Add(i, k)  y = Gather(table, moved) }""",
        table=(50, 64),
    )
    assert fix(fakenpu, *device("{ops: '*', dtypes: [float32, int32]}"))["offload_percent_after"] == 100
    assert [node.op_type for node in onnx.load("f.onnx").graph.node].count("Add") == 1


def test_the_sizes_for_a_decoder_fit_each_other(fakenpu):
    save(DECODER)
    best = fix(fakenpu, "--device", "nnapi")
    flags = shlex.split(best["change"].split(" as with ")[1])
    sizes = {name: int(size) for name, size in (entry.split("=") for entry in flags[1].split(","))}
    assert (best["kind"], sizes["batch"], sizes["total"]) == ("input", 1, sizes["past"] + sizes["seq"])
    report = fakenpu.json("explain", "m.onnx", "--bounds", "batch=1,seq=1,past=0..63", status=0)
    assert report["fixes"][0]["change"].endswith("--bounds batch=1,seq=1,past=63,total=64")
    assert any("[1,past=0..63,4]" in cause["cause"] for cause in report["causes"])


def test_sizes_on_which_the_model_fails_are_not_proposed(fakenpu):
    save(
        """g (float[1,seq,4] x) => (float[1,seq,4] y) {
          length = Shape<start = 1, end = 2>(x)  end = Squeeze(length)  zero = Constant<value_int = 0>()
          one = Constant<value_int = 1>()  at = Range(zero, end, one)  p = Gather(positions, at)  y = Add(x, p) }""",
        positions=(64, 4),
    )
    assert fix(fakenpu, "--device", "nnapi")["change"].endswith("seq=32")


def test_a_rewrite_that_changes_the_results_is_dropped(fakenpu):
    # Its squares overflow in float16, where the operator itself computes in float32.
    save(
        """g (float[2,8] x) => (float[2,8] y) <float k = {1000}> {
          big = Mul(x, k)  h = Cast<to = 10>(big)  s = Cast<to = 10>(scale)  n = LayerNormalization(h, s)
          f = Cast<to = 1>(n)  y = HardSwish(f) }""",
        scale=(8,),
    )
    profile = device("ops: [Mul, Cast, ReduceMean, Sub, Add, Sqrt, Div, Clip]")
    assert fix(fakenpu, *profile)["change"].startswith("rewrite HardSwish")
    fixes = fakenpu.json("explain", "m.onnx", *profile, status=0)["fixes"]
    assert not any("rewrite LayerNormalization" in fix["change"] for fix in fixes)


def test_a_rewrite_must_not_cost_the_fallback_to_the_cpu(fakenpu):
    # ONNX's body for Clip has a Where, for which ONNX Runtime has no kernel on int8.
    save("g (int8[4] x, int8 low) => (int8[4] y) { y = Clip(x, low) }")
    kinds = {
        runtime: fakenpu.json("explain", "m.onnx", *device(f"{{runtime: {runtime}, ops: [Less, Where]}}"), status=0)
        for runtime in ("none", "onnxruntime")
    }
    assert [report["fixes"][0]["kind"] for report in kinds.values()] == ["model", "device"]


def test_a_fix_that_cannot_run_is_not_called_verified(fakenpu):
    save("g (float[2] x) => (float[2] y) { a = HardSwish(x)  y = my.Op(a) }", '"" : 17, "my" : 1')
    best = fakenpu.json("explain", "m.onnx", status=0)["fixes"][0]
    assert (best["kind"], best["verified"]) == ("model", False)
    result = fakenpu.run("explain", "m.onnx", "--save-fixed", "f.onnx", status=0)
    assert "not run" in result.stdout and "not verified" in result.stderr


def test_a_cut_is_advice_and_is_not_saved(fakenpu):
    model = save(
        """g (uint8[1,64] raw) => (int64[1,1] label) {
          x = Cast<to = 1>(raw)  m = MatMul(x, w)  scores = Relu(m)  label = ArgMax<axis = 1>(scores) }""",
        w=(64, 64),
    )
    cut = fakenpu.json("explain", "m.onnx", "--save-fixed", "f.onnx", status=0)["fixes"][0]
    assert (cut["cut"], cut["steps_after"], cut["verified"]) == ({"inputs": ["x"], "outputs": ["scores"]}, 1, True)
    assert onnx.load("f.onnx").graph == model.graph
