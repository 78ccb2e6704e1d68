"""A number of the evidence with its meaning, and the table that holds it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sayso.gate._cache import lazy
from sayso.gate._english.words import MONTHS
from sayso.gate._quantities.labels import OPTIONAL, Terms, periods_in, terms_of

# A term that more rows than this share is too common to select any of them.
_COMMON = 200


class Layout(Enum):
    """How the numbers of a table were written."""

    GRID = auto()
    RECORDS = auto()
    PROSE = auto()
    # Numbers inside names and headers, which nothing labels.
    LOOSE = auto()


@dataclass(slots=True, eq=False)
class Quantity:
    """A number of the evidence with its meaning.

    Attributes:
        size: The number as written, times any scale word of its own, and without its sign.
        line: Its text, for pointers.
        scales: What a caption or a key multiplies it by. If that is unclear there are several, the likeliest first.
        unit: "%", a measure such as "day", or the word after it.
        rate: The period that it is charged for, such as "month".
        direction: "up" or "down", if it is the size of a change.
        other: A second reading of its digits: 1.234 may be 1234.
        likely_currency: Its record's currency, which applies only if this number is money.
    """

    size: float
    table: Table
    row: Label
    column: Label
    line: str = ""
    scales: tuple[float, ...] = (1.0,)
    currency: str = ""
    unit: str = ""
    rate: str = ""
    direction: str = ""
    negative: bool = False
    other: float = 0.0
    likely_currency: str = ""

    @property
    def signed(self) -> float:
        return -self.size if self.negative else self.size

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (str(self.row), str(self.column))))


class Table:
    """Quantities that were written together. In prose, each clause is a row."""

    def __init__(self, layout: Layout, caption: str = "") -> None:
        self.layout, self.caption = layout, caption
        self.rows: list[Label] = []
        self.columns: list[Label] = []
        self.cells: list[Quantity] = []

    def add(self, quantity: Quantity) -> None:
        """File a quantity under its row and its column."""
        for label, labels in ((quantity.row, self.rows), (quantity.column, self.columns)):
            if not label.cells:
                labels.append(label)
            label.cells.append(quantity)
        self.cells.append(quantity)

    @lazy
    def terms(self) -> Terms:
        return terms_of(self.caption)

    def take_row(self, cells: Iterable[Quantity], row: Label) -> None:
        """Add copies of another table's cells as a row, under the columns of the same names."""
        for cell in cells:
            names = cell.column.names
            column = next((column for column in self.columns if column.names == names), None) or Label(names)
            self.add(replace(cell, table=self, row=row, column=column))

    def rows_with(self, terms: Iterable[str]) -> list[Label]:
        """The rows that have one of some terms in a name, in order."""
        found = (self._rows_by_term.get(term, ()) for term in terms)
        return [self.rows[at] for at in sorted({at for rows in found if len(rows) <= _COMMON for at in rows})]

    @lazy
    def _rows_by_term(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for at, row in enumerate(self.rows):
            for term in row.own:
                index[term].append(at)
        return index


class Label:
    """The name of a row, a column, a key or a clause.

    Attributes:
        names: Alternative names. Any one is enough to identify it.
        around: Related words, such as its section or the rest of its record.
        section: The name of its section, if that is needed to tell it from rows with the same name.
        cells: The quantities that it labels.
    """

    def __init__(self, names: Sequence[str] = (), around: str = "", section: str = "") -> None:
        self.names, self.around, self.section = names, around, section
        self.cells: list[Quantity] = []

    def __str__(self) -> str:
        return " ".join(" ".join(self.names[:3]).split())[:80]

    @lazy
    def cores(self) -> list[Terms]:
        """For each name, its essential terms: those that a draft must use to name it."""
        return [terms - OPTIONAL or terms for name in self.names if (terms := terms_of(name))]

    @lazy
    def own(self) -> Terms:
        return frozenset().union(*map(terms_of, self.names))

    @lazy
    def terms(self) -> Terms:
        return self.own | terms_of(self.around) if self.around else self.own

    @lazy
    def total(self) -> float:
        return sum(cell.signed * cell.scales[0] for cell in self.cells)

    @lazy
    def periods(self) -> Terms:
        return periods_in(self.own)

    @lazy
    def date(self) -> tuple[int, int] | None:
        """Its year and its place in that year, for sorting labels by time."""
        years = [int(term) for term in self.periods if term.isdigit()]
        parts = [_place_in_year(term) for term in self.periods if not term.isdigit()]
        return (max(years, default=0), max(parts, default=0)) if self.periods else None


def _place_in_year(period: str) -> int:
    return MONTHS.index(period[:3]) * 100 + int(period[3:] or 0) if period[:3] in MONTHS else int(period[1])
