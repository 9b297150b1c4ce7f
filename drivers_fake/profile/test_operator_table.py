"""Holds the table in operator_names.cpp against the schemas of ONNX Runtime and ONNX."""

import re
from pathlib import Path

import onnx
from onnxruntime.capi._pybind_state import get_all_operator_schema


def test_the_table_has_every_operator_beyond_onnxs_default_domain():
    source = re.sub(r'"\s+"', "", Path(__file__).with_name("operator_names.cpp").read_text())
    rows = re.findall(r'\{"([\w.]*)",\s+"(.*)"\}', source)
    schemas = [*get_all_operator_schema(), *onnx.defs.get_all_schemas()]
    assert {(domain, name) for domain, names in rows for name in names.split(" ")} == {
        (schema.domain, schema.name) for schema in schemas if schema.domain or not onnx.defs.has(schema.name)
    }
