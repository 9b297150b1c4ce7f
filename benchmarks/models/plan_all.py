"""Counts the models in a folder that ONNX Runtime runs, and those of them that `explain` takes.

Usage: plan_all.py FAKENPU FOLDER     with onnxruntime installed

A model counts as running if it makes a session, since no inputs are known that suit them all. The exit status is 1 if
`explain` refuses one of those.
"""

import re
import subprocess
import sys
from pathlib import Path

import onnxruntime

# The files in ONNX Runtime's test data that are malformed on purpose.
MALFORMED = re.compile("^icm-|fuzz|crash|evil|arbitrary_external")


def makes_a_session(model: Path) -> bool:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception:  # its errors have no base class of their own
        return False
    return True


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    onnxruntime.set_default_logger_severity(4)
    models = [path for path in sorted(Path(sys.argv[2]).rglob("*.onnx")) if not MALFORMED.search(path.name)]
    running = [model for model in models if makes_a_session(model)]
    taken = 0
    for model in running:
        result = subprocess.run([sys.argv[1], "explain", model, "--device", "nnapi"], capture_output=True, text=True)
        if result.returncode == 0:
            taken += 1
        else:
            print(f"{model}: exit {result.returncode}: {result.stderr.strip()}")
    print(f"Of {len(models)} models, ONNX Runtime {onnxruntime.__version__} loads {len(running)}.", end=" ")
    print(f"Of those, explain takes {taken}.")
    sys.exit(0 if taken == len(running) > 0 else 1)


if __name__ == "__main__":
    main()
