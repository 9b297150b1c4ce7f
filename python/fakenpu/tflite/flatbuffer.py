"""Writes a FlatBuffer, front to back. TFLite has no public builder."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np


def to_flatbuffer(root: tuple[Any, ...], identifier: bytes) -> bytes:
    """A table is a tuple of its fields, with None for those that are absent.

    A field is a number of at most four bytes, a string, a NumPy vector, a table or a list of tables.
    """
    out = bytearray(4) + identifier
    _append(out, 0, root)
    return bytes(out)


def _append(out: bytearray, referrer: int, item: Any) -> None:
    """Appends the item and all that it refers to, and writes its offset at `referrer`."""
    children: list[tuple[int, Any]] = []
    if isinstance(item, tuple):
        # Every field gets four bytes. A narrower one is read from the first of them.
        slots = [0 if field is None else 4 + 4 * i for i, field in enumerate(item)]
        out += bytes(-len(out) % 4)
        vtable = len(out)
        out += struct.pack(f"<{len(item) + 2}H", 4 + 2 * len(item), 4 + 4 * len(item), *slots)
        out += bytes(-len(out) % 4)
        start = len(out)
        out += struct.pack("<i", start - vtable)
        for field in item:
            is_number = isinstance(field, int | float)
            if not is_number and field is not None:
                children.append((len(out), field))
            out += struct.pack("<f" if isinstance(field, float) else "<i", field if is_number else 0)
    else:
        if isinstance(item, str):
            item = np.frombuffer(item.encode(), np.uint8)
        # Kernels read constants in place, so elements are aligned as in the interpreter's own memory.
        out += bytes(-(len(out) + 4) % 16)
        start = len(out)
        out += struct.pack("<I", len(item))
        if isinstance(item, list):
            children = [(len(out) + 4 * i, table) for i, table in enumerate(item)]
            out += bytes(4 * len(item))
        else:
            out += item.tobytes() + b"\0"
    struct.pack_into("<I", out, referrer, start - referrer)
    for place, child in children:
        _append(out, place, child)
