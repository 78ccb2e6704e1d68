"""Opening hours: "Monday to Friday, 9 to 5", against a weekly timetable in which each time alone would be found."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import SHORT_WEEKDAYS
from sayso.gate._kinds.base import Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._english.grammar import Sentence
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step, Text

_RECENT_TEXTS, _TEXT_CHARS, _FEWEST_ROWS = 20, 50_000, 3
_WEEK = tuple(range(len(SHORT_WEEKDAYS)))
_PARTS_OF_WEEK = {"weekday": _WEEK[:5], "weekend": _WEEK[5:]}

_DAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?days?\b"
_TIME = r"(?:\d\d?(?::\d\d?)?\s?(?:[ap]\.?m\.?)?|noon|midnight)"
_FROM_TO = rf"\b{_TIME}\s?(?:-|–|to|until|till)\s?{_TIME}"
_EVERY_DAY = r"every day|daily|(?:seven|7) days a week"
_NAMES_DAYS = pattern("day|daily|weekend")
_HOURS = pattern(rf"(?i){_FROM_TO}")
_ROW = pattern(rf"(?ia){_DAY}[\"':| \t]{{1,6}}({_FROM_TO})")
_DAYS = pattern(rf"(?ia){_DAY}(?:\s?(?:-|–|to|through|thru)\s?{_DAY})?|{_EVERY_DAY}|\b(week(?:day|end))s?")
_LONE_TIME = pattern(r"(?i)\b\d\d?(?::\d\d)?\s?[ap]\.?m\b|\bnoon\b|\bmidnight\b")
_ALL_WEEK = pattern(rf"(?i)\b(?:open|operates?|operating) (?:{_EVERY_DAY})")
_HEDGE = pattern(r"(?i)\b(?:except|var[yi]|most|typical|general|usual|extend|longer|shorter|later|closed|not\b)")


@dataclass(slots=True, unsafe_hash=True)
class Hours(Statement):
    """A claim that a place is open on some days (Monday is 0), with the opening and closing times if it gives them."""

    days: tuple[int, ...]
    times: frozenset[int] | None = None


class _Row(NamedTuple):
    times: frozenset[int]
    line: str


class OpeningHours(Kind[Hours]):
    """Weighs hours day by day. Its findings come under the rule for dates and times."""

    rules = {}
    rests_on_any_text = True

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[Hours]:
        text, start = sentence.text, sentence.start
        if not _NAMES_DAYS.search(text) or sentence.planned or _HEDGE.search(text):
            return
        if all_week := _ALL_WEEK.search(text):
            yield Hours("unsupported_date", start + all_week.start(), start + all_week.end(), _WEEK)
        by_day = _hours_by_day(text)
        for span in dict.fromkeys(by_day.values()) if by_day and not sentence.asks(0) else ():
            days, at = tuple(day for day in by_day if by_day[day] is span), start + span.start()
            yield Hours("unsupported_date", at, at + len(span[0].rstrip(" .")), days, _times_in(span[0]))

    def weigh(self, statement: Hours, evidence: EvidenceIndex) -> Ruling | None:
        if not self._timetable:
            return None
        text, rows = self._timetable
        # A row such as "0:00-0:00" may mean closed, open all day or unknown.
        unclear = {day for day, row in rows.items() if len(row.times) == 1}
        if statement.times is None:
            if len(rows) - len(unclear) in (0, len(_WEEK)):
                return None
            pointer = text.pointer(next(iter(rows.values())).line)
            return Ruling("unsupported", "The evidence does not give hours for every day.", pointer)
        for day in statement.days:
            row = rows.get(day, _Row(frozenset(), ""))
            if day not in unclear and row.times != statement.times:
                why = "The evidence does not give these hours for every day named."
                return Ruling("contradicted", why, text.pointer(row.line))
        return None

    @lazy
    def _timetable(self) -> tuple[Text | Step, dict[int, _Row]] | None:
        """The timetable in the evidence, if there is exactly one. With two, a claim could be about either."""
        texts = self.evidence.texts[-_RECENT_TEXTS:] if self.evidence else []
        tables = [(text, rows) for text in texts if (rows := _rows_in(text.text[:_TEXT_CHARS]))]
        return tables[0] if len(tables) == 1 else None


def _times_in(text: str) -> frozenset[int]:
    from sayso.gate._kinds.date.parsing import times_in

    return times_in(text)


@by_content
def _rows_in(text: str) -> dict[int, _Row]:
    """The row of each day, if the text holds one timetable."""
    matches = list(_ROW.finditer(text))
    rows = {SHORT_WEEKDAYS.index(match[1].lower()): _Row(_times_in(match[2]), match[0]) for match in matches}
    return rows if len(rows) == len(matches) >= _FEWEST_ROWS else {}


def _days_of(match: re.Match[str]) -> Sequence[int]:
    if not match[1]:
        return _PARTS_OF_WEEK[match[3].lower()] if match[3] else _WEEK
    first, last = (SHORT_WEEKDAYS.index(name.lower()) for name in (match[1], match[2] or match[1]))
    return (_WEEK[first:] + _WEEK[:first])[: (last - first) % len(_WEEK) + 1]


def _hours_by_day(sentence: str) -> dict[int, re.Match[str]]:
    """The hours that a sentence gives for each day, whether it names the days first or the hours."""
    spans = [match for match in _HOURS.finditer(sentence) if len(_times_in(match[0])) == 2]
    if not spans:
        return {}
    # The days after "and until 8 PM" have hours of their own, which are not given in full.
    lone = _LONE_TIME.search(sentence, spans[-1].end())
    days = list(_DAYS.finditer(sentence, 0, lone.start() if lone else len(sentence)))
    by_day = {}
    for match in days:
        hours_first = spans[0].start() < days[0].start()
        at = sum(span.start() < match.start() for span in spans) - hours_first
        if at == len(spans):
            return {}
        by_day.update(dict.fromkeys(_days_of(match), spans[at]))
    return by_day
