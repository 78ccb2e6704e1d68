"""Find the JSON object in a model's reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sayso._jsonl import unique_keys
from sayso.models._errors import BadReplyError
from sayso.models._loose_json import MAX_DEPTH, Parser, Unreadable

MAX_REPLY_CHARS = 1_000_000

_THINK = "think|thinking|thought|reasoning"
_END_OF_THOUGHT = re.compile(rf"</(?:{_THINK})>", re.IGNORECASE)
# A brace starts an object only if a key, a comment or its own end follows. Any other is prose.
_LANDMARK = re.compile(
    rf"<(?P<slash>/?)(?P<tag>{_THINK})>"
    r"""|(?:\[\s*+)?\{(?=\s*+(?:["“}]|/[/*]|\#\s|(?:\w[\w-]*+|'[^'\n]*+')\s*+:|\Z))""",
    re.IGNORECASE,
)
_STRUCTURE = re.compile(r'"(?>(?:[^"\\\n]++|\\.)*)"?|[{}\[\]]|\n(?=```|\{)')
_MORE_MEMBERS = re.compile(r'\s*+,\s*+"[^"\n]*+"\s*+:')
_ONLY_SPACE = re.compile(r"\s*+\Z")
_CUT_OFF = "the reply was cut off before its JSON ended."


@dataclass(frozen=True, slots=True)
class _Candidate:
    """Something that began like JSON: its object, or the reason why it has none."""

    value: dict[str, Any] | None
    size: int
    prominence: int
    fault: str = ""


def read_json(text: str) -> dict[str, Any]:
    """The JSON object in a reply.

    Fences, prose and think tags around it are skipped. Comments, trailing commas, raw newlines, unescaped quotation
    marks and bad escapes in it are forgiven. A bare value such as 8/10 stays a string, and NaN stays NaN, for the
    caller to judge.

    Raises:
        BadReplyError: There is no object, or it is cut off, malformed, one of two rival answers, or over a limit.
    """
    if len(text) > MAX_REPLY_CHARS:
        raise BadReplyError(f"the reply is longer than the limit of {MAX_REPLY_CHARS:,} characters.")
    if (strict := _strict_object(text)) is not None:
        return strict
    found: list[_Candidate] = []
    for candidate in _candidates(text):
        if candidate is None:
            found.clear()
        else:
            found.append(candidate)
    if not found:
        raise BadReplyError("the reply holds no JSON object." if text.strip() else "the reply is empty.")
    if found[-1].fault == _CUT_OFF:
        raise BadReplyError(_CUT_OFF)
    best = max(found, key=lambda c: (c.value != {}, c.prominence, c.size))
    if best.value is None:
        raise BadReplyError(best.fault)
    answer = dict(best.value)
    for rival in found:
        if rival.prominence != best.prominence or not rival.value:
            continue
        # Either might be an example, a draft, or something that the judge quoted from the text under judgement.
        if rival.value.keys() == best.value.keys() and rival.value != best.value:
            raise BadReplyError("the reply holds two different answers.")
        if best.prominence and _is_entry(best.value) and _is_entry(rival.value):
            [(key, entry)] = rival.value.items()
            if answer.setdefault(key, entry) != entry:
                raise BadReplyError("the reply holds two different answers.")
    return answer


def _strict_object(text: str) -> dict[str, Any] | None:
    """A reply that is one shallow JSON object and repeats no key, which `json` reads many times faster."""
    # `json` would let half of a surrogate pair through.
    if not text.startswith("{") or "\\u" in text or text.count("{") + text.count("[") > MAX_DEPTH:
        return None
    try:
        found: dict[str, Any] = json.loads(text, object_pairs_hook=unique_keys)
    except ValueError:
        return None
    return found


def _is_entry(value: dict[str, Any]) -> bool:
    """Whether an object is one named entry. Small models write an answer as a row of these."""
    return len(value) == 1 and isinstance(next(iter(value.values())), dict)


def _candidates(text: str) -> Iterator[_Candidate | None]:
    """Each outermost object in turn, and None where all that came before turns out to have been reasoning."""
    position = 0
    # Some chat templates open the think tag themselves, so the reply has only its end.
    thought_end = _END_OF_THOUGHT.search(text)
    unclosed: set[str] = set()
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["slash"]:
            if thought_end and thought_end.end() == position and text.find("{", position) >= 0:
                yield None
        elif mark["tag"]:
            tag = mark["tag"].lower()
            if tag not in unclosed and (end := re.compile(f"</{tag}>", re.IGNORECASE).search(text, position)):
                position = end.end()
            elif _prominence(text, mark.start()):
                yield _Candidate(None, 0, 0, _CUT_OFF)
                return
            else:
                unclosed.add(tag)
        elif _prominence(text, mark.start()) or not _ONLY_SPACE.match(text, position):
            candidate, position = _read(text, mark.start())
            if candidate.value is None and thought_end and _ends_thought(thought_end, mark.start(), position):
                position = thought_end.end()
                yield None
            else:
                yield candidate


def _ends_thought(tag: re.Match[str], start: int, end: int) -> bool:
    """Whether a broken object spans the end of the reasoning. A tag in mid-line is only quoted text."""
    return start < tag.start() < end and "\n" in tag.string[tag.start() - 1 : tag.end() + 1]


def _read(text: str, start: int) -> tuple[_Candidate, int]:
    """The candidate that starts here, and the position after it."""
    parser = Parser(text, start)
    prominence = _prominence(text, start)
    try:
        value = parser.value()
    except Unreadable as error:
        if error.position == len(text):
            return _Candidate(None, 0, prominence, _CUT_OFF), len(text)
        # The whole of a broken object is passed over, or a part of it would be taken for the answer.
        end = max(_end_of_broken(text, start, len(text) if prominence else error.position), error.position)
        return _Candidate(None, end - start, prominence, f"the reply is not valid JSON: {error}."), end
    if _MORE_MEMBERS.match(text, parser.position):
        return _Candidate(None, len(text), prominence, "the reply is not valid JSON: it closes too early."), len(text)
    if isinstance(value, list):
        value = value[0] if len(value) == 1 else None
    fault = "the reply is a list, not one JSON object."
    return _Candidate(value, parser.position - start, prominence, fault), parser.position


def _end_of_broken(text: str, start: int, prose_from: int) -> int:
    """Where its brackets close. A lone brace in a sentence ends sooner, at a line that opens a fence or an object."""
    depth = 0
    for mark in _STRUCTURE.finditer(text, start):
        depth += (mark[0] in "{[") - (mark[0] in "}]")
        if not depth or (mark[0] == "\n" and depth == 1 and mark.end() >= prose_from):
            return mark.end()
    return len(text)


def _prominence(text: str, start: int) -> int:
    """2 at the top of a code fence, 1 at the start of a line, and 0 inside a sentence."""
    before = text[max(0, start - 80) : start]
    if before.rstrip().lower().removesuffix("c").removesuffix("5").removesuffix("json").rstrip(" ").endswith("```"):
        return 2
    return 0 if before.rpartition("\n")[2].strip(" \t\ufeff") and not before.endswith(">") else 1
