"""`make FILE` writes ResNet-50 with random weights; `test FILE` exits with 3 while one pair of its nodes is there."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

LIGHT_MODEL = Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"
WRITER, READER = "chosen_conv", "chosen_norm"


def make(path: str) -> None:
    """The light model makes each weight with a ConstantOfShape. Real initializers take their place."""
    model = onnx.load(LIGHT_MODEL)
    graph = model.graph
    given = {tensor.name: tensor for tensor in graph.initializer}
    random = np.random.default_rng(0)
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = numpy_helper.to_array(given[node.input[0]])
        # Vectors hold variances too, so they are positive; the scale keeps activations finite.
        weight = (
            random.normal(0, np.prod(shape[1:]) ** -0.5, shape) if len(shape) > 1 else random.uniform(0.5, 1, shape)
        )
        given[node.output[0]] = numpy_helper.from_array(weight.astype(np.float32), node.output[0])
        graph.node.remove(node)
    read = {name for node in graph.node for name in node.input}
    inputs = [value for value in graph.input if value.name not in given]
    weights = [tensor for name, tensor in given.items() if name in read]

    conv = [node for node in graph.node if node.op_type == "Conv"][30]
    conv.name = WRITER
    next(node for node in graph.node if conv.output[0] in node.input).name = READER
    graph = onnx.helper.make_graph(graph.node, "resnet50", inputs, graph.output, weights)
    onnx.save(onnx.helper.make_model(graph, ir_version=7, opset_imports=model.opset_import), path)
    print(f"{path}: {len(graph.node)} nodes, {Path(path).stat().st_size / 1e6:.0f} MB")


def has_the_pair(path: str) -> bool:
    nodes = {(node.name, node.op_type): node for node in onnx.load(path).graph.node}
    writer, reader = nodes.get((WRITER, "Conv")), nodes.get((READER, "BatchNormalization"))
    return writer is not None and reader is not None and writer.output[0] in reader.input


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(sys.argv[2])
    else:
        sys.exit(3 if has_the_pair(sys.argv[2]) else 0)
