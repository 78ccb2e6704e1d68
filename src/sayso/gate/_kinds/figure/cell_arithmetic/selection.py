"""The rows and columns of a table that a figure's words name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.gate._cache import lazy, pattern
from sayso.gate._kinds.figure.cell_arithmetic.operations import Operand, total
from sayso.gate._kinds.figure.figure_context import distinctive
from sayso.gate._quantities.labels import OPTIONAL, Terms, terms_of
from sayso.gate._quantities.quantity import Label, Quantity, Table

_NAMED, _UNNAMED, _SMALL_TABLE = 6, 8, 400
_TOTAL_WORD = pattern(r"(?i)total|gesamt|summe|合计|合計")
_ALIKE, _SHORT_LIST = 0.4, 4
_TOTAL, _REVENUE, _CHANGE = terms_of("total"), terms_of("revenue"), terms_of("change")


class Line(NamedTuple):
    """The comparable cells of one row or column.

    Attributes:
        terms: The cells. For a long column, only the named ones.
        named: The cells that the words name.
        whole: The sum of a long column.
    """

    terms: list[Operand]
    named: list[Operand]
    is_row: bool
    whole: Operand | None = None

    @property
    def is_series(self) -> bool:
        dates = {term.date for term in self.terms}
        return len(dates) > 1 and None not in dates

    @property
    def parts(self) -> list[Operand]:
        """Its cells without its totals."""
        return [term for term in self.terms if not any(map(_TOTAL_WORD.search, self._label(term).names))]

    def wholes_of(self, part: Operand) -> list[Operand]:
        """What a cell may be a share of: the revenue or the next total, or else the sum or the largest end cell."""
        if self.whole:
            return [self.whole]
        terms = self.terms[-_SMALL_TABLE:]
        found = [term for term in terms if _REVENUE in self._label(term).cores[:1]][:2]
        totals = [term for term in terms if self._label(term).own >= _TOTAL and term is not part]
        after = terms[terms.index(part) :] if part in terms else []
        found += [term for term in totals if term in after][:1] + totals[-1:] * (not found)
        largest = max(term.value for term in self.terms)
        return found or [total(self.terms), *(term for term in (terms[0], terms[-1]) if term.value == largest)]

    def _label(self, term: Operand) -> Label:
        return term.cell.column if self.is_row else term.cell.row


class Selection:
    """The named rows and columns of one table, each taken from the nearest words that name any.

    Attributes:
        is_exact: A row is named in full, so the figure is about no other row.
        is_named: The words name some row, or a column by more than its period.
    """

    def __init__(
        self, table: Table, scopes: Sequence[Terms], implied: Sequence[Terms], anchors: Sequence[Quantity]
    ) -> None:
        self.table, self._words = table, scopes[-1]
        named = (_named(table.rows_with(words), words) for words in scopes)
        self.rows = next(named)
        if not any(core <= scopes[0] for row in self.rows for core in row.cores):
            anchored = [cell.row for cell in anchors if cell.table is table]
            self.rows = list(dict.fromkeys([*anchored, *(self.rows or next(filter(None, named), []))]))
        if meant := [row for phrase in implied if (row := _most_like(phrase, table.rows_with(phrase)))]:
            full = [row for row in self.rows if any(core <= scopes[0] for core in row.cores)]
            self.rows = list(dict.fromkeys([*meant, *full]))
        columns = [column for column in table.columns[:_SMALL_TABLE] if not column.own >= _CHANGE]
        self.columns = next(filter(None, (_named(columns, words) for words in scopes)), [])
        self.is_exact = bool(meant) or any(
            distinctive(core) and core <= scopes[-1] for row in self.rows for core in row.cores
        )
        self.is_named = bool(self.rows) or any(distinctive(column.own) for column in self.columns)
        self._terms: dict[Quantity, Operand] = {}

    def _line(self, cells: Sequence[Quantity]) -> list[Operand]:
        return [self._terms.get(cell) or self._terms.setdefault(cell, Operand.of(cell)) for cell in cells]

    @lazy
    def lines(self) -> list[Line]:
        """The named rows and columns. If no row is named the totals are used, and if no column is, the first few."""
        table = self.table
        totals = table.rows if len(table.rows) == 1 else [row for row in table.rows[-_UNNAMED:] if row.own >= _TOTAL]
        is_sure = any(column.periods or any(core <= self._words for core in column.cores) for column in self.columns)
        columns = dict.fromkeys([*self.columns, *([] if is_sure else table.columns[:_UNNAMED])])
        lines = [line for row in self.rows or totals for line in self._lines_of(row, is_row=True)]
        if not lines and 1 < len(table.columns) <= _UNNAMED and 1 < len(table.rows) <= _SMALL_TABLE:
            sums = [total(self._line(column.cells))._replace(date=column.date) for column in table.columns]
            named = [one for one in sums if one.cell.column in self.columns]
            lines = [Line(sums, named, is_row=True)] if all(one.date for one in sums) else []
        return lines + [line for column in columns for line in self._lines_of(column, is_row=False)]

    def _lines_of(self, label: Label, is_row: bool) -> Iterator[Line]:
        """The lines of a row or a column.

        One with mixed signs is also read unsigned, since drafts drop a cost's sign.
        """
        across = set(self.columns if is_row else self.rows)
        if len(label.cells) > _SMALL_TABLE and not is_row and across and not self.rows[0].periods:
            # Use the cached total, so that a draft about many rows does not read the whole column for each.
            named = self._line([cell for row in self.rows for cell in row.cells if cell.column is label])
            whole = Operand(label.total, label.cells[0], f"the sum of {len(label.cells):,} rows")
            yield from [Line(named, named, is_row, whole)] if named else []
            return
        for cells in _alike(label.cells, is_row):
            terms = self._line(cells)
            is_mixed = len({cell.negative for cell in cells}) > 1
            for line in (terms, [term._replace(value=abs(term.value)) for term in terms]) if is_mixed else (terms,):
                named = [term for term in line if (term.cell.column if is_row else term.cell.row) in across]
                yield Line(line, named, is_row)

    def every_line(self) -> Iterator[list[Operand]]:
        """Each row in the named columns, for when the words name none of the rows."""
        for row in self.table.rows[:_SMALL_TABLE]:
            cells = [cell for cell in row.cells if cell.column in self.columns]
            yield from map(self._line, _alike(cells if len(cells) > 1 else row.cells, True))

    def blocks(self) -> Iterator[list[list[Operand]]]:
        """The named cells by row, and by column."""
        columns = self.columns if len(self.columns) > 1 else self.table.columns[:3]
        rows = self.rows[:4] or self.table.rows[:4]
        wholes = [row for row in self.table.rows[:_SMALL_TABLE] if _is_whole(row) and row not in rows][:1]
        for chosen in (rows, *([[*rows, *wholes]] if wholes else [])):
            named = [[cell for cell in row.cells if cell.column in columns] for row in chosen]
            by_row = [[cell for cell in cells if (cell.unit == "%") == (cells[0].unit == "%")][:4] for cells in named]
            full = [self._line(cells) for cells in by_row if len(cells) == max(map(len, by_row))]
            yield full
            yield [list(column) for column in zip(*full, strict=True)]

    def named_cells(self) -> list[Operand]:
        """The cells where named rows and columns meet. If either is not named, any will do."""
        rows = self.rows or (self.table.rows if len(self.table.rows) <= _SHORT_LIST else [])
        cells = [cell for row in rows for cell in row.cells[:_SMALL_TABLE]]
        return self._line(sorted(cells, key=lambda cell: cell.column not in self.columns))


def _is_whole(label: Label) -> bool:
    return label.own >= _TOTAL or _REVENUE in label.cores[:1]


def _alike(cells: Sequence[Quantity], is_row: bool) -> list[list[Quantity]]:
    """The cells of a line in groups, with percentages and changes apart from plain values."""
    groups: dict[tuple[bool, bool], list[Quantity]] = {}
    for cell in cells:
        groups.setdefault((cell.unit == "%", is_row and cell.column.own >= _CHANGE), []).append(cell)
    return [group for group in groups.values() if len(group) > 1]


def _named(labels: Sequence[Label], words: Terms) -> list[Label]:
    """The labels that the words name: the best match, and any other that matches a word which it does not."""
    met = {label: label.terms & words for label in labels if _is_touched(label, words)}
    years = {term for label in met for term in label.periods & words if term.isdigit()}
    if years:
        met = {
            label: terms for label, terms in met.items() if not (label.date and label.date[0]) or years & label.periods
        }
    if len(met) > _SMALL_TABLE:
        return []
    full = {label for label in met if any(core <= words for core in label.cores[: -1 if label.section else None])}
    best = sorted(met, key=lambda label: (label in full, len(met[label]), -len(label.terms)), reverse=True)
    del best[4 * _NAMED :]

    def is_outdone(label: Label) -> bool:
        alike = [other for other in best if other.periods == label.periods]
        if label in full:
            if label.section and any(_is_better_placed(other, label, words) for other in alike if other.section):
                return True
            is_kept = _is_whole(label) and not label.section
            return not is_kept and any(met[label] < met[other] for other in alike if other in full)
        covered = frozenset().union(*(met[other] for other in alike if other in full))
        return met[label] & label.own <= covered or any(met[label] < met[other] for other in alike)

    return [label for label in best if not is_outdone(label)][:_NAMED]


def _is_better_placed(one: Label, other: Label, words: Terms) -> bool:
    """Of two rows with one name, whether only the first is in a section that the words name."""
    return one.names[0] == other.names[0] and one.cores[-1] <= words and not other.cores[-1] <= words


def _most_like(phrase: Terms, rows: Sequence[Label]) -> Label | None:
    likeness = {row: len(row.own & phrase) / len(row.own | phrase) for row in rows}
    return max((row for row in rows if likeness[row] >= _ALIKE), key=likeness.__getitem__, default=None)


def _is_touched(label: Label, words: Terms) -> bool:
    own = label.own - terms_of(label.section) or label.own
    return not words.isdisjoint(own - OPTIONAL or own)
