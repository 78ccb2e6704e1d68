"""A figure: something exact that a draft states."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto

from sayso.gate._data import word_lists
from sayso.gate._kinds.base import Statement
from sayso.gate._quantities.clauses import Clause

WORDS = word_lists("figure")


def word_pattern(key: str) -> str:
    """A pattern for any word of a list. An underscore in the list stands for a space."""
    return "|".join(re.escape(word).replace("_", " ") for word in sorted(WORDS[key], reverse=True))


class Form(Enum):
    """What a figure is written as: its name in a ruling, and its rule."""

    NUMBER = "number", "unsupported_figure"
    MONEY = "amount", "unsupported_figure"
    PERCENT = "percentage", "unsupported_figure"
    ID = "id", "unsupported_id"
    HASH = "hash", "unsupported_id"
    URL = "URL", "unsupported_url"
    QUOTE = "quotation", "unsupported_quote"

    def __init__(self, noun: str, rule: str) -> None:
        self.noun, self.rule = noun, rule


class Hedge(Enum):
    """How a number is qualified: "about 40", "more than 40" or "up to 40"."""

    ABOUT = auto()
    FLOOR = auto()
    CEILING = auto()


_SLACK, _EPSILON = {Hedge.ABOUT: 0.05, Hedge.FLOOR: 0.15, Hedge.CEILING: 0.15}, 1e-9
# A precise number such as "about 26.2" gets less slack than "about 26".
_FINE_SLACK = 0.01


@dataclass(slots=True, unsafe_hash=True)
class Figure(Statement):
    """A number, an id, a URL or a quotation in a draft.

    Attributes:
        step: The place value of its last digit, which limits how far it may be rounded.
        unit: The word or sign after a number, in lower case.
        measure: "%", a measure such as "day", or else the unit.
        scale: The multiplier of its own scale word, such as "million".
        noted: The multiplier that a header or a note of the draft gives it.
        other: A second reading of its digits.
        rate: The period that it is charged for, such as "month".
        clause: The words that describe it. It is None for a year, or for part of a name such as "Room 12".
        heading: The heading and the line that introduce it.
        key: The key whose value it is, in a structured answer.
        lead: The text before it in its sentence.
        rest: The text just after it.
        earlier: The numbers before it in its sentence.
        later: The numbers after it.
    """

    text: str
    form: Form
    value: float = 0.0
    step: float = 1.0
    unit: str = ""
    measure: str = ""
    currency: str = ""
    scale: float = 1.0
    noted: float = 1.0
    other: float = 0.0
    rate: str = ""
    negative: bool = False
    clause: Clause | None = None
    heading: str = ""
    key: str = ""
    hedge: Hedge | None = None
    sentence: str = ""
    words: frozenset[str] = frozenset()
    lead: str = ""
    rest: str = ""
    earlier: tuple[float, ...] = ()
    later: tuple[float, ...] = ()

    @property
    def tolerance(self) -> float:
        """How far the true value may be from it. The trailing zeros of "about 3,000" are not significant."""
        value, step = self.value, self.step
        if not self.hedge or not value:
            # For a single digit an exact half does not round up: 6.5 does not back "7".
            return step / 2 + (_EPSILON if value >= 10 * step else -_EPSILON * step)
        while value % (step * 10) == 0:
            step *= 10
        slack = _FINE_SLACK if self.hedge is Hedge.ABOUT and value >= 100 * step else _SLACK[self.hedge]
        return max(self.step / 2 + _EPSILON, step / (2 if step * 10 <= value else 10), value * slack)

    @property
    def reach(self) -> tuple[float, float]:
        """How many tolerances below and above it the true value may lie."""
        if self.hedge in (Hedge.FLOOR, Hedge.CEILING):
            rounding = min(self.step / 2, self.value * _FINE_SLACK) / self.tolerance
            return (rounding, 1.0) if self.hedge is Hedge.FLOOR else (1.0, rounding)
        # A number of three or more digits may have been truncated rather than rounded.
        return 1.0, 1.999 if not self.hedge and self.value >= 100 * self.step else 1.0

    @classmethod
    def at(cls, start: int, text: str, form: Form) -> Figure:
        """The figure that is written as `text` at an offset of the draft."""
        return cls(form.rule, start, start + len(text), text, form)
