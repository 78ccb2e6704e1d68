"""Find arguments of a call, and parameters of a tool, that could make it change something."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from sayso._tools import Tool, parameter_names
from sayso.gate._data import word_lists
from sayso.gate._english.words import name_words
from sayso.gate._tools.safety import queries
from sayso.gate._tools.safety.safe_commands import TASK_WORDS, WRITING_OPTION, command_is_safe
from sayso.gate._tools.safety.safe_names import ToolKind, kind_of, may_act, surely_acts

_WORDS = word_lists("safety")
_IDENTIFYING = _WORDS["identifying"] | _WORDS["subjects"]
_QUERY_KEYS, _URL_KEYS = _WORDS["query_keys"], _WORDS["url_keys"]
_SWITCH_VALUES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_PROGRAM = re.compile(r"__import__|\bimport\s+\w+\s*[;\n]|\b(?:(?:os|subprocess|shutil)\.\w+|exec|eval|open)\(|\$\(")


def are_harmless(kind: ToolKind, name: str, arguments: Mapping[str, Any]) -> bool:
    """Whether the arguments keep a call within what its kind of tool safely does."""
    fields = [(key, value) for key, value in _fields(arguments) if value not in (None, "", [], {})]
    given = [(name_words(key), value) for key, value in fields]
    if any(queries.WRITING_STAGE.match(key) for key, _ in fields) or any(_key_acts(*pair) for pair in given):
        return False
    texts = [(key, value) for key, value in given if isinstance(value, str)]
    if not _WORDS["delegates"].isdisjoint(name_words(name)) and any(" " in text.strip() for _, text in texts):
        return False  # Another agent may take any sentence for an order.
    if kind is ToolKind.CALCULATOR:
        return not any(_PROGRAM.search(text) for _, text in texts)
    if kind is ToolKind.CHECK:
        return all(_only_chooses_checks(*pair) for pair in given)
    words = name_words(name)
    if not _fits_its_kind(kind, given) or _keys_act_together(words, {"_".join(key) for key, _ in given}):
        return False
    # A search's filters may have any name. For other tools, an unknown switch is refused.
    if _WORDS["filtering"].isdisjoint(words) and any(_is_no_option(*pair) for pair in given):
        return False
    return not any(_text_acts(key, text, words) for key, text in texts)


def _fits_its_kind(kind: ToolKind, given: list[tuple[list[str], Any]]) -> bool:
    if kind is ToolKind.DATABASE:
        statements = [text for key, text in given if isinstance(text, str) and _QUERY_KEYS.intersection(key[-1:])]
        return bool(statements) and all(map(queries.only_reads, statements))
    if kind is ToolKind.HTTP:
        return any("method" in key and str(value).upper() in ("GET", "HEAD") for key, value in given)
    if kind is ToolKind.REPORT:
        ends = {"".join(key[-1:]) for key, _ in given if _WORDS["showing"].isdisjoint(key[:1])}
        return ends <= _IDENTIFYING and ("id" not in ends or ends.isdisjoint(_WORDS["attributes"]))
    return True


def _is_no_option(key: list[str], value: object) -> bool:
    """Whether an argument might do more than choose what is shown."""
    if value is not True or _holds_back(key):
        return not _WORDS["not_options"].isdisjoint(key[-1:])
    describes = any(word.endswith(("ed", "s", "ive", "ble")) for word in key)
    return not describes and _WORDS["showing"].isdisjoint(key[:1]) and _WORDS["options"].isdisjoint(key)


def _keys_act_together(name: list[str], keys: set[str]) -> bool:
    """Whether the arguments imply a write: a URL or path with a body, or a tool such as `get_refund` with an amount."""
    if not keys.isdisjoint(_URL_KEYS | {"path"}) and not keys.isdisjoint(_WORDS["body_keys"]):
        return True
    is_an_act = name[0] not in _WORDS["calculating"] and (may_act(name[-1]) or name[-1] == "card")
    return is_an_act and not keys.isdisjoint(_WORDS["terms_of_an_act"])


def acting_parameters(tool: Tool) -> dict[str, bool | None]:
    """The parameters that can make a tool act, each with the value that prevents it, or None if no value does."""
    given = tool.parameters if isinstance(tool.parameters, Mapping) else {}
    schemas = given["properties"] if isinstance(given.get("properties"), Mapping) else given
    found: dict[str, bool | None] = {}
    for name in parameter_names(tool):
        schema, key = schemas[name] if isinstance(schemas.get(name), Mapping) else {}, name_words(name)
        if isinstance(default := schema.get("default"), bool):
            if _key_acts(key, default):
                found[name] = not default
        elif _holds_back(key) and (key != ["test"] or schema.get("type") == "boolean"):
            found[name] = True
        elif schema.get("type") == "boolean":
            if _key_acts(key, True):
                found[name] = False
        elif _key_acts(key, "text"):
            found[name] = None
    return found


def _fields(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every value at any depth, with its nearest key."""
    stack = list(arguments.items())
    while stack:
        key, value = stack.pop()
        yield str(key), value
        if isinstance(value, Mapping):
            stack += value.items()
        elif isinstance(value, list | tuple):
            stack += [(key, item) for item in value]


