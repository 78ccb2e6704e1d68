"""Figures, dates, ids, URLs and quotations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._english.grammar import Sentence
from sayso.gate._english.sentences import Piece
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._kinds.figure.find import Figure
    from sayso.gate._kinds.figure.weigh import FigureWeigher

_FOUND = "It stands in a source, a tool result, or what the user or the system prompt said."


_RULES = {
    "unsupported_figure": BuiltIn(
        "med",
        "A number, an amount or a percentage.",
        f"{_FOUND} Formatting, rounding, units and simple arithmetic are allowed for.",
        "The fee is $37.20.",
    ),
    "unsupported_date": BuiltIn("med", "A date or a time of day.", f"{_FOUND} Any common format.", "It ends on May 3."),
    "unsupported_id": BuiltIn("med", "An id, a hash or an e-mail address.", _FOUND, "Your reference is QX-48213."),
    "unsupported_url": BuiltIn("med", "A URL.", _FOUND, "See https://example.com/orders/17."),
    "unsupported_quote": BuiltIn(
        "med",
        "Three or more words, quoted as someone's own.",
        f"{_FOUND} Case and punctuation do not count.",
        'The policy says "every sale is final here".',
    ),
}
_RULE_OF = {
    "number": "unsupported_figure",
    "money": "unsupported_figure",
    "percent": "unsupported_figure",
    "date": "unsupported_date",
    "time": "unsupported_date",
    "id": "unsupported_id",
    "hash": "unsupported_id",
    "url": "unsupported_url",
    "quote": "unsupported_quote",
}
_EXACT = re.compile(r'[\d"“@]|://')
_OPENING = frozenset({"open", "operate", "operates", "operating"})
_COMMITS_HEADING = frozenset({"new", "latest", "commit", "commits", ":"})


@dataclass(slots=True, unsafe_hash=True)
class FigureStatement(Statement):
    """A figure with its sentence and the numbers after it, or opening hours with the ruling on them."""

    figure: Figure | Ruling
    sentence: str = ""
    later: tuple[float, ...] = ()


class Figures(Kind[FigureStatement]):
    """Looks for each figure in the evidence. With nothing retrieved, a figure is no claim."""

    rules = _RULES
    _weigher: FigureWeigher | None = None
    _commits_follow = False

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[FigureStatement]:
        self._commits_follow = sentence.words[-1] == ":" and (
            _COMMITS_HEADING.issuperset(sentence.words)
            or any(one.rule in ("commit_made", "push_made") for one in found)
        )
        evidence = self.evidence
        if evidence is None or not (evidence.steps or evidence.sources):
            return
        from sayso.gate._kinds.figure import find, hours

        if not _OPENING.isdisjoint(sentence.words) and (short := hours.weigh_week(sentence.text, evidence)):
            yield FigureStatement("unsupported_date", sentence.start + short[0], sentence.start + short[1], short[2])
        if not _EXACT.search(sentence.text, sentence.body):
            return
        figures = [figure for figure in find.find(sentence) if figure.kind == "money" or not sentence.planned]
        if any(figure.kind == "time" for figure in figures) and (wrong := hours.weigh(sentence.text, evidence)):
            yield FigureStatement("unsupported_date", sentence.start + wrong[0], sentence.start + wrong[1], wrong[2])
            figures = [figure for figure in figures if figure.kind != "time"]
        for at, figure in enumerate(figures):
            later = tuple(other.value for other in figures[at + 1 : at + 9] if other.value)
            yield FigureStatement(_RULE_OF[figure.kind], figure.start, figure.end, figure, sentence.text, later)

    def find_in_raw(self, piece: Piece) -> Iterable[FigureStatement]:
        """The hash that opens a line of the block after "Committed:", which is a report and not code."""
        if piece.prose.strip():
            self._commits_follow = False
        commit = re.match(r"[0-9a-f]{7,40} ", piece.text) if self._commits_follow and piece.opens_line else None
        if not commit:
            return ()
        figures = list(self.find(Sentence(commit[0], piece.start, listed=False), ()))
        self._commits_follow = True
        return figures

    def weigh(self, statement: FigureStatement, evidence: EvidenceIndex) -> Ruling | None:
        from sayso.gate._kinds.figure.weigh import FigureWeigher

        if isinstance(statement.figure, Ruling):
            return statement.figure
        self._weigher = self._weigher or FigureWeigher(evidence)
        return self._weigher.weigh(statement.figure, statement.sentence, list(statement.later))

    def holds_in_requested_text(self, statement: FigureStatement, request: str) -> bool:
        return True
