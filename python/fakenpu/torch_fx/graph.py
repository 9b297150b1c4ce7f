"""From a request's model to an fx graph, and from a partitioned graph back to steps."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch import fx

from fakenpu.adapter import Graph, Node, Step, Tensor
from fakenpu.torch_fx.operators import OPERATORS, TUPLE_OPERATORS

# The key in an fx node's `meta` for the model's node that it computes, or takes an output of.
SOURCE = "fakenpu_node"


def to_torch(tensor: Tensor) -> torch.Tensor:
    return torch.from_numpy(tensor.numpy())


def to_module(model: Graph) -> fx.GraphModule:
    """Each node becomes one call, and each constant a buffer. The module returns a tuple."""
    root, graph = torch.nn.Module(), fx.Graph()

    def buffer(tensor: Tensor) -> fx.Node:
        name = f"constant_{len(graph.nodes)}"
        root.register_buffer(name, to_torch(tensor))
        return graph.get_attr(name)

    def call(node: Node, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> fx.Node:
        made = graph.call_function(function, tuple(arguments), keywords)
        made.meta[SOURCE] = node
        return made

    values: dict[str, fx.Node | None] = {name: graph.placeholder(f"x{i}") for i, name in enumerate(model.inputs)}
    values |= {name: buffer(tensor) for name, tensor in model.initializers.items() if name not in values}
    for node in model.nodes:
        keywords = {
            key: buffer(value) if isinstance(value, Tensor) else value for key, value in node.attributes.items()
        }
        if node.op == "Split":
            keywords["num_outputs"] = len(node.outputs)
        made = call(node, OPERATORS[node.op], [values[name] if name else None for name in node.inputs], keywords)
        for i, name in enumerate(node.outputs):
            if name:
                values[name] = call(node, operator.getitem, [made, i], {}) if node.op in TUPLE_OPERATORS else made
    graph.output(tuple(values[name] for name in model.outputs))
    return fx.GraphModule(root, graph)


def device_of(node: fx.Node) -> str | None:
    """None for a node that computes nothing of the model."""
    return node.meta[SOURCE].device if node.op == "call_function" and SOURCE in node.meta else None


def steps_of(module: fx.GraphModule, devices: dict[str, str]) -> list[Step]:
    """`devices` has that of each submodule. Calls outside them run on the CPU."""

    def names_in(owner: fx.GraphModule, node: fx.Node) -> list[str]:
        if node.op == "call_module":
            inner = owner.get_submodule(node.target)
            return [name for one in inner.graph.nodes for name in names_in(inner, one)]
        return [node.meta[SOURCE].name] if device_of(node) and node.target is not operator.getitem else []

    steps: list[Step] = []
    for node in module.graph.nodes:
        names = names_in(module, node)
        device = devices[node.target] if node.op == "call_module" else "cpu"
        if names and steps and device == steps[-1].device == "cpu":
            steps[-1].nodes += names
        elif names:
            steps.append(Step(device, names))
    return steps
