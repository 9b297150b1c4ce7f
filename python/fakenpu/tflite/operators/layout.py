"""Operators that make tensors, or give their elements another arrangement."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakenpu.adapter import Skip, Tensor
from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter, promoting
from fakenpu.tflite.graph import Operand, broadcast_to, emit, emit_into, operand, shape_of
from fakenpu.tflite.schema import TYPE_CODES


def constant(**attribute: Any) -> Operand:
    ((name, value),) = attribute.items()
    if name == "value":
        return operand(value.numpy())
    return operand(value, "float32" if "float" in name else "int64")


def fill(shape: Any, value: Any) -> Operand:
    return emit("FILL", [shape, value], dtype=value.dtype.name)


def constant_of_shape(shape: Operand, *, value: Tensor | None = None) -> Operand:
    element = np.zeros((), np.float32) if value is None else value.numpy().reshape(())
    return fill(shape, element.astype(np.int32) if element.dtype == np.uint8 else element)  # FILL lacks uint8


def count_from(start: Operand, limit: Operand, delta: Operand) -> Operand:
    first, last, step = (f.reshape(f.known(x), []) if x.shape != () else f.known(x) for x in (start, limit, delta))
    # RANGE refuses a step that leads away from the limit.
    last = f.where(step > 0, f.maximum(last, first), f.minimum(last, first))
    return emit("RANGE", [first, last, step], (None,))


def shape(x: Operand, *, start: int = 0, end: int = f.FAR) -> Operand:
    whole = emit("SHAPE", [x], (None if x.shape is None else x.rank,), "int64", out_type=TYPE_CODES["int64"])
    return whole if start == 0 and end == f.FAR else f.strided_slice(whole, [start], [min(end, f.FAR)], [1])


def dropout(
    x: Operand, ratio: Operand | None = None, training: Operand | None = None, *, seed: int = 0, outputs: int
) -> list[Operand]:
    if training is not None and not f.is_exactly(f.known(training), False):
        raise Skip("TFLite does not train")
    return [x, fill(shape_of(x), np.True_)] if outputs > 1 else [x]


def reshape(x: Operand, shape: Operand, *, allowzero: int = 0) -> Operand:
    if shape.shape == (0,):
        return f.reshape(x, [])
    if shape.data is not None:
        wanted = f.elements(shape)
        return f.reshape(x, [f.size_of(x, i) if size == 0 and not allowzero else size for i, size in enumerate(wanted)])
    sizes = f.cast(shape, "int32")
    if not allowzero:
        # The input's sizes, as many as are wanted.
        own = f.concatenate([shape_of(x), sizes], 0)
        sizes = f.where(f.equal(sizes, 0), f.strided_slice(own, [0], [f.size_of(sizes, 0)], [1]), sizes)
    return emit("RESHAPE", [x, sizes])


def flatten(x: Operand, *, axis: int = 1) -> Operand:
    sizes = f.sizes_of(x)
    return f.reshape(x, [f.product(sizes[:axis]), f.product(sizes[axis:])])


def squeeze(x: Operand, axes: Operand | None = None) -> Operand:
    gone = f.elements(axes)
    if f.is_known(*gone):
        return f.squeeze(x, gone)
    kept = f.positions(x.rank - len(gone))
    for axis, is_gone in enumerate(f.spread(gone, [1] * len(gone), [0] * x.rank)):
        kept = kept + f.where(kept >= axis, is_gone, 0)
    return emit("RESHAPE", [x, f.take(shape_of(x), kept, 0)]) if x.rank > len(gone) else f.reshape(x, [])


def unsqueeze(x: Operand, axes: Operand) -> Operand:
    added = f.elements(axes)
    if len(added) == 1:
        return emit("EXPAND_DIMS", [x, added[0]])
    rank = x.rank + len(added)
    if f.is_known(*added):
        for axis in sorted(axis % rank for axis in added):
            x = f.expand_dims(x, axis)
        return x
    is_old = f.vector(f.spread(added, [0] * len(added), [1] * rank))
    # Counts the old axes from 1, and 0 picks the size 1.
    source = emit("CUMSUM", [is_old, 0], (rank,)) * is_old
    return emit("RESHAPE", [x, f.take(f.vector([1, *f.sizes_of(x)]), source, 0)])


def transpose(x: Operand, *, perm: list[int] | None = None) -> Operand:
    return f.transpose(x, perm or range(x.rank)[::-1])


def split(x: Operand, sizes: Operand | None = None, *, axis: int = 0, num_outputs: int = 0, outputs: int) -> Any:
    parts: Any = sizes
    if sizes is None or sizes.shape == (0,):
        size = f.size_of(x, axis)
        if f.is_known(size) and size % outputs == 0:
            return f.split_evenly(x, outputs, axis)
        part = (size + (outputs - 1)) // outputs
        parts = f.vector([part] * (outputs - 1) + [size - part * (outputs - 1)])
    return emit_into([Operand(x.dtype, None) for _ in range(outputs)], "SPLIT_V", [x, parts, axis], num_splits=outputs)


def expand(x: Operand, shape: Operand) -> Operand:
    if shape.shape == (0,):
        return x
    sizes: Any = f.cast(f.known(shape), "int32")
    if x.is_static and f.is_known(sizes):
        sizes = np.broadcast_shapes(x.shape, sizes)
    elif x.shape != ():
        sizes = emit("BROADCAST_ARGS", [shape_of(x), sizes], (None,))
    return broadcast_to(x, sizes)


def tile(x: Operand, repeats: Operand) -> Operand:
    return x if x.shape == () else emit("TILE", [x, repeats])


def depth_to_space(x: Operand, *, blocksize: int, mode: str = "DCR") -> Operand:
    x = f.channels_last(x)
    if mode == "CRD":
        channels = f.size_of(x, 3)
        order, depth = f.positions(channels), channels // blocksize**2
        x = f.take(x, order % f.maximum(depth, 1) * blocksize**2 + order // f.maximum(depth, 1), 3)
    return f.channels_first(emit("DEPTH_TO_SPACE", [x], (None,) * 4, block_size=blocksize))


def space_to_depth(x: Operand, *, blocksize: int) -> Operand:
    return f.channels_first(emit("SPACE_TO_DEPTH", [f.channels_last(x)], (None,) * 4, block_size=blocksize))


def pad(
    x: Operand, pads: Operand, value: Operand | None = None, axes: Operand | None = None, *, mode: str = "constant"
) -> Operand:
    counts, padded = f.elements(pads), f.elements(axes) or range(x.rank)
    before = f.spread(padded, counts[: len(padded)], [0] * x.rank)
    after = f.spread(padded, counts[len(padded) :], [0] * x.rank)
    if mode == "constant":
        return f.pad(x, before, after, 0 if value is None else value)
    x = f.crop(x, before, after)
    before, after = [f.maximum(count, 0) for count in before], [f.maximum(count, 0) for count in after]
    if mode == "reflect" and x.is_static and f.is_known(*before, *after) and x.rank > 0:
        if all(max(a, b) < size for a, b, size in zip(before, after, x.sizes, strict=True)):
            return emit("MIRROR_PAD", [x, f.paddings(x, before, after)[0]], mode=0)
    for axis, (a, b) in enumerate(zip(before, after, strict=True)):
        if not f.is_exactly(a, 0) or not f.is_exactly(b, 0):
            size = f.size_of(x, axis)
            x = f.take(x, padded_source(mode, f.positions(size + a + b) - a, size), axis)
    return x


def padded_source(mode: str, position: Any, size: Any) -> Any:
    if mode == "edge":
        return f.clamp(position, 0, size - 1)
    period = f.maximum(size if mode == "wrap" else 2 * (size - 1), 1)
    phase = position % period
    return phase if mode == "wrap" else f.minimum(phase, period - phase)


OPERATORS: dict[str, Converter] = {
    "Concat": lambda *parts, axis: f.concatenate(parts, axis),
    "Constant": constant,
    "ConstantOfShape": constant_of_shape,
    "DepthToSpace": promoting(depth_to_space, ["bool"]),
    "Dropout": dropout,
    "Expand": expand,
    "Flatten": flatten,
    "Identity": lambda x: x,
    "Pad": promoting(pad, ["bool"]),
    "Range": count_from,
    "Reshape": reshape,
    "Shape": shape,
    "Size": lambda x: f.reduce("REDUCE_PROD", shape(x), [0], keep=False),
    "SpaceToDepth": promoting(space_to_depth, ["bool"]),
    "Split": promoting(split, ["bool"]),
    "Squeeze": squeeze,
    "Tile": tile,
    "Transpose": transpose,
    "Unsqueeze": unsqueeze,
}
