"""Explain a figure from unlabelled values: by rounding, a change of unit, or one step of arithmetic.

With enough operands any number can be reached by chance, so each operation is tried only on a few related ones.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import combinations, islice, pairwise
from operator import mul
from typing import Any, NamedTuple

from sayso.gate._cache import lazy, pattern
from sayso.gate._evidence.results import fields, structure
from sayso.gate._evidence.search import EvidenceSearch
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form, Hedge
from sayso.gate._quantities import numbers

# How many of the draft's latest supported figures are operands: in all, in a sum, in a ratio, and beside a total.
STATED, _STATED_IN_SUM, _STATED_IN_RATIO, _STATED_BESIDE_TOTAL = 16, 8, 6, 4
_LATER_IN_RATIO, _SERIES = 4, 4
# Limits on the evidence that operands are taken from. A group is a tuple from `numbers.groups_in`.
_RECENT_TEXTS, _TEXT_CHARS, _GROUPS_OF_TEXT, _MAX_GROUPS, _OPERANDS_OF_GROUP = 40, 200_000, 50, 400, 200
# Any two numbers are combined if the evidence has only a few, or if they are of one small group.
_FEW, _SMALL_GROUP, _RECENT_GROUPS = 12, 6, 60
# An amount with cents is a hundred times less likely to match by chance, so it gets a wider search.
_OPERANDS_WITH_CENTS, _FIRST_OPERANDS = 150, 60
_QUANTITIES, _QUANTITIES_IN_GROUP, _LARGEST_QUANTITY = range(2, 7), range(2, 5), 10
_NARRATION_CHARS = 4000

_EPSILON, _EXACT, _HALF_CENT = 1e-9, 1e-6, 0.005
# Oven temperatures are rounded to five degrees, and others to one.
_OVEN, _OVEN_SLACK, _DEGREE_SLACK = 100, 2.5, 0.6
_ZERO_CELSIUS = 273.15

_TEMPERATURES, _YEARLY = WORDS["temperatures"], WORDS["yearly"]
_FACTORS = {
    unit: [float(top) / float(bottom or 1) for top, _, bottom in (factor.partition("/") for factor in factors)]
    for units, factors in WORDS.table("factors").items()
    for unit in units.split()
}
_WORKED_OUT = pattern(
    r"(?i)total|differen|refund|\bsum|remain|combin|sav(?:e|ing)|extra|additional|\beach|\bper\b|balance|\bnet\b|left"
    r"|more|less|owe|altogether|together|average|increas|decreas|charge|cost|\bup\b|\bdown\b|after|=|×|\bdue|both"
    r"|\bratio\b|zusammen|insgesamt|ensemble|juntos|一共|总共|合計"
    r"|\b(?:rose|grew|fell|dropped|risen|grown|fallen) by\b"
)
_HOW_MANY = pattern(r"(?i)afford|enough for|at most|up to|reduce|\bfits?\b")
_RANGE = pattern(r"(?<![\d,.])\$?\d[\d,.]{0,12}[-–]\$?\d[\d,.]{0,12}|\brang(?:e|es|ing) from \S{1,15} to \S{1,15}")
_IDS = pattern(r"\b(?=[A-Za-z_-]{0,20}\d)[\w-]{3,40}")
_AMOUNTS = pattern(r"[$€£¥₹]\s?(\d[\d,]{0,14}(?:\.\d\d)?)")


class Conflict(Enum):
    """How strongly the evidence's labels speak against a figure. The stronger, the fewer operations are tried."""

    NONE = auto()
    # The evidence has this number, but in another unit.
    UNLIKE = auto()
    # The evidence has a different value for the thing that the figure measures.
    BOUND = auto()
    # The evidence has this number under another label, scale or currency.
    CONTRADICTED = auto()


