import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path

import onnx
import pytest

SCENARIOS = Path(__file__).parents[2] / "scenarios"
LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'


def model(graph):
    Path("m.onnxtxt").write_text(HEADER + graph)
    return "m.onnxtxt"


def steps(report):
    return [(step["device"], step["nodes"]) for step in report["steps"]]


def test_the_best_fix_for_resnet_is_to_rewrite_sum(fakenpu):
    report = fakenpu.json("explain", LIGHT / "light_resnet50.onnx", "--device", "nnapi", status=0)
    assert [device for device, _ in steps(report)].count("nnapi") == 17
    assert {refusal["op"] for refusal in report["refusals"]} == {"Sum"}
    assert [(fix["kind"], fix["change"], fix["steps_after"]) for fix in report["fixes"]] == [
        ("model", "rewrite Sum (16 nodes) with Add", 1),
        ("device", "support Sum on nnapi", 1),
    ]
    assert report["partition_seconds"] > 0


def test_a_suggested_flag_gives_the_promised_plan(fakenpu):
    path = model("""g (float[N,4] "it's", float[N,4] b) => (y) { s = Add("it's", b)  y = Relu(s) }""")
    fix = fakenpu.json("explain", path, status=0)["fixes"][0]
    after = fakenpu.json("explain", path, *shlex.split(fix["change"].split(" as with ")[1]), status=0)
    assert steps(after) == [("nnapi", ["s", "y"])]
    assert (fix["steps_after"], fix["offload_percent_after"]) == (1, 100)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--max-steps 2 --min-offload 50", 0),
        ("--max-steps 1", 1),
        ("--min-offload 50.1%", 1),
        ("--min-offload-work 50", 0),
        ("--min-offload-work 51", 1),
        ("--max-steps 2 --device nnapi", 1),
        ("--as-written --target ort --optimize", 2),
        ("--no-fixes --save-fixed f.onnx", 2),
        ("--no-host-cpu", 1),
        ("--min-offload 101", 2),
        ("--max-steps -1", 2),
        ("--bounds nobody[1]", 2),
        ("--html case.yaml/page.html", 2),
    ],
)
def test_exit_status(fakenpu, scenario, flags, status):
    fakenpu.run("explain", scenario(), *flags.split(), status=status)


@pytest.mark.parametrize("nodes", ["y = Add(x, k)", "y = Rellu(x)"])
def test_an_invalid_model_is_bad_input(fakenpu, nodes):
    path = model(f"g (float[2] x, int64[2] k) => (y) {{ {nodes} }}")
    assert fakenpu.json("explain", path, status=2)["status"] == "invalid_model"


def test_steps_are_those_after_compile_fallback(fakenpu):
    report = fakenpu.json("explain", SCENARIOS / "faults/compile_moves_to_next_device.yaml", status=0)
    assert [device for device, _ in steps(report)] == ["gpu"]


def test_a_heuristic_that_dies_is_reported(fakenpu, scenario):
    report = fakenpu.json("explain", scenario(), "--heuristic-cmd", f"{shlex.quote(sys.executable)} -c 0", status=1)
    assert report["status"] == "invalid_plan"
    text = fakenpu.run("explain", scenario(), "--heuristic-cmd", "echo one >&2; echo two >&2", status=1).stdout
    assert {"one", "two"} <= {line.strip() for line in text.splitlines()}


@pytest.mark.parametrize("name", ["folded.onnx", "folded.onnxtxt"])
def test_a_folded_model_gives_the_same_results(fakenpu, name):
    original = SCENARIOS / "folding/ssd_priors_folded.yaml"
    fakenpu.run("explain", original, "--save-folded", name, status=0)
    assert b"PriorBox" not in Path(name).read_bytes()
    runs = original.read_text().partition("\nruns:")[2]
    Path("again.yaml").write_text(f"fakenpu: 1\nmodel: {{file: {name}}}\ndevices: []\nruns:{runs}")
    fakenpu.run("replay", "again.yaml", status=0)


def test_a_saved_scenario_notices_when_the_placement_changes(fakenpu):
    Path("npu.yaml").write_text("{name: npu, ops: [Relu]}")
    path = model("g (float[2] x) => (y) { a = Relu(x)  y = Neg(a) }")
    fakenpu.run("explain", path, "--device", "npu.yaml", "--save-scenario", "saved.yaml", status=0)
    fakenpu.run("replay", "saved.yaml", status=0)
    Path("saved.yaml").write_text(Path("saved.yaml").read_text().replace("[Relu]", "[Neg]"))
    fakenpu.run("replay", "saved.yaml", status=1)


def test_the_page_needs_nothing_else(fakenpu):
    fakenpu.run("explain", SCENARIOS / "faults/one_step_falls_back.yaml", "--html", "page.html", status=0)
    attributes = []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, found: attributes.extend(found)
    parser.feed(Path("page.html").read_text())
    links = {value for key, value in attributes if key in ("href", "src")}
    assert links == {f"#{value}" for key, value in attributes if key == "id" and value != "arrow"} != set()


def test_onnx_runtime_as_the_target(fakenpu, scenario):
    files = ["--save-scenario", "saved.yaml", "--html", "page.html"]
    report = fakenpu.json("explain", scenario(), "--target", "ort", *files, status=0)
    assert report["target"].startswith("ort 1.")
    assert steps(report) == [("npu", ["a"]), ("cpu", ["y"])]
    assert [(fix["change"], fix["steps_after"]) for fix in report["fixes"]] == [("support Neg on npu", 1)]
    fakenpu.run("replay", "saved.yaml", status=0)


@pytest.mark.parametrize("heuristic", ["segfaults", "exits"])
def test_a_linked_heuristic_that_dies_is_reported(faulty, heuristic):
    path = model("g (float[2] x) => (y) { a = Relu(x)  b = Neg(x)  y = Add(a, b) }")
    report = faulty.json("explain", path, "--heuristic", heuristic, "--html", "page.html", status=1)
    assert report["status"] == "invalid_plan"
