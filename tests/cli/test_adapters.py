"""--target-cmd: the toy runtime, the protocol, and adapters that misbehave."""

import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

TOY = shlex.join([sys.executable, str(Path(__file__).parents[2] / "examples/runtime/toy.py")])
HELLO = {"protocol": 1, "name": "mine", "traits": {}}
Y = {"dtype": "float32", "shape": [1, 2], "data": "AABAwAAAAIA="}  # -3 and -0, as the fixture's scenario expects
STEPS = [{"device": "npu", "nodes": ["a"]}, {"device": "cpu", "nodes": ["y"]}]
REPLY = {"prepare": {}, "steps": STEPS, "runs": [{"outputs": [Y]}]}


def say(message):
    return "echo " + shlex.quote(json.dumps(message))


def shell_adapter(answer, hello=HELLO):
    return f"read -r line; {say(hello)}; while read -r line; do {answer}; done"


def python_adapter(code, arguments="traits={}"):
    """`code` defines `prepare`, and may replace `run`, which is right for the fixture's scenario."""
    head = """\
        from fakenpu.adapter import *
        def run(session, inputs):
            return [Tensor.of("float32", inputs["x"].shape, [-max(x, 0.0) for x in inputs["x"].values()])]
        def steps(session):
            return [Step("npu", ["a"]), Step("cpu", ["y"])]
    """
    tail = f"serve('mine', '2', prepare, run, steps, {arguments})"
    Path("adapter.py").write_text("\n".join([textwrap.dedent(head), textwrap.dedent(code), tail]))
    return shlex.join([sys.executable, "adapter.py"])


def findings_of(fakenpu, path, command, *flags):
    report = fakenpu.json("replay", path, "--target-cmd", command, *flags, status=1)
    return report["scenarios"][0]["findings"]


def test_the_toy_holds_every_property(fakenpu):
    report = fakenpu.json("fuzz", "--target-cmd", TOY, "--seed", 1, "--cases", 300, "--jobs", 1, status=0)
    assert report["skipped"] <= 30
    assert report["offloaded"] >= 150


@pytest.mark.parametrize("bug", ["lost-output", "stale-shape", "swapped-input", "missed-bound"])
def test_a_bug_in_the_toy_is_found_and_replays_with_the_printed_command(fakenpu, bug):
    flags = ["--seed", 1, "--cases", 3000, "--jobs", 1, "--fail-fast"]
    printed = fakenpu.run("fuzz", "--target-cmd", f"{TOY} {bug}", *flags, status=1).stdout
    (saved,) = Path("findings").glob("*.yaml")
    assert "toy.py" not in saved.read_text().split("model:")[1]
    assert len(re.findall(r" = \w+\(", saved.read_text())) <= 5
    replay = re.search(r"replay: (.*)", printed)[1]
    assert subprocess.run(replay, shell=True, capture_output=True).returncode == 1
    fakenpu.run("replay", saved, "--target-cmd", TOY, status=0)
    for flags in [[], ["--target", "native"]]:
        refused = fakenpu.run("replay", saved, *flags, status=2)
        assert "give its program with --target-cmd" in refused.stdout + refused.stderr


def test_shrink_and_explain(fakenpu, scenario):
    path = scenario(old="(float[N,2] y)", new="(float[N,2] y, float[N,2] a)")
    Path("all.yaml").write_text('{name: npu, ops: "*"}')
    flags = ["--target-cmd", f"{TOY} lost-output", "--device", "all.yaml"]
    assert fakenpu.json("shrink", path, "--out", "small", *flags, status=1)["findings"][0]["rule"] == "missing"
    explained = fakenpu.json("explain", path, "--target-cmd", TOY, status=0)
    assert [(step["device"], step["nodes"]) for step in explained["steps"]] == [("npu", ["a"]), ("cpu", ["y"])]


