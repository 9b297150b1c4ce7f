"""The delegate in TensorFlow's interpreter, on models of TensorFlow's converter and of MediaPipe."""

import functools
import json
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

LIBRARY = str(Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve() / "lib/libfakenpu_tflite.so")
MEDIAPIPE = [
    "face_detection_short_range",
    "face_detection_full_range",
    "face_detection_full_range_sparse",
    "hand_landmark_lite",
    "hand_landmark_full",
]
PLAIN = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
X = np.array([[1, -2, 3]], np.float32)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def convert(function, *shapes, quantised=False):
    concrete = tf.function(function).get_concrete_function(*(tf.TensorSpec(shape) for shape in shapes))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module())
    if quantised:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([image(shape, seed) for shape in shapes] for seed in range(4))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return converter.convert()


def image(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


@functools.cache
def chain():
    """ABS, NEG, EXP and ADD."""
    return convert(lambda x: tf.exp(-tf.abs(x)) + x, [None, 3])


@functools.cache
def network(quantised=False):
    def layers(x):
        x = tf.nn.relu(tf.nn.conv2d(x, image([3, 3, 2, 4]) - 0.5, 1, "SAME"))
        x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        return tf.nn.depthwise_conv2d(x, image([3, 3, 4, 1]) - 0.5, [1, 2, 2, 1], "SAME")

    return convert(layers, [1, 8, 8, 2], quantised=quantised)


@functools.cache
def positives():
    return convert(lambda x: tf.sin(tf.boolean_mask(x, x > 0)) * 2, [None])


@functools.cache
def control_flow():
    def steered(x):
        x = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.exp(x), lambda: tf.cos(x))
        return tf.while_loop(lambda y: tf.reduce_sum(y) < 100, lambda y: [tf.abs(y) + 7], [x])[0]

    return convert(steered, [1, 3])


def mediapipe(name):
    if "FAKENPU_MEDIAPIPE" not in os.environ:
        pytest.skip("`ci/runtimes tflite` fetches MediaPipe's models")
    return Path(os.environ["FAKENPU_MEDIAPIPE"], f"{name}.tflite").read_bytes()


def interpreter_for(model, *delegates, resolver=PLAIN):
    return tf.lite.Interpreter(
        model_content=model, experimental_delegates=list(delegates), experimental_op_resolver_type=resolver
    )


def run(interpreter, x=None):
    """The shape and the bytes of each output."""
    (details,) = interpreter.get_input_details()
    x = image(details["shape"]) if x is None else x
    interpreter.resize_tensor_input(details["index"], x.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(details["index"], x)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]
    return [(output.shape, output.tolist() if output.dtype == object else output.tobytes()) for output in outputs]


def floats(outputs):
    return np.frombuffer(outputs[0][1], np.float32)


class Fakes:
    """The delegates of one test, with one trace."""

    def __init__(self, folder):
        self.trace = folder / "trace.jsonl"

    def __call__(self, **profile):
        options = {"profile": json.dumps({"ops": "*", **profile} if "profile" not in profile else profile)}
        return tf.lite.experimental.load_delegate(LIBRARY, {**options, "trace": self.trace, "fault_scope": self.trace})

    def events(self, kind):
        return [entry for entry in map(json.loads, self.trace.read_text().splitlines()) if entry["event"] == kind]

    def compiled(self):
        return [entry["ops"] for entry in self.events("compile")]

    def refused(self):
        return {one["op"]: one["rule"] for query in self.events("query") for one in query.get("refusals", [])}


@pytest.fixture
def npu(tmp_path):
    return Fakes(tmp_path)


def test_needs_only_the_c_library():
    needed = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"^\s*(lib\w+)", needed, re.MULTILINE)) <= {"libc", "libm"}


@pytest.mark.parametrize("name", MEDIAPIPE)
@pytest.mark.parametrize("shapes", ["static", "dynamic"])
@pytest.mark.parametrize("left", [[], ["ADD"]], ids=["whole", "split"])
def test_mediapipe_bit_for_bit(npu, name, shapes, left):
    model = mediapipe(name)
    interpreter = interpreter_for(model, npu(shapes=shapes, **{"except": left}))
    expected = run(interpreter_for(model))
    assert run(interpreter) == expected
    assert len(npu.events("execute")) >= 10 if left else len(npu.events("execute")) == 1
    assert list(npu.refused()) == left
    assert run(interpreter) == expected


@pytest.mark.parametrize("name", MEDIAPIPE)
def test_corruption_shows(npu, name):
    model = mediapipe(name)
    faulty = npu(faults=[{"at": "execute", "kind": "corrupt"}])
    assert run(interpreter_for(model, faulty)) != run(interpreter_for(model))


