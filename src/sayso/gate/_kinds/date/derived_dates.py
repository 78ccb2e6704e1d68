"""Whether a date that the evidence does not state can be worked out from one that it does."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, timedelta

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import WEEKDAYS
from sayso.gate._kinds.date import parsing
from sayso.gate._kinds.date.date_context import DateContext
from sayso.gate._kinds.date.find import Moment
from sayso.gate._kinds.date.parsing import DAY, Day, Length, clear_dates_in, in_year, years_in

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
    r"\b(?:(?:next|following|previous)[ -](business |working )?(?:day|morning)"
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
_HOLIDAYS = parsing.WORDS.table("holidays")
_RESULT_CHARS, _NEAR_CHARS = 4000, 20_000


class DerivedDates:
    def __init__(self, context: DateContext) -> None:
        self._context, self._search = context, context.search

    def by_length(self, moment: Moment, days: Iterable[Day]) -> bool:
        """Whether a date lies a stated length of time from one of the evidence."""
        lengths = self._lengths(moment)
        if next_day := _NEXT_DAY.search(moment.sentence.lower()) or _NEXT_DAY.search(self._near):
            lengths.update(Length(ahead * DAY) for ahead in ((1, 2, 3) if next_day[1] else (1,)))
        return self._leads_to(days, lengths)

    def by_repeating(self, moment: Moment, days: Iterable[Day]) -> bool:
        """Whether a date is a later or an earlier one of something weekly or monthly."""
        return self._leads_to(days, {length for unit in self._repeats(moment) for length in _REPEATS.get(unit, ())})

    def is_yearly(self, moment: Moment, year: int) -> bool:
        """Whether a year lies a stated length from one of the evidence, or the day comes every year."""
        if self._repeats(moment) & {"year", "annual"} or moment.words & {"birthday", "anniversary", "turns"}:
            return True
        gaps = {one.months // 12 + one.minutes // (365 * DAY) for one in self._lengths(moment)} - {0}
        return any(self._search.index(years_in).get(year + sign * gap) for gap in gaps for sign in (1, -1))

    def _lengths(self, moment: Moment) -> set[Length]:
        return set(self._context.lengths).union(*parsing.lengths_in(moment.sentence))

    def _repeats(self, moment: Moment) -> frozenset[str]:
        return _repeats_in(self._near) | _repeats_in(moment.sentence.lower())

    def _leads_to(self, days: Iterable[Day], lengths: Iterable[Length]) -> bool:
        return any(self._is_known(start) for one in lengths for day in _dates(days) for start in _starts(day, one))

    def by_name(self, moment: Moment, days: frozenset[Day]) -> bool:
        """Whether words such as "tomorrow" or "next week" lead to a date."""
        context, sentence = self._context, moment.sentence.lower()
        names = set(_NAMED_DAY.findall(self._near))
        # If the results give dates, a weekday in the sentence itself does not justify a different one.
        names |= {name for name in _NAMED_DAY.findall(sentence) if name in DAYS_AHEAD or not context.dated}
        words = self._near if context.dated else f"{self._near}\n{sentence}"
        offsets = set(_FORTNIGHT) if _SOME_WEEK.search(words) else set()
        offsets |= {DAYS_AHEAD[name] for name in names if name in DAYS_AHEAD}
        if _SOME_MONTH.search(f"{self._near}\n{sentence}") and any(
            1 in (day.day, (day + timedelta(1)).day) for day in _dates(days)
        ):
            return True
        if context.today:
            near = (day for ahead in _FORTNIGHT for day in context.from_today(ahead))
            named = [day for day in near if WEEKDAYS[day.weekday()] in names]
            named += [day for ahead in offsets for day in context.from_today(ahead)]
            return any((day.month, day.day) in days for day in named)
        if names and context.evidence.steps and not self._search.index(clear_dates_in).everything():
            # The model may know today's date from a prompt that is not in the evidence.
            return True
        offsets |= set(_FORTNIGHT) if names.intersection(WEEKDAYS) else set()
        return any(self._is_known(day - timedelta(ahead)) for day in _dates(days) for ahead in offsets)

    def is_holiday(self, moment: Moment, days: Iterable[Day]) -> bool:
        """Whether a date is that of a holiday which the sentence, the user or a result names."""
        words = f"{self._near}\n{moment.sentence.lower()}"
        return any(
            name.replace("_", " ") in words for month, day in days for name in _HOLIDAYS.get(f"{month}-{day}", ())
        )

    def is_in_span(self, days: Iterable[Day]) -> bool:
        """Whether a date lies in a short period that a result gives, or that a call asked about."""
        return not self._spanned.isdisjoint(days)

    @lazy
    def _spanned(self) -> set[Day]:
        steps = self._context.evidence.this_turn()
        texts = [step.arguments for step in steps] + [body for _, body in self._context.results]
        days: set[Day] = set()
        for ends in {ends for text in texts for ends in _SPAN.findall(text[:_RESULT_CHARS])}:
            dates = [day for end in ends for written in parsing.written_dates_in(end) for day in written.dates]
            length = (dates[-1] - dates[0]).days if dates else 0
            inside = (dates[0] + timedelta(ahead) for ahead in range(length if length <= _LONGEST_SPAN else 0))
            days.update((day.month, day.day) for day in inside)
        return days

    @lazy
    def _near(self) -> str:
        """The user's latest words, and the start of each result."""
        starts = (body[:_RESULT_CHARS] for _, body in self._context.results)
        return "\n".join([self._context.user_text, *starts])[:_NEAR_CHARS].lower()

    def _is_known(self, day: date) -> bool:
        key = (day.month, day.day)
        return self._search.index(clear_dates_in).get(key) is not None or key in self._context.events_on


@by_content
def _repeats_in(text: str) -> frozenset[str]:
    return frozenset(map("".join, _REPEATED.findall(text)))


def _dates(days: Iterable[Day]) -> list[date]:
    return [found for day in days for year in _LEAP_AND_COMMON_YEAR if (found := in_year(year, day))]


def _starts(day: date, length: Length) -> list[date]:
    """The dates that are this length before or after a day. A period may count both its ends."""
    if not length.months:
        days = length.minutes // DAY
        return [day + timedelta(shift) for shift in (days, -days, 1 - days) if days and shift]
    found = []
    for end, months in ((day, length.months), (day, -length.months), (day + timedelta(1), -length.months)):
        years, month = divmod(end.month - 1 + months, 12)
        found.append(in_year(end.year + years, (month + 1, end.day)))
    return list(filter(None, found))
