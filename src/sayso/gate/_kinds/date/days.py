"""Weigh a date, or a named day such as "tomorrow"."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, date, tzinfo
from functools import cache

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import SHORT_WEEKDAYS, WEEKDAYS, stems_of
from sayso.gate._evidence.results import line_at
from sayso.gate._evidence.search import DESCRIBED
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.date import parsing, zones
from sayso.gate._kinds.date.date_context import DateContext
from sayso.gate._kinds.date.derived_dates import DAYS_AHEAD, DerivedDates
from sayso.gate._kinds.date.events import EventDate
from sayso.gate._kinds.date.find import Moment
from sayso.gate._kinds.date.parsing import Day, Instant, WrittenDate, dates_in, in_year, written_dates_in
from sayso.gate._kinds.date.time_of_day import Clocks
from sayso.gate._verdict import Pointer, Ruling

_WEEKDAY = pattern(r"(?ai)\b(mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day|s|rs?)?\b")
_ASIDE = pattern(r"(?i)\b(?:originally|previously|initially|was|were|had|you (?:said|mentioned|asked|wanted))\b")
_WEEKDAY_CHARS, _WEEK, _EARLIER_STEPS = 28, 7, 30
# Dates without a telling key are taken as an event's only if the results have at most this many.
_FEW = 2
# If an event has more dates than this, a sentence is compared with none of them.
_MANY = 50

_Place = tuple[EventDate, Text | Step, str]


class DayWeigher:
    def __init__(self, context: DateContext, clocks: Clocks) -> None:
        self._context, self._search, self._clocks = context, context.search, clocks
        self._derived = DerivedDates(context)
        self._given_for, self._is_in_results = cache(self._find_given_for), cache(self._find_in_results)
        self._local_days, self._days_in = cache(self._find_local_days), cache(self._find_days_in)

    def weigh_date(self, moment: Moment) -> Ruling | None:
        written = next(iter(written_dates_in(moment.text)), None)
        if written is None:
            return None
        ruling = self._weigh_day(moment, written.days)
        if ruling and ruling.support != "supported":
            return ruling
        return self._wrong_year(moment, written, ruling) or self._wrong_name(moment, written) or ruling

    def _weigh_day(self, moment: Moment, days: frozenset[Day]) -> Ruling | None:
        search, derived = self._search, self._derived
        for day in sorted(days):
            if holder := search.index(dates_in).get(day):
                spellings = (moment.text, f"-{day[0]:02}-{day[1]:02}")
                objection = self._wrong_in_zone(moment, days) or self._of_other_event(moment, days)
                return objection or search.supported(holder, *spellings)
        if days & dates_in(search.tool_descriptions):
            return DESCRIBED
        if instant := self._falls_on(days, moment.zone):
            ruling = Ruling("supported", "It follows from a time in the evidence.", self._clocks.pointer(instant))
            return self._of_other_event(moment, days) or ruling
        if derived.by_length(moment, days) or derived.is_holiday(moment, days):
            return None
        given = self._given_for(moment.event, moment.subject)
        if not any(dated.event for dated, _, _ in given):
            is_asked = bool(days & dates_in(search.call_arguments)) or derived.is_in_span(days)
            if is_asked or derived.by_repeating(moment, days) or (not given and derived.by_name(moment, days)):
                return None
        elif derived.by_repeating(moment, days) and "next" in moment.words and not self._is_ahead(given):
            return None
        ruling = search.missing("This date is not in the evidence.")
        return _contradiction(given) if given and ruling.support == "unsupported" else ruling

    def _falls_on(self, days: frozenset[Day], zone: str) -> Instant | None:
        """An instant of the evidence that falls on one of these days."""
        tables = [self._local_days(zone)]
        if not zone and self._context.instants:
            tables += map(self._days_in, self._context.draft_zones())
        return next((table[day] for table in tables for day in sorted(days) if day in table), None)

    def _find_days_in(self, zone: tzinfo) -> dict[Day, Instant]:
        local = ((one.at.astimezone(zone), one) for one in self._context.instants if one.dated)
        return {(at.month, at.day): one for at, one in local}

    def _is_ahead(self, given: list[_Place]) -> bool:
        today = max(self._context.today, default=date.min)
        return any(day >= today for dated, _, _ in given for day in dated.dates)

    def _find_local_days(self, zone: str) -> dict[Day, Instant]:
        """The days on which the instants of the evidence fall, in a zone or else in the reader's."""
        context, named = self._context, zones.named(zone) if zone else ()
        among: Iterable[tzinfo] = named or (UTC, *context.zones)
        found = {}
        for instant in filter(lambda instant: instant.dated, context.instants):
            is_open = not named and (zone or context.may_be_anywhere or (instant.is_unix and not context.named_zones))
            dates = (
                parsing.dates_in_any_zone(instant.at) if is_open else {instant.at.astimezone(tz).date() for tz in among}
            )
            found.update(dict.fromkeys(((day.month, day.day) for day in dates), instant))
        return found

    def _wrong_in_zone(self, moment: Moment, days: frozenset[Day]) -> Ruling | None:
        """A finding if a time was converted to another zone, but its date was not."""
        named = zones.named(moment.zone) if moment.zone else ()
        if not named or any(map(self._local_days(moment.zone).get, days)):
            return None
        instants = self._clocks.showing(moment.minutes, named)
        for instant, zone in instants[:1] if all(one.dated for one, _ in instants) else ():
            if (instant.at.month, instant.at.day) in days:
                why = f"In that zone ({moment.zone}), {instant.text} is on {instant.at.astimezone(zone).date()}."
                return Ruling("contradicted", why, self._clocks.pointer(instant))
        return None

    def _find_given_for(self, event: frozenset[str], subject: str) -> list[_Place]:
        """The dates that this turn's results give for an event, in the results that mention its subject."""
        if not event:
            return []
        about = {text for text, body in self._context.results if not subject or subject in _stems_in(text, body)}
        dated = [place for place in self._context.dated if place[1] in about]
        if keyed := [place for place in dated if place[0].event & event]:
            return keyed if len(keyed) <= _MANY else []
        steps = [place for place in dated if isinstance(place[1], Step) and place[0].dates]
        others = [place for place in steps if self._context.today.isdisjoint(place[0].dates) or place[0].event]
        is_plain = "start" in event and not any(place[0].event for place in others)
        return others if is_plain and len({place[0].dates for place in others}) <= _FEW and len(others) <= _MANY else []

    def _of_other_event(self, moment: Moment, days: frozenset[Day]) -> Ruling | None:
        """A finding if the evidence has the date for something else, and gives this event another date."""
        given = self._given_for(moment.event, moment.subject)
        # Prose uses the same words for many events, so only a tool's result can contradict.
        if not any(dated.event and isinstance(holder, Step) for dated, holder, _ in given):
            return None
        events = [event for day in days for event in self._context.events_on.get(day, ())]
        if any(not event or event & moment.event for event in events) or self._is_local_day_of(given, days):
            return None
        if not events and (not self._known_days.isdisjoint(days) or _ASIDE.search(moment.sentence)):
            return None
        return None if self._derived.by_length(moment, days) else _contradiction(given)

    def _is_local_day_of(self, given: list[_Place], days: frozenset[Day]) -> bool:
        local = filter(None, map(self._local_days("local").get, days))
        return any((one.at.month, one.at.day) in dated.days for one in local for dated, _, _ in given)

    @lazy
    def _known_days(self) -> set[Day]:
        """The days of the system prompt and of earlier results, other than today."""
        evidence = self._context.evidence
        texts = [step.text for step in evidence.steps[-_EARLIER_STEPS:] if step.turn < evidence.turn]
        texts += [text.text for text in evidence.prompts if text.kind == "system"]
        return {day for text in texts for day in dates_in(text)} - {(day.month, day.day) for day in self._context.today}

    def _wrong_year(self, moment: Moment, written: WrittenDate, ruling: Ruling | None) -> Ruling | None:
        if not written.year:
            return None
        years = {year for day in written.days for year in self._years.get(day, set())}
        if written.year in years or self._derived.is_yearly(moment, written.year):
            return None
        if ruling and years and None not in years:
            why = f"The evidence gives this day in {min(filter(None, years))}, and not in that year."
            return self._search.missing(why)
        near = (written.year,) if ruling and not self._context.today else range(written.year - 1, written.year + 2)
        parsers = (parsing.years_in, parsing.unix_years_in)
        if any(self._search.index(parse).get(year) for year in near for parse in parsers):
            return None
        return self._search.missing("This year is not in the evidence.")

    @lazy
    def _years(self) -> dict[Day, set[int | None]]:
        """The years in which the evidence gives each day. None stands for a mention with no year."""
        years: dict[Day, set[int | None]] = {}
        for day, year in self._search.index(_days_and_years_in).everything():
            years.setdefault(day, set()).add(year)
        return years

    def _wrong_name(self, moment: Moment, written: WrittenDate) -> Ruling | None:
        """A finding if the sentence calls a date "tomorrow" or "Friday", and it is not."""
        for name in moment.called:
            if (ahead := DAYS_AHEAD.get(name.removeprefix("the "))) is not None:
                meant = self._context.from_today(ahead)
                if meant and not any((day.month, day.day) in written.days for day in meant):
                    return Ruling("contradicted", f"{name.capitalize()} is {min(meant)}, and not this date.")
                continue
            dates, weekday = written.dates or self._likely_dates(written.days), SHORT_WEEKDAYS.index(name[:3])
            is_wrong = dates and all(day.weekday() != weekday for day in dates)
            if is_wrong and not any(self._search.index(_weekdays_in).get((day, weekday)) for day in written.days):
                return Ruling("contradicted", f"{dates[0]} is a {dates[0]:%A}, and not a {WEEKDAYS[weekday].title()}.")
        return None

    def _likely_dates(self, days: frozenset[Day]) -> list[date]:
        """The dates that a day with no year may be: those of the evidence, and the nearest to today."""
        dates = []
        for day in sorted(days):
            years = self._years.get(day, set())
            dates += [found for year in sorted(filter(None, years)) if (found := in_year(year, day))]
            for today in self._context.today:
                around = [found for year in range(today.year - 1, today.year + 2) if (found := in_year(year, day))]
                dates += sorted(around, key=lambda one: abs(one - today))[: 1 if years - {None} else 2]
        return dates

    def weigh_named_day(self, moment: Moment) -> Ruling | None:
        """The ruling on "it arrives tomorrow". There is one only if a result gives the date of that event."""
        given, name = self._given_for(moment.event, moment.subject), moment.text.lower().removeprefix("the ")
        dates = sorted({day for place in given for day in self._readings(place)})
        if not dates or not all(dated.dates for dated, _, _ in given):
            return None
        if "start" in moment.event and any(dates[-1] < day for day in self._context.from_today(-_WEEK)):
            # A start date more than a week ago is of some other event.
            return None
        if name in DAYS_AHEAD:
            meant = self._context.from_today(DAYS_AHEAD[name])
        else:
            span = range(dates[0].toordinal(), dates[-1].toordinal() + 1)[:_WEEK]
            meant = {day for day in (*dates, *map(date.fromordinal, span)) if WEEKDAYS[day.weekday()] == name}
        if any(dates[0] <= day <= dates[-1] for day in meant):
            return Ruling("supported", "A date in the evidence is that day.", _pointer(given[0]))
        is_explained = self._is_in_results(name)
        is_explained = is_explained or self._derived.by_length(moment, [(day.month, day.day) for day in meant])
        if is_explained or (name in DAYS_AHEAD and not meant) or self._search.missing("").support != "unsupported":
            return None
        return _contradiction(given)

    def _find_in_results(self, name: str) -> bool:
        word = re.compile(rf"(?i)\b{name[:3] if name in WEEKDAYS else name}(?:[a-z]{{0,3}}day)?s?\b")
        return any(word.search(body) for _, body in self._context.results)

    def _readings(self, place: _Place) -> set[date]:
        """A date of the evidence, and the dates that it may be in the reader's zone."""
        dated, _, body = place
        instants = [one for one in parsing.instants_in(body[dated.offset : dated.offset + 36]) if one.dated]
        if not self._context.zones:
            at_night = (one for one in instants if not 8 <= one.at.hour < 20)
            return {*dated.dates, *(day for one in at_night for day in parsing.dates_in_any_zone(one.at))}
        return {*dated.dates, *(one.at.astimezone(zone).date() for one in instants for zone in self._context.zones)}


