"""Matrix products and normalisations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fakenpu.adapter import Skip
from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter
from fakenpu.tflite.graph import Operand, emit, operand, unary


def matmul(a: Operand, b: Operand) -> Operand:
    if a.rank == 1:
        return f.squeeze(matmul(f.expand_dims(a, 0), b), [-1 if b.rank == 1 else -2])
    if b.rank == 1:
        return f.squeeze(matmul(a, f.expand_dims(b, 1)), [-1])
    if a.dtype != "float32":
        return f.reduce("SUM", f.expand_dims(a, -1) * f.expand_dims(b, -3), [-2], keep=False)
    shape = (None,) * max(a.rank, b.rank)
    if b.data is not None and b.rank == 2 and b.data.size > 0:
        return emit("FULLY_CONNECTED", [a, b.data.T, None], shape, keep_num_dims=True)
    return emit("BATCH_MATMUL", [a, b], shape)


def gemm(
    a: Operand,
    b: Operand,
    c: Operand | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Operand:
    y = matmul(f.transpose(a, [1, 0]) if transA else a, operand(f.transpose(f.known(b), [1, 0])) if transB else b)
    y = y if alpha == 1 else y * alpha
    return y if c is None else y + (c if beta == 1 else c * beta)


def integer_matmul(a: Operand, b: Operand, a_zero: Operand | None = None, b_zero: Operand | None = None) -> Operand:
    def centred(x: Operand, zero: Operand | None, axis: int) -> Operand:
        if zero is None:
            return f.cast(x, "int32")
        point = f.cast(zero, "int32")
        return f.cast(x, "int32") - (f.along(point, axis, x.rank) if zero.rank == 1 and x.rank > 1 else point)

    return matmul(centred(a, a_zero, -2), centred(b, b_zero, -1))


def by_channel(x: Operand, normalised: Operand, scale: Any, bias: Any) -> Operand:
    return normalised * channelwise(scale, x) + channelwise(bias, x)


def channelwise(values: Operand, x: Operand) -> Any:
    return f.along(f.known(values), min(1, x.rank - 1), x.rank)


def standardised(x: Operand, axes: Sequence[int], epsilon: float) -> tuple[Operand, Operand, Operand]:
    """With its mean, and the inverse of its deviation."""
    mean = f.reduce("MEAN", x, axes)
    centred = x - mean
    inverse = unary("RSQRT", f.reduce("MEAN", centred * centred, axes) + epsilon)
    return centred * inverse, mean, inverse


def batch_norm(
    x: Operand,
    scale: Operand,
    bias: Operand,
    mean: Operand,
    variance: Operand,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
) -> Operand:
    if training_mode:
        raise Skip("TFLite does not train")
    return by_channel(x, (x - channelwise(mean, x)) * channelwise(unary("RSQRT", variance + epsilon), x), scale, bias)


def instance_norm(x: Operand, scale: Operand, bias: Operand, *, epsilon: float = 1e-5) -> Operand:
    return by_channel(x, standardised(x, range(2, x.rank), epsilon)[0], scale, bias)


def layer_norm(
    x: Operand,
    scale: Operand,
    bias: Operand | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> list[Operand]:
    y, mean, inverse = standardised(x, range(axis % x.rank, x.rank), epsilon)
    return [y * scale if bias is None else y * scale + bias, mean, inverse]


def lp_norm(x: Operand, *, axis: int = -1, p: int = 2) -> Operand:
    total = f.reduce("SUM", f.absolute(x) if p == 1 else x * x, [axis])
    return f.where(total > 0, x / (total if p == 1 else unary("SQRT", total)), 0)


def response_norm(x: Operand, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Operand:
    if size % 2 == 0 or x.rank != 4:
        raise Skip("TFLite normalises responses only in images, and over an odd number of channels")
    options = {"radius": size // 2, "bias": bias, "alpha": alpha / size, "beta": beta}
    return f.channels_first(unary("LOCAL_RESPONSE_NORMALIZATION", f.channels_last(x), **options))


OPERATORS: dict[str, Converter] = {
    "BatchNormalization": batch_norm,
    "Gemm": gemm,
    "InstanceNormalization": instance_norm,
    "LRN": response_norm,
    "LayerNormalization": layer_norm,
    "LpNormalization": lp_norm,
    "MatMul": matmul,
    "MatMulInteger": integer_matmul,
}
