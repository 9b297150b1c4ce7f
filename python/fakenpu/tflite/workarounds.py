"""Workarounds for the known faults that lie between operators, and so in no one conversion."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from fakenpu.tflite import functions as f
from fakenpu.tflite import known_faults
from fakenpu.tflite.graph import Operand, Operator, Subgraph, building, emit_into

# The memory planner may give the output of these the buffer of an input.
_VIEWS = {"EXPAND_DIMS", "RESHAPE", "SQUEEZE"}
_IN_PLACE = {"ADD", "DIV", "MUL", "SOFTMAX", "SUB"}


def work_round_shared_buffers(subgraph: Subgraph) -> None:
    exposed = _exposed_views(subgraph) if known_faults.OVERWRITTEN_OPERAND in known_faults.avoided else set()
    operators, subgraph.operators = subgraph.operators, []
    for op in operators:
        with building(subgraph, op.source):
            if op.kind in _IN_PLACE:
                op.inputs = [f.copy(x) if x is not None and x in exposed else x for x in op.inputs]
            subgraph.operators.append(op)
            if op.kind == "RESHAPE" and known_faults.STALE_SHAPE in known_faults.avoided:
                _announce_shape(op)


def _exposed_views(subgraph: Subgraph) -> set[Operand]:
    """The views of a tensor that has other readers, and may itself lie in the buffer of another."""
    readers = Counter(x for op in subgraph.operators for x in op.inputs)
    lodgers = {op.outputs[0] for op in subgraph.operators if op.kind in _VIEWS | _IN_PLACE}
    exposed: set[Operand] = set()
    for op in subgraph.operators:
        if op.kind in _VIEWS and (op.inputs[0] in exposed or (op.inputs[0] in lodgers and readers[op.inputs[0]] > 1)):
            exposed.add(op.outputs[0])
    return exposed


def _announce_shape(reshape: Operator) -> None:
    """A TILE by computed ones has a dynamic output, so TFLite prepares what follows it again."""
    sizes = reshape.inputs[1] if len(reshape.inputs) > 1 else None
    if sizes is None or sizes.data is not None or sizes.shape == (0,):
        return
    results, reshape.outputs = reshape.outputs, [replace(reshape.outputs[0], name="")]
    emit_into(results, "TILE", [reshape.outputs[0], sizes * 0 + 1])
