"""How the CPU time and peak memory of a whole `fakenpu explain` grow with the model.

Usage: explain_growth.py PROGRAM
"""

import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

PROFILE = "name: npu\nops: [Relu, Add]\n"


def write_model(path: Path, nodes: int, reach: int) -> None:
    """Each node reads one or two of the last `reach` values, and 70% are claimed. Unread values are outputs."""
    draw = random.Random(0)
    unread = set(range(nodes + 1))
    lines = []
    for i in range(nodes):
        inputs = [i - draw.randrange(min(reach, i + 1)) for _ in range(draw.randint(1, min(2, reach)))]
        unread.difference_update(inputs)
        op = (("Relu", "Add") if draw.random() < 0.7 else ("Neg", "Sub"))[len(inputs) - 1]
        lines.append(f"v{i + 1} = {op}({', '.join(f'v{value}' for value in inputs)})\n")
    outputs = ", ".join(f"float[4] v{value}" for value in sorted(unread))
    header = f'<ir_version: 10, opset_import: ["" : 21]>\ng (float[4] v0) => ({outputs}) {{\n'
    path.write_text(header + "".join(lines) + "}\n")


def explain(program: str, folder: Path, nodes: int, reach: int) -> tuple[float, float]:
    model, profile = folder / "model.onnxtxt", folder / "npu.yaml"
    # A child's peak memory starts at its parent's, so the large lists are made in another process.
    writer = multiprocessing.Process(target=write_model, args=(model, nodes, reach))
    writer.start()
    writer.join()
    profile.write_text(PROFILE)
    process = subprocess.Popen([program, "explain", model, "--device", profile, "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"explain failed on {nodes} nodes with status {os.waitstatus_to_exitcode(status)}")
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{nodes:>9,} nodes: {seconds:6.2f} CPU-s, {megabytes:5.0f} MB")
    return seconds, megabytes


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        for form, reach in (("local", 8), ("wide", sys.maxsize)):
            print(form)
            small, large = (explain(sys.argv[1], Path(name), nodes, reach) for nodes in (20_000, 200_000))
            print(f"   growth: time {large[0] / small[0]:.1f}x, memory {large[1] / small[1]:.1f}x")
        print("chain")
        explain(sys.argv[1], Path(name), 1_000_000, 1)


if __name__ == "__main__":
    main()
