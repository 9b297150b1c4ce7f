"""CapabilityBasedPartitioner(skip_horizontal_fusion=True) proposes partitions that form a cycle. Needs only PyTorch."""

import torch
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support


def model(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    t = torch.relu(x)
    t2 = torch.relu(t)
    t3 = torch.relu(x)
    return torch.add(torch.neg(t3), t2), torch.add(t, t3)


all_but_neg = create_op_support(lambda _, node: node.target in (torch.relu, torch.add))

for skip in (False, True):
    traced = torch.fx.symbolic_trace(model)
    fused = CapabilityBasedPartitioner(traced, all_but_neg, True, skip_horizontal_fusion=skip).partition_and_fuse()
    fused.recompile()
    torch.testing.assert_close(fused(torch.ones(1)), model(torch.ones(1)))
    print(f"skip_horizontal_fusion={skip} works")
