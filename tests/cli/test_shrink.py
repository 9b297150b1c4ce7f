import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

CORRUPT = ("ops: [Relu]", "ops: [Relu], faults: [{at: execute, kind: corrupt}]")
NETWORK = """
<ir_version: 10, opset_import: ["" : 21]>
net (float[1,2,6,6] image) => (float[1,2,3,3] out) <float[2,2,1,1] w = {0.37, -1.9, 0.21, 0.55}> {
  a = Relu(image)
  b = Conv(a, w)
  c = Softsign(b)
  d = Add(c, a)
  out = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(d)
}
"""


@pytest.fixture
def network():
    onnx.save(onnx.parser.parse_model(NETWORK), "net.onnx")
    return "net.onnx"


def write_model(graph):
    Path("net.onnxtxt").write_text('<ir_version: 10, opset_import: ["" : 21]>\n' + graph)
    return "net.onnxtxt"


def operators(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize(
    ("change", "broken"),
    [(CORRUPT, "same-results"), (("[-3, 0]", "[-3, 1]"), "expect"), (("{a: npu}", "{y: npu}"), "expect")],
)
def test_the_result_replays_as_the_same_finding(fakenpu, scenario, change, broken):
    report = fakenpu.json("shrink", scenario("case.yaml", *change), "--out", "out", status=1)
    assert (report["nodes_before"], report["nodes"], report["scenario"]) == (2, 1, "out/case-shrunk.yaml")
    [replayed] = fakenpu.json("replay", "out", status=1)["scenarios"]
    assert [finding["property"] for finding in replayed["findings"]] == [broken]
    assert replayed["findings"][0]["message"] == report["findings"][0]["message"]


@pytest.mark.parametrize("flags", [[], ["--test-cmd", "true"]])
def test_a_file_that_does_not_fail_is_said_so(fakenpu, scenario, flags):
    assert "does not fail" in fakenpu.run("shrink", scenario(), "--out", "out", *flags, status=0).stdout
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "command", ["! grep -q Conv", "! grep -q Conv {} && test -f {}", '! grep -q Conv <"$FAKENPU_MODEL" #']
)
def test_a_command_gets_the_model_in_any_folder(fakenpu, network, command, monkeypatch):
    scratch = Path("it's $here").resolve()
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    report = fakenpu.json("shrink", network, "--out", "out", "--test-cmd", command, status=1)
    assert operators(report["model"]) == ["Conv"]
    assert not report["has_original_weights"]
    assert not list(scratch.iterdir())


def test_what_a_command_prints_on_the_original_is_shown(fakenpu, network):
    command = "echo no module named checks; false"
    assert (
        "no module named checks"
        in fakenpu.run("shrink", network, "--out", "out", "--test-cmd", command, status=1).stderr
    )


def test_the_result_runs_on_its_inputs_whatever_the_jobs(fakenpu, network):
    for jobs in "13":
        fakenpu.run("shrink", network, "--out", jobs, "--jobs", jobs, "--test-cmd", "! grep -q Softsign", status=1)
    assert Path("1/net-shrunk.yaml").read_text() == Path("3/net-shrunk.yaml").read_text()
    tensor = onnx.load_tensor("1/input_0.pb")
    run = "import onnxruntime as o; print(o.InferenceSession('1/net-shrunk.onnx').run(None, {'x': [1.0]})[0])"
    assert (tensor.name, numpy_helper.to_array(tensor).tolist()) == ("x", [1.0])
    assert type(fakenpu)(sys.executable).run("-c", run, status=0).stdout == "[0.5]\n"


def test_inputs_beside_the_model_are_used_and_never_replaced(fakenpu, network):
    onnx.save_tensor(numpy_helper.from_array(np.full((1, 2, 6, 6), 12.078431, np.float32), "image"), "input_0.pb")
    command = '! grep -q AAAA "$FAKENPU_INPUTS/input_0.pb" #'  # the bytes of that number
    assert "would replace" in fakenpu.run("shrink", network, "--out", ".", "--test-cmd", command, status=2).stderr
    fakenpu.run("shrink", network, "--out", "out", "--test-cmd", command, status=1)
    assert numpy_helper.to_array(onnx.load_tensor("out/input_0.pb")).tolist() == [pytest.approx(12.078431)]


