"""From a request's model to TFLite's subgraphs: node by node, and If and Loop as IF and WHILE."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fakenpu.adapter import Graph, Node, Request, Skip, Value
from fakenpu.tflite import functions as f
from fakenpu.tflite import known_faults
from fakenpu.tflite.graph import Operand, Operator, Shape, Subgraph, building, emit, emit_into, operand, shape_of
from fakenpu.tflite.operators import OPERATORS, OPSET_MIN
from fakenpu.tflite.schema import TYPE_CODES
from fakenpu.tflite.workarounds import work_round_shared_buffers

Scope = dict[str, Operand]

# Operators that mostly prepare the operands of another.
_GLUE = {"CAST", "EXPAND_DIMS", "PACK", "RESHAPE", "SHAPE", "SQUEEZE", "TRANSPOSE", "UNPACK"}

_signature = functools.cache(inspect.signature)


def bodies(node: Node) -> list[Graph]:
    return [value for value in node.attributes.values() if isinstance(value, Graph)]


def _names_read(graph: Graph) -> Iterator[str]:
    yield from graph.outputs
    for node in graph.nodes:
        yield from node.inputs
        for body in bodies(node):
            yield from _names_read(body)


def _plain(x: Operand) -> Operand:
    """Without a scale, for those who read ONNX's integers as they are."""
    return x if x.quantisation is None else f.copy(x)


def _scalar(x: Operand) -> Operand:
    return x if x.shape == () else f.reshape(x, [])


