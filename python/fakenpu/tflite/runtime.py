"""The interpreter's public interface, from whichever package has it."""

import importlib
import importlib.util
import os
import warnings
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
warnings.filterwarnings("ignore", r"\s*Warning: tf.lite.Interpreter is deprecated")

_name = next((name for name in ("ai_edge_litert", "tflite_runtime") if importlib.util.find_spec(name)), "tensorflow")
_package: Any = importlib.import_module(_name)
VERSION: str = _package.__version__
if _name == "tensorflow":
    Interpreter, _more = _package.lite.Interpreter, _package.lite.experimental
else:
    _more = importlib.import_module(f"{_name}.interpreter")
    Interpreter = _more.Interpreter
load_delegate = _more.load_delegate
WITHOUT_XNNPACK = _more.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
