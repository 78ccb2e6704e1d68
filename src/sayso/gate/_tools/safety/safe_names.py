"""Classify a tool by its name. Descriptions and arguments can only rule a tool out, never allow it."""

from __future__ import annotations

from enum import Enum

from sayso.gate._data import word_lists
from sayso.gate._english.words import name_words
from sayso.gate._tools.names import checks_named, own_name
from sayso.gate._tools.safety.safe_commands import SAFE_CHECKERS, TASK_WORDS

_WORDS = word_lists("safety")
_ACTING, _NOT_ACTING, _MOSTLY_NOUNS = _WORDS["acting"], _WORDS["not_acting"], _WORDS["mostly_nouns"]
_VERBS = _ACTING | _WORDS["acting_or_noun"] | _MOSTLY_NOUNS
_LOOKING, _LISTING, _REPORTS = _WORDS["looking"], _WORDS["listing"], _WORDS["reports"]
_FACTS, _SUBJECTS, _FILLERS = _REPORTS | _WORDS["facts"], _WORDS["subjects"], _WORDS["fillers"]


class ToolKind(Enum):
    """The kinds of tool that may be harmless. Each value tells the user which calls are allowed."""

    LOOKUP = "is named as a lookup, and runs unless an argument asks for more"
    REPORT = "is named for a fact, and runs if its arguments only say which thing is meant"
    CALCULATOR = "is named as a calculator, and runs unless it is given code"
    CHECK = "is named as a check, and runs if its arguments only say what to check"
    SHELL = "is named as a shell, and runs commands that only read or check"
    DATABASE = "is named as a database, and runs queries that only read"
    HTTP = "is named as an HTTP client, and runs a GET whose URL names no action"


def surely_acts(word: str) -> bool:
    """Whether a word is an action verb that is hardly ever a noun."""
    if word in _ACTING or word in _VERBS or word in _NOT_ACTING:
        return word in _ACTING
    return word.endswith(("ize", "ify")) or (word[:2] in ("re", "un", "de") and word[2:] in _VERBS)


def may_act(word: str) -> bool:
    """Whether a word could be an action verb: "order" could, and "orders" could not."""
    return word in _VERBS or surely_acts(word)


def kind_of(name: str) -> ToolKind | None:
    """The kind of tool that a name shows, or None if the tool may act."""
    words = name_words(own_name(name))
    if not words or not name.isascii():
        return None
    if (joined := "".join(words)) in _WORDS["calculators"]:
        return ToolKind.CALCULATOR
    if joined in _WORDS["lookups"]:
        return ToolKind.LOOKUP
    checks = checks_named(words)
    if checks and checks != ["format"] and (TASK_WORDS | SAFE_CHECKERS | _WORDS["check_words"]).issuperset(words):
        return ToolKind.CHECK
    return _generic_kind(words) or _lookup_kind(words)


def _generic_kind(words: list[str]) -> ToolKind | None:
    if not _WORDS["database"].isdisjoint(words):
        # `query_docs` takes questions rather than SQL, and `order_db` may order a database.
        named = _SUBJECTS - _MOSTLY_NOUNS if _WORDS["database"].intersection(words) != {"query"} else frozenset()
        if (_WORDS["database"] | _FILLERS | named).issuperset(words):
            return ToolKind.DATABASE
    for kind, own in ((ToolKind.SHELL, _WORDS["shell"]), (ToolKind.HTTP, _WORDS["http"])):
        if not own.isdisjoint(words) and (own | _FILLERS).issuperset(words):
            return kind
    return None


def _lookup_kind(words: list[str]) -> ToolKind | None:
    if words[-1] == "tool" and len(words) > 1:
        words = words[:-1]
    # In `get_cancel_policy`, "cancel" only describes the policy.
    named = words[:-2] if len(words) > 2 and words[-1] in _FACTS and words[0] == "get" else words
    if any(map(surely_acts, named)) or not _WORDS["second_step"].isdisjoint(words):
        return None
    if words[-1] in _WORDS["made_on_request"]:
        return None
    if _starts_by_looking(words[0], words[1:]) or _looks_later(words):
        return ToolKind.LOOKUP
    *subjects, last = words
    known = all(word in _SUBJECTS or word.removesuffix("s") in _SUBJECTS for word in subjects)
    if known and subjects and last in ("query", "retriever", "calculator"):
        return ToolKind.LOOKUP
    return ToolKind.REPORT if known and last in _REPORTS and not any(map(may_act, subjects[:-1])) else None


def _starts_by_looking(verb: str, rest: list[str]) -> bool:
    if verb in _LISTING:
        known = _FACTS | _SUBJECTS if verb == "show" else _FACTS
        return not rest or rest[-1] in known or any(map(_is_plural, rest))
    if verb == "count":
        return any(map(_is_plural, rest))
    if verb == "track":
        return bool(rest) and rest[-1] in _WORDS["tracked"]
    if verb in _WORDS["checking"]:
        return bool(rest) and rest[-1] in _FACTS and rest[0] != "in" and (verb == "check" or not may_act(rest[0]))
    return verb in _LOOKING or verb in _WORDS["looking_first"] or verb in _WORDS["calculating"]


def _looks_later(words: list[str]) -> bool:
    """Whether a name is that of a service or a subject and then a lookup: `web_search`, `jira_get_issue`."""
    at = next((at for at, word in enumerate(words) if word in _LOOKING or word in ("list", "read")), 0)
    before, verb, rest = words[:at], words[at], words[at + 1 :]
    if not before or (any(map(may_act, before)) and not (len(words) == 2 and before[0] in _MOSTLY_NOUNS)):
        return False
    if verb in ("list", "read") and not rest:
        return _is_plural(before[-1])
    # These verbs can be nouns, as in `prime_search_cache`.
    if verb in ("search", "lookup", "list", "read"):
        return not rest or any(_is_plural(word) or word in _SUBJECTS or word in _FACTS for word in rest)
    return True


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us"))
