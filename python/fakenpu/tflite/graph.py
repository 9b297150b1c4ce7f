"""A TFLite model while it is being built. Python's arithmetic on an `Operand` appends operators to it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from fakenpu.adapter import Node, Skip
from fakenpu.tflite import known_faults

Shape = tuple[int | None, ...]  # None for a size that may vary

# These broadcast over five axes. The others abort the process if they have to do so over more than four.
_WIDE_BROADCASTS = {"ADD", "DIV", "MAXIMUM", "MINIMUM", "MUL", "SELECT_V2", "SUB"}


class Quantisation(NamedTuple):
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int


def _method(kind: str, dtype: str | None = None, reflected: bool = False) -> Callable[[Operand, Any], Operand]:
    return lambda a, b: binary(kind, b, a, dtype) if reflected else binary(kind, a, b, dtype)


@dataclass(eq=False)
class Operand:
    """A tensor. A constant belongs to no subgraph, and each that reads it gets a copy."""

    dtype: str
    shape: Shape | None  # None if even the rank is unknown
    data: Any = None  # the NumPy array of a constant
    quantisation: Quantisation | None = None
    name: str = ""

    __array_ufunc__ = None  # so that NumPy leaves `array + operand` to us
    __add__, __radd__ = _method("ADD"), _method("ADD", reflected=True)
    __sub__, __rsub__ = _method("SUB"), _method("SUB", reflected=True)
    __mul__, __rmul__ = _method("MUL"), _method("MUL", reflected=True)
    __truediv__, __rtruediv__ = _method("DIV"), _method("DIV", reflected=True)
    __floordiv__, __rfloordiv__ = _method("FLOOR_DIV"), _method("FLOOR_DIV", reflected=True)
    __mod__, __rmod__ = _method("FLOOR_MOD"), _method("FLOOR_MOD", reflected=True)
    __and__, __rand__ = _method("LOGICAL_AND"), _method("LOGICAL_AND", reflected=True)
    __or__, __ror__ = _method("LOGICAL_OR"), _method("LOGICAL_OR", reflected=True)
    __lt__, __le__ = _method("LESS", "bool"), _method("LESS_EQUAL", "bool")
    __gt__, __ge__ = _method("GREATER", "bool"), _method("GREATER_EQUAL", "bool")

    def __neg__(self) -> Operand:
        return unary("NEG", self)

    def __bool__(self) -> bool:
        raise TypeError("the value of an operand is known only in a run")

    @property
    def sizes(self) -> Shape:
        if self.shape is None:
            raise Skip("the adapter for TFLite needs the rank of an operand")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape


@dataclass(eq=False)
class Operator:
    kind: str  # "CONV_2D"
    inputs: list[Operand | None]
    outputs: list[Operand]
    options: dict[str, Any]
    source: Node  # the scenario's node that it helps to compute
    label: str = ""  # in the log and in reports


@dataclass
class Subgraph:
    inputs: list[Operand]
    outputs: list[Operand] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)

    def tensor_indices(self) -> dict[Operand, int]:
        """The inputs come first."""
        used = [operand for op in self.operators for operand in (*op.inputs, *op.outputs) if operand is not None]
        return {operand: i for i, operand in enumerate(dict.fromkeys([*self.inputs, *used, *self.outputs]))}


_sites: list[tuple[Subgraph, Node]] = []


@contextmanager
def building(subgraph: Subgraph, source: Node) -> Iterator[None]:
    """Says where operators go meanwhile."""
    _sites.append((subgraph, source))
    try:
        yield
    finally:
        _sites.pop()


def operand(value: Any, dtype: str | None = None) -> Operand:
    """Makes a constant of anything else. Python's numbers become int32 or float32, unless a type is given."""
    if isinstance(value, Operand):
        return value
    if dtype is None and not isinstance(value, np.ndarray | np.generic):
        dtype = "float32" if isinstance(value, float) else "int32"
    data = np.asarray(value, dtype)
    return Operand(data.dtype.name, data.shape, data)


def emit_into(outputs: list[Operand], kind: str, inputs: Sequence[Any], **options: Any) -> list[Operand]:
    subgraph, source = _sites[-1]
    operands = [None if value is None else operand(value) for value in inputs]
    subgraph.operators.append(Operator(kind, operands, outputs, options, source))
    return outputs


def emit(kind: str, inputs: Sequence[Any], shape: Shape | None = None, dtype: str | None = None, **options: Any) -> Any:
    """The one output of a new operator. It has the type of the first input, unless another is given."""
    return emit_into([Operand(dtype or operand(inputs[0]).dtype, shape)], kind, inputs, **options)[0]


def unary(kind: str, x: Operand, **options: Any) -> Operand:
    return emit(kind, [x], x.shape, **options)


def binary(kind: str, a: Any, b: Any, dtype: str | None = None) -> Operand:
    common = (a if isinstance(a, Operand) else b).dtype
    return broadcasting(kind, [operand(a, common), operand(b, common)], dtype or common)


def broadcasting(kind: str, operands: list[Operand], dtype: str) -> Operand:
    shape = broadcast_shape(operands)
    if _needs_equal_shapes(kind, shape):
        sizes: Any = shape
        if shape is None or None in shape:
            first, *others = (shape_of(x) for x in operands if x.shape != ())
            sizes = functools.reduce(lambda a, b: emit("BROADCAST_ARGS", [a, b], (None,)), others, first)
        operands = [x if x.is_static and x.shape == shape else broadcast_to(x, sizes, shape) for x in operands]
    return emit(kind, operands, shape, dtype)


def _needs_equal_shapes(kind: str, shape: Shape | None) -> bool:
    if shape is None:
        return kind not in _WIDE_BROADCASTS
    is_risky = kind in ("ADD", "MUL") and len(shape) > 1 and not all(shape)
    if is_risky and known_faults.EMPTY_OPERANDS in known_faults.avoided:
        return True
    return len(shape) > (5 if kind in _WIDE_BROADCASTS else 4)


def broadcast_to(x: Any, sizes: Any, shape: Shape | None = None) -> Operand:
    x, sizes = operand(x), operand(sizes)
    if known_faults.BROADCAST_TO_EMPTY not in known_faults.avoided:
        return emit("BROADCAST_TO", [x, sizes], shape)
    ample = binary("MAXIMUM", sizes, 1)
    ample = ample if x.shape == () else emit("BROADCAST_ARGS", [shape_of(x), ample], sizes.shape)
    return emit("STRIDED_SLICE", [emit("BROADCAST_TO", [x, ample]), sizes * 0, sizes, sizes * 0 + 1], shape)


def broadcast_shape(operands: Sequence[Operand]) -> Shape | None:
    if any(x.shape is None for x in operands):
        return None
    columns = zip_longest(*(reversed(x.sizes) for x in operands), fillvalue=1)
    sizes = [next((n for n in column if n not in (1, None)), None if None in column else 1) for column in columns]
    return tuple(reversed(sizes))


def shape_of(x: Operand) -> Any:
    if x.is_static:
        return np.array(x.shape, np.int32)
    return emit("SHAPE", [x], (None if x.shape is None else x.rank,), "int32", out_type=2)
