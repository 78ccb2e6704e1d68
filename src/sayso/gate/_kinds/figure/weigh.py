"""Weigh each figure by its form, and numbers by their value."""

from __future__ import annotations

import re
from collections import deque

from sayso.gate._cache import pattern
from sayso.gate._english.words import stem
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step, Text, stems_of
from sayso.gate._kinds.date import durations
from sayso.gate._kinds.figure import literals, numbers
from sayso.gate._kinds.figure.arithmetic import STATED, Arithmetic
from sayso.gate._kinds.figure.search import DESCRIBED, REACH_CHARS, EvidenceSearch
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form, Hedge
from sayso.gate._verdict import Ruling

# A draft with this many figures that nothing explains is not worth more arithmetic.
_MAX_MISSES = 100
_MAX_MISSES_REWORKED = 10
_SMALL = 10
_FEWEST_WORDS_CUT_OFF = 6

_CURRENCY = pattern(r"[$€£¥₹₩₽₺₪฿]|\b(?:EUR|GBP|JPY|CNY|RMB|INR|KRW|CHF|CAD|AUD|MXN|BRL|SEK|NOK|DKK|PLN)\b")
# This turns a share into a percentage.
_BY_100 = pattern(r"(?:[×*/÷]|\b(?:times|x|by))\s?100\b")
_RANGE = pattern(r"\d\s?(?:-|–|to )\s?\d")

_MEASURES = WORDS["measures"]
_GENERAL, _ADVICE, _ESTIMATES = WORDS["general"], WORDS["advice"], WORDS["estimates"]


def _is_checked_in_code(figure: Figure) -> bool:
    """Other figures of a coding run are the assistant's own tallies, and "$1" is an argument of a script."""
    return figure.form is Form.PERCENT or (figure.form is Form.MONEY and figure.value >= _SMALL)


class FigureWeigher:
    """Weighs the figures of one draft, in order."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._search = EvidenceSearch(evidence)
        self._ids = literals.IdWeigher(self._search)
        self._arithmetic = Arithmetic(self._search)
        self._misses = 0
        self._stated: deque[float] = deque(maxlen=STATED)

    def weigh(self, figure: Figure) -> Ruling | None:
        """The ruling on a figure, or None if it need not come from this run."""
        form, search = figure.form, self._search
        if form in (Form.ID, Form.HASH, Form.URL):
            return self._ids.weigh(figure)
        if not search.looked_up and form is not Form.MONEY:
            return None
        if search.is_coding_run and not _is_checked_in_code(figure):
            return None
        ruling = literals.weigh_quotation(figure, search) if form is Form.QUOTE else self._number(figure)
        return None if ruling and ruling.support != "supported" and self._needs_no_evidence(figure) else ruling

    def _needs_no_evidence(self, figure: Figure) -> bool:
        """Whether a figure that was not found is no report of this run. An answer from sources alone is all report."""
        if self._breaks_off(figure):
            return True
        if self._search.evidence.sources or figure.form is Form.QUOTE:
            return False
        words = figure.words
        if figure.form is Form.MONEY:
            is_converted = figure.hedge is Hedge.ABOUT and len(set(_CURRENCY.findall(figure.sentence))) > 1
            return is_converted or bool(words & _GENERAL)
        is_estimate = words & _ESTIMATES and _RANGE.search(figure.sentence)
        return bool(words & _GENERAL or words & _ADVICE or is_estimate) and not self._is_measured(figure)

    def _breaks_off(self, figure: Figure) -> bool:
        """Whether the draft ran out of tokens inside a date or a number of the evidence."""
        if figure.rest or figure.form is Form.MONEY or len(figure.words) < _FEWEST_WORDS_CUT_OFF:
            return False
        longer = re.compile(rf"(?<!\d){re.escape(figure.text)}\d")
        return any(longer.search(text.text) for text in self._search.evidence.within(REACH_CHARS, 0))

    def _number(self, figure: Figure) -> Ruling | None:
        value, is_tally = figure.value, self._may_be_tally(figure)
        if holder := self._holder(figure, is_tally):
            self._stated.append(value)
            return self._search.supported(holder, figure.text.lstrip("$€£"), f"{value:.15g}")
        if is_tally or not value or (figure.form is Form.PERCENT and value == 100):
            return None
        if self._misses >= _MAX_MISSES:
            return self._search.missing("This figure is not in the evidence.")
        if how := self._explain(figure):
            self._stated.append(value)
            return Ruling("supported", f"It follows from the evidence by {how}.")
        self._misses += 1
        if value in numbers.untimed_in(self._search.described):
            return DESCRIBED
        if durations.is_worked_out(value, figure.unit, figure.sentence, self._search):
            self._stated.append(value)
            return None
        is_constant = value == 100 and _BY_100.search(figure.sentence)
        if is_constant or self._was_filter(figure):
            return None
        return self._search.missing(
            "This figure is not in the evidence, and does not follow from it by simple arithmetic."
        )

    def _may_be_tally(self, figure: Figure) -> bool:
        """A small number is as often a count of what the draft lists, unless it measures what the evidence does."""
        if figure.form is not Form.NUMBER or figure.value > _SMALL or figure.step != 1:
            return False
        return figure.hedge is not None or not self._is_measured(figure)

    def _is_measured(self, figure: Figure) -> bool:
        return figure.unit in _MEASURES and self._search.index(stems_of).get(stem(figure.unit)) is not None

    def _holder(self, figure: Figure, is_tally: bool) -> Text | Step | None:
        index, value = self._search.index, figure.value
        # Timestamps and ids are full of whole numbers.
        parse = numbers.untimed_in if figure.form is Form.MONEY and figure.step == 1 else numbers.values_in
        return index(parse).get(value) or (None if is_tally else index(numbers.spelled_in).get(value))

    def _explain(self, figure: Figure) -> str | None:
        how = self._arithmetic.explain(figure, list(self._stated))
        if not how and self._misses < _MAX_MISSES_REWORKED:
            return "arithmetic" if self._arithmetic.was_worked_out(figure) else None
        return how

    def _was_filter(self, figure: Figure) -> bool:
        """Whether "over 500" repeats a bound that a query set."""
        return figure.hedge is Hedge.BOUND and figure.value in numbers.values_in(self._search.sent)
