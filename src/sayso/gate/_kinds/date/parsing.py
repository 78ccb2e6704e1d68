"""Read the dates, times and lengths of time in a text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import MONTHS, NUMBER_WORDS, plainly_spaced
from sayso.gate._kinds.date import zones

WORDS = word_lists("date")
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
DIAL, DAY = 12 * 60, 24 * 60

# A month and a day.
Day = tuple[int, int]

_DATES = pattern(
    r"(?ia)(?=[\djfmasond])(?:(?<!\d)(?:(?P<iso>\d{4})[-/.年])?(?P<first>\d\d?)[-/.月](?P<second>\d\d?)(?!\d)"
    r"(?:[-/.](?P<last>\d{4})(?!\d))?"
    rf"|(?:\b(?P<month>{MONTH})\.?\s{{1,2}}(?P<day>\d\d?)(?!\d)(?:st|nd|rd|th)?"
    r"(?:\s?(?:-|–|to|and)\s?(?P<until>\d\d?)\b(?![:.]\d| ?[ap]m))?"
    rf"|(?<!\d)(?:(?P<since>\d\d?)\s?(?:-|–|to|and)\s?)?(?P<day_first>\d\d?)(?:st|nd|rd|th|\.)?[\s-]?"
    rf"(?:of\s)?(?P<month_last>{MONTH})(?![a-z]))(?:,?[\s-](?P<year>(?:1\d|20)\d\d)(?!\d))?)"
)
_TIMES = pattern(
    r"(?i)(?=[\dnm])(?:(?<!\d)(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d|\d(?![ap]m))(?::\d\d(?:\.\d{1,9})?)?"
    r"(?:\s?(?P<half>[ap])\.?m\b)?|\s?(?P<only_half>[ap])\.?m\b|(?=\s?(?:-|–|to)\s?\d\d?(?::\d\d)?\s?[ap]\.?m))"
    r"|\b(?P<word>noon|midnight)\b)"
)
_STAMP = pattern(
    r"(?<!\d)((?:19|20)\d\d-\d\d-\d\d)[T ](\d\d:\d\d)(?::\d\d(?:\.\d{1,9})?)?"
    r"(Z\b| ?\+\d\d(?::?\d\d)?|-\d\d(?::?\d\d)?)?"
)
_UNIX_TIME = pattern(r"(?<![\w.])([12]\d{9})(?:\d{3}){0,3}(?!\d)")
_YEAR = pattern(r"(?<!\d)(?:1\d|20)\d\d")
_COMPACT_DATE = pattern(r"(?<!\d)(20\d\d)([01]\d)([0-3]\d)(?!\d)")
# A date or a time as a record's fields or a Python object, as digits under a key, or as the start of a cron line.
_DATE_FIELDS = pattern(
    r"""month["']?[:=] ?(\d\d?), ?["']?day["']?[:=] ?(\d\d?)|date(?:time)?\(\d{4}, (\d\d?), (\d\d?)"""
)
_TIME_FIELDS = pattern(
    r"""hours?["']?[:=] ?(\d\d?)(?:, ?["']?minutes?["']?[:=] ?(\d\d?))?|[tT]ime["']?[:=] ?["']?(\d\d)(\d\d)(?!\d)"""
    r"|time\((?:\d{4}, \d\d?, \d\d?, )?(\d\d?), (\d\d?)|\dT(\d\d)(\d\d)|(?<!\d)(\d\d?) (\d\d?) [*\d]\d? \*"
)
_COUNT = rf"\d{{1,3}}(?:\.\d\d?)?|\b(?:an?|{'|'.join(NUMBER_WORDS)})(?= |-)"
_UNIT = r"min|h(?:ou)?r|day|night|week|month|year"
# "30 minutes", "3-5 business days", or a key and its value: `"duration": 30`, `"trial_days": 14`.
_LENGTH = pattern(
    rf"(?i)(?<![\d.])(?:(?P<least>\d\d?) ?(?:-|–|to) ?)?(?P<count>{_COUNT})[ -]?(?P<working>business |working )?"
    rf"(?:calendar |more )?(?P<unit>{_UNIT}|h\b)"
    rf"|(?P<key_working>business_)?(?P<key>(?:{_UNIT})(?=(?:ute)?s)|min(?!ute)|duration|\bnet(?=[ _]?\d))(?:ute)?s?"
    r"(?:_[a-z]{1,12})?(?:[\"']?[:=] ?[\"']?|(?<=net)[ _]?)"
    r"(?P<value>\d{1,3}(?:\.\d\d?)?)(?!\d)"
)
_MINUTES = {
    "min": 1,
    "duration": 1,
    "h": 60,
    "hr": 60,
    "hour": 60,
    "day": DAY,
    "night": DAY,
    "net": DAY,
    "week": 7 * DAY,
}
_MONTHS_IN = {"month": 1, "year": 12}
_ZONE_REACH = timedelta(hours=14)
# Sample dates for a time with a zone but no date: winter, the weeks when only some clocks have changed, summer.
SEASONS = (date(2025, 1, 15), date(2025, 3, 20), date(2025, 7, 15))
_DATE_CHARS, _WORKING_WEEK = 36, 5


