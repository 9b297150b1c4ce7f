"""Draws mechanical mutants, compiles them all into one program, and fuzzes each. ci/mutants --mechanical runs this."""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hunt import COPY, WORK, refresh_copy
from sites import Site, all_sites

BUILD = COPY / "build" / "release"
REACHED = WORK / "reached"
UNIT_TESTS = ["ops_test", "passes_test", "partition_test", "execute_test", "oracle_test"]
CALIBRATION_CASES = 2000
COMPARED_CASES = 10_000
WALL_SECONDS_MAX = 300

# The first line keeps the compiler from warning about what the mutants do.
SWITCH = """#pragma GCC system_header
#ifndef FAKENPU_MUTANT_SWITCH
#define FAKENPU_MUTANT_SWITCH
#include <cstdio>
#include <cstdlib>
inline const int mutant_chosen = std::getenv("FAKENPU_MUTANT") ? std::atoi(std::getenv("FAKENPU_MUTANT")) : 0;
[[gnu::cold]] inline bool mutant_reached() {
  static std::FILE* const note = std::fopen(std::getenv("FAKENPU_MUTANT_REACHED"), "w");
  return true;
}
inline bool mutant_is(int number) { return mutant_chosen == number && mutant_reached(); }
#endif
#line 1
"""


@dataclass(frozen=True)
class Mutant:
    number: int
    site: Site
    replacement: str

    def wrapping(self) -> tuple[str, str]:
        """What goes before and after the original text, which stays as it is, so that mutants can nest."""
        if self.site.kind == "statement":
            return f"{{ if (!mutant_is({self.number})) ", " }"
        cast = "" if self.site.kind == "constant" else "static_cast<bool>"
        return f"(mutant_is({self.number}) ? {cast}({self.replacement}) : {cast}(", "))"

    def lines(self) -> range:
        text = (WORK / "originals" / self.site.path).read_text()
        return range(self.site.line, self.site.line + text.count("\n", self.site.start, self.site.end) + 1)

    def __str__(self) -> str:
        return f"{self.site.path}:{self.site.line}: {self.site.original[:70]} -> {self.replacement[:70] or 'dropped'}"


def draw(seed: int, count: int) -> list[Mutant]:
    chance = random.Random(seed)
    sites = all_sites(COPY)
    print(f"{count} of {len(sites)} places, by seed {seed}", flush=True)
    chosen = chance.sample(sites, count)
    return [Mutant(number, site, chance.choice(site.replacements)) for number, site in enumerate(chosen, 1)]


def with_mutants(text: str, mutants: list[Mutant]) -> str:
    insertions = []
    for mutant in mutants:
        before, after = mutant.wrapping()
        insertions.append((mutant.site.start, 1, -mutant.site.end, mutant.number, before))
        insertions.append((mutant.site.end, 0, -mutant.site.start, -mutant.number, after))
    for position, *_, inserted in sorted(insertions, reverse=True):
        text = text[:position] + inserted + text[position:]
    return SWITCH + text


def plant(mutants: list[Mutant], paths: set[Path]) -> None:
    for path in paths:
        text = with_mutants((WORK / "originals" / path).read_text(), [m for m in mutants if m.site.path == path])
        if (COPY / path).read_text() != text:
            (COPY / path).write_text(text)


def build_with(mutants: list[Mutant]) -> list[Mutant]:
    """Gives those that compile."""
    shutil.copytree(COPY / "sim", WORK / "originals" / "sim", dirs_exist_ok=True)
    paths = {mutant.site.path for mutant in mutants}
    while True:
        plant(mutants, paths)
        command = [str(COPY / "ci" / "build"), "-k0", "fakenpu", "mutant_behaviour", *UNIT_TESTS]
        built = subprocess.run(command, capture_output=True, text=True, check=False)
        if built.returncode == 0:
            return mutants
        named = set(re.findall(r"(sim/[\w/]+\.cpp):(\d+):\d+: +(?:error|required from here)", built.stderr))
        broken = [m for m in mutants if any((str(m.site.path), str(line)) in named for line in m.lines())]
        if not broken:
            raise RuntimeError(f"the build failed:\n{built.stderr[-3000:]}")
        for mutant in broken:
            print(f"{mutant.number:4} does not compile  {mutant}", flush=True)
        mutants = [mutant for mutant in mutants if mutant not in broken]


