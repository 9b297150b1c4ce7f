"""The faults of PyTorch that docs/findings.md describes, and the edits that work round them."""

from __future__ import annotations

import torch
from torch import fx

MISORDERED = "split-module-misordered"
LOST_CONSTANT = "split-module-lost-constant"
VERTICAL_CYCLE = "vertical-fusion-cycle"

_MESSAGES = {
    MISORDERED: ["KeyError in split_module"],
    LOST_CONSTANT: ["KeyError in split_module"],
    VERTICAL_CYCLE: ["cycle"],
}
KNOWN_FAULTS = [
    {"id": fault, "signs": [{"property": "expected-status", "message": words}]} for fault, words in _MESSAGES.items()
]


def sort_by_partition(graph: fx.Graph, partitions: dict[fx.Node, int]) -> None:
    """Makes the partitions appear in the order of their numbers."""
    for node in sorted(partitions, key=partitions.__getitem__):
        graph.output_node().prepend(node)


def copy_constant_outputs(graph: fx.Graph) -> list[fx.Node]:
    """Returns the calls that now stand between those constants and the output."""
    output = graph.output_node()
    constants = [node for node in output.all_input_nodes if node.op == "get_attr"]
    with graph.inserting_before(output):
        copies = [graph.call_function(torch.clone, (constant,)) for constant in constants]
    for constant, copy in zip(constants, copies, strict=True):
        output.replace_input_with(constant, copy)
    return copies
