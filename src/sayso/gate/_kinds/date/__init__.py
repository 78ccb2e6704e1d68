"""Dates and times of day."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._english.grammar import Sentence
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._kinds.date.find import Moment
    from sayso.gate._kinds.date.weigh import MomentWeigher


class Dates(Kind["Moment"]):
    """Looks for each date and time in the evidence. If nothing was retrieved or called, they are not claims."""

    rules = {
        "unsupported_date": BuiltIn(
            "med",
            'A date, a time of day, or a day such as "tomorrow".',
            "It stands in a source, a tool result, or what the user or the system prompt said, or follows from "
            "one that does. Its year, weekday and time zone agree, and the evidence gives no other day for that event.",
            "It ends on May 3.",
        ),
    }
    rests_on_any_text = True

    def __init__(self, evidence: EvidenceIndex | None) -> None:
        super().__init__(evidence)
        self._weigher: MomentWeigher | None = None
        self._sentences: list[str] = []

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterable[Moment]:
        if not (self.evidence and self.evidence.has_material):
            return ()
        from sayso.gate._kinds.date.find import moments_in

        self._sentences.append(sentence.text)
        return moments_in(sentence, found)

    def weigh(self, statement: Moment, evidence: EvidenceIndex) -> Ruling | None:
        if self._weigher is None:
            from sayso.gate._kinds.date import weigh

            self._weigher = weigh.MomentWeigher(evidence, self._sentences)
        return self._weigher.weigh(statement)

    def awaits_rest(self, ruling: Ruling) -> bool:
        """A draft may name its time zone at the end: "All times are Eastern"."""
        return ruling.support == "unsupported" and self._weigher is not None and self._weigher.has_zoned_times()
