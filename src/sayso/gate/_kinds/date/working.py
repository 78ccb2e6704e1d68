"""Whether a date that the evidence does not state can be worked out from one that it does."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, timedelta

from sayso.gate._cache import lazy, pattern
from sayso.gate._kinds.date import reading
from sayso.gate._kinds.date.find import Moment
from sayso.gate._kinds.date.reading import DAY, WEEKDAYS, Day, Length, clear_dates_in, in_year
from sayso.gate._kinds.date.setting import Setting

DAYS_AHEAD = {
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
    "yesterday": -1,
    "day after tomorrow": 2,
    "day before yesterday": -2,
}

_NAMED_DAY = pattern(rf"\b(?:day after tomorrow|day before yesterday|tomorrow|yesterday|{'|'.join(WEEKDAYS)})")
_SOME_WEEK = pattern(r"\b(?:weekend|(?:next|last|this|coming|past|following|previous|the) week)\b")
_SOME_MONTH = pattern(r"\b(?:(?:next|last|this|past|previous|the) (?:month|quarter|year)|q[1-4]|end of \w{3,9})\b")
_NEXT_DAY = pattern(
    r"\b(?:(?:next|following|previous)[ -](?:business |working )?(?:day|morning)"
    r"|(?:day|night) (?:before|after)|overnight)"
)
_REPEATED = pattern(
    r"(week|month|year|annual|quarter)ly|(?:every |each |per |interval\W{1,4}|/)(week|month|year)|(annual)"
)
_SPAN = pattern(
    r"(\d{4}-\d\d-\d\d)[^\n{}]{0,30}?(?:\bto\b|through|until|–|end|out|max)[^\n{}\d]{0,16}(\d{4}-\d\d-\d\d)"
)
_FORTNIGHT, _LONGEST_SPAN, _WEEK = range(-13, 15), 31, 7
_LEAP_AND_COMMON_YEAR = (2024, 2026)
_REPEATS = {
    "week": [Length(weeks * _WEEK * DAY) for weeks in range(1, 5)],
    "month": [Length(months=months) for months in range(1, 4)],
    "quarter": [Length(months=3)],
}
_RESULT_CHARS = 4000


class Working:
    """Works out the dates of one draft."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._search = setting, setting.search

    def by_length(self, moment: Moment, days: Iterable[Day]) -> bool:
        """Whether a date lies a stated length of time from one of the evidence."""
        said = {length for some in reading.lengths_in(moment.sentence) for length in some}
        lengths = {*self._setting.lengths, *said}
        if _NEXT_DAY.search(moment.sentence.lower()):
            lengths.add(Length(DAY))
        return any(self._is_known(start) for day in _dates(days) for one in lengths for start in _starts(day, one))

    def by_repeating(self, moment: Moment, days: Iterable[Day]) -> bool:
        """Whether a date is a later or an earlier one of something weekly or monthly."""
        units = map("".join, _REPEATED.findall(f"{self._near}\n{moment.sentence.lower()}"))
        lengths = {length for unit in units for length in _REPEATS.get(unit, ())}
        return any(self._is_known(start) for day in _dates(days) for one in lengths for start in _starts(day, one))

    def is_yearly(self, moment: Moment) -> bool:
        """Whether the same day of another year may be meant."""
        units = set(map("".join, _REPEATED.findall(f"{self._near}\n{moment.sentence.lower()}")))
        said = {length for some in reading.lengths_in(moment.sentence) for length in some}
        is_long = any(length.months >= 12 or length.minutes >= 365 * DAY for length in (*self._setting.lengths, *said))
        return is_long or bool(units & {"year", "annual"} or moment.words & {"birthday", "anniversary", "turns"})

    def by_name(self, moment: Moment, days: frozenset[Day]) -> bool:
        """Whether words such as "tomorrow" or "next week" lead to a date."""
        setting, sentence = self._setting, moment.sentence.lower()
        names = set(_NAMED_DAY.findall(self._near))
        # A date's own weekday does not vouch for it against a result that gives another.
        names |= {name for name in _NAMED_DAY.findall(sentence) if name in DAYS_AHEAD or not setting.dated}
        words = f"{self._near}\n{sentence}"
        offsets = set(_FORTNIGHT) if _SOME_WEEK.search(words) else set()
        offsets |= {DAYS_AHEAD[name] for name in names if name in DAYS_AHEAD}
        if _SOME_MONTH.search(words) and any(1 in (day.day, (day + timedelta(1)).day) for day in _dates(days)):
            return True
        if setting.today:
            near = (day for ahead in _FORTNIGHT for day in setting.from_today(ahead))
            named = [day for day in near if WEEKDAYS[day.weekday()] in names]
            named += [day for ahead in offsets for day in setting.from_today(ahead)]
            return any((day.month, day.day) in days for day in named)
        if names and setting.evidence.steps and not self._search.index(clear_dates_in).everything():
            # The model may know today's date from a prompt that is not in the evidence.
            return True
        offsets |= set(_FORTNIGHT) if names.intersection(WEEKDAYS) else set()
        return any(self._is_known(day - timedelta(ahead)) for day in _dates(days) for ahead in offsets)

    def is_in_span(self, days: Iterable[Day]) -> bool:
        """Whether a date lies in a short period that a result gives, or that a call asked about."""
        return not self._spanned.isdisjoint(days)

    @lazy
    def _spanned(self) -> set[Day]:
        steps = self._setting.evidence.this_turn()
        texts = [step.arguments for step in steps] + [body for _, body in self._setting.results]
        days: set[Day] = set()
        for ends in {ends for text in texts for ends in _SPAN.findall(text[:_RESULT_CHARS])}:
            dates = [day for end in ends for written in reading.written_in(end) for day in written.dates]
            length = (dates[-1] - dates[0]).days if dates else 0
            inside = (dates[0] + timedelta(ahead) for ahead in range(length if length <= _LONGEST_SPAN else 0))
            days.update((day.month, day.day) for day in inside)
        return days

    @lazy
    def _near(self) -> str:
        """The user's latest words, and the start of each result."""
        return "\n".join([self._setting.asked, *(body[:_RESULT_CHARS] for _, body in self._setting.results)]).lower()

    def _is_known(self, day: date) -> bool:
        key = (day.month, day.day)
        return self._search.index(clear_dates_in).get(key) is not None or key in self._setting.events_on


def _dates(days: Iterable[Day]) -> list[date]:
    return [found for day in days for year in _LEAP_AND_COMMON_YEAR if (found := in_year(year, day))]


def _starts(day: date, length: Length) -> list[date]:
    """The dates from which a length leads to a day. A period may count both its ends."""
    if not length.months:
        days = length.minutes // DAY
        return [day + timedelta(shift) for shift in (days, -days, 1 - days) if days and shift]
    found = []
    for end, months in ((day, length.months), (day, -length.months), (day + timedelta(1), -length.months)):
        years, month = divmod(end.month - 1 + months, 12)
        found.append(in_year(end.year + years, (month + 1, end.day)))
    return list(filter(None, found))