@pytest.mark.parametrize("line", ["target: touch ran", "target: command\ncommand: touch ran", "python: ./ran"])
def test_a_scenario_cannot_name_a_command(fakenpu, scenario, line):
    fakenpu.run("replay", scenario(old="devices:", new=line + "\ndevices:"), status=2)
    assert not Path("ran").exists()


def test_an_adapter_needs_no_python(fakenpu, scenario):
    fakenpu.run("replay", scenario(), "--target-cmd", shell_adapter(say(REPLY)), status=0)


@pytest.mark.parametrize(
    "command, cause",
    [
        ("echo no such module >&2; exit 3", "exited with status 3 without an answer\nits standard error:\nno such mod"),
        ("echo Welcome", "exited with status 0 without an answer, and printed: Welcome"),
        ("echo {oops}; sleep 9", "it is not JSON: {oops}"),
        (shell_adapter(":", HELLO | {"traits": {"operators": ["Rellu"]}}), 'did you mean "Relu"'),
        (shell_adapter(":", HELLO | {"traits": {"operators": []}}), "must not be empty"),
        (shell_adapter(":", HELLO | {"traits": {"step_rules": True}}), 'needs "devices": "fakes"'),
        (shell_adapter(":", HELLO | {"protocol": 2}), '"protocol" is 2, but this fakenpu speaks version 1'),
        (shell_adapter(":", {"protocol": 1, "name": "mine"}), 'lacks "traits"'),
        (shell_adapter(":", HELLO | {"traits": {"bound": "by_runtime"}}), 'did you mean "bounds"'),
        (shell_adapter(":", HELLO | {"traits": {"dtypes": ["float"]}}), '"traits.dtypes[0]" cannot be "float"'),
        ("./absent", "does not exist"),
    ],
)
def test_a_bad_start_is_bad_usage(fakenpu, command, cause):
    assert cause in fakenpu.run("fuzz", "--target-cmd", command, "--jobs", 1, status=2).stderr


def with_output(**changes):
    return say(REPLY | {"runs": [{"outputs": [Y | changes]}]})


@pytest.mark.parametrize(
    "answer, broken, cause",
    [
        (
            "echo last words >&2; kill -SEGV $$",
            "no-crash",
            "died of SIGSEGV without an answer\nits standard error:\nlast",
        ),
        ("sleep 9", "no-hang", "no answer within"),
        ("echo ready", "valid-observation", "it is not JSON: ready"),
        ("cat /dev/zero", "valid-observation", "wrote more than"),
        (say({"runs": []}), "valid-observation", 'lacks "prepare"'),
        (say({"prepare": {}}), "valid-observation", "reports 0 runs, expected 1"),
        (say(REPLY | {"runs": [{"outputs": []}]}), "valid-observation", "gives 0 outputs"),
        (with_output(shape=[1 << 62, 4]), "valid-observation", "has 8 bytes, which do not fit"),
        (with_output(shape=[-1]), "valid-observation", "must be a whole number from 0"),
        (with_output(shape=[1] * 40), "valid-observation", "more than 32 axes"),
        (with_output(data="!!!!"), "valid-observation", "must be Base64"),
        (with_output(dtype="string"), "valid-observation", "must be a type of numbers"),
        (say(REPLY | {"steps": [{"device": "tpu", "nodes": ["a"]}]}), "valid-observation", "none of the request's"),
        (say(REPLY | {"steps": [{"device": "npu", "nodes": ["b"]}]}), "valid-observation", "is no node of the model"),
        (say(REPLY | {"steps": STEPS[::-1]}), "valid-plan", "but reads"),
        (with_output(data="AAAAAAAAAAA="), "same-results", "expected -3"),
        (say({"prepare": {"error": {"status": "unsupported", "message": "no"}}}), "expected-status", "without cause"),
    ],
)
def test_a_bad_answer_is_a_finding(fakenpu, scenario, answer, broken, cause):
    flags = ["--case-timeout", "0.3", "--start-timeout", "0.1"] if broken == "no-hang" else []
    finding = findings_of(fakenpu, scenario(), shell_adapter(answer), *flags)[0]
    assert finding["property"] == broken
    assert cause in finding["message"]


