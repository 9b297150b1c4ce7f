"""Operators that pick elements."""

from __future__ import annotations

from typing import Any

from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter
from fakenpu.tflite.graph import Operand, broadcast_to, emit, operand, shape_of


def from_start(indices: Operand, size: Any) -> Any:
    """TFLite counts no index from the end."""
    index = f.cast(f.known(indices), "int32")
    if f.is_known(index) and (index >= 0).all():
        return index
    return f.where(index < 0, index + size, index)


def slice_of(
    x: Operand, starts: Operand, ends: Operand, axes: Operand | None = None, steps: Operand | None = None
) -> Operand:
    def near(bounds: Operand | None) -> list[Any]:
        return [] if bounds is None else f.elements(f.clamp(f.known(bounds), -f.FAR, f.FAR))

    first = near(starts)
    sliced = f.elements(axes) or range(len(first))
    by = f.spread(sliced, near(steps) or [1] * len(first), [1] * x.rank)
    begin = f.spread(sliced, first, [0] * x.rank)
    end = f.spread(sliced, near(ends), [f.FAR] * x.rank)
    for axis, step in enumerate(by):
        # Going backwards, ONNX starts at the first element at the latest, and ONNX Runtime reads the largest end as
        # "to the start".
        if not f.is_known(step) or step < 0:
            begin[axis] = f.maximum(begin[axis], -f.size_of(x, axis))
            end[axis] = f.where((step < 0) & (end[axis] >= f.FAR), -f.FAR, end[axis])
    return f.strided_slice(x, begin, end, by) if x.rank > 0 else x


def gather(x: Operand, indices: Operand, *, axis: int = 0) -> Operand:
    return f.take(x, from_start(indices, f.size_of(x, axis)), axis)


def coordinate(like: Operand, axis: int) -> Operand:
    """The position along one axis of each element."""
    places = f.along(f.positions(f.size_of(like, axis)), axis, like.rank)
    return broadcast_to(places, shape_of(like), like.shape)


def gather_elements(x: Operand, indices: Operand, *, axis: int = 0) -> Operand:
    picked = operand(from_start(indices, f.size_of(x, axis)))
    columns = [picked if i == axis % x.rank else coordinate(indices, i) for i in range(x.rank)]
    return emit("GATHER_ND", [x, emit("PACK", columns, values_count=x.rank, axis=x.rank)])


def gather_nd(x: Operand, indices: Operand, *, batch_dims: int = 0) -> Operand:
    depth = f.size_of(indices, -1)
    sizes = f.strided_slice(operand(shape_of(x)), [batch_dims], [batch_dims + depth], [1])
    picked = operand(from_start(indices, sizes))
    if batch_dims > 0:
        column = f.take(picked, [0], -1)
        picked = f.concatenate([*(coordinate(column, axis) for axis in range(batch_dims)), picked], -1)
    return emit("GATHER_ND", [x, picked])


def non_zero(x: Operand) -> Operand:
    rows = emit("WHERE", [f.reshape(x, [1]) if x.rank == 0 else x], (None, max(x.rank, 1)), "int64")
    return f.transpose(rows, [1, 0])


def compress(x: Operand, condition: Operand, *, axis: int | None = None) -> Operand:
    kept = f.squeeze(emit("WHERE", [condition], (None, 1), "int64"), [1])
    return f.take(f.reshape(x, [-1]), kept, 0) if axis is None else f.take(x, kept, axis)


def triangle(x: Operand, k: Operand | None = None, *, upper: int = 1) -> Operand:
    diagonal = f.positions(f.size_of(x, -1)) - f.expand_dims(f.positions(f.size_of(x, -2)), 1)
    (offset,) = f.elements(k) or [0]
    return f.where(diagonal >= offset if upper else diagonal <= offset, x, 0)


def one_hot(indices: Operand, depth: Operand, values: Operand, *, axis: int = -1) -> Operand:
    count = f.cast(f.elements(depth)[0], "int32")
    index = f.expand_dims(operand(from_start(indices, count)), axis)
    is_on = f.equal(index, f.along(f.positions(count), axis, index.rank))
    return f.take(values, f.cast(is_on, "int32"), 0)


OPERATORS: dict[str, Converter] = {
    "Compress": compress,
    "Gather": gather,
    "GatherElements": gather_elements,
    "GatherND": gather_nd,
    "NonZero": non_zero,
    "OneHot": one_hot,
    "Slice": slice_of,
    "Trilu": triangle,
}
