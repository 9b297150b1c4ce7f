"""What a fake did in one session, read from its trace."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Event = dict[str, Any]

_CONTROL_FLOW = {"If", "Loop", "Scan", "SequenceMap"}


@dataclass(frozen=True)
class Refusal:
    """A node that the fake was offered and that does not run on it."""

    node: str
    op: str
    rule: str
    reason: str

    def __str__(self) -> str:
        what = f"{self.node} ({self.op})" if self.node else "the whole model"
        return f"{what}: {self.rule}: {self.reason}"


@dataclass
class Session:
    """One InferenceSession on the fake, or one TFLite delegate."""

    options: dict[str, str]  # those that the application gave its provider or delegate
    trace: Path = field(repr=False)
    # ONNX Runtime offers a graph again after each rewrite. TFLite's offers may be of different graphs.
    offers_repeat: bool = field(repr=False)
    fallback: str | None = None  # why the session was made again without the fake

    @property
    def events(self) -> list[Event]:
        """The lines of the trace."""
        # A last line without its end is still being written.
        lines = self.trace.read_bytes().split(b"\n")[:-1] if self.trace.exists() else []
        return [json.loads(line) for line in lines]

    @property
    def executions(self) -> int:
        """How many times the device executed a step and reported success."""
        return sum(event["event"] == "execute" and _succeeded(event) for event in self.events)

    @property
    def failures(self) -> list[str]:
        """The errors that the device gave its runtime."""
        return [cause for event in self.events if (cause := _failure(event))]

    @property
    def placement(self) -> dict[str, str]:
        """For each node that the fake was offered: "npu" if it runs there, and "cpu" otherwise."""
        nodes = self._nodes()
        return {name: "npu" for name, _ in nodes} | {name: "cpu" for (name, _), refusal in nodes.items() if refusal}

    @property
    def refusals(self) -> list[Refusal]:
        """Why each node that is not on the fake is not."""
        refusals = [refusal for refusal in self._nodes().values() if refusal]
        if not refusals and (lost := self._loss(self.events)):
            return [Refusal("", "", *lost)]
        return refusals

    def _nodes(self) -> dict[tuple[str, str], Refusal | None]:
        events = self.events
        lost = self._loss(events)
        nodes: dict[tuple[str, str], Refusal | None] = {}
        for event in _without_outdated_queries(events) if self.offers_repeat else events:
            if event["event"] not in ("query", "compile", "load"):
                continue
            for refused in event.get("refusals", []):
                nodes[refused["node"], refused["op"]] = Refusal(
                    refused["node"], refused["op"], refused["rule"], refused["reason"]
                )
            # A claim counts once it has been compiled: a runtime may drop it without a word.
            is_compiled = event["event"] != "query" and _succeeded(event)
            why = lost or (None if is_compiled else ("dropped", "the device claimed it, and it was never compiled"))
            for name, qualified in zip(event.get("nodes", []), event.get("ops", []), strict=True):
                op = qualified.rpartition(".")[2]
                nodes[name, op] = Refusal(name, op, *why) if why else None
        return nodes

    def _loss(self, events: list[Event]) -> tuple[str, str] | None:
        """The rule and reason by which the session has lost the fake: it has executed nothing since a failure."""
        cause = None
        for event in events:
            cause = None if event["event"] == "execute" and _succeeded(event) else cause or _failure(event)
        if self.fallback:
            return "fallback", cause or self.fallback
        return ("failure", cause) if cause else None


def _succeeded(event: Event) -> bool:
    return event.get("reply", "ok") == "ok" and event.get("fault") != "bad_reply"


def _failure(event: Event) -> str | None:
    if event["event"] in ("failure", "breach"):
        return f"{event.get('status', 'breach')}: {event.get('cause', '')}"
    return None


def _without_outdated_queries(events: list[Event]) -> list[Event]:
    """Leaves out the queries about nodes that ONNX Runtime then inlined, folded or made channels last."""
    queries: list[Event] = []
    for event in events:
        if event["event"] == "query":
            if event.get("after_layout"):
                del queries[-1:]
            queries.append(event)
    # The last query is about the main graph. Unless that has bodies, all the others were too.
    if queries and not any(refused["op"] in _CONTROL_FLOW for refused in queries[-1].get("refusals", [])):
        del queries[:-1]
    current = set(map(id, queries))
    return [event for event in events if event["event"] != "query" or id(event) in current]
