"""A misspelt operator would make a rule or a fault test nothing, in any domain."""

from pathlib import Path

import pytest

VERDICTS = Path(__file__).with_name("verdicts")


@pytest.mark.parametrize("name", ["fault_never_fires.yaml", "misspelt_foreign_op.yaml"])
def test_a_misspelt_foreign_operator_is_an_error(fakenpu, name):
    result = fakenpu.run("replay", VERDICTS / name, status=2)
    assert 'unknown operator "com.microsoft.Gleu" (did you mean "com.microsoft.Gelu"?)' in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("used", "listed", "status"), [("Gelu2", "Gelu2", 0), ("Hyperdrive", "Hyperdrive", 0), ("Gelu", "Hyperdrive", 2)]
)
def test_a_scenario_may_name_an_unknown_operator_that_its_model_uses(fakenpu, used, listed, status):
    Path("newer.yaml").write_text(f"""\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
  g (float[2] x) => (float[2] y) {{ y = com.microsoft.{used}(x) }}
devices: [{{name: npu, ops: [com.microsoft.{listed}]}}]
runs: []
""")
    fakenpu.run("explain", "newer.yaml", status=status)
