"""--target torch-fx. `ci/runtimes torch-fx` runs this with the pinned PyTorch, whose import is most of each test."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve() / "bin/fakenpu"
FAULTS = ROOT / "examples/torch_fx/faults"
TARGET = ["--target", "torch-fx", "--python", sys.executable]


def fakenpu(*words, status):
    result = subprocess.run([PROGRAM, *map(str, words), "--json"], capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_the_scenarios_that_it_can_express_pass():
    results = fakenpu("replay", ROOT / "scenarios", *TARGET, "--jobs", 1, status=0)["scenarios"]
    assert sum(result["passed"] and result["offloaded"] and result["compared"] for result in results) >= 8


def test_each_known_fault_is_told_from_the_others():
    results = fakenpu("replay", FAULTS, *TARGET, "--jobs", 1, "--known-faults", status=1)["scenarios"]
    assert {Path(result["path"]).stem: result["known_faults"] for result in results} == {
        script.stem: [script.stem] for script in FAULTS.glob("*.py")
    }
    assert all(finding.get("known_fault") for result in results for finding in result["findings"])


@pytest.mark.parametrize("script", sorted(FAULTS.glob("*.py")), ids=lambda script: script.stem)
def test_each_known_fault_shows_without_fakenpu(script, capsys):
    with pytest.raises((KeyError, AssertionError), match="'neg'|'anchors'|cycle"):
        runpy.run_path(str(script))
    assert capsys.readouterr().out.endswith("=False works\n")


def test_a_campaign_offloads_and_finds_the_fault_of_split_module(tmp_path):
    flags = ["--seed", 1, "--cases", 500, "--jobs", 1, "--known-faults", "--out", tmp_path]
    report = fakenpu("fuzz", *TARGET, *flags, status=1)
    assert report["skipped"] <= 50 and report["offloaded"] >= 250
    faults = [finding.get("known_fault") for finding in report["findings"]]
    assert "split-module-misordered" in faults and all(faults)


BRANCHES = """\
fakenpu: 1
target: torch-fx
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y, float[2] z) {{ a = Relu(x) b = Neg(a) y = Abs(b) z = Tanh(x) }}
devices:
  - {{name: npu, ops: [Relu, Tanh]}}
  - {{name: gpu, ops: [Abs], cost: {{compute: 0.5}}}}
options: {{partitioner: {partitioner}}}
expect:
  placement: {{a: npu, b: cpu, y: {second_device}, z: npu}}
  steps: {{npu: {steps}}}
"""


def test_each_partitioner_offloads_what_it_can(tmp_path):
    for partitioner, second_device, steps in [
        ("capability", "gpu", 1),
        ("capability-vertical", "gpu", 2),
        ("splitter", "cpu", 1),
        ("split-module", "gpu", 1),
        ("split-module-ordered", "gpu", 1),
        ("split-by-tags", "gpu", 1),
    ]:
        text = BRANCHES.format(partitioner=partitioner, second_device=second_device, steps=steps)
        (tmp_path / f"{partitioner}.yaml").write_text(text)
    results = fakenpu("replay", tmp_path, *TARGET, "--jobs", 1, status=0)["scenarios"]
    assert [(result["passed"], result["unchecked"]) for result in results] == [(True, [])] * 6


def test_a_wrong_cut_in_pytorch_is_found(tmp_path):
    # The submodules that split_by_tags makes take their inputs in the wrong order.
    (tmp_path / "faulty.py").write_text("""
import runpy
from torch.fx.passes import split_utils

def reversing(*arguments, right=split_utils.split_by_tags, **keywords):
    split = right(*arguments, **keywords)
    for node in split.graph.find_nodes(op="call_module"):
        node.args = node.args[::-1]
    split.recompile()
    return split

split_utils.split_by_tags = reversing
runpy.run_module("fakenpu.torch_fx", run_name="__main__")
""")
    command = ["--target-cmd", f"'{sys.executable}' '{tmp_path}/faulty.py'", "--partitioner", "split-by-tags"]
    flags = ["--seed", 1, "--cases", 200, "--jobs", 1, "--fail-fast", "--ops", "Neg,Sub", "--out", tmp_path]
    assert fakenpu("fuzz", *command, *flags, status=1)["findings"][0]["property"] == "same-results"
