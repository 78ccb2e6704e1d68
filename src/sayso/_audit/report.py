"""An audit as one HTML page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from sayso._audit.cases import OUTCOMES
from sayso._audit.page import embedded, render
from sayso._audit.queue import row_of
from sayso._audit.replay import Audit
from sayso._audit.summary import ranked
from sayso.gate._kinds import RULES
from sayso.gate._verdict import VERIFIER_RULE
from sayso.memory._detection.buckets import ADVICE

_VERIFIED = "A sentence that the verifier found no backing for."
_MAX_BARS = 62
_EPOCH = datetime(1999, 12, 27)  # A Monday, so that weeks start on one.


def report(audit: Audit) -> Iterator[str]:
    """The page, piece by piece. Its list is made from the rows of the review queue, which it can save again."""
    summary = audit.summary
    return render(
        "report",
        summary=summary,
        outcomes=OUTCOMES,
        rules=ranked(summary.rules),
        not_seen=ranked(summary.not_seen),
        buckets=ranked(summary.buckets),
        hints={name: rule.finds for name, rule in RULES.items()} | {VERIFIER_RULE: _VERIFIED} | ADVICE,
        timeline=timeline(summary.hours),
        undated=summary.hours[None]["answers"] if None in summary.hours else 0,
        rows=(embedded(row_of(case)) for case in audit.merged.cases()),
    )


class _Period(NamedTuple):
    name: str
    number: Callable[[datetime], int]
    label: Callable[[int], str]


def _every(name: str, length: timedelta, format: str) -> _Period:
    return _Period(name, lambda time: (time - _EPOCH) // length, lambda number: f"{_EPOCH + number * length:{format}}")


_UNITS = (
    _every("hour", timedelta(hours=1), "%Y-%m-%d %H:00"),
    _every("day", timedelta(days=1), "%Y-%m-%d"),
    _every("week", timedelta(weeks=1), "%Y-%m-%d"),
    _Period(
        "month", lambda time: time.year * 12 + time.month - 1, lambda number: f"{number // 12}-{number % 12 + 1:02}"
    ),
    _Period("year", lambda time: time.year, str),
)


class Timeline(NamedTuple):
    """Bars of equal length, with no period left out."""

    unit: str
    labels: list[str]
    counts: list[Counter[str]]


def timeline(hours: Mapping[datetime | None, Counter[str]]) -> Timeline | None:
    """The finest grouping that fits a chart, or None when nothing is dated."""
    dated = {hour: counts for hour, counts in hours.items() if hour}
    if not dated:
        return None
    first, last = min(dated), max(dated)
    unit = next((unit for unit in _UNITS if unit.number(last) - unit.number(first) < _MAX_BARS), _UNITS[-1])
    numbers = range(unit.number(first), unit.number(last) + 1)
    bars: list[Counter[str]] = [Counter() for _ in numbers]
    for hour, counts in dated.items():
        bars[unit.number(hour) - numbers.start].update(counts)
    return Timeline(unit.name, [unit.label(number) for number in numbers], bars)
