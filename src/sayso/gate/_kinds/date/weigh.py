"""Weigh each moment by its form."""

from __future__ import annotations

from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._kinds.date.date_context import DateContext
from sayso.gate._kinds.date.days import DayWeigher
from sayso.gate._kinds.date.durations import is_on_a_clock
from sayso.gate._kinds.date.find import Moment
from sayso.gate._kinds.date.parsing import WORDS
from sayso.gate._kinds.date.time_of_day import Clocks, TimeWeigher
from sayso.gate._verdict import Ruling

_GENERAL = WORDS["general"]


class MomentWeigher:
    def __init__(self, evidence: EvidenceIndex, sentences: list[str]) -> None:
        context = DateContext(evidence, sentences)
        clocks = Clocks(context)
        days = DayWeigher(context, clocks)
        self._context, self._search = context, context.search
        self._weighers = {
            "date": days.weigh_date,
            "day": days.weigh_named_day,
            "time": TimeWeigher(context, clocks).weigh,
        }

    def weigh(self, moment: Moment) -> Ruling | None:
        """The ruling on a moment, or None if it need not come from this run."""
        if not self._search.looked_up or self._search.has_file_work:
            return None
        ruling = self._weighers[moment.form](moment)
        return None if ruling and ruling.support != "supported" and self._needs_no_evidence(moment) else ruling

    def has_zoned_times(self) -> bool:
        return bool(self._context.instants)

    def _needs_no_evidence(self, moment: Moment) -> bool:
        if moment.ends_draft and self._search.is_cut_off(moment.text, moment.words):
            return True
        is_general = moment.form != "date" and not self._search.evidence.sources and bool(moment.words & _GENERAL)
        return is_general or is_on_a_clock(moment.text, self._search)
