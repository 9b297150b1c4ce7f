"""The object that a test gets from `fake_npu`."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from fakenpu.pytest_plugin.profiles import Profile, to_yaml
from fakenpu.pytest_plugin.trace import Refusal, Session

# The fakes of the test that is running, in the order in which it asked for them.
installed: list[FakeNpu] = []


class FakeNpu:
    """One fake device. Its properties cover all sessions of the test, and `sessions` has them one by one."""

    def __init__(
        self, profile: Profile, provider: str | None, delegate: str | None, bounds: str | None, folder: Path
    ) -> None:
        self.profile = profile
        self.provider = provider
        self.delegate = delegate
        self.bounds = bounds
        self._folder = folder
        self._numbers = itertools.count()
        self._sessions: list[Session] = []
        self._faults = list(profile.faults)  # and then the injected ones, at the positions that the trace gives
        self.was_read = False  # whether anything has looked at what it did
        self.is_from_setup = False  # whether a fixture made it, which may also serve tests that need none
        self.asked_instead: dict[str, bool] = {}  # the other providers and delegates, and whether each is missing
        self.was_passed_over = False  # whether an InferenceSession was made without it
        self.settings_error: str | None = None  # why a plugin refused the test's profile or bounds

    @property
    def sessions(self) -> list[Session]:
        self.was_read = True
        # A policy may pass the fake over, and then no trace appears.
        return [session for session in self._all_sessions() if session.fallback or session.has_started]

    @property
    def executions(self) -> int:
        """How many times the device executed a step and reported success."""
        return sum(session.executions for session in self.sessions)

    @property
    def failures(self) -> list[str]:
        """The errors that the device gave its runtime."""
        return [failure for session in self.sessions for failure in session.failures]

    @property
    def refusals(self) -> list[Refusal]:
        """The nodes that the fake was offered and that do not run on it, also after a failure or a fallback."""
        return [refusal for session in self.sessions for refusal in session.refusals]

    @property
    def placement(self) -> dict[str, str]:
        """For each node that the fake was offered: "npu" if it runs there in every session, and "cpu" otherwise."""
        places = [item for session in self.sessions for item in session.placement.items()]
        return dict(places) | {node: place for node, place in places if place == "cpu"}

    def inject(self, kind: str = "error", *, at: str = "execute", once: bool = True, **details: Any) -> None:
        """Makes the next call of this phase misbehave, or with `once=False` every later one.

        It reaches the sessions that exist and those to come. The keys are those of a fault in a profile.
        """
        __tracebackhide__ = True
        fault = {"at": at, "kind": kind, "once": once, **details}
        self._faults += Profile({"ops": "*", "faults": [fault]}, self._folder / "fault.yaml").faults
        with open(self._folder / "faults", "a", encoding="utf-8") as file:
            file.write(to_yaml(fault) + "\n")

    @property
    def fired_faults(self) -> list[str]:
        """The faults that have struck, of the profile or injected."""
        return [self._faults[position] for position in sorted(self._fired())]

    @property
    def unfired_faults(self) -> list[str]:
        """The injected faults that no call has met yet."""
        return self._unfired(range(len(self.profile.faults), len(self._faults)))

    @property
    def unfired_profile_faults(self) -> list[str]:
        return self._unfired(range(len(self.profile.faults)))

    def summary(self) -> str:
        """What the report of a failed test shows."""
        if not self.sessions:
            if errors := [session.error for session in self._sessions if session.error]:
                return f"{self.profile.name}: the session that asked for it could not be made: {errors[-1]}"
            roles = [f"the provider {self.provider}"] if self.provider else []
            roles.append(f"the TFLite delegate {self.delegate}" if self.delegate else "any TFLite delegate")
            text = f"{self.profile.name}: nothing in this process asked for it; it stands in for {' and '.join(roles)}"
            return text + f"\n  the application asked for {', '.join(self.asked_instead)}" * bool(self.asked_instead)
        lines = [repr(self), *(f"  a fault struck: {fault}" for fault in self.fired_faults)]
        lines += [f"  failed: {failure}" for failure in dict.fromkeys(self.failures)]
        refusals = list(dict.fromkeys(self.refusals))
        lines += [f"  not on it: {refusal}" for refusal in refusals[:20]]
        return "\n".join(lines + [f"  and {len(refusals) - 20} more"] * (len(refusals) > 20))

    def __repr__(self) -> str:
        counts = f"sessions={len(self.sessions)} executions={self.executions} refusals={len(self.refusals)}"
        return f"<FakeNpu {self.profile.name} {counts}>"

    def open_session(self, options: Mapping[Any, Any], *, offers_repeat: bool) -> tuple[Session, dict[str, str]]:
        """Notes a session that the application asks for with `options`. The plugin gets those returned instead."""
        trace = self._folder / f"{os.getpid()}-{next(self._numbers)}.{'ort' if offers_repeat else 'tflite'}"
        session = Session({str(key): str(value) for key, value in options.items()}, trace, offers_repeat)
        self._sessions.append(session)
        return session, {
            "profile": self.profile.option,
            "trace": str(trace),
            "inject": str(self._folder / "faults"),
            "fault_scope": str(self._folder),
        }

    def reject_settings(self, error: Exception) -> None:
        """Fails the test. The application would take an ordinary exception for a missing device, and carry on."""
        self.settings_error = f"fake_npu: {error}"
        pytest.fail(self.settings_error, pytrace=False)

    def keep_traces(self) -> None:
        for session in self._all_sessions():
            session.keep_trace()

    def _all_sessions(self) -> list[Session]:
        """A forked process inherits the fake, and only their traces tell of the sessions that it makes."""
        traces = {*self._folder.glob("*.ort"), *self._folder.glob("*.tflite")}
        for trace in sorted(traces - {session.trace for session in self._sessions}):
            self._sessions.append(Session({}, trace, offers_repeat=trace.suffix == ".ort"))
        return self._sessions

    def _fired(self) -> set[int]:
        return {event["fault_index"] for session in self.sessions for event in session.events if "fault" in event}

    def _unfired(self, positions: range) -> list[str]:
        fired = self._fired() if positions else set()
        return [self._faults[position] for position in positions if position not in fired]
