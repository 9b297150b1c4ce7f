"""Moves an IOBinding along with a session that is made again. ONNX Runtime crashes on the binding of another."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field
from typing import Any

from fakenpu.pytest_plugin.imports import wraps


@dataclass
class _State:
    """What an IOBinding keeps as `_fakenpu`."""

    session: weakref.ref[Any]
    native: Any  # the binding points into it, also after the session has released it
    releases: int  # of the session, when the binding was made
    calls: dict[str, dict[str, Any]] = field(default_factory=lambda: {"input": {}, "output": {}})  # the last, by name


def wrap_bindings(ort: Any) -> None:
    @wraps(ort.IOBinding, "__init__")
    def _(original: Any, self: Any, session: Any) -> None:
        original(self, session)
        self._fakenpu = _State(weakref.ref(session), session._sess, _releases(session))

    def record(method: str, side: str) -> None:
        @wraps(ort.IOBinding, method)
        def _(original: Any, self: Any, name: str, *arguments: Any, **keywords: Any) -> None:
            original(self, name, *arguments, **keywords)
            self._fakenpu.calls[side][name] = (original, arguments, keywords)

    def forget(side: str) -> None:
        @wraps(ort.IOBinding, f"clear_binding_{side}s")
        def _(original: Any, self: Any) -> None:
            original(self)
            self._fakenpu.calls[side].clear()

    for side in ("input", "output"):
        forget(side)
        for method in [name for name in vars(ort.IOBinding) if name.startswith("bind_") and name.endswith(side)]:
            record(method, side)

    @wraps(ort.InferenceSession, "run_with_iobinding")
    def _(original: Any, self: Any, iobinding: Any, *arguments: Any, **keywords: Any) -> Any:
        state = getattr(iobinding, "_fakenpu", None)
        if isinstance(state, _State) and state.session() is self and state.releases != _releases(self):
            fresh = ort.IOBinding(self)
            iobinding._iobinding = fresh._iobinding
            state.native, state.releases = fresh._fakenpu.native, fresh._fakenpu.releases
            for calls in state.calls.values():
                for name, (bind, bind_arguments, bind_keywords) in calls.items():
                    bind(iobinding, name, *bind_arguments, **bind_keywords)
        return original(self, iobinding, *arguments, **keywords)


def _releases(session: Any) -> int:
    return session._fakenpu.releases if "_fakenpu" in vars(session) else 0