class WrittenDate(NamedTuple):
    """A date as a text gives it. 3/4 is read both ways, and a range gives both ends."""

    days: frozenset[Day]
    year: int | None
    start: int
    end: int

    @property
    def dates(self) -> list[date]:
        """The calendar dates that it may be, if it has a year."""
        return [found for day in sorted(self.days) if self.year and (found := in_year(self.year, day))]


class Instant(NamedTuple):
    """A time whose zone is known.

    Attributes:
        dated: Its date was given too.
        is_unix: It was given as a Unix time, which says nothing of the reader's zone.
    """

    at: datetime
    text: str
    dated: bool = True
    is_unix: bool = False


class Length(NamedTuple):
    """A length of time, in minutes or in months."""

    minutes: int = 0
    months: int = 0


def in_year(year: int, day: Day) -> date | None:
    """The date, if the calendar has it."""
    try:
        return date(year, *day)
    except ValueError:
        return None


@by_content
def written_dates_in(text: str) -> tuple[WrittenDate, ...]:
    text = plainly_spaced(text)
    found = [WrittenDate(frozenset(_days(match)), _year(match), *match.span()) for match in _DATES.finditer(text)]
    for match in _COMPACT_DATE.finditer(text):
        found.append(WrittenDate(frozenset({(int(match[2]), int(match[3]))}), int(match[1]), *match.span()))
    for match in _DATE_FIELDS.finditer(text) if "month" in text or "date" in text else ():
        day = int(match[1] or match[3]), int(match[2] or match[4])
        found.append(WrittenDate(frozenset({day}), None, *match.span()))
    return tuple(found)


def _days(match: re.Match[str]) -> Iterator[Day]:
    if match["first"]:
        yield int(match["first"]), int(match["second"])
        if not match["iso"]:
            yield int(match["second"]), int(match["first"])
        return
    month = MONTHS.index((match["month"] or match["month_last"])[:3].lower()) + 1
    yield from ((month, int(day)) for day in match.group("day", "until", "since", "day_first") if day)


def _year(match: re.Match[str]) -> int | None:
    year = match["iso"] or match["last"] or match["year"]
    return int(year) if year else None


@by_content
def dates_in(text: str) -> frozenset[Day]:
    return frozenset(day for written in written_dates_in(text) for day in written.days)


def is_clear(written: WrittenDate, text: str) -> bool:
    """Whether it is surely a date. "4.5" and "3-5" may not be."""
    return bool(written.year) or not text[written.start : written.end].replace(".", "").replace("-", "").isdigit()


@by_content
def clear_dates_in(text: str) -> frozenset[Day]:
    """The days that a text surely names."""
    return frozenset(day for written in written_dates_in(text) if is_clear(written, text) for day in written.days)


@by_content
def times_in(text: str) -> frozenset[int]:
    """The times of day that a text may name, in minutes on a 12-hour dial."""
    return frozenset(minutes % DIAL for match in _TIMES.finditer(text) for minutes in _minutes(match))


def minutes_of(time: str) -> frozenset[int]:
    """The minutes after midnight that a time of day may mean."""
    match = _TIMES.search(time)
    return frozenset(_minutes(match) if match else ())


def _minutes(match: re.Match[str]) -> tuple[int, ...]:
    if match["word"]:
        return (DIAL if match["word"].lower() == "noon" else 0,)
    hour, half = int(match["hour"]), match["half"] or match["only_half"]
    on_dial = hour % 12 * 60 + int(match["minute"] or 0)
    if hour > 12:
        return ((hour * 60 + int(match["minute"] or 0)) % DAY,)
    if half:
        return (on_dial + DIAL * (half in "pP"),)
    return on_dial, on_dial + DIAL


