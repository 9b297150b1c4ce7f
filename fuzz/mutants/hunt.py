"""Fuzzes each mutant in a scratch copy of the checkout. ci/mutants runs this."""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "mutants"
COPY = WORK / "checkout"

SECONDS_MAX = 30
MEDIAN_SECONDS_MAX = 1
NODES_MAX = 6


@dataclass
class Kill:
    property: str
    cpu_seconds: float
    nodes: int


def refresh_copy() -> None:
    """Touches only the files that differ, so that a second hunt rebuilds little."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    wanted = {COPY / name: ROOT / name for name in names if (ROOT / name).is_file()}
    for copy in COPY.rglob("*"):
        if copy.is_file() and copy not in wanted and not copy.is_relative_to(COPY / "build"):
            copy.unlink()
    for copy, original in wanted.items():
        if not copy.exists() or copy.read_bytes() != original.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)


def build() -> None:
    built = subprocess.run([COPY / "ci" / "build", "fakenpu"], capture_output=True, text=True, check=False)
    if built.returncode != 0:
        raise RuntimeError(f"the build failed:\n{built.stderr[-3000:]}")


def fuzz(seed: int, seconds: float, out: Path) -> Kill | None:
    program = COPY / "build" / "release" / "bin" / "fakenpu"
    flags = ["--seed", str(seed), "--time", f"{seconds}s", "--jobs", "1", "--fail-fast", "--json", "--out", str(out)]
    ran = subprocess.run([program, "fuzz", *flags], capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1):
        raise RuntimeError(f"fuzz exited with status {ran.returncode}:\n{ran.stderr}")
    findings = json.loads(ran.stdout)["findings"]
    return Kill(findings[0]["property"], findings[0]["cpu_seconds"], findings[0]["nodes"]) if findings else None


def hunt(mutant: Path, seeds: range, seconds: float) -> list[Kill | None]:
    apply = ["git", "apply", f"--directory={COPY.relative_to(ROOT)}", str(mutant)]
    subprocess.run(apply, cwd=ROOT, check=True)
    build()
    subprocess.run([*apply, "--reverse"], cwd=ROOT, check=True)
    out = WORK / "findings" / mutant.stem
    shutil.rmtree(out, ignore_errors=True)
    return [fuzz(seed, seconds, out) for seed in seeds]


def check_unmutated(seeds: range) -> None:
    """A finding in the true runtime would pass for the end of every mutant."""
    build()
    out = WORK / "findings" / "unmutated"
    for seed in seeds:
        if kill := fuzz(seed, 2, out):
            raise RuntimeError(f"with no mutant, seed {seed} already breaks {kill.property}: see {out}")


def times_of(kills: list[Kill | None]) -> list[float]:
    return [kill.cpu_seconds if kill else math.inf for kill in kills]


def print_row(name: str, kills: list[Kill | None]) -> None:
    found = [kill for kill in kills if kill]
    times = times_of(kills)
    sizes = " ".join(str(kill.nodes) if kill else "-" for kill in kills)
    properties = ", ".join(sorted({kill.property for kill in found})) or "SURVIVED"
    print(f"{name:32} {statistics.median(times):8.2f} {max(times):8.2f}  {sizes:14} {properties}", flush=True)


def print_summary(results: dict[str, list[Kill | None]]) -> bool:
    kills = [kill for of_mutant in results.values() for kill in of_mutant]
    times = times_of(kills)
    largest = max((kill.nodes for kill in kills if kill), default=0)
    print(f"\nfound with every seed: {sum(all(of_mutant) for of_mutant in results.values())} of {len(results)}")
    print(f"CPU-seconds: median {statistics.median(times):.2f}, slowest {max(times):.2f}")
    print(f"nodes after shrinking: at most {largest}")
    return max(times) <= SECONDS_MAX and statistics.median(times) <= MEDIAN_SECONDS_MAX and largest <= NODES_MAX


def main() -> int:
    mutants = {path.stem: path for path in sorted(Path(__file__).resolve().parent.glob("*.patch"))}
    parser = argparse.ArgumentParser(prog="ci/mutants")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a patch in fuzz/mutants; all by default")
    parser.add_argument("--seeds", type=int, default=5, help="seeds 1 to this (default: 5)")
    parser.add_argument("--seconds", type=float, default=SECONDS_MAX, help="give up on a seed after this long")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(mutants):
        parser.error(f"no such mutant: {', '.join(sorted(unknown))}")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")

    seeds = range(1, arguments.seeds + 1)
    results = {}
    try:
        refresh_copy()
        check_unmutated(seeds)
        print(f"{'mutant':32} {'median s':>8} {'worst s':>8}  {'nodes':14} property")
        for name in arguments.names or mutants:
            results[name] = hunt(mutants[name], seeds, arguments.seconds)
            print_row(name, results[name])
    except (RuntimeError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if print_summary(results) else 1


if __name__ == "__main__":
    sys.exit(main())
