"""`models.py FOLDER` writes three small networks with random weights: a CNN, the same quantised, and a transformer.

It needs onnx, onnxruntime and, for the latter's quantiser, sympy.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, quantize_static

IMAGE = (1, 3, 32, 32)
CLASSES = 10


class Network:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def constant(self, values: Any, dtype: Any = np.float32) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def normal(self, deviation: float, *shape: int, mean: float = 0) -> str:
        return self.constant(self.random.normal(mean, deviation, shape))

    def add(self, op: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"{op.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output or name], name, **attributes))
        return output or name

    def conv(self, x: str, before: int, after: int, size: int = 1, stride: int = 1, group: int = 1) -> str:
        terms = before // group * size * size
        weight = self.normal((1.5 / terms) ** 0.5, after, before // group, size, size)
        return self.add(
            "Conv", x, weight, self.normal(0.1, after), strides=[stride] * 2, pads=[size // 2] * 4, group=group
        )

    def relu6(self, x: str) -> str:
        return self.add("Clip", x, self.constant(0), self.constant(6))

    def linear(self, x: str, before: int, after: int) -> str:
        return self.add("Add", self.add("MatMul", x, self.normal(before**-0.5, before, after)), self.normal(0.1, after))

    def classifier(self, logits: str, shape: tuple[int, ...]) -> onnx.ModelProto:
        self.add("ArgMax", self.add("Softmax", logits, output="scores"), output="label", axis=-1, keepdims=0)
        outputs = [
            helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, CLASSES]),
            helper.make_tensor_value_info("label", TensorProto.INT64, [1]),
        ]
        inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self.nodes, "network", inputs, outputs, self.weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def cnn() -> onnx.ModelProto:
    """Inverted residual blocks, as in MobileNetV2."""
    net = Network()
    width = 8
    x = net.relu6(net.conv("x", 3, width, size=3, stride=2))
    for after, stride in [(8, 1), (16, 2), (16, 1), (24, 2), (24, 1)]:
        wide = 3 * width
        y = net.relu6(net.conv(x, width, wide))
        y = net.relu6(net.conv(y, wide, wide, size=3, stride=stride, group=wide))
        y = net.conv(y, wide, after)
        x = net.add("Add", x, y) if stride == 1 else y
        width = after
    x = net.add("Flatten", net.add("GlobalAveragePool", net.relu6(net.conv(x, width, 64))))
    return net.classifier(net.add("Gemm", x, net.normal(0.1, CLASSES, 64), net.normal(0.1, CLASSES), transB=1), IMAGE)


def transformer() -> onnx.ModelProto:
    net = Network()
    tokens, width, heads = 8, 32, 4

    def normalised(x: str) -> str:
        return net.add("LayerNormalization", x, net.normal(0.1, width, mean=1), net.normal(0.1, width))

    def by_head(x: str, order: list[int]) -> str:
        shape = net.constant([1, tokens, heads, width // heads], np.int64)
        return net.add("Transpose", net.add("Reshape", net.linear(x, width, width), shape), perm=order)

    y = normalised("x")
    weights = net.add("MatMul", by_head(y, [0, 2, 1, 3]), by_head(y, [0, 2, 3, 1]))
    weights = net.add("Softmax", net.add("Div", weights, net.constant((width // heads) ** 0.5)))
    y = net.add("Transpose", net.add("MatMul", weights, by_head(y, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
    y = net.add("Reshape", y, net.constant([1, tokens, width], np.int64))
    x = net.add("Add", "x", net.linear(y, width, width))
    y = net.add("Gelu", net.linear(normalised(x), width, 4 * width))
    x = net.add("Add", x, net.linear(y, 4 * width, width))
    x = net.add("ReduceMean", normalised(x), net.constant([1], np.int64), keepdims=0)
    return net.classifier(net.linear(x, width, CLASSES), (1, tokens, width))


class Images(CalibrationDataReader):
    """In the range of a scenario's seeded inputs."""

    def __init__(self) -> None:
        self.left = list(np.random.default_rng(1).uniform(-4, 4, (16, *IMAGE)).astype(np.float32))

    def get_next(self) -> dict[str, Any] | None:
        return {"x": self.left.pop()} if self.left else None


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(cnn(), folder / "cnn.onnx")
    onnx.save(transformer(), folder / "transformer.onnx")
    quantize_static(folder / "cnn.onnx", folder / "cnn_int8.onnx", Images())
