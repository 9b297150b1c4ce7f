"""The plugin as users meet it: in Python's own ONNX Runtime, with `onnx` and its protobuf in the process."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest

PLUGIN = os.environ["FAKENPU_PLUGIN"]
CPU = "CPUExecutionProvider"
LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
CHAIN = "(float[N] x) => (float[N] y) { [a] a = Neg(x) [b] b = Abs(a) [y] y = Add(b, x) }"

for name in ("FakeNPU", "Second"):
    ort.register_execution_provider_library(name, PLUGIN)


def parse(graph, weights=None):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]> g ' + graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, key) for key, value in (weights or {}).items())
    return model.SerializeToString()


def create(model, optimize=False, **providers):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    for name, provider_options in providers.items():
        options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == name], provider_options)
    return ort.InferenceSession(model, options, enable_fallback=0)


def placement(session, key="name"):
    parts = session.get_provider_graph_assignment_info()
    return {getattr(node, key): part.ep_name for part in parts for node in part.get_nodes()}


def test_exports_only_the_entry_points_and_needs_only_the_c_library():
    def lines(*command):
        return subprocess.check_output([*command, PLUGIN], text=True).splitlines()

    exported = {line.split()[-1] for line in lines(os.environ["NM"], "-D", "--defined-only")}
    assert exported == {"CreateEpFactories", "ReleaseEpFactory"}
    needed = [line.split("[")[1] for line in lines(os.environ["READELF"], "-d") if "NEEDED" in line]
    assert needed
    assert all(library.startswith(("libc.so", "libm.so", "ld-linux")) for library in needed), needed


def test_shows_up_as_an_npu():
    (device,) = [device for device in ort.get_ep_devices() if device.ep_name == "FakeNPU"]
    assert device.device.type == ort.OrtHardwareDeviceType.NPU


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, '"profile" is missing'),
        ({"profile": "nnapy"}, "nnapi"),
        ({"profile": "name: npu\nops: [Neg]\nmax_dims: 3\n"}, 'profile:3: unknown key "max_dims"'),
        ({"profile": "nnapi", "bound": "x[1]"}, 'did you mean "bounds"'),
        ({"profile": "nnapi", "bounds": "x[5..1]"}, "5..1"),
        ({"profile": "nnapi", "bounds": "z[1]"}, '"z": unknown name'),
        ({"profile": "nnapi", "heuristic": "best"}, "fewest-steps"),
        ({"profile": "nnapi", "trace": "no/such/folder/trace"}, "cannot write the trace"),
    ],
)
def test_a_bad_option_fails_session_creation_with_the_reason(options, reason, monkeypatch):
    monkeypatch.delenv("FAKENPU_PROFILE", raising=False)
    with pytest.raises(Exception, match=reason):
        create(parse(CHAIN), FakeNPU=options)


def test_further_names_are_further_devices_that_share_a_trace(tmp_path):
    trace = tmp_path / "trace.jsonl"
    (tmp_path / "gpu.yaml").write_text("{name: gpu, ops: [Neg, Add], shape_reports: none}")
    session = create(
        parse(CHAIN),
        FakeNPU={"profile": "{name: npu, ops: [Neg], device_memory: true}", "trace": str(trace)},
        Second={"profile": str(tmp_path / "gpu.yaml"), "trace": str(trace)},
    )
    assert placement(session) == {"a": "FakeNPU", "b": CPU, "y": "Second"}
    x = np.arange(-3, 9, dtype=np.float32)
    np.testing.assert_array_equal(session.run(None, {"x": x})[0], abs(x) + x)
    del session

    records = [json.loads(line) for line in trace.read_text().splitlines()]
    events = [record["event"] for record in records if record["device"] == "gpu"]
    assert events == ["query", "compile", "execute", "retry", "execute", "release"]
    assert {refusal["node"]: refusal["rule"] for refusal in records[0]["refusals"]} == {"b": "ops", "y": "ops"}


def test_leaves_strings_sequences_and_scan_to_the_cpu():
    graph = """(string[2] words, float[2,2] x) => (string[2] same, float[2] y) <int64 zero = {0}> {
        [same] same = Identity(words)
        [sequence] sequence = SequenceConstruct(x)
        [first] first = SequenceAt(sequence, zero)
        [negated] negated = Neg(first)
        [scan] rows = Scan(x) <num_scan_inputs = 1, body = row (float[2] r) => (float[2] m) {
            [sum] m = MatMul(r, negated) }>
        [y] y = Gather(rows, zero) }"""
    inputs = {"words": np.array(["a", "b"], object), "x": np.array([[1, 2], [3, 4]], np.float32)}
    session = create(parse(graph), FakeNPU={"profile": "{name: npu, ops: '*', control_flow: whole}"})
    assert [node for node, provider in placement(session).items() if provider != CPU] == ["negated", "y"]
    assert [output.tolist() for output in session.run(None, inputs)] == [["a", "b"], [-7, -10]]


@pytest.mark.parametrize("device_memory", ["false", "true"])
def test_concurrent_runs(device_memory):
    profile = f"{{name: npu, ops: [Neg, Add], device_memory: {device_memory}}}"
    session = create(parse(CHAIN), FakeNPU={"profile": profile})

    def run(size):
        x = np.arange(size, dtype=np.float32)
        return np.array_equal(session.run(None, {"x": x})[0], 2 * x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(400)))


def random_network(rng):
    """Blocks of Conv, normalisation and pooling, then Gemm."""
    weights, lines, channels = {}, [], 3

    def weight(*shape, low=-1.0):
        weights[f"w{len(weights)}"] = rng.uniform(low, 1, shape).astype(np.float32)
        return f"w{len(weights) - 1}"

    def layer(operator, *operands):
        lines.append(f"t{len(lines) + 1} = {operator}({', '.join([f't{len(lines)}', *operands])})")

    for _ in range(rng.integers(1, 4)):
        before, channels, size = channels, int(rng.integers(2, 7)), int(rng.choice([1, 3]))
        layer(f"Conv<pads = {[size // 2] * 4}>", weight(channels, before, size, size), weight(channels))
        normalisation, count = [("BatchNormalization", 4), ("InstanceNormalization", 2), ("LRN<size = 3>", 0)][
            rng.integers(3)
        ]
        layer(normalisation, *(weight(channels, low=0.5) for _ in range(count)))
        layer("Relu")
        layer(f"{rng.choice(['MaxPool', 'AveragePool'])}<kernel_shape = [2, 2], strides = [2, 2]>")
    layer("GlobalAveragePool")
    layer("Flatten")
    layer("Gemm<transB = 1>", weight(5, channels), weight(5))
    return parse(f"(float[N,3,16,16] t0) => (float[N,5] t{len(lines)}) {{ {' '.join(lines)} }}", weights)


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_give_the_cpus_results(seed):
    rng = np.random.default_rng(seed)
    model = random_network(rng)
    refused = rng.choice(["Relu", "MaxPool", "BatchNormalization", "Gemm"])
    profile = {"name": "npu", "ops": "*", "except": [refused], "shapes": "bounded", "device_memory": seed % 3 == 0}
    profile["layout"] = "nhwc" if seed >= 6 else "nchw"
    session = create(model, seed % 2 == 0, FakeNPU={"profile": json.dumps(profile), "bounds": "t0[1..2,3,16,16]"})
    assert placement(session, "op_type")["Conv"] == "FakeNPU"
    domain = "com.ms.internal.nhwc" if seed >= 6 else ""
    nodes = [node for part in session.get_provider_graph_assignment_info() for node in part.get_nodes()]
    assert {node.domain for node in nodes if node.op_type == "Conv"} == {domain}
    inputs = {"t0": rng.standard_normal((2, 3, 16, 16), np.float32)}
    np.testing.assert_allclose(session.run(None, inputs), create(model).run(None, inputs), rtol=1e-4, atol=1e-4)


def test_there_are_nine_light_networks():
    assert len(LIGHT) == 9


@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_light_network_on_nnapi(path):
    session = create(str(path), True, FakeNPU={"profile": "nnapi"})
    parts = session.get_provider_graph_assignment_info()
    assert any(node.op_type == "Conv" for part in parts if part.ep_name == "FakeNPU" for node in part.get_nodes())
    (image,) = session.get_inputs()
    size = int(np.prod(image.shape))
    (actual,) = session.run(None, {image.name: (np.arange(size) / size).astype(np.float32).reshape(image.shape)})
    expected = onnx.numpy_helper.to_array(onnx.load_tensor(path.with_name(f"{path.stem}_output_0.pb")))
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=1e-6)
