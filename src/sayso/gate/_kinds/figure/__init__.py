"""Figures, ids, URLs and quotations.

`find` reads them from a sentence, and `weigh` rules on each. Ids, URLs and quotations must be copied exactly
(`literals`). A number is first matched with a labelled quantity of the evidence (`binding`), whose scale and unit must
agree (`value_match`), and whose row and column must be the ones that the sentence names (`wrong_cell`).

A number that is not there may have been calculated. `written_sums` redoes a sum that the draft shows. `cell_arithmetic`
combines the cells that the sentence names, and can contradict a figure. `value_arithmetic` combines bare values, for
results whose labels say too little, and can only support one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._english.grammar import Sentence
    from sayso.gate._english.sentences import Piece
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._kinds.figure.find import FigureFinder
    from sayso.gate._kinds.figure.statement import Figure
    from sayso.gate._kinds.figure.weigh import FigureWeigher

_MAY_HOLD_ONE = pattern(
    r'[\d"“@]|://|[ -](?:minute|hour|day|night|week|month|year|percent)|[一二两三四五六七八九十百千]'
)
_FOUND = "It stands in a source, a tool result, or what the user or the system prompt said."


class Figures(Kind["Figure"]):
    """Looks for each figure in the evidence. If nothing was retrieved or called, a figure is not a claim."""

    rules = {
        "unsupported_figure": BuiltIn(
            "med",
            "A number, an amount or a percentage.",
            f"{_FOUND} It has the same scale, currency, row and column there, or follows by rounding or arithmetic.",
            "The fee is $37.20.",
        ),
        "unsupported_id": BuiltIn("med", "An id, a hash or an e-mail address.", _FOUND, "Your reference is QX-48213."),
        "unsupported_url": BuiltIn("med", "A URL.", _FOUND, "See https://example.com/orders/17."),
        "unsupported_quote": BuiltIn(
            "med",
            "Three or more words, quoted as someone's own.",
            f"{_FOUND} Case and punctuation do not count.",
            'The policy says "every sale is final here".',
        ),
    }
    rests_on_any_text = True

    def __init__(self, evidence: EvidenceIndex | None) -> None:
        super().__init__(evidence)
        self._finder: FigureFinder | None = None
        self._weigher: FigureWeigher | None = None
        self._latest: Figure | None = None
        self._is_checked = bool(evidence and evidence.has_material)
        # The finder is imported only once a sentence may hold a figure. Earlier sentences are kept for it here.
        self._passed: list[tuple[Sentence, Sequence[Statement]]] = []

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterable[Figure]:
        if finder := self._finder_for(sentence.text):
            return finder.in_sentence(sentence, found)
        self._passed += [(sentence, found)] * self._is_checked
        return ()

    def find_in_raw(self, piece: Piece) -> Iterable[Figure]:
        finder = self._finder_for(piece.text)
        return finder.in_list_of_commits(piece) if finder else ()

    def _finder_for(self, text: str) -> FigureFinder | None:
        if self._finder is None and self._is_checked and _MAY_HOLD_ONE.search(text):
            from sayso.gate._kinds.figure import find

            self._finder = find.FigureFinder()
            for sentence, found in self._passed:
                self._finder.in_sentence(sentence, found)
        return self._finder

    def weigh(self, statement: Figure, evidence: EvidenceIndex) -> Ruling | None:
        if self._weigher is None:
            from sayso.gate._kinds.figure import weigh

            self._weigher = weigh.FigureWeigher(evidence)
        self._latest = statement
        return self._weigher.weigh(statement)

    def awaits_rest(self, ruling: Ruling) -> bool:
        """A total may come before the amounts that it adds up."""
        figure = self._latest
        leads_in = figure is not None and figure.value > 0 and figure.sentence.rstrip("* \n").endswith(":")
        return leads_in and ruling.support == "unsupported"
