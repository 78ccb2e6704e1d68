"""Decide what a judge's citation refers to. Only units that it was shown can come out."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from sayso.rubric._definition.checks import UNSPACED
from sayso.rubric._judging.replies import pick
from sayso.rubric._texts.units import Unit

_MIN_QUOTE_WORDS = 3
_MAX_QUOTE_CHARS = 5000
_MAX_RANGE = 20

_NOUN = r"(?:unit|line|sentence)s? ?|[#LT]"
_ID = rf"(?>(?:{_NOUN})?\[? ?[QRCS]?\d{{1,9}} ?\]? ?)"
_IDS = re.compile(rf"{_ID}(?>(?:(?:(?:, )?and|[-–,;&]|(?=\[)) ?{_ID}){{0,50}})", re.IGNORECASE)
_ID_OR_RANGE = re.compile(r"([QRCS]?)(\d+)(?: ?\]? ?[-–] ?\[? ?\1?(\d+))?")
_ID_THEN_QUOTE = re.compile(rf"({_ID})(?:[-–—:.)] |(?<=\] ))(.+)", re.IGNORECASE | re.DOTALL)
_ID_THEN_REMARK = re.compile(rf"({_ID})(?<= )\([^()\"“]*+\)", re.IGNORECASE)

_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b\u2060\ufeff]")
_LINK_ADDRESS = re.compile(r"\]\([^()\s]{0,500}\)")
_DASH = re.compile("[\u2010-\u2015\u2212]")
# A number keeps its sign and separators, and a symbol is a word: -5, 1.5, 5% and a < b must not match 5, 15 or a > b.
_WORD = re.compile(rf"(?:(?<!\w)[-.](?=\d))?\d+(?:[.,]\d+)*|[^\W\d_{UNSPACED}]+|!=|[^\s_`|~¶]")


class NotACitation(Exception):
    """Why something that the judge offered is rejected."""


class CitationResolver:
    def __init__(self, units: Sequence[Unit]) -> None:
        self._units = units
        self._by_label = {unit.label: unit for unit in units}

    def resolve(self, offered: object) -> list[Unit]:
        """The whole units that a number, a range, a quote, or an object holding those, refers to."""
        if isinstance(offered, Mapping):
            named = pick(offered, "unit", "units", "id", "number", "unit_id", "evidence_id", "line", "sentence", "n")
            quote = pick(offered, "quote", "text")
            if isinstance(quote, str) and quote.strip():
                return self._quoted(quote, str(named))
            offered = ",".join(map(str, named)) if isinstance(named, list) else named
        if isinstance(offered, float) and offered.is_integer():
            offered = int(offered)
        if isinstance(offered, bool) or not isinstance(offered, int | str):
            raise NotACitation("it is neither a unit's number nor a quote")
        text = str(offered).strip()
        if isinstance(offered, int) or _IDS.fullmatch(text):
            return self._numbered(text)
        try:
            # A sentence may itself begin with a number, so it is tried whole first.
            return self._quoted(text, "")
        except NotACitation:
            if both := _ID_THEN_REMARK.fullmatch(text):
                return self._numbered(both[1])
            if both := _ID_THEN_QUOTE.fullmatch(text):
                units = self._quoted(both[2], both[1])
                # A leading number with no brackets must be the unit's label, or it may be a misquoted figure.
                if text[0] == "[" or self._unit(both[1]) in units:
                    return units
            raise

    def _unit(self, label: str) -> Unit | None:
        return self._by_label.get(_bare(label).strip("[] "))

    def _numbered(self, text: str) -> list[Unit]:
        labels: list[str] = []
        for prefix, first, last in _ID_OR_RANGE.findall(_bare(text)):
            if not 0 <= int(last or first) - int(first) < _MAX_RANGE:
                raise NotACitation(f"a range must hold from 1 to {_MAX_RANGE} units")
            labels += (f"{prefix}{index}" for index in range(int(first), int(last or first) + 1))
        if text.startswith("-") or not all(label in self._by_label for label in labels):
            raise NotACitation("the judge was shown no unit with that number")
        return [self._by_label[label] for label in labels]

    def _quoted(self, quote: str, label: str) -> list[Unit]:
        if len(quote) > _MAX_QUOTE_CHARS:
            raise NotACitation(f"the quote is longer than {_MAX_QUOTE_CHARS:,} characters")
        words = _words(quote)
        places = self._places(words) if words else []
        if not places:
            raise NotACitation("these words are not in the text")
        whole = [units for units in places if "".join(self._texts[unit] for unit in units) == words]
        if not whole and sum(word[-1].isalnum() for word in words.split()) < _MIN_QUOTE_WORDS:
            raise NotACitation("the quote is too short to identify a passage")
        named = self._unit(label)
        places = [units for units in whole or places if named in units] or whole or places
        places = [units for units in places if units[0].in_target] or places
        if len({tuple(self._texts[unit] for unit in units) for units in places}) > 1:
            raise NotACitation("the quote fits several different passages")
        return places[0]

    def _places(self, words: str) -> list[list[Unit]]:
        """Each run of units, within one document, that holds these words."""
        text, starts = self._joined
        places, at = [], text.find(f"{words} ")
        while at >= 0:
            first, last = bisect_right(starts, at) - 1, bisect_right(starts, at + len(words) - 1) - 1
            if self._units[first].document is self._units[last].document:
                places.append(list(self._units[first : last + 1]))
            at = text.find(f"{words} ", starts[first + 1])
        return places

    @cached_property
    def _texts(self) -> dict[Unit, str]:
        return {unit: _words(unit.shown) for unit in self._units}

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        return "".join(self._texts.values()) + " ", list(accumulate(map(len, self._texts.values()), initial=0))


def _bare(ids: str) -> str:
    return re.sub(_NOUN, "", ids, flags=re.IGNORECASE).upper()


def _words(text: str) -> str:
    """The words and numbers of a text, each after a space, without case, accents, punctuation or Markdown."""
    text = _LINK_ADDRESS.sub("]", text.replace("&lt;", "<"))
    text = _DASH.sub("-", _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())).replace("ʼ", "'")
    words = _WORD.findall(text)
    return "".join(f" {word}" for word in words if len(word) > 1 or word == "%" or unicodedata.category(word)[0] != "P")
