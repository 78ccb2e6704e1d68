"""Weigh dates and times of day."""

from __future__ import annotations

from sayso.gate._cache import by_content, pattern
from sayso.gate._kinds.figure.search import EvidenceSearch
from sayso.gate._kinds.figure.statement import MONTH, Figure
from sayso.gate._verdict import Ruling

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATES = pattern(
    rf"(?i)(?<!\d)(?:\d{{4}}[-/.])?(\d\d?)[-/.](\d\d?)(?!\d)|\b({MONTH})\.?\s(\d\d?)(?!\d)(?:\w{{0,2}}\s?(?:-|–|to|and)\s?(\d\d?)\b)?"
    rf"|(?<!\d)(\d\d?)(?:st|nd|rd|th)?[\s-](?:of\s)?({MONTH})\b"
)
_TIMES = pattern(
    r"(?i)(?<![\d:])(\d\d?)(?:[:.h](\d\d?)(?::\d\d)?\s?([ap])?|\s?([ap])\.?m\b|(?=\s?(?:-|–|to)\s?\d\d?\s?[ap]\.?m))|\b(noon|midnight)\b"
)
_RELATIVE_DAY = pattern(
    r"(?i)\b(?:arriv\w+|today|tomorrow|yesterday|next|last|days?|weeks?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)


@by_content
def dates_in(text: str) -> frozenset[tuple[int, int]]:
    """The days that a text may name, as month and day. 3/4 is read both ways."""
    days = set()
    for first, second, month, day, until, day_first, month_last in _DATES.findall(text):
        if first:
            days |= {(int(first), int(second)), (int(second), int(first))}
        else:
            number = _MONTHS.index((month or month_last)[:3].casefold()) + 1
            days |= {(number, int(day or day_first)), (number, int(until or day or day_first))}
    return frozenset(days)


@by_content
def times_in(text: str) -> frozenset[int]:
    """The times of day that a text may name, in minutes on a 12-hour dial."""
    return frozenset(
        0 if word else int(hour) % 12 * 60 + int(minute or 0) for hour, minute, _, _, word in _TIMES.findall(text)
    )


def weigh_date(figure: Figure, search: EvidenceSearch) -> Ruling | None:
    """The ruling on a day of the year."""
    text = figure.text
    days = [(int(text[5:7]), int(text[8:10]))] if text[4:5] == "-" else dates_in(text)
    for day in days:
        if holder := search.index(dates_in).get(day):
            return search.supported(holder, text)
    # A day may have been worked out from another.
    if not days or _RELATIVE_DAY.search(figure.sentence):
        return None
    return search.missing("This date is not in the evidence.")


def weigh_time(figure: Figure, search: EvidenceSearch) -> Ruling | None:
    """The ruling on a time of day."""
    times = times_in(figure.text)
    for time in times:
        if holder := search.index(times_in).get(time):
            return search.supported(holder, figure.text)
    return search.missing("This time is not in the evidence.") if times else None
