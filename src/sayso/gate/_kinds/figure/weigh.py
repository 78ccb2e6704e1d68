"""Weigh each figure by its form, and numbers by their value."""

from __future__ import annotations

from collections import deque

from sayso.gate._english.words import stem
from sayso.gate._evidence.index import EvidenceIndex, Step, Text, stems_of
from sayso.gate._kinds.figure import literals, moments, numbers
from sayso.gate._kinds.figure.arithmetic import STATED, Arithmetic
from sayso.gate._kinds.figure.search import EvidenceSearch
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form
from sayso.gate._verdict import Ruling

# A draft with this many figures that nothing explains is not worth more arithmetic.
_MAX_MISSES = 100
_MAX_MISSES_REWORKED = 10
_SMALL = 10

_MEASURES, _DURATIONS = WORDS["measures"], WORDS["durations"]
_WEIGHERS = {Form.QUOTE: literals.weigh_quotation, Form.DATE: moments.weigh_date, Form.TIME: moments.weigh_time}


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
        if search.is_coding_run:
            return self._in_coding_run(figure)
        return _WEIGHERS[form](figure, search) if form in _WEIGHERS else self._number(figure)

    def _in_coding_run(self, figure: Figure) -> Ruling | None:
        """Only percentages and amounts are checked. "$1" is a shell's argument."""
        if figure.form is not Form.PERCENT and (figure.form is not Form.MONEY or figure.value < _SMALL):
            return None
        holder = self._search.evidence.holding(figure.text.lstrip("$€£"))
        return self._search.supported(holder, figure.text) if holder else self._number(figure)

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
        if self._may_be_gap_between_times(figure):
            return None
        return self._search.missing(
            "This figure is not in the evidence, and does not follow from it by simple arithmetic."
        )

    def _may_be_tally(self, figure: Figure) -> bool:
        """A small number is as often a count of what the draft lists, unless it measures what the evidence does."""
        if figure.form is not Form.NUMBER or figure.value > _SMALL or figure.step != 1:
            return False
        return not (
            figure.unit in _MEASURES and not figure.hedge and self._search.index(stems_of).get(stem(figure.unit))
        )

    def _holder(self, figure: Figure, is_tally: bool) -> Text | Step | None:
        index, value = self._search.index, figure.value
        holder = index(numbers.values_in).get(value) or (None if is_tally else index(numbers.spelled_in).get(value))
        if holder and figure.form is Form.MONEY and figure.step == 1:
            # Timestamps and ids are full of whole numbers.
            return index(numbers.untimed_in).get(value)
        return holder

    def _explain(self, figure: Figure) -> str | None:
        how = self._arithmetic.explain(figure, list(self._stated))
        if not how and figure.form is Form.MONEY and self._misses < _MAX_MISSES_REWORKED:
            return "arithmetic" if self._arithmetic.was_worked_out(figure) else None
        return how

    def _may_be_gap_between_times(self, figure: Figure) -> bool:
        search = self._search
        if figure.unit not in _DURATIONS or not search.evidence.steps:
            return False
        return len(search.index(moments.times_in).everything()) > 1
