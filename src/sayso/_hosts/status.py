"""What is installed where, and what would keep it from running. No program is started to find out."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso._hosts.commands import EVENTS, THEN, HookCall, call_in, call_of
from sayso._hosts.install import handlers_of, hooks_in
from sayso._hosts.locations import CODEX, HooksFile, Host, hooks_files
from sayso._hosts.settings import SettingsFile
from sayso.errors import InputError


@dataclass(slots=True)
class HookStatus:
    """One scope of one host.

    Attributes:
        hooks: The options of each installed hook, by name.
        plugin: Whether the settings enable sayso's plugin.
        switch: The setting that turns all hooks on or off, as its value and its name, if this scope has one.
        faults, warnings: Each says what is wrong and how to fix it.
    """

    place: HooksFile
    hooks: dict[str, list[str]] = field(default_factory=dict)
    plugin: bool = False
    switch: tuple[bool, str] | None = None
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        hooks = [" ".join([hook, *options]) for hook, options in self.hooks.items()]
        return ", ".join([*hooks, *(["the plugin"] if self.plugin else [])]) or "not installed"

    def to_dict(self) -> dict[str, Any]:
        return {
            "host": self.place.host.name,
            "scope": self.place.scope,
            "path": str(self.place.path),
            "installed": bool(self.hooks) or self.plugin,
            **{name: getattr(self, name) for name in ("hooks", "plugin", "faults", "warnings")},
        }


def survey(host: Host, project: Path) -> list[HookStatus]:
    statuses = [_inspect(place) for place in hooks_files(host, project)]
    used = [status for status in statuses if status.hooks or status.plugin]
    # The scopes are in order of precedence, so the last switch decides.
    on, switch = next((status.switch for status in reversed(statuses) if status.switch), (True, ""))
    if used and not on:
        used[0].faults.append(f"Hooks are switched off. Remove {switch}.")
    if sum(bool(status.hooks) + status.plugin for status in used) > 1:
        used[-1].warnings.append("sayso is installed more than once, so a hook may run twice. Uninstall all but one.")
    return statuses


def _inspect(place: HooksFile) -> HookStatus:
    status = HookStatus(place)
    calls: list[HookCall] = []
    readers = [(place.path, _read_hooks), *([(place.config, _read_config)] if place.host is CODEX else [])]
    for path, read in readers:
        file = None
        try:
            file = SettingsFile(path)
            calls += read(file, status)
        except InputError as error:
            # A broken file is only a warning, unless it holds sayso's hooks.
            (status.faults if file and "sayso" in file.text else status.warnings).append(str(error))
    # A chained program's arguments are left out, since they may hold API keys.
    status.hooks = {hook: options[: options.index(THEN)] if THEN in options else options for _, hook, options in calls}
    again = f"sayso hooks install {place.host.name} --scope {place.scope}"
    for program in {call.program for call in calls} | ({"sayso"} if status.plugin else set()):
        if shutil.which(os.path.expanduser(os.path.expandvars(program))):
            continue
        if program == "sayso":
            status.faults.append("The hooks run `sayso`, which is not on the PATH. Install it with pipx or uv tool.")
        else:
            status.faults.append(f"The hooks run {program}, which is gone. Run: {again}")
    return status


def _read_hooks(file: SettingsFile, status: HookStatus) -> Iterator[HookCall]:
    settings = file.as_json()
    if isinstance(disabled := settings.get("disableAllHooks"), bool):
        status.switch = not disabled, f"disableAllHooks from {file.path}"
    status.plugin = any(name.startswith("sayso@") and on for name, on in _table(settings, "enabledPlugins").items())
    hooks = hooks_in(file, settings)
    for event in EVENTS.values():
        for group in hooks.get(event, []):
            yield from filter(None, map(call_in, handlers_of(group)))


def _read_config(file: SettingsFile, status: HookStatus) -> Iterator[HookCall]:
    settings = file.as_toml()
    for name in ("codex_hooks", "hooks"):
        if isinstance(on := _table(settings, "features").get(name), bool):
            status.switch = on, f"features.{name} from {file.path}"
    plugins = _table(settings, "plugins")
    status.plugin = any(name.startswith("sayso@") and _table(plugins, name).get("enabled", True) for name in plugins)
    if status.place.scope == "user" and (call := call_of(settings.get("notify"))):
        yield call


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}
