"""A replay passes only what it tested."""

import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BUILD

VERDICTS = Path(__file__).parent / "verdicts"
BAD = '{ops: "*", faults: [{at: execute, kind: corrupt}]}'
HEADER = '<ir_version: 10, opset_import: ["" : 21]>'
CORRUPT = ("ops: [Relu]", "ops: [Relu], faults: [{at: execute, kind: corrupt}]")
OWN_BUFFER = ("    expect:", "    output_capacity: {y: 8}\n    expect:")  # which the ort target lacks


def provider(profile):
    return ["--ep-lib", BUILD / "lib/libfakenpu_ort.so", "--ep-option", f"profile={profile}"]


@pytest.mark.parametrize(
    ("name", "flags", "status", "words"),
    [
        ("must_run_on_provider", provider("{ops: [Neg]}"), 1, "prepare"),
        ("must_run_on_provider", provider("{ops: [Relu]}"), 0, "1 passed"),
        ("ort_placement_dropped", provider("{ops: [Neg]}"), 1, "took no node"),
        ("prepare_fails_no_expect", [], 1, "status: unsupported"),
        ("run_fails_no_expect", [], 1, "status: invalid_input"),
        ("run_expect_never_checked", [], 2, "can never be checked"),
        ("long_profile", [], 0, "1 passed"),
    ],
)
def test_replay(fakenpu, name, flags, status, words):
    result = fakenpu.run("replay", VERDICTS / f"{name}.yaml", *flags, status=status)
    assert words in result.stdout + result.stderr


@pytest.mark.parametrize("name", ["prepare_fails_no_expect", "run_fails_no_expect"])
def test_an_unexpected_failure_still_fails_once_shrunk(fakenpu, name):
    path = fakenpu.json("shrink", VERDICTS / f"{name}.yaml", "--out", "out", status=1)["scenario"]
    fakenpu.run("replay", path, status=1)


def reports(fakenpu, *words):
    text = fakenpu.run("replay", *words, "--junit", "report.xml", status=0).stdout
    [result] = fakenpu.json("replay", *words, status=0)["scenarios"]
    return text, result, ElementTree.parse("report.xml").findtext(".//system-out")


def test_expectations_left_unchecked_are_named(fakenpu, scenario):
    text, result, junit = reports(fakenpu, scenario(), "--target", "ort")
    assert result["unchecked"] == ["placement"]
    assert "not checked on this target: placement" in text
    assert "placement" in junit
    _, result, junit = reports(fakenpu, scenario())
    assert (result["unchecked"], result["unfired_faults"], junit) == ([], [], None)


def with_fault(scenario, fault, name="case.yaml"):
    return scenario(name, "ops: [Relu]", f"ops: [Relu], faults: [{{{fault}}}]")


def test_a_fault_that_never_fires_is_named_and_no_pass(fakenpu, scenario):
    path = with_fault(scenario, "at: execute, kind: error, call: 9")
    printed = fakenpu.run("replay", path, "--junit", "report.xml", status=2).stdout
    assert printed.endswith("0 skipped, 1 with errors\n")  # so ctest shows a failure
    [result] = fakenpu.json("replay", path, status=2)["scenarios"]
    [fault] = result["unfired_faults"]
    assert "call 9" in fault
    assert fault in printed
    assert fault in ElementTree.parse("report.xml").find(".//error").get("message")
    assert "never fired" in fakenpu.run("shrink", path, "--out", "out", status=2).stderr
    assert (
        "1 passed, 0 failed, 1 skipped"
        in fakenpu.run("replay", path, scenario("b.yaml"), "--target", "ort", status=0).stdout
    )


NO_FALLBACK = ("    expect:\n", "    expect:\n      fallbacks: 0\n")
NO_PLACEMENT = ("expect:\n  placement: {a: npu}\n", "")
NO_OUTPUTS = ("      outputs:\n        y: {shape: [1, 2], values: [-3, 0]}\n", "")


