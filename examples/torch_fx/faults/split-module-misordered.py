"""split_module(keep_original_order=True) fails on partitions that have no cycle. Needs only PyTorch."""

import torch
from torch.fx.passes.split_module import split_module


def model(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.relu(x), torch.abs(torch.neg(x))


PARTITIONS = {"relu": 1, "neg": 0, "abs_1": 1}

for keep_original_order in (False, True):
    traced = torch.fx.symbolic_trace(model)
    split = split_module(traced, traced, lambda node: PARTITIONS[node.name], keep_original_order=keep_original_order)
    torch.testing.assert_close(split(torch.ones(1)), model(torch.ones(1)))
    print(f"keep_original_order={keep_original_order} works")
