"""The pytest plugin: the `fake_npu` fixture, and scenario files as tests. docs/pytest.md is its manual."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from fakenpu.pytest_plugin import ort, tflite
from fakenpu.pytest_plugin.npu import FakeNpu, installed
from fakenpu.pytest_plugin.profiles import Profile, ProfileSource
from fakenpu.pytest_plugin.trace import Refusal, Session
from fakenpu.pytest_plugin.verdict import check_pass

__all__ = ["FakeNpu", "Refusal", "Session"]

pytest_plugins = ["fakenpu.pytest_plugin.scenarios"]

# An application may bind a runtime's functions, or make its session, as it is imported. So the wrappers are in place
# before any test is collected. They import no runtime, and pass every call on while no fake is installed.
ort.watch()
tflite.watch()


@pytest.fixture
def fake_npu() -> Iterator[Callable[..., FakeNpu]]:
    """Gives the application under test a fake NPU until the test ends.

    fake_npu(profile, provider=None, *, delegate=None, bounds=None)

    profile:   a bundled name, a path, YAML text or a dict
    provider:  the ONNX Runtime provider that it stands in for; by default the one that a bundled profile models
    delegate:  the file name of the TFLite delegate that it stands in for; by default any
    bounds:    ranges of the inputs' dimensions in ONNX Runtime, as in "image[1..4,3,224,224]"
    """
    with ExitStack() as undo:

        def install(
            profile: ProfileSource,
            provider: str | None = None,
            *,
            delegate: str | os.PathLike[str] | None = None,
            bounds: str | None = None,
        ) -> FakeNpu:
            __tracebackhide__ = True
            folder = Path(tempfile.mkdtemp(prefix="fakenpu-"))
            undo.callback(shutil.rmtree, folder)
            checked = Profile(profile, folder / "npu.yaml")
            if provider is None and delegate is None:
                provider = ort.usual_provider(checked.name)
            library = None if delegate is None else os.path.basename(delegate)
            npu = FakeNpu(checked, provider, library, bounds, folder)
            undo.callback(npu.keep_traces)
            undo.enter_context(ort.standing_in(npu))
            installed.append(npu)
            undo.callback(installed.remove, npu)
            return npu

        yield install


@pytest.hookimpl(trylast=True)
def pytest_runtest_setup() -> None:
    """Runs after the test's fixtures."""
    for npu in installed:
        npu.is_from_setup = True


@pytest.hookimpl(trylast=True)
def pytest_runtest_call() -> None:
    """Runs only after a test that passed."""
    check_pass(installed)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if installed and call.when == "call" and call.excinfo is not None:
        item.add_report_section("call", "fake NPU", "\n".join(npu.summary() for npu in installed))
