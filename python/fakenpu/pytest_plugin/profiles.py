"""A test's profile, as a file or name that the plugins take. Their own readers check it."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fakenpu import program_path, tflite_delegate_path

ProfileSource = str | os.PathLike[str] | Mapping[str, Any]


class Profile:
    """Raises ValueError unless one of the plugins can use it. A dict or YAML text is saved as `file`."""

    def __init__(self, source: ProfileSource, file: Path) -> None:
        __tracebackhide__ = True
        self.option = _as_option(source, file)
        result = subprocess.run([program_path(), "devices", "--json", "--", self.option], capture_output=True)
        if result.returncode not in (0, 2):
            raise RuntimeError(f"{program_path()} failed: {result.stderr.decode(errors='replace')}")
        report = json.loads(result.stdout)
        # Only the delegate knows TFLite's operators, so a profile may suit it alone.
        self.onnx_error: str | None = report.get("error", {}).get("message")
        self.name: str = Path(self.option).stem if self.onnx_error else report["devices"][0]["name"]
        if self.onnx_error and (tflite_error := _delegate_error(self.option)):
            also = "" if self.onnx_error in tflite_error else f"\nas a profile for TFLite: {tflite_error}"
            raise ValueError(self.onnx_error.replace(str(file), "profile") + also.replace(str(file), "profile"))


def to_yaml(value: Any) -> str:
    """JSON would do, but for the numbers that some profiles have as keys."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{to_yaml(key)}: {to_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=os.fspath)


def _as_option(source: ProfileSource, file: Path) -> str:
    if isinstance(source, Mapping):
        base = {"profile": _name_or_path(source["profile"])} if "profile" in source else {}
        source = to_yaml({**source, **base})
    elif not isinstance(source, str) or os.path.isfile(source) or not any(mark in source for mark in "{:\n"):
        return _name_or_path(source)
    # ONNX Runtime limits the length of an option.
    file.write_text(source, encoding="utf-8")
    return str(file)


def _name_or_path(source: str | os.PathLike[str]) -> str:
    """A path is made absolute, since the application may change folder."""
    if isinstance(source, str) and source and "/" not in source and not os.path.isfile(source):
        return source
    return os.path.abspath(source)


def _delegate_error(profile: str) -> str | None:
    library = ctypes.CDLL(tflite_delegate_path())
    library.tflite_plugin_create_delegate.restype = ctypes.c_void_p
    errors: list[bytes] = []
    delegate = library.tflite_plugin_create_delegate(
        ctypes.byref(ctypes.c_char_p(b"profile")),
        ctypes.byref(ctypes.c_char_p(os.fsencode(profile))),
        ctypes.c_size_t(1),
        ctypes.CFUNCTYPE(None, ctypes.c_char_p)(errors.append),
    )
    if delegate is None:
        return b"".join(errors).decode(errors="replace")
    library.tflite_plugin_destroy_delegate(ctypes.c_void_p(delegate))
    return None
