"""fakenpu from Python: where its plugins are. `fakenpu.adapter` puts a runtime of yours under test."""

import os


def _library(name: str) -> str:
    # This file is PREFIX/share/fakenpu/python/fakenpu/__init__.py. In a build tree that path holds a link, which stays.
    found = os.path.abspath(os.path.join(__file__, "../../../../../lib", name))
    if not os.path.isfile(found):
        raise FileNotFoundError(f"{found} is missing: import fakenpu from share/fakenpu/python of a build or install")
    return found


def ort_plugin_path() -> str:
    """The fake NPU as an execution provider for ONNX Runtime."""
    return _library("libfakenpu_ort.so")


def tflite_delegate_path() -> str:
    """The fake NPU as an external delegate for TensorFlow Lite."""
    return _library("libfakenpu_tflite.so")
