"""Choose the pieces of a request, or of a plan, that state its goals."""

from __future__ import annotations

import re
from enum import IntEnum

from sayso.anchor import _cues
from sayso.anchor._pieces import Piece

MAX_GOALS = 12
# Background fills the list only up to here: it makes "please fix" mean something, and pads a list of real goals.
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


def substantive(pieces: list[Piece]) -> list[Piece]:
    """The pieces that say something, each once: no small talk, and no bare section title."""
    unique: dict[str, Piece] = {}
    for piece in pieces:
        if not (_cues.is_small_talk(piece.text) or _SECTION.fullmatch(piece.text)):
            unique.setdefault(piece.text.casefold(), piece)
    return list(unique.values())


def first_sentence(pieces: list[Piece]) -> Piece:
    """The first piece that was not pasted, if there is one."""
    return next((piece for piece in pieces if piece.shape not in ("error", "quote")), pieces[0])


def first_goal(pieces: list[Piece]) -> Piece:
    """The first piece that asks for something, or else the first sentence."""
    asks = (piece for piece in pieces if piece.shape in ("sentence", "heading") and _cues.is_goal(piece.text))
    return next(asks, first_sentence(pieces))


def goals_of(pieces: list[Piece], is_plan: bool) -> tuple[list[Piece], int]:
    """The goals in their order, and how many more there were."""
    english = _cues.is_english(" ".join(piece.text for piece in pieces[:50]))
    ranks = {piece: _plan_rank(piece) if is_plan else _rank(piece, english) for piece in pieces}
    ranks[first_sentence(pieces) if is_plan else first_goal(pieces)] = _Rank.CONSTRAINT
    # A request often ends with its point, after a long paste.
    if ranks[pieces[-1]] == _Rank.GOAL and pieces[-1].shape == "sentence":
        ranks[pieces[-1]] = _Rank.CONSTRAINT
    ordered = sorted(pieces, key=lambda piece: -ranks[piece])
    stated = sum(rank >= _Rank.ITEM for rank in ranks.values())
    problems = sum(rank == _Rank.PROBLEM for rank in ranks.values())
    written = sum(rank > _Rank.PASTED for rank in ranks.values())
    count = max(stated + min(problems, 3), min(written, _WITH_BACKGROUND), min(len(pieces), written + 2, 4))
    return sorted(ordered[: min(count, MAX_GOALS)], key=lambda piece: piece.start), max(0, stated - MAX_GOALS)


def _rank(piece: Piece, english: bool) -> _Rank:
    text = piece.text
    if piece.shape in ("error", "quote"):
        return _Rank.PASTED
    if _cues.is_standing(text):
        return _Rank.CONSTRAINT
    if _cues.is_goal(text):
        return _Rank.CONSTRAINT if _cues.is_limit(text) else _Rank.GOAL
    if piece.shape == "item":
        return _Rank.ITEM if english else _Rank.GOAL
    # In another language there is no telling a goal from background, so every sentence counts.
    if not english or _cues.is_limit(text):
        return _Rank.ITEM
    return _Rank.PROBLEM if _cues.is_problem(text) else _Rank.BACKGROUND


def _plan_rank(piece: Piece) -> _Rank:
    """A plan's headings name its steps. Its sentences are mostly detail."""
    if _STATED.match(piece.text):
        return _Rank.CONSTRAINT
    if piece.shape == "heading":
        return _Rank.GOAL
    if piece.shape == "item" or _cues.is_request(piece.text):
        return _Rank.ITEM
    return _Rank.BACKGROUND
