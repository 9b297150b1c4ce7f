import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LEVELS = shlex.join([sys.executable, str(ROOT / "examples/heuristic/levels.py")])
SEEDED = ("--seed", 1, "--cases", 60)

# Starting on the host CPU takes four steps, and starting on the device three.
MODEL = """\
<ir_version: 10, opset_import: ["" : 21]>
g (float[10] x) => (float[10] y, float[10] z) {
  a = Relu(x)
  b = Neg(a)
  y = Relu(b)
  z = Neg(x)
}
"""


@pytest.fixture
def given():
    Path("model.onnxtxt").write_text(MODEL)
    Path("npu.yaml").write_text("{name: npu, ops: [Relu], cost: {compute: 0.5, launch: 2, per_byte: 0.25}}")
    return "model.onnxtxt", "--device", "npu.yaml"


def by_name(report):
    return {heuristic["name"]: heuristic for heuristic in report["heuristics"]}


def test_figures_of_a_worked_example(fakenpu, given):
    rows = by_name(fakenpu.json("compare", *given, status=0))
    keys = "steps", "offloaded_share", "bytes_moved", "simulated_time", "steps_gap", "time_gap"
    # An offloaded Relu costs 2 + 5 + 20, and any node 10 on the host CPU.
    assert [rows["fewest-steps"][key] for key in keys] == pytest.approx([3, 0.5, 160, 74, 0, 0.85])
    assert [rows["greedy"][key] for key in keys] == pytest.approx([4, 0.5, 160, 74, 1 / 3, 0.85])
    assert [rows["cost"][key] for key in keys] == pytest.approx([1, 0, 0, 40, -2 / 3, 0])


def test_the_threshold_is_against_the_first_heuristic(fakenpu, given):
    both = "compare", *given, "--heuristic", "fewest-steps", "--heuristic", "greedy"
    assert "33.33% above" in fakenpu.json(*both, "--threshold", "33%", status=1)["regressions"][0]
    fakenpu.run(*both, "--threshold", "34%", status=0)
    fakenpu.run(*both, "--threshold", "0", "--metric", "time", status=0)


def test_a_saved_loss_is_small_and_still_a_loss(fakenpu):
    flags = "--heuristic", "greedy", "--metric", "steps"
    [loss] = fakenpu.json("compare", *SEEDED, *flags, "--out", "losses", status=0)["losses"]
    assert (loss["loser"], loss["winner"]) == ("greedy", "fewest-steps")
    assert loss["nodes"] <= 4
    rows = by_name(fakenpu.json("compare", loss["scenario"], *flags, status=0))
    assert rows["greedy"]["steps"] == loss["loser_value"] > rows["fewest-steps"]["steps"] == loss["winner_value"]
    fakenpu.run("replay", loss["scenario"], status=0)


def test_a_program_is_compared_and_its_name_stays_text(fakenpu):
    command = LEVELS + " '<script>'"
    rows = by_name(fakenpu.json("compare", *SEEDED, "--heuristic-cmd", command, "--html", "page.html", status=0))
    assert rows[command]["steps"] >= rows["fewest-steps"]["steps"] > 0
    page = Path("page.html").read_text()
    assert "<svg" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("command", "words"), [("echo why >&2; exit 3", "why"), ("echo hello", "not valid JSON"), ("sleep 60", "no answer")]
)
def test_a_failing_program_leaves_the_others_their_figures(fakenpu, command, words):
    flags = "--seed", 1, "--cases", 5, "--case-timeout", "0.5s", "--start-timeout", "0.1s", "--heuristic-cmd", command
    rows = by_name(fakenpu.json("compare", *flags, status=1))
    assert words in rows[command]["first_failure"]
    assert rows[command]["steps"] is None
    assert rows["fewest-steps"]["steps"] > 0


def test_totals_leave_out_the_problems_on_which_one_crashed(faulty):
    report = faulty.json("compare", *SEEDED, "--heuristic", "segfaults", status=1)
    crasher = by_name(report)["segfaults"]
    assert "Segmentation fault" in crasher["first_failure"]
    assert 0 < report["compared"] == report["problems"] - crasher["invalid_plans"]


def test_a_model_alone_gets_random_devices(fakenpu, given):
    report = fakenpu.json("compare", "model.onnxtxt", *SEEDED, status=0)
    assert report["problems"] + report["skipped"] == 60
    assert 0 < by_name(report)["greedy"]["offloaded_share"] < 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.onnx", "--device", "npu.yaml"], "absent.onnx"),
        (["model.onnxtxt", "--device", "npu.yaml", "--no-host-cpu"], "no usable device"),
        (["--heuristic", "gredy"], "greedy"),
        (["--heuristic-cmd", "no-such-program"], "not on PATH"),
    ],
)
def test_bad_usage(fakenpu, given, words, cause):
    assert cause in fakenpu.run("compare", *words, status=2).stderr


def test_the_python_example_holds(fakenpu):
    assert fakenpu.json("fuzz", "--seed", 1, "--cases", 300, "--heuristic-cmd", LEVELS, status=0)["cases"] == 300


def test_the_pytorch_finding_is_a_cycle_without_pytorch_too(fakenpu):
    scenario = ROOT / "examples/torch_fx/skip_horizontal_fusion.yaml"
    reply = '{"groups": [{"device": 0, "nodes": [2, 5]}, {"device": 0, "nodes": [0, 1, 4]}]}'
    report = fakenpu.json("replay", scenario, "--heuristic-cmd", f"while read -r _; do echo '{reply}'; done", status=1)
    assert "cycle" in report["scenarios"][0]["findings"][0]["message"]
    fakenpu.run("replay", scenario, "--heuristic-cmd", LEVELS, status=0)


def test_a_comparison_is_reported_even_if_its_losses_cannot_be_saved(fakenpu):
    Path("file").touch()
    report = fakenpu.json("compare", "--seed", 1, "--cases", 20, "--metric", "time", "--out", "file/below", status=2)
    assert "cannot write" in report["error"]["message"]
    assert report["losses"][0]["scenario"] is None
    assert "fakenpu: 1" in report["losses"][0]["yaml"]
