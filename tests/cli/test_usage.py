import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs/cli.md"
COMMANDS = ["fuzz", "replay", "shrink", "explain", "compare", "devices"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command"),
        ("fuz", 'did you mean "fuzz"'),
        ("fuzz --sead 1", 'did you mean "--seed"'),
        ("replay a.yaml --seed 1", "it belongs to fuzz, compare"),
        ("--json devices", "flags go after the command"),
        ("fuzz --nodes 1-5", "MIN..MAX"),
        ("fuzz stray", 'unexpected argument "stray"'),
        ("fuzz --seed", "--seed"),
        ("fuzz --seed -1", "negative"),
        ("fuzz --seed 18446744073709551616", "too large"),
        ("fuzz --seed 1 --seed 2", "more than once"),
        ("fuzz --cases 1e3", "whole number"),
        ("fuzz --cases 0", "at least 1"),
        ("fuzz --jobs 0", "at least 1"),
        ("fuzz --time 3days", "units"),
        ("fuzz --time nan", "above zero"),
        ("fuzz --time -1s", "above zero"),
        ("fuzz --nodes 5..1", "minimum is above"),
        ("fuzz --nodes 5..", "both ends"),
        ("fuzz --shard 2/2", "counts from 0"),
        ("fuzz --shard 1", "I/N"),
        ("fuzz --target orrt", 'did you mean "ort"'),
        ("fuzz --heuristic gredy", "greedy"),
        ("fuzz --heuristic cost --heuristic-cmd cat", "exclude each other"),
        ("fuzz --ops Relu,Ad", 'did you mean "Add"'),
        ("fuzz --out ''", "empty"),
        ("fuzz --device nnapl", "nnapi"),
        ("fuzz --device nnapi --device nnapi", "repeated device name"),
        ("fuzz --device nnapi --device-count 2", "--device-count has no effect"),
        ("fuzz --ep-lib a.so --device-count 2", "--device-count has no effect"),
        ("fuzz --bounds x[1]", "needs --model"),
        ("fuzz --model missing.onnx", "missing.onnx"),
        ("fuzz --optimize", "needs --target ort"),
        ("fuzz --ep-lib a.so --ep-option key", "KEY=VALUE"),
        ("fuzz --target ort --ort-lib missing.so", "missing.so"),
        ("fuzz --target ort --ep-lib missing.so", "missing.so"),
        ("replay", "PATH"),
        ("devices nnapl", "nnapi"),
    ],
)
def test_bad_usage_names_its_cause(fakenpu, line, cause):
    result = fakenpu.run(*shlex.split(line), status=2)
    assert result.stderr.startswith("error: ")
    assert cause in result.stderr


def test_an_error_is_json_too_even_if_its_text_is_not_utf8(fakenpu):
    result = subprocess.run([fakenpu.path, "fuzz", "--json", "--seed", b"\xff"], capture_output=True)
    assert result.returncode == 2
    assert "--seed" in json.loads(result.stdout)["error"]["message"]


@pytest.mark.parametrize(
    ("bounds", "named"),
    [
        ("z[1,2]", "z"),
        ("x[1,2],x[1,2]", "x"),
        ("x[1]", "rank"),
        ("x[1,3]", "3"),
        ("x[5..1,2]", "5..1"),
        ("x[-1,2]", "-1"),
        ("x[1..,2]", "1.."),
        ("x[..4,2]", "..4"),
        ("x[99999999999999999999,2]", "99999999999999999999"),
        ("x[1,2]junk", "junk"),
    ],
)
def test_malformed_bounds_are_refused_by_name(fakenpu, scenario, bounds, named):
    error = fakenpu.run("fuzz", "--model", scenario(), "--bounds", bounds, status=2).stderr
    assert named in error.split(f'--bounds "{bounds}": ')[1]


def test_version(fakenpu):
    assert re.fullmatch(r"fakenpu \d+\.\d+\.\d+\n", fakenpu.run("--version", status=0).stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_every_flag(fakenpu, command):
    text = fakenpu.run(command, "--help", status=0).stdout
    assert f"fakenpu {command}" in text.split("Examples:")[1]
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", MANUAL.read_text()))


def test_each_listed_device_prints_as_a_profile_that_loads(fakenpu):
    names = [device["name"] for device in fakenpu.json("devices", status=0)["devices"]]
    assert "nnapi" in names
    for name in names:
        Path("copy.yaml").write_text(fakenpu.run("devices", name, status=0).stdout)
        assert fakenpu.json("devices", "copy.yaml", status=0)["devices"][0]["ops"]


def test_a_full_standard_output_is_an_error(fakenpu):
    with open("/dev/full", "w") as full:
        assert subprocess.run([fakenpu.path, "devices"], stdout=full).returncode == 2
