"""Weigh "open Monday to Friday, 9 to 5" against a weekly timetable, in which each time alone would be found."""

from __future__ import annotations

import re

from sayso.gate._cache import by_content
from sayso.gate._evidence.index import EvidenceIndex, Step, Text
from sayso.gate._kinds.figure.weigh import times_in
from sayso.gate._verdict import Ruling

_NAMES = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_DAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?days?\b"
_TIME = r"(?:\d\d?(?::\d\d?)?\s?(?:[ap]\.?m\.?)?|noon|midnight)"
_HOURS = rf"\b{_TIME}\s?(?:-|–|to|until|till)\s?{_TIME}"
_EVERY_DAY = r"every day|daily|(?:seven|7) days a week"
_ROW = re.compile(rf"(?ia){_DAY}[\"':| \t]{{1,6}}({_HOURS})")
_DAYS = re.compile(rf"(?ia){_DAY}(?:\s?(?:-|–|to|through|thru)\s?{_DAY})?|{_EVERY_DAY}|\bweek(?:day|end)s?")
_PARTIAL = re.compile(r"(?i)\b\d\d?(?::\d\d)?\s?[ap]\.?m\b|\bnoon\b|\bmidnight\b")
_ALL_WEEK = re.compile(rf"(?i)\b(?:open|operates?|operating) (?:{_EVERY_DAY})")
_HEDGE = re.compile(r"(?i)\b(?:except|var[yi]|most|typical|general|usual|extend|longer|shorter|later|closed|not\b)")


@by_content
def _timetable(text: str) -> dict[int, tuple[frozenset[int], str]]:
    """The times of each day. A text with two timetables has none, since a claim may be about either."""
    rows = list(_ROW.finditer(text))
    table = {_NAMES.index(row[1].lower()): (times_in(row[2]), row[0]) for row in rows}
    return table if len(table) == len(rows) and len(rows) >= 3 else {}


def _days_of(match: re.Match[str]) -> list[int]:
    if match[1]:
        first, last = (_NAMES.index(name.lower()) for name in (match[1], match[2] or match[1]))
        return [(first + offset) % 7 for offset in range((last - first) % 7 + 1)]
    return list({"weekday": range(5), "weekend": range(5, 7)}.get(match[0].lower()[:7], range(7)))


def _claimed(sentence: str) -> dict[int, re.Match[str]]:
    """The hours that a sentence gives for each day, whether it names the days first or the hours."""
    spans = [match for match in re.finditer(_HOURS, sentence, re.IGNORECASE) if len(times_in(match[0])) == 2]
    # The days after "and until 8 PM" have hours of their own, which are not given in full.
    partial = _PARTIAL.search(sentence, spans[-1].end()) if spans else None
    days = list(_DAYS.finditer(sentence, 0, partial.start() if partial else len(sentence)))
    if not spans or not days or _HEDGE.search(sentence):
        return {}
    days_first = days[0].start() < spans[0].start()
    claimed = {}
    for match in days:
        before = [span for span in spans if span.start() < match.start()]
        at = len(before) if days_first else len(before) - 1
        if at == len(spans):
            return {}
        claimed.update(dict.fromkeys(_days_of(match), spans[at]))
    return claimed


def _only_timetable(record: EvidenceIndex) -> tuple[Text | Step, dict[int, tuple[frozenset[int], str]]] | None:
    tables = [(text, table) for text in record.texts[-20:] if (table := _timetable(text.text[:50_000]))]
    return tables[0] if len(tables) == 1 else None


def weigh_week(sentence: str, record: EvidenceIndex) -> tuple[int, int, Ruling] | None:
    """The span of "open seven days a week", if the timetable has fewer days."""
    claim = None if _HEDGE.search(sentence) else _ALL_WEEK.search(sentence)
    found = _only_timetable(record) if claim else None
    # A timetable of nothing but "0:0-0:0" may mean that the place never shuts.
    if not claim or not found or sum(len(hours) > 1 for hours, _ in found[1].values()) in (0, len(_NAMES)):
        return None
    pointer = found[0].pointer(next(iter(found[1].values()))[1])
    return *claim.span(), Ruling("unsupported", "The evidence does not give hours for every day.", pointer)


def weigh(sentence: str, record: EvidenceIndex) -> tuple[int, int, Ruling] | None:
    """The span of hours in a sentence that the timetable contradicts, if there is one."""
    claimed = _claimed(sentence) if "day" in sentence or "daily" in sentence else {}
    if not claimed:
        return None
    if not (found := _only_timetable(record)):
        return None
    text, table = found
    for day, span in claimed.items():
        hours, row = table.get(day, (frozenset(), ""))
        # Exports write "0:0-0:0" for a day whose hours are not known.
        if len(hours) != 1 and hours != times_in(span[0]):
            why = "The evidence does not give these hours for every day named."
            return (
                span.start(),
                span.start() + len(span[0].rstrip(" .")),
                Ruling("contradicted", why, text.pointer(row)),
            )
    return None
