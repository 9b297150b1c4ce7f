"""What conversions are written in. Given only numbers and arrays, these compute the result at once. Given an `Operand`,
they append operators. So one formula serves sizes that are fixed and sizes that vary."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fakenpu.adapter import Skip
from fakenpu.tflite.graph import Operand, Shape, binary, broadcasting, emit, emit_into, operand, shape_of, unary

Converter = Callable[..., Any]

# Larger than any size, and small enough to add one to.
FAR = 1 << 30


def is_known(*values: Any) -> bool:
    return not any(isinstance(value, Operand) for value in values)


def known(x: Any) -> Any:
    """The array of a constant, so that what is done to it is done at once."""
    return x.data if isinstance(x, Operand) and x.data is not None else x


def is_exactly(value: Any, number: float) -> bool:
    return is_known(value) and bool(np.all(value == number))


def cast(x: Any, dtype: str) -> Any:
    if is_known(x):
        return np.asarray(x).astype(dtype)
    return x if x.dtype == dtype else copy(x, dtype)


def copy(x: Operand, dtype: str | None = None) -> Operand:
    return emit("CAST", [x], x.shape, dtype)


def promoting(convert: Converter, narrow: Sequence[str] = ("int8", "uint8", "bool"), to: str = "int32") -> Converter:
    """For types that a kernel lacks, or takes for quantised. The result is cast to the node's type in the end."""

    @functools.wraps(convert)
    def promoted(*operands: Operand | None, **attributes: Any) -> Any:
        return convert(*(cast(x, to) if x is not None and x.dtype in narrow else x for x in operands), **attributes)

    return promoted


def narrowed(x: Operand) -> Operand:
    """int64 as int32. A run in which a value does not fit fails in a GATHER, and so cannot pass for a wrong result."""
    if x.dtype != "int64":
        return x
    narrow = cast(x, "int32")
    lost = reshape(binary("NOT_EQUAL", cast(narrow, "int64"), x, "bool"), [-1])
    return narrow + take(np.zeros(1, np.int32), cast(emit("REDUCE_ANY", [lost, [0]], ()), "int32"), 0)


def minimum(a: Any, b: Any) -> Any:
    return np.minimum(a, b) if is_known(a, b) else binary("MINIMUM", a, b)


def maximum(a: Any, b: Any) -> Any:
    return np.maximum(a, b) if is_known(a, b) else binary("MAXIMUM", a, b)


def clamp(x: Any, low: Any, high: Any) -> Any:
    return minimum(maximum(x, low), high)


def equal(a: Any, b: Any) -> Any:
    return a == b if is_known(a, b) else binary("EQUAL", a, b, "bool")


def floor(x: Any) -> Any:
    return np.floor(x) if is_known(x) else unary("FLOOR", x)


def absolute(x: Any) -> Any:
    if is_known(x):
        return np.abs(x)
    return maximum(x, -x) if x.dtype == "int64" else unary("ABS", x)


def where(condition: Any, a: Any, b: Any) -> Any:
    if is_known(condition) and np.ndim(condition) == 0:
        return a if condition else b
    if is_known(condition, a, b):
        return np.where(condition, a, b)
    dtype = next((x.dtype for x in (a, b) if isinstance(x, Operand)), None)
    dtype = dtype or ("float32" if np.asarray(a).dtype.kind == "f" else "int32")
    y = broadcasting("SELECT_V2", [operand(condition, "bool"), operand(a, dtype), operand(b, dtype)], dtype)
    if y.shape is not None:
        return y
    # Given single elements, it keeps the file's shape if that has one too, and an unknown rank is written as a scalar.
    y.shape = (2,)
    return emit("CAST", [y])


def product(sizes: Sequence[Any]) -> Any:
    fixed = math.prod(size for size in sizes if is_known(size))
    factors = [size for size in sizes if not is_known(size)]
    return functools.reduce(lambda a, b: a * b, factors if factors and fixed == 1 else [*factors, fixed])


def size_of(x: Any, axis: int) -> Any:
    size = operand(x).sizes[axis]
    if size is not None:
        return size
    axis %= x.rank
    return emit("STRIDED_SLICE", [shape_of(x), [axis], [axis + 1], [1]], (), shrink_axis_mask=1)


def sizes_of(x: Any, axes: Sequence[int] | None = None) -> list[Any]:
    return [size_of(x, axis) for axis in (range(operand(x).rank) if axes is None else axes)]


def elements(x: Any, dtype: str = "int32") -> list[Any]:
    """Of an attribute, or of an operand such as `axes`. Those of an omitted one are none."""
    if x is None or is_known(known(x)):
        return [] if x is None else np.ravel(known(x)).tolist()
    if not x.is_static:
        raise Skip("the adapter for TFLite needs the length of a shape or a list of axes")
    count = math.prod(x.shape)
    if count == 0:
        return []
    if x.rank == 0:
        return [cast(x, dtype)]
    flat = cast(x if x.rank == 1 else reshape(x, [count]), dtype)
    return emit_into([Operand(dtype, ()) for _ in range(count)], "UNPACK", [flat], num=count)


def vector(items: Sequence[Any]) -> Any:
    if is_known(*items):
        return np.array(items, np.int32)
    return emit("PACK", [operand(item, "int32") for item in items], (len(items),), values_count=len(items))


def as_shape(sizes: Sequence[Any]) -> Shape:
    return tuple(int(size) if is_known(size) and size >= 0 else None for size in sizes)


