"""Read a gate's options from `sayso.toml`, or from `[tool.sayso]` in `pyproject.toml`."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from sayso._files import read_toml
from sayso._tools import Tool, ToolsLike, as_tools
from sayso.errors import InputError
from sayso.gate._rules import Rule

_T = TypeVar("_T")

_OWN, _PROJECT = "sayso.toml", "pyproject.toml"
_TEXT, _NAMES, _TABLE, _ENTRIES = "text", "a list of names", "a table", "a list of tables, each under [[{}]]"
_SETTINGS = {"disable": _NAMES, "severities": _TABLE, "tools": _TABLE, "rules": _ENTRIES, "exceptions": _ENTRIES}
_TOOL = {"description": _TEXT, "effect": _TEXT, "parameters": _NAMES}
_RULE = {"id": _TEXT, "pattern": _TEXT, "severity": _TEXT, "why": _TEXT, "backed_by": _NAMES}


def find_config(folder: str = ".") -> str | None:
    """The nearest file with settings, in this folder or above it, up to the root of its repository."""
    folder = os.path.abspath(folder)
    while True:
        if os.path.lexists(own := os.path.join(folder, _OWN)):
            return own
        if os.path.isfile(project := os.path.join(folder, _PROJECT)) and _mentions_sayso(project):
            return project
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def configured(build: Callable[..., _T], path: str, disable: list[str], tools: ToolsLike | None = None) -> _T:
    """Build a gate from a file, plus more disabled rules and tools. These tools win over the file's."""
    text = read_toml(path)
    try:
        options = _options(_table(tomllib.loads(text), path))
        build(**options)
    except tomllib.TOMLDecodeError as error:
        hint = " Put a pattern in single quotes, where a backslash stays as it is." if "\\" in str(error) else ""
        raise InputError(f"{path} is not TOML: {error}.{hint}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    known: dict[str, Tool] = {tool.name: tool for tool in options["tools"]}
    for tool in as_tools(tools or ()):
        under = known.get(tool.name, tool)
        known[tool.name] = replace(
            tool, description=tool.description or under.description, effect=tool.effect or under.effect
        )
    return build(**options | {"disable": [*options["disable"], *disable], "tools": list(known.values())})


def _mentions_sayso(path: str) -> bool:
    """Whether a `pyproject.toml` has settings for sayso. It is not parsed, so that unrelated errors stay silent."""
    try:
        lines = read_toml(path).splitlines()
    except InputError:
        return False
    return any(line.lstrip("[ \t").startswith(("tool.sayso]", "tool.sayso.", "tool.sayso ")) for line in lines)


def _table(document: dict[str, Any], path: str) -> Any:
    tool = document.get("tool")
    if isinstance(tool, dict) and "sayso" in tool and (len(document) == 1 or os.path.basename(path) != _OWN):
        return tool["sayso"]
    if os.path.basename(path) == _PROJECT:
        raise InputError("it has no [tool.sayso] table.")
    return document


def _options(table: Any) -> dict[str, Any]:
    settings = _checked(table, _SETTINGS, "the settings")
    tools = [
        Tool(name, **_checked({"effect": value} if isinstance(value, str) else value, _TOOL, f"tools.{name}"))
        for name, value in settings.get("tools", {}).items()
    ]
    rules = [_rule(entry, f"rule {number}") for number, entry in enumerate(settings.get("rules", ()), 1)]
    return {**settings, "disable": settings.get("disable", []), "tools": tools, "rules": rules}


def _rule(entry: Any, name: str) -> Rule:
    fields = _checked(entry, _RULE, name)
    if not fields.get("id") or not fields.get("pattern"):
        raise InputError(f"{name} needs an id and a pattern.")
    return Rule(**fields)


def _checked(table: Any, kinds: dict[str, str], name: str) -> dict[str, Any]:
    """Return a table after checking that its keys are known and that its values have the right types."""
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table.")
    checked = {}
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"there is no key {key!r} in {name}. The keys are: {', '.join(kinds)}.")
        checked[key] = value = [value] if kinds[key] == _NAMES and isinstance(value, str) else value
        if kinds[key] not in _kinds_of(value):
            raise InputError(f"{key} in {name} must be {kinds[key].format(key)}.")
    return checked


def _kinds_of(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return (_ENTRIES, _NAMES) if all(isinstance(one, str) for one in value) else (_ENTRIES,)
    return (_TEXT,) if isinstance(value, str) else (_TABLE,) if isinstance(value, dict) else ()
