"""Citations: "[2]" must name a source, and that source must hold what the sentence takes from it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._english.grammar import Sentence
    from sayso.gate._english.sentences import Piece
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._kinds.citation.find import CitationFinder, Marker
    from sayso.gate._kinds.citation.weigh import CitationWeigher


class Citations(Kind["Marker"]):
    """Weighs each citation against the sources, numbered as the model saw them. A coding run needs sources to cite."""

    rules = {
        "unsupported_citation": BuiltIn(
            "med",
            "A citation, by number or by name.",
            "That source exists, and no figure, date or quotation that it is cited for stands only in another.",
            "The bridge is red [4].",
        ),
    }
    rests_on_any_text = True

    def __init__(self, evidence: EvidenceIndex | None) -> None:
        super().__init__(evidence)
        self._finder: CitationFinder | None = None
        self._weigher: CitationWeigher | None = None
        if evidence and evidence.has_material and (evidence.sources or not evidence.is_coding_run):
            from sayso.gate._kinds.citation import catalogue, find, weigh

            sources = catalogue.Catalogue(evidence)
            self._finder = find.CitationFinder(sources)
            self._weigher = weigh.CitationWeigher(evidence, sources, self._finder.style)

    def find_in_raw(self, piece: Piece) -> Iterable[Marker]:
        if self._finder:
            self._finder.see(piece)
        return ()

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterable[Marker]:
        return self._finder.in_sentence(sentence) if self._finder else ()

    def weigh(self, statement: Marker, evidence: EvidenceIndex) -> Ruling | None:
        return self._weigher.weigh(statement) if self._weigher else None

    def awaits_rest(self, ruling: Ruling) -> bool:
        """The draft may yet cite another source for the same sentence, or end with a list of its own."""
        return ruling.support != "supported"