def test_a_node_may_not_go_to_a_device_that_refuses_its_type(fakenpu, scenario):
    path = scenario(old="ops: [Relu]", new="ops: [Relu], dtypes: [int8]")
    assert findings_of(fakenpu, path, shell_adapter(say(REPLY)))[0]["rule"] == "unclaimed node"


def test_it_starts_again_after_a_crash(fakenpu, scenario):
    adapter = shell_adapter(f"[ -e crashed ] || {{ touch crashed; exit 1; }}; {say(REPLY)}")
    report = fakenpu.run(
        "replay", scenario("a.yaml"), scenario("b.yaml"), "--target-cmd", adapter, "--jobs", 1, status=1
    )
    assert "1 passed, 1 failed" in report.stdout


def test_a_slow_restart_within_a_case_is_no_hang(fakenpu, scenario):
    listed = [{"id": "old", "signs": [{"property": "no-crash", "message": ["status 7"]}]}]
    answer = f"""case $line in *'"avoid":[]'*) exit 7;; *) {say(REPLY)};; esac"""
    adapter = "sleep 0.8; " + shell_adapter(answer, HELLO | {"known_faults": listed})
    flags = ["--target-cmd", adapter, "--case-timeout", "0.4", "--start-timeout", "0.1"]
    assert fakenpu.json("replay", scenario(), *flags, status=0)["scenarios"][0]["known_faults"] == ["old"]


def test_explain_needs_steps(fakenpu, scenario):
    flags = ["--target-cmd", shell_adapter(say({"prepare": {}})), "--min-offload", 100]
    assert "reports no steps" in fakenpu.run("explain", scenario(), *flags, status=2).stderr


def test_what_a_library_prints_is_no_reply(fakenpu, scenario):
    code = """
        import os
        os.write(1, b"Welcome\\nloading...")
        def prepare(request): print("{}"); os.write(1, b"{}\\n")
    """
    fakenpu.run("replay", scenario(), "--target-cmd", python_adapter(code), status=0)


@pytest.mark.parametrize(
    "returned, cause",
    [
        ("inputs['x']", "must return a list of the model's outputs, not a Tensor"),
        ("inputs", "not a dict"),
        ("[[1.0, 2.0]]", "an output must be a Tensor"),
        ("(1 / 0 for _ in inputs)", "division by zero [rule: ZeroDivisionError in"),
    ],
)
def test_a_slip_in_what_run_returns_is_named(fakenpu, scenario, returned, cause):
    adapter = python_adapter(f"def prepare(request): pass\ndef run(session, inputs): return {returned}")
    assert cause in findings_of(fakenpu, scenario(), adapter)[0]["message"]


@pytest.mark.parametrize("is_wrong, same", [("True", True), ("not control", False)])
def test_a_control_run_tells_a_wrong_kernel_from_a_wrong_cut(fakenpu, scenario, is_wrong, same):
    code = f"""
        def prepare(request): return request.control
        def run(control, inputs): return [Tensor.of("float32", [1, 2], [-3 + ({is_wrong}), 0])]
    """
    finding = findings_of(fakenpu, scenario(), python_adapter(code))[0]
    assert finding["property"] == "same-results"
    assert ("the same without devices" in finding["message"]) == same


def test_a_bad_reply_to_a_control_run_is_no_gap(fakenpu, scenario):
    failure = say({"prepare": {"error": {"status": "unsupported", "message": "no"}}})
    answer = f"""case $line in *'"control":true'*) echo oops;; *) {failure};; esac"""
    adapter = shell_adapter(answer, HELLO | {"traits": {"has_cpu_gaps": True}})
    assert findings_of(fakenpu, scenario(), adapter)[0]["property"] == "valid-observation"


