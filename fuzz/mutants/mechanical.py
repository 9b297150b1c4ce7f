"""Draws mechanical mutants, compiles them all into one program, and fuzzes each. ci/mutants --mechanical runs this."""

import argparse
import contextlib
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hunt import COPY, WORK, refresh_copy
from sites import Site, all_sites

BUILD = COPY / "build" / "release"
REACHED = WORK / "reached"
UNIT_TESTS = ["ops_test", "passes_test", "partition_test", "execute_test", "oracle_test"]
CALIBRATION_CASES = 1000
MUTANTS_MAX = 4096
WALL_SECONDS_MAX = 300

# Each process notes in one shared file which mutants it comes past. The pragma silences warnings about them.
SWITCH = f"""#pragma GCC system_header
#ifndef FAKENPU_MUTANT_SWITCH
#define FAKENPU_MUTANT_SWITCH
#include <fcntl.h>
#include <sys/mman.h>
#include <cstdlib>
inline const int mutant_chosen = std::getenv("FAKENPU_MUTANT") ? std::atoi(std::getenv("FAKENPU_MUTANT")) : 0;
inline char mutants_unwatched[{MUTANTS_MAX}];
inline char* const mutants_reached = [] {{
  const char* path = std::getenv("FAKENPU_MUTANTS_REACHED");
  if (path == nullptr) return mutants_unwatched;
  return static_cast<char*>(mmap(nullptr, {MUTANTS_MAX}, PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0));
}}();
inline bool mutant_is(int number) {{
  mutants_reached[number] = 1;
  return mutant_chosen == number;
}}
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


def suspects(mutants: list[Mutant], path: Path, line: int) -> list[Mutant]:
    """Those on the line of an error, or else the nearest above it, such as the size of an array that the line uses."""
    above = [mutant for mutant in mutants if mutant.site.path == path and mutant.site.line <= line]
    return [mutant for mutant in above if line in mutant.lines()] or sorted(above, key=lambda m: m.site.line)[-1:]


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
        errors = re.findall(r"(sim/[\w/]+\.cpp):(\d+):\d+: +(?:error|required from here)", built.stderr)
        broken = {mutant for path, line in errors for mutant in suspects(mutants, Path(path), int(line))}
        if not broken:
            raise RuntimeError(f"the build failed:\n{built.stderr[-3000:]}")
        for mutant in sorted(broken, key=lambda mutant: mutant.number):
            print(f"{mutant.number:4} does not compile  {mutant}", flush=True)
        mutants = [mutant for mutant in mutants if mutant not in broken]


def start(number: int, *command: str | Path) -> subprocess.Popen[str]:
    """With that mutant switched on, or none for 0. A program that does not end has failed."""
    REACHED.write_bytes(bytes(MUTANTS_MAX))
    switch = {"FAKENPU_MUTANT": str(number), "FAKENPU_MUTANTS_REACHED": str(REACHED), "RC_PARAMS": "seed=1"}
    return subprocess.Popen(
        ["timeout", str(WALL_SECONDS_MAX), *map(str, command)],
        cwd=COPY,
        env=os.environ | switch,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        errors="replace",
    )


def reached() -> set[int]:
    """The mutants that the last program came past. No other can change what it does."""
    return {number for number, mark in enumerate(REACHED.read_bytes()) if mark}


def campaign(number: int, seed: int, cases: int) -> dict[str, Any]:
    flags = ["--seed", str(seed), "--cases", str(cases), "--jobs", "1", "--fail-fast", "--json"]
    with start(number, BUILD / "bin" / "fakenpu", "fuzz", *flags, "--out", WORK / "findings" / str(number)) as fuzz:
        report, _ = fuzz.communicate()
    if not report.startswith("{"):
        raise RuntimeError(f"with mutant {number}, fuzz exited with status {fuzz.returncode}")
    return dict(json.loads(report))


def cases_within(seconds: float, seed: int) -> int:
    """A number of cases stands for CPU time, which a busy machine cannot shorten. None may fail without a mutant."""
    cases = CALIBRATION_CASES
    while True:
        report = campaign(0, seed, cases)
        if report["findings"]:
            raise RuntimeError(f"with no mutant, {report['findings'][0]['property']} already breaks: see {WORK}")
        fitting = int(cases * seconds / report["cpu_seconds"])
        if fitting <= 1.05 * cases:
            return min(cases, fitting)
        cases = int(1.05 * fitting)


class Witness:
    """A program whose output shows what the runtime does, whether or not a property objects."""

    def __init__(self, *command: str | Path) -> None:
        self.command = command
        self.usual = list(self.lines(0))
        self.reaches = reached()
        if unsteady := self.difference(0):
            raise RuntimeError(f"with no mutant, a second run already differs in {unsteady}")

    def lines(self, number: int) -> Generator[str]:
        with start(number, *self.command) as program:
            try:
                yield from program.stdout or ()
                yield f"the exit status {program.wait()}"
            finally:
                program.terminate()

    def difference(self, number: int) -> str | None:
        with contextlib.closing(self.lines(number)) as lines:
            for due, seen in itertools.zip_longest(self.usual, lines, fillvalue=""):
                if due != seen:
                    return due.rpartition(" ")[0] if due.startswith("the ") else Path(self.command[0]).name
        return None


def all_witnesses(seed: int, cases: int) -> list[Witness]:
    scenarios = sorted(path.relative_to(COPY) for path in (COPY / "scenarios").rglob("*.yaml"))
    return [
        Witness(BUILD / "bin" / "mutant_behaviour", str(seed), str(cases), *scenarios),
        *(Witness(BUILD / "tests" / test, "--gtest_brief=1", "--gtest_print_time=0") for test in UNIT_TESTS),
    ]


class Trial:
    def __init__(self, seed: int, seconds: float) -> None:
        self.seed = seed
        self.seconds = seconds
        self.cases = cases_within(seconds, seed)
        self.reaches = reached()
        self.witnesses = all_witnesses(seed + 1, self.cases // 4)

    def judge(self, number: int) -> tuple[str, str]:
        findings = campaign(number, self.seed, self.cases)["findings"] if number in self.reaches else []
        if findings:
            time = findings[0]["cpu_seconds"]
            return "found" if time <= self.seconds else "missed", f"{findings[0]['property']} after {time:.2f} s"
        reach = "reached" if number in self.reaches else "not reached"
        for witness in self.witnesses:
            if number in witness.reaches and (changed := witness.difference(number)):
                return "missed", f"{reach}, differs in {changed}"
        return "undecided", f"{reach}, no difference seen"


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/mutants --mechanical")
    parser.add_argument("numbers", nargs="*", type=int, metavar="NUMBER", help="only these of the sample")
    parser.add_argument("--seed", type=int, default=1, help="decides the sample and the cases (default: 1)")
    parser.add_argument("--count", type=int, default=100, help="the size of the sample (default: 100)")
    parser.add_argument("--seconds", type=float, default=10, help="CPU-seconds for each mutant (default: 10)")
    arguments = parser.parse_args()
    if not 0 < arguments.count < MUTANTS_MAX:
        parser.error(f"--count must be from 1 to {MUTANTS_MAX - 1}")
    outcomes: Counter[str] = Counter()
    try:
        refresh_copy()
        shutil.rmtree(WORK / "findings", ignore_errors=True)
        mutants = build_with(draw(arguments.seed, arguments.count))
        trial = Trial(arguments.seed, arguments.seconds)
        print(f"{trial.cases} cases take {arguments.seconds:g} CPU-seconds", flush=True)
        for mutant in mutants:
            if arguments.numbers and mutant.number not in arguments.numbers:
                continue
            outcome, detail = trial.judge(mutant.number)
            outcomes[outcome] += 1
            print(f"{mutant.number:4} {outcome:9} {mutant}\n{'':14} {detail}", flush=True)
    except (RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    changing = outcomes["found"] + outcomes["missed"]
    print(f"\nfound {outcomes['found']} of the {changing} that are known to change behaviour")
    print(f"undecided: {outcomes['undecided']}; read each to see whether it can")
    return 0 if outcomes["found"] >= 0.9 * changing > 0 else 1


if __name__ == "__main__":
    sys.exit(main())
