import os
import pty
import re
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

CAMPAIGN = ["fuzz", "--seed", 5, "--cases", 120]


def results(report):
    findings = [{key: value for key, value in one.items() if key != "cpu_seconds"} for one in report["findings"]]
    return report["cases"], report["coverage"], findings, [Path(one["scenario"]).read_text() for one in findings]


def test_a_clean_campaign_leaves_nothing_behind(fakenpu):
    result = fakenpu.run(*CAMPAIGN, status=0)
    assert re.search(r"^120 cases in .* seed 5 on native: no findings$", result.stdout, re.MULTILINE)
    assert result.stderr == ""
    assert not list(Path().iterdir())


def test_the_printed_seed_repeats_the_campaign(fakenpu):
    first = fakenpu.json("fuzz", "--cases", 20, status=0)
    assert results(fakenpu.json("fuzz", "--cases", 20, "--seed", first["seed"], status=0)) == results(first)


def test_jobs_change_no_result(faulty):
    alone = results(faulty.json(*CAMPAIGN, "--jobs", 1, status=1))
    assert results(faulty.json(*CAMPAIGN, "--jobs", 4, status=1)) == alone


def test_shards_are_exactly_the_whole(faulty):
    whole = faulty.json(*CAMPAIGN, "--out", "whole", status=1)
    shards = [faulty.json(*CAMPAIGN, "--shard", f"{i}/2", status=1) for i in range(2)]
    assert sum(shard["cases"] for shard in shards) == 120
    assert sum((Counter(shard["coverage"]) for shard in shards), Counter()) == +Counter(whole["coverage"])
    found = [finding for shard in shards for finding in shard["findings"]]
    assert sum(finding["cases"] for finding in found) == whole["findings"][0]["cases"]
    assert min(finding["case"] for finding in found) == whole["findings"][0]["case"]
    assert len(list(Path("findings").iterdir())) == len(found)


def test_a_finding_is_small_and_its_command_replays_it(faulty):
    text = faulty.run(*CAMPAIGN, "--out", "it's $HOME", "--junit", "report.xml", status=1).stdout
    assert len(re.findall(r"^valid-plan: ", text, re.MULTILINE)) == 1
    assert re.search(r"shrunk from \d+ nodes to 3$", text, re.MULTILINE)
    assert "opset_import" in text
    replay = subprocess.run(re.search(r"replay: (.*)", text)[1], shell=True, capture_output=True, text=True)
    assert replay.returncode == 1
    assert "valid-plan" in replay.stdout
    assert "replay: " in next(ElementTree.parse("report.xml").iter("failure")).text


def test_fail_fast_gives_the_first_finding_and_its_cost(faulty):
    [first] = faulty.json(*CAMPAIGN, status=1)["findings"]
    [fast] = faulty.json("fuzz", "--seed", 5, "--time", "1h", "--fail-fast", status=1)["findings"]
    assert fast["case"] == first["case"]
    assert fast["cpu_seconds"] > 0


def test_a_finding_that_cannot_be_saved_is_printed(faulty):
    Path("file").touch()
    result = faulty.run(*CAMPAIGN, "--out", "file/below", status=1)
    assert "cannot write" in result.stderr
    Path("printed.yaml").write_text(result.stdout.split("\n---\n")[1].split("\n...\n")[0] + "\n")
    assert "valid-plan" in faulty.run("replay", "printed.yaml", status=1).stdout
    [finding] = faulty.json(*CAMPAIGN, "--out", "file/below", status=1)["findings"]
    assert finding["scenario"] is None
    assert "fakenpu: 1" in finding["text"]


@pytest.mark.parametrize(("heuristic", "broken"), [("twice", "valid-plan"), ("aborts", "no-crash")])
def test_a_finding_is_drawn(faulty, heuristic, broken):
    flags = ["--heuristic", heuristic, "--fail-fast", "--html", "fuzz.html", "--dot", "fuzz.dot"]
    [finding] = faulty.json(*CAMPAIGN, *flags, status=1)["findings"]
    faulty.run("replay", finding["scenario"], "--html", "replay.html", status=1)
    for page in "fuzz.html", "replay.html":
        assert broken in Path(page).read_text()
        assert "<join>" not in Path(page).read_text()
    assert Path("fuzz.dot").read_text().startswith("digraph")


def test_what_a_target_prints_stays_out_of_the_json(faulty):
    assert faulty.json(*CAMPAIGN, "--heuristic", "prints", status=0)["cases"] == 120


def test_fuzzing_around_a_scenario(fakenpu, scenario):
    assert fakenpu.json(*CAMPAIGN, "--model", scenario(), "--bounds", "x[1..4,2]", status=0)["skipped"] == 0


def test_a_terminal_gets_a_progress_line(fakenpu):
    ours, theirs = pty.openpty()
    subprocess.run([fakenpu.path, *map(str, CAMPAIGN)], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert re.search(rb"\r\d+ s, \d+ cases?, ", os.read(ours, 4096))


def test_a_campaign_that_skips_every_case_is_an_error(fakenpu):
    # ONNX Runtime has no ssd operators.
    model = Path(__file__).parents[2] / "scenarios/folding/ssd_priors_folded.yaml"
    flags = ["--cases", 5, "--target", "ort", "--model", model, "--junit", "report.xml"]
    report = fakenpu.json("fuzz", *flags, status=2)
    assert (report["cases"], report["skipped"]) == (5, 5)
    assert report["error"]["message"].startswith("no case was checked")
    assert next(ElementTree.parse("report.xml").iter("testsuite")).get("errors") == "1"


def test_marks_are_printed_on_request(fakenpu):
    assert "coverage mark" not in fakenpu.run(*CAMPAIGN, status=0).stdout
    assert "coverage mark" in fakenpu.run(*CAMPAIGN, "--marks", status=0).stdout