def test_a_fault_need_not_fire_if_the_file_would_notice_it(fakenpu, scenario):
    cases = [
        ("at: execute, kind: error, call: 9", NO_FALLBACK, True),
        ("at: execute, kind: error, call: 9", ("runs:", "finding: {property: no-leak}\nruns:"), True),
        ("at: execute, kind: slow, seconds: 1, call: 9", NO_FALLBACK, False),
        ("at: execute, kind: corrupt, op: Abs", ("", ""), True),
        ("at: execute, kind: corrupt, op: Abs", NO_OUTPUTS, False),
        ("at: compile, kind: error, op: Abs", ("", ""), True),
        ("at: compile, kind: error, op: Abs", NO_PLACEMENT, False),
    ]
    for i, (fault, (old, new), _) in enumerate(cases):
        path = with_fault(scenario, fault, f"all/{i}.yaml")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    results = fakenpu.json("replay", "all", status=2)["scenarios"]
    assert [result["passed"] for result in results] == [passes for _, _, passes in cases]
    assert all(result["unfired_faults"] and not result["findings"] for result in results)


@pytest.mark.parametrize(
    ("ops", "command", "status", "words"),
    [
        ("[Relu]", "replay", 1, "same-results"),
        ("[Relu]", "shrink --out out", 1, "same-results"),
        ("[Abs]", "replay", 2, "never fired"),
        ("[Abs]", "shrink --out out", 2, "never fired"),
        ("[Neg]", "replay", 2, "no output shows"),
        ("[Relu]", "explain", 2, "judges no results"),
        ("[Relu]", "compare", 2, "judges no results"),
    ],
)
def test_no_command_passes_a_corrupt_device(fakenpu, ops, command, status, words):
    graph = "g (float[2] x) => (float[2] y) { a = Neg(x)  none = Sub(a, a)  y = Relu(none) }"
    Path("case.yaml").write_text(f"fakenpu: 1\nmodel: |\n  {HEADER}\n  {graph}")
    Path("npu.yaml").write_text(BAD.replace('"*"', ops))
    result = fakenpu.run(*command.split(), "case.yaml", "--device", "npu.yaml", status=status)
    assert words in result.stdout + result.stderr


def test_a_result_that_depends_on_a_dropped_key_is_no_pass(fakenpu):
    graph = "g (float[1,1,2,2] x) => (float[1,1,1,1] y) { y = MaxPool<kernel_shape = [2, 2]>(x) }"
    start = f"fakenpu: 1\nmodel: |\n  {HEADER}\n  {graph}\ndevices: [{{name: npu, ops: [MaxPool], layout: nhwc"
    Path("a.yaml").write_text(start + "}]")
    Path("b.yaml").write_text(start + "}]\nexpect: {steps: {npu: 1, cpu: 0}}")
    Path("c.yaml").write_text(start + ", except_nhwc: [MaxPool]}]")
    values_only, plan, refused = fakenpu.json("replay", ".", status=2)["scenarios"]
    assert values_only["passed"]
    assert "npu.layout" in plan["error"]["message"]
    assert "npu.except_nhwc" in refused["error"]["message"]


@pytest.mark.parametrize(
    "change",
    [("Neg(a)", "Neg(b)", "invalid_model"), ("devices:", "options: {bounds: 'z[1]'}\ndevices:", "invalid_input")],
)
def test_what_is_expected_after_an_early_refusal_is_an_error(fakenpu, scenario, change):
    path = scenario("case.yaml", *change[:2])
    text = path.read_text().replace("placement: {a: npu}", f"status: {change[2]}")
    path.write_text(text)
    assert "can never be checked" in fakenpu.run("replay", path, status=2).stderr
    path.write_text(text.partition("    expect:")[0])
    fakenpu.run("replay", path, status=0)


