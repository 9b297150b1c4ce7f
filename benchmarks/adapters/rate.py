"""Cases per CPU-second of an adapter in Python: under `fakenpu fuzz`, and for its runtime alone on the same cases.

Usage: PYTHON benchmarks/adapters/rate.py FAKENPU ADAPTER CASES
ADAPTER is a script or a module, and PYTHON has its runtime. Neither rate counts the loading of the runtime.
"""

import contextlib
import json
import resource
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

PROGRAM, ADAPTER, CASES = sys.argv[1], sys.argv[2], int(sys.argv[3])
WARM_UP = 50  # cases
IS_SCRIPT = ADAPTER.endswith(".py")
COMMAND = shlex.join([sys.executable, *([] if IS_SCRIPT else ["-m"]), ADAPTER])


def fuzz_seconds(folder: str, command: str, cases: int) -> float:
    """Of fakenpu, its workers and the adapter."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    flags = ["--seed", "1", "--cases", str(cases), "--jobs", "1", "--out", folder]
    subprocess.run([PROGRAM, "fuzz", "--target-cmd", command, *flags], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def functions_of_adapter() -> tuple[Callable, Callable]:
    """The `prepare` and `run` that it hands to `serve`."""
    with mock.patch("fakenpu.adapter.serve") as serve, mock.patch("sys.argv", [ADAPTER]):
        run: Callable = runpy.run_path if IS_SCRIPT else runpy.run_module
        run(ADAPTER, run_name="__main__")
    return serve.call_args.args[2:4]


def rate_alone(lines: list[dict[str, Any]], trace: str) -> float:
    from fakenpu.request import request_from_json

    # The others are what fakenpu asks on top of a case.
    requests = [request_from_json(line, trace) for line in lines if line.get("runs")]
    requests = [request for request in requests if not request.control and not request.avoid]
    if ADAPTER == "fakenpu.tflite":
        import tflite_alone

        requests, prepare, run = tflite_alone.converted(requests), tflite_alone.prepare, tflite_alone.run
    else:
        prepare, run = functions_of_adapter()

    def seconds_for(chosen: list[Any]) -> float:
        began = time.process_time()
        for request in chosen:
            with contextlib.suppress(Exception):
                session = prepare(request)
                for one in request.runs:
                    run(session, one.inputs)
        return time.process_time() - began

    seconds_for(requests[:WARM_UP])
    return (len(requests) - WARM_UP) / seconds_for(requests[WARM_UP:])


sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
with tempfile.TemporaryDirectory() as folder:
    recorded = Path(folder, "requests")
    seconds = fuzz_seconds(folder, f"tee -a {shlex.quote(str(recorded))} | {COMMAND}", WARM_UP + CASES)
    fuzzing = CASES / (seconds - fuzz_seconds(folder, COMMAND, WARM_UP))
    alone = rate_alone([json.loads(line) for line in recorded.read_text().splitlines()], f"{folder}/trace")
print(f"fuzz: {fuzzing:.0f}, the runtime alone: {alone:.0f} cases per CPU-second; ratio {fuzzing / alone:.2f}")
