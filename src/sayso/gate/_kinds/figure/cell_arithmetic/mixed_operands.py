"""Calculations on operands from different places: prose, several tables, and the user's own numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import prod

from sayso.gate._kinds.figure import value_match
from sayso.gate._kinds.figure.cell_arithmetic.intent import Intent
from sayso.gate._kinds.figure.cell_arithmetic.operations import Operand, Operation, combined
from sayso.gate._kinds.figure.figure_context import distinctive
from sayso.gate._kinds.figure.statement import WORDS
from sayso.gate._quantities.labels import terms_of
from sayso.gate._quantities.quantity import Quantity
from sayso.gate._quantities.scan import SPELLED, scan

_YEARLY, _MONTHS = WORDS["yearly"], 12
_COUNT_WORDS = SPELLED | {word: int(count) for word, count in WORDS.rows_by_word("counts").items()}
_CHANGE = terms_of("change")
# How many operands are taken: of each kind from prose, as prices, as counts and as percentages.
_FROM_PROSE, _PRICES, _COUNTS, _RATES = 4, 8, 5, 2


def by_kind(cells: Sequence[Quantity]) -> list[list[Quantity]]:
    """The quantities grouped into money, percentages and other numbers."""
    kinds: dict[tuple[bool, bool], list[Quantity]] = {}
    for cell in cells:
        kinds.setdefault((bool(cell.currency), cell.unit == "%"), []).append(cell)
    return list(kinds.values())


def named_in_prose(intent: Intent, cells: Sequence[Quantity]) -> list[list[Operand]]:
    """Of each kind, the quantities whose sentences share the most with the figure's."""
    scopes = intent.context.scopes
    words = (distinctive(scopes[0]) - _CHANGE or distinctive(scopes[-1]) - _CHANGE).union(*intent.implied)
    found = []
    for kind in by_kind(cells):
        scores = {cell: len(words & cell.row.own) + len(words & cell.row.terms) for cell in kind}
        best = max(scores.values())
        near = [cell for cell in kind if scores[cell] * 2 >= best and (best or len(kind) <= _FROM_PROSE)]
        found.append([Operand.of(cell) for cell in sorted(near, key=lambda cell: -scores[cell])[:_FROM_PROSE]])
    return found


def remainders(terms: Sequence[Operand]) -> Iterator[Operand]:
    """100% minus each percentage."""
    return (Operand(1 - term.value, term.cell, "100% − {0}", (term,), True) for term in terms if term.is_ratio)


def rated(intent: Intent, named: Sequence[Operand]) -> Iterator[Operand]:
    """A monthly price as a yearly one or the reverse, and a percentage of an amount: alone, subtracted or added."""
    for price in _prices(intent, named):
        if {price.cell.rate, intent.figure.rate} == {"month", "year"}:
            factor, form = (_MONTHS, "{0} × 12") if price.cell.rate == "month" else (1 / _MONTHS, "{0} / 12")
            yield Operand(price.value * factor, price.cell, form, (price,))
    if named and not intent.is_percent:
        yield from _with_rates(intent, named, [*_prices(intent, named), *_given(intent, named)])


def _with_rates(intent: Intent, named: Sequence[Operand], bases: Sequence[Operand]) -> Iterator[Operand]:
    words = distinctive(intent.context.scopes[-1])
    rates = [term for term in named if term.is_ratio and words & (term.cell.row.terms | term.cell.column.terms)]
    for rate, base in product([rate for rate in rates if rate.value != 1][:_RATES], bases):
        yield Operand(base.value * rate.value, base.cell, "{0} × {1}", (base, rate))
        yield Operand(base.value * (1 - rate.value), base.cell, "{0} × (1 − {1})", (base, rate))
        yield Operand(base.value * (1 + rate.value), base.cell, "{0} × (1 + {1})", (base, rate))


def _prices(intent: Intent, named: Sequence[Operand]) -> list[Operand]:
    """The operands that may be multiplied. If the figure is money, they must be marked or named as money."""
    figure = intent.figure
    alike = [term for term in named if not term.is_ratio and value_match.is_like(figure, term.cell)]
    return [
        term for term in alike if not figure.currency or value_match.is_money(term.cell) or term.cell.likely_currency
    ][:_PRICES]


def _given(intent: Intent, named: Sequence[Operand]) -> list[Operand]:
    """The numbers of the question and the sentence as operands. They borrow the first operand's table and labels."""
    first = named[0].cell
    cells = (Quantity(count, first.table, first.row, first.column, first.line) for count in _counts(intent))
    return [Operand(cell.size, cell, value_match.digits(cell.size) if cell.size > 1 else "1/12") for cell in cells]


def priced(intent: Intent, named: Sequence[Operand], in_sums: bool) -> Iterator[Operand]:
    """Prices times counts from the question, the sentence or their own row.

    With `in_sums`, also those products with a percentage added or subtracted, and sums of two.
    """
    if not named or intent.is_percent:
        return
    counts, prices = _given(intent, named), _prices(intent, named)
    once = [_times(price, [count]) for count in counts for price in prices]
    pairs = [pair for pair in combinations(counts, 2) if abs(pair[0].value * pair[1].value - 1) > 1e-9]
    amounts = once + [_times(price, pair) for pair in pairs for price in prices]
    yield from amounts
    held = [
        term for term in named if intent.figure.currency and not term.is_ratio and not value_match.is_money(term.cell)
    ]
    yield from (_times(price, [count]) for price in prices for count in held if count.cell.row is price.cell.row)
    yield from _with_rates(intent, named, amounts) if in_sums else ()
    for one, other in combinations([*prices, *once] if in_sums else [], 2):
        if one.cell is not other.cell and other.parts:
            yield from combined([one, other], Operation.SUM | (intent.wanted & Operation.DIFFERENCE))


def _times(price: Operand, counts: Sequence[Operand]) -> Operand:
    form = " × ".join(["{}"] * (len(counts) + 1))
    return Operand(price.value * prod(count.value for count in counts), price.cell, form, (price, *counts))


def _counts(intent: Intent) -> list[float]:
    """The numbers of the question and of the sentence. "10 million" counts as 10 too, for a price per million."""
    figure, question = intent.figure, intent.context.question
    asked = [one for one in scan(question) if not one.is_year and one.unit != "%"]
    counts = [*(one.size / one.scale for one in asked), *(one.size for one in asked), *figure.earlier, *figure.later]
    counts += [
        _COUNT_WORDS[word] for word in (*question.lower().split(), *sorted(figure.words)) if word in _COUNT_WORDS
    ]
    words = figure.words if figure.currency else intent.context.clause.text.lower().split()
    periods = [_MONTHS, 1 / _MONTHS] if figure.rate in ("month", "year") or not _YEARLY.isdisjoint(words) else []
    return list(dict.fromkeys([*[count for count in dict.fromkeys(counts) if count > 1][:_COUNTS], *periods]))