class Conversion:
    """`subgraphs` is the result, with the model's own graph first."""

    def __init__(self, request: Request) -> None:
        if request.opsets.get("", OPSET_MIN) < OPSET_MIN:
            raise Skip(f"the adapter for TFLite needs opset {OPSET_MIN} or later")
        self._values = request.values
        known_faults.avoided = set(request.avoid)
        self.subgraphs: list[Subgraph] = []
        main = self._add_subgraph([self._declare(name) for name in request.graph.inputs])
        main.outputs = self._convert(request.graph, main, dict(zip(request.graph.inputs, main.inputs, strict=True)))
        converted = set(self.operators())
        for subgraph in self.subgraphs:
            work_round_shared_buffers(subgraph)
        self._name_operators(converted)

    def operators(self) -> list[Operator]:
        return [op for subgraph in self.subgraphs for op in subgraph.operators]

    def _name_operators(self, converted: set[Operator]) -> None:
        """One operator of each node has the node's name. The delegate knows an operator by its first output."""
        chief: dict[str, Operator] = {}
        for number, op in enumerate(self.operators()):
            op.label = f"{op.source.name}~{number}"
            op.outputs[0].name = op.outputs[0].name or op.label
            if op not in converted or (bodies(op.source) and op.kind not in ("IF", "WHILE")):
                continue
            if op.kind not in _GLUE or chief.get(op.source.name, op).kind in _GLUE:
                chief[op.source.name] = op
        for name, op in chief.items():
            op.label = name

    def _add_subgraph(self, inputs: list[Operand]) -> Subgraph:
        self.subgraphs.append(Subgraph(inputs))
        return self.subgraphs[-1]

    def _shape(self, name: str) -> Shape | None:
        shape = self._values[name].shape
        return None if shape is None else tuple(size if isinstance(size, int) else None for size in shape)

    def _has_type(self, name: str) -> bool:
        return bool(name) and self._values[name].dtype != "undefined"

    def _output_count(self, node: Node) -> int:
        return max((count for count, name in enumerate(node.outputs, 1) if self._has_type(name)), default=0)

    def _declare(self, name: str) -> Operand:
        dtype = self._values[name].dtype
        if dtype not in TYPE_CODES:
            raise Skip(f"the adapter for TFLite has no {dtype} values")
        return Operand(dtype, self._shape(name), name=name)

    def _convert(self, graph: Graph, subgraph: Subgraph, scope: Scope) -> list[Operand]:
        scope = {name: operand(tensor.numpy()) for name, tensor in graph.initializers.items()} | scope
        for node in graph.nodes:
            # fakenpu infers no types in the dead nodes of a body. Converters remove those, and Dropout.
            # One with a mask stays, and the device that gets it must get its data too, which it may round.
            if node.op == "Dropout" and node.inputs[0] in scope and sum(map(self._has_type, node.outputs)) < 2:
                scope[node.outputs[0]] = scope[node.inputs[0]]
            if self._output_count(node) == 0 or not all(name in scope for name in node.inputs if name):
                continue
            with building(subgraph, node):
                first = len(subgraph.operators)
                results = self._results(node, scope)
                fresh = {x for op in subgraph.operators[first:] for x in op.outputs}
                for name, result in zip(node.outputs, results, strict=False):
                    if self._has_type(name) and name not in scope:
                        scope[name] = result if node.op == "Constant" else self._as_value(name, result, fresh)
        if not all(name in scope for name in graph.outputs):
            raise Skip("the adapter for TFLite needs the type of every value")
        return [scope[name] for name in graph.outputs]

    def _as_value(self, name: str, result: Operand, fresh: set[Operand]) -> Operand:
        """A tensor of the value's type that one of the node's own operators writes."""
        declared = self._declare(name)
        if result not in fresh or result.name or result.dtype != declared.dtype:
            result = f.copy(result, declared.dtype)
        result.name, result.shape = name, declared.shape if declared.shape is not None else result.shape
        return result

    def _results(self, node: Node, scope: Scope) -> list[Operand]:
        operands: list[Any] = [scope[name] if name else None for name in node.inputs]
        if node.op != "DequantizeLinear":
            operands = [None if x is None else _plain(x) for x in operands]
        if bodies(node):
            read = dict.fromkeys(name for body in bodies(node) for name in _names_read(body) if name in scope)
            steer = self._if if node.op == "If" else self._loop
            return steer(node, operands, {name: _plain(scope[name]) for name in read})
        convert, attributes = OPERATORS[node.op], node.attributes
        if "outputs" in _signature(convert).parameters:
            attributes = attributes | {"outputs": len(node.outputs) if node.op == "Split" else self._output_count(node)}
        try:
            _signature(convert).bind(*operands, **attributes)
        except TypeError:
            raise Skip(f"the adapter for TFLite lacks this form of {node.op}") from None
        results = convert(*operands, **attributes)
        return results if isinstance(results, list) else [results]

    def _body(self, inputs: list[Operand]) -> Subgraph:
        return self._add_subgraph([replace(x, data=None) for x in inputs])

    def _if(self, node: Node, operands: list[Operand], outer: Scope) -> list[Operand]:
        passed = {name: x for name, x in outer.items() if x.data is None}
        may_turn_dynamic = not all(x.is_static for x in passed.values())
        indices = {}
        for side in "then", "else":
            indices[f"{side}_subgraph"] = len(self.subgraphs)
            branch = self._body(list(passed.values()))
            scope = outer | dict(zip(passed, branch.inputs, strict=True))
            with building(branch, node):
                for x in map(_plain, self._convert(node.attributes[f"{side}_branch"], branch, scope)):
                    is_risky = x in branch.outputs and known_faults.REPEATED_BRANCH_OUTPUT in known_faults.avoided
                    branch.outputs.append(f.copy(x) if is_risky else x)
            if may_turn_dynamic and known_faults.STALE_BRANCH_OUTPUT in known_faults.avoided:
                # Outputs that differ in shape make it dynamic from the start.
                branch.outputs.append(operand([0] * len(indices)))
        results = [Operand(x.dtype, None) for x in branch.outputs]
        return emit_into(results, "IF", [operands[0], *passed.values()], **indices)

    def _loop(self, node: Node, operands: list[Any], outer: Scope) -> list[Operand]:
        """The state of the WHILE is: counter, condition, limit, carried values, scan outputs, captured values."""
        graph: Graph = node.attributes["body"]
        trips, condition, *initial = operands + [None] * (2 - len(operands))
        passed = {name: x for name, x in outer.items() if x.data is None}
        control = [
            operand(0, "int64"),
            operand(True, "bool") if condition is None else _scalar(condition),
            operand(np.iinfo(np.int64).max, "int64") if trips is None else _scalar(trips),
        ]
        scans = [(position, name) for position, name in enumerate(node.outputs) if position >= len(initial) and name]
        stacks = [x for position, _ in scans for x in _empty_stack(self._values[graph.outputs[1 + position]])]
        varying = [Operand(x.dtype, (None,)) for x in stacks]
        state = [*control, *map(self._declare, graph.inputs[2:]), *varying, *passed.values()]
        carried = slice(len(control), len(control) + len(initial))
        stacked = slice(carried.stop, carried.stop + len(stacks))

        indices = {"cond_subgraph": len(self.subgraphs), "body_subgraph": len(self.subgraphs) + 1}
        test, body = self._body(state), self._body(state)
        with building(test, node):
            counter, goes_on, limit = test.inputs[:3]
            counts_only = trips is not None and condition is None
            test.outputs = [counter < limit if counts_only else (counter < limit) & goes_on]
        with building(body, node):
            counter, goes_on, limit = body.inputs[:3]
            captured = body.inputs[stacked.stop :]
            scope = outer | dict(zip([*graph.inputs[2:], *passed], body.inputs[carried] + captured, strict=True))
            for name, x in zip(graph.inputs[:2], (counter, goes_on), strict=True):
                scope[name] = f.reshape(x, [1]) if self._shape(name) == (1,) else x
            goes_on, *results = map(_plain, self._convert(graph, body, scope))
            if known_faults.OVERWRITTEN_STATE in known_faults.avoided:
                results = [f.copy(x) if x in body.inputs else x for x in results]
            so_far = zip(body.inputs[stacked][::2], scans, strict=True)
            grown = [x for elements, (position, _) in so_far for x in _pushed(elements, results[position])]
            body.outputs = [counter + 1, _scalar(goes_on), limit, *results[: len(initial)], *grown, *captured]

        final = [Operand(x.dtype, x.shape) for x in state]
        emit_into(final, "WHILE", [*control, *initial, *stacks, *passed.values()], **indices)
        outputs = dict(enumerate(final[carried]))
        for (position, _), elements, sizes in zip(scans, final[stacked][::2], final[stacked][1::2], strict=True):
            outputs[position] = _unstacked(elements, sizes, final[0])
        return [outputs.get(position, final[0]) for position in range(len(node.outputs))]


# A scan output grows as two vectors: its elements, and the shape of a slice. Each starts with a 1 that is dropped in
# the end, since a file cannot hold an empty constant.


def _empty_stack(part: Value) -> list[Operand]:
    """If the loop never runs, a slice has the sizes that the body declares, and 0 for any other."""
    sizes = [size if isinstance(size, int) else 0 for size in part.declared_shape or []]
    return [operand([1], part.dtype), operand([1, *sizes])]


def _pushed(elements: Operand, part: Operand) -> list[Operand]:
    row = f.expand_dims(part, 0)
    return [f.concatenate([elements, f.reshape(row, [-1])], 0), operand(shape_of(row))]


def _unstacked(elements: Operand, sizes: Operand, count: Operand) -> Operand:
    elements, sizes = (f.strided_slice(x, [1], [f.FAR], [1]) for x in (elements, sizes))
    return emit("RESHAPE", [elements, f.concatenate([f.vector([f.cast(count, "int32")]), sizes], 0)])
