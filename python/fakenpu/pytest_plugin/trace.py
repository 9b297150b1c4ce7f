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
    error: str | None = None  # why ONNX Runtime could not make it
    _kept: bytes | None = field(default=None, repr=False)

    @property
    def has_started(self) -> bool:
        """Whether the plugin has taken its settings, and opened the trace."""
        return self._kept is not None or self.trace.exists()

    def keep_trace(self) -> None:
        """So that it can still be read when its file is gone."""
        if self.has_started:
            self._kept = self.trace.read_bytes()

    @property
    def events(self) -> list[Event]:
        """The lines of the trace."""
        text = self.trace.read_bytes() if self.trace.exists() else self._kept or b""
        # A last line without its end is still being written.
        return [json.loads(line) for line in text.split(b"\n")[:-1]]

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
        if nodes := self._nodes():
            return [refusal for refusal in nodes.values() if refusal]
        events = self.events
        if lost := self._loss(events):
            return [Refusal("", "", *lost)]
        was_asked = any(event["event"] == "query" for event in events)
        return [Refusal("", "", "taken", "the providers before it left it no node")] if was_asked else []

    def _nodes(self) -> dict[tuple[str, str], Refusal | None]:
        events = self.events
        lost = self._loss(events)
        # Names need not be unique, so the claim of one node must not hide the refusal of another.
        claimed: dict[tuple[str, str], Refusal | None] = {}
        refused: dict[tuple[str, str], Refusal] = {}
        for event in _without_outdated_queries(events) if self.offers_repeat else events:
            if event["event"] not in ("query", "compile", "load"):
                continue
            # A claim counts once it has been compiled: a runtime may drop it without a word.
            is_compiled = event["event"] != "query" and _succeeded(event)
            why = lost or (None if is_compiled else ("dropped", "the device claimed it, and it was never compiled"))
            for name, qualified in zip(event.get("nodes", []), event.get("ops", []), strict=True):
                op = qualified.rpartition(".")[2]
                claimed[name, op] = Refusal(name, op, *why) if why else None
                if self.offers_repeat and event["event"] == "query":
                    refused.pop((name, op), None)
            for one in event.get("refusals", []):
                refused[one["node"], one["op"]] = Refusal(one["node"], one["op"], one["rule"], one["reason"])
        return {**claimed, **refused}

    def _loss(self, events: list[Event]) -> tuple[str, str] | None:
        """The rule and reason by which the session has lost the fake: a step has failed, and not succeeded since."""
        # A step goes by its nodes, since TFLite compiles it again under a new number.
        steps = {event["step"]: tuple(event["nodes"]) for event in events if event["event"] in ("compile", "load")}
        causes: dict[tuple[str, ...] | None, str] = {}
        for event in events:
            step = steps.get(event.get("step"))
            if failure := _failure(event):
                causes.setdefault(step, failure)
            elif event["event"] == "execute" and _succeeded(event):
                causes.pop(step, None)
                causes.pop(None, None)  # a failure of no particular step
        cause = next(iter(causes.values()), self.error)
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