class _Target(NamedTuple):
    value: float
    tolerance: float

    def is_near(self, result: float) -> bool:
        return abs(result - self.value) <= self.tolerance

    def is_in(self, ordered: Sequence[float]) -> bool:
        return _holds(ordered, self.value, self.tolerance)

    def is_sum_or_difference(self, left: Iterable[float], ordered: Sequence[float]) -> bool:
        """Whether it is the sum or difference of a number from `left` and one from `ordered`."""
        value, tolerance = self
        others = (other for one in left for other in (abs(value - one), value + one))
        return any(_holds(ordered, other, tolerance) for other in others)

    def is_running_sum(self, stated: Sequence[float]) -> bool:
        """Whether it is the sum of consecutive figures of the draft."""
        return any(
            self.is_near(sum(stated[start:end]))
            for start in range(len(stated))
            for end in range(start + 2, min(len(stated), start + _STATED_IN_SUM) + 1)
        )

    def is_sum_of_some(self, stated: Sequence[float]) -> bool:
        """Whether it is the sum of any three or four figures, such as the subtotals of several lines."""
        return any(self.is_near(sum(some)) for size in (3, 4) for some in combinations(stated, size))

    def is_whole_quotient(self, operands: Sequence[float]) -> bool:
        """Whether it is a quotient rounded down, such as how many items a budget buys."""
        return any(one and whole // one == self.value for one in operands for whole in operands)

    def is_multiple(self, ordered: Sequence[float]) -> bool:
        """Whether it is a small multiple of a number, or an equal share of one."""
        value, tolerance = self
        others = (other for times in _QUANTITIES for other in (value / times, value * times))
        return any(_holds(ordered, other, tolerance / 2) for other in others)

    def is_product(self, ordered: Sequence[float]) -> bool:
        """Whether it is a product or a quotient, or a number with a percentage taken, added or subtracted."""
        value, tolerance = self
        return any(
            _holds(ordered, other, other * tolerance / value + _EPSILON)
            for one in ordered
            if one
            for other in (value / one, one / value, 100 * value / one, abs(100 * value / one - 100))
        )

    def is_percentage(self, operands: Sequence[float]) -> bool:
        """Whether it is 100 minus a percentage, a share of a whole, or a relative change."""
        return any(self.is_near(100 - one) for one in operands) or any(
            self.is_near(100 * share)
            for one in operands
            for whole in operands
            if whole and one != whole
            for share in (one / whole, abs(one - whole) / whole, one / (one + whole))
        )


class Arithmetic:
    """The numbers of the latest evidence, ready to be combined."""

    def __init__(self, search: EvidenceSearch) -> None:
        self._search, self._evidence = search, search.evidence
        self._sound: dict[str, set[float]] = {}

    def explain(self, figure: Figure, stated: list[float], conflict: Conflict = Conflict.NONE) -> str | None:
        """How a figure follows from the evidence, in words, or None.

        `stated` holds the draft's latest supported figures.
        """
        rounded = _Target(figure.value, figure.tolerance)
        known = self._known if figure.form is Form.NUMBER else self._amounts
        if conflict is Conflict.CONTRADICTED:
            return "arithmetic" if _follows_from_draft(rounded, figure, stated, known) else None
        if conflict is Conflict.NONE and _is_rounded(figure, known):
            return "rounding"
        if _is_converted(figure, rounded.tolerance, known) or _is_yearly_or_monthly(figure, stated, known):
            return "a change of unit"
        if conflict is Conflict.BOUND:
            return "arithmetic" if _follows_from_draft(rounded, figure, stated, known) else None
        if figure.form is Form.NUMBER and figure.value in self._counts:
            return "counting"
        if figure.form is Form.PERCENT:
            return "a ratio" if self._is_ratio(rounded, figure, stated) else None
        return "arithmetic" if self._is_derived(rounded, figure, _beside(figure, stated, known)) else None

    def _is_ratio(self, target: _Target, figure: Figure, stated: list[float]) -> bool:
        beside = [*figure.earlier, *figure.later[:_LATER_IN_RATIO]]
        return target.is_percentage([*stated[-_STATED_IN_RATIO:], *beside, *self._few]) or any(
            target.is_near(100 * share) for group in self._series for share in _shares_of(group, beside)
        )

    def _is_derived(self, target: _Target, figure: Figure, near: list[float]) -> bool:
        if figure.step == 1 and figure.hedge is not Hedge.ABOUT:
            target = _Target(figure.value, _EXACT)
        # An answer from sources alone is taken to repeat their figures, unless its words say that it calculates.
        retells = not self._evidence.steps
        if retells and any(figure.text in span for span in _RANGE.findall(figure.sentence)):
            return False
        if target.is_sum_or_difference(near, sorted(near)) or target.is_running_sum(near):
            return True
        if _HOW_MANY.search(figure.sentence) and target.is_whole_quotient([*near[-_STATED_IN_SUM:], *self._few]):
            return True
        if "total" in figure.words and target.is_sum_of_some(near[-_STATED_IN_SUM:]):
            return True
        if not _WORKED_OUT.search(figure.sentence):
            return not retells and self._is_one_step(target, near)
        return (
            self._is_one_step(target, near)
            or self._is_beside_total(target, near)
            or self._is_within_group(target, near)
        )

    def _is_one_step(self, target: _Target, near: list[float]) -> bool:
        close = sorted({*near, *self._few})
        return (
            target.is_sum_or_difference(close, close)
            or target.is_multiple(close)
            or target.is_product(close)
            or target.is_in(self._totals)
        )

    def _is_beside_total(self, target: _Target, near: list[float]) -> bool:
        """Whether it is a stated figure plus or minus a group's total. With cents, any two operands are tried."""
        has_cents = round(target.value * 100) % 100 != 0
        if has_cents and len(self._operands) <= _OPERANDS_WITH_CENTS:
            operands = sorted({*self._operands, *self._small_totals})
            return target.is_sum_or_difference(near or self._operands[:_FIRST_OPERANDS], operands)
        return target.is_sum_or_difference(near[-_STATED_BESIDE_TOTAL:], self._small_totals)

    def _is_within_group(self, target: _Target, near: list[float]) -> bool:
        """Whether it is the sum or difference of two numbers of a small group, or one of them times a quantity."""
        quantities = [*_QUANTITIES_IN_GROUP, *near[-1:]]
        return any(
            target.is_sum_or_difference(group, sorted(group))
            or any(target.is_near(one * times) for one in (*group, sum(group)) for times in quantities)
            for group in self._groups[:_RECENT_GROUPS]
            if len(group) <= _SMALL_GROUP
        )

    def was_worked_out(self, figure: Figure) -> bool:
        """Whether an amount is the sum over the ids in its sentence, or was correctly calculated in an earlier message.

        The earlier message only says which sum to try. Every operand must be in the evidence.
        """
        return self._is_sum_of_named(figure) or any(
            figure.text in text and figure.value in self._reworked(text) for text in self._evidence.narration
        )

    def _reworked(self, text: str) -> set[float]:
        """The amounts of an earlier message that are in the evidence or follow from it."""
        if text not in self._sound:
            sound: list[float] = []
            for line in text[:_NARRATION_CHARS].splitlines():
                for amount in _amounts_in(line):
                    if self.explain(amount, sound[-STATED:]) or self._is_sum_of_named(amount):
                        sound.append(amount.value)
            self._sound[text] = set(sound)
        return self._sound[text]

    def _is_sum_of_named(self, figure: Figure) -> bool:
        """Whether it is the sum of one field over the named records: "SKU-12 and SKU-40 come to $290"."""
        ids = set(_IDS.findall(figure.sentence))
        if len(ids) > _SMALL_GROUP:
            return False
        found: dict[str, dict[str, float]] = {}
        for step in reversed(self._evidence.steps[-_RECENT_TEXTS:]):
            if any(name in step.output for name in ids):
                for name, record in _records_named(structure(step.output), ids):
                    found[name] = record | found.get(name, {})
        keys = set.intersection(*map(set, found.values())) if len(found) > 1 else set()
        return any(abs(sum(record[key] for record in found.values()) - figure.value) < _HALF_CENT for key in keys)

    @lazy
    def _known(self) -> list[float]:
        index = self._search.index
        return sorted([*index(numbers.values_in).everything(), *index(numbers.spelled_in).everything()])

    @lazy
    def _amounts(self) -> list[float]:
        index = self._search.index
        return sorted([*index(numbers.untimed_in).everything(), *index(numbers.spelled_in).everything()])

    def _read_groups(self) -> Iterator[tuple[float, ...]]:
        for text in reversed(self._evidence.texts[-_RECENT_TEXTS:]):
            content = text.output if isinstance(text, Step) else text.text
            yield from numbers.groups_in(content[:_TEXT_CHARS])[:_GROUPS_OF_TEXT]

    @lazy
    def _groups(self) -> list[tuple[float, ...]]:
        return list(islice(self._read_groups(), _MAX_GROUPS))

    @lazy
    def _small_totals(self) -> list[float]:
        return sorted(sum(group) for group in self._groups if len(group) <= _SMALL_GROUP)

    @lazy
    def _series(self) -> list[tuple[float, ...]]:
        """The latest groups that a call returned, and that are long enough to have a trend."""
        return [group for group in self._groups if len(group) > 2][:_SERIES] if self._evidence.steps else []

    @lazy
    def _operands(self) -> list[float]:
        return sorted({value for group in self._groups for value in group[:_OPERANDS_OF_GROUP]})

    @lazy
    def _few(self) -> list[float]:
        """Every operand, if there are only a few."""
        operands: set[float] = set()
        for group in self._read_groups():
            operands.update(filter(None, group))
            if len(operands) > _FEW:
                return []
        return sorted(operands)

    @lazy
    def _totals(self) -> list[float]:
        groups = [group for group in self._groups if len(group) > 1]
        totals = {total for group in groups for total in _totals_of(group)}
        # Neighbouring columns of one table may be prices and quantities.
        totals |= {sum(map(mul, one, two)) for one, two in pairwise(groups) if len(one) == len(two)}
        for group in self._series:
            totals |= {abs(group[-1] - group[0]), max(group) - min(group), _median(group)}
        return sorted(totals)

    @lazy
    def _counts(self) -> set[int]:
        """The counts that a draft may report: of calls, lines, listed items, and items with one field value."""
        steps = self._evidence.steps
        counts = {*map(len, self._groups), *Counter((step.turn, step.call.name) for step in steps).values()}
        by_tool: Counter[tuple[str, object]] = Counter()
        for step in steps[-_RECENT_TEXTS:]:
            listed, breaks = _tally(step.output[:_TEXT_CHARS]), step.output.strip().count("\n")
            counts |= {breaks, breaks + 1, *listed.values()}
            by_tool.update({(step.call.name, key): count for key, count in listed.items()})
        return counts | set(by_tool.values())


def _tally(result: str) -> Counter[object]:
    """How often each key, and each pair of key and text value, occurs in a result. Also the lengths of its lists."""
    data = structure(result)
    pairs = list(fields(data)) if data else []
    tally: Counter[object] = Counter(key for key, _ in pairs)
    tally.update(pair for pair in pairs if isinstance(pair[1], str | bool))
    for key, item in [(None, data), *(data.items() if isinstance(data, dict) else ())]:
        if isinstance(item, list | dict):
            tally["length", key] = len(item)
    return tally


def _follows_from_draft(target: _Target, figure: Figure, stated: list[float], known: Sequence[float]) -> bool:
    """Whether a figure follows from the others that the draft gives close to it."""
    near = [one for one in _beside(figure, stated[-_STATED_IN_SUM:], known) if not target.is_near(one)]
    if figure.form is Form.PERCENT:
        latest = stated[-(2 if figure.step >= 1 else _STATED_BESIDE_TOTAL) :]
        return target.is_percentage([*figure.earlier[-2:], *latest, *figure.later[:2]])
    if not _WORKED_OUT.search(figure.sentence):
        return False
    return (
        target.is_sum_or_difference(near, sorted(near))
        or target.is_running_sum(near)
        or target.is_product(sorted(near))
    )


def _beside(figure: Figure, stated: list[float], known: Sequence[float]) -> list[float]:
    """The operands that the draft gives: supported figures, and small quantities of the same sentence."""
    earlier = [number for number in figure.earlier if number <= _LARGEST_QUANTITY]
    # A later figure counts if the evidence has it. One with a scale word is seldom written alike there, so it counts
    # too.
    later = [
        one for one in figure.later if one <= _LARGEST_QUANTITY or figure.scale > 1 or _holds(known, one, _EPSILON)
    ]
    return earlier + stated + later


def _holds(ordered: Sequence[float], value: float, tolerance: float) -> bool:
    """Whether a sorted list has a member within a tolerance of a value."""
    at = bisect_left(ordered, value - tolerance)
    return at < len(ordered) and ordered[at] <= value + tolerance


def _is_rounded(figure: Figure, known: Sequence[float]) -> bool:
    below, above = (figure.tolerance * side for side in figure.reach)
    return _holds(known, figure.value + (above - below) / 2, (above + below) / 2)


def _shares_of(series: Sequence[float], beside: list[float]) -> Iterator[float]:
    """The growth from either end of a series to the other, and the share of the total that a stated member has."""
    first, last = series[0], series[-1]
    yield from (abs(last - first) / base for base in (first, last) if base)
    yield from (member / sum(series) for member in beside if member in series)


def _is_converted(figure: Figure, tolerance: float, known: Sequence[float]) -> bool:
    value = figure.value
    if figure.unit in _TEMPERATURES:
        slack, celsius = _OVEN_SLACK if value > _OVEN else _DEGREE_SLACK, (value - 32) / 1.8
        others = (celsius, value + _ZERO_CELSIUS, celsius + _ZERO_CELSIUS)
        return _holds(known, value * 1.8 + 32, slack * 1.8) or any(_holds(known, other, slack) for other in others)
    return any(_holds(known, value / factor, tolerance / factor + _EXACT) for factor in _FACTORS.get(figure.unit, ()))


def _is_yearly_or_monthly(figure: Figure, stated: list[float], known: Sequence[float]) -> bool:
    if figure.form is not Form.MONEY or figure.words.isdisjoint(_YEARLY):
        return False
    others = (_Target(figure.value * 12, 12 * _HALF_CENT), _Target(figure.value / 12, _EXACT))
    return any(other.is_in(known) or other.is_in(sorted(stated)) for other in others)


def _totals_of(group: Sequence[float]) -> Iterator[float]:
    """The total and the mean of a group and, if it is small, the sums of its parts."""
    yield sum(group)
    yield sum(group) / len(group)
    if len(group) <= _SMALL_GROUP:
        for size in range(2, len(group)):
            yield from map(sum, combinations(group, size))


def _median(group: Sequence[float]) -> float:
    """The median, written out because importing `statistics` takes longer than a whole check."""
    ordered, middle = sorted(group), len(group) // 2
    return (ordered[middle] + ordered[~middle]) / 2


def _amounts_in(line: str) -> Iterator[Figure]:
    values = [float(digits.replace(",", "")) for digits in _AMOUNTS.findall(line)][:_FEW]
    for at, value in enumerate(values, 1):
        if value:
            yield Figure(Form.MONEY.rule, 0, 0, "", Form.MONEY, value, 0.01, sentence=line, later=tuple(values[at:]))


def _records_named(data: Any, ids: set[str]) -> Iterator[tuple[str, dict[str, float]]]:
    """The numbers of each record in nested data that holds exactly one of the ids."""
    stack = [data]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack += item
        elif isinstance(item, dict):
            stack += item.values()
            named = [value for value in item.values() if isinstance(value, str) and value in ids]
            if len(named) == 1:
                yield named[0], {key: size for key, value in fields(item) if (size := numbers.as_number(value))}
