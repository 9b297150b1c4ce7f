from __future__ import annotations

from typing import Any

import torch

from fakenpu.adapter import Request, Skip, Step, Tensor, serve
from fakenpu.torch_fx.graph import steps_of, to_module, to_torch
from fakenpu.torch_fx.known_faults import KNOWN_FAULTS
from fakenpu.torch_fx.operators import DTYPES, OPERATORS, OPSET_MIN
from fakenpu.torch_fx.partitioners import PARTITIONERS


class Session:
    def __init__(self, request: Request) -> None:
        if request.opsets.get("", OPSET_MIN) < OPSET_MIN:
            raise Skip(f"the adapter for PyTorch needs opset {OPSET_MIN} or later")
        self.model = request.graph
        self.module = to_module(self.model)
        self.devices: dict[str, str] = {}
        if not request.control:
            self.module, self.devices = PARTITIONERS[request.partitioner](self.module, request)

    def run(self, inputs: dict[str, Tensor]) -> list[Any]:
        fed = self.model.initializers | inputs
        return [output.numpy() for output in self.module(*(to_torch(fed[name]) for name in self.model.inputs))]

    def steps(self) -> list[Step]:
        return steps_of(self.module, self.devices)


torch.set_num_threads(1)
traits = {
    "operators": list(OPERATORS),
    "dtypes": [str(dtype).removeprefix("torch.") for dtype in DTYPES.values()],
    "control_flow": False,
    "partitioners": list(PARTITIONERS),
    "has_cpu_gaps": True,
}
serve("torch-fx", torch.__version__, Session, Session.run, Session.steps, traits=traits, known_faults=KNOWN_FAULTS)
