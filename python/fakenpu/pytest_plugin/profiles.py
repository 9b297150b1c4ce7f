"""A test's profile, as a file or name that the plugins take. Their own reader checks it."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fakenpu import tflite_delegate_path

ProfileSource = str | os.PathLike[str] | Mapping[str, Any]


class Profile:
    """Raises ValueError if it is no profile. A dict or YAML text is saved as `file`."""

    def __init__(self, source: ProfileSource, file: Path) -> None:
        __tracebackhide__ = True
        self.option = _as_option(source, file)
        # The delegate reads it, since that knows the operators of both runtimes.
        describe = ctypes.CDLL(tflite_delegate_path()).fakenpu_describe_profile
        describe.restype = ctypes.c_bool
        lines: list[str] = []
        report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda line: lines.append(line.decode(errors="replace")))
        if not describe(os.fsencode(self.option), report):
            raise ValueError(lines[-1].replace(str(file), "profile"))
        self.name, *self.faults = lines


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
