"""Convolution and pooling. TFLite has channels last, pads only as SAME or VALID, and has no such operator in 1-D."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fakenpu.adapter import Skip
from fakenpu.tflite import functions as f
from fakenpu.tflite import known_faults
from fakenpu.tflite.functions import Converter, promoting
from fakenpu.tflite.graph import Operand, binary, emit, operand
from fakenpu.tflite.operators.layout import fill
from fakenpu.tflite.schema import SAME, VALID

_UNDILATED = {"dilation_d": 1, "dilation_h": 1, "dilation_w": 1}


@dataclass
class Window:
    """The attributes that these operators share, with their defaults filled in."""

    kernel_shape: list[int]
    auto_pad: str = "NOTSET"
    pads: Any = None
    strides: Any = None
    dilations: Any = None
    ceil_mode: int = 0

    def __post_init__(self) -> None:
        self.rank = len(self.kernel_shape)
        if self.rank > 3 or None in self.kernel_shape:
            raise Skip("the adapter for TFLite needs a window of fixed size with at most three axes")
        self.pads = self.pads or [0] * (2 * self.rank)
        self.strides, self.dilations = self.strides or [1] * self.rank, self.dilations or [1] * self.rank
        self.extents = [(size - 1) * gap + 1 for size, gap in zip(self.kernel_shape, self.dilations, strict=True)]

    def halves(self, totals: list[Any]) -> tuple[list[Any], list[Any]]:
        small, large = [total // 2 for total in totals], [total - total // 2 for total in totals]
        return (small, large) if self.auto_pad == "SAME_UPPER" else (large, small)

    def padding(self, x: Operand) -> tuple[list[Any], list[Any]]:
        """Before and after each spatial axis, for channels first."""
        if not self.auto_pad.startswith("SAME"):
            return self.pads[: self.rank], self.pads[self.rank :]
        rows = zip(f.sizes_of(x, range(2, x.rank)), self.strides, self.extents, strict=True)
        return self.halves([f.maximum(extent - 1 - (size - 1) % stride, 0) for size, stride, extent in rows])

    def options(self, **more: Any) -> dict[str, Any]:
        """For TFLite's operators in 2-D and 3-D. One in 1-D has a height of 1."""
        named = {"stride_h": 1, "dilation_h": 1}
        for axis, stride, gap in zip("dhw"[-self.rank :], self.strides, self.dilations, strict=True):
            named |= {f"stride_{axis}": stride, f"dilation_{axis}": gap}
        return named | more


def to_image(x: Any) -> Any:
    return f.channels_last(f.expand_dims(x, 2) if operand(x).rank == 3 else x)


def from_image(y: Operand, rank: int) -> Operand:
    return f.squeeze(f.channels_first(y), [2]) if rank == 1 else f.channels_first(y)


def pad_spatially(x: Operand, before: list[Any], after: list[Any], value: Any = 0) -> Operand:
    return f.pad(x, [0, 0, *before], [0, 0, *after], value)


def channel_count(weights: Operand, axis: int) -> int:
    count = weights.sizes[axis]
    if count is None:
        raise Skip("the adapter for TFLite needs a fixed number of channels")
    return count


