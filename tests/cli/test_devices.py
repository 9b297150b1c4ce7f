"""Half precision, rules about steps and quantised groups, with each heuristic and in ONNX Runtime."""

import re
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).parents[2] / "scenarios"
FILES = sorted(path for name in ("half_precision", "step_rules", "quantised") for path in (SCENARIOS / name).iterdir())
NORM = SCENARIOS / "half_precision/norm_overflows.yaml"


def test_the_scenarios_hold_in_onnx_runtime(fakenpu):
    # There no step falls back, and nothing is folded without the optimiser.
    files = [path for path in FILES if "fallback" not in path.name and path.stem != "every_node_rounds"]
    assert "skipped" not in fakenpu.run("replay", *files, "--target", "ort", status=0).stdout.replace("0 skipped", "")


@pytest.mark.parametrize("heuristic", ["greedy", "fewest-steps", "cost"])
def test_the_rules_hold_with_each_heuristic(fakenpu, heuristic):
    path = SCENARIOS / "step_rules/small_step_is_given_up.yaml"
    report = fakenpu.json("explain", path, "--heuristic", heuristic, status=0)
    assert [step["nodes"] for step in report["steps"] if step["device"] == "npu"] == [["b", "y"]]


@pytest.mark.parametrize(
    ("name", "rule", "nodes"),
    [
        ("step_rules/largest_step_is_kept", "max_partitions", ["a"]),
        ("step_rules/small_step_is_given_up", "min_partition_nodes", ["a"]),
        ("step_rules/lone_reshape", "not_alone", ["lone"]),
        ("step_rules/nothing_after_nms", "stops_at", ["picked", "count", "number", "y"]),
        ("step_rules/only_constants", "constant_partitions", ["dw", "size"]),
        ("quantised/integers_at_the_boundary", "boundary_dtypes", ["qx", "dq", "y"]),
    ],
)
def test_explain_gives_each_rule_as_a_cause(fakenpu, name, rule, nodes):
    causes = fakenpu.json("explain", SCENARIOS / f"{name}.yaml", status=0)["causes"]
    assert [cause["nodes"] for cause in causes if cause["rule"] == rule] == [nodes]


@pytest.mark.parametrize("target", ["native", "ort"])
def test_explain_names_the_first_overflow(fakenpu, target):
    half = fakenpu.json("explain", NORM, "--target", target, status=0)["half_precision"]
    assert half["first_overflow"] == {"node": "square", "op": "Mul", "number": 160000}
    assert [(output["name"], output["changed"], output["largest_change"]) for output in half["outputs"]] == [
        ("y", 2, 1)
    ]


def test_explain_says_how_far_each_output_moves(fakenpu):
    text = fakenpu.run("explain", SCENARIOS / "half_precision/every_node_rounds.yaml", status=0).stdout
    assert re.search(
        r"no node overflows\n  output on_npu moves by up to 2,.*\n.*on_cpu.*\n.*folded does not move", text
    )


def test_a_harmless_overflow_hides_no_later_one(fakenpu):
    Path("net.onnxtxt").write_text("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[2] x) => (float[2] y, float[2] noise) <float[2] mask = {0, -3e38}, float k = {300}> {
          masked = Add(x, mask)  p = Softmax(masked)  large = Mul(p, k)  y = Mul(large, large)
          noise = RandomUniformLike(x)
        }""")
    half = fakenpu.json("explain", "net.onnxtxt", "--device", "qnn-htp", status=0)["half_precision"]
    assert [overflow["node"] for overflow in half["overflows"]] == ["masked", "y"]
    assert {output["name"]: (output["comparable"], output["not_finite"]) for output in half["outputs"]} == {
        "y": (True, 1),
        "noise": (False, 0),
    }
    assert (
        "  then y (Mul): 90000 is past" in fakenpu.run("explain", "net.onnxtxt", "--device", "qnn-htp", status=0).stdout
    )


def test_explain_is_silent_about_a_device_in_float32(fakenpu):
    assert "half_precision" not in fakenpu.json("explain", NORM, "--device", "nnapi", status=0)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("precision: int8", "float32, float16"),
        ("max_partitions: 0", "1"),
        ("not_alone: [Reshpe]", "Reshape"),
        ("except_nhwc: [Conv]", "layout: nhwc"),
    ],
)
def test_a_bad_key_is_refused(fakenpu, keys, words):
    Path("npu.yaml").write_text(f"{{ops: '*', {keys}}}")
    assert words in fakenpu.run("explain", NORM, "--device", "npu.yaml", status=2).stderr


def test_keys_that_a_target_does_not_act_on_are_named(fakenpu, scenario):
    keys = "device_memory: true, layout: nhwc, except_nhwc: [Conv], max_partitions: 9"
    path = scenario(old="ops: [Relu]", new=f"ops: [Relu], {keys}")
    named = ["npu.device_memory", "npu.layout", "npu.except_nhwc"]
    assert fakenpu.json("replay", path, status=0)["scenarios"][0]["unchecked"] == named
    assert fakenpu.json("replay", path, "--target", "ort", status=0)["scenarios"][0]["unchecked"] == ["placement"]

    Path("npu.yaml").write_text(f"{{ops: '*', {keys}}}")
    campaign = ["fuzz", "--device", "npu.yaml", "--seed", 1, "--cases", 20, "--jobs", 1]
    assert fakenpu.json(*campaign, status=0)["unchecked"] == named
    assert "Not checked on this target:\n    npu.device_memory," in fakenpu.run(*campaign, status=0).stdout


def test_a_provider_is_judged_inside_a_model_too(fakenpu):
    # The wrong element of the Relu never reaches the output.
    Path("net.onnxtxt").write_text("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[2] x) => (float[1] y) <int64[1] last = {1}> { a = Relu(x)  y = Gather(a, last) }""")
    plugin = Path(fakenpu.path).parents[1] / "lib/libfakenpu_ort.so"
    campaign = ["fuzz", "--model", "net.onnxtxt", "--seed", 1, "--cases", 20, "--jobs", 1, "--ep-lib", plugin]
    fakenpu.run(*campaign, "--ep-option", "profile={ops: [Relu], precision: float16}", status=0)
    corrupt = "profile={ops: [Relu], faults: [{at: execute, kind: corrupt}]}"
    findings = fakenpu.json(*campaign, "--ep-option", corrupt, status=1)["findings"]
    assert [finding["property"] for finding in findings] == ["same-results"]


def test_a_profile_for_the_delegate_may_use_the_names_of_tflite(fakenpu, tmp_path):
    profile = tmp_path / "edge.yaml"
    profile.write_text("name: edge\nops: [CONV_2D]\n")
    assert "CONV_2D" in fakenpu.run("devices", profile, status=0).stdout