def test_packed_weights_go_along_only_with_the_whole_model(npu):
    model = mediapipe("face_detection_short_range")
    assert run(interpreter_for(model, npu(profile="nnapi"))) == run(interpreter_for(model))
    assert not npu.refused() and len(npu.compiled()) == 1
    interpreter_for(model, npu(profile="nnapi", **{"except": ["Add"]}))
    assert npu.refused().keys() == {"ADD", "DEQUANTIZE"}


def test_xnnpack_gets_what_is_left(npu):
    delegate = npu(**{"except": ["MAX_POOL_2D"]})
    both = interpreter_for(network(), delegate, resolver=tf.lite.experimental.OpResolverType.AUTO)
    assert run(both) == run(interpreter_for(network()))
    assert len(npu.events("execute")) == 2


@pytest.mark.parametrize(
    "profile, refused",
    [
        ({"ops": ["CONV_2D"]}, {"MAX_POOL_2D": "ops", "DEPTHWISE_CONV_2D": "ops"}),
        ({"ops": ["Conv"]}, {"MAX_POOL_2D": "ops"}),
        ({"except": ["MaxPool"]}, {"MAX_POOL_2D": "except"}),
        ({"layout": "nhwc", "except_nhwc": ["MaxPool"]}, {"MAX_POOL_2D": "except"}),
        ({"ops": ["*", {"Conv": {"attributes": {"group": [1]}}}]}, {"DEPTHWISE_CONV_2D": "attributes"}),
        ({"ops": ["*", {"Conv": {"require": {"few": "in0.shape[1] == 4"}}}]}, {"CONV_2D": "require"}),
        ({"ops": ["*", {"MAX_POOL_2D": {"attributes": {"stride_w": [1]}}}]}, {"MAX_POOL_2D": "attributes"}),
        ({"max_dim": 4}, {"CONV_2D": "max_dim", "MAX_POOL_2D": "max_dim"}),
        ({"stops_at": ["MaxPool"]}, {"MAX_POOL_2D": "stops_at", "DEPTHWISE_CONV_2D": "stops_at"}),
        ({"ops": ["Conv"], "max_partitions": 1}, {"MAX_POOL_2D": "ops", "DEPTHWISE_CONV_2D": "max_partitions"}),
        ({"except": ["CONV_2D"], "min_partition_nodes": 2}, {"CONV_2D": "except"}),
        (
            {"ops": ["Conv"], "not_alone": ["CONV_2D"]},
            {"MAX_POOL_2D": "ops", "CONV_2D": "not_alone"},
        ),
    ],
)
def test_rules(npu, profile, refused):
    assert run(interpreter_for(network(), npu(**profile))) == run(interpreter_for(network()))
    assert npu.refused() == refused
    assert sum(map(len, npu.compiled())) == 3 - len(refused)


@pytest.mark.parametrize("profile", [{"dtypes": ["int8", "int32"]}, {"boundary_dtypes": ["int8"]}])
def test_integer_device_leaves_the_edges(npu, profile):
    assert run(interpreter_for(network(True), npu(**profile))) == run(interpreter_for(network(True)))
    assert npu.compiled() == [["CONV_2D", "MAX_POOL_2D", "DEPTHWISE_CONV_2D"]]
    assert npu.refused().keys() == {"QUANTIZE", "DEQUANTIZE"}


def test_half_precision_rounds_floats_and_spares_quantised_layers(npu):
    rounded = floats(run(interpreter_for(chain(), npu(precision="float16")), X))
    assert list(rounded) == list(np.exp(-abs(X[0])).astype(np.float16) + X[0].astype(np.float16))
    assert run(interpreter_for(network(True), npu(precision="float16"))) == run(interpreter_for(network(True)))


@pytest.mark.parametrize("shapes, queries", [("dynamic", 1), ("static", 3)])
def test_resized_input(npu, shapes, queries):
    interpreter = interpreter_for(chain(), npu(shapes=shapes, **{"except": ["NEG"]}))
    for rows in 1, 5, 2:
        assert run(interpreter, image([rows, 3])) == run(interpreter_for(chain()), image([rows, 3]))
    assert len(npu.events("query")) == queries and len(npu.events("execute")) == 6


def test_resizing_adds_no_tensors(npu):
    interpreter = interpreter_for(chain(), npu(shapes="static"))
    last = []
    for rows in 2, 3, 4:
        run(interpreter, image([rows, 3]))
        last.append(interpreter.get_tensor_details()[-1]["index"])
    assert len(set(last)) == 1


