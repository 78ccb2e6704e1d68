"""The words that say what a figure measures: its clause, sentence, heading and the user's question."""

from __future__ import annotations

from sayso.gate._cache import lazy, pattern
from sayso.gate._kinds.figure.statement import Figure
from sayso.gate._quantities.clauses import Clause
from sayso.gate._quantities.labels import Terms, listed, periods_in, terms_of

NEUTRAL = listed("neutral")
_PAIRED = pattern(r"(?i)respectively|respectivement|respectivamente|bzw\.|分别|それぞれ")


class FigureContext:
    """The words around one figure, as terms. `near` holds those of its own clause."""

    def __init__(self, figure: Figure, question: str) -> None:
        self.figure, self.question = figure, question
        self.clause = figure.clause or Clause()
        self.near = terms_of(self.clause.text)

    @lazy
    def direct(self) -> Terms:
        """The terms that surely name it, and not something that it is compared with."""
        if _PAIRED.search(self.figure.sentence):
            return frozenset()
        return terms_of(self.clause.after) if self.clause.compares else self.near

    @lazy
    def sentence(self) -> Terms:
        """The terms of its sentence. The other cells of a table's row are not about it."""
        return self.near if self.figure.sentence.startswith("|") else terms_of(self.figure.sentence)

    @lazy
    def scopes(self) -> list[Terms]:
        """Three widening sets of terms: its sentence, that with its heading, and that with the question."""
        inner = self.sentence | self.near
        middle = inner | terms_of(self.figure.heading)
        return [inner, middle, middle | self.question_terms]

    @lazy
    def leading(self) -> Terms:
        """The terms of its clause, and of all that comes before it in its sentence."""
        return self.near if self.figure.sentence.startswith("|") else self.near | terms_of(self.figure.lead)

    @lazy
    def question_terms(self) -> Terms:
        return terms_of(self.question)

    @lazy
    def topic(self) -> Terms:
        """The terms of its clause that say what it is about."""
        return distinctive(self.near) - terms_of(self.figure.unit)


def distinctive(terms: Terms) -> Terms:
    """The terms that could tell one thing from another, apart from numbers and periods."""
    return frozenset(term for term in terms - NEUTRAL - periods_in(terms) if not term.isdigit())
