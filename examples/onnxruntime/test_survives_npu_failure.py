"""Fails when the application cannot cope with an NPU that fails."""

import pytest
from classifier import Classifier
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail


@pytest.mark.parametrize("kind", ["error", "timeout", "dead"])
def test_it_survives_a_failure_between_two_calls(fake_npu, export, images, kind):
    npu = fake_npu("qnn-htp", provider="QNNExecutionProvider")
    classifier = Classifier(export())
    on_the_npu = [classifier.classify(image) for image in images]

    npu.inject(kind)
    assert [classifier.classify(image) for image in images] == on_the_npu
    # ONNX Runtime's Python package has moved the session to the CPU, for good.
    assert npu.executions == len(images)
    assert set(npu.placement.values()) == {"cpu"}


@pytest.mark.xfail(raises=EPFail, strict=True, reason="a fault of the application: it should start on the CPU")
def test_it_survives_a_failure_to_compile(fake_npu, export, images):
    fake_npu("qnn-htp", provider="QNNExecutionProvider").inject("error", at="compile")
    Classifier(export()).classify(images[0])
