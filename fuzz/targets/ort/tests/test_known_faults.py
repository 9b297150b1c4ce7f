"""Known faults of ONNX Runtime: they are blamed by experiment, hide nothing, and their scripts show them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import onnxruntime as ort
import pytest
import yaml

HERE = Path(__file__).parent
LISTED = yaml.safe_load((HERE.parent / "known_faults.yaml").read_text())
PYTHONS_LIBRARY = ["--ort-lib", next((Path(ort.__file__).parent / "capi").glob("libonnxruntime.so.*"))]
CORRUPT = [{"at": "execute", "kind": "corrupt"}]
FAULTY = ["--ep-lib", os.environ["FAULTY_PROVIDER"]]
HEADER = '<ir_version: 10, opset_import: ["" : 21]> g '
CHAIN = "(float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) y = Neg(b) }"

on_both_libraries = pytest.mark.parametrize("library", [[], PYTHONS_LIBRARY], ids=["default", "python"])


def fakenpu(*words, status):
    result = subprocess.run([os.environ["FAKENPU_PROGRAM"], *map(str, words), "--json"], capture_output=True, text=True)
    assert result.returncode in status, result.stdout + result.stderr
    return json.loads(result.stdout) | {"stderr": result.stderr}


def as_provider(**profile):
    return ["--ep-lib", os.environ["FAKENPU_PLUGIN"], "--ep-option", "profile=" + json.dumps(profile)]


def scenario_of(fault):
    return yaml.safe_load((HERE.parent / "known_faults" / f"{fault}.yaml").read_text())


def written(graph, devices=(), **rest):
    return {"fakenpu": 1, "target": "ort", "model": HEADER + graph, "devices": list(devices), **rest}


def listed_for(target):
    def numbers(version):
        return [int(part) for part in version.split(".")]

    version = numbers(target.split()[1])
    return [one["id"] for one in LISTED if numbers(one["since"]) <= version < numbers(one.get("fixed_in", "99"))]


def with_sign_beside(scenario):
    """Adds a last output, the Sign of an input of its own."""
    head, inputs, outputs, rest = re.fullmatch(
        r"(.*?g )\((.*?)\) => \((.*?)\)(.*)}\s*", scenario["model"], re.S
    ).groups()
    inputs = ", ".join(filter(None, [inputs, "float[1] side"]))
    scenario["model"] = f"{head}({inputs}) => ({outputs}, float[1] beside){rest} beside = Sign(side) }}"
    for run in scenario.get("runs", []):
        run["inputs"]["side"] = {"shape": [1], "values": [5]}
    return scenario


@pytest.fixture
def replay(tmp_path):
    def run(scenarios, *words, status=(0, 1)):
        for name, scenario in scenarios.items():
            (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(scenario))
        report = fakenpu(
            "replay", *(tmp_path / f"{name}.yaml" for name in scenarios), "--jobs", 1, *words, status=status
        )
        return {Path(result["path"]).stem: result for result in report["scenarios"]}

    return run


def messages(result):
    return "\n".join(f"{finding['property']}: {finding['message']}" for finding in result["findings"])


def test_a_corrupt_device_is_not_the_known_fault_whose_trigger_is_beside_it():
    path = HERE.parents[3] / "tests/cli/verdicts/masked_by_known_fault.yaml"
    [result] = fakenpu("replay", path, status=(1,))["scenarios"]
    assert result["known_faults"] == []
    assert 'output "y"' in messages(result)


@on_both_libraries
def test_each_listed_fault_reproduces_and_nothing_else_does(replay, library):
    for fault, result in replay({one["id"]: scenario_of(one["id"]) for one in LISTED}, *library).items():
        assert messages(result) == ""
        assert result["known_faults"] == ([fault] if fault in listed_for(result["target"]) else []), result


@on_both_libraries
def test_no_listed_fault_hides_a_corrupt_node_beside_it(replay, library):
    scenarios = {one["id"]: with_sign_beside(scenario_of(one["id"])) for one in LISTED}
    for scenario in scenarios.values():
        scenario["devices"].append({"name": "bad", "ops": ["Sign"], "control_flow": "none", "faults": CORRUPT})
    for result in replay(scenarios, *library).values():
        assert 'output "beside"' in messages(result), result


@pytest.mark.parametrize("faults", [[], CORRUPT], ids=["right", "corrupt"])
def test_the_same_holds_for_a_users_provider(replay, faults):
    needs_fakes = ["two-device-memories", "lost-captures", "size-of-shape-misinferred", "compiled-names-stale"]
    needs_fakes += ["inlined-name-conflict", "nibbles-not-copied", "shared-constant-permuted", "body-readers-stale"]
    needs_fakes += ["attention-scores-misinferred", "compiled-empty-reshape-fused"]
    scenarios = {one["id"]: with_sign_beside(scenario_of(one["id"])) for one in LISTED if one["id"] not in needs_fakes}
    provider = as_provider(ops=["Sign", "Neg", "Abs", "Conv", "Tanh"], device_memory=True, layout="nhwc", faults=faults)
    # Without the optimiser's pass, this provider's change of layout still moves the Transpose.
    blamed_as = {"blocked-scales-transposed": "blocked-scales-made-channels-last"}
    blamed_as["function-body-fused"] = "fused-name-conflict"  # which strikes first, once the main graph has a step too
    for fault, result in replay(scenarios, *provider).items():
        assert bool(result["findings"]) == bool(faults), result
        assert faults or blamed_as.get(fault, fault) in result["known_faults"], result


@pytest.mark.parametrize("fault", ["fused-name-conflict", "lost-captures"])
def test_a_fault_that_prevents_the_session_hides_no_branch(replay, fault):
    scenarios = {op: scenario_of(fault) for op in ["Abs", "Neg"]}
    for op, scenario in scenarios.items():
        scenario["devices"][0]["faults"] = [CORRUPT[0] | {"op": op}]
        scenario["runs"] = [
            {"inputs": {"x": {"shape": [2], "seed": 1}, "c": {"shape": [], "values": [c]}}} for c in (1, 0)
        ]
    for result in replay(scenarios).values():
        assert "same-results" in messages(result), result


def test_a_known_fault_hides_no_expectation(replay):
    def expecting(outputs, **plan):
        scenario = with_sign_beside(scenario_of("overridden-initializer-ignored"))
        scenario["runs"][0]["expect"] = {
            "outputs": {name: {"shape": [1], "values": [value]} for name, value in outputs}
        }
        return scenario | {"expect": plan}

    results = replay(
        {
            "right": expecting([("on_npu", -1), ("beside", 1)], placement={"on_npu": "npu"}),
            "output": expecting([("on_npu", -1), ("beside", 7)]),
            "placement": expecting([], placement={"beside": "npu"}),
        }
    )
    assert (messages(results["right"]), results["right"]["known_faults"]) == ("", ["overridden-initializer-ignored"])
    assert [finding["rule"] for finding in results["output"]["findings"]] == ["runs.outputs.beside:values"]
    assert [finding["rule"] for finding in results["placement"]["findings"]] == ["placement.beside:cpu"]


def test_a_known_fault_is_known_when_a_later_node_fails_on_its_result(replay):
    no_value = scenario_of("nested-if-output-lost")
    no_value["model"] = no_value["model"].replace("y = If", "lost = If").rstrip("}\n") + " y = Relu(lost) }"
    wrong_shape = written(
        """(float[N] x) => (float[?] y) <float[0] none = {}, int64[1] size = {0}> { t = Neg(x) u = Add(t, none)
        y = Reshape<allowzero = 1>(u, size) }""",
        options={"optimize": True},
        runs=[{"inputs": {"x": {"shape": [1], "values": [1]}}}],
    )
    for fault, result in replay({"nested-if-output-lost": no_value, "empty-operand-eliminated": wrong_shape}).items():
        assert (messages(result), result["known_faults"]) == ("", [fault])


def test_two_known_faults_in_one_case(replay):
    graph = """(float[1] x) => (float[1] a, float[1] b, int64[?] y) <float[1] x = {3}, int64 n = {3}> { a = Relu(x)
        b = Neg(x) y = Loop(n, "") <body = step (int64 i, bool go) => (bool go, int64 i) {}> }"""

    def scenario(faults):
        devices = [{"name": "npu", "ops": ["Neg"], "device_memory": True}, {"name": "bad", "ops": ["Sign"]} | faults]
        return with_sign_beside(written(graph, devices, runs=[{"inputs": {"x": {"shape": [1], "values": [1]}}}]))

    results = replay({"right": scenario({}), "corrupt": scenario({"faults": CORRUPT})})
    assert messages(results["right"]) == ""
    assert sorted(results["right"]["known_faults"]) == [
        "iteration-number-overwritten",
        "overridden-initializer-ignored",
    ]
    assert 'output "beside"' in messages(results["corrupt"])


def test_a_known_crash_hides_nothing(replay):
    def scenario(faults):
        first = {"name": "first", "ops": ["Relu"], "device_memory": True}
        second = {"name": "second", "ops": ["Neg"], "device_memory": True, "faults": faults}
        return written("(float[2] x) => (float[2] y) { t = Neg(x) y = Abs(t) }", [first, second])

    results = replay({"right": scenario([]), "corrupt": scenario(CORRUPT)}, "--known-faults")
    found = {name: [(one["property"], one.get("known_fault")) for one in results[name]["findings"]] for name in results}
    assert found["right"] == [("no-crash", "two-device-memories")]
    assert found["corrupt"] == [("same-results", None), ("no-crash", "two-device-memories")]


def test_a_crash_with_two_suspects_is_known_and_hides_nothing(replay):
    def scenario(faults):
        first = {"name": "first", "ops": [], "device_memory": True}
        second = {"name": "second", "ops": ["Sign"], "device_memory": True, "faults": faults}
        return with_sign_beside(scenario_of("half-default-fused") | {"devices": [first, second]})

    results = replay({"right": scenario([]), "corrupt": scenario(CORRUPT)})
    assert (messages(results["right"]), len(results["right"]["known_faults"])) == ("", 1)
    assert 'output "beside"' in messages(results["corrupt"])


def test_a_resize_may_share_its_sizes_with_a_body(replay):
    def scenario(constants, before, in_branch):
        graph = f"""(float[1,1,1,1] x, bool c) => (float[?,?,?,?] y) {constants} {{ {before}
            y = If(c) <then_branch = a () => (float[?,?,?,?] t) {{ {in_branch} }},
                       else_branch = b () => (float[?,?,?,?] e) {{ e = Neg(x) }}> }}"""
        run = {"inputs": {"x": {"shape": [1, 1, 1, 1], "seed": 1}, "c": {"shape": [], "values": [1]}}}
        return written(graph, [{"name": "npu", "ops": ["Resize", "Transpose"], "layout": "nhwc"}], runs=[run])

    sizes, resize = "int64[4] sizes = {1, 2, 3, 4}", 'Resize(x, "", "", sizes)'
    scenarios = {
        "inside": scenario(f"<{sizes}>", "", f"t = {resize}"),
        "outside": scenario(f"<{sizes}>", f"r = {resize}", "t = Expand(r, sizes)"),
        "node": scenario("", "sizes = Constant<value_ints = [1, 2, 3, 4]>()", f"t = {resize}"),
    }
    for result in replay(scenarios).values():
        assert (messages(result), result["known_faults"]) == ("", ["shared-constant-permuted"])


def test_a_buffer_of_nibbles_is_also_reused_in_a_body_and_between_transposes(replay):
    def scenario(nodes, devices=()):
        graph = f"""(float[1,2,64,64] x) => (bool[1,2,64,64] y, int4[1,2,64,64] q)
            <float scale = {{1}}, int4 zero = {{0}}, bool c = {{1}}> {{ {nodes} }}"""
        return written(graph, devices, options={"heuristic": "greedy"})

    quantize = "q = QuantizeLinear(t, scale, zero)"
    branch = """{} () => (bool[1,2,64,64] e) {{ z = Constant<value = int4 {{0}}>() n = QuantizeLinear(x, scale, z)
        d = DequantizeLinear(n, scale, z) b = Equal(d, d) e = Not(b) }}"""
    branches = f"then_branch = {branch.format('yes')}, else_branch = {branch.format('no')}"
    pool = 't = MaxPool<kernel_shape = [3, 5], auto_pad = "SAME_UPPER">(x)'
    devices = [{"name": "npu", "nodes": ["t", "r", "y", "q"], "layout": "nhwc"}, {"name": "npu2", "ops": "*"}]
    scenarios = {
        "body": scenario(f"t = Neg(x) {quantize} y = If(c) <{branches}>"),
        "transposes": scenario(f"{pool} r = Round(x) y = Less(t, r) {quantize}", devices),
    }
    for result in replay(scenarios).values():
        assert (messages(result), result["known_faults"]) == ("", ["nibble-buffer-reused"])


def test_a_provider_that_crashes_beside_nibbles_is_a_finding(replay):
    scenario = with_sign_beside(scenario_of("nibble-buffer-reused"))
    scenario["model"] = scenario["model"].replace("Sign", "Neg")
    result = replay({"crash": scenario}, *FAULTY, "--ep-option", "fault=crash")["crash"]
    assert "no-crash" in messages(result), result


def test_a_query_after_a_broken_promise_is_not_taken_for_the_second(replay):
    """The dead RoiAlign cannot be saved, and inlining the HardSwish brings a third query."""
    graph = """(float[2,2,2,2] x, float[2,4,1,2] image) => (float[2,4,2,2] y) <float[1,4] box = {1, 2, 3, 4},
        int64[1] batch = {1}> { t = HardSwish(x) y = GridSample(image, x) dead = RoiAlign(y, box, batch) }"""
    device = {"name": "npu", "ops": ["GridSample", "RoiAlign"], "layout": "nhwc"}
    scenario = written(graph, [device], options={"reload": "embedded"}, expect={"status": "unsupported"})
    result = replay({"third": scenario}, *PYTHONS_LIBRARY)["third"]
    assert result["passed"], result


def test_new_quantisers_beside_a_transpose_are_a_change_of_layout(replay):
    graph = """(float[1] x) => (float[1] y) <float scale = {1}, int8 zero = {1}> { a = Relu(x) b = Transpose(a)
        q = QuantizeLinear(b, scale, zero) y = DequantizeLinear(q, scale, zero) }"""
    device = {"name": "npu", "ops": ["Relu", "Transpose"], "max_partitions": 1, "layout": "nhwc"}
    result = replay({"split": written(graph, [device], expect={"steps": {"npu": 2}})})["split"]
    assert result["passed"], result


def test_a_function_that_is_inlined_only_in_float16_is_a_trigger(replay):
    graph = "(float16[1,1] x) => (float16[1] y) <int64[1] axes = {1}> { y = ReduceLogSumExp<keepdims = 0>(x, axes) }"
    scenario = written(graph, [{"name": "npu", "ops": "*", "max_rank": 1}])
    result = replay({"half": scenario | {"model": scenario["model"].replace(": 21", ": 18")}})["half"]
    assert (messages(result), result["known_faults"]) == ("", ["inlined-name-conflict"])


def test_a_fault_that_needs_no_device_must_show_without_one(replay):
    """A MaxPool behind a Pad is the trigger of a fault, which positive inputs do not show."""
    scenario = scenario_of("zero-padding-fused")
    scenario["runs"][0]["inputs"]["x"]["values"] = [1, 2]
    # It takes only the fused node, so its wrong value goes with the trigger.
    scenario["devices"] = [{"name": "bad", "ops": [{"MaxPool": {"inputs": {0: {"dims": {2: 2}}}}}], "faults": CORRUPT}]
    result = replay({"positive": scenario})["positive"]
    assert result["known_faults"] == []
    assert "same-results" in messages(result)


def test_an_injected_fault_does_not_excuse_the_run_without_devices(replay):
    scenario = scenario_of("computed-reshape-fused") | {"finding": {"property": "expected-status", "message": "saved"}}
    scenario["devices"] = [{"name": "npu", "ops": "*", "faults": [{"at": "query", "kind": "error"}]}]
    result = replay({"injected": scenario})["injected"]
    assert (messages(result), result["known_faults"]) == ("", ["computed-reshape-fused"])


def test_a_device_whose_work_goes_with_the_trigger_is_not_cleared(replay):
    scenario = scenario_of("zero-padding-fused")
    scenario["devices"] = [{"name": "bad", "ops": [{"MaxPool": {"inputs": {0: {"dims": {2: 2}}}}}], "faults": CORRUPT}]
    result = replay({"negative": scenario}, status=(2,))["negative"]
    assert result["known_faults"] == []
    assert "no device then runs its MaxPool" in result["skipped"]


def test_campaigns_steer_round_common_faults_in_every_shard_alike(tmp_path):
    def known(*words):
        flags = ["--target", "ort", "--seed", 1, "--cases", 300, "--jobs", 1, "--out", tmp_path]
        return fakenpu("fuzz", *flags, *words, status=(0,))["known_faults"]

    whole, halves = known(), [known("--shard", f"{i}/2") for i in range(2)]
    assert 0 < sum(whole.values()) < 10  # it is one case in eight without steering
    assert whole == {fault: sum(half.get(fault, 0) for half in halves) for fault in whole}


@pytest.fixture
def script(tmp_path):
    def export(scenario, *words):
        (tmp_path / "case.yaml").write_text(yaml.safe_dump(scenario))
        shrunk = fakenpu("shrink", tmp_path / "case.yaml", "--jobs", 1, "--out", tmp_path / "out", *words, status=(1,))
        return Path(shrunk["scenario"]).with_suffix(".py")

    return export


def unshrunk_script(scenario, finding, folder):
    (folder / "case.yaml").write_text(yaml.safe_dump(scenario))
    exporter = Path(os.environ["FAKENPU_BUILD"]) / "tests/export_script"
    subprocess.run([exporter, folder / "case.yaml", *finding, folder / "case"], check=True)
    return folder / "case.py"


def run_script(path, *replacement):
    """What the script complains of, or nothing. `replacement` mends the fault."""
    if replacement:
        assert replacement[0] in path.read_text()
        path.write_text(path.read_text().replace(*replacement))
    result = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert (result.returncode == 0) == ("the fault does not show" in result.stdout)
    assert "Traceback" not in result.stderr or "AssertionError" in result.stderr, result.stderr
    return result.stderr if result.returncode else ""


@pytest.mark.parametrize("fault", LISTED, ids=lambda fault: fault["id"])
def test_the_script_of_a_known_fault_shows_it_while_it_is_there(script, fault, tmp_path):
    is_there = fault["id"] in listed_for(f"ort {ort.__version__}")
    # Whether less damage to the heap ends in a crash depends on the process.
    if shape := {"nibble-buffer-reused": [8192], "stacked-strings-shared": [4, 2]}.get(fault["id"]):
        runs = [{"inputs": {"x": {"shape": shape, "seed": 1}}}]
        path = unshrunk_script(scenario_of(fault["id"]) | {"runs": runs}, ["no-crash", "", "Aborted"], tmp_path)
    else:
        path = script(scenario_of(fault["id"]), "--known-faults", *(PYTHONS_LIBRARY if is_there else []))
    assert bool(run_script(path)) == is_there
    if is_there and "switch_off" in fault:
        assert run_script(path, "if OPTIMIZE else", "if False else") == ""


@pytest.mark.parametrize(
    "fault, complaint",
    [("groups", "claims were dropped"), ("inexact", "element"), ("crash", "Aborted"), ("hang", "Timeout")],
)
def test_the_script_shows_the_fault_of_a_provider_until_it_is_mended(script, fault, complaint):
    graph = "(float[2] x) => (float[2] y) { y = Neg(x) }" if fault == "hang" else CHAIN
    limit = ["--case-timeout", "0.5s", "--start-timeout", "0.5s"] if fault == "hang" else []
    path = script(written(graph), *FAULTY, "--ep-option", f"fault={fault}", "--tolerance", "0.001", *limit)
    assert complaint in run_script(path)
    assert run_script(path, f'"fault": "{fault}"', '"fault": "none"') == ""


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int64", "bool"])
def test_the_script_shows_one_wrong_element_of_any_type(script, dtype):
    graph = f"({dtype}[3] x) => ({dtype}[3] y) {{ y = Identity(x) }}"
    path = script(written(graph), *as_provider(ops=["Identity"], faults=CORRUPT))
    assert "element 0" in run_script(path)
    assert run_script(path, json.dumps(json.dumps(CORRUPT))[1:-1], "[]") == ""


def test_the_script_shows_a_wrong_value_too_small_for_a_tolerance(script):
    graph = "(int64[1] x) => (int64[1] y) <int64[1] large = {4611686018427387904}> { y = Max(x, large) }"
    run = {"inputs": {"x": {"shape": [1], "values": [0]}}}
    assert "element 0" in run_script(
        script(written(graph, [{"name": "npu", "ops": "*", "faults": CORRUPT}], runs=[run]))
    )


@pytest.mark.parametrize(
    "expect",
    [{"placement": {"y": "npu"}}, {"steps": {"npu": 1}}, {"status": "compile_failed"}],
)
def test_the_script_shows_an_unmet_expectation(script, expect):
    device = {"name": "npu", "ops": "*", "except": ["Neg"]}
    path = script(written("(float[2] x) => (float[2] y) { y = Neg(x) }", [device], expect=expect))
    assert "expected" in run_script(path)


def test_no_script_is_written_that_could_not_show_its_finding(script):
    assert not script(written(CHAIN, expect={"steps": {"cpu": 5}})).exists()


NPU = {"name": "npu", "ops": ["Neg"]}
FAILING = NPU | {"faults": [{"at": "execute", "kind": "error"}]}
NARROW = {"options": {"bounds": "x[1..2]"}}
DROP = "calls[stage] = [json.loads(line) for line in TRACE.readlines()"


@pytest.mark.parametrize(
    "finding, shown, gone, plant",
    [
        (("bounds", "reached a device", 'run 1: "x" is outside the bounds'), {}, NARROW, ()),
        (("bounds", "refused inside", "run 1 is inside the bounds"), NARROW, {}, ()),
        (("expected-status", "failure ignored", "run 1 is ok, though"), {}, {"devices": [FAILING]}, ()),
        (("cpu-mode", "host", '"cpu" is switched off'), {}, {"devices": [NPU | {"ops": "*"}]}, ()),
        (("expect", "placement.b:cpu", '"b" is on "cpu"'), {}, {"devices": [NPU | {"ops": "*"}]}, ()),
        (("no-leak", "device", "it outlives the session"), {}, {}, ("del session, ", "del ")),
        (("offloaded", "dropped group", "never compiled"), {}, {}, (DROP, DROP + """ if '"compile"' not in line""")),
        (
            ("expected-status", "failure not reported", "run 1 is timeout, though"),
            {"devices": [FAILING]},
            {"devices": [FAILING]},
            ("= str(error)", '= "another message"'),
        ),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) and len(value) == 3 else "",
)
def test_scripts_of_findings_that_no_runtime_at_hand_gives(tmp_path, finding, shown, gone, plant):
    """The finding is made up. The scenario `shown`, with the script changed by `plant`, does what it complains of."""

    def exported(changes):
        runs = [{"inputs": {"x": {"shape": [3], "seed": 1}}}]
        scenario = written(CHAIN.replace("[2]", "[N]"), [NPU], runs=runs, expect={"placement": {"b": "npu"}})
        return unshrunk_script(scenario | changes, finding, tmp_path)

    assert "AssertionError" in run_script(exported(shown), *plant)
    assert run_script(exported(gone)) == ""
