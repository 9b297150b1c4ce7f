"""`explain` describes the graph that ONNX Runtime shows a provider, on either target."""

import os
from pathlib import Path

import onnx
import pytest

CASES = Path(__file__).parent / "explain"
LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
PLUGIN = Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve() / "lib/libfakenpu_ort.so"
ORT = ["--target", "ort", "--optimize"]

NORMALISED = """g (float[N,2,4,4] x) => (float[N,2,4,4] y)
  <float[2,2,1,1] w = {1, -2, 3, 4}, float[2] s = {1, 2}, float[2] b = {0, 1}> {
  c = Conv(x, w)  i = Identity(c)  n = BatchNormalization(i, s, b, b, s)  e = Atan(n)  y = Relu(e)
}"""


def model(graph, name="m.onnxtxt", opsets='"" : 17'):
    Path(name).write_text(f"<ir_version: 10, opset_import: [{opsets}]>\n{graph}")
    return name


def steps(report):
    return [(step["device"], step["nodes"]) for step in report["steps"]]


def assert_one_graph(report):
    on_cpu = {node for device, nodes in steps(report) if device == "cpu" for node in nodes}
    assert {node for cause in report["causes"] for node in cause["nodes"]} == on_cpu
    assert {refusal["node"] for refusal in report["refusals"] if refusal["op"] != "If"} <= on_cpu


def test_the_default_graph_is_the_optimised_one(fakenpu):
    words = ["explain", model(NORMALISED), "--device", "coreml", "--bounds", "N=1"]
    report = fakenpu.json(*words, status=0)
    assert (report["graph"], sorted(report["optimised_away"])) == ("optimised", ["i", "n"])
    assert steps(report) == [("coreml", ["c"]), ("cpu", ["e"]), ("coreml", ["y"])]
    assert steps(fakenpu.json(*words, *ORT, status=0)) == steps(report)
    assert "first level of optimisation" in fakenpu.run(*words, "--html", "page.html", status=0).stdout
    written = fakenpu.json(*words, "--as-written", status=0)
    assert written["graph"] == "as_written"
    assert ("cpu", ["i"]) in steps(written)


def test_a_profile_of_no_provider_gets_the_graph_as_written(fakenpu):
    report = fakenpu.json("explain", model(NORMALISED), "--device", "rknpu", "--bounds", "N=1", status=0)
    assert (report["graph"], steps(report)[0]) == ("as_written", ("rknpu", ["c", "i", "n"]))


def test_inception_is_a_few_steps(fakenpu):
    words = ["explain", LIGHT / "light_inception_v2.onnx", "--device", "coreml-mlprogram", "--no-fixes"]
    assert len(fakenpu.json(*words, status=0)["steps"]) <= 6


def test_weights_that_the_optimiser_does_not_need_are_not_computed(fakenpu):
    graph = """g (float[1,65536] x) => (float[1,8000] y) <int64[2] s = {65536, 8000}> {
      w = ConstantOfShape<value = float[1] {1}>(s)  y = MatMul(x, w) }"""
    report = fakenpu.json("explain", model(graph), "--device", "nnapi", status=0)
    assert (report["graph"], steps(report), report["folded"]) == ("optimised", [("nnapi", ["y"])], ["w"])


def test_equal_nodes_are_merged_in_a_long_graph_too(fakenpu):
    chain = " ".join(f"v{i + 1} = Tanh(v{i})" for i in range(1100))
    path = model(f"g (float[2] v0) => (y) {{ {chain}  i = Identity(v9)  twin = Tanh(i)  y = Add(twin, v1100) }}")
    assert len(fakenpu.json("explain", path, status=0)["optimised_away"]) == 2


def test_dequantised_weights_are_no_constant(fakenpu):
    report = fakenpu.json("explain", CASES / "int8_weights.onnxtxt", "--device", "coreml", status=0)
    assert steps(report) == [("cpu", ["dw", "m"]), ("coreml", ["y"])]


def test_fixed_sizes_reach_onnx_runtime(fakenpu):
    words = ["explain", CASES / "shape_arithmetic.onnxtxt", "--device", "nnapi", "--bounds", "x[1,4]"]
    assert steps(fakenpu.json(*words, *ORT, status=0)) == [("nnapi", ["r", "y"])]
    assert_one_graph(fakenpu.json(*words, "--target", "ort", status=0))


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("nnapi", [("nnapi", ["a"]), ("cpu", ["b/HardSigmoid"]), ("nnapi", ["b/Mul"]), ("nnapi", ["y"])]),
        ("npu.yaml", [("npu", nodes) for nodes in (["a"], ["b/HardSigmoid", "b/Mul"], ["y"])]),
        ("qnn-htp", [("qnn-htp", ["a", "b", "y"])]),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--html", "page.html"], ORT])
