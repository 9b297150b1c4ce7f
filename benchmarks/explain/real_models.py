"""What `fakenpu explain` makes of real architectures. Exits 1 if a figure misses its goal.

Usage: real_models.py PROGRAM MODELS [PART...]     in the environment of ci/envs/python.yml

MODELS is a folder that benchmarks/models/export.py has filled.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

PROVIDERS = ("nnapi", "coreml", "coreml-mlprogram", "qnn-htp")
SENTENCE = ("--bounds", "batch=1,seq=128")
ARCHITECTURES: dict[str, tuple[str, ...]] = {
    "mobilenet_v2": (),
    "mobilenet_v2_uint8": (),
    "mobilenet_v3": (),
    "resnet18": (),
    "efficientnet_b0": (),
    "shufflenet_v2": (),
    "convnext": (),
    "lraspp": (),
    "ssdlite": (),
    "bert": SENTENCE,
    "decoder": ("--bounds", "batch=1,seq=1,past=127,total=128"),
}


def explain(*words: str | Path) -> dict[str, Any]:
    """The report, and the CPU time of the program with its workers."""
    with subprocess.Popen([sys.argv[1], "explain", *words, "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        report: dict[str, Any] = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or "graph_obstacle" in report:
        sys.exit(f"explain {words}: {report.get('message') or report.get('graph_obstacle') or report.get('error')}")
    return report | {"cpu_seconds": usage.ru_utime + usage.ru_stime}


def largest_difference(original: Path, fixed: Path) -> float:
    """In ONNX Runtime, against the largest value of each output."""
    sessions = [onnxruntime.InferenceSession(path) for path in (original, fixed)]
    port = sessions[0].get_inputs()[0]
    inputs = {port.name: np.random.default_rng(0).uniform(-4, 4, port.shape).astype(np.float32)}
    pairs = zip(*(session.run(None, inputs) for session in sessions), strict=True)
    return max(float(np.abs(before - after).max() / np.abs(before).max()) for before, after in pairs)


def fixes(models: Path, scratch: Path) -> bool:
    holds = True
    for name, steps_max in ("mobilenet_v3", 1), ("ssdlite", 8):
        original, fixed = models / f"{name}.onnx", scratch / f"{name}.onnx"
        before = explain(original, "--device", "nnapi", "--save-fixed", fixed)
        written = explain(original, "--device", "nnapi", "--no-fixes", "--as-written")
        after = explain(fixed, "--device", "nnapi", "--no-fixes", "--target", "ort", "--optimize")
        difference = largest_difference(original, fixed)
        print(
            f"{name} on nnapi: {len(before['steps'])} steps ({len(written['steps'])} as written), and once fixed "
            f"{len(after['steps'])} in ONNX Runtime; its outputs differ by {difference:.1g}"
        )
        holds &= len(after["steps"]) <= steps_max and difference < 1e-3
    return holds


def inception(_models: Path, _scratch: Path) -> bool:
    path = Path(onnx.__file__).parent / "backend/test/data/light/light_inception_v2.onnx"
    shown, written = (explain(path, "--device", "coreml-mlprogram", *flags) for flags in ((), ("--as-written",)))
    print(f"light Inception v2 on coreml-mlprogram: {len(shown['steps'])} steps, {len(written['steps'])} as written")
    return len(shown["steps"]) <= 6


def agreement(models: Path, _scratch: Path) -> bool:
    """A node that only one of the two reports has counts against them."""
    shares = []
    for name, bounds in ARCHITECTURES.items():
        line = f"{name:20}"
        for device in PROVIDERS:
            words = (str(models / f"{name}.onnx"), "--device", device, "--no-fixes", *bounds)
            reports = explain(*words), explain(*words, "--target", "ort", "--optimize")
            ours, theirs = ({node: s["device"] for s in report["steps"] for node in s["nodes"]} for report in reports)
            shares.append(len(ours.items() & theirs.items()) / len(ours.keys() | theirs.keys()))
            line += f"  {device} {shares[-1]:6.1%} ({len(reports[0]['steps']):3} / {len(reports[1]['steps']):3} steps)"
        print(line, flush=True)
    print(f"placement agrees on {statistics.mean(shares):.2%} of the nodes, and on {min(shares):.1%} at worst")
    return min(shares) >= 0.95


def work(models: Path, scratch: Path) -> bool:
    profile = scratch / "npu.yaml"
    profile.write_text("{ops: '*', except: [MatMul]}")
    report = explain(models / "bert.onnx", "--device", profile, *SENTENCE)
    print(
        f"BERT without MatMul: {report['offload_percent']:.1f}% of the nodes, "
        f"{report['offload_work_percent']:.1f}% of the work"
    )
    return bool(report["offload_work_percent"] < 15)


def speed(models: Path, _scratch: Path) -> bool:
    seconds = {}
    for name, bounds in ("ssdlite", ()), ("bert_deep", ()), ("bert_deep", SENTENCE), ("bert_deeper", SENTENCE):
        path = models / f"{name}.onnx"
        runs = (explain(path, "--device", "nnapi", *bounds) for _ in range(3))
        report = sorted(runs, key=lambda run: run["cpu_seconds"])[1]
        nodes, verified = len(onnx.load(path).graph.node), sum(fix["verified"] for fix in report["fixes"])
        seconds[name, bounds] = report["cpu_seconds"] if verified else float("inf")
        print(
            f"{' '.join((name, *bounds))}: {nodes} nodes, {verified} verified fixes, {report['cpu_seconds']:.2f} CPU-s"
        )
    growth = seconds.pop(("bert_deeper", SENTENCE)) / seconds["bert_deep", SENTENCE]
    print(f"four times the layers take {growth:.1f} times as long")
    return bool(max(seconds.values()) <= 5 and growth <= 6)


def main() -> None:
    parts: dict[str, Callable[[Path, Path], bool]] = {p.__name__: p for p in (fixes, inception, agreement, work, speed)}
    names = sys.argv[3:] or list(parts)
    if len(sys.argv) < 3 or not set(names) <= set(parts):
        sys.exit(f"{__doc__}\nParts: {' '.join(parts)}")
    with tempfile.TemporaryDirectory() as scratch:
        missed = [name for name in names if not parts[name](Path(sys.argv[2]), Path(scratch))]
    if missed:
        sys.exit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
