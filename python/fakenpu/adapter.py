"""Serves the protocol of `--target-cmd`, so that an adapter is only `prepare` and `run`. See docs/adapters.md."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from fakenpu.errors import Failure, Skip
from fakenpu.request import Device, Graph, Node, Request, Value, request_from_json
from fakenpu.tensor import Tensor, tensor_to_json

__all__ = ["Device", "Failure", "Graph", "Node", "Request", "Skip", "Step", "Tensor", "Value", "serve"]

PROTOCOL = 1


@dataclass
class Step:
    device: str  # "cpu" for the host
    nodes: list[str]  # by name; they may include nodes that the runtime added, and lack those that it removed
    ops: list[str] = field(default_factory=list)  # of each node; needed only if the runtime added some


def serve(
    name: str,
    version: str,
    prepare: Callable[[Request], Any],
    run: Callable[[Any, dict[str, Tensor]], Iterable[Any]],
    steps: Callable[[Any], Iterable[Step]] | None = None,
    *,
    traits: dict[str, Any],
    known_faults: Sequence[dict[str, Any]] = (),
    onnx: bool = False,
) -> None:
    """Answers fakenpu until it closes our input.

    `prepare(request)` returns a session of any type. `run(session, inputs)` returns the model's outputs in order, as
    Tensors or NumPy arrays. `steps(session)` says what runs where; it is called after the last run. Any of them may
    raise Skip. Any other exception is a failure of the runtime.
    """
    # From here on, whatever a library prints goes to standard error, and cannot pass for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # or a crash would lose what is buffered
    replies.write("\n")  # ends any line that a library began as it loaded

    def reply(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=replies, flush=True)

    if not sys.stdin.buffer.readline():
        return
    hello = {"protocol": PROTOCOL, "name": name, "version": version, "traits": traits}
    reply({**hello, "known_faults": list(known_faults), "onnx": onnx})
    # A file with no name, which a crash cannot leave behind.
    with tempfile.TemporaryFile(buffering=0) as trace:
        for line in sys.stdin.buffer:
            request = request_from_json(json.loads(line), f"/proc/{os.getpid()}/fd/{trace.fileno()}")
            try:
                reply(_observe(request, prepare, run, steps, trace))
            except Skip as skip:
                reply({"skipped": str(skip)})


def _observe(request: Request, prepare: Callable, run: Callable, steps: Callable | None, trace: IO[bytes]) -> dict:
    _take(trace)
    session, prepared = _attempt("compile_failed", trace, prepare, request)
    reply: dict[str, Any] = {"prepare": prepared, "runs": []}
    if "error" in prepared:
        return reply
    for one in request.runs:
        outputs, result = _attempt("device_failed", trace, _outputs_of, run, session, one.inputs)
        if "error" not in result:
            result["outputs"] = [tensor_to_json(output) for output in outputs]
        reply["runs"].append(result)
    if steps is not None and not request.control:
        reply["steps"] = [vars(step) for step in steps(session)]
    del session
    reply["release"] = {"log": _take(trace)}
    return reply


def _outputs_of(run: Callable, session: Any, inputs: dict[str, Tensor]) -> list[Any]:
    outputs = run(session, inputs)
    # Iterating over one array would give its rows, and over a dict its keys.
    if hasattr(outputs, "shape") or isinstance(outputs, Mapping) or not isinstance(outputs, Iterable):
        sys.exit(f"`run` must return a list of the model's outputs, not a {type(outputs).__name__}")
    return list(outputs)


def _attempt(status: str, trace: IO[bytes], function: Callable, *arguments: Any) -> tuple[Any, dict[str, Any]]:
    """What the function returns, and the reply's entry for this phase."""
    value, phase = None, {}
    try:
        value = function(*arguments)
    except Skip:
        raise
    except Failure as failure:
        phase["error"] = {"status": failure.status, "message": str(failure), "rule": failure.rule}
    except Exception as error:
        phase["error"] = {"status": status, "message": str(error), "rule": _rule_of(error)}
    return value, {**phase, "log": _take(trace)}


def _rule_of(error: Exception) -> str:
    """Its type and where it was raised: "KeyError in split (passes.py:12)"."""
    frames = traceback.extract_tb(error.__traceback__)
    function = next(frame.name for frame in reversed(frames) if not frame.name.startswith("<"))
    # The names and lines of generated code differ from case to case.
    last = frames[-1]
    place = "" if last.filename.startswith("<") else f" ({os.path.basename(last.filename)}:{last.lineno})"
    return f"{type(error).__name__} in {function}{place}"


def _take(trace: IO[bytes]) -> str:
    """Returns the contents, and empties the file."""
    trace.seek(0)
    text = trace.read()
    if text:
        trace.truncate(0)
    return text.decode(errors="replace")
