"""Whether a test that passed has tested what it set up."""

from __future__ import annotations

import warnings

import pytest

from fakenpu.pytest_plugin.npu import FakeNpu
from fakenpu.pytest_plugin.ort import DEFAULT_PROVIDER

_IF_MEANT = "if that is meant, assert `executions`"


def check_pass(fakes: list[FakeNpu]) -> None:
    """A test that has looked at its fake knows what that did. Any other could pass on the CPU, and never notice."""
    unread = [npu for npu in fakes if not npu.was_read]
    for npu in fakes:
        if npu.settings_error:
            pytest.fail(npu.settings_error, pytrace=False)
        if unfired := npu.unfired_faults:
            pytest.fail(f"an injected fault never fired: {', '.join(unfired)}", pytrace=False)
        if unfired := npu.unfired_profile_faults:
            message = f"a fault of the profile {npu.profile.name} never fired: {', '.join(unfired)}"
            if npu in unread and not npu.fired_faults:
                pytest.fail(f"{message}; {_IF_MEANT}", pytrace=False)
            warnings.warn(pytest.PytestWarning(message), stacklevel=1)
    if unread == fakes and not any(map(_took_part, fakes)) and any(map(_was_wanted, fakes)):
        pytest.fail(f"no node was placed on the fake NPU; {_IF_MEANT}", pytrace=False)


def _took_part(npu: FakeNpu) -> bool:
    if npu.executions or npu.failures or npu.fired_faults:
        return True
    stopped_the_application = any(session.error for session in npu.sessions) and not npu.was_passed_over
    return stopped_the_application or "npu" in npu.placement.values()


def _was_wanted(npu: FakeNpu) -> bool:
    """The test itself made it, or it refused all that it was offered, or it seems to stand in under the wrong name."""
    lacks_name = npu.provider == DEFAULT_PROVIDER and bool(npu.asked_instead)
    return not npu.is_from_setup or bool(npu.refusals) or lacks_name or any(npu.asked_instead.values())
