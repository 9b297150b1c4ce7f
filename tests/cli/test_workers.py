import json
import shlex
import signal
import sys
import time
from pathlib import Path

import pytest

CAMPAIGN = ["fuzz", "--seed", 5, "--nodes", "3..5", "--ops", "Relu,Add"]

EXTERNAL = """
import json, sys
open("starts", "a").write(".")
for line in sys.stdin:
    nodes = json.loads(line)["nodes"]
    groups = [{"device": node["devices"][0], "nodes": [i]} for i, node in enumerate(nodes)]
    if any(len(node["preds"]) > 1 for node in nodes):
        groups.append(groups[0])
    print(json.dumps({"groups": groups}), flush=True)
"""


def processes_here():
    """Those whose working folder is this test's, apart from the test."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == Path.cwd() and not process.samefile("/proc/self"):
                found.append(process.name)
        except OSError:
            pass
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("heuristic", "flags", "broken", "cause"),
    [
        ("segfaults", [], "no-crash", "signal 11"),
        ("aborts", [], "no-crash", "a <join> & no plan"),
        ("exits", [], "no-crash", "exited with status 0"),
        ("throws", [], "no-crash", "no plan"),
        ("hangs", ["--case-timeout", "100ms"], "no-hang", "0.1 s"),
        ("spins", ["--case-timeout", "50ms"], "no-hang", "0.05 s"),
        ("hogs", ["--case-memory", 60], "no-crash", "60 MB"),
    ],
)
def test_a_worker_that_fails_gives_a_shrunk_finding(faulty, heuristic, flags, broken, cause):
    report = faulty.json(*CAMPAIGN, "--cases", 16, "--heuristic", heuristic, *flags, status=1)
    assert report["cases"] == 16
    [finding] = report["findings"]
    assert (finding["property"], finding["nodes"]) == (broken, 3)
    assert cause in finding["message"]
    [replayed] = faulty.json("replay", finding["scenario"], *flags, status=1)["scenarios"]
    assert replayed["findings"][0]["property"] == broken
    wait_until(lambda: not processes_here())


@pytest.mark.parametrize("heuristic", ["twice", "segfaults", "hangs"])
def test_a_timed_campaign_ends_though_most_cases_fail(faulty, heuristic):
    flags = ["--time", "200ms", "--case-timeout", "200ms", "--heuristic", heuristic]
    faulty.run(*CAMPAIGN, *flags, status=1, timeout=60)


@pytest.mark.parametrize("flags", [["--heuristic", "hangs"], ["--heuristic-cmd", "sleep 600; true"]])
def test_nothing_outlives_a_killed_command(faulty, flags):
    command = faulty.start(*CAMPAIGN, "--time", "1h", "--jobs", 2, *flags)
    wait_until(lambda: len(processes_here()) >= 5)
    command.kill()
    command.wait()
    wait_until(lambda: not processes_here())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_found(faulty, number):
    command = faulty.start(*CAMPAIGN, "--time", "1h", "--json")
    wait_until(lambda: list(Path().glob("findings/*.yaml")))
    command.send_signal(number)
    report = json.loads(command.communicate()[0])
    assert (command.returncode, report["interrupted"]) == (1, True)
    faulty.run("replay", report["findings"][0]["scenario"], status=1)
    wait_until(lambda: not processes_here())


def test_an_external_heuristic_starts_once_per_worker_and_stays_out_of_the_file(fakenpu):
    Path("mine.py").write_text(EXTERNAL)
    flags = ["--heuristic-cmd", f"{shlex.quote(sys.executable)} -S mine.py"]
    [finding] = fakenpu.json(*CAMPAIGN, "--cases", 50, "--jobs", 2, *flags, status=1)["findings"]
    assert (finding["property"], finding["nodes"]) == ("valid-plan", 3)
    assert len(Path("starts").read_text()) <= 3  # two that search and one that shrinks
    text = Path(finding["scenario"]).read_text()
    assert "heuristic: external" in text
    assert "mine.py" not in text
    fakenpu.run("replay", finding["scenario"], *flags, status=1)


@pytest.mark.parametrize(("command", "broken"), [("exit 3", "no-crash"), ("sleep 600", "no-hang")])
def test_an_external_heuristic_that_never_answers(fakenpu, command, broken):
    limits = ["--case-timeout", "200ms", "--start-timeout", "200ms"]
    report = fakenpu.json(*CAMPAIGN, "--cases", 4, *limits, "--heuristic-cmd", command, status=1)
    assert [finding["property"] for finding in report["findings"]] == [broken]
    assert report["findings"][0]["nodes"] == 1


def test_a_slow_start_does_not_pass_for_the_hang(fakenpu):
    Path("mine.py").write_text(EXTERNAL.replace("groups.append(groups[0])", "continue"))
    flags = ["--heuristic-cmd", f"sleep 0.3; exec {shlex.quote(sys.executable)} -S mine.py", "--case-timeout", "1s"]
    [finding] = fakenpu.json(*CAMPAIGN, "--cases", 16, "--fail-fast", *flags, status=1)["findings"]
    assert (finding["property"], finding["nodes"]) == ("no-hang", 3)


def test_a_hang_is_shrunk_while_it_is_being_proven(fakenpu):
    """The shrinker's copy of the heuristic starts while the one that hangs is still there."""
    hang = '__import__("fcntl").flock(log := open("log", "a"), 1); __import__("time").sleep(600)'
    Path("mine.py").write_text(EXTERNAL.replace("groups.append(groups[0])", hang))
    command = f"flock --nonblock log true || touch overlap; exec {shlex.quote(sys.executable)} -S mine.py"
    flags = ["--heuristic-cmd", command, "--case-timeout", "3s", "--time", "1s", "--jobs", 1]
    [finding] = fakenpu.json("fuzz", "--seed", 1, "--nodes", "20..20", *flags, status=1)["findings"]
    assert finding["property"] == "no-hang"
    assert Path("overlap").exists()
