"""Models as exporters and quantisers write them, which ONNX's text cannot express or which are too large for it."""

import importlib
import sys
from unittest import mock

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

# The package imports its preprocessor, which needs sympy and which quantize_static never calls.
sys.modules["onnxruntime.quantization.shape_inference"] = mock.Mock()
quantization = importlib.import_module("onnxruntime.quantization")


def float_tensor(name, shape):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def save(graph, path):
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def mobilenet_v2(side):
    """With random weights, and BatchNormalization already folded into each Conv."""
    random = np.random.default_rng(1)
    nodes = []
    weights = [numpy_helper.from_array(np.float32(value), name) for name, value in (("zero", 0), ("six", 6))]

    def add(op, inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"v{len(nodes)}"], name=f"{op}{len(nodes)}", **attributes))
        return nodes[-1].output[0]

    def weight(*shape):
        values = random.standard_normal(shape, np.float32) / np.float32(np.prod(shape[1:]) ** 0.5)
        weights.append(numpy_helper.from_array(values, f"w{len(weights)}"))
        return weights[-1].name

    def conv(x, before, after, kernel=1, stride=1, group=1, clip=True):
        inputs = [x, weight(after, before // group, kernel, kernel), weight(after)]
        y = add("Conv", inputs, strides=[stride] * 2, pads=[kernel // 2] * 4, group=group)
        return add("Clip", [y, "zero", "six"]) if clip else y

    x, channels = conv("image", 3, 32, kernel=3, stride=2), 32
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for after, blocks, stride in stages:
        for block in range(blocks):
            wide = channels if after == 16 else 6 * channels
            y = x if wide == channels else conv(x, channels, wide)
            y = conv(y, wide, wide, kernel=3, stride=1 if block else stride, group=wide)
            y = conv(y, wide, after, clip=False)
            x, channels = add("Add", [x, y]) if block else y, after
    x = add("Flatten", [add("GlobalAveragePool", [conv(x, channels, 1280)])])
    x = add("Gemm", [x, weight(10, 1280), weight(10)], transB=1)
    inputs, outputs = [float_tensor("image", [1, 3, side, side])], [float_tensor(x, [1, 10])]
    return helper.make_graph(nodes, "mobilenet_v2", inputs, outputs, weights)


class OneImage(quantization.CalibrationDataReader):
    def __init__(self, side):
        self.feeds = [{"image": np.random.default_rng(2).random((1, 3, side, side), np.float32)}]

    def get_next(self):
        return self.feeds.pop() if self.feeds else None


@pytest.mark.parametrize(("weights", "per_channel"), [("QUInt8", False), ("QInt8", True)])
def test_a_quantised_mobilenet_is_offloaded(fakenpu, tmp_path, weights, per_channel):
    quantised = tmp_path / "quantised.onnx"
    quantization.quantize_static(
        save(mobilenet_v2(32), tmp_path / "float.onnx"),
        quantised,
        OneImage(32),
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType[weights],
        per_channel=per_channel,
    )
    for device in ("nnapi", "qnn-htp"):
        fakenpu.run("explain", quantised, "--device", device, "--min-offload", "95", status=0)


@pytest.mark.parametrize(
    ("indices", "message"),
    [([1, 5], None), ([[0, 1], [1, 2]], None), ([1, 6], "outside its shape"), ([1], "do not place 2 values")],
)
def test_a_sparse_initializer_is_made_dense(fakenpu, tmp_path, indices, message):
    values = numpy_helper.from_array(np.float32([7, 9]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])
    ends = [float_tensor("x", [2, 3])], [float_tensor("y", [2, 3])]
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", *ends, sparse_initializer=[sparse])
    model, dense = save(graph, tmp_path / "sparse.onnx"), tmp_path / "dense.onnx"
    if message:
        assert message in fakenpu.run("explain", model, status=2).stderr
        return
    fakenpu.run("explain", model, "--save-folded", dense, status=0)
    assert numpy_helper.to_array(onnx.load(dense).graph.initializer[0]).tolist() == [[0, 7, 0], [0, 0, 9]]