def test_another_exit_status_is_another_failure(fakenpu, network):
    command = "grep -q MaxPool {} && exit 3; exit 1"
    report = fakenpu.json("shrink", network, "--out", "out", "--test-cmd", command, status=1)
    assert (operators(report["model"]), report["findings"][0]["message"]) == (["MaxPool"], "exit status 3")


def test_a_command_that_cannot_be_run_is_an_error(fakenpu, network):
    error = fakenpu.run("shrink", network, "--out", "out", "--test-cmd", "./absent", status=2).stderr
    assert "cannot be run" in error
    assert "./absent" in error


def test_the_time_limit_keeps_the_best_so_far(fakenpu, network):
    command = "test -e once && sleep 100; touch once; false"
    report = fakenpu.json("shrink", network, "--out", "out", "--test-cmd", command, "--time", "2s", status=1)
    assert (report["stopped_early"], report["has_original_weights"], report["nodes"]) == (True, True, 5)


@pytest.mark.parametrize(
    ("heuristic", "flags", "broken"),
    [("segfaults", [], "no-crash"), ("hangs", ["--case-timeout", "100ms"], "no-hang")],
)
def test_a_crash_or_a_hang_is_shrunk(faulty, network, heuristic, flags, broken):
    flags = ["--heuristic", heuristic, *flags]
    [finding] = faulty.json("shrink", network, "--out", "out", *flags, status=1)["findings"]
    assert (finding["property"], finding["nodes"]) == (broken, 3)
    assert broken in faulty.run("replay", "out", *flags, status=1).stdout


def test_a_hang_that_outlasts_the_time_says_what_to_do(faulty, network):
    result = faulty.run("shrink", network, "--out", "out", "--heuristic", "hangs", "--time", "200ms", status=2)
    assert "--case-timeout" in result.stderr


@pytest.mark.parametrize(
    "graph",
    [
        "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {12.078431, 12.078431}> { y = Mul(x, w) }",
        "g () => (float[1] y) { y = Constant<value_floats = [12.078431]>() }",
    ],
)
def test_weights_that_the_failure_needs_are_reported_in_any_form(fakenpu, graph):
    command = '! cat "$FAKENPU_INPUTS"/* | grep -q AAAA #'  # the bytes of that number
    report = fakenpu.json("shrink", write_model(graph), "--out", "out", "--test-cmd", command, status=1)
    assert report["has_original_weights"]


@pytest.mark.parametrize("flags", [[], ["--test-cmd", "false"]])
def test_a_result_that_cannot_be_saved_is_printed(fakenpu, scenario, flags):
    Path("taken").touch()
    result = fakenpu.run("shrink", scenario("case.yaml", *CORRUPT), "--out", "taken/out", *flags, status=2)
    assert "fakenpu: 1\ndescription: Shrunk from case.yaml" in result.stdout
    assert "taken/out" in result.stderr


@pytest.mark.parametrize(
    ("op", "graph", "shapes"),
    [
        ("Conv", None, [[1, 1, 1, 1], [1, 1, 1, 1], [1]]),
        (
            "ConvTranspose",
            "(float[1,2,3] x, float[2,3,2] w, float[3] b) => (y) { y = ConvTranspose(x, w, b) }",
            [[1, 1, 1], [1, 1, 1], [1]],
        ),
        (
            "LSTM",
            "(float[2,1,4] x, float[1,12,4] w, float[1,12,3] r) => (y) { y = LSTM<hidden_size = 3>(x, w, r) }",
            [[1, 1, 1], [1, 12, 1], [1, 12, 3]],
        ),
        ("PRelu", "(float[2,3] x, float[3] slope) => (y) { y = PRelu(x, slope) }", [[1, 1], [1]]),
        ("Clip", "(float[2,3] x, float low, float high) => (y) { y = Clip(x, low, high) }", [[], [], []]),
    ],
)
def test_operands_keep_the_ranks_that_onnx_asks_for(fakenpu, op, graph, shapes):
    path = write_model("g " + graph) if graph else Path(__file__).parent / "verdicts/conv_bias.onnxtxt"
    report = fakenpu.json("shrink", path, "--out", "out", "--test-cmd", f"! grep -q {op} {{}}", status=1)
    assert operators(report["model"]) == [op]
    graph = onnx.load(report["model"]).graph
    sizes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    sizes |= {value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim] for value in graph.input}
    assert [sizes[name] for name in graph.node[0].input] == shapes
