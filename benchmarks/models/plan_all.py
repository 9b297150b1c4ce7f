"""Counts the models in a folder that ONNX Runtime runs, and those of them that `explain` takes.

Usage: plan_all.py FAKENPU FOLDER     with onnx and onnxruntime installed

No inputs are known that suit every model, so all that make a session count. Only one that `explain` refuses is run, on
ones, and left out if that fails. The exit status is 1 if `explain` refuses any other.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

# The files in ONNX Runtime's test data that are malformed on purpose.
MALFORMED = re.compile("^icm-|fuzz|crash|evil|arbitrary_external")


def open_session(model: Path) -> onnxruntime.InferenceSession | None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception:  # its errors have no base class of their own
        return None


def fails_in_a_node(model: Path, session: onnxruntime.InferenceSession) -> bool:
    types = {port.name: port.type.tensor_type for port in onnx.load(model, load_external_data=False).graph.input}
    try:
        feeds = {
            name: np.ones(
                [dim.dim_value or 1 for dim in types[name].shape.dim],
                onnx.helper.tensor_dtype_to_np_dtype(types[name].elem_type),
            )
            for name in (port.name for port in session.get_inputs())
        }
        session.run(None, feeds)
    except Exception as error:
        return "returned while running" in str(error)
    return False


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    onnxruntime.set_default_logger_severity(4)
    models = [path for path in sorted(Path(sys.argv[2]).rglob("*.onnx")) if not MALFORMED.search(path.name)]
    taken = broken = refused = 0
    for model in models:
        session = open_session(model)
        if session is None:
            continue
        result = subprocess.run([sys.argv[1], "explain", model, "--device", "nnapi"], capture_output=True, text=True)
        if result.returncode == 0:
            taken += 1
        elif fails_in_a_node(model, session):
            broken += 1
        else:
            refused += 1
            print(f"{model}: exit {result.returncode}: {result.stderr.strip()}")
    print(f"Of {len(models)} models, ONNX Runtime {onnxruntime.__version__} loads {taken + broken + refused}.")
    print(f"explain takes {taken}. It refuses {broken} that ONNX Runtime fails to run, and {refused} others.")
    sys.exit(0 if taken > 0 and refused == 0 else 1)


if __name__ == "__main__":
    main()
