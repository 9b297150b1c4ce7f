"""Tensors as they cross the protocol. NumPy is needed only by `Tensor.numpy`."""

from __future__ import annotations

import base64
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fakenpu.errors import Skip

_STRUCT_CODES = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}


def _format_of(dtype: str) -> str:
    # It must not pass for a failure of the runtime.
    if dtype not in _STRUCT_CODES:
        raise Skip(f"fakenpu.adapter cannot convert {dtype}: use Tensor.data, or leave it out of the trait dtypes")
    return "<" + _STRUCT_CODES[dtype]


@dataclass(frozen=True)
class Tensor:
    dtype: str  # "float32", "int64", "bool"
    shape: tuple[int, ...]
    data: bytes  # row-major and little-endian

    @staticmethod
    def of(dtype: str, shape: Sequence[int], values: Iterable[float]) -> Tensor:
        """From the elements in row-major order. A float that is too large for the type becomes infinite."""
        element = struct.Struct(_format_of(dtype))

        def packed(value: float) -> bytes:
            try:
                return element.pack(value)
            except OverflowError:
                return element.pack(math.copysign(math.inf, value))

        return Tensor(dtype, tuple(shape), b"".join(map(packed, values)))

    def values(self) -> list[Any]:
        """The elements in row-major order."""
        return [value for (value,) in struct.iter_unpack(_format_of(self.dtype), self.data)]

    def numpy(self) -> Any:
        """A writable copy."""
        import numpy

        return numpy.frombuffer(self.data, _format_of(self.dtype)).view(self.dtype).reshape(self.shape).copy()


def tensor_from_json(tensor: dict[str, Any]) -> Tensor:
    return Tensor(tensor["dtype"], tuple(tensor["shape"]), base64.b64decode(tensor["data"]))


def tensor_to_json(tensor: Any) -> dict[str, Any] | None:
    """Takes a Tensor, a NumPy array, or None for an output that was never written."""
    if tensor is None:
        return None
    if not isinstance(tensor, Tensor) and not hasattr(tensor, "tobytes"):
        raise TypeError(f"an output must be a Tensor of fakenpu's or a NumPy array, not {type(tensor)}")
    data = tensor.data if isinstance(tensor, Tensor) else tensor.tobytes()
    shape = [int(size) for size in tensor.shape]
    return {"dtype": str(tensor.dtype), "shape": shape, "data": base64.b64encode(data).decode()}
