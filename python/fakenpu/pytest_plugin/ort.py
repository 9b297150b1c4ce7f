"""Registers the fakes with ONNX Runtime, under the names of the providers that they stand in for."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from fakenpu import ort_plugin_path
from fakenpu.pytest_plugin.imports import after_import, wraps
from fakenpu.pytest_plugin.npu import FakeNpu, installed
from fakenpu.pytest_plugin.ort_bindings import wrap_bindings
from fakenpu.pytest_plugin.ort_options import fake_devices, is_fake, record_calls
from fakenpu.pytest_plugin.ort_sessions import release_sessions_for, wrap_sessions

DEFAULT_PROVIDER = "FakeNPU"
_USUAL_PROVIDERS = {
    "coreml": "CoreMLExecutionProvider",
    "coreml-mlprogram": "CoreMLExecutionProvider",
    "nnapi": "NnapiExecutionProvider",
    "qnn-htp": "QNNExecutionProvider",
    "rknpu": "RknpuExecutionProvider",
}

_ort: Any = None  # once something has imported it
_registered: set[FakeNpu] = set()


def usual_provider(profile_name: str) -> str:
    return _USUAL_PROVIDERS.get(profile_name, DEFAULT_PROVIDER)


def watch() -> None:
    after_import("onnxruntime", _wrap)


@contextlib.contextmanager
def standing_in(npu: FakeNpu) -> Iterator[None]:
    __tracebackhide__ = True
    if npu.provider in ("", "CPUExecutionProvider"):
        raise ValueError(f"a fake NPU cannot stand in for the provider {npu.provider!r}")
    if npu.provider and is_fake(npu.provider):
        raise ValueError(f"this test already has a fake for {npu.provider}: give the second another `provider`")
    if _ort is not None:
        _register(npu)
    release_sessions_for(_ort, npu)
    try:
        yield
    finally:
        release_sessions_for(_ort, npu)
        if npu in _registered:
            _registered.remove(npu)
            _ort.capi._pybind_state.unregister_execution_provider_library(npu.provider)


def _is_supported(ort: Any) -> bool:
    """Whether it is 1.24 or later, and has all that is wrapped. Any other is left alone, so that it keeps working."""
    return (
        all(hasattr(ort, name) for name in ("OrtEpAssignedNode", "ModelCompiler", "get_ep_devices"))
        and hasattr(ort.InferenceSession, "_create_inference_session")
        and ort.SessionOptions.__weakrefoffset__ != 0
    )


def _register(npu: FakeNpu) -> None:
    if npu.provider is None:
        return
    if not _is_supported(_ort):
        raise RuntimeError(
            f"fake_npu cannot use onnxruntime {getattr(_ort, '__version__', '')}: it needs 1.24 or later. "
            "For TFLite alone, give `delegate`"
        )
    _ort.capi._pybind_state.register_execution_provider_library(npu.provider, ort_plugin_path())
    _registered.add(npu)


def _wrap(ort: Any) -> None:
    global _ort
    _ort = ort
    if _is_supported(ort):
        _wrap_functions(ort)
        record_calls(ort.SessionOptions)
        wrap_sessions(ort)
        wrap_bindings(ort)
    for npu in installed:
        _register(npu)


def _wrap_functions(ort: Any) -> None:
    @wraps(ort, "get_available_providers")
    def _(original: Any) -> list[str]:
        # The list is in order of priority, and applications pass it on as it is.
        return list(dict.fromkeys([npu.provider for npu in installed if npu.provider] + original()))

    @wraps(ort, "get_ep_devices")
    def _(original: Any) -> list[Any]:
        devices = original()
        for device in devices:
            if is_fake(device.ep_name):
                fake_devices[device] = device.ep_name
            else:
                fake_devices.pop(device, None)  # it has the address of one that is gone
        return devices

    # An application may bring its vendor's plugin. The fake has taken that name.
    for function in ("register_execution_provider_library", "unregister_execution_provider_library"):

        @wraps(ort, function)
        def _(original: Any, name: str, *library: Any) -> None:
            if not is_fake(name):
                original(name, *library)
