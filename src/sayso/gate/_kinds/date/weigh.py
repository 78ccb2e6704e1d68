"""Weigh dates and times of day."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta

from sayso.gate._cache import by_content, pattern
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._kinds.date.find import MONTH, WORDS, Moment
from sayso.gate._kinds.figure.search import DESCRIBED, REACH_CHARS, EvidenceSearch
from sayso.gate._verdict import Ruling

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATES = pattern(
    rf"(?i)(?=[\djfmasond])(?:(?<!\d)(?:\d{{4}}[-/.])?(\d\d?)[-/.](\d\d?)(?!\d)|\b({MONTH})\.?\s(\d\d?)(?!\d)(?:\w{{0,2}}\s?(?:-|–|to"
    rf"|and)\s?(\d\d?)\b)?"
    rf"|(?<!\d)(\d\d?)(?:st|nd|rd|th)?[\s-](?:of\s)?({MONTH})\b)"
)
_TIMES = pattern(
    r"(?i)(?=[\dnm])(?:(?<!\d)(\d\d?)(?:[:.h](\d\d|\d(?![ap]m))(?::\d\d)?(?:\s?[ap]\.?m\b)?|\s?[ap]\.?m\b|(?=\s?(?:-|–"
    r"|to)\s?\d\d?\s?[ap]\.?m))|\b(noon|midnight)\b)"
)
_RELATIVE_DAY = pattern(
    r"(?i)\b(?:arriv\w+|today|tomorrow|yesterday|next|last|days?|weeks?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_DAY_WORD = pattern(
    r"\b(?:tomorrow|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend|(?:next|last|this) week)\b"
)
_UNIX_TIME = pattern(r"(?<![\w.])([12]\d{9})(?:\d{3})?(?!\d)")
_COMPACT_DATE = pattern(r"(?<!\d)20\d\d([01]\d)([0-3]\d)(?!\d)")
# A date or a time as a record's fields, as four digits under a key, or as the start of a cron line.
_DATE_FIELDS = pattern(r"""month["']?[:=] ?(\d\d?), ?["']?day["']?[:=] ?(\d\d?)""")
_TIME_FIELDS = pattern(
    r"""hours?["']?[:=] ?(\d\d?)(?:, ?["']?minutes?["']?[:=] ?(\d\d?))?|[tT]ime["']?[:=] ?["']?(\d\d)(\d\d)(?!\d)"""
    r"|(?<!\d)(\d\d?) (\d\d?) [*\d]\d? \*"
)
_ZONE = pattern(rf"[\s.*(]{{1,4}}((?:{'|'.join(WORDS['zones'])})\b|(?:\w{{1,12}} ){{1,2}}time\b)")
_PLACE_ZONE = pattern(r"\b(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Z]")
# "30 minutes", or a key and its value: `"duration": 30`, `"trial_days": 14`.
_LENGTH = pattern(
    r"(?i)(?<![\d.])(\d{1,3}(?:\.\d\d?)?)[ -]?(min|h(?:ou)?r|h\b|day|night|week)"
    r"|(min|hour|day|night|week|duration)(?:ute)?s?(?:_[a-z]{1,12})?[\"']?[:=] ?[\"']?(\d{1,3}(?:\.\d\d?)?)(?!\d)"
)

_DIAL, _DAY = 12 * 60, 24 * 60
_MINUTES = {"min": 1, "duration": 1, "h": 60, "hr": 60, "hour": 60, "day": _DAY, "night": _DAY, "week": 7 * _DAY}
# Time zones lie a whole number of half hours apart, and up to 14 hours from UTC.
_ZONE_STEP, _ZONE_SECONDS = 30, 14 * 3600
_NAMED_DAYS = {"tomorrow": [1], "yesterday": [-1]}
_FORTNIGHT = range(-13, 14)
_LEAP_AND_COMMON_YEAR = (2024, 2026)
_MAX_LENGTHS, _REQUEST_CHARS = 12, 4000


@by_content
def dates_in(text: str) -> frozenset[tuple[int, int]]:
    """The days that a text may name, as month and day. 3/4 is read both ways."""
    days = {(int(month), int(day)) for month, day in _COMPACT_DATE.findall(text) + _DATE_FIELDS.findall(text)}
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
        0 if word else int(hour) % 12 * 60 + int(minute or 0) for hour, minute, word in _TIMES.findall(text)
    )


def _times_in_fields(text: str) -> set[int]:
    return {
        int(hour or digits_hour or cron_hour) % 12 * 60 + int(minute or digits_minute or cron_minute or 0)
        for hour, minute, digits_hour, digits_minute, cron_minute, cron_hour in _TIME_FIELDS.findall(text)
    }


@by_content
def _instants_in(text: str) -> frozenset[datetime]:
    """Each number that may be a Unix time, in UTC and at either end of the time zones."""
    shifts = (-_ZONE_SECONDS, 0, _ZONE_SECONDS)
    return frozenset(
        datetime.fromtimestamp(int(at) + shift, UTC) for at in _UNIX_TIME.findall(text) for shift in shifts
    )


def unix_years_in(text: str) -> set[float]:
    """The years of the Unix times in a text."""
    return {instant.year for instant in _instants_in(text)}


def _unix_days_in(text: str) -> set[tuple[int, int]]:
    return {(instant.month, instant.day) for instant in _instants_in(text)}


def _unix_minutes_in(text: str) -> set[int]:
    return {instant.minute % _ZONE_STEP for instant in _instants_in(text)}


@by_content
def _lengths_in(text: str) -> frozenset[int]:
    """The lengths of time that a text gives, in minutes."""
    return frozenset(
        round(float(before or after) * _MINUTES[(unit or key).lower()])
        for before, unit, key, after in _LENGTH.findall(text)
    )


