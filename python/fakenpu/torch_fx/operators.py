"""ONNX's operators as functions for an fx graph. Operands come by position, and attributes by keyword.

The partitioners look only at edges, so this is a small set with every kind of node: those that read only constants,
with several outputs, and with shapes that depend on values.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from fakenpu.adapter import Skip
from fakenpu.torch_fx import layers

# By ONNX's number for each.
DTYPES = {
    1: torch.float32,
    2: torch.uint8,
    3: torch.int8,
    6: torch.int32,
    7: torch.int64,
    9: torch.bool,
    10: torch.float16,
    11: torch.float64,
}


def dtype_numbered(number: int) -> torch.dtype:
    if number not in DTYPES:
        raise Skip("the adapter for PyTorch lacks an element type")
    return DTYPES[number]


def identity(x: Tensor) -> Tensor:
    return x


def div(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


def least(*operands: Tensor) -> Tensor:
    return functools.reduce(torch.minimum, operands)


def greatest(*operands: Tensor) -> Tensor:
    return functools.reduce(torch.maximum, operands)


def clip(x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    x = x if low is None else torch.maximum(x, low.reshape(()))
    return x if high is None else torch.minimum(x, high.reshape(()))


def cast(x: Tensor, *, to: int, saturate: int = 1) -> Tensor:
    return x.to(dtype_numbered(to))


def constant(**attribute: Any) -> Tensor:
    ((name, value),) = attribute.items()
    if name == "value":
        return value
    return torch.tensor(value, dtype=torch.float32 if "float" in name else torch.int64)


def constant_of_shape(shape: Tensor, *, value: Tensor | None = None) -> Tensor:
    return torch.zeros(shape.tolist()) if value is None else value.reshape(()).expand(shape.tolist())


def shape_of(x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return torch.tensor(x.shape[start:end], dtype=torch.int64)


def non_zero(x: Tensor) -> Tensor:
    if x.ndim == 0:
        raise Skip("runtimes disagree on the NonZero of a scalar")
    return torch.nonzero(x).T


def reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    return x.reshape([x.shape[i] if size == 0 and not allowzero else size for i, size in enumerate(shape.tolist())])


def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def squeeze(x: Tensor, axes: Tensor | None = None) -> Tensor:
    return x.squeeze() if axes is None or axes.numel() == 0 else x.squeeze(axes.flatten().tolist())


def unsqueeze(x: Tensor, axes: Tensor) -> Tensor:
    return functools.reduce(torch.unsqueeze, sorted((axes.flatten() % (x.ndim + axes.numel())).tolist()), x)


def transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return x.permute(perm or list(reversed(range(x.ndim))))


def expand(x: Tensor, shape: Tensor) -> Tensor:
    return x.expand(torch.broadcast_shapes(x.shape, shape.tolist()))


def concat(*operands: Tensor, axis: int) -> Tensor:
    return torch.cat(operands, axis)


def split(x: Tensor, sizes: Tensor | None = None, *, axis: int = 0, num_outputs: int) -> tuple[Tensor, ...]:
    if sizes is not None and sizes.numel() > 0:
        return x.split(sizes.tolist(), axis)
    size = -(-x.shape[axis] // num_outputs)
    return x.tensor_split([size * i for i in range(1, num_outputs)], axis)


def strided_slice(
    x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    for i, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis = i if axes is None else int(axes[i])
        step = 1 if steps is None else int(steps[i])
        size = x.shape[axis]
        # Going backwards from before the first element, ONNX starts at it, where Python takes nothing.
        picked = range(size)[max(start, -size) : end : step]
        x = x.index_select(axis, torch.tensor(picked, dtype=torch.int64))
    return x


def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    index: tuple[Any, ...] = (*[slice(None)] * (axis % x.ndim), indices.long())
    return x[index]


def reduce_sum(x: Tensor, axes: Tensor | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0) -> Tensor:
    chosen = [] if axes is None else axes.flatten().tolist()
    if not chosen and noop_with_empty_axes:
        return x
    return x.sum(chosen or list(range(x.ndim)), bool(keepdims), dtype=x.dtype)


def softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    return x.softmax(axis)


def top_k(x: Tensor, k: Tensor, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Tensor, ...]:
    if not sorted:
        raise Skip("an unsorted TopK has no one right order")
    # Unlike torch.topk, a stable sort breaks ties as ONNX does.
    return tuple(part.narrow(axis, 0, int(k)) for part in x.sort(dim=axis, descending=bool(largest), stable=True))


def along(parameter: Tensor, x: Tensor, axis: int, block_size: int) -> Tensor:
    """A scale or zero point, shaped to broadcast against the tensor."""
    if block_size:
        return parameter.repeat_interleave(block_size, axis).narrow(axis, 0, x.shape[axis])
    return parameter.reshape([] if parameter.numel() == 1 else [-1] + [1] * (x.ndim - 1 - axis % x.ndim))


def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    saturate: int = 1,
) -> Tensor:
    dtype = dtype_numbered(output_dtype or 2) if zero is None else zero.dtype
    steps = torch.round(x / along(scale, x, axis, block_size))
    steps = steps if zero is None else steps + along(zero, x, axis, block_size)
    return steps.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)


def dequantize(x: Tensor, scale: Tensor, zero: Tensor | None = None, *, axis: int = 1, block_size: int = 0) -> Tensor:
    steps = x.long() if zero is None else x.long() - along(zero, x, axis, block_size)
    return steps.to(scale.dtype) * along(scale, x, axis, block_size)


# A function, a layer, or the name of a method of tensors.
OPERATORS: dict[str, Callable[..., Any] | str] = {
    "Abs": "abs",
    "Add": torch.add,
    "And": torch.logical_and,
    "BatchNormalization": layers.batch_normalization,
    "Cast": cast,
    "Clip": clip,
    "Concat": concat,
    "Constant": constant,
    "ConstantOfShape": constant_of_shape,
    "Conv": layers.conv,
    "DequantizeLinear": dequantize,
    "Div": div,
    "Equal": torch.eq,
    "Expand": expand,
    "Flatten": flatten,
    "Floor": torch.floor,
    "Gather": gather,
    "Gemm": layers.gemm,
    "GlobalAveragePool": layers.global_average_pool,
    "Greater": torch.gt,
    "Identity": identity,
    "Less": torch.lt,
    "MatMul": torch.matmul,
    "Max": greatest,
    "MaxPool": layers.max_pool,
    "Min": least,
    "Mul": "mul",
    "Neg": torch.neg,
    "NonZero": non_zero,
    "Not": torch.logical_not,
    "Or": torch.logical_or,
    "QuantizeLinear": quantize,
    "ReduceSum": reduce_sum,
    "Relu": torch.nn.ReLU(),
    "Reshape": reshape,
    "Shape": shape_of,
    "Sigmoid": torch.sigmoid,
    "Slice": strided_slice,
    "Softmax": softmax,
    "Split": split,
    "Squeeze": squeeze,
    "Sub": torch.sub,
    "Tanh": torch.nn.Tanh(),
    "TopK": top_k,
    "Transpose": transpose,
    "Unsqueeze": unsqueeze,
    "Where": torch.where,
}

# These return a tuple, from which `getitem` nodes take the outputs.
TUPLE_OPERATORS = {"Split", "TopK"}

# Before this opset, several of the operators took operands as attributes.
OPSET_MIN = 13
