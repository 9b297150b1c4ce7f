import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("FAKENPU_BUILD", "build/release")).resolve()

SCENARIO = """\
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,2] x) => (float[N,2] y) {
    a = Relu(x)
    y = Neg(a)
  }
devices:
  - {name: npu, ops: [Relu]}
expect:
  placement: {a: npu}
runs:
  - inputs:
      x: {shape: [1, 2], values: [3, -4]}
    expect:
      outputs:
        y: {shape: [1, 2], values: [-3, 0]}
"""


class Program:
    def __init__(self, path):
        self.path = str(path)

    def run(self, *words, status, **options):
        result = subprocess.run(
            [self.path, *map(str, words)], capture_output=True, encoding="utf-8", errors="replace", **options
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *words, status):
        return json.loads(self.run(*words, "--json", status=status).stdout)

    def start(self, *words):
        return subprocess.Popen([self.path, *map(str, words)], stdout=subprocess.PIPE, text=True)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fakenpu():
    return Program(BUILD / "bin/fakenpu")


@pytest.fixture
def faulty():
    return Program(BUILD / "tests/faulty_fakenpu")


@pytest.fixture
def scenario():
    """Writes a passing scenario, with one piece of its text replaced."""

    def write(name="case.yaml", old="", new=""):
        assert old in SCENARIO
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SCENARIO.replace(old, new))
        return path

    return write
