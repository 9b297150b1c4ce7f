"""PyTorch's CapabilityBasedPartitioner as a program for --heuristic-cmd.

As with ExecuTorch's backends, the devices take turns, and each sees the groups of those before it as single nodes.
"""

import argparse
import graphlib
import json
import sys
from typing import Any

import torch.fx
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support


def compute(*inputs: object) -> None:
    """Stands for any operator: the partitioner looks only at edges and support."""


def contract(preds: list[list[int]], groups: list[list[int]]) -> dict[int, list[int]]:
    """The graph in topological order, with each group as one node. Raises CycleError if the groups have no order."""
    if not groups:
        return dict(enumerate(preds))
    leaders = list(range(len(preds)))
    for group in groups:
        for node in group:
            leaders[node] = group[0]
    edges: dict[int, list[int]] = {}
    for node, leader in enumerate(leaders):
        edges.setdefault(leader, []).extend(leaders[pred] for pred in preds[node] if leaders[pred] != leader)
    return {node: edges[node] for node in graphlib.TopologicalSorter(edges).static_order()}


def propose(preds: dict[int, list[int]], supported: set[int], skip_horizontal_fusion: bool) -> list[list[int]]:
    graph = torch.fx.Graph()
    source = graph.placeholder("x")
    made: dict[int, torch.fx.Node] = {}
    for node, inputs in preds.items():
        made[node] = graph.call_function(compute, tuple(made[pred] for pred in inputs) or (source,))
    graph.output([fx_node for fx_node in made.values() if not fx_node.users])
    positions = {fx_node: node for node, fx_node in made.items()}

    # The partitioner wants a module only for its graph, and a real GraphModule would compile that to Python first.
    module = torch.nn.Module()
    module.graph = graph
    partitioner = CapabilityBasedPartitioner(
        module,
        create_op_support(lambda _, fx_node: positions.get(fx_node) in supported),
        allows_single_node_partition=True,
        skip_horizontal_fusion=skip_horizontal_fusion,
    )
    return [[positions[fx_node] for fx_node in partition.nodes] for partition in partitioner.propose_partitions()]


def answer(problem: dict[str, Any], skip_horizontal_fusion: bool) -> dict[str, Any]:
    preds = [node["preds"] for node in problem["nodes"]]
    groups: list[dict[str, Any]] = []
    for device, name in enumerate(problem["devices"]):
        wanted = {i for i, node in enumerate(problem["nodes"]) if node["devices"][0] == device}
        if not wanted or name == "cpu" or device == problem["control"]:
            continue
        try:
            proposed = propose(contract(preds, [group["nodes"] for group in groups]), wanted, skip_horizontal_fusion)
        except graphlib.CycleError:
            # An earlier device's groups are at fault. Complete the reply, so that fakenpu reports their cycle.
            proposed = [[node] for node in sorted(wanted)]
        groups += [{"device": device, "nodes": nodes} for nodes in proposed]
    return {"groups": groups, "offloads_all": True}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-horizontal-fusion", action="store_true")
    arguments = parser.parse_args()
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line), arguments.skip_horizontal_fusion)), flush=True)


if __name__ == "__main__":
    main()
