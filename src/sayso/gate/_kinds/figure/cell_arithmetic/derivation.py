"""Search for the calculation behind a figure.

The operation that the words ask for, on the cells that they name, always counts. A wider search counts only if the
figure is so precise that a match by chance is unlikely.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from sayso.gate._cache import lazy
from sayso.gate._kinds.figure import value_match
from sayso.gate._kinds.figure.cell_arithmetic import mixed_operands, table_operands
from sayso.gate._kinds.figure.cell_arithmetic.intent import Intent, cues_in
from sayso.gate._kinds.figure.cell_arithmetic.operations import Operand, combined, ratio
from sayso.gate._kinds.figure.cell_arithmetic.selection import Selection
from sayso.gate._kinds.figure.figure_context import FigureContext
from sayso.gate._kinds.figure.statement import Form
from sayso.gate._quantities.quantity import Layout, Quantity, Table
from sayso.gate._quantities.scan import is_count
from sayso.gate._quantities.vocabulary import same_currency

# The highest chance of a false match that a search may have: the share of the numbers within `_AROUND` of the figure
# that it would also accept. The limit is looser if the words name no row, and for an exact result.
_ALWAYS, _IF_UNNAMED, _IF_RARE, _EXACT_WEIGHT, _AROUND = float("inf"), 0.3, 0.05, 5, 0.25
_TABLES, _NAMED_CELLS, _PROSE_CELLS, _FEW, _RESULTS = 6, 8, 500, 12, 3000
_CLOSE, _EXACT = 2e-4, 1e-9
_POINTS = {"point": 100.0, "points": 100.0, "pts": 100.0, "basis": 1e4, "bps": 1e4, "bp": 1e4}


class Calculation(NamedTuple):
    """A calculation that gives a figure: its first operand, its text, and any objection to how the figure states it."""

    cell: Quantity
    working: str
    wrong: value_match.Objection | None


class Derivation:
    """Searches for one figure's calculation. `anchors` are the quantities that backed the figures just before it."""

    def __init__(self, context: FigureContext, tables: Sequence[Table], anchors: Sequence[Quantity]) -> None:
        self._intent, self._figure, self._tables = Intent(context), context.figure, tables
        self._anchors = anchors

    @property
    def is_bound(self) -> bool:
        """Whether the words name a table, or a table is so large that its bare values would explain any figure."""
        grids = (one for one in self._selections if one.table.layout is Layout.GRID)
        return any(one.is_named or len(one.table.cells) > _FEW for one in grids)

    @property
    def has_formula(self) -> bool:
        """Whether the words name a measure such as the current ratio, and a table has its rows."""
        return bool(self._intent.implied) and any(one.is_exact for one in self._selections)

    def result(self, widely: bool, is_contradicted: bool) -> Calculation | None:
        """The simplest calculation that gives the figure, or None.

        Args:
            widely: Also try the searches that may match by chance.
            is_contradicted: The evidence has this number under another label, so a result must match closely.
        """
        tried: list[float] = []
        for terms, chance in self._attempts(is_contradicted):
            if chance != _ALWAYS and not widely:
                break
            sizes = [(abs(term.value) * by, term, by) for term in islice(terms, _RESULTS) for by in self._factors(term)]
            tried += [size for size, _, _ in sizes]
            met = self._matching(sizes, tried, chance, is_contradicted)
            if results := [(self._objection(term, factor), term) for term, factor in met]:
                wrong, term = min(results, key=lambda result: result[0] is not None)
                return Calculation(term.cell, self._describe(term), wrong)
        return None

    def _attempts(self, is_contradicted: bool) -> Iterator[tuple[Iterable[Operand], float]]:
        """Searches from narrow to wide, each with the highest chance of a false match that is accepted for it."""
        intent, chosen = self._intent, self._selections
        if is_contradicted and not cues_in(intent.context.clause.text) - {"share"} and not intent.is_percent:
            yield mixed_operands.priced(intent, self._named, in_sums=False), _IF_RARE
            return
        if intent.cues or not is_contradicted:
            yield (term for one in chosen for term in table_operands.called_for(intent, one)), _ALWAYS
        if intent.cues or intent.implied:
            yield (term for terms in self._from_prose for term in combined(terms, intent.wanted)), _ALWAYS
        if intent.is_percent and not is_contradicted:
            yield mixed_operands.remainders(self._named), _ALWAYS
        yield mixed_operands.rated(intent, self._named), _IF_RARE if is_contradicted else _ALWAYS
        yield mixed_operands.priced(intent, self._named, in_sums=not is_contradicted), _IF_RARE
        if is_contradicted:
            return
        yield (term for one in chosen for term in table_operands.nearby(intent, one)), _IF_RARE
        if intent.cues:
            yield (term for one in chosen for term in table_operands.in_two_steps(intent, one)), _IF_RARE
            pairs = (pair for pair in combinations(self._named, 2) if pair[0].cell.table is not pair[1].cell.table)
            yield (term for pair in pairs for term in combined(pair, intent.wanted)), _IF_RARE
        if not any(one.is_exact for one in chosen):
            is_unnamed = not any(one.rows for one in chosen) and not (intent.is_percent and self._figure.step >= 1)
            yield self._unnamed(), _IF_UNNAMED if is_unnamed or intent.is_foreign else _IF_RARE

    def _unnamed(self) -> Iterator[Operand]:
        """Operations on any row, and on any two numbers of a short text."""
        intent = self._intent
        grids = (one for one in self._selections if one.table.layout is Layout.GRID)
        yield from (term for one in grids for line in one.every_line() for term in combined(line, intent.wanted))
        if self._figure.currency and "share" in intent.cues and len(self._prose) <= _FEW:
            counts = [term for term in self._named if is_count(term.cell.unit)]
            yield from (ratio(Operand.of(cell), count) for cell in self._prose if cell.currency for count in counts)
        for kind in mixed_operands.by_kind(self._prose) if intent.cues or intent.is_percent else ():
            terms = [Operand.of(cell) for cell in kind] if len(kind) <= _FEW else []
            yield from mixed_operands.remainders(terms)
            yield from (term for pair in combinations(terms, 2) for term in combined(pair, intent.wanted))

    @lazy
    def _selections(self) -> list[Selection]:
        tables = (table for table in self._tables if table.layout in (Layout.GRID, Layout.RECORDS))
        found = [Selection(table, self._intent.scopes, self._intent.implied, self._anchors) for table in tables]
        found = [one for one in found if one.is_named or one.table.layout is Layout.GRID]
        return sorted(found, key=lambda one: (not one.is_exact, not one.is_named))[:_TABLES]

    @lazy
    def _prose(self) -> list[Quantity]:
        tables = (table for table in self._tables if table.layout is Layout.PROSE)
        return list(islice((cell for table in tables for cell in table.cells), _PROSE_CELLS))

    @lazy
    def _from_prose(self) -> list[list[Operand]]:
        return mixed_operands.named_in_prose(self._intent, self._prose)

    @lazy
    def _named(self) -> list[Operand]:
        in_tables = [term for one in self._selections for term in one.named_cells()[:_NAMED_CELLS]]
        return [*in_tables[: 2 * _NAMED_CELLS], *(term for terms in self._from_prose for term in terms)]

    def _factors(self, term: Operand) -> Iterable[float]:
        """The multipliers that could convert a result to the figure's unit. There are none if the kinds differ."""
        figure, cell = self._figure, term.cell
        if term.is_ratio:
            if figure.form is Form.MONEY:
                return [1.0] if term.is_quotient and not term.parts[1].cell.currency else []
            return [100.0 if figure.form is Form.PERCENT else _POINTS.get(figure.unit, 1.0)]
        if not value_match.is_like(figure, cell):
            return []
        if figure.form is Form.PERCENT:
            is_unmarked = cell.table.layout is not Layout.PROSE and value_match.may_be_percent(cell)
            return [100.0 if cell.size < 1 else 1 / cell.scales[0]] * is_unmarked
        return [scale / cell.scales[0] for scale in dict.fromkeys((*cell.scales, 1.0))]

    def _matching(
        self, sizes: list[tuple[float, Operand, float]], tried: list[float], chance: float, closely: bool
    ) -> Iterator[tuple[Operand, float]]:
        """The results that have the figure's value, unless so many were `tried` that a match may be chance."""
        figure, (below, above) = self._figure, self._figure.reach
        for value, tolerance in value_match.readings(figure):
            if closely and figure.form is not Form.PERCENT and figure.scale == 1:
                tolerance = min(tolerance, value * _CLOSE)
            met = [one for one in sizes if -tolerance * below <= one[0] - value <= tolerance * above]
            if met and chance != _ALWAYS:
                allowed = chance * (_EXACT_WEIGHT if any(abs(one[0] - value) < value * _EXACT for one in met) else 1)
                others = {round(size / tolerance / 2) for size in tried if abs(size - value) <= value * _AROUND}
                if len(others) * tolerance / (value * _AROUND) > allowed:
                    continue
            yield from ((term, factor) for _, term, factor in met)

    def _objection(self, term: Operand, factor: float) -> value_match.Objection | None:
        figure, cell = self._figure, term.cell
        stated = self._intent.context.clause.direction
        if stated and term.direction and stated != term.direction:
            return value_match.Objection(f"The evidence has this going {term.direction}, not {stated}.")
        if term.is_ratio or figure.form is Form.PERCENT:
            return None
        if not same_currency(figure.currency, currency := cell.currency or cell.likely_currency):
            return value_match.Objection(f"The evidence gives these amounts in {currency}, not in {figure.currency}.")
        if any(abs(factor * cell.scales[0] / scale - 1) < _EXACT for scale in cell.scales):
            return None
        if figure.scale == 1:
            return value_match.omitted_scale(figure, cell.scales[0])
        return value_match.Objection("The scale is wrong.")

    def _describe(self, term: Operand) -> str:
        """A calculation in words, with its result and the names of its operands."""
        if term.is_ratio and self._figure.form is Form.PERCENT:
            result = f"{value_match.digits(term.value * 100)}%"
        else:
            result = value_match.digits(term.value / (1 if term.is_ratio else term.cell.scales[0]))
        labelled = (cell for cell in term.cells() if cell.table.layout is not Layout.PROSE)
        names = list(islice(dict.fromkeys(filter(None, (cell.name for cell in islice(labelled, _FEW)))), 5))
        listed = "; ".join([*names[:4], *["…"] * len(names[4:])])
        return f"{term.working()} = {result}" + (f" ({listed})" if listed else "")
