"""Operations on quantities. Each result records how it was calculated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Flag, auto
from itertools import combinations
from typing import NamedTuple

from sayso.gate._kinds.figure.value_match import digits
from sayso.gate._quantities.quantity import Quantity
from sayso.gate._quantities.vocabulary import UNITS

# Subsets are added up only for lists this short, and all pairs are compared only for lists this short.
_IN_SUBSETS, _IN_PAIRS = 4, 6
_QUOTIENT = "{0} / {1}"


class Operation(Flag):
    """What a sentence may have done with some numbers."""

    SUM = auto()
    MEAN = auto()
    DIFFERENCE = auto()
    GROWTH = auto()
    # Growth measured from the later value back, as in "2022 was 5% higher than 2023".
    BACKWARDS = auto()
    RATIO = auto()


class Operand(NamedTuple):
    """A quantity, or the result of an operation, which can be an operand in turn.

    Attributes:
        value: In units, with its table's scale applied. A ratio is a fraction.
        cell: The first quantity that went into it.
        form: A template of its calculation, with a place for each of the `parts`.
        date: The period that it is for.
    """

    value: float
    cell: Quantity
    form: str = ""
    parts: tuple[Operand, ...] = ()
    is_ratio: bool = False
    direction: str = ""
    date: tuple[int, int] | None = None

    @classmethod
    def of(cls, cell: Quantity) -> Operand:
        value = cell.signed / 100 if cell.unit == "%" else cell.signed * cell.scales[0]
        return cls(value, cell, is_ratio=cell.unit == "%", date=cell.column.date or cell.row.date)

    @property
    def is_quotient(self) -> bool:
        return self.form == _QUOTIENT

    def working(self) -> str:
        """Its calculation, in the numbers that the evidence writes."""
        if not self.parts:
            return self.form or digits(self.cell.size if self.value > 0 else self.cell.signed) + "%" * self.is_ratio
        texts = [f"({part.working()})" if part.parts or part.value < 0 else part.working() for part in self.parts]
        return self.form.format(*texts) if "{" in self.form else self.form.replace("…", _added(texts))

    def cells(self) -> Iterator[Quantity]:
        if not self.parts and not self.form:
            yield self.cell
        for part in self.parts:
            yield from part.cells()


def _added(texts: list[str]) -> str:
    return " + ".join(texts if len(texts) <= 2 * _IN_PAIRS else [*texts[:3], "…", texts[-1]])


def total(terms: Sequence[Operand]) -> Operand:
    first = terms[0]
    date = first.date if first.date == terms[-1].date else None
    return Operand(sum(term.value for term in terms), first.cell, "…", tuple(terms), first.is_ratio, date=date)


def combined(terms: Sequence[Operand], wanted: Operation, with_subsets: bool = True) -> Iterator[Operand]:
    """The results of each wanted operation on some operands. With `with_subsets`, subsets are added up too.

    Lists of equal length give their results in the same order, so that callers can zip them.
    """
    if len(terms) < 2:
        return
    if wanted & (Operation.SUM | Operation.MEAN):
        sizes = range(2, len(terms)) if len(terms) <= _IN_SUBSETS else (2,) if len(terms) <= _IN_PAIRS else ()
        for some in (terms, *(some for size in sizes if with_subsets for some in combinations(terms, size))):
            whole = total(some)
            whole = whole if all(_are_alike(some[0], term) for term in some) else whole._replace(value=0.0)
            if Operation.SUM in wanted:
                yield whole
            if Operation.MEAN in wanted:
                yield whole._replace(value=whole.value / len(some), form=f"(…) / {len(some)}")
    pairs = combinations(terms, 2) if len(terms) <= _IN_PAIRS else [(terms[0], terms[-1])]
    for one, other in pairs:
        yield from compared(one, other, wanted)


def compared(one: Operand, other: Operand, wanted: Operation) -> Iterator[Operand]:
    is_dated = bool(one.date and other.date and one.date != other.date)
    new, old = (other, one) if one.date and other.date and one.date < other.date else (one, other)
    date, change = None if is_dated else one.date, new.value - old.value
    is_directed = is_dated and min(new.value, old.value) > 0 and not (new.cell.negative or old.cell.negative)
    direction = ("up" if change > 0 else "down") if is_directed else ""
    if Operation.DIFFERENCE in wanted and _are_alike(one, other):
        yield Operand(change, new.cell, "{0} − {1}", (new, old), new.is_ratio, direction, date)
    if Operation.GROWTH in wanted and _are_alike(one, other):
        yield Operand(_over(change, abs(old.value)), new.cell, "({0} − {1}) / {1}", (new, old), True, direction, date)
        if not is_dated or Operation.BACKWARDS in wanted:
            yield Operand(_over(-change, abs(new.value)), old.cell, "({0} − {1}) / {1}", (old, new), True, "", date)
    if Operation.RATIO in wanted:
        yield from (ratio(one, other), ratio(other, one))


def ratio(part: Operand, whole: Operand) -> Operand:
    date = part.date if part.date == whole.date else None
    return Operand(_over(part.value, whole.value), part.cell, _QUOTIENT, (part, whole), True, date=date)


def yearly_growth(one: Operand, other: Operand) -> Iterator[Operand]:
    if one.date and other.date and abs(years := one.date[0] - other.date[0]) > 1 and one.value * other.value > 0:
        new, old = (one, other) if years > 0 else (other, one)
        rate = (new.value / old.value) ** (1 / abs(years)) - 1
        yield Operand(rate, new.cell, f"({{0}} / {{1}}) ^ (1/{abs(years)}) − 1", (new, old), True)


def _are_alike(one: Operand, other: Operand) -> bool:
    """Whether two operands can be added. Days and pounds cannot, nor a percentage and an amount."""
    units = {term.cell.unit in UNITS and term.cell.unit for term in (one, other)}
    return one.is_ratio == other.is_ratio and len(units) == 1


def _over(top: float, bottom: float) -> float:
    return top / bottom if bottom else 0.0
