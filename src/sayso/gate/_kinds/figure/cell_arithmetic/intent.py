"""What a figure's words say was calculated."""

from __future__ import annotations

import re

from sayso.gate._cache import lazy, pattern
from sayso.gate._kinds.figure.cell_arithmetic.operations import Operation
from sayso.gate._kinds.figure.figure_context import FigureContext
from sayso.gate._kinds.figure.statement import WORDS, Form
from sayso.gate._quantities.labels import Terms, periods_in, terms_of
from sayso.gate._quantities.vocabulary import DIRECTION, is_continental, one_of

_CUES = {
    name: pattern(rf"(?<![a-z])(?:{one_of(words)}{f'|{DIRECTION}' * (name == 'change')})")
    for name, words in WORDS.table("operations").items()
}
_FORMULAS = WORDS.table("formulas")
_BACKWARDS = pattern(r"(?i)\b(?:than|above|below)\b")
_EARLIER = pattern(r"(?i)\b(?:prior|previous|earlier|ago|last year|year before)\b")


def cues_in(text: str) -> set[str]:
    """The operations that a text speaks of: "change", "share", "mean" and "sum"."""
    return {name for name, cue in _CUES.items() if cue.search(text.lower())}


class Intent:
    """The operations and the operands that the words around one figure call for."""

    def __init__(self, context: FigureContext) -> None:
        self.context, self.figure = context, context.figure
        self.is_percent = self.figure.form is Form.PERCENT

    @lazy
    def cues(self) -> set[str]:
        """The operations that the clause speaks of, or else the nearest words that speak of any.

        A sign means "change".
        """
        context, figure = self.context, self.figure
        signed = {"change"} if figure.negative or context.clause.direction else set()
        texts = (figure.sentence, figure.heading, context.question)
        unknown = {"change", "share"} if self.is_foreign and self.is_percent else set()
        return signed | cues_in(context.clause.text) or next(filter(None, map(cues_in, texts)), unknown)

    @lazy
    def is_foreign(self) -> bool:
        """Whether the sentence is not in English. Few cues are then known, and the table may be in another language."""
        return is_continental(self.figure.sentence) or any(term > "⺀" for term in self.context.near)

    @lazy
    def wanted(self) -> Operation:
        """The operations that could give a figure of this form with these cues."""
        cues, figure = self.cues, self.figure
        if self.is_percent:
            is_change = "change" in cues
            chosen = {
                Operation.DIFFERENCE | Operation.GROWTH: is_change,
                Operation.BACKWARDS: is_change and _BACKWARDS.search(figure.sentence) is not None,
                Operation.SUM: "sum" in cues,
                Operation.RATIO: "share" in cues or not is_change,
            }
        else:
            chosen = {
                Operation.DIFFERENCE: "change" in cues or "mean" not in cues,
                Operation.SUM: "sum" in cues
                or ("mean" not in cues and "change" not in cues_in(self.context.clause.text)),
                Operation.RATIO: "share" in cues or (figure.form is Form.NUMBER and figure.step < 1),
            }
        wanted = Operation.MEAN if "mean" in cues else Operation(0)
        for operation in filter(chosen.get, chosen):
            wanted |= operation
        return wanted

    @lazy
    def implied(self) -> list[Terms]:
        """The names of the rows that a measure such as "free cash flow" is calculated from."""
        text = f"{self.context.clause.text} {self.figure.sentence}".lower()
        named = (rows for name, rows in _FORMULAS.items() if name in text and re.search(rf"\b{name}\b", text))
        return [terms_of(row) for rows in named for row in rows]

    @lazy
    def scopes(self) -> list[Terms]:
        """The widening sets of terms that name the operands, without periods that belong to another figure."""
        context = self.context
        if periods_in(context.near):
            return context.scopes
        if context.clause.compares or _EARLIER.search(context.clause.text):
            return [scope - periods_in(scope) for scope in context.scopes]
        later = periods_in(context.scopes[0] - context.leading) if self.figure.later else frozenset()
        return [scope - (periods_in(scope) if later else later) for scope in context.scopes]