def _stems_in(text: Text | Step, body: str) -> frozenset[str]:
    return stems_of(body) | text.argument_stems if isinstance(text, Step) else stems_of(body)


def _pointer(place: _Place) -> Pointer:
    dated, holder, body = place
    return holder.pointer(line_at(body, dated.offset))


def _contradiction(given: list[_Place]) -> Ruling:
    dates = given[0][0].dates
    which = f": {dates[0]}, a {dates[0]:%A}" if len(dates) == 1 and len({one[0].dates for one in given}) == 1 else ""
    return Ruling("contradicted", f"The evidence gives another day for this{which}.", _pointer(given[0]))


def _days_and_years_in(text: str) -> set[tuple[Day, int | None]]:
    found = {(day, written.year) for written in written_dates_in(text) for day in written.days}
    dates = (day for one in parsing.instants_in(text) if one.dated for day in parsing.dates_in_any_zone(one.at))
    return found | {((day.month, day.day), day.year) for day in dates}


@by_content
def _weekdays_in(text: str) -> frozenset[tuple[Day, int]]:
    """Each date with the weekdays written beside it. An answer that repeats its source's mistake is not flagged."""
    return frozenset(
        (day, SHORT_WEEKDAYS.index(name.casefold()))
        for written in written_dates_in(text)
        for name in _WEEKDAY.findall(text, max(0, written.start - _WEEKDAY_CHARS), written.end + _WEEKDAY_CHARS)
        for day in written.days
    )
