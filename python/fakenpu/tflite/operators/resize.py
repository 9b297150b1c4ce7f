"""Resize. TFLite has two of its forms. The others gather along one axis after another, in ONNX Runtime's arithmetic."""

from __future__ import annotations

import functools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fakenpu.adapter import Skip
from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter
from fakenpu.tflite.graph import Operand, emit


def real(number: Any) -> Any:
    return f.cast(number, "float32")


@dataclass
class Axis:
    index: int
    size: Any
    resized: Any
    scale: Any
    region: tuple[Any, Any] = (0.0, 1.0)

    def sources(self, transform: str) -> Any:
        """Where in the input each position of the result lies."""
        position, size, resized = real(f.positions(self.resized)), real(self.size), real(self.resized)
        gaps = f.maximum(resized - 1, 1)
        if transform == "align_corners":
            return position * (size - 1) / gaps
        if transform == "tf_crop_and_resize":
            start, end = map(real, self.region)
            spaced = start * (size - 1) + position * (end - start) * (size - 1) / gaps
            return f.where(resized > 1, spaced, position + 0.5 * (start + end) * (size - 1))
        if transform == "asymmetric":
            return position / self.scale
        centre = (position + 0.5) / self.scale
        if transform == "half_pixel_symmetric":
            centre = centre + size / 2 * (1 - resized / (self.scale * size))
        if transform == "pytorch_half_pixel":
            return f.where(resized > 1, centre - 0.5, position)
        return centre if transform == "tf_half_pixel_for_nn" else centre - 0.5


def resized_axes(x: Operand, axes: list[int], scales: list[Any], sizes: list[Any], policy: str) -> list[Axis]:
    old = f.sizes_of(x, axes)
    if sizes:
        scales = [real(new) / real(f.maximum(size, 1)) for new, size in zip(sizes, old, strict=True)]
    if sizes and policy != "stretch":
        scales = [functools.reduce(f.minimum if policy == "not_larger" else f.maximum, scales)] * len(axes)
        sizes = [f.cast(scales[0] * real(size) + 0.5, "int32") for size in old]
    scales = [*map(real, scales)]
    sizes = sizes or [f.cast(scale * real(size), "int32") for scale, size in zip(scales, old, strict=True)]
    return [Axis(*row) for row in zip(axes, old, sizes, scales, strict=True)]


def nearest(source: Any, mode: str) -> Any:
    below = f.floor(source)
    rest = source - below
    goes_up = rest > 0 if mode == "ceil" else rest > 0.5 if mode == "round_prefer_floor" else rest >= 0.5
    return below if mode == "floor" else below + real(goes_up)


def cubic_weight(distance: Any, a: float) -> Any:
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a
    return f.where(distance <= 1, near, f.where(distance < 2, far, real(0)))


def interpolate(x: Operand, axis: Axis, source: Any, cubic: float | None, excludes: bool, antialias: bool) -> Operand:
    """A weighted sum of the neighbours of each source. Against aliasing, a reduction reaches further."""
    if antialias and not f.is_known(axis.scale):
        raise Skip("the adapter for TFLite needs a fixed scale to resize against aliasing")
    narrowing = min(float(axis.scale), 1.0) if antialias else 1.0
    reach = int(np.ceil((1 if cubic is None else 2) / narrowing))
    last = real(axis.size) - 1
    places = [f.floor(source) + step for step in range(1 - reach, 1 + reach)]
    distances = [f.absolute(place - source) * narrowing for place in places]
    weights = [f.maximum(1 - d, 0) if cubic is None else cubic_weight(d, cubic) for d in distances]
    if excludes:
        weights = [w * real((place >= 0) & (place <= last)) for w, place in zip(weights, places, strict=True)]
    if excludes or antialias:
        total = functools.reduce(operator.add, weights)
        weights = [weight / f.where(f.equal(total, 0), real(1), total) for weight in weights]
    terms = [
        f.take(x, f.cast(f.clamp(place, 0, last), "int32"), axis.index) * f.along(weight, axis.index, x.rank)
        for place, weight in zip(places, weights, strict=True)
    ]
    return functools.reduce(operator.add, terms)


def own_form(x: Operand, axes: list[Axis], mode: str, transform: str, rounding: str) -> Operand | None:
    """TFLite's operator, if it has one. That takes sizes, so they must imply the scales."""
    if x.rank != 4 or [axis.index for axis in axes] != [2, 3]:
        return None
    if not all(f.is_known(a.size, a.resized, a.scale) and a.scale * real(a.size) == a.resized > 0 for a in axes):
        return None
    options: dict[str, Any] = {
        "align_corners": transform == "align_corners",
        "half_pixel_centers": transform == "half_pixel",
    }
    if mode == "linear" and x.dtype == "float32" and (any(options.values()) or transform == "asymmetric"):
        kind = "RESIZE_BILINEAR"
    elif (mode, transform, rounding) == ("nearest", "asymmetric", "floor") and x.dtype in ("float32", "int8", "uint8"):
        kind = "RESIZE_NEAREST_NEIGHBOR"
        if any(axis.resized % axis.size for axis in axes):
            return None  # its own rounding may pick another element
    else:
        return None
    sizes = f.vector([axis.resized for axis in axes])
    return f.channels_first(emit(kind, [f.channels_last(x), sizes], (None,) * 4, **options))


def resize(
    x: Operand,
    roi: Operand | None = None,
    scales: Operand | None = None,
    sizes: Operand | None = None,
    *,
    antialias: int = 0,
    axes: list[int] | None = None,
    coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Operand:
    transform, crops = coordinate_transformation_mode, coordinate_transformation_mode == "tf_crop_and_resize"
    listed = [axis % x.rank for axis in axes or range(x.rank)]
    changed = resized_axes(x, listed, f.elements(scales, "float32"), f.elements(sizes), keep_aspect_ratio_policy)
    region = f.elements(roi, "float32") if crops else []
    for axis, start, end in zip(changed, region, region[len(changed) :], strict=False):
        axis.region = start, end
    changed = [axis for axis in changed if not f.is_exactly(axis.scale, 1)]
    y = None if antialias or exclude_outside else own_form(x, changed, mode, transform, nearest_mode)
    if y is not None:
        return y

    # ONNX Runtime leaves an axis alone if its scale is 1, and all of them if no size changes.
    stays = functools.reduce(operator.and_, [f.equal(a.size, a.resized) for a in changed], np.True_)
    y = x if mode == "nearest" else real(x)
    for axis in changed:
        source = f.where(stays | f.equal(axis.scale, 1), real(f.positions(axis.resized)), axis.sources(transform))
        last = real(axis.size) - 1
        if mode == "nearest":
            y = f.take(y, f.cast(f.clamp(nearest(source, nearest_mode), 0, last), "int32"), axis.index)
        else:
            cubic = cubic_coeff_a if mode == "cubic" else None
            y = interpolate(y, axis, source, cubic, bool(exclude_outside), bool(antialias))
        if crops:
            y = f.where(f.along((source < 0) | (source > last), axis.index, x.rank), extrapolation_value, y)
    return y


OPERATORS: dict[str, Converter] = {"Resize": resize}
