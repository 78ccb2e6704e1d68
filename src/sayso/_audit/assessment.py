"""An assessment as one HTML page: the scores beside the texts, with the citations highlighted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from sayso._audit.masking import MaskedText
from sayso._audit.page import render
from sayso.rubric import Assessment
from sayso.rubric._results.records import Citation, Gap
from sayso.rubric._texts.documents import Document, Origin


class Mark(NamedTuple):
    """A citation or an uninspected stretch, in the masked text. Dimensions count from 1, and a gap has none."""

    anchor: str
    kind: Literal["for", "against", "gap"]
    start: int
    end: int
    dimension: int = 0


class Segment(NamedTuple):
    """Text over which the same marks hold, with those that start before it and end after it."""

    text: str
    kinds: set[str]
    opening: list[Mark]
    closing: list[Mark]


class MarkedText:
    def __init__(self, origin: Origin, name: str, text: str) -> None:
        self.origin, self.name = origin, name
        self.is_prose = Document(origin, name, text).is_prose
        self.marks: list[Mark] = []
        self._masked = MaskedText(text)

    def mark(
        self, place: Citation | Gap, anchor: str, kind: Literal["for", "against", "gap"], dimension: int = 0
    ) -> str:
        """Mark a range, and return its masked text."""
        start, end = self._masked.span(place.start, place.end)
        if start < end:
            self.marks.append(Mark(anchor, kind, start, end, dimension))
        return self._masked.text[start:end]

    def stretches(self) -> Iterator[Segment]:
        """The whole text, cut wherever a mark starts or ends. Marks may overlap."""
        opening: dict[int, list[Mark]] = defaultdict(list)
        closing: dict[int, list[Mark]] = defaultdict(list)
        for mark in self.marks:
            opening[mark.start].append(mark)
            closing[mark.end].append(mark)
        text = self._masked.text
        active: set[Mark] = set()
        for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
            active = active.difference(closing[start]).union(opening[start])
            yield Segment(text[start:end], {mark.kind for mark in active}, opening[start], closing[end])


def assessment_page(result: Assessment) -> Iterator[str]:
    """The page, piece by piece. It needs the texts, which a result that was loaded from a file does not have."""
    sheets = {key: MarkedText(*key, text) for key, text in result.texts.items()}
    quotes = {}
    for dimension, evidence in enumerate(result.evidence_citations, 1):
        for number, cited in enumerate(evidence.citations, 1):
            anchor = f"cite-{dimension}-{number}"
            quotes[anchor] = sheets[cited.origin, cited.file].mark(cited, anchor, cited.stance, dimension)
    for number, gap in enumerate(result.coverage.uninspected, 1):
        sheets[gap.origin, gap.file].mark(gap, f"gap-{number}", "gap")
    return render(
        "assessment",
        result=result,
        names={summary.dim_id: summary.name for summary in result.dim_summaries},
        quotes=quotes,
        sheets=sorted(sheets.values(), key=lambda sheet: (sheet.origin != "target", not sheet.marks)),
    )
