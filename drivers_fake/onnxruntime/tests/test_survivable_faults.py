"""Faults that outlast a session, or take real time, as an application meets them."""

import time

import numpy as np
import pytest
from test_plugin import CHAIN, create, parse

FEED = {"x": np.array([1, -2], np.float32)}


def session_with(fault, scope):
    return create(parse(CHAIN), FakeNPU={"profile": f"{{ops: '*', faults: [{fault}]}}", "fault_scope": scope})


def test_a_fault_strikes_once_in_each_scope():
    fault = "{at: compile, kind: error, once: true}"
    for scope in ("", "another"):
        with pytest.raises(Exception, match="injected fault"):
            session_with(fault, scope)
        assert session_with(fault, scope).run(None, FEED)[0].tolist() == [2, 0]


def test_a_reset_takes_the_steps_of_every_session_and_a_new_one_works():
    fault = "{at: execute, kind: reset, once: true}"
    first, bystander = session_with(fault, "reset"), session_with(fault, "reset")
    with pytest.raises(Exception, match="injected fault"):
        first.run(None, FEED)
    with pytest.raises(Exception, match="has lost this step"):
        bystander.run(None, FEED)
    assert session_with(fault, "reset").run(None, FEED)[0].tolist() == [2, 0]


def test_a_slow_call_takes_its_time_and_succeeds():
    session = session_with("{at: execute, kind: slow, seconds: 0.2}", "")
    start = time.monotonic()
    assert session.run(None, FEED)[0].tolist() == [2, 0]
    assert time.monotonic() - start >= 0.2
