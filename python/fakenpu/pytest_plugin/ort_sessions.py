"""Makes an InferenceSession on the fakes that it asks for, and makes it again when they change."""

from __future__ import annotations

import os
import threading
import weakref
from dataclasses import dataclass, field
from typing import Any

from fakenpu.pytest_plugin.imports import wraps
from fakenpu.pytest_plugin.npu import FakeNpu, installed
from fakenpu.pytest_plugin.ort_models import ModelFile
from fakenpu.pytest_plugin.ort_options import (
    ProviderChoice,
    SetUp,
    add_choice,
    config_prefix,
    copy_without_providers,
    set_ups,
    snapshot,
)
from fakenpu.pytest_plugin.trace import Session

_CPU = "CPUExecutionProvider"


@dataclass
class _State:
    """What an InferenceSession keeps as `_fakenpu`."""

    request: tuple[Any, ...] = ()  # the application's providers, their options, and the optimisers to leave out
    set_up: SetUp = field(default_factory=SetUp)  # a snapshot of its options at that request
    model: ModelFile | None = None
    fakes: dict[FakeNpu, Session] = field(default_factory=dict)
    options: Any = None  # the copy that it was made with, into which ONNX Runtime keeps pointers
    error: str | None = None  # of the last attempt to make it
    fell_back: bool = False  # by Python's own fallback, which then switches itself off
    native_attributes: set[str] = field(default_factory=lambda: {"_sess", "_sess_options"})
    is_released: bool = False
    releases: int = 0
    ran_async: set[Any] = field(default_factory=set)  # native sessions


_sessions: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_making_again = threading.RLock()


class _ReleasedAttribute:
    """Stands in the class for an attribute of its sessions. Python asks it only about a session that lacks that."""

    def __init__(self, ort: Any, name: str) -> None:
        self.ort = ort
        self.name = name

    def __get__(self, session: Any, owner: type | None = None) -> Any:
        if session is None:
            return self
        with _making_again:
            state = vars(session).get("_fakenpu")
            if state is not None and state.is_released:
                _make_again(self.ort, session, state)
        if self.name not in vars(session):
            raise AttributeError(f"{type(session).__name__!r} object has no attribute {self.name!r}")
        return vars(session)[self.name]


def release_sessions_for(ort: Any, npu: FakeNpu) -> None:
    """Those that ask for this fake are made again at their next use, on whatever is installed then."""
    for session in list(_sessions.values()):
        state = session._fakenpu
        if npu in state.fakes or (state.request and _fakes_asked_for(state.set_up, state.request[0], [npu])):
            for name in state.native_attributes:
                setattr(ort.InferenceSession, name, _ReleasedAttribute(ort, name))
                vars(session).pop(name, None)
            session._enable_fallback |= state.fell_back
            state.fakes, state.fell_back, state.is_released = {}, False, True
            state.releases += 1


