"""PyTorch's ways to cut a graph. Each returns the partitioned module, and the device of each of its submodules."""

from __future__ import annotations

import contextlib
import inspect
import io
from collections.abc import Callable
from functools import partial

import torch
from torch import fx
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import OperatorSupportBase, create_op_support
from torch.fx.passes.split_module import split_module
from torch.fx.passes.split_utils import split_by_tags
from torch.fx.passes.splitter_base import _SplitterBase, _SplitterSettingBase

from fakenpu.adapter import Request, Skip
from fakenpu.torch_fx import known_faults
from fakenpu.torch_fx.graph import device_of, to_torch

Partitioned = tuple[fx.GraphModule, dict[str, str]]


def support_of(device: str | None) -> OperatorSupportBase:
    return create_op_support(lambda _, node: device is not None and device_of(node) == device)


def devices_at_work(request: Request) -> list[str]:
    chosen = {node.device for node in request.graph.nodes}
    return [device.name for device in request.devices if device.name in chosen]


def by_capability(module: fx.GraphModule, request: Request, **options: bool) -> Partitioned:
    """As with ExecuTorch's backends, the devices take turns, and each sees the earlier ones' partitions as nodes."""
    if known_faults.VERTICAL_CYCLE in request.avoid:
        options.pop("skip_horizontal_fusion", None)
    devices: dict[str, str] = {}
    for i, device in enumerate(devices_at_work(request)):
        partitioner = CapabilityBasedPartitioner(
            module, support_of(device), allows_single_node_partition=True, **options
        )
        module = partitioner.partition_and_fuse(prefix=f"device_{i}_")
        devices |= {name: device for name, _ in module.named_children() if name not in devices}
    module.recompile()
    return module, devices


def sample_inputs(request: Request) -> list[torch.Tensor]:
    fed = request.graph.initializers | (request.runs[0].inputs if request.runs else {})

    def zeros(name: str) -> torch.Tensor:
        value = request.values[name]
        shape = [size if isinstance(size, int) else max(size[0], 1) for size in value.shape or []]
        return torch.zeros(shape, dtype=getattr(torch, value.dtype))

    return [to_torch(fed[name]) if name in fed else zeros(name) for name in request.graph.inputs]


def by_splitter(module: fx.GraphModule, request: Request) -> Partitioned:
    """It knows one accelerator, so the nodes of all other devices stay on the CPU."""
    sample = sample_inputs(request)
    try:
        module(*sample)
    except Exception as error:
        raise Skip("_SplitterBase needs inputs on which the model runs") from error
    device = next(iter(devices_at_work(request)), None)
    with contextlib.redirect_stdout(io.StringIO()):
        split = _SplitterBase(module, sample, support_of(device), _SplitterSettingBase(min_acc_module_size=1))()
    return split, {name: device if device and "_acc_" in name else "cpu" for name, _ in split.named_children()}


def assign(module: fx.GraphModule) -> tuple[dict[fx.Node, int], list[str]]:
    """For the functions that are told where to cut: each node's partition, and each partition's device.

    A node's level counts the changes of device on the way to it, so partitions come in an order in which they can run.
    """
    places: dict[fx.Node, tuple[int, str]] = {}
    for node in module.graph.nodes:
        if device := device_of(node):
            before = [places[source] for source in node.all_input_nodes if source in places]
            places[node] = (max((level + (other != device) for level, other in before), default=0), device)
    numbers = {place: i for i, place in enumerate(sorted(set(places.values())))}
    return {node: numbers[place] for node, place in places.items()}, [device for _, device in numbers]


def by_split_module(module: fx.GraphModule, request: Request, keep_original_order: bool = False) -> Partitioned:
    partitions, devices = assign(module)
    if known_faults.MISORDERED in request.avoid:
        known_faults.sort_by_partition(module.graph, partitions)
    if known_faults.LOST_CONSTANT in request.avoid:
        partitions |= dict.fromkeys(known_faults.copy_constant_outputs(module.graph), len(devices))
        devices.append("cpu")
    split = split_module(module, module, partitions.__getitem__, keep_original_order=keep_original_order)
    return split, {f"submod_{i}": device for i, device in enumerate(devices)}


def by_tags(module: fx.GraphModule, request: Request) -> Partitioned:
    partitions, devices = assign(module)
    for node, partition in partitions.items():
        node.tag = f"part_{partition}"
    tagged = {f"part_{i}": device for i, device in enumerate(devices)}
    return split_by_tags(module, list(tagged)), tagged


PARTITIONERS: dict[str, Callable[[fx.GraphModule, Request], Partitioned]] = {
    "capability": by_capability,
    "capability-vertical": partial(by_capability, skip_horizontal_fusion=True),
    "splitter": by_splitter,
    "split-module": by_split_module,
    "split-module-ordered": partial(by_split_module, keep_original_order=True),
    "split-by-tags": by_tags,
}
if "skip_horizontal_fusion" not in inspect.signature(CapabilityBasedPartitioner).parameters:
    del PARTITIONERS["capability-vertical"]
