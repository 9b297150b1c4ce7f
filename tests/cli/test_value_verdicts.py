"""Wrong values are findings, and rounding is not."""

from pathlib import Path

import pytest
from conftest import BUILD

CASES = Path(__file__).parent / "verdicts"


def provider(profile):
    return ["--target", "ort", "--ep-lib", BUILD / "lib/libfakenpu_ort.so", "--ep-option", f"profile={profile}"]


CORRUPT_SIGMOID = provider("{ops: [Sigmoid], faults: [{at: execute, kind: corrupt}]}")


def write(graph, rest):
    Path("case.yaml").write_text(
        f'fakenpu: 1\nmodel: |\n  <ir_version: 10, opset_import: ["" : 21]>\n  g {graph}\n{rest}\n'
    )
    return "case.yaml"


def test_an_argmax_does_not_switch_comparison_off(fakenpu):
    assert 'output "y": element 0' in fakenpu.run("replay", CASES / "argmax_corrupt.yaml", status=1).stdout


def test_a_large_output_does_not_hide_a_small_one(fakenpu):
    case = CASES / "scale_hides_scores.yaml"
    assert 'output "score": element 0' in fakenpu.run("replay", case, *CORRUPT_SIGMOID, status=1).stdout
    fakenpu.run("replay", case, *provider("{ops: [Sigmoid]}"), status=0)


@pytest.mark.parametrize("name", ["layernorm_false_alarm", "half_on_the_cpu"])
def test_rounding_on_the_cpu_is_no_finding(fakenpu, name):
    assert "1 passed" in fakenpu.run("replay", CASES / f"{name}.yaml", status=0).stdout


@pytest.mark.parametrize("target", ["native", "ort"])
def test_a_tolerance_replaces_the_bound_on_any_target(fakenpu, target):
    case = write(
        "(float[2] x) => (float[2] y) { y = Sigmoid(x) }",
        f"target: {target}\ndevices: [{{name: npu, ops: '*', faults: [{{at: execute, kind: corrupt}}]}}]",
    )
    fakenpu.run("replay", case, "--tolerance", "0,0.5", status=1)
    fakenpu.run("replay", case, "--tolerance", "0,2.5", status=0)


# The wrong value changes the last bit of the sum.
FAINT = "(float[1] x) => (float[1] y) <float k = {3000000.25}> { t = Neg(x)  y = Add(t, k) }"
FAINT_SETUP = """target: ort
devices: [{name: npu, ops: [Neg], faults: [{at: execute, kind: corrupt}]}]
runs: [{inputs: {x: {shape: [1], values: [-0.1]}}}]"""


def test_a_wrong_value_as_small_as_rounding_shows_where_kernels_agree(fakenpu):
    assert "round alike" in fakenpu.run("replay", write(FAINT, FAINT_SETUP), status=1).stdout


def test_an_injected_value_as_small_as_rounding_shows_by_experiment(fakenpu):
    assert (
        "without the injected fault" in fakenpu.run("replay", write(FAINT, FAINT_SETUP), "--optimize", status=1).stdout
    )
