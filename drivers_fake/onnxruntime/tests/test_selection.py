"""How an application comes by the plugin without naming a profile, or with the options of its real provider."""

import json
import os
import subprocess
import sys

import onnx
import onnxruntime as ort
import pytest

PLUGIN = os.environ["FAKENPU_PLUGIN"]
MODEL = onnx.parser.parse_model(
    '<ir_version: 10, opset_import: ["" : 21]> g (float[2] x) => (float[2] y) { a = Neg(x) y = Abs(a) }'
).SerializeToString()

# In a process of its own, since a policy chooses among all that is registered.
PREFER_NPU = """
import json, sys, numpy as np, onnxruntime as ort
ort.register_execution_provider_library("FakeNPU", sys.argv[1])
options = ort.SessionOptions()
options.set_provider_selection_policy(ort.OrtExecutionProviderDevicePolicy.PREFER_NPU)
options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
session = ort.InferenceSession(sys.stdin.buffer.read(), options, enable_fallback=0)
parts = {part.ep_name: [n.op_type for n in part.get_nodes()] for part in session.get_provider_graph_assignment_info()}
print(json.dumps([parts, session.run(None, {"x": np.float32([1, -2])})[0].tolist()]))
"""

ort.register_execution_provider_library("Vendor", PLUGIN)


def offloaded(**provider_options):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == "Vendor"], provider_options)
    parts = ort.InferenceSession(MODEL, options, enable_fallback=0).get_provider_graph_assignment_info()
    return [node.op_type for part in parts if part.ep_name == "Vendor" for node in part.get_nodes()]


def test_prefer_npu_chooses_it_and_the_environment_gives_the_profile(monkeypatch):
    monkeypatch.setenv("FAKENPU_PROFILE", "{name: npu, ops: [Neg]}")
    printed = subprocess.check_output([sys.executable, "-c", PREFER_NPU, PLUGIN], input=MODEL)
    assert json.loads(printed) == [{"FakeNPU": ["Neg"], "CPUExecutionProvider": ["Abs"]}, [1, 2]]


def test_the_option_comes_before_the_environment(monkeypatch):
    monkeypatch.setenv("FAKENPU_PROFILE", "{name: npu, ops: [Neg]}")
    assert offloaded() == ["Neg"]
    assert offloaded(profile="{name: npu, ops: [Abs]}") == ["Abs"]


def test_only_the_vendor_options_that_the_profile_names_are_ignored():
    assert offloaded(profile="qnn-htp", backend_path="libQnnHtp.so", htp_performance_mode="burst") == ["Neg", "Abs"]
    assert offloaded(profile="{name: npu, ops: [Neg], ignored_options: [turbo]}", turbo="1") == ["Neg"]
    with pytest.raises(Exception, match='did you mean "backend_path"'):
        offloaded(profile="qnn-htp", backend_pth="libQnnHtp.so")
    with pytest.raises(Exception, match='unknown option "backend_path"'):
        offloaded(profile="nnapi", backend_path="libQnnHtp.so")