@pytest.mark.parametrize("reports", ["exact", "one_at_a_time", "none"])
def test_shapes_that_depend_on_values(npu, reports):
    interpreter = interpreter_for(positives(), npu(shape_reports=reports))
    for x in X[0], image([40]), -image([3]):
        assert run(interpreter, x) == run(interpreter_for(positives()), x)
    assert not npu.refused() and npu.events("retry")


def test_a_retry_does_not_advance_a_kernel_with_state(npu):
    def noisy(x):
        return tf.boolean_mask(x, x > 0) + tf.raw_ops.RandomUniform(shape=[1], dtype=tf.float32, seed=1, seed2=2)

    model, x = convert(noisy, [None]), image([5000])
    on_the_npu, on_the_cpu = interpreter_for(model, npu()), interpreter_for(model)
    assert [run(on_the_npu, x) for _ in range(2)] == [run(on_the_cpu, x) for _ in range(2)]
    assert not npu.refused() and npu.events("retry")


def test_static_device_is_not_asked_about_dynamic_tensors(npu):
    with pytest.raises(RuntimeError):
        interpreter_for(positives(), npu(shapes="static"))
    assert not npu.events("query")


def test_several_delegates_are_asked_in_order(npu):
    interpreter = interpreter_for(chain(), npu(name="first", ops=["NEG", "ADD"]), npu(name="second"))
    assert run(interpreter, X) == run(interpreter_for(chain()), X)
    assert [entry["device"] for entry in npu.events("execute")] == ["second", "first", "second", "first"]


@pytest.mark.parametrize("shapes", ["static", "dynamic"])
def test_if_and_while(npu, shapes):
    interpreter = interpreter_for(control_flow(), npu(shapes=shapes))
    for x in X, -X, X:
        assert run(interpreter, x) == run(interpreter_for(control_flow()), x)
    assert npu.refused() == {"IF": "control_flow", "WHILE": "control_flow"}
    ops = {entry["step"]: entry["ops"] for entry in npu.events("compile")}
    assert {"EXP", "COS", "ABS", "LESS"} <= {op for entry in npu.events("execute") for op in ops[entry["step"]]}


def test_device_without_control_flow_keeps_out_of_bodies(npu):
    delegate = npu(control_flow="none")
    assert run(interpreter_for(control_flow(), delegate), X) == run(interpreter_for(control_flow()), X)
    assert npu.compiled() == [["SUM", "GREATER"]]
    assert run(interpreter_for(chain(), delegate), X) == run(interpreter_for(chain()), X)
    assert len(npu.compiled()) == 2


def test_strings_stay_on_the_cpu(npu):
    model = convert(lambda x: tf.gather(["a", "bc", "d"], tf.argmax(x)), [3])
    interpreter = interpreter_for(model, npu())
    assert run(interpreter, X[0]) == run(interpreter_for(model), X[0]) == [((), b"d")]
    assert npu.refused() == {"GATHER": "host_only"} and npu.compiled() == [["ARG_MAX"]]


@pytest.mark.parametrize("kind", ["error", "dead", "reset", "timeout", "bad_reply"])
def test_failed_query_leaves_all_to_the_cpu(npu, kind):
    interpreter = interpreter_for(chain(), npu(faults=[{"at": "query", "kind": kind}]))
    assert run(interpreter, X) == run(interpreter_for(chain()), X)
    assert not npu.compiled() and set(npu.refused().values()) == {"query"}


@pytest.mark.parametrize(
    "fault, status",
    [
        ({"at": "compile", "kind": "error", "op": "Exp"}, "compile_failed"),
        ({"at": "compile", "kind": "timeout"}, "timeout"),
        ({"at": "compile", "kind": "bad_reply", "form": "no_executable"}, "bad_driver_reply"),
        ({"at": "execute", "kind": "error", "form": "like_success", "op": "EXP"}, "device_failed"),
        ({"at": "execute", "kind": "bad_reply", "form": "past_buffer"}, "bad_driver_reply"),
        ({"at": "execute", "kind": "never_enough"}, "bad_driver_reply"),
    ],
)
def test_failures_reach_the_caller(npu, fault, status):
    with pytest.raises(RuntimeError, match=f'fakenpu: {status}: device "npu"'):
        run(interpreter_for(chain(), npu(faults=[fault])), X)
    assert [entry["status"] for entry in npu.events("failure")] == [status]


def succeeds(interpreter):
    try:
        run(interpreter, X)
    except RuntimeError:
        return False
    return True


