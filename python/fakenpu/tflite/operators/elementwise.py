"""Arithmetic, logic and activations."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from fakenpu.tflite import functions as f
from fakenpu.tflite.functions import Converter, promoting
from fakenpu.tflite.graph import Operand, binary, unary


def plain(kind: str) -> Converter:
    return lambda x: unary(kind, x)


def of_two(combine: Callable[[Operand, Operand], Operand]) -> Converter:
    return promoting(lambda a, b: combine(a, b))


def of_many(combine: Callable[[Operand, Operand], Operand]) -> Converter:
    return promoting(lambda *operands: functools.reduce(combine, operands))


def relu(x: Operand) -> Operand:
    return unary("RELU", x) if x.dtype == "float32" else f.maximum(x, 0)


def sign(x: Operand) -> Operand:
    return f.clamp(x, -1, 1) if x.dtype == "int64" else unary("SIGN", x)


def power(x: Operand, exponent: Operand) -> Operand:
    if "float32" in (x.dtype, exponent.dtype):
        return binary("POW", f.cast(x, "float32"), f.cast(exponent, "float32"))
    return binary("POW", f.narrowed(x), f.narrowed(exponent))


def modulo(a: Operand, b: Operand, *, fmod: int = 0) -> Operand:
    return sign(a) * (f.absolute(a) % f.absolute(b)) if fmod else a % b


def clip(x: Operand, low: Operand | None = None, high: Operand | None = None) -> Operand:
    for kind, least, most in ("RELU6", 0, 6), ("RELU_N1_TO_1", -1, 1):
        if x.dtype == "float32" and f.is_exactly(f.known(low), least) and f.is_exactly(f.known(high), most):
            return unary(kind, x)
    for limit, bound in (f.maximum, low), (f.minimum, high):
        if bound is not None:
            x = limit(x, bound if bound.shape == () else f.reshape(f.known(bound), []))
    return x


def elu(x: Operand, *, alpha: float = 1.0) -> Operand:
    return unary("ELU", x) if alpha == 1 else f.where(x > 0, x, alpha * unary("ELU", x))


def selu(x: Operand, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Operand:
    return gamma * elu(x, alpha=alpha)


def celu(x: Operand, *, alpha: float = 1.0) -> Operand:
    return relu(x) + f.minimum(alpha * unary("ELU", x / alpha), 0)


def gelu(x: Operand, *, approximate: str = "none") -> Operand:
    return unary("GELU", x, approximate=approximate == "tanh")


def erf(x: Operand) -> Operand:
    # gelu(z) is z (1 + erf(z / √2)) / 2. Past 6, erf is 1 in float32.
    z = f.clamp(f.absolute(x), 1e-20, 6) * math.sqrt(2)
    return sign(x) * (2 * gelu(z) / z - 1)


def softplus(x: Operand) -> Operand:
    # log(1 + small), corrected for what the addition rounds away.
    small = unary("EXP", -f.absolute(x))
    total = small + 1
    return relu(x) + unary("LOG", total) + (small - (total - 1)) / total


def is_infinite(x: Operand, *, detect_negative: int = 1, detect_positive: int = 1) -> Operand:
    above, below = (np.inf if detect_positive else np.nan), (-np.inf if detect_negative else np.nan)
    return f.equal(x, above) | f.equal(x, below)


def shrink(x: Operand, *, bias: float = 0.0, lambd: float = 0.5) -> Operand:
    x = f.cast(x, "float32")
    return f.where(x < -lambd, x + bias, f.where(x > lambd, x - bias, 0))


def cosine_of_sine(x: Operand) -> Operand:
    return unary("SQRT", (1 - x) * (1 + x))


def unchanged(x: Operand, like: Any = None, *, to: int = 0, saturate: int = 1) -> Operand:
    """Every result is cast to the node's type."""
    return x


OPERATORS: dict[str, Converter] = {
    "Abs": promoting(lambda x: f.absolute(x)),
    "Acos": lambda x: binary("ATAN2", cosine_of_sine(x), x),
    "Add": of_two(operator.add),
    "And": lambda a, b: a & b,
    "Asin": lambda x: binary("ATAN2", x, cosine_of_sine(x)),
    "Cast": unchanged,
    "CastLike": unchanged,
    "Ceil": plain("CEIL"),
    "Celu": celu,
    "Clip": promoting(clip),
    "Cos": plain("COS"),
    "Div": of_two(lambda a, b: f.narrowed(a) / f.narrowed(b)),
    "Elu": elu,
    "Equal": of_two(f.equal),
    "Erf": erf,
    "Exp": plain("EXP"),
    "Floor": plain("FLOOR"),
    "Gelu": gelu,
    "Greater": of_two(operator.gt),
    "GreaterOrEqual": of_two(operator.ge),
    "HardSigmoid": lambda x, *, alpha=0.2, beta=0.5: f.clamp(x * alpha + beta, 0, 1),
    "HardSwish": plain("HARD_SWISH"),
    "IsInf": is_infinite,
    "IsNaN": lambda x: binary("NOT_EQUAL", x, x, "bool"),
    "LeakyRelu": lambda x, *, alpha=0.01: unary("LEAKY_RELU", x, alpha=alpha),
    "Less": of_two(operator.lt),
    "LessOrEqual": of_two(operator.le),
    "Log": plain("LOG"),
    "Max": of_many(f.maximum),
    "Mean": lambda *operands: functools.reduce(operator.add, operands) / len(operands),
    "Min": of_many(f.minimum),
    "Mish": lambda x: x * unary("TANH", softplus(x)),
    "Mod": promoting(modulo),
    "Mul": of_two(operator.mul),
    "Neg": promoting(plain("NEG")),
    "Not": plain("LOGICAL_NOT"),
    "Or": lambda a, b: a | b,
    "PRelu": lambda x, slope: f.where(x < 0, x * slope, x),
    "Pow": promoting(power),
    "Reciprocal": lambda x: 1 / x,
    "Relu": promoting(relu),
    "Round": plain("ROUND"),
    "Selu": selu,
    "Shrink": shrink,
    "Sigmoid": plain("LOGISTIC"),
    "Sign": promoting(sign),
    "Sin": plain("SIN"),
    "Softplus": softplus,
    "Softsign": lambda x: x / (f.absolute(x) + 1),
    "Sqrt": plain("SQRT"),
    "Sub": of_two(operator.sub),
    "Sum": of_many(operator.add),
    "Tan": lambda x: unary("SIN", x) / unary("COS", x),
    "Tanh": plain("TANH"),
    "ThresholdedRelu": lambda x, *, alpha=1.0: f.where(x > alpha, x, 0),
    "Where": lambda condition, a, b: f.where(condition, a, b),
    "Xor": lambda a, b: binary("NOT_EQUAL", a, b),
}
