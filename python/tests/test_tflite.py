"""The `fake_npu` fixture, with an application that loads its vendor's delegate. `ci/runtimes tflite` runs this."""

import numpy as np
import pytest
import tensorflow as tf

X = np.array([1, -2, 3], np.float32)
Y = [2, 0, 6]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def model():
    function = tf.function(lambda x: tf.abs(-x) + x).get_concrete_function(tf.TensorSpec([3]))
    return tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module()).convert()


class Application:
    def __init__(self, model):
        try:
            self.delegates = [tf.lite.experimental.load_delegate("/opt/vendor/libnpu.so.1", {"device": "usb:0"})]
        except (OSError, ValueError):
            self.delegates = []
        self.interpreter = tf.lite.Interpreter(model_content=model, experimental_delegates=self.delegates)
        self.interpreter.allocate_tensors()

    def run(self):
        self.interpreter.set_tensor(self.interpreter.get_input_details()[0]["index"], X)
        self.interpreter.invoke()
        return self.interpreter.get_tensor(self.interpreter.get_output_details()[0]["index"]).tolist()


@pytest.mark.parametrize("delegate", [None, "libnpu.so.1"])
def test_the_application_gets_the_fake(fake_npu, model, delegate):
    npu = fake_npu({"ops": ["NEG", "ABS", "ADD"]}, delegate=delegate)
    assert Application(model).run() == Y
    assert (npu.executions, set(npu.placement.values()), npu.refusals) == (1, {"npu"}, [])
    assert npu.sessions[0].options == {"device": "usb:0"}


def test_refusals(fake_npu, model):
    npu = fake_npu({"ops": "*", "except": ["Abs"]})
    assert Application(model).run() == Y
    assert npu.executions > 0 and [refusal.op for refusal in npu.refusals] == ["ABS"]


def test_a_fault_between_two_calls_strikes_once(fake_npu, model):
    npu = fake_npu({"ops": "*"})
    application = Application(model)
    application.run()
    npu.inject("error", op="ABS")
    with pytest.raises(RuntimeError, match="injected"):
        application.run()
    assert (npu.executions, set(npu.placement.values())) == (1, {"cpu"})
    assert application.run() == Application(model).run() == Y
    assert (npu.executions, npu.refusals, len(npu.failures)) == (3, [], 1)


def test_a_failed_compile_shows(fake_npu, model):
    npu = fake_npu({"ops": "*"})
    npu.inject("error", at="compile")
    with pytest.raises((RuntimeError, ValueError)):
        Application(model)
    assert (npu.executions, set(npu.placement.values())) == (0, {"cpu"})


def test_a_profile_that_the_delegate_refuses_does_not_become_a_fallback(fake_npu, model):
    npu = fake_npu({"ops": "*", "device_memory": True})
    with pytest.raises(pytest.fail.Exception, match="device_memory"):
        Application(model)
    assert "device_memory" in npu.settings_error and npu.executions == 0
    npu.settings_error = None


# TFLite's own finaliser stumbles over a delegate that did not load.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_another_delegate_is_left_alone(fake_npu, model):
    assert not Application(model).delegates
    npu = fake_npu({"ops": "*"}, delegate="libother.so")
    assert not Application(model).delegates and not npu.sessions
