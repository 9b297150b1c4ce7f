"""A campaign passes only if it tested something, and reports each root cause once."""

import json
import platform
import re
import shlex
import signal
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BUILD

VERDICTS = Path(__file__).parent / "verdicts"
FUZZ = ["fuzz", "--seed", 1, "--jobs", 1]
CORRUPT = "{at: execute, kind: corrupt}"
HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'

HEURISTIC = """
import json, sys, time
{start}
for count, line in enumerate(sys.stdin):
    nodes = json.loads(line)["nodes"]
    {each}
    groups = [dict(device=node["devices"][0], nodes=[i]) for i, node in enumerate(nodes)]
    print(json.dumps(dict(groups=groups)), flush=True)
"""


def provider(profile):
    return ["--ep-lib", BUILD / "lib/libfakenpu_ort.so", "--ep-option", f"profile={profile}"]


def corrupting(*ops):
    faults = ", ".join(f"{{at: execute, kind: corrupt, op: {op}}}" for op in ops)
    Path("npu.yaml").write_text(f"{{name: npu, ops: '*', faults: [{faults}]}}")
    return ["--device", "npu.yaml"]


def heuristic(start="", each=""):
    Path("mine.py").write_text(HEURISTIC.format(start=start, each=each))
    return ["--heuristic-cmd", f"exec {shlex.quote(sys.executable)} -S mine.py"]


def junit_messages(tag):
    return [element.get("message") for element in ElementTree.parse("report.xml").iter(tag)]


def needs(report):
    return sorted(finding["needs"] for finding in report["findings"])


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (["--model", VERDICTS / "model_never_runs.yaml"], "on the host CPU alone, run 1 ends with"),
        (provider("{ops: [DFT]}"), "nothing was offloaded"),
        (
            ["--device", "nnapi", "--cpu-devices", "only", "--no-host-cpu", "--heuristic-cmd", "false"],
            "nothing was off",
        ),
        (["--device-count", "0..0"], "nothing was offloaded"),
        (["--shard", "30/40"], "shard 30/40 gets none"),
    ],
)
def test_a_campaign_that_tested_nothing_says_why(fakenpu, flags, why):
    result = fakenpu.run(*FUZZ, "--cases", 20, "--junit", "report.xml", *flags, status=2)
    assert why in result.stderr
    assert "no findings" not in result.stdout
    [message] = junit_messages("error")
    assert message in result.stderr


def test_a_campaign_names_the_faults_that_never_fired_and_needs_one_to_fire(fakenpu):
    flags = [*FUZZ, "--cases", 20, "--ops", "Neg", *corrupting("Det")]
    assert "no fault of the given devices fired" in fakenpu.run(*flags, status=2).stderr
    Path("npu.yaml").write_text(Path("npu.yaml").read_text().replace("}]", "}, {at: execute, kind: error, call: 2}]"))
    assert fakenpu.json(*flags, status=0)["unfired_faults"] == ['corrupt at execute of Det on "npu"']


def around(graph):
    Path("model.onnxtxt").write_text(HEADER + graph)
    return [*FUZZ, "--cases", 30, "--model", "model.onnxtxt"]


def test_a_corruption_that_no_output_can_show_is_no_pass(fakenpu):
    graph = "g (float[N] x) => (float[N] y, float[N] z) { a = Neg(x) r = RandomNormalLike(x) y = Add(a, r) z = Abs(x) }"
    Path("npu.yaml").write_text(f"{{name: npu, ops: [Neg], faults: [{CORRUPT}]}}")
    result = fakenpu.run(*around(graph), "--device", "npu.yaml", status=2)
    assert "but no output showed its wrong value" in result.stderr


def test_outputs_that_are_always_nan_are_not_compared(fakenpu):
    result = fakenpu.run(*around("g (float[N] x) => (float[N] y) { a = Exp(x) b = Neg(a) y = Sqrt(b) }"), status=2)
    assert "no values were compared" in result.stderr
    assert 'node "y" (Sqrt): it gives NaN' in result.stderr


def test_a_campaign_names_what_no_case_tested(fakenpu):
    graph = """g (float[2] x) => (float[2] y, float[2] r) <float large = {100}> {
      r = RandomNormalLike(x)  most = ReduceMax<keepdims = 0>(x)  c = Greater(most, large)
      y = If(c) <then_branch = t () => (float[2] a) { a = Abs(x) }, else_branch = e () => (float[2] b) { b = Neg(x) }>
    }"""
    assert fakenpu.json(*around(graph), status=0)["untested"] == ['output "r"', 'then_branch of "y"']
    Path("npu.yaml").write_text("{name: npu, ops: [Relu, DFT]}")
    assert fakenpu.json(*FUZZ, "--cases", 30, "--device", "npu.yaml", status=0)["untested"] == ["DFT"]


