"""Calculations on the named rows and columns of one table."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise, product

from sayso.gate._cache import pattern
from sayso.gate._kinds.figure.cell_arithmetic.intent import Intent
from sayso.gate._kinds.figure.cell_arithmetic.operations import (
    Operand,
    Operation,
    combined,
    compared,
    ratio,
    total,
    yearly_growth,
)
from sayso.gate._kinds.figure.cell_arithmetic.selection import Line, Selection
from sayso.gate._kinds.figure.statement import Form

_COMPOUND = pattern(r"(?i)cagr|compound|annual")
_OF_A_WHOLE = pattern(r"(?i)margin|share|total|revenue|sales|account|proportion")
_OVER_ALL = Operation.SUM | Operation.MEAN
# The longest line in which any two cells are compared, each cell is tried as a share, and runs are added up.
_SHORT, _IN_SHARES, _IN_RUNS = 4, 8, 30
_PERIODS_BACK, _NEIGHBOURS, _MEANS = 4, 60, 12


def called_for(intent: Intent, selection: Selection) -> Iterator[Operand]:
    """The operations that the words speak of, on the cells that they name."""
    for line in selection.lines:
        if not (intent.cues or intent.implied or intent.is_percent or len(line.named) > 1):
            continue
        if line.is_series:
            yield from _over_time(intent, line)
        else:
            yield from _across_things(intent, line, has_rows=bool(selection.rows))
    if Operation.RATIO in intent.wanted and not selection.rows:
        columns = [
            line for line in selection.lines if not line.is_row and line.terms[0].cell.column in selection.columns
        ]
        yield from combined([total(parts) for line in columns[:_SHORT] if (parts := line.parts)], Operation.RATIO)


def _over_time(intent: Intent, line: Line) -> Iterator[Operand]:
    """Changes since an earlier period, and totals and means over the periods between two."""
    named, ordered = line.named, sorted(line.terms, key=lambda term: term.date or (0, 0))
    is_multiple = intent.figure.form is Form.NUMBER or (intent.cues == {"share"} and len(named) > 1)
    wanted = intent.wanted if is_multiple else intent.wanted & ~Operation.RATIO
    yield from combined(named or line.parts, wanted)
    places = [at for at, term in enumerate(ordered) if term in named]
    if len(named) == 1:
        earlier = ordered[: places[0]]
        others = earlier if earlier and not intent.context.clause.compares else ordered
        for other in reversed(others[-_PERIODS_BACK:] + ordered[:1] * (len(others) > _PERIODS_BACK)):
            yield from compared(named[0], other, wanted) if other is not named[0] else ()
        yield from combined([*earlier[-1:], *named], wanted & Operation.MEAN)
    elif named:
        yield from combined(ordered[places[0] : places[-1] + 1], wanted & _OVER_ALL)
    else:
        yield from (term for pair in pairwise(ordered[-_MEANS - 1 :]) for term in compared(*pair, wanted))
    if _COMPOUND.search(intent.figure.sentence):
        ends = named if len(named) > 1 else ordered
        yield from yearly_growth(ends[0], ends[-1])


def _across_things(intent: Intent, line: Line, has_rows: bool) -> Iterator[Operand]:
    """Sums and ratios of items or of the fields of one item, and shares of a whole."""
    wanted, named, parts = intent.wanted, line.named, line.parts
    is_short = line.is_row and (len(line.terms) <= _SHORT or not line.terms[0].cell.column.own)
    yield from combined(named or parts, wanted if named or is_short else wanted & _OVER_ALL)
    if intent.is_percent and not intent.cues:
        yield from combined(named, Operation.SUM)
    if len(named) == 1 and is_short:
        yield from (term for other in line.terms if other is not named[0] for term in compared(named[0], other, wanted))
    if Operation.RATIO not in wanted or (len(named) > 1 and not _OF_A_WHOLE.search(intent.figure.sentence)):
        return
    if not has_rows and "share" in intent.cues and 1 < len(parts) <= _IN_SHARES and not line.is_row:
        yield from (ratio(part, total(parts)) for part in parts)
    for part in named[:1] if not line.is_row else ():
        # In a table by status and priority, the whole may be the rows of one status.
        groups = ([term for term in parts if name in term.cell.row.names] for name in part.cell.row.names)
        yield from (ratio(part, total(group)) for group in groups if len(group) > 1 and not part.cell.row.section)
    shares = [term for term in named if term in parts] or named
    for part in shares:
        yield from (ratio(part, whole) for whole in line.wholes_of(part) if part is not whole)
    if len(shares) > 1:
        yield from (ratio(total(shares), whole) for whole in line.wholes_of(shares[-1]))


def nearby(intent: Intent, selection: Selection) -> Iterator[Operand]:
    """The named cells combined with any other cell of their line, and sums of consecutive cells."""
    wanted = intent.wanted
    for line in selection.lines:
        named, terms = line.named, line.terms
        yield from combined(line.parts, wanted & _OVER_ALL)
        for one, other in product([*named, total(named)] if len(named) > 1 else named, terms[:_NEIGHBOURS]):
            yield from compared(one, other, wanted) if one is not other else ()
        if wanted & _OVER_ALL and len(terms) <= _IN_RUNS:
            for start, end in combinations(range(len(terms) + 1), 2):
                yield from combined(terms[start:end], wanted & _OVER_ALL, with_subsets=False)


def in_two_steps(intent: Intent, selection: Selection) -> Iterator[Operand]:
    """One operation along each line, and another over the results: the change in a margin, or in a total."""
    wanted = intent.wanted | Operation.SUM
    first = wanted if "mean" in intent.cues else wanted & ~Operation.GROWTH
    for lines in selection.blocks():
        for results in zip(*(combined(line, first) for line in lines), strict=False):
            yield from combined(results, wanted)
        if len(lines) == 1:
            means = list(combined(lines[0], wanted & Operation.MEAN))[:_MEANS]
            yield from (term for pair in combinations(means, 2) for term in compared(*pair, wanted))
