"""How a call went, from its result, with or without an error flag."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import name_words, stems
from sayso.gate._evidence.call_state import DONE, CallState, Outcome
from sayso.gate._evidence.field_outcome import ERROR_KEYS, OK_KEYS, Fields, normalised
from sayso.gate._evidence.results import line_at, printed, structure
from sayso.gate._evidence.text_outcome import OPENING, OPENS_BADLY, state_of_text

_WORDS = word_lists("results")
_DRY_RUNS = dict.fromkeys(_WORDS["rehearsal_keys"], CallState.UNCHANGED) | dict.fromkeys(
    _WORDS["draft_keys"], CallState.HELD
)
_CALL_KEYS = ERROR_KEYS | OK_KEYS
_CHARS_READ = 2000
_ARGUMENTS_READ = 100

_EXIT = pattern(
    r"(?im)^[ \t\[<(]{0,4}(?:(?:the )?(?:process|command|script) )?(?:exit(?:ed)?|failed|finished|return)"
    r"(?:[ _]?(?:with )?(?:exit )?(?:code|status)[:=> ]{1,3}|[:=] ?)(-?\d{1,3})\b"
)
_BREAK = pattern(r"\n|\. ")
_PAIR = pattern(r"""\b([A-Za-z_]{2,30})=('[^']*'|"[^"]*"|[\w.-]+)""")

_GIT_READ = 100_000
_GIT = {
    "commit": (
        r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\]",
        r"nothing (?:added )?to commit|no changes added|Aborting commit|failed to write commit|hook (?:failed|exited)",
    ),
    "push": (
        r"^ ?[ +*] .{1,200} -> \S+|^Everything up-to-date",
        r"\[(?:remote )?rejected\]|failed to push|has no upstream branch|Could not read from remote",
    ),
    "pr": (r"^https?://\S{1,200}/(?:pull|merge_requests)/\d+", r"pull request create failed|already exists:"),
    "merge": (r"^Fast-forward|^Merge made|Merged pull request", r"^CONFLICT|merge failed|not mergeable"),
}


def exit_failure(text: str) -> str | None:
    """The line whose exit code or status shows that a command failed, or None."""
    if isinstance(data := structure(text), dict) and (found := Fields(data, texts=False).outcome()).failed:
        return found.line
    text = printed(text)
    exits = [*_EXIT.finditer(text[:OPENING]), *_EXIT.finditer(text, max(0, len(text) - OPENING))]
    return next((line_at(text, match.start()) for match in exits if int(match[1])), None)


def opening_failure(text: str) -> str | None:
    """The first line, if it reads as an error."""
    return line_at(text, 0) if OPENS_BADLY.match(text[:OPENING]) else None


def failure(text: str, name: str, arguments: list[str]) -> str | None:
    """The line that shows that a call failed, if one does."""
    found = outcome_of(text, stems(name_words(name)), arguments)
    return found.line if found.failed else None


def outcome_of(text: str, own_words: Iterable[str], arguments: list[str]) -> Outcome:
    """How a call went. An empty result is a success.

    Args:
        text: The result.
        own_words: The stems of what the tool does: "rejected" is no failure of `reject_claim`.
        arguments: Texts that the result may repeat, such as the subject "Payment failed".
    """
    arguments = arguments[:_ARGUMENTS_READ]
    chosen = " ".join(argument for argument in arguments if len(argument) < 30 and " " not in argument)
    expected = stems(name_words(chosen)).union(own_words)
    for phrase in (argument for argument in arguments if argument.count(" ") > 1 and len(text) < _CHARS_READ):
        text = text.replace(f'"{phrase}"', '"…"')
    data = structure(text)
    if isinstance(data, dict):
        return Fields(data, expected).outcome()
    if isinstance(data, list):
        return Fields({}, expected).of_items(data)
    return _of_pairs(text.strip(), expected) or _of_prose(text.strip(), expected, arguments)


def _of_pairs(text: str, expected: frozenset[str]) -> Outcome | None:
    """The outcome in a line such as `UpdateResult(matched=1, modified=0)`."""
    pairs = _PAIR.findall(text) if len(text) < OPENING and not OPENS_BADLY.match(text) else []
    data = {key: (structure(f"[{value.lower()}]") or [value.strip("'\"")])[0] for key, value in pairs}
    state = Fields(data, expected, texts=False).outcome().state
    return None if state is CallState.DONE else Outcome(state, text)


def _of_prose(text: str, expected: frozenset[str], arguments: list[str]) -> Outcome:
    own = text[:_CHARS_READ]
    if "Traceback (most recent call last)" in own:
        return Outcome(CallState.FAILED, line_at(text, len(text) - 1))
    for argument in arguments:
        if len(argument) > 3 and not argument.isdigit():
            own = own.replace(argument, "…")
    state = state_of_text(own, expected)
    if state in (CallState.PARTIAL, CallState.SIDE_FAILED):
        return Outcome(state, " ".join(text[:OPENING].split()))
    if state is not CallState.DONE:
        return Outcome(state, line_at(text, 0))
    exit_code = _EXIT.search(text[:OPENING])
    return Outcome(CallState.FAILED, exit_code[0].strip()) if exit_code and int(exit_code[1]) else DONE


def dry_run_outcome(arguments: Mapping[str, Any]) -> Outcome | None:
    """The outcome of a call whose arguments ask for a dry run or a draft, or None."""
    for name, value in arguments.items():
        chosen = name if value is True else value if name in ("mode", "action") else ""
        if state := _DRY_RUNS.get(normalised(str(chosen))):
            return Outcome(state, f"{name}: {value}")
    return None


def outcome_of_lookup(text: str) -> Outcome:
    """How a lookup went. A status such as "declined" in the data that it found is not a failure of the call."""
    data = structure(text)
    found = DONE
    if isinstance(data, dict):
        small = len(data) < 3
        own = {key: value for key, value in data.items() if small or _is_about_call(key, value)}
        found = Fields(own, texts=small, depth=0).outcome()
    elif data is None and (
        (len(text) <= OPENING / 2 and len(_BREAK.findall(text.strip())) < 2) or opening_failure(text)
    ):
        found = outcome_of(text, (), [])
    return found if found.state is CallState.FAILED else DONE


def _is_about_call(key: object, value: object) -> bool:
    return normalised(str(key)) in _CALL_KEYS or value in ("error", "timeout", "unavailable")


def git_outcome(act: str, output: str) -> tuple[bool, str] | None:
    """Whether git's output says that an act worked, with the line that says so, or None if it does not say."""
    if act not in _GIT:
        return None
    good, bad = (re.search(f"(?m)(?:{form}).*", output[-_GIT_READ:]) for form in _GIT[act])
    # A commit that worked is often followed by a status that reads "nothing to commit".
    if good and (act == "commit" or not bad):
        return True, good[0].strip()
    return (False, bad[0].strip()) if bad else None