@pytest.mark.parametrize("last", ["y = Cast<to = 6>(l)", "y = ReduceMax(l)", "y = MaxPool<kernel_shape = [2]>(l)"])
def test_what_onnx_leaves_undefined_is_no_finding_and_no_pass(fakenpu, last):
    output = "int32" if "Cast" in last else "float"
    graph = f"g (float[1,1,8] x) => ({output}[1,1,?] y, float[1,1,8] s) {{ s = Sin(x) n = Neg(s) l = Log(n) {last} }}"
    assert 'correct kernels can differ on node "y"' in fakenpu.run(*around(graph), "--target", "ort", status=2).stderr


def provider(profile):
    return ["--ep-lib", BUILD / "lib/libfakenpu_ort.so", "--ep-option", f"profile={profile}"]


def test_the_body_of_a_scan_counts_as_far_as_a_provider_ran_it(fakenpu):
    graph = """g (float[3,2] x) => (float[3,2] y) {
      s = Scan(x) <num_scan_inputs = 1, body = b (float[2] row) => (float[2] minus) { minus = Neg(row) }>
      y = Relu(s)
    }"""
    assert fakenpu.json(*around(graph), *provider("{ops: [Neg]}"), "--known-faults", status=0)["offloaded"] > 20
    # Cases steer round a known fault here, by leaving the Scan out.
    assert fakenpu.json(*around(graph), *provider("{ops: '*'}"), status=0)["untested"] == ['body of "s"']


def test_a_provider_does_not_pass_on_outputs_that_cannot_be_compared(fakenpu):
    graph = "g (float[2] x) => (float[2] y) { a = Neg(x)  r = RandomNormalLike(x)  y = Add(a, r) }"
    Path("case.yaml").write_text(json.dumps({"fakenpu": 1, "model": HEADER + graph, "devices": []}))
    result = fakenpu.run("replay", "case.yaml", *provider(f"{{ops: [Neg], faults: [{CORRUPT}]}}"), status=2)
    assert "no output could be compared" in result.stdout


def test_a_crash_on_an_input_that_is_invalid_for_the_model_is_no_finding(fakenpu):
    graph = "g (uint8[1] a, uint8[1] b) => (uint8[1] y) <uint8 half = {2}> { d = Div(b, half) y = Mod(a, d) }"
    reasons = fakenpu.json(*around(graph), "--target", "ort", status=0)["skip_reasons"]
    assert platform.machine() != "x86_64" or any("the model is undefined" in reason for reason in reasons)


def test_compare_ignores_no_flag_in_silence(fakenpu, scenario):
    assert fakenpu.run("compare", scenario(), "--jobs", 1, status=0).stderr == ""
    for flag in "--jobs", "--seed", "--cases", "--time":
        assert f"{flag} has no effect" in fakenpu.run("compare", scenario(), flag, 2, status=0).stderr
    for flag, value in ("--nodes", 2), ("--ops", "Neg"), ("--device-count", 2):
        assert f"{flag} has no effect" in fakenpu.run("compare", scenario(), flag, value, status=2).stderr


def test_the_counts_are_those_of_the_cases(fakenpu):
    Path("model.onnxtxt").write_text(HEADER + "g (float[2] x) => (float[2] y) { a = Relu(x) b = Relu(a) y = Neg(b) }")
    Path("npu.yaml").write_text("{name: npu, ops: [Relu]}")
    flags = ["fuzz", "--seed", 1, "--cases", 100, "--model", "model.onnxtxt", "--device", "npu.yaml"]
    report = fakenpu.json(*flags, "--jobs", 1, "--junit", "report.xml", status=0)
    assert 0 < report["offloaded"] <= 100
    assert 0 < report["compared"] <= 100
    assert report["operators"] == {"Relu": 2 * report["offloaded"]}
    assert report["unjudged"] == []
    assert f"{report['offloaded']}  offloaded" in Path("report.xml").read_text()
    shared = fakenpu.json(*flags, "--jobs", 3, status=0)
    assert all(shared[key] == report[key] for key in ("offloaded", "compared", "operators"))
    assert f"Relu {2 * report['offloaded']}\n" in fakenpu.run(*flags, status=0).stdout


