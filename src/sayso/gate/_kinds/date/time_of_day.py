"""Weigh a time of day, in its zone."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._evidence.results import line_at
from sayso.gate._evidence.search import DESCRIBED
from sayso.gate._kinds.date import parsing, zones
from sayso.gate._kinds.date.date_context import DateContext
from sayso.gate._kinds.date.find import Moment
from sayso.gate._kinds.date.parsing import DAY, DIAL, Instant, plain_times_in, times_in, zoned_times_in
from sayso.gate._verdict import Pointer, Ruling

# Nearly all time zones lie a whole number of half hours apart.
_ZONE_STEP = 30
_MOST_ALIKE = 50
_ZONE_FIELD = pattern(rf"""\b(?i:time_?zone|tz)["']?[:=] ?["']?({zones.NAMED})""")


class Clocks:
    """The instants of the evidence, converted to each zone on demand."""

    def __init__(self, context: DateContext) -> None:
        self._context = context
        self._shown: dict[tzinfo, dict[int, list[Instant]]] = {}

    def in_zone(self, zone: tzinfo) -> dict[int, list[Instant]]:
        """The instants by their minutes after midnight in a zone."""
        if zone not in self._shown:
            by_minute = self._shown[zone] = {}
            for instant in self._context.instants:
                local = instant.at.astimezone(zone)
                same = by_minute.setdefault(local.hour * 60 + local.minute, [])
                same += [instant] if len(same) < _MOST_ALIKE else []
        return self._shown[zone]

    def showing(self, minutes: Iterable[int], among: Iterable[tzinfo]) -> list[tuple[Instant, tzinfo]]:
        """The instants that have one of these clock times in one of these zones."""
        return [(one, zone) for zone in among for minute in minutes for one in self.in_zone(zone).get(minute, ())]

    def pointer(self, instant: Instant) -> Pointer | None:
        holder = self._context.search.index(parsing.instants_in).get(instant)
        return holder.pointer(line_at(holder.text, max(0, holder.text.find(instant.text)))) if holder else None


class TimeWeigher:
    def __init__(self, context: DateContext, clocks: Clocks) -> None:
        self._context, self._search, self._clocks = context, context.search, clocks

    def weigh(self, moment: Moment) -> Ruling | None:
        search, named = self._search, zones.named(moment.zone) if moment.zone else ()
        for minute in sorted(moment.minutes):
            holder = search.index(plain_times_in).get(minute)
            if holder and named and _is_kept_in_another(holder.text, named):
                continue
            if holder := holder or (None if named else search.index(zoned_times_in).get(minute)):
                return search.supported(holder, moment.text, f"{minute // 60:02}:{minute % 60:02}")
        among = named or (UTC, *self._context.zones, *self._context.draft_zones())
        for instant, _ in self._clocks.showing(moment.minutes, among)[:1]:
            return Ruling("supported", "It follows from a time in the evidence.", self._clocks.pointer(instant))
        on_dial = {minute % DIAL for minute in moment.minutes}
        if on_dial & times_in(search.tool_descriptions):
            return DESCRIBED
        if moment.minutes & plain_times_in(search.call_arguments) or self._was_sent(moment, among):
            return None
        if self._is_start_or_end(moment, among) or self._is_in_other_zone(moment, named):
            return None
        return self._objection(moment, named)

    def _was_sent(self, moment: Moment, among: Iterable[tzinfo]) -> bool:
        sent = [one.at.astimezone(zone) for zone in among for one in parsing.instants_in(self._search.call_arguments)]
        return any(at.hour * 60 + at.minute in moment.minutes for at in sent)

    def _is_start_or_end(self, moment: Moment, among: Iterable[tzinfo]) -> bool:
        """Whether a time is a time of the evidence plus or minus a stated length. This needs a run with calls."""
        if not self._context.evidence.steps:
            return False
        stated = (length for some in parsing.lengths_in(moment.sentence) for length in some)
        lengths = {length.minutes for length in (*self._context.lengths, *stated) if 0 < length.minutes < DAY}
        others = {(minute + sign * length) % DAY for minute in moment.minutes for length in lengths for sign in (1, -1)}
        parsers = (plain_times_in,) if moment.zone else (plain_times_in, zoned_times_in)
        is_written = any(self._search.index(parse).get(other) for parse in parsers for other in others)
        return is_written or bool(self._clocks.showing(others, among))

    def _is_in_other_zone(self, moment: Moment, named: zones.Zones) -> bool:
        """Whether it may be a time of the evidence, converted to or from a zone that is not stated."""
        context, plain = self._context, self._search.index(plain_times_in)
        steps = {minute % _ZONE_STEP for minute in moment.minutes}
        if not named:
            is_open = context.may_be_anywhere or (bool(moment.zone) and not self._is_known_zone(moment.zone))
            if steps & (self._zone_steps if is_open else set() if context.named_zones else self._unix_steps):
                return True
        else:
            tells_two = len(times_in(moment.sentence)) > 1 and len(zones.zones_in(moment.sentence)) > len(named)
            users_zones = zones.zones_in(context.user_text)
            is_open = tells_two or (not users_zones.isdisjoint(named) and users_zones.issuperset(context.named_zones))
        if is_open:
            return any(plain.get(minute) for step in steps for minute in range(step, DAY, _ZONE_STEP))
        # An answer from sources alone repeats their times, so a place in it implies no conversion.
        targets = named or ([*context.zones, *context.draft_zones()] if context.evidence.steps else [])
        shifts = {
            shift for target in targets for origin in (UTC, *context.zones) for shift in _shifts(origin, target)
        } - {0}
        return any(plain.get((minute - shift) % DAY) for minute in moment.minutes for shift in shifts)

    def _is_known_zone(self, name: str) -> bool:
        """Whether the run tells what "your time" or "local time" is."""
        return bool(self._context.zones) if name == "your" else name == "local" and self._has_local_times

    @lazy
    def _has_local_times(self) -> bool:
        return bool(self._dated) and all(one.at.tzinfo is not UTC for one in self._dated)

    @lazy
    def _zone_steps(self) -> set[int]:
        return {instant.at.minute % _ZONE_STEP for instant in self._context.instants}

    @lazy
    def _unix_steps(self) -> set[int]:
        return {instant.at.minute % _ZONE_STEP for instant in self._context.instants if instant.is_unix}

    def _objection(self, moment: Moment, named: zones.Zones) -> Ruling:
        ruling = self._search.missing("This time is not in the evidence.")
        dated = self._dated
        if ruling.support != "unsupported" or not named or len(dated) != 1:
            return ruling
        local = dated[0].at.astimezone(named[0])
        why = f"The evidence gives {dated[0].text}, which is {local:%H:%M} in that zone ({moment.zone})."
        return Ruling("contradicted", why, self._clocks.pointer(dated[0]))

    @lazy
    def _dated(self) -> list[Instant]:
        """The distinct instants of this answer's results."""
        found = (one for _, body in self._context.results for one in sorted(parsing.instants_in(body)) if one.dated)
        return list({one.at: one for one in found}.values())


@by_content
def _zone_fields_in(text: str) -> frozenset[tzinfo]:
    return frozenset(zone for name in _ZONE_FIELD.findall(text) for zone in zones.named(name))


def _is_kept_in_another(text: str, named: zones.Zones) -> bool:
    """Whether a record has a time zone field, and that zone's offset differs from those of the `named` zones."""
    kept = _zone_fields_in(text)
    return bool(kept) and UTC not in named and not any(0 in _shifts(one, other) for one in kept for other in named)


def _shifts(origin: tzinfo, target: tzinfo) -> set[int]:
    """How many minutes one zone may be ahead of another."""
    days = (datetime(day.year, day.month, day.day) for day in parsing.SEASONS)
    offsets = [[zone.utcoffset(day) or timedelta() for zone in (origin, target)] for day in days]
    return {(there - here) // timedelta(minutes=1) for here, there in offsets}
