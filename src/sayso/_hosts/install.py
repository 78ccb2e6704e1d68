"""Work out the changes that give a settings file exactly the hooks that are wanted, and no other change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sayso._hosts import commands
from sayso._hosts.commands import EVENTS, THEN
from sayso._hosts.locations import CODEX, HooksFile
from sayso._hosts.settings import SettingsChange, SettingsFile
from sayso.errors import InputError

Wanted = Mapping[str, Sequence[str]]
"""The options of each hook, by name. To uninstall is to want none."""


def plan(place: HooksFile, wanted: Wanted, *, chain: bool = False) -> list[SettingsChange]:
    """The changes to make, if any. If `notify` is taken, that is an error unless `chain` keeps its command."""
    changes = [_plan_hooks(place, wanted)]
    if place.host is CODEX and place.scope == "user":
        changes.append(_plan_notify(SettingsFile(place.config), wanted.get("notify"), chain))
    return [change for change in changes if change]


def hooks_in(file: SettingsFile, settings: dict[str, Any]) -> dict[str, Any]:
    """The lists of matcher groups by event, or `InputError` if they have another shape."""
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        file.refuse('its "hooks" is not an object')
    for event in EVENTS.values():
        if not isinstance(hooks.get(event, []), list):
            file.refuse(f'its "hooks.{event}" is not a list')
    return hooks


def handlers_of(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _plan_hooks(place: HooksFile, wanted: Wanted) -> SettingsChange | None:
    file = SettingsFile(place.path)
    settings = file.as_json()
    old = hooks_in(file, settings)
    new = dict(old)
    for hook, event in EVENTS.items():
        ours = None
        if hook in wanted:
            ours = commands.hook_entry(hook, wanted[hook], portable=place.is_shared, codex=place.host is CODEX)
        if groups := _replace_ours(old.get(event, []), ours):
            new[event] = groups
        elif old.get(event):
            del new[event]
    if new == old:
        return None
    settings["hooks"] = new
    if not new:
        del settings["hooks"]
    return SettingsChange(file, file.json_text(settings), private=not place.is_shared)


def _replace_ours(groups: list[Any], ours: dict[str, Any] | None) -> list[Any]:
    """Replace sayso's entry in place, or append it. Codex records which hooks are trusted by their position."""
    kept = []
    for group in groups:
        handlers = handlers_of(group)
        others = [handler for handler in handlers if not commands.call_in(handler)]
        if len(others) == len(handlers):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
        elif ours:
            kept.append(ours)
            ours = None
    return [*kept, ours] if ours else kept


def _plan_notify(file: SettingsFile, options: Sequence[str] | None, chain: bool) -> SettingsChange | None:
    if options is None and "sayso" not in file.text:
        return None
    settings = file.as_toml()
    old = settings.get("notify", [])
    call = commands.call_of(old)
    if options is None and not call:
        return None
    if not isinstance(old, list) or not all(isinstance(word, str) for word in old):
        file.refuse("its notify is not a list of strings")
    theirs = old if not call else old[old.index(THEN) + 1 :] if THEN in old else []
    if theirs and not call and not chain:
        raise InputError(
            f"notify in {file.path} already runs {theirs[0]!r}, and Codex takes one command. "
            "Add --chain to have sayso start that one too, or leave out --notify to use the Stop hook."
        )
    ours = (
        [] if options is None else [*commands.hook_argv("notify", options, portable=False), *([THEN] if theirs else [])]
    )
    if [*ours, *theirs] == old:
        return None
    return SettingsChange(file, _with_notify(file, ours, theirs), private=True)


def _with_notify(file: SettingsFile, ours: list[str], theirs: list[str]) -> str:
    """The file's text with our words before theirs, and every comment where it was."""
    import tomlkit

    document = tomlkit.parse(file.text)
    if "notify" not in document:
        # tomlkit would put the key after the comment that heads the first table. Only a schema line must stay first.
        head = file.text.partition("\n")[0] + "\n" if file.text.startswith("#:schema") else ""
        return head + tomlkit.dumps({"notify": ours}) + file.text[len(head) :]
    if not ours and not theirs:
        del document["notify"]
        return tomlkit.dumps(document)
    array: Any = document["notify"]
    for _ in range(len(array) - len(theirs)):
        del array[0]
    for at, word in enumerate(ours):
        array.insert(at, word)
    text = tomlkit.dumps(document)
    if tomlkit.parse(text).unwrap().get("notify") != [*ours, *theirs]:
        file.refuse("its notify is laid out in a way that cannot be edited; put it on one line")
    return text