@by_content
def _clocks(text: str) -> tuple[frozenset[int], frozenset[int], frozenset[Instant]]:
    """A text's times: as minutes with no zone, as minutes with a zone, and the latter again as instants."""
    plain: set[int] = set()
    zoned: set[int] = set()
    instants: set[Instant] = set()

    def note(minutes: tuple[int, ...], zone: str, days: list[date], written: str) -> None:
        found = zones.named(zone) if zone else ()
        (zoned if found else plain).update(minutes)
        for day, minute, tz in ((day, minute, tz) for tz in found for day in days or SEASONS for minute in minutes):
            at = datetime(day.year, day.month, day.day, tzinfo=tz) + timedelta(minutes=minute)
            instants.add(Instant(at, written, bool(days)))

    def take_stamp(match: re.Match[str]) -> str:
        if re.match(r"\s?[AaPp]\.?[Mm]\b", text[match.end() : match.end() + 6]):
            return match[0]
        minutes = (int(match[2][:2]) * 60 + int(match[2][3:])) % DAY
        zone = (match[3] or "").strip() or zones.name_after(text, match.end())
        if match[0][10] == " " and zone[:1] == "-" and match[0][16] == "-":
            # "2025-03-04 09:00-10:00" is a range.
            return match[0]
        note((minutes,), zone, written_dates_in(match[1])[0].dates, match[0])
        return " "

    rest = _STAMP.sub(take_stamp, text)
    for match in _TIMES.finditer(rest):
        zone = "" if "." in match[0][:3] and not match["half"] else zone_of(rest, match.end())
        near = written_dates_in(rest[max(0, match.start() - _DATE_CHARS) : match.start()]) if zone else ()
        days = [day for written in near for day in written.dates if 1900 < day.year < 2200]
        note(_minutes(match), zone, days[-1:], match[0])
    for fields in _TIME_FIELDS.findall(text):
        hour, minute = next((pair for pair in zip(fields[:8:2], fields[1:8:2], strict=True) if pair[0]), fields[:7:-1])
        on_dial = int(hour) % 12 * 60 + int(minute or 0)
        plain.update((on_dial, on_dial + DIAL))
    return frozenset(plain), frozenset(zoned), frozenset(instants)


_RANGE_END = pattern(r"(?i)\.?\**\s?(?:-|–|—|to|and|until|or)\s?\**\d\d?(?::\d\d)?(?:\s?[ap]\.?m\b)?")


def zone_of(text: str, end: int) -> str:
    """The name of the zone of the time that ends at an offset. In a range, it follows the second time."""
    rest = _RANGE_END.match(text, end)
    return zones.name_after(text, end) or (zones.name_after(text, rest.end()) if rest else "")


def plain_times_in(text: str) -> frozenset[int]:
    return _clocks(text)[0]


def zoned_times_in(text: str) -> frozenset[int]:
    """The minutes after midnight of the times that have a zone, as they are written."""
    return _clocks(text)[1]


@by_content
def unix_times_in(text: str) -> frozenset[Instant]:
    """Each number that may be a Unix time, in seconds or a finer unit."""
    return frozenset(
        Instant(datetime.fromtimestamp(int(seconds), UTC), seconds, is_unix=True)
        for seconds in _UNIX_TIME.findall(text)
    )


def instants_in(text: str) -> frozenset[Instant]:
    """The times whose zone is known."""
    return _clocks(text)[2] | unix_times_in(text)


def dates_in_any_zone(at: datetime) -> set[date]:
    """The dates on which an instant falls, across all time zones."""
    return {(at + shift).date() for shift in (-_ZONE_REACH, timedelta(), _ZONE_REACH)}


def years_in(text: str) -> set[float]:
    return set(map(float, _YEAR.findall(text)))


def unix_years_in(text: str) -> set[float]:
    return {day.year for instant in unix_times_in(text) for day in dates_in_any_zone(instant.at)}


@by_content
def lengths_in(text: str) -> frozenset[tuple[Length, ...]]:
    """Each length of time in a text, as its possible values: "3-5 days" has three."""
    return frozenset(map(_lengths, _LENGTH.finditer(text)))


def _lengths(match: re.Match[str]) -> tuple[Length, ...]:
    unit, written = (match["unit"] or match["key"]).casefold(), (match["count"] or match["value"]).lower()
    count = float(written) if written[0].isdigit() else NUMBER_WORDS.get(written, 1)
    if unit in _MONTHS_IN:
        return (Length(months=round(count * _MONTHS_IN[unit])),)
    size, least = _MINUTES.get(unit, 1), int(match["least"] or count)
    if size < DAY:
        return Length(round(count * size)), Length(round(float(match["least"] or count) * size))
    low, high = round(min(least, count) * size / DAY), round(count * size / DAY)
    if match["working"] or match["key_working"]:
        # Working days may span weekends and a holiday.
        high += 2 * (high // _WORKING_WEEK + 1) + 1
    return tuple(Length(days * DAY) for days in range(low, high + 1))
