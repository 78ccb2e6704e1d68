"""What a call does, from the caller's declaration, the call's arguments, and its tool's name and description."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sayso._tools import Tool
from sayso.gate._data import word_lists
from sayso.gate._english.words import VERBS, name_words, stem, stems
from sayso.gate._tools import commands, names, protocols
from sayso.gate._tools.descriptions import Description, read_description
from sayso.gate._tools.purpose import Purpose, Role, is_source
from sayso.messages import ToolCall, parse_arguments

_WORDS = word_lists("tools")
CHECK_KINDS = frozenset({"tests", "build", "lint", "types", "checks"})
SELECTOR_KEYS, SQL_KEYS = _WORDS.in_order("selector_keys"), _WORDS.in_order("sql_keys")
_COMMAND_KEYS, _PATH_KEYS = _WORDS.in_order("command_keys"), _WORDS.in_order("path_keys")
_URL_KEYS, _TOOL_KEYS, _INNER_KEYS = map(_WORDS.in_order, ("url_keys", "tool_keys", "inner_keys"))
_SHELLS, _IGNORED, _SUBAGENTS = _WORDS["shells"], _WORDS["ignored"], _WORDS["subagents"]
_INTERFACE_VERBS = _WORDS["interface_verbs"]
_EDIT_VERBS, _DISPATCHERS = _WORDS["edit_verbs"], _WORDS["dispatchers"]
_DISPATCHING_KEYS = frozenset(_TOOL_KEYS + _INNER_KEYS)
_UNDOING = frozenset({"delete", "disable", "revoke", "cancel", "close", "unlock", "deploy"})
_SHELL_NOUNS = stems(["shell", "bash", "terminal"])
_MAKING = frozenset(map(stem, ("create", "add")))
_LONGEST_NAME = 100
# A description's verb and its object are within this many words of its start.
_VERB_PHRASE = 4


def real_call(call: ToolCall) -> ToolCall:
    """The call that a dispatcher such as `execute_tool(tool_name=..., params=...)` makes, or else the call itself."""
    arguments = call.arguments
    if _DISPATCHING_KEYS.isdisjoint(arguments):
        return call
    inner = next((arguments[key] for key in _INNER_KEYS if key in arguments), None)
    dispatches = not _DISPATCHERS.isdisjoint(name_words(call.name))
    name = first_text(arguments, _TOOL_KEYS) if dispatches or inner is not None else ""
    if not name and inner is not None and dispatches:
        name = first_text(arguments, ("name", "function", "service", "action", "operation"))
    if not name or " " in name:
        return call
    return ToolCall(call.id, name, arguments if inner is None else parse_arguments(inner))


def command_of(call: ToolCall) -> str | None:
    for key in _COMMAND_KEYS:
        value = call.arguments.get(key)
        if not value or not (key == "cmd" or (key == "command" and " " in str(value)) or _is_shell(call.name)):
            continue
        if isinstance(value, list):
            return "\n".join(map(str, value)) if key == "commands" else shlex.join(map(str, value))
        if isinstance(value, str) and not protocols.is_sql(value):
            return value
    return None


def first_text(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    """The value of the first of these keys that holds a string, or ""."""
    for key in keys:
        if key in arguments and isinstance(value := arguments[key], str):
            return value
    return ""


def purpose_of(call: ToolCall, tool: Tool | None) -> Purpose:
    """What a call does. A declared effect wins, then the arguments, then the tool's name and description."""
    if tool and tool.effect:
        return _declared(tool.effect, call)
    own = purpose_of_tool(tool) if tool else _of_tool(call.name, "", None)
    if own.role in (Role.IGNORE, Role.SUBAGENT):
        return own
    if "subagent_type" in call.arguments:
        return Purpose(Role.SUBAGENT, opaque=True)
    # `valve_cmd(command="open")` is not a shell if its description says that it performs an action.
    if (command := command_of(call)) is not None and (" " in command or not _is_described_action(tool, own)):
        return commands.purpose_of(command)
    if tool and _read_only(tool):
        return own
    return _by_protocol(call.arguments, _words_of(call.name)) or _by_selector(call.arguments, own) or own