def test_properties_that_a_provider_cannot_show_are_named(fakenpu):
    report = fakenpu.json(*FUZZ, "--cases", 40, *provider("{ops: '*'}"), "--junit", "report.xml", status=0)
    assert "driver-contract" in report["unjudged"]
    assert not {"same-results", "valid-plan"} & set(report["unjudged"])
    assert len(junit_messages("skipped")) == len(report["unjudged"])


def test_a_run_of_the_model_that_always_fails_is_named(fakenpu, scenario):
    both = scenario("case.yaml", "runs:\n", "runs:\n  - inputs: {x: {shape: [2], values: [1, 2]}}\n")
    assert "run 1 ends with invalid_input" in fakenpu.run(*FUZZ, "--cases", 30, "--model", both, status=0).stderr
    assert fakenpu.run(*FUZZ, "--cases", 30, "--model", scenario(), status=0).stderr == ""


@pytest.mark.parametrize("flags", [["--ops", "Neg"], ["--nodes", "1..2"]])
def test_flags_that_a_model_leaves_without_effect_are_refused(fakenpu, scenario, flags):
    assert flags[0] in fakenpu.run(*FUZZ, "--model", scenario(), *flags, status=2).stderr


def test_an_interrupted_campaign_is_an_error_in_junit(fakenpu):
    flags = heuristic(each='count == 50 and open("running", "w")')
    command = fakenpu.start(*FUZZ, "--time", "1h", "--junit", "report.xml", "--json", *flags)
    while not Path("running").exists():
        assert command.poll() is None
        time.sleep(0.02)
    command.send_signal(signal.SIGINT)
    assert json.loads(command.communicate()[0])["interrupted"]
    [message] = junit_messages("error")
    assert message.startswith("interrupted")


def test_compare_needs_some_offload_and_two_heuristics(fakenpu):
    Path("npu.yaml").write_text("{name: npu, ops: [DFT]}")
    flags = ["compare", "--seed", 1, "--cases", 5, "--threshold", "0%"]
    assert "nothing was offloaded" in fakenpu.run(*flags, "--device", "npu.yaml", status=2).stderr
    assert "two heuristics" in fakenpu.run(*flags, "--heuristic", "fewest-steps", status=2).stderr


def test_a_provider_with_two_bugs_gives_two_findings(fakenpu):
    flags = provider(f"{{ops: [Neg, Tile], faults: [{CORRUPT}]}}")
    report = fakenpu.json(*FUZZ, "--cases", 60, "--ops", "Neg,Tile,Add,NonZero", *flags, status=1)
    assert needs(report) == [["Neg"], ["Tile"]]
    for finding in report["findings"]:
        assert finding["needs"][0] + "(" in Path(finding["scenario"]).read_text().replace(" (", "(")


@pytest.mark.parametrize("ops", [["Neg", "Tile"], ["Add", "Relu", "Transpose"]])
def test_each_corrupt_operator_is_a_finding_whatever_the_jobs(fakenpu, ops):
    flags = ["fuzz", "--seed", 1, "--cases", 300, *corrupting(*ops)]
    alone, shared = (fakenpu.json(*flags, "--jobs", jobs, status=1) for jobs in (1, 3))
    assert needs(alone) == [[op] for op in ops]
    for report in alone, shared:
        for finding in report["findings"]:
            del finding["cpu_seconds"]
    assert alone["findings"] == shared["findings"]


def test_two_bugs_that_every_case_has_are_told_apart(fakenpu):
    Path("model.onnxtxt").write_text(HEADER + "g (float[2,3] x) => (float[3,2] y) { a = Neg(x) y = Transpose(a) }")
    report = fakenpu.json(*FUZZ, "--cases", 20, "--model", "model.onnxtxt", *corrupting("Neg", "Transpose"), status=1)
    assert needs(report) == [["Neg"], ["Transpose"]]


def test_a_wrong_shape_that_follows_from_a_wrong_value_is_no_second_finding(fakenpu):
    graph = "g (float[4] x) => (int64[1,N] y) { a = Sub(x, x) b = Neg(a) y = NonZero(b) }"
    Path("model.onnxtxt").write_text(HEADER + graph)
    flags = provider(f"{{ops: [Neg], faults: [{CORRUPT}]}}")
    [finding] = fakenpu.json(*FUZZ, "--cases", 10, "--model", "model.onnxtxt", *flags, status=1)["findings"]
    assert (finding["rule"], finding["needs"], finding["nodes"]) == ("values", ["Neg"], 1)


