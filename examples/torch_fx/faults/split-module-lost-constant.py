"""split_module(keep_original_order=True) fails on a module that returns a buffer. Needs only PyTorch."""

import torch
from torch.fx.passes.split_module import split_module


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("anchors", torch.ones(1))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.relu(x), self.anchors


for keep_original_order in (False, True):
    traced = torch.fx.symbolic_trace(Model())
    split = split_module(traced, traced, lambda node: 0, keep_original_order=keep_original_order)
    torch.testing.assert_close(split(torch.ones(1)), Model()(torch.ones(1)))
    print(f"keep_original_order={keep_original_order} works")
