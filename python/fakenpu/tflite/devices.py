"""From a scenario's devices to profiles for the delegate.

One node of the scenario may be many of TFLite's. So the rules about single nodes are not passed on: a device gets the
operators of the nodes that it claims. Its faults, limits, precision and rules about whole steps are the delegate's.
"""

from __future__ import annotations

import json
import re

import numpy as np

from fakenpu.adapter import Device, Graph
from fakenpu.tflite.convert import bodies
from fakenpu.tflite.graph import Operand, Operator

# Those that decide the claims, and one that TFLite's delegates do without.
_SETTLED_KEYS = (
    "control_flow device_memory dtypes except except_nhwc fuses max_rank nodes ops other_ops shapes stops_at".split()
)
_ARITHMETIC = {"ADD", "DIV", "MUL", "POW", "SUB"}
# Each element of their result is one of an operand, but for its sign. So it is the same whichever side is rounded.
_SELECTING = set(
    """ABS BROADCAST_TO CAST CONCATENATION DEPTH_TO_SPACE EXPAND_DIMS FILL GATHER GATHER_ND MAX_POOL_2D MAXIMUM MINIMUM
    MIRROR_PAD NEG PACK PADV2 REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_N1_TO_1 RESHAPE RESIZE_NEAREST_NEIGHBOR REVERSE_V2
    SELECT_V2 SPACE_TO_DEPTH SPLIT SPLIT_V SQUEEZE STRIDED_SLICE TILE TRANSPOSE UNPACK""".split()
)


def entries_of(device: Device) -> dict[str, str]:
    """The text under each key of its profile. fakenpu writes those at the start of a line, and indents all else."""
    return dict(re.findall(r"^(\w+):(.*(?:\n .*)*)", device.profile, re.MULTILINE))


def _claimed(graph: Graph, device: str, whole: bool = False) -> set[str]:
    """TFLite steers IF and WHILE itself, so a device that would take one whole gets what is inside."""
    names = set()
    for node in graph.nodes:
        is_claimed = whole or device in node.claims
        for body in bodies(node):
            names |= _claimed(body, device, is_claimed)
        if is_claimed and not bodies(node):
            names.add(node.name)
    return names


def _computes_on_rounded(operators: list[Operator]) -> bool:
    """Whether an operator does more than select from a float that another of the same node has computed."""
    computed_by: dict[Operand | None, str] = {}
    for op in operators:
        if op.kind == "SHAPE":
            continue
        is_float = op.outputs[0].dtype == "float32"
        is_widened = op.kind == "CAST" and any(x is not None and x.dtype in ("int32", "int64") for x in op.inputs)
        selects = is_float and op.kind in _SELECTING and not is_widened
        reads_computed = any(computed_by.get(x) == op.source.name for x in op.inputs)
        if reads_computed and not selects:
            return True
        if is_float and (reads_computed or not selects):
            computed_by |= dict.fromkeys(op.outputs, op.source.name)
    return False


def _rounds_attribute(op: Operator) -> bool:
    """Whether an attribute of its node has become an operand that half precision cannot hold."""
    sizes = np.abs(np.array([value for value in op.source.attributes.values() if isinstance(value, float)], np.float32))
    with np.errstate(over="ignore"):
        inexact = sizes[sizes.astype(np.float16) != sizes]
    scalars = [x.data for x in op.inputs if x is not None and x.data is not None and x.shape == ()]
    return any(value.dtype == np.float32 and abs(value) in inexact for value in scalars)


def obstacle_to_half_precision(device: Device, graph: Graph, operators: list[Operator]) -> str | None:
    """The reference rounds once for each node of the scenario, unless that is folded or in a quantised group."""
    if "precision" not in entries_of(device):
        return None
    claimed = _claimed(graph, device.name)
    own = [op for op in operators if op.source.name in claimed]
    rounding = [op for op in own if op.kind in _ARITHMETIC and op.outputs[0].dtype == "float32"]
    converters = {"QuantizeLinear", "DequantizeLinear"}
    if converters <= {op.source.op for op in own} or any(op.source.op in converters for op in rounding):
        return "a device in half precision would round a quantised group, which the adapter computes in floats"
    if len({op.source.name for op in rounding}) < len(rounding) or _computes_on_rounded(own):
        return "a device in half precision would round each of the operators that one node has become"
    if any(map(_rounds_attribute, own)):
        return "a device in half precision would round an attribute that has become an operand"
    if any(all(x is not None and x.data is not None for x in op.inputs) for op in rounding):
        return "a device in half precision would round a node of constants, which TFLite does not fold"
    return None


def delegate_profile(device: Device, graph: Graph, operators: list[Operator], is_static: bool) -> str:
    def kinds(op: str) -> list[str]:
        """What the model's nodes with this operator have become. Any name is allowed in an unknown domain."""
        found = {one.kind for one in operators if one.source.op == op and one.label == one.source.name}
        return sorted(found) or [f"absent.{op}"]

    stated = entries_of(device)
    entries = {key: text for key, text in stated.items() if key not in _SETTLED_KEYS}
    claimed = _claimed(graph, device.name)
    labels = [op.outputs[0].name for op in operators if op.source.name in claimed]
    entries["nodes"] = " " + json.dumps(labels, ensure_ascii=False)
    entries["shapes"] = " static" if is_static else " dynamic"
    if "faults" in stated:
        entries["faults"] = re.sub(r"(?<=\bop: )[\w.]+", lambda op: kinds(op[0])[0], stated["faults"])
    if "not_alone" in stated:
        entries["not_alone"] = re.sub(r"[\w.]+", lambda op: ", ".join(kinds(op[0])), stated["not_alone"])
    # The interpreter knows no quantised groups, and would hand the floats inside one to a device that has none.
    if "float32" not in stated.get("dtypes", "float32"):
        allowed = [set(re.findall(r"\w+", stated[key])) for key in ("dtypes", "boundary_dtypes") if key in stated]
        if crossing := sorted(set.intersection(*allowed)):
            entries["boundary_dtypes"] = f" [{', '.join(crossing)}]"
        else:
            entries["nodes"] = " []"
    return "".join(f"{key}:{text}\n" for key, text in entries.items())
