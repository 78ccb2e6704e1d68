"""Explain a figure by rounding, a change of unit, or one step of arithmetic.

With enough operands every number can be reached, so each operation is tried only over few, related numbers.
"""

from __future__ import annotations

from itertools import pairwise
from operator import mul

from sayso.gate._cache import lazy, pattern
from sayso.gate._evidence.index import EvidenceIndex, Step
from sayso.gate._evidence.outcome import fields, structure
from sayso.gate._kinds.figure.find import Figure
from sayso.gate._kinds.figure.numbers import groups_in, nearest, paired, sums_of

_FACTORS = {
    "second seconds sec s": (0.001, 60),
    "ms milliseconds": (1000,),
    "minute minutes min mins": (1 / 60, 60),
    "hour hours hr hrs h": (1 / 60, 1 / 3600, 24),
    "day days": (1 / 24, 7, 30),
    "week weeks": (1 / 7,),
    "month months": (12, 1 / 30),
    "year years": (1 / 12, 1 / 365),
    "kb mb gb tb kib mib gib": (1e-3, 1e-6, 1e-9, 2**-10, 2**-20, 2**-30, 1000, 1024),
    "km kilometers kilometres": (1.609344, 0.001),
    "mile miles mi mph": (1 / 1.609344,),
    "m meters metres": (0.3048, 1000, 0.01),
    "feet ft foot": (1 / 0.3048,),
    "cm": (2.54, 100),
    "inch inches": (1 / 2.54,),
    "kg kilograms": (0.45359237, 0.001),
    "lb lbs pounds": (1 / 0.45359237,),
    "g grams mg ml": (1000, 28.3495),
    "% percent": (100,),
    "cents": (100,),
}
_UNITS = {unit: factors for units, factors in _FACTORS.items() for unit in units.split()}
_WORKED_OUT = pattern(
    r"(?i)total|differen|refund|\bsum|remain|combin|sav(?:e|ing)|extra|additional|\beach|\bper\b|balance|\bnet\b|left"
    r"|more|less|owe|altogether|together|average|increas|decreas|charge|cost|\bup\b|\bdown\b|after|=|×|\bdue|both"
    r"|\b(?:rose|grew|fell|dropped|risen|grown|fallen) by\b"
)
_RANGE = pattern(r"(?<![\d,.])\$?\d[\d,.]{0,12}[-–]\$?\d[\d,.]{0,12}|\brang(?:e|es|ing) from \S{1,15} to \S{1,15}")
_IDS = pattern(r"\b(?=[A-Za-z_-]{0,20}\d)[\w-]{3,40}")
_RECENT_TEXTS = 40
_FEW = 12