def test_two_crashes_are_told_apart(fakenpu):
    flags = heuristic(each='{"Tile", "Neg"} & {node["op"] for node in nodes} and sys.exit(3)')
    report = fakenpu.json(*FUZZ, "--cases", 20, "--ops", "Neg,Tile,Add", "--nodes", "1..3", *flags, status=1)
    assert needs(report) == [["Neg"], ["Tile"]]


def test_a_bad_plan_of_several_nodes_is_one_finding_whatever_its_operators(fakenpu):
    flags = heuristic(each='nodes[1:] and {"Tile", "Neg"} & {n["op"] for n in nodes} and nodes.append(nodes[0])')
    report = fakenpu.json(*FUZZ, "--cases", 20, "--ops", "Neg,Tile,Add", "--nodes", "2..3", *flags, status=1)
    assert [finding["nodes"] for finding in report["findings"]] == [2]


def test_one_bug_that_shows_with_any_operator_is_one_finding(fakenpu):
    Path("npu.yaml").write_text(f"{{name: npu, ops: '*', faults: [{CORRUPT}]}}")
    for flags in ["--device", "npu.yaml"], provider(f"{{ops: '*', faults: [{CORRUPT}]}}"):
        report = fakenpu.json(*FUZZ, "--cases", 60, *flags, status=1)
        assert needs(report) == [[]]
        assert report["findings"][0]["cases"] > 10


@pytest.mark.parametrize("each", ["count == 1 and sys.exit(3)", "count == 7 and sys.exit(0)"])
def test_a_heuristic_that_exits_is_not_also_called_non_deterministic(fakenpu, each):
    report = fakenpu.json(*FUZZ, "--cases", 20, *heuristic(each=each), status=1)
    assert [finding["property"] for finding in report["findings"]] == ["no-crash"]


@pytest.mark.parametrize("start", ["time.sleep(1)", "while time.process_time() < 1: pass"])
def test_a_slow_start_is_no_hang(fakenpu, scenario, start):
    flags = ["--case-timeout", "300ms", *heuristic(start)]
    assert fakenpu.json(*FUZZ, "--cases", 20, *flags, status=0)["cases"] == 20
    fakenpu.run("replay", scenario(), *flags, status=0)
    fakenpu.run("compare", scenario(), *flags, status=0)


def test_a_hang_in_the_first_case_is_found_after_a_slow_start(fakenpu, scenario):
    flags = heuristic("time.sleep(0.5)", "len(nodes) > 1 and time.sleep(600)")
    [replayed] = fakenpu.json("replay", scenario(), "--case-timeout", "300ms", *flags, status=1)["scenarios"]
    assert replayed["findings"][0]["message"] == "no answer within 0.3 s (--case-timeout)"


def test_a_start_that_never_ends_is_a_hang(fakenpu):
    flags = ["--case-timeout", "100ms", "--start-timeout", "300ms", *heuristic("time.sleep(600)")]
    [finding] = fakenpu.json(*FUZZ, "--cases", 3, *flags, status=1)["findings"]
    assert (finding["property"], finding["case"], finding["nodes"]) == ("no-hang", 0, 1)
    assert "--start-timeout" in finding["message"]


def test_the_memory_limit_holds_while_another_finding_is_shrunk(fakenpu):
    """The first copy of the heuristic grows only once a second has started, which then waits for the first to end."""
    start = """
import fcntl, os
is_first = not os.path.exists("lock")
if not is_first: open("shrinking", "w")
fcntl.flock(lock := open("lock", "a"), fcntl.LOCK_EX if is_first else fcntl.LOCK_SH)
def hog():
    while not os.path.exists("shrinking"): time.sleep(0.01)
    blocks = []
    while len(blocks) < 40:
        blocks.append(b"x" * (10 << 20))
        print(len(blocks) * 10, file=open("megabytes", "a"))
        time.sleep(0.01)
    sys.exit()
"""
    flags = heuristic(start, "is_first and count == 5 and hog()")
    limits = ["--case-memory", 150, "--nodes", "1..1", "--ops", "Neg"]
    report = fakenpu.json(*FUZZ, "--cases", 10, *limits, *corrupting("Neg"), *flags, status=1)
    assert any(re.search("more than 150 MB", finding["message"]) for finding in report["findings"])
    assert int(Path("megabytes").read_text().split()[-1]) < 250
