"""Gives the fake to an application that loads a TFLite delegate."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from fakenpu import tflite_delegate_path
from fakenpu.pytest_plugin.imports import after_import, wraps
from fakenpu.pytest_plugin.npu import FakeNpu, installed

# Three packages ship the same file.
_INTERPRETERS = ["tensorflow.lite.python.interpreter", "ai_edge_litert.interpreter", "tflite_runtime.interpreter"]


def watch() -> None:
    for name in _INTERPRETERS:
        after_import(name, _wrap)


def _fake_for(library: str | os.PathLike[str]) -> FakeNpu | None:
    """The one that names this library, or else the first that names none."""
    names = (os.path.basename(library), None)
    return next((npu for name in names for npu in installed if npu.delegate == name), None)


def _wrap(interpreter: ModuleType) -> None:
    if not hasattr(interpreter, "Delegate"):
        return

    @wraps(interpreter.Delegate, "__init__")
    def _(original: Any, self: Any, library: str, options: Mapping[Any, Any] | None = None) -> None:
        if not installed or (npu := _fake_for(library)) is None:
            for other in installed:
                other.asked_instead[os.fspath(library)] = True
            return original(self, library, options)
        _, settings = npu.open_session(options or {}, offers_repeat=False)
        try:
            original(self, tflite_delegate_path(), settings)
        except ValueError as error:
            npu.reject_settings(error)
