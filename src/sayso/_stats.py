"""Summarise telemetry files a line at a time, in memory that does not grow with them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from sayso._jsonl import BadLine, parse_lines, split_lines
from sayso._telemetry import FORMAT_VERSION
from sayso.errors import InputError
from sayso.logs._bytes import open_log

# Every record starts so. A quote within a text is escaped, so no text can hold it.
_START = re.compile(rb'(?=\{"version":)')
_NEEDED: dict[str, dict[str, type]] = {
    "verdict": {"status": str},
    "repair": {"cleared": bool},
    "recall": {"status": str, "matches": int},
}


class TelemetrySummary:
    """Counts over the records read so far, from the UTC time `since` (`YYYY-MM-DDTHH:MM:SSZ`) on."""

    def __init__(self, since: str = "") -> None:
        self._since = since
        self._first = self._last = ""
        self._totals: Counter[str] = Counter()
        self._by: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._ms: defaultdict[str, Counter[float]] = defaultdict(Counter)

    def read(self, path: str) -> None:
        """Take in one file. Raises `InputError` if it cannot be read, or holds text but no record."""
        before = self._totals.copy()
        for row in _rows(path):
            self._totals[self._add(row)] += 1
        added = self._totals - before
        if added.keys() <= {"unreadable", "newer"} and added:
            cause = "was written by a newer sayso; upgrade to read it" if added["newer"] else "is not sayso's telemetry"
            raise InputError(f"{path} {cause}.")

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain JSON. A rate or a time is None where there is nothing to measure."""
        totals, by = self._totals, self._by
        verdicts, repairs, recalls = (totals[event] for event in _NEEDED)
        return {
            "records": verdicts + repairs + recalls,
            "first": self._first or None,
            "last": self._last or None,
            "skipped": {cause: totals[cause] for cause in ("unreadable", "newer", "earlier")},
            "verdicts": {
                "count": verdicts,
                "risk": by["status"]["RISK"],
                "risk_rate": _rate(by["status"]["RISK"], verdicts),
                "not_seen": by["verdict"]["not_seen"],
                **{name: _ranked(by[name]) for name in ("origins", "actions", "rules", "degraded")},
                "ms": _percentiles(self._ms["verdict"]),
            },
            "repairs": {
                "count": repairs,
                "cleared": by["repair"]["cleared"],
                "cleared_rate": _rate(by["repair"]["cleared"], repairs),
                "rules": {
                    rule: {"count": count, "cleared": by["cleared rules"][rule]}
                    for rule, count in _ranked(by["repaired rules"]).items()
                },
                "ms": _percentiles(self._ms["repair"]),
            },
            "recalls": {
                "count": recalls,
                "matched": by["recall"]["matched"],
                "matched_rate": _rate(by["recall"]["matched"], recalls),
                "statuses": _ranked(by["recall status"]),
                "ms": _percentiles(self._ms["recall"]),
            },
        }

    def _add(self, row: object) -> str:
        """Count a row, and return its event, or why it was left out."""
        if not isinstance(row, dict) or type(row.get("version")) is not int:
            return "unreadable"
        if row["version"] > FORMAT_VERSION:
            return "newer"
        event, time, by = str(row.get("event")), row.get("time"), self._by
        if event not in _NEEDED or not isinstance(time, str):
            return "unreadable"
        if any(type(row.get(key)) is not kind for key, kind in _NEEDED[event].items()):
            return "unreadable"
        if time < self._since:
            return "earlier"
        self._first, self._last = min(self._first or time, time), max(self._last, time)
        if isinstance(ms := row.get("ms"), int | float) and 0 <= ms < 1e12:
            self._ms[event][float(f"{ms:.3g}")] += 1
        if event == "verdict":
            by["status"][row["status"]] += 1
            by["verdict"]["not_seen"] += bool(row.get("not_seen"))
            for name, key in (("origins", "origin"), ("actions", "action"), ("rules", "rules"), ("degraded",) * 2):
                by[name].update(_names(row.get(key)))
        elif event == "repair":
            # A rubric or a critic objects under no rule, so it is counted under its own name.
            causes = _names(row.get("rules")) + [stage for stage in _names(row.get("stages")) if stage != "gate"]
            by["repair"]["cleared"] += row["cleared"]
            by["repaired rules"].update(causes)
            by["cleared rules"].update(causes if row["cleared"] else ())
        else:
            by["recall status"][row["status"]] += 1
            by["recall"]["matched"] += row["matches"] > 0
        return event


def _rows(path: str) -> Iterator[object]:
    """The value of each line, or a `BadLine` for what cannot be read."""
    with open_log(path) as stream:
        for _, row in parse_lines(split_lines(stream)):
            if isinstance(row, BadLine) and row.data:
                # A writer that died or ran out of disk leaves half a line, and the next record is appended to it.
                yield from (piece for _, piece in parse_lines(_START.split(row.data)))
            else:
                yield row


def _names(value: object) -> list[str]:
    return [name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _rate(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _percentiles(counts: Counter[float]) -> dict[str, float | None]:
    """By nearest rank, over times that were rounded to three digits so that there are few of them."""

    def at(share: float) -> float | None:
        rank = math.ceil(share * counts.total())
        for value in sorted(counts):
            if (rank := rank - counts[value]) <= 0:
                return value
        return None

    return {"p50": at(0.5), "p95": at(0.95), "max": at(1)}
