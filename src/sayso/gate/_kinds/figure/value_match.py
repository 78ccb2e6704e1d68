"""Whether a quantity with a figure's digits also has its scale, currency, unit and direction."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._kinds.figure.figure_context import FigureContext
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form
from sayso.gate._quantities.document import Document
from sayso.gate._quantities.labels import terms_of
from sayso.gate._quantities.quantity import Layout, Quantity
from sayso.gate._quantities.scan import is_count
from sayso.gate._quantities.vocabulary import UNITS, same_currency

_SCALES = (1.0, 1e3, 1e6, 1e9, 0.01, 1e-3, 1e-6, 1e4, 1e8, 1e5, 1e7, 1e12, 0.1, 10.0, 100.0, 1e-4, 1e-9)
_NAMES = {0.01: "hundredths", 1e3: "thousands", 1e6: "millions", 1e9: "billions", 1e12: "trillions"}
# A draft that says "in millions" anywhere may leave the scale off its figures.
_EXCUSES = {
    scale: frozenset(f"{word}{tail}" for word in words.split() for tail in ("", "s", "s.", "s)", "s.)", "s.*", "s.)*"))
    for scale, words in {1e3: "thousand", 1e6: "million", 1e9: "billion"}.items()
}
_MONEY = terms_of(" ".join(WORDS["money"]))
_FORMULA = pattern(r"[=÷×]|\\frac|[\d)] ?[−+/] ?[$€£(]?\d|\d [-–] [$€£(]?\d")
_GAIN_OR_LOSS = pattern(
    r"(?i)(?:income|profit|earnings|gain)\W{1,4}loss|loss\W{1,4}(?:income|profit|earnings|gain)|^net income$"
)
_LOSS = pattern(r"(?i)\b(?:loss|losses|lost|negative|deficit|minus)\b")
# Digits that agree within this share are unlikely to match by chance.
_CLOSE = 0.005


class CellMatch(NamedTuple):
    """A quantity that has a figure's value when it is multiplied by `scale`."""

    cell: Quantity
    scale: float
    is_exact: bool


class Objection(NamedTuple):
    """Why a quantity does not back a figure. An empty `why` means that the two measure different things."""

    why: str = ""
    unless: frozenset[str] = frozenset()


def readings(figure: Figure) -> list[tuple[float, float]]:
    """Each value that a figure may have, and how far from it the truth may lie."""
    value, tolerance = figure.value, figure.tolerance
    found = [(value, tolerance)]
    if figure.noted != 1:
        found.append((value * figure.noted, tolerance * figure.noted))
    if figure.other:
        found.append((figure.other, tolerance * figure.other / value))
    return found


def ranges(figure: Figure) -> Iterator[tuple[float, float, float, float]]:
    """For each scale, the range of written numbers that could give the figure: low, high, value and scale."""
    below, above = figure.reach
    for value, tolerance in readings(figure):
        low, high = value - tolerance * below, value + tolerance * above
        yield from ((low / scale, high / scale, value, scale) for scale in _SCALES)


def matches(figure: Figure, document: Document) -> Iterator[CellMatch]:
    """The quantities that have a figure's digits, at any scale."""
    for low, high, value, scale in ranges(figure):
        for cell in document.between(low, high):
            is_exact = any(abs(size * scale - value) <= value * 1e-9 for size in (cell.size, cell.other))
            if is_exact or _may_be_rounded(figure, cell, scale):
                yield CellMatch(cell, scale, is_exact)


def _may_be_rounded(figure: Figure, cell: Quantity, scale: float) -> bool:
    if figure.form is Form.PERCENT and not may_be_percent(cell):
        return False
    return scale in (1, *cell.scales) or figure.tolerance <= figure.value * _CLOSE or figure.form is Form.PERCENT


def is_like(figure: Figure, cell: Quantity) -> bool:
    """Whether a quantity may measure what a figure does: money, a percentage, days, or things that are counted."""
    if figure.form is Form.PERCENT:
        is_named = cell.table.layout is Layout.LOOSE or cell.unit in UNITS or is_count(cell.unit)
        return cell.unit == "%" or not (cell.currency or is_named or min(cell.scales) > 1)
    if figure.currency:
        return bool(cell.currency) or not (cell.unit == "%" or cell.unit in UNITS or is_count(cell.unit))
    if figure.measure in UNITS:
        is_other = cell.unit in UNITS or cell.unit == "%" or cell.currency or is_count(cell.unit)
        return cell.unit == figure.measure or not is_other
    return True


