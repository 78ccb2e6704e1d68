"""Detect a figure taken from the wrong row or column: its words name one quantity, and it has the value of another.

The quantity that the words name is the rival. It wins only if the words name it in full, and say nothing that is
specific to the quantity that has the value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.figure.figure_context import NEUTRAL, FigureContext, distinctive
from sayso.gate._kinds.figure.value_match import is_like, is_money
from sayso.gate._quantities.document import Document
from sayso.gate._quantities.labels import OPTIONAL, Terms, periods_in, terms_of
from sayso.gate._quantities.quantity import Label, Layout, Quantity

_WIDEST_ROW = 400
_NEAR, _PAIRS_IN_WORD = 0.02, 4


class Page(NamedTuple):
    """A text of the evidence with its quantities. `title` holds the arguments of the call that returned it."""

    holder: Text | Step
    document: Document
    title: Label


class PlacedQuantity(NamedTuple):
    page: Page
    cell: Quantity


def rival_of(context: FigureContext, own: PlacedQuantity, others: Sequence[Page]) -> PlacedQuantity | None:
    """The quantity that the words name instead of `own`, or None. `others` are further pages to search."""
    cell = own.cell
    if cell.table.layout is Layout.LOOSE:
        return None
    test = _RivalTest(context, own)
    return next(filter(test.is_won_by, _neighbours(context, own, others)), None)


def _neighbours(context: FigureContext, own: PlacedQuantity, others: Sequence[Page]) -> Iterator[PlacedQuantity]:
    """The candidates: quantities in the same row, and those in the same column of a row that the words mention."""
    cell, words = own.cell, context.scopes[-1]
    yield from (
        PlacedQuantity(own.page, other) for other in cell.row.cells[:_WIDEST_ROW] if other.column is not cell.column
    )
    for page in (own.page, *others):
        is_titled = page is not own.page and not page.title.own.isdisjoint(words - own.page.title.own)
        for table in page.document.tables:
            if table.layout is not cell.table.layout or (table.layout is Layout.GRID and table is not cell.table):
                continue
            for row in table.rows[:1] if is_titled and len(table.rows) == 1 else table.rows_with(words):
                same = (other for other in row.cells[:_WIDEST_ROW] if other.column.names == cell.column.names)
                yield from (PlacedQuantity(page, other) for other in same if row is not cell.row)


class _RivalTest:
    """Compares the quantity that has a figure's value with each candidate rival."""

    def __init__(self, context: FigureContext, own: PlacedQuantity) -> None:
        self._context, self._own, self._cell = context, own, own.cell

    def is_won_by(self, rival: PlacedQuantity) -> bool:
        """Whether the words name the rival and not the quantity."""
        cell, other = self._cell, rival.cell
        is_row = other.row is not cell.row
        mine, theirs = (cell.row, other.row) if is_row else (cell.column, other.column)
        if other.size == cell.size or not self._is_comparable(other):
            return False
        if mine.periods and theirs.periods - mine.periods and self._is_of_period(mine, theirs, other):
            return True
        if cell.table.layout is Layout.PROSE:
            return self._is_of_clause(other)
        if not is_row and theirs.periods and not mine.periods:
            return False
        my_title, their_title = self._own.page.title, rival.page.title
        names = [core for core in (*theirs.cores, *their_title.cores) if core not in (*mine.cores, *my_title.cores)]
        specific = (mine.own - theirs.own) | (mine.terms - theirs.terms) | (my_title.own - their_title.own)
        # In a table with a column "Range", that word does not name the row "Long Range".
        specific = specific - (cell.column if is_row else cell.row).own or specific
        return bool(specific) and self._is_named(list(filter(_is_a_name, names)), specific, other, is_row)

    def _is_comparable(self, other: Quantity) -> bool:
        cell = self._cell
        if not is_like(self._context.figure, other) or (cell.unit == "%") != (other.unit == "%"):
            return False
        if cell.unit and other.unit and cell.unit != other.unit and cell.column is other.column:
            return False
        if cell.table.layout is not Layout.PROSE:
            return not self._context.figure.currency or is_money(other) or not is_money(cell)
        return bool(other.currency) if cell.currency else bool(cell.unit) and cell.unit == other.unit

    def _scopes(self, other: Quantity) -> list[Terms]:
        """The sets of words that may name a rival, nearest first. Only the nearest count if its value is stated too."""
        context, figure = self._context, self._context.figure
        values = [other.size * scale for scale in (1.0, *other.scales)]
        is_given = any(
            abs(one - value) <= value * _NEAR for one in (*figure.earlier, *figure.later) for value in values
        )
        if is_given and other.row is self._cell.row and not other.column.periods:
            # In "size 9 costs $145", "size" labels the 9 and says nothing about the $145.
            return [terms_of(context.clause.after)]
        if context.clause.compares or is_given or context.direct != context.near:
            return [context.direct]
        # Words after the figure's clause may belong to another figure or to a comparison.
        later = context.scopes[0] - context.leading
        scopes = [context.direct, *(scope - later for scope in context.scopes)]
        is_field = other.row is self._cell.row and not other.column.periods and len(other.table.rows) == 1
        # The previous sentence may well be about another field of the same record, so leave it out.
        return [*scopes[:2], scopes[1] | context.question_terms] if is_field else scopes

    def _unexplained(self, other: Quantity) -> int:
        """How many words of the figure's clause neither the rival's labels nor the question account for."""
        known = other.row.terms | other.column.terms | other.table.terms | self._own.page.title.own
        unexplained = self._context.topic - known - self._context.question_terms
        # Chinese is cut into overlapping pairs, of which several make a word.
        pairs = sum(term > "⺀" for term in unexplained)
        return len(unexplained) - pairs + pairs // _PAIRS_IN_WORD

    def _is_of_period(self, mine: Label, theirs: Label, other: Quantity) -> bool:
        """Whether the nearest words with a period name the rival's period, and the two are otherwise the same thing."""
        context = self._context
        if other.table.layout is Layout.PROSE and not distinctive(theirs.terms & mine.terms & context.near):
            return False
        scopes = self._scopes(other)
        words = next(filter(periods_in, scopes), frozenset())
        if words.isdisjoint(theirs.periods - mine.periods) or not words.isdisjoint(mine.periods - theirs.periods):
            return False
        if words is not scopes[0] and not context.scopes[0].isdisjoint(mine.periods - theirs.periods):
            return False
        years = {period for period in theirs.periods if period.isdigit()}
        if years and not years.issuperset(period for period in periods_in(words) if period.isdigit()):
            return False
        is_alike = distinctive(theirs.own) <= mine.terms | words or distinctive(mine.own) <= theirs.terms
        is_about = words in scopes[:2] and not distinctive(other.row.own | other.column.own).isdisjoint(
            context.scopes[-1]
        )
        return is_alike and (is_about or not self._unexplained(other))

    def _is_named(self, names: list[Terms], specific: Terms, other: Quantity, is_row: bool) -> bool:
        """Whether nearer words name the rival than name the quantity, with few words left unexplained."""
        mine = self._cell.row.terms | self._cell.column.terms
        for at, words in enumerate(self._scopes(other)):
            if not words.isdisjoint(specific - OPTIONAL or specific):
                return False
            if named := [name for name in names if name <= words]:
                is_distinct = any(name - mine - NEUTRAL for name in named)
                if not self._context.scopes[1].isdisjoint(specific - OPTIONAL):
                    return is_distinct and not self._unexplained(other)
                if not is_distinct and not self._context.question_terms.isdisjoint(specific - OPTIONAL):
                    return False
                return self._unexplained(other) <= (is_row and is_distinct and not at)
        return False

    def _is_of_clause(self, other: Quantity) -> bool:
        """The test for prose: the words have most of the rival's clause, and none of the words before the quantity."""
        mine, theirs, words = self._cell.row, other.row, self._context.direct
        is_same_sentence = self._cell.line == other.line
        own, unit = mine.own if is_same_sentence else mine.terms, terms_of(self._cell.unit)
        specific = distinctive(own - (theirs.own if is_same_sentence else theirs.terms)) - unit
        named = distinctive(theirs.own - own) - unit
        if is_same_sentence and not distinctive(terms_of(theirs.names[0])):
            # In "Deductible: $1,500 single, $3,000 family", "deductible" applies to both.
            specific -= terms_of(mine.names[0])
        if is_same_sentence:
            specific, named = specific | _numbers(own - theirs.own), named | _numbers(theirs.own - own)
        if not specific or not named or len(named & words) * 2 < len(named):
            return False
        if self._unexplained(other) > (named <= words):
            return False
        if is_same_sentence:
            return words.isdisjoint(specific)
        leading, in_sentence = specific & terms_of(mine.names[0]), specific & self._context.scopes[0]
        if in_sentence and not (leading and in_sentence.isdisjoint(leading) and named <= words):
            return False
        return not self._unexplained(other) or bool(in_sentence)


def _numbers(terms: Terms) -> Terms:
    return frozenset(term for term in terms - periods_in(terms) if term.isdigit())


def _is_a_name(terms: Terms) -> bool:
    """Whether some terms can name a row. A small number alone may just be a count."""
    return len(terms) > 1 or any(len(term) > 2 or not term.isdigit() for term in terms)