def _is_described_action(tool: Tool | None, own: Purpose) -> bool:
    return bool(tool and tool.description) and own.nouns.isdisjoint(_SHELL_NOUNS) and "do" not in own.acts


def is_subagent(call: ToolCall, tool: Tool | None) -> bool:
    """Whether a call goes to another model. It is quicker than `purpose_of`, which reads command lines."""
    own = purpose_of_tool(tool) if tool else _of_tool(call.name, "", None)
    return own.role == Role.SUBAGENT or "subagent_type" in call.arguments


def purpose_of_tool(tool: Tool) -> Purpose:
    """What a tool does, whatever its arguments."""
    if tool.effect:
        return _declared(tool.effect, ToolCall("", tool.name))
    return _of_tool(tool.name, tool.description, _read_only(tool))


@lru_cache(maxsize=2048)
def _words_of(name: str) -> tuple[str, ...]:
    return tuple(name_words(names.own_name(name)))


def _is_shell(name: str) -> bool:
    return not _SHELLS.isdisjoint(_words_of(name))


def _read_only(tool: Tool) -> bool | None:
    hints = tool.annotations or {}
    if hints.get("readOnlyHint"):
        return True
    return False if hints.get("destructiveHint") or hints.get("readOnlyHint") is False else None


def _declared(effect: str, call: ToolCall) -> Purpose:
    if effect in CHECK_KINDS:
        return Purpose(Role.CHECK, checks=[effect])
    if effect in (Role.LOOKUP, Role.SUBAGENT, Role.IGNORE):
        return Purpose(Role(effect), opaque=effect == Role.SUBAGENT)
    if effect == Role.SHELL:
        return commands.purpose_of(command_of(call) or first_text(call.arguments, tuple(call.arguments)))
    if effect == Role.EDIT:
        return _edit(call.arguments)
    described = read_description(effect)
    if described.looks and not described.verbs & VERBS.keys():
        return Purpose(Role.LOOKUP, nouns=set(described.nouns))
    named = names.action_named(name_words(effect))
    return Purpose(Role.ACTION, named.acts | named.nouns, named.nouns)


@lru_cache(maxsize=2048)
def _of_tool(name: str, description: str, read_only: bool | None) -> Purpose:
    words = _words_of(name)
    joined = "".join(words)
    if joined in _IGNORED or words[:1] == ("think",):
        return Purpose(Role.IGNORE)
    described = read_description(description)
    is_named_agent = (joined in _SUBAGENTS and not described.verbs & _MAKING) or "subagent" in joined
    if is_named_agent or _delegates(words, description):
        return Purpose(Role.SUBAGENT, opaque=True)
    named = names.purpose_of_name(names.own_name(name))
    if named.role == Role.CHECK:
        return named
    nouns = named.nouns | described.nouns
    if named.role == Role.UNKNOWN and not read_only and not _INTERFACE_VERBS.isdisjoint(words):
        return Purpose(Role.ACTION, nouns=nouns, opaque=True)
    if _only_looks(named, described, words) if read_only is None else read_only:
        return Purpose(Role.LOOKUP, nouns=nouns)
    if described.looks or not described.verbs:
        return Purpose(Role.ACTION if read_only is False else named.role, named.acts, nouns)
    acts = names.acts_of([*described.verbs], _verb_phrase(description))
    side_acts = names.acts_of([*described.side_verbs], []) if described.side_verbs else ()
    return Purpose(Role.ACTION, named.acts | acts, nouns, side_acts=frozenset(side_acts))


def _verb_phrase(description: str) -> list[str]:
    words = name_words(description.partition(". ")[0])
    return words[:_VERB_PHRASE] + [word for word in words[_VERB_PHRASE:] if word in ("on", "off")]


def _delegates(words: tuple[str, ...], description: str) -> bool:
    opening = description.partition(". ")[0].lower().replace("-", "")
    if "agent" in words[1:] and words[0] in ("spawn", "delegate", "ask", "launch", "consult"):
        return True
    return "subagent" in opening or ("delegate" in (*words[:1], opening[:8]) and "agent" in opening)