def test_a_runtime_that_offloads_nothing_does_not_pass(fakenpu, scenario):
    Path("lazy.py").write_text(Path(shlex.split(TOY)[1]).read_text().replace("str(part.nodes[0].device)", '"cpu"'))
    flags = ["--target-cmd", shlex.join([sys.executable, "lazy.py"])]
    assert "expects work on a device" in fakenpu.run("replay", scenario(), *flags, status=2).stdout
    assert "nothing was offloaded" in fakenpu.run("fuzz", *flags, "--cases", 20, "--jobs", 1, status=2).stderr


def test_a_runtime_that_reports_no_steps_does_not_pass(fakenpu, scenario):
    Path("mute.py").write_text(Path(shlex.split(TOY)[1]).read_text().replace(", Session.steps", ""))
    flags = ["--target-cmd", shlex.join([sys.executable, "mute.py"]), "--jobs", 1]
    assert "reports no steps" in fakenpu.run("replay", scenario(), *flags, status=2).stdout
    assert "reports no steps" in fakenpu.run("fuzz", *flags, "--seed", 1, "--cases", 20, status=2).stderr


CHAIN = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y, float[2] z) { a = Relu(x) y = Neg(x) z = Relu(a) }
devices:
  - {name: npu, ops: [Relu], RULE}
