"""Remembers how each SessionOptions was set up, so that a fake can be added to a copy.

ONNX Runtime cannot copy them, and nothing can be taken out of them again. The application's own must stay as they
are, since they may outlive the fake.
"""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fakenpu.pytest_plugin.imports import wraps
from fakenpu.pytest_plugin.npu import installed


@dataclass
class ProviderChoice:
    name: str
    options: Mapping[Any, Any]
    devices: list[Any] | None = None  # if it was chosen by them, and is not a fake


@dataclass
class SetUp:
    providers: list[ProviderChoice] = field(default_factory=list)
    config: dict[str, str] = field(default_factory=dict)
    calls: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = field(default_factory=list)  # to all other methods
    attributes: dict[str, Any] = field(default_factory=dict)  # only in a snapshot

    @property
    def has_policy(self) -> bool:
        return any(name.startswith("set_provider_selection_policy") for name, _, _ in self.calls)

    def copy_for_reuse(self) -> SetUp:
        """The set-up of the options that a session gives back: they have lost their providers."""
        return SetUp([], dict(self.config), list(self.calls))

    def config_of(self, provider: str) -> dict[str, str]:
        """The options that a provider is given as entries of the configuration."""
        prefix = config_prefix(provider)
        return {key.removeprefix(prefix): value for key, value in self.config.items() if key.startswith(prefix)}


set_ups: weakref.WeakKeyDictionary[Any, SetUp] = weakref.WeakKeyDictionary()
# The device of a fake that is gone points to freed memory, so its name is kept here.
fake_devices: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def config_prefix(provider: str) -> str:
    return f"ep.{provider.lower()}."


def is_fake(provider: str) -> bool:
    return any(npu.provider == provider for npu in installed)


def set_up_of(options: Any) -> SetUp:
    return SetUp() if options is None else set_ups.setdefault(options, SetUp())


def snapshot(ort: Any, options: Any) -> SetUp:
    """The set-up as it is now: the application may go on to change the options for its next session."""
    if options is None:
        return SetUp()
    properties = inspect.getmembers(ort.SessionOptions, lambda member: isinstance(member, property))
    set_up = set_up_of(options)
    attributes = {name: getattr(options, name) for name, member in properties if member.fset}
    return SetUp(list(set_up.providers), dict(set_up.config), list(set_up.calls), attributes)


def copy_without_providers(ort: Any, set_up: SetUp, fakes: Collection[str]) -> Any:
    """Options from a snapshot. They also lack the configuration of the `fakes`, which is their vendors'."""
    copy = ort.SessionOptions()
    for name, value in set_up.attributes.items():
        setattr(copy, name, value)
    for key, value in set_up.config.items():
        if not key.startswith(tuple(map(config_prefix, fakes))):
            copy.add_session_config_entry(key, value)
    for name, arguments, keywords in set_up.calls:
        getattr(copy, name)(*arguments, **keywords)
    return copy


def add_choice(ort: Any, options: Any, choice: ProviderChoice) -> None:
    """A provider that is missing is only noted."""
    if choice.devices:
        options.add_provider_for_devices(choice.devices, choice.options)
    elif choice.name in ort.get_available_providers():
        options.add_provider(choice.name, choice.options)
    else:
        set_up_of(options).providers.append(choice)


def record_calls(options_class: Any) -> None:
    @wraps(options_class, "add_provider")
    def _(original: Any, self: Any, name: str, options: Mapping[str, str]) -> None:
        if not is_fake(name):
            original(self, name, options)
        set_up_of(self).providers.append(ProviderChoice(name, dict(options)))

    @wraps(options_class, "add_provider_for_devices")
    def _(original: Any, self: Any, devices: list[Any], options: Mapping[str, str]) -> None:
        name = next((known for device, known in fake_devices.items() if device in devices), None)
        if name is None:
            original(self, devices, options)
            set_up_of(self).providers.append(ProviderChoice(devices[0].ep_name, dict(options), list(devices)))
        elif is_fake(name):
            set_up_of(self).providers.append(ProviderChoice(name, dict(options)))
        else:
            raise RuntimeError(f"this device of {name} was an earlier test's fake NPU, and is gone")

    @wraps(options_class, "has_providers")
    def _(original: Any, self: Any) -> bool:
        return original(self) or any(is_fake(choice.name) for choice in set_up_of(self).providers)

    @wraps(options_class, "add_session_config_entry")
    def _(original: Any, self: Any, key: str, value: str) -> None:
        original(self, key, value)
        set_up_of(self).config[key] = value

    def record(method: str) -> None:
        @wraps(options_class, method)
        def _(original: Any, self: Any, *arguments: Any, **keywords: Any) -> Any:
            result = original(self, *arguments, **keywords)
            set_up_of(self).calls.append((method, arguments, keywords))
            return result

    for name, method in inspect.getmembers(options_class, callable):
        if not name.startswith(("_", "get_")) and not hasattr(method, "__wrapped__"):
            record(name)