def conv(x: Operand, weights: Operand, bias: Operand | None = None, *, group: int = 1, **attributes: Any) -> Operand:
    window = Window(**{**attributes, "kernel_shape": weights.sizes[2:]})
    is_same = window.auto_pad == "SAME_UPPER"
    image = to_image(x if is_same else pad_spatially(x, *window.padding(x)))
    options, filters = window.options(padding=SAME if is_same else VALID), channel_count(weights, 0)
    kernel, shape = to_image(f.known(weights)), (None,) * image.rank
    offsets = np.zeros(filters, np.float32) if bias is None else f.known(bias)
    if window.rank == 3:
        if known_faults.DILATED_CONV_3D in known_faults.avoided:
            kernel = to_image(dilated(f.known(weights), window))
            options |= _UNDILATED
        kernel = f.transpose(kernel, [1, 2, 3, 4, 0])
        groups = zip(*(in_groups(part, group) for part in (image, kernel, offsets)), strict=True)
        y = joined([emit("CONV_3D", operands, shape, **options) for operands in groups])
    elif group > 1 and weights.sizes[1] == 1:
        operands = [image, f.swap_axes(kernel, 0, 3), offsets]
        y = emit("DEPTHWISE_CONV_2D", operands, shape, depth_multiplier=filters // group, **options)
    else:
        y = emit("CONV_2D", [image, kernel, offsets], shape, **options)
    return from_image(y, window.rank)


def in_groups(x: Any, count: int) -> list[Any]:
    return f.split_evenly(x, count, -1) if count > 1 else [x]


def joined(groups: list[Operand]) -> Operand:
    return f.concatenate(groups, -1) if len(groups) > 1 else groups[0]


def dilated(weights: Any, window: Window) -> Any:
    """With zeros between the taps."""
    for axis, (gap, extent) in enumerate(zip(window.dilations, window.extents, strict=True), start=2):
        if gap > 1:
            places = f.positions(extent)
            is_tap = f.along(f.cast(places % gap == 0, "float32"), axis, window.rank + 2)
            weights = f.take(weights, places // gap, axis) * is_tap
    return weights


def conv_transpose(
    x: Operand,
    weights: Operand,
    bias: Operand | None = None,
    *,
    group: int = 1,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    **attributes: Any,
) -> Operand:
    window = Window(**{**attributes, "kernel_shape": weights.sizes[2:]})
    rank, sizes = window.rank, f.sizes_of(x, range(2, x.rank))
    full = [(n - 1) * stride + extent for n, stride, extent in zip(sizes, window.strides, window.extents, strict=True)]
    shape = f.vector([f.size_of(x, 0), *[1] * (rank == 1), *full, channel_count(weights, 1)])
    # To [outputs, *window, inputs] in 2-D, and [*window, outputs, inputs] in 3-D.
    kernel = to_image(dilated(f.known(weights), window))
    kernel = f.transpose(kernel, [1, 2, 3, 4, 0]) if rank == 3 else f.swap_axes(kernel, 0, 3)
    kind = "CONV_3D_TRANSPOSE" if rank == 3 else "TRANSPOSE_CONV"
    options = window.options(padding=VALID, **_UNDILATED)
    groups = zip(in_groups(kernel, group), in_groups(to_image(x), group), strict=True)
    unknown = (None,) * max(x.rank, 4)
    y = from_image(joined([emit(kind, [shape, *operands], unknown, "float32", **options) for operands in groups]), rank)

    extra = output_padding or [0] * rank
    before, after = window.pads[:rank], window.pads[rank:]
    if output_shape or window.auto_pad.startswith("SAME"):
        wanted = output_shape[-rank:] if output_shape else [n * s for n, s in zip(sizes, window.strides, strict=True)]
        totals = [n + more - size for n, more, size in zip(full, extra, wanted, strict=True)]
        before = window.halves([f.maximum(total, 0) for total in totals])[0]
        after = [total - cut for total, cut in zip(totals, before, strict=True)]
    y = pad_spatially(y, [-cut for cut in before], [more - cut for more, cut in zip(extra, after, strict=True)])
    return y if bias is None else y + f.along(f.known(bias), 1, x.rank)


def overhang(x: Operand, window: Window, before: list[Any], after: list[Any]) -> list[Any]:
    """How far the last window of `ceil_mode` reaches past the padding. It must start before that."""
    if not window.ceil_mode:
        return [0] * window.rank
    rows = zip(f.sizes_of(x, range(2, x.rank)), before, after, window.strides, window.extents, strict=True)
    counts = []
    for size, front, back, stride, extent in rows:
        more = (extent - size - front - back) % stride
        counts.append(f.where(back + more < extent, more, 0))
    return counts


def pool(kind: str, x: Operand, window: Window) -> Operand:
    """The greatest, or the mean, of each window that fits."""
    if window.rank < 3 and x.dtype == "float32" and max(window.dilations) == 1:
        height, width = [1, *window.kernel_shape][-2:]
        options = window.options(padding=VALID, filter_height=height, filter_width=width)
        return from_image(emit(kind, [to_image(x)], (None,) * 4, **options), window.rank)
    for axis in range(2, x.rank):
        x = f.reduce(
            "REDUCE_MAX" if kind == "MAX_POOL_2D" else "MEAN", windows_along(x, window, axis), [axis + 1], False
        )
    return x


def windows_along(x: Operand, window: Window, axis: int) -> Operand:
    """With a further axis behind this one, for the taps of each window."""
    at = axis - 2
    starts = f.positions((f.size_of(x, axis) - window.extents[at]) // window.strides[at] + 1) * window.strides[at]
    return f.take(x, f.expand_dims(starts, 1) + f.positions(window.kernel_shape[at]) * window.dilations[at], axis)


def padded_for(x: Operand, window: Window, value: Any = 0) -> Operand:
    before, after = window.padding(x)
    past = overhang(x, window, before, after)
    return pad_spatially(x, before, [count + more for count, more in zip(after, past, strict=True)], value)


def max_pool(x: Operand, *, storage_order: int = 0, outputs: int, **attributes: Any) -> list[Operand]:
    window = Window(**attributes)
    values = padded_for(x, window, (np.finfo if x.dtype == "float32" else np.iinfo)(x.dtype).min)
    if outputs == 1:
        return [pool("MAX_POOL_2D", values, window)]
    # Of equal values in a window, the first counts.
    sizes = f.sizes_of(x)
    places = padded_for(operand(f.reshape(f.positions(f.product(sizes)), sizes)), window, f.FAR)
    for axis in range(2, x.rank):
        candidates = windows_along(values, window, axis)
        values = f.reduce("REDUCE_MAX", candidates, [axis + 1], keep=False)
        is_best = f.equal(candidates, f.expand_dims(values, axis + 1))
        best = f.where(is_best, windows_along(places, window, axis), f.FAR)
        places = f.reduce("REDUCE_MIN", best, [axis + 1], keep=False)
    if storage_order:
        by_columns = f.reshape(f.positions(f.product(sizes)), [*sizes[:2], *sizes[:1:-1]])
        places = f.take(f.reshape(f.transpose(by_columns, [0, 1, *range(x.rank - 1, 1, -1)]), [-1]), places, 0)
    return [values, places]


def average_pool(x: Operand, *, count_include_pad: int = 0, **attributes: Any) -> Operand:
    window = Window(**attributes)
    padded = padded_for(x, window)
    mean = pool("AVERAGE_POOL_2D", padded, window)
    if padded is x:
        return mean
    # Divides by the share of each window that counts.
    sizes = [1, 1, *f.sizes_of(x, range(2, x.rank))]
    ones = fill(f.vector(sizes), np.float32(1))
    ones.shape = f.as_shape(sizes)
    before, after = window.padding(x)
    counted = pad_spatially(ones, before, after, count_include_pad)
    counted = pad_spatially(counted, [0] * window.rank, overhang(x, window, before, after))
    return mean / f.maximum(pool("AVERAGE_POOL_2D", counted, window), 1e-30)


def lp_pool(x: Operand, *, p: int = 2, **attributes: Any) -> Operand:
    window = Window(**attributes)
    mean = pool("AVERAGE_POOL_2D", padded_for(binary("POW", f.absolute(x), p), window), window)
    return binary("POW", mean * math.prod(window.kernel_shape), 1 / p)


def global_lp_pool(x: Operand, *, p: int = 2) -> Operand:
    return binary("POW", f.reduce("SUM", binary("POW", f.absolute(x), p), range(2, x.rank)), 1 / p)


OPERATORS: dict[str, Converter] = {
    "AveragePool": average_pool,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "GlobalAveragePool": lambda x: f.reduce("MEAN", x, range(2, x.rank)),
    "GlobalLpPool": global_lp_pool,
    "GlobalMaxPool": lambda x: f.reduce("REDUCE_MAX", x, range(2, x.rank)),
    "LpPool": lp_pool,
    "MaxPool": promoting(max_pool),
}