"""


def test_claims_leave_out_what_a_rule_about_steps_gives_up(fakenpu):
    Path("case.yaml").write_text(CHAIN.replace("RULE", "min_partition_nodes: 3"))
    assert [
        step["device"] for step in fakenpu.json("explain", "case.yaml", "--target-cmd", TOY, status=0)["steps"]
    ] == ["cpu"]


# One step could hold both Relu nodes, but the toy joins only neighbours.
@pytest.mark.parametrize(
    "rule, status",
    [
        ("max_partitions: 1", 2),
        ("max_partitions: 2", 0),
        ("min_partition_nodes: 2", 2),
        ("not_alone: [Relu]", 2),
        ("not_alone: [Neg]", 0),
        ("constant_partitions: false", 0),
        ("boundary_dtypes: [float32]", 0),
    ],
)
def test_steps_against_a_rule_are_no_pass(fakenpu, rule, status):
    Path("case.yaml").write_text(CHAIN.replace("RULE", rule))
    printed = fakenpu.run("replay", "case.yaml", "--target-cmd", TOY, status=status).stdout
    assert ("rules about whole steps" in printed) == (status == 2)


@pytest.mark.parametrize("rule, source", [("constant_partitions: false", "c"), ("boundary_dtypes: [float32]", "x")])
def test_a_boundary_against_a_rule_is_no_pass(fakenpu, rule, source):
    rest = f"(float[2] z) <float[2] c = {{1, 2}}> {{ a = Cast<to = 7>({source}) b = Cast<to = 1>(a) z = Add(b, x) }}"
    Path("case.yaml").write_text(re.sub(r"\(float\[2\] y.*", rest, CHAIN).replace("[Relu], RULE", f'"*", {rule}'))
    code = """
        def prepare(request): pass
        def steps(session): return [Step("npu", ["a"]), Step("npu", ["b", "z"])]
    """
    assert (
        "rules about whole steps"
        in fakenpu.run("replay", "case.yaml", "--target-cmd", python_adapter(code), status=2).stdout
    )


def test_a_skip_is_no_pass(fakenpu, scenario):
    adapter = python_adapter("def prepare(request): raise Skip('it is Friday')")
    assert "it is Friday" in fakenpu.run("replay", scenario(), "--target-cmd", adapter, status=2).stdout


def test_a_type_that_python_lacks_is_no_fault_of_the_runtime(fakenpu, scenario):
    adapter = python_adapter("def prepare(request): Tensor('bfloat16', (1,), b'00').numpy()")
    assert "cannot convert bfloat16" in fakenpu.run("replay", scenario(), "--target-cmd", adapter, status=2).stdout


def with_option(option):
    return "devices:", f"options: {{{option}}}\ndevices:"


@pytest.mark.parametrize(
    "devices, change, reason",
    [
        ("claims", ("Relu]", "Relu], faults: [{at: execute, kind: error}]"), "to inject faults into"),
        ("claims", ("Relu]", "Relu], faults: [{at: execute, kind: reset}]"), "to inject faults into"),
        ("claims", ("Relu]", "Relu], precision: float16"), "precision: float16"),
        ("fakes", ("Relu]", "Relu], precision: float16"), "precision: float16"),
        ("fakes", ("Relu]", "Relu], max_partitions: 1"), "rules about whole steps"),
        ("claims", with_option("host_cpu: false"), "CPU off"),
        ("claims", with_option("reload: embedded"), "`reload`"),
        ("claims", with_option("io_binding: host"), "`io_binding`"),
        ("claims", with_option("earlier_sessions: 1"), "earlier sessions"),
        ("claims", ("runs:", "runs:\n  - {}"), "concurrent runs"),
        ("claims", ("y = Neg(a)", "s = Cast<to = 8>(a) y = Cast<to = 1>(s)"), "strings or containers"),
        ("claims", ("y = Neg(a)", "s = SequenceConstruct(a) y = ConcatFromSequence<axis = 0>(s)"), "containers"),
    ],
)
def test_what_it_cannot_express_is_no_pass(fakenpu, scenario, devices, change, reason):
    path = scenario("case.yaml", *change)
    if "concurrent" in reason:
        path.write_text(path.read_text() + "    concurrent: true\n")
    adapter = shell_adapter(say(REPLY), HELLO | {"traits": {"devices": devices}})
    assert reason in fakenpu.run("replay", path, "--target-cmd", adapter, status=2).stdout


@pytest.mark.parametrize("fails, status", [("True", 2), ("not request.control", 1)])
def test_a_control_run_tells_a_gap_from_a_fault(fakenpu, scenario, fails, status):
    code = f"def prepare(request):\n  assert request.control != bool(request.devices)\n  if {fails}: raise KeyError(1)"
    adapter = python_adapter(code, "traits={'has_cpu_gaps': True}")
    assert "KeyError in prepare" in fakenpu.run("replay", scenario(), "--target-cmd", adapter, status=status).stdout


@pytest.mark.parametrize("workaround_helps", [True, False])
def test_a_known_fault_is_one_that_its_workaround_takes_away(fakenpu, scenario, workaround_helps):
    code = f"def prepare(request):\n  if not ({workaround_helps} and request.avoid == ['old']): raise KeyError(1)"
    listed = [{"id": "old", "signs": [{"property": "expected-status", "message": ["KeyError"]}]}]
    adapter = python_adapter(code, f"traits={{}}, known_faults={listed}")
    fakenpu.run("replay", scenario(), "--target-cmd", adapter, status=0 if workaround_helps else 1)
    finding = findings_of(fakenpu, scenario(), adapter, "--known-faults")[0]
    assert finding.get("known_fault") == ("old" if workaround_helps else None)


def test_cases_draw_a_partitioner_and_findings_keep_it(fakenpu):
    code = """
        def prepare(request):
            raise KeyError(1) if request.partitioner == "second" else Skip("fine")
    """
    adapter = python_adapter(code, "traits={'operators': ['Relu'], 'partitioners': ['first', 'second']}")
    flags = ["--target-cmd", adapter, "--seed", 1, "--cases", 20, "--jobs", 1, "--fail-fast"]
    fakenpu.run("fuzz", *flags, status=1)
    (saved,) = Path("findings").glob("*.yaml")
    assert "partitioner: second" in saved.read_text()
    fakenpu.run("replay", saved, "--target-cmd", adapter, status=1)
    # The file's own target skips it, which is an error.
    assert "fine" in fakenpu.run("replay", saved, "--target-cmd", adapter, "--partitioner", "first", status=2).stderr
    assert "fine" in fakenpu.run("fuzz", *flags, "--partitioner", "first", status=2).stdout
    assert "has only first, second" in fakenpu.run("fuzz", *flags, "--partitioner", "third", status=2).stderr


def test_the_request_has_the_whole_scenario(fakenpu):
    Path("case.yaml").write_text("""\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,2] x, bool c) => (float[N,2] y) <float k = {1.5}> {
    dead = Relu(x)
    a = LeakyRelu<alpha = 0.5>(x)
    y = If(c) <then_branch = t () => (float[N,2] r) { r = Clip(a, , k) },
               else_branch = e () => (float[N,2] r) { r = Relu(a) }>
  }