@pytest.mark.parametrize(("heuristic", "offloaded"), [("greedy", True), ("cost", False)])
def test_a_replay_says_whether_a_device_executed(fakenpu, scenario, heuristic, offloaded):
    path = scenario("case.yaml", "ops: [Relu]", "ops: [Relu], cost: {launch: 1000}")
    [result] = fakenpu.json("replay", path, "--target", "ort", "--heuristic", heuristic, status=0)["scenarios"]
    assert (result["offloaded"], result["compared"], result["unjudged"]) == (offloaded, True, [])


def test_a_finding_of_a_provider_needs_a_provider(fakenpu):
    campaign = ["fuzz", "--seed", 1, "--cases", 50, "--jobs", 1, "--ops", "Neg", "--fail-fast", *provider(BAD)]
    [finding] = fakenpu.json(*campaign, status=1)["findings"]
    path = finding["scenario"]
    assert "provider: libfakenpu_ort.so" in Path(path).read_text()
    fakenpu.run("replay", path, *provider(BAD), status=1)
    fakenpu.run("replay", path, *provider('{ops: "*"}'), status=0)
    for command in ["replay"], ["replay", "--target", "native"], ["shrink", "--out", "out"], ["explain"]:
        assert "--ep-lib" in fakenpu.run(*command, path, status=2).stderr
    assert fakenpu.run("replay", path, status=2).stdout.endswith("0 passed, 0 failed, 1 skipped\n")


def test_a_result_shrunk_with_a_provider_needs_one_too(fakenpu, scenario):
    printed = fakenpu.run("shrink", scenario(), "--out", "out", *provider(BAD), status=1).stdout
    [command] = [line for line in printed.splitlines() if line.startswith("replay: ")]
    fakenpu.run(*shlex.split(command)[2:], status=1)
    fakenpu.run("replay", "out", status=2)


@pytest.mark.parametrize("command", ["replay", "replay --target native", "shrink --out out", "explain"])
def test_a_finding_of_a_users_target_needs_their_program(fakenpu, scenario, command):
    path = scenario("case.yaml", "devices:", "target: custom\ndevices:")
    assert "custom" in fakenpu.run(*command.split(), path, status=2).stderr


def test_skips_alone_are_no_pass(fakenpu, scenario):
    scenario("all/a.yaml", *OWN_BUFFER)
    result = fakenpu.run("replay", "all", "--target", "ort", status=2)
    assert result.stdout.endswith("0 passed, 0 failed, 1 skipped\n")  # ctest goes by this line
    assert "nothing was tested" in result.stderr
    scenario("all/b.yaml")
    assert fakenpu.run("replay", "all", "--target", "ort", status=0).stdout.endswith("1 passed, 0 failed, 1 skipped\n")


def test_a_file_that_its_own_target_skips_is_bad_input(fakenpu, scenario):
    path = scenario("all/a.yaml", *OWN_BUFFER)
    path.write_text(path.read_text() + "target: ort\n")
    scenario("all/b.yaml")
    assert fakenpu.run("replay", "all", status=2).stdout.endswith("1 passed, 0 failed, 1 skipped\n")


@pytest.mark.parametrize("command", ["replay", "shrink --out out", "explain"])
@pytest.mark.parametrize(
    ("flags", "idle"),
    [
        ("--optimize", "--optimize"),
        ("--ort-lib libonnxruntime.so", "--ort-lib"),
        ("--ep-lib mine.so --heuristic greedy", "--heuristic"),
        ("--target ort --heuristic-cmd false", "--heuristic-cmd"),
        ("--ep-lib mine.so --device nnapi", "--device"),
        ("--ep-lib mine.so --cpu-devices only", "--cpu-devices"),
    ],
)
def test_a_flag_without_effect_is_refused(fakenpu, scenario, command, flags, idle):
    assert f"error: {idle} " in fakenpu.run(*command.split(), scenario(), *flags.split(), status=2).stderr


@pytest.mark.parametrize(
    "words",
    [
        "explain --tolerance 1",
        "explain --known-faults",
        "replay --ep-lib mine.so --bounds x[1,2]",
        "shrink --out out --ep-lib mine.so --bounds x[1,2]",
        "shrink --out out --test-cmd false --device nnapi",
        "shrink --out out --test-cmd false --target ort",
    ],
)
def test_a_flag_without_effect_in_one_command_is_refused(fakenpu, scenario, words):
    assert "has no effect" in fakenpu.run(*words.split(), scenario(), status=2).stderr


