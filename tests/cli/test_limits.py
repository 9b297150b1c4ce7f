"""Input past a limit is refused by name, within 4 GB of memory and 5 seconds of CPU time."""

import re
import resource
from pathlib import Path

import pytest

HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def scenario_of(graph, rest=""):
    return f"fakenpu: 1\nmodel: '{HEADER} {graph}'\ndevices: [{{name: npu, ops: '*'}}]\n{rest}"


def nested_ifs(depth):
    body = "v0 = Neg(x)"
    for i in range(depth):
        taken, other = f"t () => (float[1] v{i}) {{ {body} }}", f"e () => (float[1] w{i}) {{ w{i} = Neg(x) }}"
        body = f"v{i + 1} = If(c) <then_branch = {taken}, else_branch = {other}>"
    return f"g (bool c, float[1] x) => (float[1] v{depth}) {{ {body} }}"


def alias_bomb():
    levels = "".join(f"\n        - &a{i + 1} {{any_of: [{', '.join([f'*a{i}'] * 9)}]}}" for i in range(12))
    profile = f"  - name: npu\n    ops:\n    - Neg:\n        any_of:\n        - &a0 {{rank: 1}}{levels}\n"
    return scenario_of(NEGATE).split("devices:")[0] + "devices:\n" + profile


NEGATE = "g (float[N] x) => (float[N] y) { y = Neg(x) }"
FILL = "g () => (float[N,N] y) <int64[2] s = {1000000, 1000000}> { y = ConstantOfShape(s) }"

PAST_A_LIMIT = {
    "nesting": ("fakenpu: 1\ndevices: " + "[" * 100_000, "nest"),
    "lines": ("fakenpu: 1" + "\n" * 16_000_000, "lines"),
    "anchors": ("".join(f"- &a{i}\n" for i in range(200_000)), "anchors"),
    "aliases": (alias_bomb(), "alias"),
    "subgraph depth": (scenario_of(nested_ifs(200)), "limit"),
    "rank": (scenario_of(f"g (float[{','.join('1' * 100)}] x) => (float[] y) {{ y = Neg(x) }}"), "rank"),
    "input bytes": (scenario_of(NEGATE, "runs: [{inputs: {x: {shape: [4000000000], seed: 1}}}]"), "limit"),
    "overflow": (scenario_of(NEGATE, f"runs: [{{inputs: {{x: {{shape: [{2**62}], seed: 1}}}}}}]"), "limit"),
    "computed bytes": (scenario_of(FILL), "limit"),
    "computed rank": (scenario_of("g (float x, int64[50000000] s) => (float[] y) { y = Reshape(x, s) }"), "rank limit"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_scenario_past_a_limit(fakenpu, name):
    text, named = PAST_A_LIMIT[name]
    Path("case.yaml").write_text(text)
    assert named in fakenpu.run("replay", "case.yaml", status=2, preexec_fn=cap).stderr


@pytest.mark.parametrize("graph", [NEGATE.replace("[N]", "[1000000000]"), FILL])
def test_no_campaign_passes_on_a_model_past_the_size_limit(fakenpu, graph):
    Path("model.onnxtxt").write_text(HEADER + graph)
    result = fakenpu.run("fuzz", "--model", "model.onnxtxt", "--cases", 5, status=2, preexec_fn=cap)
    assert "tensor size limit" in result.stderr


def test_a_campaign_holds_each_run_of_its_scenario_to_that_scenarios_limits(fakenpu):
    loop = """g (int64 n, float x) => (float y) { y = Loop(n, "", x) <body =
      b (int64 i, bool c, float s) => (bool d, float t) { d = Identity(c)  t = Neg(s) }> }"""
    runs = "runs: [{inputs: {n: {shape: [], values: [50]}, x: {shape: [], seed: 1}}}]"
    flags = ["fuzz", "--seed", 1, "--cases", 30, "--model", "case.yaml"]
    for limit, warns in [(10, True), (50, False)]:
        Path("case.yaml").write_text(scenario_of(loop, f"options: {{max_loop_iterations: {limit}}}\n{runs}"))
        assert ("ends with timeout" in fakenpu.run(*flags, status=2 if warns else 0).stderr) == warns

    runs = ", ".join(f"{{inputs: {{x: {{shape: [{size}], seed: 1}}}}}}" for size in (2, 100))
    Path("case.yaml").write_text(scenario_of(NEGATE, f"options: {{max_tensor_bytes: 64}}\nruns: [{runs}]"))
    assert "case.yaml: run 2: " in fakenpu.run(*flags, status=2).stderr


def test_a_model_that_needs_more_memory_than_a_case_has_is_no_finding(fakenpu):
    doublings = " ".join(f"t{i + 1} = Concat<axis = 0>(t{i}, t{i})" for i in range(70))
    Path("model.onnxtxt").write_text(HEADER + f"g (float[1] t0) => (float[] t70) {{ {doublings} }}")
    flags = ["--model", "model.onnxtxt", "--cases", 5, "--case-memory", 200]
    assert "memory limit" in fakenpu.run("fuzz", *flags, status=2, preexec_fn=cap).stderr


@pytest.mark.parametrize("command", [["replay", "huge.yaml"], ["fuzz", "--model", "huge.onnx"]])
def test_a_file_past_the_size_limit(fakenpu, command):
    with open(command[-1], "wb") as sparse:
        sparse.truncate(5 << 30)
    assert "file size limit" in fakenpu.run(*command, status=2, preexec_fn=cap).stderr


def test_an_endless_reply_of_a_heuristic(fakenpu, scenario):
    result = fakenpu.run("replay", scenario(), "--heuristic-cmd", "cat /dev/zero", status=1, preexec_fn=cap)
    assert re.search(r"more than .*\d+ bytes", result.stdout)


def test_a_campaign_runs_under_the_cap(fakenpu):
    fakenpu.run("fuzz", "--seed", 1, "--cases", 100, status=0, preexec_fn=cap)
