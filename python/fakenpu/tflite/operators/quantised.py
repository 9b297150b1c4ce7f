"""ONNX has scales as operands, and TFLite as a part of a tensor's type."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakenpu.tflite import functions as f
from fakenpu.tflite import known_faults
from fakenpu.tflite.functions import Converter
from fakenpu.tflite.graph import Operand, Quantisation, emit, emit_into, unary

_BYTES = ("int8", "uint8")


def quantised_like(x: Operand, dtype: str, scale: Operand, zero: Operand | None, axis: int) -> Operand | None:
    """A tensor of the shape of `x` with these parameters, if TFLite can have one."""
    if dtype not in _BYTES or scale.data is None or scale.rank > 1 or (zero is not None and zero.data is None):
        return None
    scales = f.elements(scale)
    if not scales or min(scales) <= 0 or (len(scales) > 1 and x.sizes[axis] is None):
        return None
    if len(scales) > 1 and known_faults.EMPTY_PER_CHANNEL in known_faults.avoided and not all(x.sizes):
        return None
    points = f.elements(zero) or [0] * len(scales)
    parameters = Quantisation(tuple(scales), tuple(points), axis % x.rank if len(scales) > 1 else 0)
    return Operand(dtype, x.shape, quantisation=parameters)


def broadcast(parameter: Operand, x: Operand, axis: int, block_size: int) -> Any:
    values = f.cast(f.known(parameter), "float32")
    if block_size > 0:
        return f.take(values, f.positions(f.size_of(x, axis)) // block_size, axis)
    return f.reshape(values, []) if parameter.shape in ((), (1,)) else f.along(values, axis, x.rank)


def quantise(
    x: Operand,
    scale: Operand,
    zero: Operand | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    saturate: int = 1,
) -> Operand:
    dtype = zero.dtype if zero is not None else "int8" if output_dtype == 3 else "uint8"
    x = f.cast(x, "float32")
    y = None if block_size else quantised_like(x, dtype, scale, zero, axis)
    if y is not None:
        return emit_into([y], "QUANTIZE", [x])[0]
    level = unary("ROUND", x / broadcast(scale, x, axis, block_size))
    if zero is not None:
        level = level + broadcast(zero, x, axis, block_size)
    return f.clamp(level, np.iinfo(dtype).min, np.iinfo(dtype).max)


def dequantise(
    x: Operand, scale: Operand, zero: Operand | None = None, *, axis: int = 1, block_size: int = 0
) -> Operand:
    typed = None if block_size else quantised_like(x, x.dtype, scale, zero, axis)
    if typed is None:
        level = f.cast(x, "float32")
        if zero is not None:
            level = level - broadcast(zero, x, axis, block_size)
        return level * broadcast(scale, x, axis, block_size)
    if x.quantisation == typed.quantisation:
        typed = x
    elif x.data is not None:
        typed.data = x.data
    else:
        emit_into([typed], "CAST", [x])
    return emit("DEQUANTIZE", [typed], x.shape, "float32")


OPERATORS: dict[str, Converter] = {"DequantizeLinear": dequantise, "QuantizeLinear": quantise}