def test_tolerance_holds_on_the_native_target(fakenpu, scenario):
    path = scenario("case.yaml", *CORRUPT)
    fakenpu.run("replay", path, status=1)
    fakenpu.run("replay", path, "--tolerance", "1000", status=0)


def test_bounds_size_the_default_run(fakenpu, scenario):
    path = scenario()
    path.write_text(path.read_text().partition("runs:")[0])
    fakenpu.run("replay", path, "--bounds", "x[5..8,2]", status=0)


@pytest.mark.parametrize("command", ["replay", "explain"])
def test_a_device_whose_nodes_are_all_misspelt_is_an_error(fakenpu, scenario, command):
    assert "did you mean" in fakenpu.run(command, scenario("a.yaml", "ops: [Relu]", "nodes: [aa]"), status=2).stderr


def test_a_command_is_run_on_a_scenario_without_runs(fakenpu, scenario):
    path = scenario()
    path.write_text(path.read_text().partition("runs:")[0] + "runs: []\n")
    fakenpu.run("shrink", path, "--out", "out", "--test-cmd", "false", status=1)


def test_a_saved_placement_replays(fakenpu, scenario):
    fakenpu.run("explain", VERDICTS / "run_fails_no_expect.yaml", "--save-scenario", "failing.yaml", status=0)
    fakenpu.run("replay", "failing.yaml", status=0)
    flaky = with_fault(scenario, "at: execute, kind: error, call: 1}, {at: execute, kind: dead, call: 9")
    for path in flaky, Path(__file__).parents[2] / "scenarios/faults/fallback_fails_too.yaml":
        fakenpu.run("explain", path, "--target", "native", "--save-scenario", "flaky.yaml", status=0)
        fakenpu.run("replay", "flaky.yaml", status=0)
    fakenpu.run("explain", scenario(), *provider("{ops: [Neg]}"), "--save-scenario", "mine.yaml", status=0)
    fakenpu.run("replay", "mine.yaml", *provider("{ops: [Neg]}"), status=0)
    fakenpu.run("replay", "mine.yaml", status=2)


def test_junit_has_only_what_the_xunit_schema_allows(fakenpu, scenario):
    fakenpu.run("replay", scenario(), scenario("b.yaml", *CORRUPT), "missing.yaml", "--junit", "r.xml", status=2)
    counts = {"name", "tests", "failures", "errors", "time"}
    allowed = {"testsuites": counts, "testsuite": counts | {"skipped"}, "testcase": {"name", "classname", "time"}}
    for element in ElementTree.parse("r.xml").iter():
        assert set(element.attrib) <= allowed.get(element.tag, {"message"})


def test_the_columns_of_devices_stay_apart(fakenpu):
    rows = [line.split()[:2] for line in fakenpu.run("devices", status=0).stdout.splitlines()[1:]]
    assert rows == [[device["name"], device["kind"]] for device in fakenpu.json("devices", status=0)["devices"]]


def test_a_long_line_of_explain_keeps_its_figures(fakenpu):
    a, b, c = (letter * 40 for letter in "abc")
    nodes = f"{a} = LogSoftmax(x)  {b} = HardSigmoid({a})  {c} = ThresholdedRelu({b})"
    Path("m.onnxtxt").write_text(f'<ir_version: 10, opset_import: ["" : 21]> g (float[64] x) => ({c}) {{ {nodes} }}')
    Path("npu.yaml").write_text('{name: an-npu-with-a-long-name, ops: "*"}')
    text = fakenpu.run("explain", "m.onnxtxt", "--device", "npu.yaml", status=0).stdout
    [step] = [line for line in text.splitlines() if line.startswith("  1  ")]
    assert "in 256 B      out 256 B" in step
    assert len(step) <= 120
