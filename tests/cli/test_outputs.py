"""No output costs the user a file."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

CORRUPT = ("ops: [Relu]", "ops: [Relu], faults: [{at: execute, kind: corrupt}]")
HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'


def save_model(path, op="Relu", weights=4, **options):
    model = onnx.parser.parse_model(
        HEADER + f"g (float[{weights}] x) => (float[{weights}] y) {{ a = Add(x, w)  y = {op}(a) }}"
    )
    model.graph.initializer.append(numpy_helper.from_array(np.arange(weights, dtype=np.float32), "w"))
    Path(path).parent.mkdir(exist_ok=True)
    onnx.save(model, path, **options)


def write_large_scenario(path, op="Relu"):
    """Its model is inside it, and so large that a saved copy keeps it in a file of its own."""
    weights = ", ".join(["1"] * 30000)
    model = f"g (float[1] x) => (float[30000] y) <float[30000] w = {{{weights}}}> {{ a = Add(x, w)  y = {op}(a) }}"
    Path(path).write_text(f"fakenpu: 1\nmodel: |\n  {HEADER}  {model}\ndevices: []\n")


def files(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        "replay --junit a.yaml b.yaml",
        "replay --junit a.yaml a.yaml",
        "replay --html link.html b.yaml",
        "replay --dot npu.yaml b.yaml",
        "explain --html m.onnx m.onnx",
        "explain --html other.onnx m.onnx",
        "explain --dot weights.bin other.onnx",
        "explain --save-folded m.onnx m.onnx",
        "explain --save-folded other.onnx m.onnx",
        "explain --save-folded weights.bin m.onnx",
        "explain --save-fixed m.onnx m.onnx",
        "explain --save-fixed other.onnx m.onnx",
        "explain --save-scenario a.yaml m.onnx",
        "explain --save-scenario npu.yaml m.onnx",
        "explain --device npu.html --html npu.html m.onnx",
        "explain --html new --dot ./new m.onnx",
        "fuzz --cases 1 --junit a.yaml",
        "fuzz --cases 1 --html m.onnx",
        "compare --html a.yaml b.yaml",
    ],
)
def test_an_output_never_replaces_what_it_did_not_write(fakenpu, scenario, words):
    scenario("a.yaml")
    scenario("b.yaml")
    save_model("m.onnx")
    save_model("other.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    for profile in "npu.yaml", "npu.html":
        Path(profile).write_text("ops: [Relu]")
    os.symlink("a.yaml", "link.html")
    before = files()
    result = fakenpu.run(*words.split(), status=2)
    assert "would replace" in result.stderr or "both name" in result.stderr
    assert (result.stdout, files()) == ("", before)


@pytest.mark.parametrize(
    "words",
    [
        "replay a.yaml --junit report --html page --dot graph",
        "explain m.onnx --html page --dot graph --save-folded f.onnx --save-scenario s.yaml",
        "explain m.onnx --save-folded f.onnxtxt --save-fixed fixed.onnx",
        "explain large.yaml --save-scenario sub/s.yaml",
        "explain m.onnx --html /dev/null --dot /dev/null --save-scenario /dev/stdout",
        "compare a.yaml --html page",
    ],
)
def test_a_command_replaces_its_own_output(fakenpu, scenario, words):
    scenario("a.yaml")
    names = []
    for op in "Relu", "Relu", "Tanh":
        save_model("m.onnx", op)
        write_large_scenario("large.yaml", op)
        fakenpu.run(*words.split(), status=0)
        names.append(set(files()))
    assert names[0] == names[1] == names[2]
    for path in Path().glob("*/*.onnx"):
        assert onnx.load(path).graph.node[1].op_type == "Tanh"


def test_a_saved_file_is_kept_once_it_is_edited_or_is_an_input(fakenpu):
    write_large_scenario("m.yaml")
    fakenpu.run("explain", "m.yaml", "--save-scenario", "s.yaml", "--save-folded", "f.onnx", status=0)
    onnx.checker.check_model("f.onnx", full_check=True)
    Path("uses.yaml").write_text("fakenpu: 1\nmodel: {file: f.onnx}\n")
    for words in "uses.yaml --save-folded f.onnx", "s.model.onnx --save-scenario s.yaml":
        assert "would replace the input" in fakenpu.run("explain", *words.split(), status=2).stderr
    for edited, more in ("s.yaml", b"# mine\n"), ("s.model.onnx", b"\x32\x00"):
        original = Path(edited).read_bytes()
        Path(edited).write_bytes(original + more)
        assert "changed since" in fakenpu.run("explain", "m.yaml", "--save-scenario", "s.yaml", status=2).stderr
        Path(edited).write_bytes(original)


def test_a_side_file_never_replaces_a_model(fakenpu):
    write_large_scenario("m.yaml")
    save_model("s.model.onnx")
    before = files()
    assert "s.model.onnx" in fakenpu.run("explain", "m.yaml", "--save-scenario", "s.yaml", status=2).stderr
    assert files() == before


def test_a_saved_scenario_refers_to_the_model_and_sees_later_edits(fakenpu):
    save_model("models/m.onnx", weights=30000)
    fakenpu.run("explain", "models/m.onnx", "--save-scenario", "tests/s.yaml", status=0)
    assert list(files("tests")) == ["tests/s.yaml"]
    fakenpu.run("replay", "tests/s.yaml", status=0)
    save_model("models/m.onnx", "Erf", weights=30000)
    fakenpu.run("replay", "tests/s.yaml", status=1)


@pytest.mark.parametrize("target", ["native", "ort"])
def test_two_results_of_one_name_are_both_kept(fakenpu, scenario, target):
    def shrink(path):
        return fakenpu.json("shrink", path, "--out", "s", "--target", target, status=1)["scenario"]

    scenario("a/bug.yaml", *CORRUPT)
    scenario("b/bug.yaml", "[-3, 0]", "[-3, 1]")
    assert shrink("a/bug.yaml") == "s/bug-shrunk.yaml"
    first = files("s")
    assert shrink("b/bug.yaml") == "s/bug-shrunk-2.yaml"
    both = files("s")
    assert first.items() < both.items()
    assert (shrink("a/bug.yaml"), shrink("b/bug.yaml"), files("s")) == (
        "s/bug-shrunk.yaml",
        "s/bug-shrunk-2.yaml",
        both,
    )


def test_a_reproducer_never_replaces_a_model(fakenpu, scenario):
    save_model("s/case-shrunk.onnx")
    before = files("s")
    fakenpu.run("shrink", scenario("case.yaml", *CORRUPT), "--out", "s", "--target", "ort", status=1)
    assert before.items() < files("s").items()
    assert "case-shrunk-2.onnx" in Path("s/case-shrunk-2.py").read_text()


def test_each_shrunk_model_keeps_its_own_inputs(fakenpu):
    def shrink(op, out):
        save_model(f"{op}.onnx", op)
        return fakenpu.json("shrink", f"{op}.onnx", "--out", out, "--test-cmd", f"! grep -q {op}", status=1)["model"]

    assert shrink("Tanh", "s") == "s/Tanh-shrunk.onnx"
    assert shrink("Exp", "s") == "s/Exp-shrunk/Exp-shrunk.onnx"
    assert shrink("Tanh", "s") == "s/Tanh-shrunk.onnx"
    assert Path("s/Exp-shrunk/input_0.pb").exists()
    # Beside the original, they would pass for its inputs in the next run.
    assert shrink("Exp", ".") == shrink("Exp", ".") == "./Exp-shrunk/Exp-shrunk.onnx"


@pytest.mark.parametrize(
    ("words", "status"),
    [("fuzz --seed 5 --cases 120 --heuristic twice", 1), ("compare --seed 1 --cases 60 --heuristic greedy", 0)],
)
def test_a_finding_never_replaces_another_of_its_name(faulty, words, status):
    command = [*words.split(), "--jobs", 1, "--out", "out"]
    faulty.run(*command, status=status)
    first = files("out")
    faulty.run(*command, status=status)
    assert files("out") == first != {}
    for path in first:
        Path(path).write_text("another finding")
    faulty.run(*command, status=status)
    assert sorted(files("out").values()) == sorted([*first.values()] + [b"another finding"] * len(first))


def test_processes_can_share_a_folder(fakenpu, scenario):
    paths = [scenario(f"{i}/bug.yaml", "[-3, 0]", f"[-3, {i + 1}]") for i in range(4)]
    running = [fakenpu.start("shrink", path, "--out", "s", "--jobs", 1) for path in paths]
    assert [(process.communicate(), process.returncode)[1] for process in running] == [1] * 4
    assert len(set(files("s").values())) == 4