class Arithmetic:
    """The numbers of the latest evidence, ready to be combined."""

    def __init__(self, record: EvidenceIndex) -> None:
        self._evidence = record

    @lazy
    def _groups(self) -> list[tuple[float, ...]]:
        texts = self._evidence.texts[-_RECENT_TEXTS:]
        contents = (text.output if isinstance(text, Step) else text.text for text in reversed(texts))
        return [group for content in contents for group in groups_in(content[:200_000])[:50]][:400]

    @lazy
    def _operands(self) -> list[float]:
        return sorted({value for group in self._groups for value in group[:200] if value})

    @lazy
    def _totals(self) -> list[float]:
        groups = [group for group in self._groups if len(group) > 1]
        totals = {total for group in groups for total in sums_of(group)}
        # Neighbouring columns of one table may be prices and quantities.
        totals |= {sum(map(mul, one, two)) for one, two in pairwise(groups) if len(one) == len(two)}
        return sorted(totals)

    @lazy
    def _counts(self) -> set[float]:
        """How many items the results list."""
        counts = {float(len(group)) for group in self._groups}
        for step in self._evidence.steps[-_RECENT_TEXTS:]:
            data = structure(step.output)
            lists = [data, *(data.values() if isinstance(data, dict) else ())]
            counts |= {float(len(item)) for item in lists if isinstance(item, list | dict)}
            counts |= {float(step.output.strip().count("\n") + extra) for extra in (0, 1)}
        return counts

    def explain(
        self, figure: Figure, sentence: str, stated: list[float], later: list[float], known: list[float]
    ) -> str:
        """How a figure follows from the evidence, or nothing.

        Args:
            stated: The supported figures that the draft has just given. `later` are the others of this sentence.
            known: Every number in the evidence, sorted.
        """
        value = figure.value
        exact = figure.step / 2 + 1e-9
        loose = (
            max(exact, _roundness(figure) / 2, value * (0.05 if figure.rough == 1 else 0.15)) if figure.rough else exact
        )
        if nearest(known, value, loose) is not None:
            return "rounding"
        factors = _UNITS.get(figure.unit, ()) + ((0.01,) if figure.kind == "money" else ())
        if any(
            nearest(known, value / factor, (0 if factor == 0.01 else loose) / factor + 1e-6) is not None
            for factor in factors
        ):
            return "a change of unit"
        if figure.unit[:1] == "°" or figure.unit in ("degrees", "f", "c"):
            slack = 2.5 if value > 100 else 0.6
            if any(
                nearest(known, *other) is not None
                for other in ((value * 1.8 + 32, slack * 1.8), ((value - 32) / 1.8, slack))
            ):
                return "a change of unit"
        if figure.kind == "number" and value in self._counts:
            return "counting"
        near = stated + [number for number in later[:_FEW] if nearest(known, number, 1e-9) is not None or number <= 10]
        operands = self._operands
        few = operands if len(operands) <= _FEW else []
        if figure.kind == "percent":
            return "a ratio" if _is_ratio(value, loose, [*stated[-6:], *later[:4], *few]) else ""
        # The ends of a range that retells a source are quoted, not worked out.
        if not self._evidence.steps and any(figure.text in span for span in _RANGE.findall(sentence)):
            return ""
        tolerance = loose if figure.rough == 1 or figure.step != 1 else 1e-6
        cued = _WORKED_OUT.search(sentence) is not None
        return "arithmetic" if self._derives(value, tolerance, near, few, cued, figure) else ""

    def _derives(
        self, value: float, tolerance: float, near: list[float], few: list[float], cued: bool, figure: Figure
    ) -> bool:
        if not cued and not self._evidence.steps:
            few = []
        close = sorted({*near, *few})
        if paired(value, tolerance, close, close):
            return True
        runs = [
            sum(near[start:end])
            for start in range(len(near))
            for end in range(start + 2, min(len(near), start + 8) + 1)
        ]
        if any(abs(total - value) <= tolerance for total in runs):
            return True
        if not self._evidence.steps and not cued:
            return False
        if nearest(self._totals, value, tolerance) is not None:
            return True
        if any(
            nearest(close, other, tolerance / 2) is not None
            for times in range(2, 7)
            for other in (value / times, value * times)
        ):
            return True
        for one in close:
            # A product, a quotient, or a percentage taken, added or taken off.
            others = (value / one, one / value, 100 * value / one, abs(100 * value / one - 100)) if one else ()
            if any(
                other > 1 and (found := nearest(close, other, other * tolerance / value + 1e-9)) is not None and found
                for other in others
            ):
                return True
        if not cued:
            return False
        # Cents make a chance match a hundred times less likely, which pays for a wider search.
        cents = round(value * 100) % 100 != 0
        if paired(value, tolerance, near[-4:], self._totals[:2000] if cents else self._sums):
            return True
        operands = self._operands
        if cents and len(operands) <= 150 and paired(value, tolerance, near or operands[:60], operands):
            return True
        return any(
            paired(value, tolerance, group, sorted(group))
            or any(abs(one * times - value) <= tolerance for one in (*group, sum(group)) for times in (2, 3, 4))
            for group in self._groups[:60]
            if len(group) <= 6
        )

    @lazy
    def _sums(self) -> list[float]:
        return sorted({sum(group) for group in self._groups if len(group) <= 6})


def is_price_of_named(value: float, line: str, record: EvidenceIndex) -> bool:
    """Whether a value is the sum of one field over the records whose ids a line names: "HAT069 + HAT258: $290"."""
    ids = set(_IDS.findall(line))
    if not 2 <= len(ids) <= 6:
        return False
    found: dict[str, dict[str, float]] = {}
    for step in record.steps[: -_RECENT_TEXTS - 1 : -1]:
        stack = [structure(step.output)] if any(id in step.output for id in ids) else []
        while stack:
            item = stack.pop()
            values = list(item.values()) if isinstance(item, dict) else item if isinstance(item, list) else []
            named = [one for one in values if isinstance(one, str) and one in ids]
            if len(named) == 1 and isinstance(item, dict):
                prices = {
                    key: number for key, number in fields(item) if type(number) in (int, float) and abs(number) < 1e15
                }
                found[named[0]] = prices | found.get(named[0], {})
            stack += [one for one in values if isinstance(one, dict | list)]
    keys = set.intersection(*map(set, found.values())) if len(found) > 1 else set()
    return any(abs(sum(prices[key] for prices in found.values()) - value) < 0.005 for key in keys)


def _roundness(figure: Figure) -> float:
    """The size of the last digit that is not a trailing zero."""
    step = figure.step
    while figure.value and step < figure.value and figure.value % (step * 10) == 0:
        step *= 10
    return step if step * 10 <= figure.value else step / 5


def _is_ratio(percent: float, tolerance: float, operands: list[float]) -> bool:
    for one in operands:
        if abs(100 - one - percent) <= tolerance:
            return True
        for whole in operands:
            shares = (one / whole, abs(one - whole) / whole, one / (one + whole)) if whole else ()
            if one != whole and any(abs(100 * share - percent) <= tolerance for share in shares):
                return True
    return False