def is_money(cell: Quantity) -> bool:
    """Whether a quantity is marked or named as money."""
    return bool(cell.currency or _MONEY & (cell.column.own | cell.row.own))


def may_be_percent(cell: Quantity) -> bool:
    """Whether a quantity is a percentage, or could be one because nothing marks it as money."""
    return cell.unit == "%" or not is_money(cell) or (not cell.currency and "rate" in cell.column.own | cell.row.own)


def objection(context: FigureContext, match: CellMatch) -> Objection | None:
    """What keeps a quantity from backing a figure, apart from its row and its column."""
    figure, cell = context.figure, match.cell
    if not is_like(figure, cell):
        return Objection()
    if wrong := _wrong_scale(figure, match):
        return wrong
    currency = cell.currency or cell.likely_currency
    if not same_currency(figure.currency, currency):
        return Objection(f"The evidence gives this amount in {currency}, not in {figure.currency}.")
    if figure.rate and cell.rate and figure.rate != cell.rate:
        return Objection(f"The evidence gives this amount per {cell.rate}, not per {figure.rate}.")
    if cell.direction and (stated := context.clause.direction) and stated != cell.direction:
        unexplained = context.topic - cell.row.terms - context.question_terms
        if len(unexplained) * 3 <= len(context.topic) or cell.table.layout is not Layout.PROSE:
            return Objection(f"The evidence has this going {cell.direction}, not {stated}.")
    is_loss = cell.negative and not cell.direction and _GAIN_OR_LOSS.search(str(cell.row))
    if is_loss and not (figure.negative or _LOSS.search(figure.sentence) or _FORMULA.search(figure.sentence)):
        return Objection("The evidence gives this as a loss.")
    return None


def _wrong_scale(figure: Figure, match: CellMatch) -> Objection | None:
    cell, scale = match.cell, match.scale
    if figure.form is Form.PERCENT:
        is_fraction = scale == 100 and cell.unit != "%"
        return None if scale == 1 or is_fraction else Objection()
    if scale in cell.scales or (figure.key and cell.unit == "%" and scale == 0.01):
        return None
    if scale == 0.01 and figure.form is Form.MONEY and match.is_exact and cell.scales == (1,) and not cell.currency:
        return None if cell.table.layout is not Layout.GRID else Objection()
    true = cell.scales[0]
    if scale == 1 and figure.scale == figure.noted == 1:
        return omitted_scale(figure, true)
    is_close = figure.tolerance <= figure.value * _CLOSE and (figure.scale > 1 or figure.noted > 1 or true != 1)
    is_copied = match.is_exact and figure.scale > 1
    if cell.unit == "%" or not (is_close or is_copied):
        return Objection()
    return Objection(f"The scale is wrong: the evidence gives {describe(cell)}.")


def omitted_scale(figure: Figure, scale: float) -> Objection | None:
    """The objection to an amount that copies a table's digits but omits its scale, such as "in thousands"."""
    if figure.form is not Form.MONEY or _FORMULA.search(figure.sentence):
        return None
    return Objection(
        f"The evidence gives this in {_NAMES.get(scale, f'units of {scale:,.0f}')}.", _EXCUSES.get(scale, frozenset())
    )


def digits(value: float) -> str:
    return f"{value:,.{4 if abs(value) < 1 else 2}f}".rstrip("0").rstrip(".")


def describe(cell: Quantity, scale: float = 0.0) -> str:
    """A quantity in words for a finding, at the given scale or else at its likeliest."""
    scale = scale if scale in cell.scales else cell.scales[0]
    size = cell.signed * scale
    if scale > 1:
        power = scale
    else:
        power = next((power for power in (1e12, 1e9, 1e6) if abs(size) >= power and size % 1e4 == 0), 1)
    size, word = (size / power, f" {_NAMES[power][:-1]}") if power in _NAMES else (size, "")
    unit = "%" if cell.unit == "%" else ""
    if cell.unit in UNITS:
        unit = f" {cell.unit}{'s' * (size != 1 and len(cell.unit) > 2)}"
    return f"{cell.currency} {digits(size)}{word}{unit}".strip().replace("$ ", "$")