def test_the_body_of_a_refused_function_is_offered_in_a_second_round(fakenpu, device, expected, flags):
    Path("npu.yaml").write_text("{runtime: onnxruntime, ops: [Conv, HardSigmoid, Mul]}")
    report = fakenpu.json("explain", CASES / "hard_swish.onnxtxt", "--device", device, *flags, status=0)
    assert steps(report) == expected
    assert_one_graph(report)
    assert [(fix["kind"], fix["steps_after"]) for fix in report["fixes"][:1]] == [("model", 1)] * (len(expected) > 1)


@pytest.mark.parametrize("flags", [[], ORT, ORT[:2], ["--ep-lib", PLUGIN, "--ep-option", "profile=nnapi"]])
def test_each_node_on_the_cpu_has_a_cause(fakenpu, flags):
    graph = """g (float[2,2] x, bool c, string[2] t) => (float[2,2] y, string[2] u) {
      d = Dropout(x)  a = Atan(d)  again = Atan(d)  s = Add(a, again)  u = Identity(t)
      y = If(c) <then_branch = p () => (float[2,2] r) { r = Relu(s) },
                 else_branch = q () => (float[2,2] n) { n = Neg(s) }> }"""
    report = fakenpu.json("explain", model(graph), *flags, status=0)
    assert "graph_obstacle" not in report
    assert_one_graph(report)


def test_half_precision_nodes_get_no_casts_for_the_cpu(fakenpu):
    path = model("g (float16[1,4] x) => (float16[1,4] y) { a = Sigmoid(x)  y = Mul(a, x) }")
    report = fakenpu.json("explain", path, "--device", "coreml-mlprogram", status=0)
    assert steps(report) == [("coreml-mlprogram", ["a", "y"])]


def test_a_model_that_onnx_runtime_refuses_is_planned_as_written(fakenpu):
    path = model("g (float[2] x) => (float[2] y) { a = Relu(x)  y = my.Op(a) }", opsets='"" : 17, "my" : 1')
    report = fakenpu.json("explain", path, status=0)
    assert (report["graph"], steps(report)) == ("as_written", [("nnapi", ["a"]), ("cpu", ["y"])])
    assert "Op" in report["graph_obstacle"]
    assert "cannot show its own" in fakenpu.run("explain", path, status=0).stdout


@pytest.mark.parametrize("flags", [[], ORT])
def test_a_saved_scenario_replays(fakenpu, flags):
    words = ["explain", model(NORMALISED), "--device", "coreml", "--bounds", "N=1", *flags]
    fakenpu.run(*words, "--save-scenario", "s.yaml", status=0)
    fakenpu.run("replay", "s.yaml", status=0)


def test_several_models_on_several_devices(fakenpu):
    files = [model(NORMALISED, "a.onnxtxt"), model("g (float[2] x) => (y) { y = Softplus(x) }", "<b>.onnxtxt")]
    words = ["explain", *files, "--device", "nnapi", "--device", "coreml-mlprogram", "--bounds", "N=1"]
    rows = fakenpu.json(*words, status=0)["table"]
    assert [(row["model"], row["device"], row["steps"], row["cause"]) for row in rows] == [
        (files[0], "nnapi", 3, "Atan is not supported"),
        (files[0], "coreml-mlprogram", 3, "Atan is not supported"),
        (files[1], "nnapi", 1, "Softplus is not supported"),
        (files[1], "coreml-mlprogram", 1, None),
    ]
    gated = fakenpu.json(*words, "--max-steps", 3, "--html", "table.html", status=1)
    assert gated["missed"] == ["<b>.onnxtxt on nnapi: --max-steps 3: nothing is offloaded"]
    assert "<b><b>" not in Path("table.html").read_text()
    assert "&lt;b&gt;.onnxtxt" in Path("table.html").read_text()
    assert len(fakenpu.json("explain", files[0], *words[3:], "--table", status=0)["table"]) == 2

    lines = fakenpu.run(*words, "absent.onnx", status=2).stdout.splitlines()
    assert ["cannot read" in line for line in lines[1:7]] == [False] * 4 + [True] * 2
    assert "seq" in fakenpu.run("explain", *files, "--bounds", "seq=1", status=2).stderr
    assert "no effect" in fakenpu.run(*words, "--save-fixed", "f.onnx", status=2).stderr
