"""From a request's model to an fx graph, and from a partitioned graph back to steps."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch import fx

from fakenpu.adapter import Graph, Node, Skip, Step, Tensor
from fakenpu.torch_fx.operators import OPERATORS, TUPLE_OPERATORS, constant

# The key in an fx node's `meta` for the model's node that it computes, or takes an output of.
SOURCE = "fakenpu_node"


def to_torch(tensor: Tensor) -> torch.Tensor:
    return torch.from_numpy(tensor.numpy())


def to_module(model: Graph) -> fx.GraphModule:
    """Each node becomes one call, and each constant a buffer. The module returns a tuple.

    As in a traced model, there are calls of functions, methods and shared layers, and weights lie in a submodule.
    """
    root, graph = torch.nn.Module(), fx.Graph()
    weights = root.weights = torch.nn.Module()

    def buffer(tensor: torch.Tensor) -> fx.Node:
        name = f"constant_{len(graph.nodes)}"
        weights.register_buffer(name, tensor)
        return graph.get_attr(f"weights.{name}")

    def call(node: Node, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> fx.Node:
        if isinstance(callee, torch.nn.Module):
            root.add_module(node.op.lower(), callee)
            made = graph.call_module(node.op.lower(), tuple(arguments), keywords)
        elif isinstance(callee, str):
            made = graph.call_method(callee, tuple(arguments), keywords)
        else:
            made = graph.call_function(callee, tuple(arguments), keywords)
        made.meta[SOURCE] = node
        return made

    values: dict[str, fx.Node | None] = {name: graph.placeholder(f"x{i}") for i, name in enumerate(model.inputs)}
    values |= {name: buffer(to_torch(tensor)) for name, tensor in model.initializers.items() if name not in values}
    for node in model.nodes:
        keywords = {key: to_torch(one) if isinstance(one, Tensor) else one for key, one in node.attributes.items()}
        if node.op == "Constant":
            values[node.outputs[0]] = buffer(constant(**keywords))
            continue
        keywords = {key: buffer(one) if isinstance(one, torch.Tensor) else one for key, one in keywords.items()}
        if node.op not in TUPLE_OPERATORS and any(node.outputs[1:]):
            raise Skip(f"the adapter for PyTorch gives only the first output of {node.op}")
        if node.op == "Split":
            keywords["num_outputs"] = len(node.outputs)
        made = call(node, OPERATORS[node.op], [values[name] if name else None for name in node.inputs], keywords)
        for i, name in enumerate(node.outputs):
            if name:
                values[name] = call(node, operator.getitem, [made, i], {}) if node.op in TUPLE_OPERATORS else made
    graph.output(tuple(values[name] for name in model.outputs))
    return fx.GraphModule(root, graph)


def partition_called(node: fx.Node) -> fx.GraphModule | None:
    callee = node.graph.owning_module.get_submodule(node.target) if node.op == "call_module" else None
    return callee if isinstance(callee, fx.GraphModule) else None


def device_of(node: fx.Node) -> str | None:
    """None for a node that computes nothing of the model. The call of a partition may have the `meta` of its output."""
    is_own = node.op.startswith("call_") and SOURCE in node.meta and partition_called(node) is None
    return node.meta[SOURCE].device if is_own else None


def steps_of(module: fx.GraphModule, devices: dict[str, str]) -> list[Step]:
    """`devices` has that of each submodule. Calls outside them run on the CPU."""

    def names_in(node: fx.Node) -> list[str]:
        if (partition := partition_called(node)) is not None:
            return [name for inner in partition.graph.nodes for name in names_in(inner)]
        return [node.meta[SOURCE].name] if device_of(node) and node.target is not operator.getitem else []

    steps: list[Step] = []
    for node in module.graph.nodes:
        names = names_in(node)
        device = "cpu" if partition_called(node) is None else devices[node.target]
        if names and steps and device == steps[-1].device == "cpu":
            steps[-1].nodes += names
        elif names:
            steps.append(Step(device, names))
    return steps
