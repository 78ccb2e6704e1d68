"""Something exact that a draft states, and the words that drafts and evidence share for it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto

from sayso.gate._data import word_lists
from sayso.gate._kinds.base import Statement

WORDS = word_lists("figure")
SCALES = {word: float(scale) for word, scale in WORDS.rows_by_word("scales").items()}


def any_of(key: str) -> str:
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
    """How a number is qualified: "about 40" or "more than 40"."""

    ABOUT = auto()
    BOUND = auto()


@dataclass(slots=True, unsafe_hash=True)
class Figure(Statement):
    """A number, an id or the like.

    Attributes:
        step: The size of the last digit written, which says how far rounding may reach.
        unit: The word or sign after a number, in lower case.
        earlier: The numbers before it in its sentence, and `later` those after it.
        rest: The next characters of its sentence.
    """

    text: str
    form: Form
    value: float = 0.0
    step: float = 1.0
    unit: str = ""
    hedge: Hedge | None = None
    sentence: str = ""
    words: frozenset[str] = frozenset()
    rest: str = ""
    earlier: tuple[float, ...] = ()
    later: tuple[float, ...] = ()

    @classmethod
    def at(cls, start: int, text: str, form: Form) -> Figure:
        """The figure that is written as `text` at an offset of the draft."""
        return cls(form.rule, start, start + len(text), text, form)
