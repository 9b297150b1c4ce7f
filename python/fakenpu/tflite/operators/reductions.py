"""Operators that work along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter, promoting
from fakenpu.tflite.graph import Operand, emit, emit_into, unary
from fakenpu.tflite.schema import TYPE_CODES

Function = Callable[[Operand], Operand]


def reduction(kind: str, before: Function = lambda x: x, after: Function = lambda x: x) -> Converter:
    def convert(
        x: Operand, listed: Operand | None = None, *, axes: Any = None, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Operand:
        x = before(x)
        used = {"REDUCE_MAX": "REDUCE_ANY", "REDUCE_MIN": "REDUCE_ALL"}[kind] if x.dtype == "bool" else kind
        if listed is not None and listed.data is None and listed.shape != (0,):
            return after(emit(used, [x, f.cast(listed, "int32")], keep_dims=keepdims))
        reduced = f.elements(listed) or axes or ([] if noop_with_empty_axes else range(x.rank))
        return after(emit(used, [x, list(reduced)], keep_dims=keepdims) if reduced else x)

    return promoting(convert, ["int8", "uint8"])


def of_floats(kind: str) -> Function:
    return lambda x: unary(kind, f.cast(x, "float32"))


def extreme_index(kind: str) -> Converter:
    def convert(x: Operand, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Operand:
        searched = f.narrowed(emit("REVERSE_V2", [x, [axis]], x.shape) if select_last_index else x)
        index = emit(kind, [searched, axis], dtype="int32", output_type=TYPE_CODES["int32"])
        if select_last_index:
            index = f.size_of(x, axis) - 1 - index
        return f.expand_dims(index, axis) if keepdims else index

    return convert


def top_k(x: Operand, k: Operand, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> list[Operand]:
    searched = f.swap_axes(x if largest else -x, axis, -1)
    results = [Operand(dtype, (None,) * x.rank) for dtype in (x.dtype, "int32")]
    values, indices = emit_into(results, "TOPK_V2", [searched, f.elements(k)[0]])
    return [f.swap_axes(values if largest else -values, axis, -1), f.swap_axes(indices, axis, -1)]


def cumulative_sum(x: Operand, axis: Operand, *, exclusive: int = 0, reverse: int = 0) -> Operand:
    return emit("CUMSUM", [x, f.elements(axis)[0]], exclusive=exclusive, reverse=reverse)


def on_last_axis(function: Function) -> Converter:
    return lambda x, *, axis=-1: f.swap_axes(function(f.swap_axes(x, axis, -1)), axis, -1)


def hardmax(x: Operand) -> Operand:
    first = emit("ARG_MAX", [x, -1], x.sizes[:-1], "int32", output_type=TYPE_CODES["int32"])
    return f.equal(f.expand_dims(first, -1), f.positions(f.size_of(x, -1)))


OPERATORS: dict[str, Converter] = {
    "ArgMax": extreme_index("ARG_MAX"),
    "ArgMin": extreme_index("ARG_MIN"),
    "CumSum": cumulative_sum,
    "Hardmax": on_last_axis(hardmax),
    "LogSoftmax": on_last_axis(lambda x: unary("LOG_SOFTMAX", x)),
    "ReduceL1": reduction("SUM", before=f.absolute),
    "ReduceL2": reduction("SUM", before=lambda x: x * x, after=of_floats("SQRT")),
    "ReduceLogSum": reduction("SUM", after=of_floats("LOG")),
    "ReduceMax": reduction("REDUCE_MAX"),
    "ReduceMean": reduction("MEAN"),
    "ReduceMin": reduction("REDUCE_MIN"),
    "ReduceProd": reduction("REDUCE_PROD"),
    "ReduceSum": reduction("SUM"),
    "ReduceSumSquare": reduction("SUM", before=lambda x: x * x),
    "Softmax": on_last_axis(lambda x: unary("SOFTMAX", x, beta=1.0)),
    "TopK": promoting(top_k),
}