class MomentWeigher:
    """Weighs the dates and times of one draft."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._search = EvidenceSearch(evidence)

    def weigh(self, moment: Moment) -> Ruling | None:
        """The ruling on a date or a time, or None if it need not come from this run."""
        search = self._search
        if not search.looked_up or search.is_coding_run:
            return None
        ruling = weigh_date(moment, search) if moment.is_date else weigh_time(moment, search)
        if moment.year and (not ruling or ruling.support == "supported"):
            years = (moment.year,) if ruling else range(moment.year - 1, moment.year + 2)
            if not any(search.index(parse).get(year) for year in years for parse in (_years_in, unix_years_in)):
                ruling = search.missing("This year is not in the evidence.")
        return None if ruling and ruling.support != "supported" and self._needs_no_evidence(moment) else ruling

    def _needs_no_evidence(self, moment: Moment) -> bool:
        from sayso.gate._kinds.date.durations import is_on_a_clock

        evidence = self._search.evidence
        if not moment.rest:
            longer = re.compile(rf"(?<!\d){re.escape(moment.text)}\d")
            if any(longer.search(text.text) for text in evidence.within(REACH_CHARS, 0)):
                return True
        is_general = not (moment.is_date or evidence.sources) and bool(moment.words & WORDS["general"])
        return is_general or is_on_a_clock(moment.text, self._search)


def _years_in(text: str) -> set[float]:
    return set(map(float, re.findall(r"(?<!\d)(?:1\d|20)\d\d", text)))


def weigh_date(moment: Moment, search: EvidenceSearch) -> Ruling | None:
    """The ruling on a day of the year."""
    text = moment.text
    days = frozenset({(int(text[5:7]), int(text[8:10]))}) if text[4:5] == "-" else dates_in(text)
    for day in days:
        if holder := search.index(dates_in).get(day):
            return search.supported(holder, text)
    if days & dates_in(search.described):
        return DESCRIBED
    if any(map(search.index(_unix_days_in).get, days)):
        return Ruling("supported", "It follows from a Unix time in the evidence.")
    if _RELATIVE_DAY.search(moment.sentence) or days & dates_in(search.sent):
        return None
    if any(map(search.index(dates_in).get, _moved(days, _day_offsets(moment, search)))):
        return None
    return search.missing("This date is not in the evidence.")


def _day_offsets(moment: Moment, search: EvidenceSearch) -> set[int]:
    """How many days a date may lie after one of the evidence: by a period, the user's words, or a time zone."""
    offsets = {sign * (length // _DAY) for length in _lengths(search) for sign in (1, -1)}
    request = next((text.text for text in reversed(search.evidence.said) if text.kind == "user"), "")
    for word in _DAY_WORD.findall(request[-_REQUEST_CHARS:].lower()):
        offsets.update(_NAMED_DAYS.get(word, _FORTNIGHT))
    if any(_is_new_zone(moment.sentence, time.end(), search) for time in _TIMES.finditer(moment.sentence)):
        offsets.update((-1, 1))
    return offsets


def _moved(days: Iterable[tuple[int, int]], offsets: set[int]) -> Iterator[tuple[int, int]]:
    """The days from which one of the offsets leads to one of these."""
    for month, day in days:
        for year in _LEAP_AND_COMMON_YEAR if 1 <= month <= len(_MONTHS) else ():
            for offset in offsets:
                start = date(year, month, 1) + timedelta(day - 1 - offset)
                yield start.month, start.day


def weigh_time(moment: Moment, search: EvidenceSearch) -> Ruling | None:
    """The ruling on a time of day."""
    times = times_in(moment.text)
    for time in times:
        if holder := search.index(times_in).get(time) or search.index(_times_in_fields).get(time):
            return search.supported(holder, moment.text)
    if times & times_in(search.described):
        return DESCRIBED
    if times & times_in(search.sent):
        return None
    if any(_is_start_or_end(time, search) or _is_in_other_zone(time, moment, search) for time in times):
        return None
    return search.missing("This time is not in the evidence.")


def _is_start_or_end(time: int, search: EvidenceSearch) -> bool:
    """Whether a time lies a given duration from one of the evidence. Sources are retold, and not worked on."""
    lengths = [length for length in _lengths(search) if length < _DAY] if search.evidence.steps else []
    return any(search.index(times_in).get((time + sign * length) % _DIAL) for length in lengths for sign in (1, -1))


def _is_in_other_zone(time: int, moment: Moment, search: EvidenceSearch) -> bool:
    minute = time % _ZONE_STEP
    if search.index(_unix_minutes_in).get(minute):
        return True
    if _is_new_zone(moment.rest, 0, search) or search.index(_PLACE_ZONE.findall).everything():
        return any(map(search.index(times_in).get, range(minute, _DIAL, _ZONE_STEP)))
    return False


def _is_new_zone(text: str, offset: int, search: EvidenceSearch) -> bool:
    """Whether a time zone is named at an offset, and it is not one in which the evidence gives times."""
    zone = _ZONE.match(text, offset)
    return zone is not None and not search.index(_zones_in).get(zone[1])


def _zones_in(text: str) -> list[str]:
    return [zone[1] for time in _TIMES.finditer(text) if (zone := _ZONE.match(text, time.end()))]


def _lengths(search: EvidenceSearch) -> Iterable[int]:
    """The lengths of time in the evidence, unless there are so many that they would lead anywhere."""
    lengths = search.index(_lengths_in).everything()
    return lengths if len(lengths) <= _MAX_LENGTHS else ()
