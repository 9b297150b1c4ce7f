"""The file format of TFLite, as far as the adapter needs it. LiteRT's schema.fbs specifies it."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakenpu.tflite.flatbuffer import to_flatbuffer
from fakenpu.tflite.graph import Operand, Operator, Subgraph

TYPE_CODES = {"float32": 0, "int32": 2, "uint8": 3, "int64": 4, "bool": 6, "int8": 9}
SAME, VALID = 0, 1

# fmt: off
_OPERATOR_CODES = {
    "ADD": 0, "AVERAGE_POOL_2D": 1, "CONCATENATION": 2, "CONV_2D": 3, "DEPTHWISE_CONV_2D": 4, "DEPTH_TO_SPACE": 5,
    "DEQUANTIZE": 6, "FLOOR": 8, "FULLY_CONNECTED": 9, "LOCAL_RESPONSE_NORMALIZATION": 13, "LOGISTIC": 14,
    "MAX_POOL_2D": 17, "MUL": 18, "RELU": 19, "RELU_N1_TO_1": 20, "RELU6": 21, "RESHAPE": 22, "RESIZE_BILINEAR": 23,
    "SOFTMAX": 25, "SPACE_TO_DEPTH": 26, "TANH": 28, "GATHER": 36, "TRANSPOSE": 39, "MEAN": 40, "SUB": 41, "DIV": 42,
    "SQUEEZE": 43, "STRIDED_SLICE": 45, "EXP": 47, "TOPK_V2": 48, "SPLIT": 49, "LOG_SOFTMAX": 50, "CAST": 53,
    "MAXIMUM": 55, "ARG_MAX": 56, "MINIMUM": 57, "LESS": 58, "NEG": 59, "PADV2": 60, "GREATER": 61,
    "GREATER_EQUAL": 62, "LESS_EQUAL": 63, "SIN": 66, "TRANSPOSE_CONV": 67, "TILE": 69, "EXPAND_DIMS": 70, "EQUAL": 71,
    "NOT_EQUAL": 72, "LOG": 73, "SUM": 74, "SQRT": 75, "RSQRT": 76, "SHAPE": 77, "POW": 78, "ARG_MIN": 79,
    "REDUCE_PROD": 81, "REDUCE_MAX": 82, "PACK": 83, "LOGICAL_OR": 84, "LOGICAL_AND": 86, "LOGICAL_NOT": 87,
    "UNPACK": 88, "REDUCE_MIN": 89, "FLOOR_DIV": 90, "REDUCE_ANY": 91, "FILL": 94, "FLOOR_MOD": 95, "RANGE": 96,
    "RESIZE_NEAREST_NEIGHBOR": 97, "LEAKY_RELU": 98, "MIRROR_PAD": 100, "ABS": 101, "SPLIT_V": 102, "CEIL": 104,
    "REVERSE_V2": 105, "GATHER_ND": 107, "COS": 108, "WHERE": 109, "ELU": 111, "QUANTIZE": 114, "ROUND": 116,
    "HARD_SWISH": 117, "IF": 118, "WHILE": 119, "SELECT_V2": 123, "BATCH_MATMUL": 126, "CUMSUM": 128,
    "BROADCAST_TO": 130, "CONV_3D": 132, "REDUCE_ALL": 140, "CONV_3D_TRANSPOSE": 141, "BROADCAST_ARGS": 145,
    "GELU": 150, "ATAN2": 156, "SIGN": 158,
}
# fmt: on

# The number of an operator's options in the schema's union, and their fields. "-" is one that is never set.
_POOL = 5, "padding stride_w stride_h filter_width filter_height"
_REDUCER = 27, "keep_dims"
_CONV_3D = 106, "padding stride_d stride_w stride_h - dilation_d dilation_w dilation_h"
_OPTIONS = {
    "ARG_MAX": (40, "output_type"),
    "ARG_MIN": (57, "output_type"),
    "AVERAGE_POOL_2D": _POOL,
    "CONCATENATION": (10, "axis"),
    "CONV_2D": (1, "padding stride_w stride_h - dilation_w dilation_h"),
    "CONV_3D": _CONV_3D,
    "CONV_3D_TRANSPOSE": _CONV_3D,
    "CUMSUM": (102, "exclusive reverse"),
    "DEPTHWISE_CONV_2D": (2, "padding stride_w stride_h depth_multiplier - dilation_w dilation_h"),
    "DEPTH_TO_SPACE": (94, "block_size"),
    "GATHER": (23, "axis"),
    "GELU": (116, "approximate"),
    "IF": (92, "then_subgraph else_subgraph"),
    "LEAKY_RELU": (75, "alpha"),
    "LOCAL_RESPONSE_NORMALIZATION": (13, "radius bias alpha beta"),
    "FULLY_CONNECTED": (8, "- - keep_num_dims"),
    "MAX_POOL_2D": _POOL,
    "MIRROR_PAD": (77, "mode"),
    "PACK": (59, "values_count axis"),
    "RESIZE_BILINEAR": (15, "- - align_corners half_pixel_centers"),
    "SHAPE": (55, "out_type"),
    "SOFTMAX": (9, "beta"),
    "SPACE_TO_DEPTH": (19, "block_size"),
    "SPLIT": (35, "num_splits"),
    "SPLIT_V": (79, "num_splits"),
    "SQUEEZE": (30, "squeeze_dims"),
    "STRIDED_SLICE": (32, "- - - - shrink_axis_mask"),
    "TRANSPOSE_CONV": (49, "padding stride_w stride_h"),
    "UNPACK": (64, "num axis"),
    "WHILE": (93, "cond_subgraph body_subgraph"),
} | dict.fromkeys(["SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL"], _REDUCER)


def placeholder_shape(operand: Operand) -> tuple[int, ...]:
    """Its shape in the file. Like TFLite's converter, we write 1 for a size that may vary."""
    return tuple(1 if size is None else size for size in operand.shape or ())


