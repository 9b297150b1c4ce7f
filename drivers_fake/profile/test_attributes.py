"""Holds the table in attributes.cpp against ONNX's own schemas."""

import re
from pathlib import Path

import numpy as np
import onnx


def spelled_default(attribute):
    value = onnx.helper.get_attribute_value(attribute.default_value) if attribute.default_value.type else None
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float):
        return str(np.float32(value)).removesuffix(".0")
    return str(value) if isinstance(value, int) else None


def rows_from_onnx():
    histories = {}
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        for name, attribute in schema.attributes.items():
            if schema.domain or name == "consumed_inputs":
                continue
            history = histories.setdefault(schema.name, {}).setdefault(name, [])
            default = spelled_default(attribute)
            if default and not (history and history[-1].endswith(f"={default}")):
                history.append(f"{name}@{schema.since_version}={default}" if history else f"{name}={default}")
    return [
        (op, " ".join(" ".join(history) or name for name, history in sorted(attributes.items())))
        for op, attributes in sorted(histories.items())
    ]


def test_the_table_is_onnxs():
    source = re.sub(r'"\s+"', "", Path(__file__).with_name("attributes.cpp").read_text())
    assert re.findall(r'\{"(\w+)",\s+"(.*)"\}', source) == rows_from_onnx()
