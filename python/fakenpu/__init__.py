"""Where fakenpu's program and plugins are.

`fakenpu.pytest_plugin` gives an application a fake NPU, and `fakenpu.adapter` puts a runtime of yours under test.
"""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def _installed(path: str) -> str:
    # A wheel has the install tree inside the package. Otherwise the package is inside the tree, four folders down:
    # in share/fakenpu/python or lib/python3.X/site-packages. In a build tree that path holds a link, which must stay.
    for prefix in ("native", "../../../.."):
        found = os.path.normpath(os.path.join(_PACKAGE, prefix, path))
        if os.path.isfile(found):
            return found
    raise FileNotFoundError(
        f"the package in {_PACKAGE} has no {path}: install the wheel, "
        "or put share/fakenpu/python of a complete build or installation on PYTHONPATH"
    )


def program_path() -> str:
    """The program `fakenpu`."""
    return _installed("bin/fakenpu")


def ort_plugin_path() -> str:
    """The fake NPU as an execution provider for ONNX Runtime."""
    return _installed("lib/libfakenpu_ort.so")


def tflite_delegate_path() -> str:
    """The fake NPU as an external delegate for TensorFlow Lite."""
    return _installed("lib/libfakenpu_tflite.so")