devices:
  - {name: slow, ops: [Relu, Clip], cost: {compute: 0.5}}
  - {name: fast, ops: [Relu], cost: {compute: 0.25}}
options: {bounds: "x[1..4,2]"}
""")
    code = """
        import onnx
        def prepare(request):
            dead, a, y = request.graph.nodes
            (then,), (other,) = (y.attributes[key].nodes for key in ["then_branch", "else_branch"])
            assert [device.name for device in request.devices] == dead.claims == other.claims == ["fast", "slow"]
            assert (a.device, then.device, other.device) == ("cpu", "slow", "fast")
            assert "Clip" in request.devices[1].profile and a.attributes == {"alpha": 0.5}
            assert then.name != other.name and then.outputs != other.outputs and then.inputs == ["a", "", "k"]
            assert request.values["x"] == Value("float32", [[1, 4], 2], ["N", 2])
            assert request.values[then.outputs[0]].shape == [[1, 4], 2]
            assert request.bounds == {"x": [[1, 4], [2, 2]]} and request.opsets == {"": 21}
            assert request.graph.initializers["k"].numpy() == 1.5 and request.runs[0].inputs["c"].dtype == "bool"
            model = onnx.load_from_string(request.onnx)
            onnx.checker.check_model(model)
            assert [node.name for node in model.graph.node] == ["dead", "a", "y"]
            raise Skip("all is there")
    """
    adapter = python_adapter(code, "traits={}, onnx=True")
    assert "all is there" in fakenpu.run("replay", "case.yaml", "--target-cmd", adapter, status=2).stdout


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--target", "command"], "needs --target-cmd"),
        (["--target", "ort", "--target-cmd", TOY], "exclude each other"),
        (["--target-cmd", TOY, "--heuristic", "greedy"], "--heuristic has no effect"),
        (["--target-cmd", TOY, "--optimize"], "toy 1 has no optimiser"),
        (["--python", sys.executable], "--python needs"),
        (["--partitioner", "splitter"], "--partitioner needs"),
        (["--target", "torch-fx", "--python", "./absent"], "does not exist"),
        (["--target", "torch-fx", "--python", sys.executable], "give --python an interpreter that has the runtime"),
    ],
)
def test_flags_that_cannot_work_are_refused(fakenpu, flags, cause):
    assert cause in fakenpu.run("fuzz", "--jobs", 1, *flags, status=2).stderr


def test_a_bundled_adapter_imports_nothing_from_the_current_folder(fakenpu):
    Path("torch.py").write_text("open('ran', 'w')")
    fakenpu.run("fuzz", "--target", "torch-fx", "--python", sys.executable, "--jobs", 1, status=2)
    assert not Path("ran").exists()


def test_only_a_flag_starts_an_install(fakenpu, scenario):
    Path("micromamba").write_text(f"#!/bin/sh\ntouch {shlex.quote(os.path.abspath('installed'))}; false")
    Path("micromamba").chmod(0o755)
    env = os.environ | {"FAKENPU_CACHE": os.path.abspath("cache"), "PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
    path = scenario(old="devices:", new="target: tflite\ndevices:")
    for command in ["replay"], ["shrink", "--out", "out"], ["explain"]:
        assert "is not installed" in fakenpu.run(*command, path, status=2, env=env).stderr
    fakenpu.run("replay", path, "--target", "native", status=0, env=env)
    assert not Path("installed").exists()
    fakenpu.run("replay", path, "--target", "tflite", status=2, env=env)
    assert Path("installed").exists()