def wrap_sessions(ort: Any) -> None:
    @wraps(ort.InferenceSession, "_create_inference_session")
    def _(original: Any, self: Any, providers: Any, provider_options: Any, *rest: Any, **keywords: Any) -> None:
        state = vars(self).setdefault("_fakenpu", _State())
        _sessions[id(self)] = self
        options = self._sess_options
        set_up = snapshot(ort, options)
        if providers is not None and providers is vars(self).get("_fallback_providers"):
            state.fell_back = True
        elif not _leaves_its_fakes(state, set_up, providers):
            state.request, state.set_up = _copied((providers, provider_options, *rest)), set_up
        # The original sets this, but the fallback needs it also if bad arguments keep us from getting there.
        vars(self).setdefault("_fallback_providers", [_CPU])
        attributes = set(vars(self))
        earlier, error = state.fakes, state.error
        state.fakes, state.error, state.is_released = {}, None, False
        try:
            _note_other_providers(ort, set_up, providers)
            state.fakes, settings = _open_sessions(set_up, providers)
            if state.fakes:
                state.options = _options_with_fakes(ort, set_up, providers, provider_options, state.fakes, settings)
                self._sess_options, providers, provider_options = state.options, None, None
            original(self, providers, provider_options, *rest, **keywords)
            set_ups[self._sess_options] = set_up.copy_for_reuse()
            if state.model is None and _may_get_a_fake(state) and os.path.isfile(self._model_path or ""):
                state.model = ModelFile(self._model_path)
            for npu, session in state.fakes.items():
                if npu.provider in self._provider_options:
                    self._provider_options[npu.provider] = dict(session.options)
        except Exception as failure:
            self._sess_options, state.error = options, str(failure)
            _note_failure(state.fakes, failure)
            raise
        finally:
            state.native_attributes |= set(vars(self)) - attributes
            for npu in earlier.keys() - state.fakes.keys():
                earlier[npu].fallback = error or "the session was given other providers"

    @wraps(ort.InferenceSession, "run_async")
    def _(original: Any, self: Any, *arguments: Any, **keywords: Any) -> Any:
        # To free a native session waits for its callbacks, which wait for the GIL. So it outlives its release.
        if "_fakenpu" in vars(self):
            self._fakenpu.ran_async.add(self._sess)
        return original(self, *arguments, **keywords)

    @wraps(ort.ModelCompiler, "__init__")
    def _(original: Any, self: Any, sess_options: Any, *arguments: Any, **keywords: Any) -> None:
        set_up = snapshot(ort, sess_options)
        fakes, settings = _open_sessions(set_up, None)
        if fakes:
            sess_options = _options_with_fakes(ort, set_up, None, None, fakes, settings)
        self._fakenpu = _State(fakes=fakes, options=sess_options)
        original(self, sess_options, *arguments, **keywords)

    for method in [name for name in vars(ort.ModelCompiler) if name.startswith("compile_to_")]:

        @wraps(ort.ModelCompiler, method)
        def _(original: Any, self: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                return original(self, *arguments, **keywords)
            except Exception as failure:
                _note_failure(self._fakenpu.fakes, failure)
                raise


def _make_again(ort: Any, session: Any, state: _State) -> None:
    """As the constructor does, with its fallback."""
    if state.model is not None:
        session._model_path, session._model_bytes = state.model.path_and_bytes()
    if snapshot(ort, session._sess_options_initial) != state.set_up:
        session._sess_options_initial = copy_without_providers(ort, state.set_up, [])
        for choice in state.set_up.providers:
            add_choice(ort, session._sess_options_initial, choice)
    session._sess_options = session._sess_options_initial
    try:
        try:
            session._create_inference_session(*state.request)
        except (ValueError, RuntimeError):
            if not session._enable_fallback:
                raise
            session._create_inference_session(session._fallback_providers, None)
            session.disable_fallback()
    except BaseException:
        state.is_released = True
        raise


def _copied(value: Any) -> Any:
    """The application may go on to change its lists and dicts."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return dict(value) if isinstance(value, dict) else value


def _may_get_a_fake(state: _State) -> bool:
    return state.set_up.has_policy or any(name != _CPU for name in _names_asked_for(state.set_up, state.request[0]))


def _leaves_its_fakes(state: _State, set_up: SetUp, providers: Any) -> bool:
    """Whether a request is the application's own fallback, which must end with the test."""
    fakes = _fakes_asked_for(state.set_up, state.request[0], installed) if state.request else []
    return len(_fakes_asked_for(set_up, providers, fakes)) < len(fakes)


def _names_asked_for(set_up: SetUp, providers: Any) -> list[Any]:
    """In ONNX Runtime the argument overrides the options' providers, and those override a policy."""
    if providers:
        return [one[0] if one and isinstance(one, tuple | list) else one for one in providers]
    return [choice.name for choice in set_up.providers]


def _fakes_asked_for(set_up: SetUp, providers: Any, fakes: list[FakeNpu]) -> list[FakeNpu]:
    fakes = [npu for npu in fakes if npu.provider]
    if not fakes:
        return []
    names = _names_asked_for(set_up, providers)
    return [npu for npu in fakes if npu.provider in names or (not names and set_up.has_policy)]


def _note_other_providers(ort: Any, set_up: SetUp, providers: Any) -> None:
    for npu in installed:
        if npu.provider and not _fakes_asked_for(set_up, providers, [npu]):
            npu.was_passed_over = True
            available = ort.get_available_providers()
            npu.asked_instead |= {str(name): name not in available for name in _names_asked_for(set_up, providers)}


def _open_sessions(set_up: SetUp, providers: Any) -> tuple[dict[FakeNpu, Session], dict[str, str]]:
    """One on each fake that is asked for, and the entries of the configuration that set those up."""
    sessions = {}
    config: dict[str, str] = {}
    for npu in _fakes_asked_for(set_up, providers, installed):
        name = str(npu.provider)
        sessions[npu], settings = npu.open_session(set_up.config_of(name), offers_repeat=True)
        config |= {config_prefix(name) + key: value for key, value in {**settings, "bounds": npu.bounds or ""}.items()}
    return sessions, config


def _options_with_fakes(
    ort: Any,
    set_up: SetUp,
    providers: Any,
    provider_options: Any,
    sessions: dict[FakeNpu, Session],
    config: dict[str, str],
) -> Any:
    """Python cannot name a plugin in `providers`, so all providers go into a copy of the options."""
    fakes = {str(npu.provider): session for npu, session in sessions.items()}
    available = ort.get_available_providers()
    choices = set_up.providers
    if providers:
        normalise = ort.capi.onnxruntime_inference_collection.check_and_normalize_provider_args
        choices = list(map(ProviderChoice, *normalise(providers, provider_options, available)))

    copy = copy_without_providers(ort, set_up, fakes)
    for key, value in config.items():
        copy.add_session_config_entry(key, value)
    for choice in choices:
        if choice.name in fakes:
            fakes[choice.name].options |= {str(key): str(value) for key, value in choice.options.items()}
            copy.add_provider_for_devices.__wrapped__(copy, _devices_of(ort, choice.name), {})
        else:
            add_choice(ort, copy, choice)
    return copy


def _devices_of(ort: Any, provider: str) -> list[Any]:
    return [device for device in ort.get_ep_devices() if device.ep_name == provider]


def _note_failure(fakes: dict[FakeNpu, Session], failure: Exception) -> None:
    for session in fakes.values():
        session.error = str(failure)
    for npu, session in fakes.items():
        # A plugin that refuses the test's settings opens no trace. Only with the model can it check the bounds' names.
        if ("invalid_input: bounds of" if session.has_started else "invalid_input:") in str(failure):
            npu.reject_settings(failure)
