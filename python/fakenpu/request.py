"""What fakenpu asks of an adapter: one scenario. docs/adapters.md gives the meaning of each field."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

from fakenpu.tensor import Tensor, tensor_from_json


@dataclass
class Node:
    name: str  # unique in the model
    op: str  # "Relu"; outside ONNX's domain, "ssd.BoxCoder"
    inputs: list[str]  # "" for an omitted operand
    outputs: list[str]
    attributes: dict[str, Any]  # numbers, strings, lists of those, a Tensor or a Graph
    claims: list[str]  # the devices that take it, best first
    device: str | None  # the first of them, or else "cpu"; None if the host CPU is off too


@dataclass
class Graph:
    inputs: list[str]
    outputs: list[str]  # may be inputs or initializers, and may repeat
    initializers: dict[str, Tensor]  # constants, and the defaults of inputs
    nodes: list[Node]  # in topological order


@dataclass
class Value:
    dtype: str
    # As inferred, within the bounds. None if the rank is unknown; a dimension is a size or [min, max or None].
    shape: list[Any] | None
    # Of an input of the model or an output of a body, as declared: a dimension is a size, a name or None.
    declared_shape: list[Any] | None = None


@dataclass
class Device:
    name: str
    kind: str  # "npu", "gpu" or "cpu"
    profile: str  # as YAML


@dataclass
class Run:
    inputs: dict[str, Tensor]  # an input with a default may be absent
    output_capacity: dict[str, int]


@dataclass
class Request:
    graph: Graph
    values: dict[str, Value]  # of all graphs; names are unique in the model
    opsets: dict[str, int]  # by domain; "" is ONNX's
    devices: list[Device]  # best first
    control: bool  # a control run: use the CPU alone
    bounds: dict[str, list[list[int]]]  # by input: [min, max] for each axis
    options: dict[str, Any]  # as in a scenario file
    partitioner: str  # one of the handshake's, or "" if it lists none
    avoid: list[str]  # the known faults to work around
    runs: list[Run]  # may be empty, and must not decide the plan
    onnx: bytes | None  # the model as an ONNX file, if the handshake asked for it
    trace: str  # the file to which fakes append their log; each must name its device as `provider`


def _attribute(tagged: dict[str, Any]) -> Any:
    ((kind, value),) = tagged.items()
    if kind == "float":
        return float(value)
    if kind == "floats":
        return [float(item) for item in value]
    if kind == "tensor":
        return tensor_from_json(value)
    return _graph(value) if kind == "graph" else value


def _tensors(named: dict[str, Any]) -> dict[str, Tensor]:
    return {name: tensor_from_json(tensor) for name, tensor in named.items()}


def _node(node: dict[str, Any]) -> Node:
    attributes = {name: _attribute(tagged) for name, tagged in node["attributes"].items()}
    return Node(node["name"], node["op"], node["inputs"], node["outputs"], attributes, node["claims"], node["device"])


def _graph(graph: dict[str, Any]) -> Graph:
    return Graph(graph["inputs"], graph["outputs"], _tensors(graph["initializers"]), [*map(_node, graph["nodes"])])


def request_from_json(request: dict[str, Any], trace: str) -> Request:
    return Request(
        graph=_graph(request["graph"]),
        values={name: Value(v["dtype"], v["shape"], v.get("declared_shape")) for name, v in request["values"].items()},
        opsets=request["opsets"],
        devices=[Device(device["name"], device["kind"], device["profile"]) for device in request["devices"]],
        control=request["control"],
        bounds=request["bounds"],
        options=request["options"],
        partitioner=request["partitioner"],
        avoid=request["avoid"],
        runs=[Run(_tensors(run["inputs"]), run["output_capacity"]) for run in request["runs"]],
        onnx=base64.b64decode(request["onnx"]) if "onnx" in request else None,
        trace=trace,
    )
