import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

WRONG_VALUE = ("[-3, 0]", "[-3, 1]")
WRONG_PLACEMENT = ("{a: npu}", "{y: npu}")
CORRUPT = ("ops: [Relu]", "ops: [Relu], faults: [{at: execute, kind: corrupt}]")


def with_heuristic(name):
    return "devices:", f"options: {{heuristic: {name}}}\ndevices:"


def test_a_right_scenario_passes(fakenpu, scenario):
    [result] = fakenpu.json("replay", scenario(), status=0)["scenarios"]
    assert (result["path"], result["passed"], result["skipped"], result["findings"]) == ("case.yaml", True, None, [])


@pytest.mark.parametrize(
    ("change", "broken"), [(CORRUPT, "same-results"), (WRONG_VALUE, "expect"), (WRONG_PLACEMENT, "expect")]
)
def test_a_wrong_scenario_fails(fakenpu, scenario, change, broken):
    [result] = fakenpu.json("replay", scenario("case.yaml", *change), status=1)["scenarios"]
    assert not result["passed"]
    assert result["findings"][0]["property"] == broken


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("ops:", "opps:"), 'case.yaml:9: unknown key "opps"'),
        (("fakenpu: 1", "fakenpu: 2"), "case.yaml:1:"),
        (("[3, -4]", "[3]"), "case.yaml:14:"),
        (("Neg(a)", "Neg(b)"), "case.yaml:"),
        (with_heuristic("gredy"), "gredy"),
    ],
)
def test_a_bad_file_gives_place_and_cause(fakenpu, scenario, change, message):
    assert message in fakenpu.run("replay", scenario("case.yaml", *change), status=2).stderr


def test_a_bad_file_hides_no_other_result(fakenpu, scenario):
    scenario("all/a.yaml", "ops:", "opps:")
    scenario("all/deep é/b & <c>.yml", *WRONG_VALUE)
    scenario("all/e.yaml")
    scenario("all/notes.txt")
    results = fakenpu.json("replay", "all", "missing.yaml", "--junit", "report.xml", status=2)["scenarios"]
    assert [(one["path"], one["passed"], "error" in one) for one in results] == [
        ("all/a.yaml", False, True),
        ("all/deep é/b & <c>.yml", False, False),
        ("all/e.yaml", True, False),
        ("missing.yaml", False, True),
    ]
    cases = list(ElementTree.parse("report.xml").iter("testcase"))
    assert [case.get("name") for case in cases] == [one["path"] for one in results]
    assert [[child.tag for child in case] for case in cases] == [["error"], ["failure"], [], ["error"]]


def test_junit_stays_valid_with_any_name(fakenpu, scenario):
    fakenpu.run("replay", scenario("\x1b\udcff.yaml"), "--junit", "report.xml", status=0)
    assert next(ElementTree.parse("report.xml").iter("testcase")).get("name") == r"\x1b\xff.yaml"


def test_an_empty_folder_is_an_error(fakenpu):
    Path("empty").mkdir()
    assert "no scenario files" in fakenpu.run("replay", "empty", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--heuristic", "greedy"]])
def test_a_users_heuristic_is_never_replaced(fakenpu, scenario, flags):
    path = scenario("case.yaml", *with_heuristic("external"))
    [result] = fakenpu.json("replay", path, *flags, status=2)["scenarios"]
    assert not result["passed"]
    assert "--heuristic-cmd" in result["skipped"]


def test_flags_override_the_file(fakenpu, scenario):
    assert "unsupported" in fakenpu.run("replay", scenario(), "--no-host-cpu", status=1).stdout


def test_on_another_target_only_outputs_are_expected(fakenpu, scenario):
    scenario("a.yaml", *WRONG_PLACEMENT)
    scenario("b.yaml", *WRONG_VALUE)
    results = fakenpu.json("replay", "a.yaml", "b.yaml", "--target", "ort", status=1)["scenarios"]
    assert [one["passed"] for one in results] == [True, False]
    assert results[0]["target"].startswith("ort 1.")


def test_a_profile_beside_its_scenario_is_skipped(fakenpu, scenario):
    scenario("all/a.yaml", "{name: npu, ops: [Relu]}", "{profile: npu.yaml}")
    Path("all/npu.yaml").write_text("ops: [Relu]")
    assert fakenpu.run("replay", "all", status=0).stdout.endswith("1 passed, 0 failed, 1 skipped\n")
    # ctest names each file, and goes by the last line.
    assert fakenpu.run("replay", "all/npu.yaml", status=2).stdout.endswith("0 passed, 0 failed, 1 skipped\n")
    Path("all/npu.yaml").write_text("opps: [Relu]")
    assert "2 with errors" in fakenpu.run("replay", "all", status=2).stdout


def test_a_pipe_in_a_folder_is_left_out_and_a_broken_link_is_not(fakenpu, scenario):
    scenario("all/a.yaml")
    os.mkfifo("all/b.yaml")
    os.symlink("nowhere", "all/c.yaml")
    result = fakenpu.run("replay", "all", status=2, timeout=120)
    assert result.stdout.endswith("1 passed, 0 failed, 0 skipped, 1 with errors\n")


def test_a_linked_folder_is_replayed_but_not_in_a_circle(fakenpu, scenario):
    scenario("all/a.yaml")
    scenario("shared/b.yaml", *WRONG_VALUE)
    os.symlink("../shared", "all/more")
    os.symlink("../all", "shared/back")
    results = fakenpu.json("replay", "all", status=1)["scenarios"]
    assert [one["path"] for one in results] == ["all/a.yaml", "all/more/b.yaml"]


def test_the_printed_command_works_when_the_folder_starts_with_a_dash(fakenpu, scenario):
    printed = fakenpu.run("shrink", scenario("case.yaml", *CORRUPT), "--out=-x", status=1).stdout
    [command] = [line for line in printed.splitlines() if line.startswith("replay: ")]
    assert "same-results" in fakenpu.run(*shlex.split(command)[2:], status=1).stdout


def test_a_file_of_the_wrong_kind_is_named_as_such(fakenpu, scenario):
    Path("m.onnx").write_bytes(b"\x08\x0a")
    assert "replay takes scenarios" in fakenpu.run("replay", "m.onnx", status=2).stderr
    assert "must end in .yaml" in fakenpu.run("explain", scenario("bug.txt"), status=2).stderr


@pytest.mark.parametrize("command", ["replay", "explain"])
def test_a_node_that_the_model_lacks_gets_a_warning(fakenpu, scenario, command):
    assert fakenpu.run(command, scenario("a.yaml", "ops: [Relu]", "nodes: [a]"), status=0).stderr == ""
    warning = fakenpu.run(command, scenario("a.yaml", "ops: [Relu]", "nodes: [a, yy]"), status=0).stderr
    assert 'lists "yy", which is no node of the model (did you mean "y"?)' in warning


def test_a_file_whose_inputs_are_refused_needs_that_status(fakenpu, scenario):
    path = scenario("case.yaml", "x: {shape: [1, 2]", "x: {shape: [2]")
    run = path.read_text().partition("    expect:")[0]
    path.write_text(run)
    assert "status: invalid_input" in fakenpu.run("replay", path, status=1).stdout
    path.write_text(run + "    expect: {status: invalid_input}")
    assert fakenpu.run("replay", path, status=0).stderr == ""
