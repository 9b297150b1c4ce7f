"""ONNX's operators in terms of TFLite's. Operands come by position, and attributes by keyword.

A conversion with the keyword `outputs` is told how many the node has. Its results may have a wider type than the
node's. Those of a kind that TFLite has become that operator, and the others are composed, as converters do.
"""

from fakenpu.tflite.operators import elementwise, indexing, layers, layout, quantised, reductions, resize, windows

OPSET_MIN = 13
OPERATORS = {
    name: convert
    for module in (elementwise, indexing, layers, layout, quantised, reductions, resize, windows)
    for name, convert in module.OPERATORS.items()
}
