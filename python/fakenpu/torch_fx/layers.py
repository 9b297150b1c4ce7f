"""The layers of a convolutional network, as functions like those of operators.py."""

from __future__ import annotations

import math
from typing import Any

from torch import Tensor
from torch.nn import functional


def padded(
    x: Tensor,
    fill: float,
    kernel_shape: list[int],
    *,
    strides: list[int] | None = None,
    dilations: list[int] | None = None,
    pads: list[int] | None = None,
    auto_pad: str = "NOTSET",
) -> Tensor:
    """PyTorch's own padding is the same on both sides."""
    rank = len(kernel_shape)
    amounts: list[int] = []
    for axis, size in enumerate(x.shape[2:]):
        sides = (pads[axis], pads[rank + axis]) if pads else (0, 0)
        if auto_pad.startswith("SAME"):
            stride, dilation = strides[axis] if strides else 1, dilations[axis] if dilations else 1
            total = max((kernel_shape[axis] - 1) * dilation - (size - 1) % stride, 0)
            before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
            sides = (before, total - before)
        amounts[:0] = sides
    return functional.pad(x, amounts, value=fill)


def conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    **window: Any,
) -> Tensor:
    convolve = getattr(functional, f"conv{x.ndim - 2}d")
    x = padded(x, 0, list(weights.shape[2:]), **window)
    return convolve(x, weights, bias, window.get("strides", 1), 0, window.get("dilations", 1), group)


def max_pool(
    x: Tensor, *, kernel_shape: list[int], ceil_mode: int = 0, storage_order: int = 0, **window: Any
) -> Tensor:
    rank = len(kernel_shape)
    strides, dilations = window.get("strides", [1] * rank), window.get("dilations", [1] * rank)
    pool = getattr(functional, f"max_pool{rank}d")
    whole = padded(x.double(), -math.inf, kernel_shape, **window)
    y = pool(whole, kernel_shape, strides, 0, dilations, ceil_mode=bool(ceil_mode)).to(x.dtype)
    # Rounding up adds no window that starts in the padding at the end.
    for axis, before in enumerate(window.get("pads", [])[:rank] if ceil_mode else []):
        y = y.narrow(2 + axis, 0, min(y.shape[2 + axis], -(-(x.shape[2 + axis] + before) // strides[axis])))
    return y


def global_average_pool(x: Tensor) -> Tensor:
    return x.mean(list(range(2, x.ndim)), keepdim=True)


def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    product = alpha * ((a.T if transA else a) @ (b.T if transB else b))
    return (product if c is None else product + beta * c).to(a.dtype)


def batch_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0,
) -> Tensor:
    return functional.batch_norm(x, mean, variance, scale, bias, eps=epsilon)
