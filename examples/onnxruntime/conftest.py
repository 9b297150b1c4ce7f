"""Loads the fake NPU into this process's ONNX Runtime. Copy this file into your own tests."""

import os
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnx
import onnxruntime as ort
import pytest

BUILT_PLUGIN = Path(__file__).parent / "../../build/release/lib/libfakenpu_ort.so"


@pytest.fixture(scope="session")
def npu():
    """The device to give to SessionOptions.add_provider_for_devices."""
    plugin = Path(os.environ.get("FAKENPU_PLUGIN", BUILT_PLUGIN)).resolve()
    ort.register_execution_provider_library("FakeNPU", str(plugin))
    return [device for device in ort.get_ep_devices() if device.ep_name == "FakeNPU"]


@pytest.fixture
def model():
    """A small classifier, in place of your own model."""
    classifier = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 17]>
        classifier (float[batch,3,8,8] image) => (float[batch,4] scores) {
            [conv] features = Conv(image, weights)
            [relu] active = Relu(features)
            [pool] pooled = GlobalAveragePool(active)
            [flatten] scores = Flatten(pooled)
        }""")
    weights = np.random.default_rng(0).standard_normal((4, 3, 3, 3), np.float32)
    classifier.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    return classifier.SerializeToString()