def run(number: int, *command: str | Path) -> subprocess.CompletedProcess[str]:
    """With that mutant switched on, or none for 0. A program that does not end has failed."""
    switch = {"FAKENPU_MUTANT": str(number), "FAKENPU_MUTANT_REACHED": str(REACHED)}
    limited = ["timeout", str(WALL_SECONDS_MAX), *map(str, command)]
    return subprocess.run(
        limited, cwd=COPY, env=os.environ | switch, capture_output=True, text=True, errors="replace", check=False
    )


def campaign(number: int, seed: int, cases: int) -> dict:
    flags = ["--seed", str(seed), "--cases", str(cases), "--jobs", "1", "--fail-fast", "--json"]
    ran = run(number, BUILD / "bin" / "fakenpu", "fuzz", *flags, "--out", WORK / "findings" / str(number))
    if not ran.stdout.startswith("{"):
        raise RuntimeError(f"with mutant {number}, fuzz exited with status {ran.returncode}:\n{ran.stderr}")
    return json.loads(ran.stdout)


def cases_within(seconds: float, seed: int) -> int:
    """A number of cases stands for CPU time, which a busy machine cannot shorten. None may fail without a mutant."""
    cases = CALIBRATION_CASES
    for _ in range(2):
        report = campaign(0, seed, cases)
        if report["findings"]:
            raise RuntimeError(f"with no mutant, {report['findings'][0]['property']} already breaks: see {WORK}")
        checked, cases = cases, int(cases * seconds / report["cpu_seconds"])
    return min(checked, cases)


def behaviour(number: int, seed: int) -> list[str]:
    scenarios = sorted(path.relative_to(COPY) for path in (COPY / "scenarios").rglob("*.yaml"))
    ran = run(number, BUILD / "bin" / "mutant_behaviour", str(seed), str(COMPARED_CASES), *scenarios)
    return [*ran.stdout.splitlines(), f"the exit status {ran.returncode}"]


def difference(number: int, seed: int, usual: list[str]) -> str | None:
    for due, seen in itertools.zip_longest(usual, behaviour(number, seed), fillvalue=""):
        if due != seen:
            return due.rpartition(" ")[0]
    return next((test for test in UNIT_TESTS if run(number, BUILD / "tests" / test).returncode != 0), None)


def judge(mutant: Mutant, seed: int, cases: int, seconds: float, usual: list[str]) -> tuple[str, str]:
    REACHED.unlink(missing_ok=True)
    findings = campaign(mutant.number, seed, cases)["findings"]
    if findings and findings[0]["cpu_seconds"] <= seconds:
        return "found", f"{findings[0]['property']} after {findings[0]['cpu_seconds']:.2f} s"
    reach = "reached" if REACHED.exists() else "not reached"
    if changed := "a late finding" if findings else difference(mutant.number, seed + 1, usual):
        return "missed", f"{reach}, differs in {changed}"
    return "undecided", f"{reach}, no difference seen"


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/mutants --mechanical")
    parser.add_argument("numbers", nargs="*", type=int, metavar="NUMBER", help="only these of the sample")
    parser.add_argument("--seed", type=int, default=1, help="decides the sample and the cases (default: 1)")
    parser.add_argument("--count", type=int, default=100, help="the size of the sample (default: 100)")
    parser.add_argument("--seconds", type=float, default=10, help="CPU-seconds for each mutant (default: 10)")
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    try:
        refresh_copy()
        shutil.rmtree(WORK / "findings", ignore_errors=True)
        mutants = build_with(draw(arguments.seed, arguments.count))
        cases = cases_within(arguments.seconds, arguments.seed)
        print(f"{cases} cases take {arguments.seconds:g} CPU-seconds", flush=True)
        usual = behaviour(0, arguments.seed + 1)
        if unsteady := difference(0, arguments.seed + 1, usual):
            raise RuntimeError(f"with no mutant, a second run already differs in {unsteady}")
        for mutant in mutants:
            if arguments.numbers and mutant.number not in arguments.numbers:
                continue
            outcome, detail = judge(mutant, arguments.seed, cases, arguments.seconds, usual)
            outcomes[outcome] += 1
            print(f"{mutant.number:4} {outcome:9} {mutant}\n{'':14} {detail}", flush=True)
    except (RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    changing = outcomes["found"] + outcomes["missed"]
    print(f"\nfound {outcomes['found']} of the {changing} that are known to change behaviour")
    print(f"undecided: {outcomes['undecided']}; read each to see whether it can")
    return 0 if outcomes["found"] >= 0.9 * changing else 1


if __name__ == "__main__":
    sys.exit(main())
