"""Work a figure out from the quantities that its words name.

What the words call for, on the cells that they name, always counts. Anything wider counts only if the figure has so
many digits that it would hardly be met by chance.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, pairwise, product
from math import prod

from sayso.gate._cache import lazy, pattern
from sayso.gate._kinds.figure import fit
from sayso.gate._kinds.figure.operations import Operation, Term, combined, compared, ratio, total, yearly_growth
from sayso.gate._kinds.figure.rivals import Page, Placed
from sayso.gate._kinds.figure.selection import Selection
from sayso.gate._kinds.figure.statement import WORDS, Form
from sayso.gate._kinds.figure.subject import Subject, telling
from sayso.gate._quantities.labels import Terms, periods_in, terms_of
from sayso.gate._quantities.quantity import Layout, Quantity
from sayso.gate._quantities.scan import SPELLED, scan
from sayso.gate._quantities.words import DIRECTIONS, UNITS, is_continental, one_of, same_currency

_CUES = {
    name: pattern(rf"(?i)(?<![a-z]){one_of([*words, *DIRECTIONS] if name == 'change' else words)}")
    for name, words in WORDS.table("operations").items()
}
_FORMULAS = {name: list(map(terms_of, rows)) for name, rows in WORDS.table("formulas").items()}
_BACKWARDS = pattern(r"(?i)\b(?:than|above|below)\b")
_EARLIER = pattern(r"(?i)\b(?:prior|previous|earlier|ago|last year|year before)\b")
_COMPOUND = pattern(r"(?i)cagr|compound|annual")
_POINTS = {"point": 100.0, "points": 100.0, "pts": 100.0, "basis": 1e4, "bps": 1e4, "bp": 1e4}
_YEARLY = WORDS["yearly"]

# A wider result counts if fewer than this share of the figures around it would be met too.
_CHANCE, _AROUND = 0.05, 0.25
_OVER_ALL, _SHORT_LINE = Operation.SUM | Operation.MEAN, 3
_TABLES, _POOL, _PROSE, _GIVEN, _RESULTS = 6, 8, 4, 5, 4000

Found = tuple[Placed, str, "fit.Objection | None"]


class Working:
    """The arithmetic behind one figure."""

    def __init__(self, subject: Subject, pages: Sequence[Page]) -> None:
        self._subject, self._figure, self._pages = subject, subject.figure, pages
        self._tried: list[float] = []

    @property
    def calculates(self) -> bool:
        """Whether the figure's sentence speaks of an operation."""
        return any(cue.search(self._figure.sentence) for cue in _CUES.values())

    @property
    def is_bound(self) -> bool:
        """Whether the words name rows of a table from a document, so that no others are worth trying."""
        return any(
            one.table.layout is Layout.GRID and (one.is_named or len(one.table.cells) > 12) for one in self._selections
        )

    def result(self, widely: bool, is_contradicted: bool) -> Found | None:
        """The first quantity of the working, the working, and anything that is wrong with how the figure states it."""
        objected: Found | None = None
        self._tried = []
        for terms, is_called_for in self._attempts(is_contradicted):
            if not (is_called_for or widely):
                break
            results = list(islice(terms, _RESULTS))
            for term, factor in self._meeting(results, is_called_for):
                if is_contradicted and not self._is_close(abs(term.value) * factor):
                    continue
                wrong = self._objection(term, factor)
                found = (self._placed(term.cell), self._shown(term), wrong)
                if wrong is None:
                    return found
                objected = objected or found
            if objected:
                break
        return objected

    def _is_close(self, size: float) -> bool:
        figure = self._figure
        return figure.form is Form.PERCENT or any(
            abs(size - value) <= value / 5000 or figure.scale > 1 for value, _ in fit.readings(figure)
        )

    def _attempts(self, is_contradicted: bool) -> Iterator[tuple[Iterable[Term], bool]]:
        """Ever wider searches. A figure that stands in the evidence for something else gets only the narrowest."""
        wanted, chosen = self._wanted, self._selections
        if is_contradicted and not self._called:
            yield self._priced(is_contradicted), False
            return
        yield (term for one in chosen for term in self._called_for(one)), True
        if self._called or self._implied:
            yield combined(self._from_prose, wanted), True
        yield self._priced(is_contradicted), False
        if is_contradicted:
            return
        yield (term for one in chosen for term in self._nearby(one)), False
        if self._called:
            yield (term for one in chosen for term in self._in_two_steps(one)), False
        if self._called or self._figure.form is Form.MONEY:
            yield self._across_tables(), False
        if not any(one.is_exact for one in chosen):
            lines = (line for one in chosen if one.table.layout is Layout.GRID for line in one.every_line())
            yield (term for line in lines for term in combined(line, wanted)), is_continental(self._figure.sentence)

    @lazy
    def _called(self) -> set[str]:
        """The operations that the words speak of: in the clause, or else the nearest words that speak of any."""
        subject = self._subject
        for text in (subject.clause.text, self._figure.sentence, self._figure.setting, subject.question):
            if called := {name for name, cue in _CUES.items() if cue.search(text)}:
                return called
        return {"change"} if self._figure.negative or subject.clause.direction else set()

    @lazy
    def _wanted(self) -> Operation:
        called, figure = self._called, self._figure
        wanted = Operation.MEAN if "mean" in called else Operation(0)
        if "change" in called or (figure.form is not Form.PERCENT and "mean" not in called):
            wanted |= Operation.DIFFERENCE
        if "sum" in called or (figure.form is not Form.PERCENT and not called - {"share"}):
            wanted |= Operation.SUM
        if figure.form is Form.PERCENT and "change" in called:
            wanted |= Operation.GROWTH | (Operation.BACKWARDS if _BACKWARDS.search(figure.sentence) else Operation(0))
        is_plain = figure.form is Form.NUMBER and figure.scale == 1
        if "share" in called or is_plain or (figure.form is Form.PERCENT and "change" not in called):
            wanted |= Operation.RATIO
        return wanted

    @lazy
    def _implied(self) -> list[Terms]:
        """The rows behind a measure such as "free cash flow"."""
        text = f"{self._subject.clause.text} {self._figure.sentence}".lower()
        return [
            row for name, rows in _FORMULAS.items() if name in text and re.search(rf"\b{name}\b", text) for row in rows
        ]

    @lazy
    def _selections(self) -> list[Selection]:
        subject = self._subject
        rings = subject.rings
        if (subject.clause.compares or _EARLIER.search(subject.clause.text)) and not periods_in(subject.near):
            rings = [ring - periods_in(ring) for ring in rings]
        tables = (table for page in self._pages for table in page.document.tables)
        found = [
            Selection(table, rings, self._implied) for table in tables if table.layout in (Layout.GRID, Layout.RECORDS)
        ]
        found = [one for one in found if one.is_named or one.table.layout is Layout.GRID]
        return sorted(found, key=lambda one: (not one.is_exact, not one.is_named))[:_TABLES]

    def _called_for(self, selection: Selection) -> Iterator[Term]:
        wanted = self._wanted
        for named, line in selection.lines():
            if all(term.date for term in line) and len({term.date for term in line}) > 1:
                is_multiple = self._figure.form is Form.NUMBER or self._called == {"share"}
                yield from combined(
                    named or selection.parts(line), wanted if is_multiple else wanted & ~Operation.RATIO
                )
                yield from self._over_time(named, line)
                continue
            if not (self._called or self._implied or len(named) > 1 or self._figure.form is Form.PERCENT):
                continue
            parts = selection.parts(line)
            yield from combined(named or parts, wanted if named or len(parts) <= _SHORT_LINE else wanted & _OVER_ALL)
            if len(named) == 1 and len(line) <= _SHORT_LINE and line[0].cell.row is line[-1].cell.row:
                yield from (
                    term for other in line if other is not named[0] for term in compared(named[0], other, wanted)
                )
            if Operation.RATIO in wanted and (len(named) == 1 or self._may_be_of_whole):
                wholes = selection.wholes(line)
                parts = [term for term in named if term not in wholes]
                parts += [total(parts)] if len(parts) > 1 else []
                yield from (ratio(part, whole) for part in parts for whole in wholes)

    @lazy
    def _may_be_of_whole(self) -> bool:
        return not self._subject.rings[0].isdisjoint(terms_of("margin share total revenue accounted proportion"))

    def _over_time(self, named: list[Term], line: list[Term]) -> Iterator[Term]:
        """A change since an earlier period, and totals over the periods between two."""
        ordered = sorted(line, key=lambda term: term.date or (0, 0))
        if len(named) == 1:
            earlier = ordered[: ordered.index(named[0])]
            others = earlier[-1:] + earlier[-4:-1] if earlier and not self._subject.clause.compares else ordered
            yield from (
                term
                for other in others
                for term in compared(named[0], other, self._wanted & ~Operation.RATIO)
                if other is not named[0]
            )
            yield from combined([*earlier[-1:], *named], self._wanted & Operation.MEAN)
        elif named:
            places = [ordered.index(term) for term in named]
            yield from combined(ordered[min(places) : max(places) + 1], self._wanted & (Operation.SUM | Operation.MEAN))
        else:
            yield from (
                term for pair in pairwise(ordered[-13:]) for term in compared(*pair, self._wanted & ~Operation.RATIO)
            )
        if _COMPOUND.search(self._figure.sentence):
            ends = named if len(named) > 1 else ordered
            yield from yearly_growth(ends[0], ends[-1])

    def _nearby(self, selection: Selection) -> Iterator[Term]:
        """The named cells with any other of their line, and runs of neighbours."""
        wanted = self._wanted
        for named, line in selection.lines():
            parts = selection.parts(line)
            yield from combined(parts, wanted & _OVER_ALL) if named else ()
            for one, other in product([*named, total(named)] if len(named) > 1 else named, line[:60]):
                yield from compared(one, other, wanted) if one is not other else ()
            if wanted & (Operation.SUM | Operation.MEAN) and len(line) <= 30:
                for start, end in combinations(range(len(line) + 1), 2):
                    run = total(line[start:end]) if end - start > 1 else None
                    yield from [run] if run and Operation.SUM in wanted else ()
                    if run and Operation.MEAN in wanted:
                        yield run._replace(value=run.value / (end - start), form=f"(…) / {end - start}")

    def _in_two_steps(self, selection: Selection) -> Iterator[Term]:
        """One operation along each line, and another over the results: the change in a margin, or in a total."""
        wanted = self._wanted | Operation.SUM
        for lines in selection.blocks():
            firsts = [
                list(combined(line, wanted & ~Operation.GROWTH if "mean" not in self._called else wanted))
                for line in lines
            ]
            for results in zip(*firsts, strict=False):
                yield from combined(results, wanted)
            if len(lines) == 1:
                means = list(combined(lines[0], wanted & Operation.MEAN))
                yield from (term for pair in combinations(means, 2) for term in compared(*pair, wanted))

    @lazy
    def _from_prose(self) -> list[Term]:
        """The quantities of running text whose sentences share the most with the figure's."""
        words = telling(self._subject.rings[0]) - terms_of("change") or telling(self._subject.rings[-1])
        words = words.union(*self._implied) - terms_of("change")
        tables = (table for page in self._pages for table in page.document.tables if table.layout is Layout.PROSE)
        cells = [cell for table in tables for cell in table.cells[:500] if cell.currency or cell.size > 10]
        scored = [(len(words & cell.row.own) + len(words & cell.row.terms), cell) for cell in cells]
        best = max((score for score, _ in scored), default=0)
        near = [cell for score, cell in sorted(scored, key=lambda pair: -pair[0]) if score and score * 2 >= best]
        near = cells if len(cells) <= _PROSE and not near else near
        return [
            Term.of(cell)
            for cell in near
            if bool(cell.currency) == bool(near[0].currency) and (cell.unit == "%") == (near[0].unit == "%")
        ][:_PROSE]

    @lazy
    def _named(self) -> list[Term]:
        return [*(term for one in self._selections for term in one.named_cells()[:_POOL]), *self._from_prose]

    def _across_tables(self) -> Iterator[Term]:
        for one, other in combinations(self._named[: 2 * _POOL], 2):
            if one.cell.table is not other.cell.table:
                yield from combined([one, other], self._wanted)

    def _priced(self, is_contradicted: bool) -> Iterator[Term]:
        """Prices times the counts that the user or the sentence gives, with a percentage on or off, and their sums."""
        figure, named = self._figure, self._named
        if not named or figure.form is Form.PERCENT:
            return
        asked = [one for one in scan(self._subject.question) if not one.is_year]
        spelled = [
            SPELLED[word]
            for word in (*self._subject.question.lower().split(), *sorted(figure.words))
            if word in SPELLED
        ]
        counts = [*(one.size for one in asked if one.unit != "%"), *figure.earlier, *figure.later, *spelled]
        counts += [12, 1 / 12] if not figure.words.isdisjoint(_YEARLY) else []
        given = [
            Term(count, named[0].cell, fit.digits(count) if count >= 1 else "1/12")
            for count in list(dict.fromkeys(counts))[:_GIVEN]
            if count not in (0, 1)
        ]
        prices = [term for term in named if not term.is_ratio and fit.is_like(figure, term.cell)][:_POOL]
        amounts = [
            Term(
                price.value * prod(one.value for one in some),
                price.cell,
                " × ".join(["{}"] * (size + 1)),
                (price, *some),
            )
            for size in (1, 2)
            for some in combinations(given, size)
            if abs(prod(one.value for one in some) - 1) > 1e-9
            for price in prices
        ]
        yield from amounts
        rates = [term for term in named if term.is_ratio and term.value != 1][:2]
        for rate, base in product(rates, [*prices, *given, *amounts]):
            yield Term(base.value * rate.value, base.cell, "{0} × {1}", (base, rate))
            yield Term(base.value * (1 - rate.value), base.cell, "{0} × (1 − {1})", (base, rate))
            yield Term(base.value * (1 + rate.value), base.cell, "{0} × (1 + {1})", (base, rate))
        for one, other in combinations([] if is_contradicted else [*prices, *amounts[: len(prices) * len(given)]], 2):
            if one.cell is not other.cell and (one.parts or other.parts):
                yield from combined([one, other], Operation.SUM | (self._wanted & Operation.DIFFERENCE))

    def _meeting(self, results: list[Term], is_called_for: bool) -> Iterator[tuple[Term, float]]:
        """The results that have the figure's value, each with the factor that gives it the figure's scale."""
        scaled = [(abs(term.value) * factor, term, factor) for term in results for factor in self._factors(term)]
        self._tried += [size for size, _, _ in scaled]
        for value, tolerance in fit.readings(self._figure):
            low, high = value - tolerance, value + tolerance * fit.reach_above(self._figure)
            met = [(term, factor) for size, term, factor in scaled if low <= size <= high]
            if met and not is_called_for:
                is_exact = any(abs(abs(term.value) * factor - value) < value * 1e-9 for term, factor in met)
                others = {round(size / tolerance / 2) for size in self._tried if abs(size - value) <= value * _AROUND}
                if len(others) * tolerance / (value * _AROUND) > _CHANCE * (5 if is_exact else 1):
                    continue
            yield from met

    def _factors(self, term: Term) -> Iterable[float]:
        figure, scales = self._figure, term.cell.scales
        if figure.form is Form.PERCENT:
            return (
                (100.0,)
                if term.is_ratio
                else (1.0,)
                if min(scales) == 1 and not term.cell.currency and term.cell.table.layout is Layout.GRID
                else ()
            )
        if term.is_ratio:
            return (_POINTS.get(figure.unit, 1.0),) if figure.form is Form.NUMBER or term.form == "{0} / {1}" else ()
        return (
            {scale / scales[0] for scale in (*scales, 1.0)}
            if fit.is_like(figure, term.cell) or (figure.measure in UNITS and not term.cell.unit)
            else ()
        )

    def _objection(self, term: Term, factor: float) -> fit.Objection | None:
        figure, cell = self._figure, term.cell
        stated = self._subject.clause.direction
        if stated and term.direction and stated != term.direction and term.value:
            return fit.Objection(f"The evidence has this going {term.direction}, not {stated}.")
        if term.is_ratio or figure.form is Form.PERCENT:
            return None
        if not same_currency(figure.currency, cell.currency):
            return fit.Objection(f"The evidence gives these amounts in {cell.currency}, not in {figure.currency}.")
        if not any(abs(factor * cell.scales[0] - scale) < 1e-9 * scale for scale in cell.scales):
            return fit.left_off(figure, cell.scales[0]) if figure.scale == 1 else fit.Objection("The scale is wrong.")
        return None

    def _placed(self, cell: Quantity) -> Placed:
        return Placed(next(page for page in self._pages if cell.table in page.document.tables), cell)

    def _shown(self, term: Term) -> str:
        """The working, its result, and the names of what went into it."""
        if term.is_ratio:
            result = f"{fit.digits(term.value * 100)}%" if self._figure.form is Form.PERCENT else fit.digits(term.value)
        else:
            result = fit.digits(term.value / max(1.0, term.cell.scales[0]))
        names = list(
            dict.fromkeys(cell.name for cell in term.cells() if cell.name and cell.table.layout is not Layout.PROSE)
        )
        return f"{term.working()} = {result}" + (
            f" ({'; '.join(names[:4])}{'; …' * (len(names) > 4)})" if names else ""
        )