def to_file(subgraphs: list[Subgraph]) -> bytes:
    codes: dict[str, int] = {}
    buffers: list[tuple[Any, ...]] = [()]

    def tensor(operand: Operand) -> tuple[Any, ...]:
        buffer = 0
        if operand.data is not None and operand.data.size > 0:
            buffer = len(buffers)
            buffers.append((np.frombuffer(operand.data.tobytes(), np.uint8),))
        parameters = signature = None
        if operand.quantisation is not None:
            scales, zero_points, axis = operand.quantisation
            parameters = None, None, np.array(scales, np.float32), np.array(zero_points, np.int64), None, None, axis
        if operand.shape is not None and None in operand.shape:
            signature = _ints([-1 if size is None else size for size in operand.shape])
        shape = _ints(placeholder_shape(operand))
        return shape, TYPE_CODES[operand.dtype], buffer, operand.name, parameters, None, None, signature

    def subgraph(graph: Subgraph) -> tuple[Any, ...]:
        indices = graph.tensor_indices()

        def operands(some: list[Any]) -> Any:
            return _ints([-1 if operand is None else indices[operand] for operand in some])

        def operator(op: Operator) -> tuple[Any, ...]:
            number, fields = _OPTIONS.get(op.kind, (None, ""))
            options = tuple(op.options.get(field) for field in fields.split()) or None
            return codes.setdefault(op.kind, len(codes)), operands(op.inputs), operands(op.outputs), number, options

        operators = [*map(operator, graph.operators)]
        return [*map(tensor, indices)], operands(graph.inputs), operands(graph.outputs), operators

    graphs = [*map(subgraph, subgraphs)]
    return to_flatbuffer((3, [*map(_operator_code, codes)], graphs, None, buffers), b"TFL3")


def _ints(numbers: Any) -> Any:
    return np.array(numbers, np.int32)


def _operator_code(kind: str) -> tuple[Any, ...]:
    # The first field is the code of old files, which had one byte. BROADCAST_TO has no first version.
    code = _OPERATOR_CODES[kind]
    return min(code, 127), None, 2 if kind == "BROADCAST_TO" else 1, code