def _only_looks(named: Purpose, described: Description, words: tuple[str, ...]) -> bool:
    """Whether a tool only reads.

    The description decides, unless the name has a clear action verb or shares the description's verb, as `return_item`
    does with "Returns an item".
    """
    if described.looks:
        return names.SURE_VERBS.isdisjoint(words) and not described.verbs & named.acts
    return named.role == Role.LOOKUP and not any(VERBS.get(verb, "do") != "do" for verb in described.verbs)


def _by_protocol(arguments: Mapping[str, Any], words: tuple[str, ...]) -> Purpose | None:
    """What an edit, an SQL statement, an HTTP request or a piece of code does."""
    selector = first_text(arguments, SELECTOR_KEYS)[:_LONGEST_NAME]
    if _edits_a_file(arguments, words, selector):
        return _edit(arguments)
    if (sql := first_text(arguments, SQL_KEYS)) and "search" not in words and protocols.is_sql(sql):
        acts = protocols.sql_acts(sql)
        return Purpose(Role.ACTION if acts else Role.LOOKUP, acts, set(map(stem, name_words(sql[:200]))))
    if "/" in (url := first_text(arguments, _URL_KEYS)):
        method = next((word for word in (selector.lower(), *words) if word in protocols.HTTP_ACTS or word == "get"), "")
        if method or not {"http", "api", "request", "requests"}.isdisjoint(words):
            acts = protocols.http_acts(method, url)
            return Purpose(Role.ACTION if acts else Role.LOOKUP, acts, set(map(stem, protocols.url_words(url))))
    if "repl" in words or "interpreter" in words:
        return Purpose(Role.SHELL, opaque=True, command=first_text(arguments, tuple(arguments)))
    if "code" in arguments and not {"python", "execute", "exec", "run"}.isdisjoint(words):
        return Purpose(Role.SHELL, opaque=True, command=str(arguments["code"]))
    return None


def _edits_a_file(arguments: Mapping[str, Any], words: tuple[str, ...], selector: str) -> bool:
    if selector in ("view", "read") or _EDIT_VERBS.isdisjoint((*words, *name_words(selector))):
        return False
    has_path = bool(first_text(arguments, _PATH_KEYS)) and selector.lower() not in protocols.HTTP_ACTS
    return has_path or "patch" in words[1:] or "file" in words


def _by_selector(arguments: Mapping[str, Any], own: Purpose) -> Purpose | None:
    """What a multi-purpose tool does, by the argument that selects the operation: `calendar(action="delete")`."""
    key = next((key for key in SELECTOR_KEYS if isinstance(arguments.get(key), str)), "")
    if not key:
        return None
    chosen = names.purpose_of_name(arguments[key][:_LONGEST_NAME])
    # The `method` of a payment and the `mode` of a thermostat do not select an operation.
    one_word = len(chosen.nouns) < 2
    if key in ("method", "mode") and one_word and (own.role != Role.UNKNOWN or chosen.role == Role.UNKNOWN):
        return None
    role = own.role if chosen.role == Role.UNKNOWN else chosen.role
    acts = set(chosen.acts)
    if one_word and own.role == Role.ACTION:
        # `block_ip(op="add")` blocks, and with "remove" it unblocks.
        doing = {act for act in own.acts if VERBS.get(act, act) not in _UNDOING | {"add", "create"}}
        if acts & _UNDOING:
            acts |= {f"un{act}" for act in doing}
        elif acts & {"add", "create", "enable", "place"}:
            acts |= doing
    return replace(chosen, role=role, acts=acts, nouns=chosen.nouns | own.nouns)


def _edit(arguments: Mapping[str, Any]) -> Purpose:
    path = first_text(arguments, _PATH_KEYS)
    paths = [path] if path else commands.PATCHED_FILE.findall(first_text(arguments, ("input", "patch", "diff")))
    paths = paths or [commands.SOME_FILE]
    return Purpose(Role.EDIT, {"work"}, {stem("file")}, writes=paths, edits=list(filter(is_source, paths)))
