"""Choose the segments of a request, or of a plan, that state its goals."""

from __future__ import annotations

import re
from enum import IntEnum

from sayso.anchor import _cues
from sayso.anchor._segments import Segment

MAX_GOALS = 12
# Background sentences fill the list only up to this length. They explain a bare "please fix", but dilute real goals.
_WITH_BACKGROUND = 6

_SECTION = re.compile(
    r"\W{0,3}(?:context|background|summary|overview|problem|solution|approach|goals?|plan|steps?|changes|requirements"
    r"|constraints|implementation(?: \w+)?|verification|testing|tests?|test plan|notes?|assumptions|description"
    r"|(?:key |critical )?files?(?: to \w+| \w+ed)?|(?:low|medium|high) severity)\W{0,3}",
    re.I,
)
_STATED = re.compile(r"\W{0,3}(?:goal|objective|aim)\W{0,2}:", re.I)


class _Rank(IntEnum):
    PASTED = 0
    BACKGROUND = 1
    PROBLEM = 2
    ITEM = 3
    GOAL = 4
    CONSTRAINT = 5


def substantive(segments: list[Segment]) -> list[Segment]:
    """The segments that say something, each once: no small talk, and no bare section title."""
    unique: dict[str, Segment] = {}
    for segment in segments:
        if not (_cues.is_small_talk(segment.text) or _SECTION.fullmatch(segment.text)):
            unique.setdefault(segment.text.casefold(), segment)
    return list(unique.values())


def first_sentence(segments: list[Segment]) -> Segment:
    """The first segment that was not pasted, if there is one."""
    return next((segment for segment in segments if segment.shape not in ("error", "quote")), segments[0])


def first_goal(segments: list[Segment]) -> Segment:
    """The first segment that asks for something, or else the first sentence."""
    asks = (segment for segment in segments if segment.shape in ("sentence", "heading") and _cues.is_goal(segment.text))
    return next(asks, first_sentence(segments))


def goals_of(segments: list[Segment], is_plan: bool) -> tuple[list[Segment], int]:
    """The goals in their order, and how many more there were."""
    english = _cues.is_english(" ".join(segment.text for segment in segments[:50]))
    ranks = {segment: _plan_rank(segment) if is_plan else _rank(segment, english) for segment in segments}
    ranks[first_sentence(segments) if is_plan else first_goal(segments)] = _Rank.CONSTRAINT
    # A request often ends with its point, after a long paste.
    if ranks[segments[-1]] == _Rank.GOAL and segments[-1].shape == "sentence":
        ranks[segments[-1]] = _Rank.CONSTRAINT
    ordered = sorted(segments, key=lambda segment: -ranks[segment])
    stated = sum(rank >= _Rank.ITEM for rank in ranks.values())
    problems = sum(rank == _Rank.PROBLEM for rank in ranks.values())
    written = sum(rank > _Rank.PASTED for rank in ranks.values())
    count = max(stated + min(problems, 3), min(written, _WITH_BACKGROUND), min(len(segments), written + 2, 4))
    return sorted(ordered[: min(count, MAX_GOALS)], key=lambda segment: segment.start), max(0, stated - MAX_GOALS)


def _rank(segment: Segment, english: bool) -> _Rank:
    text = segment.text
    if segment.shape in ("error", "quote"):
        return _Rank.PASTED
    if _cues.is_standing(text):
        return _Rank.CONSTRAINT
    if _cues.is_goal(text):
        return _Rank.CONSTRAINT if _cues.LIMIT.search(text) else _Rank.GOAL
    if segment.shape == "item":
        return _Rank.ITEM if english else _Rank.GOAL
    # In another language there is no telling a goal from background, so every sentence counts.
    if not english or _cues.LIMIT.search(text):
        return _Rank.ITEM
    return _Rank.PROBLEM if _cues.PROBLEM.search(text) else _Rank.BACKGROUND


def _plan_rank(segment: Segment) -> _Rank:
    """A plan's headings name its steps. Its sentences are mostly detail."""
    if _STATED.match(segment.text):
        return _Rank.CONSTRAINT
    if segment.shape == "heading":
        return _Rank.GOAL
    if segment.shape == "item" or _cues.is_request(segment.text):
        return _Rank.ITEM
    return _Rank.BACKGROUND
