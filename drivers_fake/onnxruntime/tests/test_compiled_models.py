"""EPContext nodes: what the plugin saves, loads and refuses in Python's own ONNX Runtime."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime as ort
import pytest

PLUGIN = os.environ["FAKENPU_PLUGIN"]
NAME = "Compiling"
PROFILE = "{name: npu, ops: [Conv, Gemm, Transpose], layout: nhwc, precision: float16}"
GRAPH = """<ir_version: 10, opset_import: ["" : 21]> g (float[1,2,3,3] x) => (float[1,4] y) {
    a = Conv(x, w) b = Relu(a) c = Flatten(b) y = Gemm(c, v) }"""
X = np.random.default_rng(1).standard_normal((1, 2, 3, 3), np.float32)

LOAD_AND_RUN = """
import sys, numpy as np, onnxruntime as ort
name, plugin, profile = sys.argv[1:]
ort.register_execution_provider_library(name, plugin)
options = ort.SessionOptions()
devices = [device for device in ort.get_ep_devices() if device.ep_name == name]
options.add_provider_for_devices(devices, {"profile": profile, "trace": "trace.jsonl"})
session = ort.InferenceSession("compiled.onnx", options, enable_fallback=0)
np.save("y.npy", session.run(None, {"x": np.load("x.npy")})[0])
"""

ort.register_execution_provider_library(NAME, PLUGIN)


def options_with(profile=PROFILE, entries=()):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    for key, value in dict(entries).items():
        options.add_session_config_entry(key, value)
    options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == NAME], {"profile": profile})
    return options


def run(model, options):
    return ort.InferenceSession(model, options, enable_fallback=0).run(None, {"x": X})[0]


@pytest.fixture
def model(tmp_path):
    parsed, rng = onnx.parser.parse_model(GRAPH), np.random.default_rng(2)
    for name, shape in {"w": (3, 2, 2, 2), "v": (12, 4)}.items():
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(rng.standard_normal(shape, np.float32), name))
    onnx.save(parsed, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def compiled(model, embeds, through="compiler"):
    path = model.parent / "out" / "compiled.onnx"
    path.parent.mkdir()
    if through == "compiler":
        ort.ModelCompiler(options_with(), model, embed_compiled_data_into_model=embeds).compile_to_file(str(path))
    else:
        saving = {"enable": "1", "embed_mode": str(int(embeds)), "file_path": str(path)}
        ort.InferenceSession(model, options_with(entries={f"ep.context_{k}": v for k, v in saving.items()}))
    return path


def edit_first_context(path, attribute, edit):
    saved = onnx.load(path)
    node = next(node for node in saved.graph.node if node.op_type == "EPContext")
    (found,) = [one for one in node.attribute if one.name == attribute]
    found.s = edit(found.s)
    onnx.save(saved, path)


@pytest.mark.parametrize(("through", "embeds"), [("compiler", True), ("compiler", False), ("session", False)])
def test_another_process_loads_it_without_compiling_and_gives_the_same_results(model, through, embeds):
    expected, on_cpu = run(model, options_with()), run(model, ort.SessionOptions())
    path = compiled(model, embeds, through)
    assert [node.op_type for node in onnx.load(path).graph.node].count("EPContext") == 3  # one is a Transpose alone
    assert not {"w", "v"} & {tensor.name for tensor in onnx.load(path).graph.initializer}
    assert len(list(path.parent.glob("*.bin"))) == (0 if embeds else 3)

    model.unlink()
    moved = path.parent.rename(model.parent / "moved")
    np.save(moved / "x.npy", X)
    subprocess.run([sys.executable, "-c", LOAD_AND_RUN, NAME, PLUGIN, PROFILE], cwd=moved, check=True)
    events = [json.loads(line)["event"] for line in (moved / "trace.jsonl").read_text().splitlines()]
    assert [event for event in events if event != "release"] == 3 * ["load"] + 3 * ["execute"]
    np.testing.assert_array_equal(np.load(moved / "y.npy"), expected)
    assert not np.array_equal(expected, on_cpu)  # so the loaded steps still round to half precision
    np.testing.assert_allclose(expected, on_cpu, atol=0.05)


def test_a_session_saves_beside_its_model_by_default(model):
    expected = run(model, options_with(entries={"ep.context_enable": "1"}))
    np.testing.assert_array_equal(run(model.with_name("model_ctx.onnx"), options_with()), expected)


def test_from_memory_to_memory(model):
    compiler = ort.ModelCompiler(options_with(), model.read_bytes(), embed_compiled_data_into_model=True)
    np.testing.assert_array_equal(run(compiler.compile_to_bytes(), options_with()), run(model, options_with()))


def test_a_model_from_memory_needs_a_path_to_find_its_contexts(model):
    path = compiled(model, embeds=False)
    with pytest.raises(Exception, match=r"needs ep\.context_file_path"):
        run(path.read_bytes(), options_with())
    loaded = run(path.read_bytes(), options_with(entries={"ep.context_file_path": str(path)}))
    np.testing.assert_array_equal(loaded, run(model, options_with()))


def test_another_profile_is_refused_but_not_one_with_other_faults(model):
    path = compiled(model, embeds=True)
    with pytest.raises(Exception, match=r"INVALID_GRAPH.*compiled for the profile npu"):
        run(path, options_with(PROFILE.replace("float16", "float32")))
    run(path, options_with(PROFILE[:-1] + ", faults: [{at: compile, kind: error}]}"))
    with pytest.raises(Exception, match="device_failed"):
        run(path, options_with(PROFILE[:-1] + ", faults: [{at: execute, kind: error}]}"))


@pytest.mark.parametrize(
    ("embeds", "attribute", "edit", "reason"),
    [
        (True, "ep_sdk_version", lambda _: b"0.0.1", 'version "0.0.1"'),
        (True, "ep_cache_context", lambda context: context[:-1], "damaged"),
        (True, "ep_cache_context", lambda context: bytes([context[0] ^ 1]) + context[1:], "damaged"),
        (False, "ep_cache_context", lambda _: b"gone.bin", "gone.bin"),
        (False, "ep_cache_context", lambda _: b"compiled.onnx", "damaged, or belongs to another model"),
        (False, "ep_cache_context", lambda name: b"../out/" + name, "no path inside the model's folder"),
    ],
)
def test_a_context_that_cannot_be_trusted_is_refused(model, embeds, attribute, edit, reason):
    path = compiled(model, embeds)
    edit_first_context(path, attribute, edit)
    with pytest.raises(Exception, match=f"INVALID_GRAPH.*{reason}"):
        run(path, options_with())
