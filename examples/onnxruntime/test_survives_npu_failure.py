"""Fails when the application cannot cope with an NPU that fails."""

import numpy as np
import onnxruntime as ort
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail


class Application:
    """In place of your own code: it prefers the NPU, and moves to the CPU for good once that fails."""

    def __init__(self, model, options):
        self.model = model
        self.on_npu = True
        try:
            self.session = ort.InferenceSession(model, options, enable_fallback=0)
        except EPFail:
            self.move_to_cpu()

    def move_to_cpu(self):
        self.session = ort.InferenceSession(self.model, providers=["CPUExecutionProvider"])
        self.on_npu = False

    def classify(self, image):
        try:
            return self.session.run(None, {"image": image})[0]
        except EPFail:
            self.move_to_cpu()
            return self.session.run(None, {"image": image})[0]


@pytest.mark.parametrize(
    "fault",
    ["{at: compile, kind: error}", "{at: execute, kind: dead, call: 3}", "{at: execute, kind: timeout}"],
)
def test_the_application_survives(model, npu, fault):
    options = ort.SessionOptions()
    profile = f"{{name: npu, ops: '*', faults: [{fault}]}}"
    options.add_provider_for_devices(npu, {"profile": profile, "bounds": "image[1..4,3,8,8]"})
    application = Application(model, options)

    on_cpu = ort.InferenceSession(model, providers=["CPUExecutionProvider"])
    for image in np.random.default_rng(1).standard_normal((4, 1, 3, 8, 8), np.float32):
        expected = on_cpu.run(None, {"image": image})[0]
        np.testing.assert_allclose(application.classify(image), expected, rtol=1e-4, atol=1e-5)
    assert not application.on_npu
