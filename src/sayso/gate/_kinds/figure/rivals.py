"""Detect a figure taken from the wrong row or column: its words name one quantity, and it has the value of another.

The quantity that the words name is the rival. It wins only if the words name it in full, and say nothing that is
specific to the quantity that has the value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.figure.fit import is_like, is_money
from sayso.gate._kinds.figure.subject import NEUTRAL, Subject, telling
from sayso.gate._quantities.document import Document
from sayso.gate._quantities.labels import OPTIONAL, Label, Terms, periods_in, terms_of
from sayso.gate._quantities.quantity import Layout, Quantity

_WIDEST_ROW = 400
_NEAR, _PAIRS_IN_WORD = 0.02, 4


class Page(NamedTuple):
    """A text of the evidence with its quantities. `title` holds the arguments of the call that returned it."""

    holder: Text | Step
    document: Document
    title: Label


class Placed(NamedTuple):
    """A quantity and its page."""

    page: Page
    cell: Quantity


def rival_of(subject: Subject, own: Placed, others: Sequence[Page]) -> Placed | None:
    """The quantity that the words name instead of `own`, or None. `others` are further pages to search."""
    cell = own.cell
    if cell.table.layout is Layout.LOOSE:
        return None
    contest = _Contest(subject, own)
    return next(filter(contest.is_won_by, _neighbours(subject, own, others)), None)


def _neighbours(subject: Subject, own: Placed, others: Sequence[Page]) -> Iterator[Placed]:
    """The candidates: quantities in the same row, and those in the same column of a row that the words mention."""
    cell, words = own.cell, subject.rings[-1]
    yield from (Placed(own.page, other) for other in cell.row.cells[:_WIDEST_ROW] if other.column is not cell.column)
    for page in (own.page, *others):
        is_titled = page is not own.page and not page.title.own.isdisjoint(words - own.page.title.own)
        for table in page.document.tables:
            if table.layout is not cell.table.layout or (table.layout is Layout.GRID and table is not cell.table):
                continue
            for row in table.rows[:1] if is_titled and len(table.rows) == 1 else table.rows_with(words):
                same = (other for other in row.cells[:_WIDEST_ROW] if other.column.names == cell.column.names)
                yield from (Placed(page, other) for other in same if row is not cell.row)


class _Contest:
    """Compares the quantity that has a figure's value with each candidate rival."""

    def __init__(self, subject: Subject, own: Placed) -> None:
        self._subject, self._own, self._cell = subject, own, own.cell

    def is_won_by(self, rival: Placed) -> bool:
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
        peculiar = (mine.own - theirs.own) | (mine.terms - theirs.terms) | (my_title.own - their_title.own)
        # In a table with a column "Range", that word does not name the row "Long Range".
        peculiar = peculiar - (cell.column if is_row else cell.row).own or peculiar
        return bool(peculiar) and self._is_named(list(filter(_is_a_name, names)), peculiar, other, is_row)

    def _is_comparable(self, other: Quantity) -> bool:
        cell = self._cell
        if not is_like(self._subject.figure, other) or (cell.unit == "%") != (other.unit == "%"):
            return False
        if cell.unit and other.unit and cell.unit != other.unit and cell.column is other.column:
            return False
        if cell.table.layout is not Layout.PROSE:
            return not self._subject.figure.currency or is_money(other) or not is_money(cell)
        return bool(other.currency) if cell.currency else bool(cell.unit) and cell.unit == other.unit

    def _rings(self, other: Quantity) -> list[Terms]:
        """The sets of words that may name a rival, nearest first. Only the nearest count if its value is stated too."""
        subject, figure = self._subject, self._subject.figure
        values = [other.size * scale for scale in (1.0, *other.scales)]
        is_given = any(
            abs(one - value) <= value * _NEAR for one in (*figure.earlier, *figure.later) for value in values
        )
        if is_given and other.row is self._cell.row and not other.column.periods:
            # In "size 9 costs $145", "size" labels the 9 and says nothing about the $145.
            return [terms_of(subject.clause.after)]
        if subject.clause.compares or is_given or subject.direct != subject.near:
            return [subject.direct]
        # Words after the figure's clause may belong to another figure or to a comparison.
        later = subject.rings[0] - subject.leading
        rings = [subject.direct, *(ring - later for ring in subject.rings)]
        is_field = other.row is self._cell.row and not other.column.periods and len(other.table.rows) == 1
        # The previous sentence may well be about another field of the same record, so leave it out.
        return [*rings[:2], rings[1] | subject.asked] if is_field else rings

    def _stray(self, other: Quantity) -> int:
        """How many words of the figure's clause neither the rival's labels nor the question account for."""
        known = other.row.terms | other.column.terms | other.table.terms | self._own.page.title.own
        stray = self._subject.topic - known - self._subject.asked
        # Chinese is cut into overlapping pairs, of which several make a word.
        pairs = sum(term > "⺀" for term in stray)
        return len(stray) - pairs + pairs // _PAIRS_IN_WORD

    def _is_of_period(self, mine: Label, theirs: Label, other: Quantity) -> bool:
        """Whether the nearest words with a period name the rival's period, and the two are otherwise the same thing."""
        subject = self._subject
        if other.table.layout is Layout.PROSE and not telling(theirs.terms & mine.terms & subject.near):
            return False
        rings = self._rings(other)
        words = next(filter(periods_in, rings), frozenset())
        if words.isdisjoint(theirs.periods - mine.periods) or not words.isdisjoint(mine.periods - theirs.periods):
            return False
        if words is not rings[0] and not subject.rings[0].isdisjoint(mine.periods - theirs.periods):
            return False
        years = {period for period in theirs.periods if period.isdigit()}
        if years and not years.issuperset(period for period in periods_in(words) if period.isdigit()):
            return False
        is_alike = telling(theirs.own) <= mine.terms | words or telling(mine.own) <= theirs.terms
        is_about = words in rings[:2] and not telling(other.row.own | other.column.own).isdisjoint(subject.rings[-1])
        return is_alike and (is_about or not self._stray(other))

    def _is_named(self, names: list[Terms], peculiar: Terms, other: Quantity, is_row: bool) -> bool:
        """Whether nearer words name the rival than name the quantity, with few words left unexplained."""
        mine = self._cell.row.terms | self._cell.column.terms
        for at, words in enumerate(self._rings(other)):
            if not words.isdisjoint(peculiar - OPTIONAL or peculiar):
                return False
            if named := [name for name in names if name <= words]:
                is_distinct = any(name - mine - NEUTRAL for name in named)
                if not self._subject.rings[1].isdisjoint(peculiar - OPTIONAL):
                    return is_distinct and not self._stray(other)
                if not is_distinct and not self._subject.asked.isdisjoint(peculiar - OPTIONAL):
                    return False
                return self._stray(other) <= (is_row and is_distinct and not at)
        return False

    def _is_of_clause(self, other: Quantity) -> bool:
        """The test for prose: the words have most of the rival's clause, and none of the words before the quantity."""
        mine, theirs, words = self._cell.row, other.row, self._subject.direct
        is_same_sentence = self._cell.line == other.line
        own, unit = mine.own if is_same_sentence else mine.terms, terms_of(self._cell.unit)
        peculiar = telling(own - (theirs.own if is_same_sentence else theirs.terms)) - unit
        named = telling(theirs.own - own) - unit
        if is_same_sentence and not telling(terms_of(theirs.names[0])):
            # In "Deductible: $1,500 single, $3,000 family", "deductible" applies to both.
            peculiar -= terms_of(mine.names[0])
        if is_same_sentence:
            peculiar, named = peculiar | _numbers(own - theirs.own), named | _numbers(theirs.own - own)
        if not peculiar or not named or len(named & words) * 2 < len(named) or self._stray(other) > (named <= words):
            return False
        if is_same_sentence:
            return words.isdisjoint(peculiar)
        leading, said = peculiar & terms_of(mine.names[0]), peculiar & self._subject.rings[0]
        if said and not (leading and said.isdisjoint(leading) and named <= words):
            return False
        return not self._stray(other) or bool(said)


def _numbers(terms: Terms) -> Terms:
    return frozenset(term for term in terms - periods_in(terms) if term.isdigit())


def _is_a_name(terms: Terms) -> bool:
    """Whether some terms can name a row. A small number alone may just be a count."""
    return len(terms) > 1 or any(len(term) > 2 or not term.isdigit() for term in terms)
