"""Passes the delegates' log on to fakenpu in the scenario's terms, and reads the steps from it."""

from __future__ import annotations

import graphlib
import json
import os
import tempfile
from typing import Any

from fakenpu.adapter import Step
from fakenpu.tflite.graph import Operand, Operator, Subgraph


class Trace:
    def __init__(self, operators: list[Operator], destination: str, repeats: bool) -> None:
        """With `repeats`, a delegate is static. Then TFLite asks and compiles again whenever a shape may have changed.
        That is left out as long as it gives the same steps."""
        self._file = tempfile.TemporaryFile(buffering=0)
        self.path = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"
        self._by_output = {op.outputs[0].name: op for op in operators}
        self._destination = destination
        self._repeats = repeats
        self._queries: set[bytes] = set()
        self._first_numbers: dict[tuple[str, ...], int] = {}  # by device and nodes
        self._numbers: dict[tuple[str, int], int] = {}  # by device and the delegate's own number
        self._compiled: list[tuple[str, list[Operator]]] = []

    def flush(self) -> None:
        entries = [self._translated(line) for line in self._file.read().splitlines()]
        with open(self._destination, "a") as destination:
            destination.writelines(json.dumps(entry) + "\n" for entry in entries if entry is not None)

    def _translated(self, line: bytes) -> dict[str, Any] | None:
        entry = json.loads(line)
        if self._repeats and self._is_repeat(entry, line):
            return None
        if "step" in entry:
            entry["step"] = self._numbers.get((entry["device"], entry["step"]), entry["step"])
        nodes = [self._by_output[name] for name in entry.get("nodes", [])]
        if entry["event"] == "compile" and entry["reply"] == "ok":
            self._compiled.append((entry["device"], nodes))
        entry["nodes"] = [op.label for op in nodes]
        entry["groups"] = [[self._by_output[name].label for name in group] for group in entry.get("groups", [])]
        for refusal in entry.get("refusals", []):
            refusal["node"] = self._by_output[refusal["node"]].label
        return entry

    def _is_repeat(self, entry: dict[str, Any], line: bytes) -> bool:
        if entry["event"] == "query":
            is_old = line in self._queries
            self._queries.add(line)
            return is_old
        if entry["event"] != "compile":
            return False
        first = self._first_numbers.setdefault((entry["device"], *entry["nodes"]), entry["step"])
        self._numbers[entry["device"], entry["step"]] = first
        return first != entry["step"]

    def steps(self, subgraphs: list[Subgraph]) -> list[Step]:
        """Subgraph by subgraph. TFLite does not show when its CPU runs what, so that is put as early as it can be."""
        placed = {op: number for number, (_, step) in enumerate(self._compiled) for op in step}
        steps: list[Step] = []
        for subgraph in subgraphs:
            first = len(steps)
            for unit in _in_order(subgraph, placed):
                device, operators = self._compiled[unit] if isinstance(unit, int) else ("cpu", [unit])
                if device != "cpu" or len(steps) == first or steps[-1].device != "cpu":
                    steps.append(Step(device, []))
                steps[-1].nodes += [op.label for op in operators]
                steps[-1].ops += [op.source.op if op.label == op.source.name else op.kind for op in operators]
        return steps


def _in_order(subgraph: Subgraph, placed: dict[Operator, int]) -> list[Any]:
    """The numbers of the devices' steps, and the operators that are in none."""
    writers: dict[Operand | None, Any] = {x: placed.get(op, op) for op in subgraph.operators for x in op.outputs}
    sorter: graphlib.TopologicalSorter[Any] = graphlib.TopologicalSorter()
    for op in subgraph.operators:
        unit = placed.get(op, op)
        sorter.add(unit, *(writers[x] for x in op.inputs if writers.get(x, unit) != unit))
    sorter.prepare()
    order: list[Any] = []
    ready: list[Any] = []
    while sorter.is_active():
        ready += sorter.get_ready()
        due = [unit for unit in ready if not isinstance(unit, int)] or [min(ready)]
        ready = [unit for unit in ready if isinstance(unit, int) and unit != due[0]]
        sorter.done(*due)
        order += due
    return order