@pytest.mark.parametrize("kind, again, anew", [("error", True, ["ok"]), ("reset", False, ["ok"]), ("dead", False, [])])
def test_what_is_left_after_a_failure(npu, kind, again, anew):
    delegate = npu(faults=[{"at": "execute", "kind": kind, "call": 1}])
    interpreter = interpreter_for(chain(), delegate)
    assert [succeeds(interpreter), succeeds(interpreter)] == [False, again]
    before = len(npu.events("execute"))
    assert succeeds(interpreter_for(chain(), delegate))
    assert [entry["reply"] for entry in npu.events("execute")[before:]] == anew
    assert not npu.events("breach")


def test_fault_strikes_once_in_a_process_whichever_convolution_meets_it(npu):
    faults = [{"at": "execute", "kind": "corrupt", "op": "Conv", "once": True}]
    results = [run(interpreter_for(network(), npu(ops=["Conv"], faults=faults))) for _ in range(2)]
    assert [entry.get("fault_index") for entry in npu.events("execute")] == [0, None, None, None]
    assert results[1] == run(interpreter_for(network()))


def test_slow_call_takes_its_time_and_succeeds(npu):
    interpreter = interpreter_for(chain(), npu(faults=[{"at": "execute", "kind": "slow", "seconds": 0.05}]))
    start = time.monotonic()
    assert succeeds(interpreter) and time.monotonic() - start >= 0.05


def test_cpu_takes_over_if_compiling_for_a_new_shape_fails(npu):
    interpreter = interpreter_for(chain(), npu(shapes="static", faults=[{"at": "compile", "kind": "error", "call": 2}]))
    with pytest.raises(RuntimeError, match="compile_failed"):
        run(interpreter, image([4, 3]))
    assert run(interpreter, image([4, 3])) == run(interpreter_for(chain()), image([4, 3]))
    assert not npu.events("execute")


def test_shape_past_a_limit_fails_only_its_run(npu):
    interpreter = interpreter_for(chain(), npu(max_dim=3))
    with pytest.raises(RuntimeError, match="out_of_bounds.*past max_dim 3"):
        run(interpreter, image([4, 3]))
    assert succeeds(interpreter)


def test_release_ends_the_trace(npu):
    interpreter = interpreter_for(chain(), npu())
    assert succeeds(interpreter) and not npu.events("release")
    del interpreter
    assert len(npu.events("release")) == 1


@pytest.mark.parametrize(
    "options, reason",
    [
        ({}, 'the option "profile" is missing'),
        ({"profile": "nnappi"}, 'did you mean "nnapi"'),
        ({"profile": "{ops: [CONV_2E]}"}, 'unknown operator "CONV_2E" (did you mean "CONV_2D"?)'),
        ({"profile": "{ops: ["}, "bad YAML"),
        ({"profile": "nnapi", "bounds": "x[1]"}, 'unknown option "bounds"'),
        ({"profile": "nnapi", "trace": "."}, "cannot write the trace"),
        ({"profile": "{ops: '*', device_memory: true}"}, "`device_memory` cannot apply"),
        ({"profile": "{ops: [{ADD: {min_opset: 13}}]}"}, "`min_opset` and `opset` cannot apply"),
        ({"profile": "{ops: [{CONV_2D: {attributes: {strides: [1]}}}]}"}, 'unknown option "strides" of CONV_2D'),
    ],
)
def test_bad_options_fail_with_the_reason(monkeypatch, options, reason):
    monkeypatch.delenv("FAKENPU_PROFILE", raising=False)
    with pytest.raises(ValueError, match=re.escape(reason)):
        tf.lite.experimental.load_delegate(LIBRARY, options)


def test_a_profile_for_both_runtimes_may_name_operators_that_only_onnx_has(npu):
    ops = ["NEG", "com.microsoft.MatMulNBitsOfTomorrow", {"my.Scale": {"attributes": {"by": [2]}}}]
    interpreter_for(chain(), npu(ops=ops))
    assert npu.compiled() == [["NEG"]]


def test_whole_control_flow_is_refused_by_name(npu):
    with pytest.raises(RuntimeError, match="`control_flow: whole` cannot apply"):
        interpreter_for(control_flow(), npu(control_flow="whole"))


@pytest.mark.parametrize("name", ["nnapi", "coreml", "coreml-mlprogram", "qnn-htp", "rknpu", "bounded"])
def test_bundled_profiles_from_the_environment(npu, monkeypatch, name):
    monkeypatch.setenv("FAKENPU_PROFILE", name)
    interpreter = interpreter_for(network(), tf.lite.experimental.load_delegate(LIBRARY, {"trace": npu.trace}))
    np.testing.assert_allclose(floats(run(interpreter)), floats(run(interpreter_for(network()))), atol=0.01)
    assert {entry["device"] for entry in npu.events("execute")} == {name}