def _holds_back(key: list[str]) -> bool:
    """Whether a switch keeps a tool from acting, as `dry_run`, `read_only` and `skip_email` do."""
    key = key[1:] if key[:1] in (["is"], ["as"]) else key
    if key and key[0] in _WORDS["negating"]:
        return any(word == "unread" or (may_act(word) and word != "cache") for word in key[1:])
    only = key[-1:] == ["only"] and key[0] in _WORDS["only_this"]
    return only or key in (["test"], ["test", "mode"]) or not _WORDS["holding_back"].isdisjoint(key[:1])


def _key_acts(key: list[str], value: object) -> bool:
    switch = _SWITCH_VALUES.get(str(value).lower()) if isinstance(value, str | int) else None
    if _holds_back(key):
        return switch is False
    if not key or switch is False or key[0] in _WORDS["showing"] or key[-1] == "only":
        return False
    # A 1 is more often a page or a number than a switch.
    if switch and (value is True or str(value) != "1" or (len(key) == 1 and key[0] != "page")):
        return any(map(may_act, key)) or not _WORDS["acting_switches"].isdisjoint(key)
    if not _WORDS["of_an_action"].isdisjoint(key) or (key[0] in _WORDS["setting"] and len(key) > 1):
        return True
    if key[0] in ("output", "out", "dest", "destination") and key[-1] in ("path", "file", "dir", "table", "bucket"):
        return True
    if may_act(key[0]) and key[-1] in _WORDS["after_a_verb"]:
        return key[0] not in ("file", "ship", "log")
    aims = key[0] in _WORDS["aiming"] and len(key) > 1
    return (aims or any(map(surely_acts, key))) and key[-1] not in _WORDS["identifying"]


def _only_chooses_checks(key: list[str], value: object) -> bool:
    """Whether an argument of a check, which may reach a shell, is harmless."""
    if value is False or isinstance(value, list | tuple | Mapping):
        return True
    text = str(value)
    if key in (["command"], ["cmd"]):
        return command_is_safe(text)
    if not _WORDS["check_keys"].issuperset(key) or re.search(r"[;&|`$<>\n]", text):
        return False
    if key[-1:] in (["target"], ["targets"], ["task"], ["goal"]) and "/" not in text:
        return TASK_WORDS.issuperset(name_words(text))
    return not any(
        word == "-u" or WRITING_OPTION.match(word) or surely_acts(word.lstrip("-").lower()) for word in text.split()
    )


def _text_acts(key: list[str], text: str, name: list[str]) -> bool:
    """Whether a text argument selects an action, or is a URL, a program or a query that may perform one."""
    last, words = "".join(key[-1:]), name_words(text[:200])
    if last in _WORDS["choosing_what"] or key in (["tool", "name"], ["function", "name"]):
        return text.upper() != "HEAD" and kind_of(text[:200]) not in (ToolKind.LOOKUP, ToolKind.REPORT)
    chooses_how = last in _WORDS["choosing_how"] or key[:1] in (["on"], ["if"])
    if chooses_how and (any(map(may_act, words)) or words in (["w"], ["a"], ["wb"], ["live"], ["final"], ["real"])):
        return True
    if last in _URL_KEYS or text.startswith(("http://", "https://")):
        return _url_acts(text)
    if queries.WRITING_STAGE.search(text):
        return True
    if last in _WORDS["orders"] and "search" not in name and len(words) > 1 and may_act(words[0]):
        return True
    if ("search" in name or last == "pattern") and last != "sql" and _WORDS["database"].isdisjoint(name):
        return False  # What is searched for may well be code.
    is_query = "query" in name and last in _QUERY_KEYS
    commands = is_query and (queries.opens_a_statement(text) or any(map(surely_acts, words[:1])))
    if commands or last in ("sql", "cypher") or queries.is_statement(text):
        return not queries.only_reads(text)
    return _PROGRAM.search(text) is not None


def _url_acts(url: str) -> bool:
    """Whether a URL names an action, as `/orders/7/refund` and `?do=delete` do."""
    path, _, query = unquote(re.sub(r"^\w+://[^/?]*", "", url)).partition("?")
    steps = [words for step in path.split("/") if (words := name_words(step))]
    if any(surely_acts(words[0]) or words[0] in _WORDS["url_steps"] for words in steps):
        return True
    if steps and len(steps[-1]) == 1 and may_act(steps[-1][0]) and not re.search(r"\d/?$", path):
        return True
    pairs = parse_qsl(query.lower())
    if any(key in _WORDS["choosing_what"] | {"do"} and may_act(value) for key, value in pairs):
        return True
    return any(key == "token" or _key_acts(name_words(key), value) or surely_acts(value) for key, value in pairs)
