"""A whole runtime for --target-cmd: it cuts a model into steps, and runs each on its own inputs alone.

It is right unless its argument names a bug: lost-output, stale-shape, swapped-input or missed-bound.
"""

import itertools
import operator
import sys
from collections.abc import Callable

from fakenpu.adapter import Failure, Node, Request, Step, Tensor, serve

BUG = sys.argv[1] if len(sys.argv) > 1 else None
if BUG not in (None, "lost-output", "stale-shape", "swapped-input", "missed-bound"):
    sys.exit(__doc__)
KERNELS: dict[str, Callable[..., float]] = {
    "Relu": lambda x: max(x, 0.0),
    "Neg": operator.neg,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
}


def broadcast(tensor: Tensor, shape: list[int]) -> list[float]:
    offsets = [0]
    for own, size in zip((1,) * (len(shape) - len(tensor.shape)) + tensor.shape, shape, strict=True):
        offsets = [offset * own + i % own for offset in offsets for i in range(size)]
    values = tensor.values()
    return [values[offset] for offset in offsets]


class Partition:
    """Neighbouring nodes on one device. Only its inputs and outputs cross to other partitions."""

    def __init__(self, nodes: list[Node], read_later: set[str], model_outputs: set[str]) -> None:
        self.nodes = nodes
        reads = [name for node in nodes for name in node.inputs]
        writes = [node.outputs[0] for node in nodes]
        self.inputs = list(dict.fromkeys(name for name in reads if name not in writes))
        if BUG == "lost-output":
            model_outputs = model_outputs - set(reads)
        self.outputs = [name for name in writes if name in read_later or name in model_outputs]
        self.shapes: dict[str, list[int]] = {}

    def execute(self, arguments: list[Tensor]) -> list[Tensor]:
        values = dict(zip(sorted(self.inputs) if BUG == "swapped-input" else self.inputs, arguments, strict=True))
        for node in self.nodes:
            operands = [values[name] for name in node.inputs]
            if node.name not in self.shapes or BUG != "stale-shape":
                axes = itertools.zip_longest(*(reversed(operand.shape) for operand in operands), fillvalue=1)
                self.shapes[node.name] = [max(sizes) if all(sizes) else 0 for sizes in axes][::-1]
            shape = self.shapes[node.name]
            results = map(KERNELS[node.op], *(broadcast(operand, shape) for operand in operands))
            values[node.outputs[0]] = Tensor.of("float32", shape, results)
        return [values[name] for name in self.outputs]


class Session:
    def __init__(self, request: Request) -> None:
        self.graph, self.bounds = request.graph, request.bounds
        groups = [list(nodes) for _, nodes in itertools.groupby(self.graph.nodes, lambda node: node.device)]
        self.partitions = []
        for i, nodes in enumerate(groups):
            read_later = {name for later in groups[i + 1 :] for node in later for name in node.inputs}
            self.partitions.append(Partition(nodes, read_later, set(self.graph.outputs)))

    def run(self, inputs: dict[str, Tensor]) -> list[Tensor | None]:
        values = self.graph.initializers | inputs
        for name, ranges in self.bounds.items():
            for size, (low, high) in zip(values[name].shape, ranges, strict=True):
                if not low <= size <= high + (BUG == "missed-bound"):
                    raise Failure("out_of_bounds", f"{name} has the size {size}, outside {low}..{high}")
        for partition in self.partitions:
            results = partition.execute([values[name] for name in partition.inputs])
            values.update(zip(partition.outputs, results, strict=True))
        return [values.get(name) for name in self.graph.outputs]

    def steps(self) -> list[Step]:
        return [Step(str(part.nodes[0].device), [node.name for node in part.nodes]) for part in self.partitions]


traits = {"operators": list(KERNELS), "dtypes": ["float32"], "bounds": "by_runtime"}
serve("toy", "1", Session, Session.run, Session.steps, traits=traits)
