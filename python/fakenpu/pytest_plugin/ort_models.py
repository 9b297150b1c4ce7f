"""Keeps hold of a session's model file, so that the session can be made again."""

from __future__ import annotations

import contextlib
import os
import weakref
from pathlib import Path


class ModelFile:
    """The application may change folder, or remove the file once it is loaded."""

    def __init__(self, path: str) -> None:
        self._path = str(Path(path).absolute())
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def path_and_bytes(self) -> tuple[str | None, bytes | None]:
        """The path while it leads to the same file, since external data is found by it. Otherwise the content."""
        with contextlib.suppress(OSError):
            if os.path.samestat(os.stat(self._path), os.fstat(self._descriptor)):
                return self._path, None
        with open(self._descriptor, "rb", closefd=False) as file:
            file.seek(0)
            return None, file.read()