def spread(axes: Sequence[Any], values: Sequence[Any], defaults: Sequence[Any]) -> list[Any]:
    """One value for each axis of a tensor, given those of some axes."""
    result = list(defaults)
    for axis, value in zip(axes, values, strict=True):
        place = axis % len(result)
        result = [where(equal(place, i), value, old) for i, old in enumerate(result)]
    return result


def positions(count: Any) -> Any:
    return np.arange(count, dtype=np.int32) if is_known(count) else emit("RANGE", [0, count, 1], (None,))


def along(x: Any, axis: int, rank: int) -> Any:
    """A vector, shaped to broadcast along one axis."""
    return reshape(x, [-1] + [1] * (rank - 1 - axis % rank)) if axis % rank < rank - 1 else x


def reshape(x: Any, sizes: Sequence[Any]) -> Any:
    if is_known(x, *sizes):
        return np.reshape(x, sizes)
    # An empty constant cannot be written, so a scalar is asked for by giving no shape.
    return emit("RESHAPE", [x, vector(sizes)] if sizes else [x], as_shape(sizes))


def transpose(x: Any, axes: Sequence[int]) -> Any:
    if is_known(x):
        return np.transpose(x, axes)
    if list(axes) == sorted(axes):
        return x
    return emit("TRANSPOSE", [x, list(axes)], x.shape and tuple(x.shape[axis] for axis in axes))


def swap_axes(x: Any, a: int, b: int) -> Any:
    axes = list(range(operand(x).rank))
    axes[a], axes[b] = axes[b], axes[a]
    return transpose(x, axes)


def channels_last(x: Any) -> Any:
    return transpose(x, [0, *range(2, operand(x).rank), 1])


def channels_first(x: Operand) -> Operand:
    return transpose(x, [0, x.rank - 1, *range(1, x.rank - 1)])


def expand_dims(x: Any, axis: int) -> Any:
    if is_known(x):
        return np.expand_dims(x, axis)
    shape = None
    if x.shape is not None:
        axis %= x.rank + 1
        shape = (*x.shape[:axis], 1, *x.shape[axis:])
    return emit("EXPAND_DIMS", [x, axis], shape)


def squeeze(x: Operand, axes: Sequence[int]) -> Operand:
    """Without axes, all those of size 1 go."""
    shape = None
    if x.shape is not None and axes:
        shape = tuple(size for i, size in enumerate(x.shape) if i not in axes and i - x.rank not in axes)
    return emit("SQUEEZE", [x], shape, squeeze_dims=np.array(axes, np.int32))


def take(x: Any, indices: Any, axis: int) -> Any:
    if is_known(x, indices):
        return np.take(x, indices, axis)
    x, indices, shape = operand(x), operand(indices), None
    if x.shape is not None and indices.shape is not None:
        axis %= x.rank
        shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    return emit("GATHER", [x, indices], shape, axis=axis)


def concatenate(parts: Sequence[Any], axis: int) -> Operand:
    shape = operand(parts[0]).shape
    if shape is not None:
        shape = tuple(None if i == axis % len(shape) else size for i, size in enumerate(shape))
    return emit("CONCATENATION", parts, shape, axis=axis)


def split_evenly(x: Any, count: int, axis: int) -> list[Any]:
    if is_known(x):
        return np.split(x, count, axis)
    shape = tuple(size and size // count if i == axis % x.rank else size for i, size in enumerate(x.sizes))
    return emit_into([Operand(x.dtype, shape) for _ in range(count)], "SPLIT", [axis, x], num_splits=count)


def strided_slice(x: Operand, starts: Sequence[Any], ends: Sequence[Any], steps: Sequence[Any]) -> Operand:
    """As Python slices, with one of each for every axis."""
    shape = tuple(
        len(range(size)[slice(*bounds)]) if size is not None and is_known(*bounds) else None
        for size, *bounds in zip(x.sizes, starts, ends, steps, strict=True)
    )
    return emit("STRIDED_SLICE", [x, vector(starts), vector(ends), vector(steps)], shape)


def crop(x: Operand, before: Sequence[Any], after: Sequence[Any]) -> Operand:
    """Takes away what negative pads do."""
    if all(is_known(count) and count >= 0 for count in (*before, *after)):
        return x
    ends = [where(count < 0, count, FAR) for count in after]
    return strided_slice(x, [maximum(-count, 0) for count in before], ends, [1] * x.rank)


def paddings(x: Operand, before: Sequence[Any], after: Sequence[Any]) -> tuple[Any, Shape]:
    """The operand for TFLite's padding operators, and the shape that they then give."""
    shape = tuple(
        int(size + a + b) if size is not None and is_known(a, b) else None
        for size, a, b in zip(x.sizes, before, after, strict=True)
    )
    return reshape(vector([count for pair in zip(before, after, strict=True) for count in pair]), [x.rank, 2]), shape


def pad(x: Operand, before: Sequence[Any], after: Sequence[Any], value: Any = 0) -> Operand:
    """Negative counts crop."""
    x = crop(x, before, after)
    before, after = [maximum(count, 0) for count in before], [maximum(count, 0) for count in after]
    if all(is_exactly(count, 0) for count in (*before, *after)):
        return x
    counts, shape = paddings(x, before, after)
    return emit("PADV2", [x, counts, operand(value, x.dtype)], shape)


def reduce(kind: str, x: Operand, axes: Sequence[int], keep: bool = True) -> Operand:
    gone = [axis % x.rank for axis in axes]
    shape = tuple(1 if i in gone else size for i, size in enumerate(x.sizes) if keep or i not in gone)
    return emit(kind, [x, list(axes)], shape, keep_dims=keep) if axes else x
