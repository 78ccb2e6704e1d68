"""When and where a run takes place: today's date, the zones in play, and the dates that its results give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta, tzinfo

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._english.words import MONTHS
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.search import EvidenceSearch, unescaped
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.date import parsing, zones
from sayso.gate._kinds.date.events import EventDate, dated_in
from sayso.gate._kinds.date.parsing import Day, Instant, Length

_TODAY = pattern(
    r"(?im)(?:\btoday(?:['’]s date)?|\bcurrent[ _]?(?:local |utc )?(?:date|time)(?:[ _/]?(?:and |& )?time|stamp)?|\bnow"
    r"|\b(?:the date|it) is(?: now| currently)?|^[ -]{0,2}date)(?: \([\w/ +-]{1,30}\))?(?: is|[\"'*]{0,2} ?[:=,>])?"
    rf"[\s\"'*]{{1,4}}(?:\w{{3,9}},? (?:the )?)??(?=\d|{'|'.join(MONTHS)})"
)
_CLOCK_TOOL = pattern(r"(?i)(?:get_?)?(?:current_?)?(?:date_?time|date|time|now|today)(?:_now)?$")
_ELSEWHERE = pattern(
    r"\b(?:I['’]m|I am|[Ww]e['’]re|[Ww]e are|based|located|live|living) (?:\w{1,10} )?in [A-Z]|\b(?:my|local) time"
)
_RECENT_PROMPTS, _RECENT_STEPS, _PROMPT_CHARS, _STATED_CHARS = 6, 30, 4000, 44
# With more lengths of time or more zones than this, some combination would match any date by chance.
_MOST_LENGTHS, _MOST_ZONES = 12, 12
_RESULT_CHARS, _SENTENCES = 200_000, 40


class DateContext:
    """What the dates of one draft are weighed against. Each part is read when it is first needed.

    `unread` is a list of the draft's sentences, to which the caller appends as they arrive.
    """

    def __init__(self, evidence: EvidenceIndex, unread: list[str]) -> None:
        self.evidence, self.search = evidence, EvidenceSearch(evidence)
        self._unread = unread
        self._in_draft: dict[tzinfo, None] = {}

    def draft_zones(self) -> list[tzinfo]:
        """The zones and places of the draft so far, as in a column "Time (ET)" or a row "Tokyo"."""
        for sentence in self._unread[-_SENTENCES:] if len(self._in_draft) < _MOST_ZONES else ():
            self._in_draft.update(dict.fromkeys(zones.mentioned_in(sentence)))
        self._unread.clear()
        return list(self._in_draft)

    @lazy
    def user_text(self) -> str:
        """The user's latest words."""
        return "\n".join(text[-_PROMPT_CHARS:] for text in self.evidence.user_texts(_RECENT_PROMPTS))

    @lazy
    def _prompts(self) -> list[Text]:
        prompts = self.evidence.prompts
        return list(dict.fromkeys([*prompts[:2], *prompts[-_RECENT_PROMPTS:]]))

    @lazy
    def today(self) -> frozenset[date]:
        """Today's date, if a prompt or a clock states it. A timestamp may give one for each zone."""
        stated = [line for text in self._prompts for line in _stated_in(text.text) if text.kind == "system" or line[0]]
        for step in self.evidence.steps[-_RECENT_STEPS:]:
            if _CLOCK_TOOL.fullmatch(step.call.name.rpartition("__")[2]):
                stated.append((True, step.output[:_PROMPT_CHARS]))
            elif step.turn == self.evidence.turn:
                stated += [line for line in _stated_in(step.output[:_PROMPT_CHARS]) if line[0]]
        return frozenset(day for _, line in stated for day in self._dates_of(line))

    def _dates_of(self, line: str) -> Iterator[date]:
        yield from next((written.dates for written in parsing.written_dates_in(line) if written.year), ())
        for instant in parsing.instants_in(line):
            if instant.dated:
                yield from (instant.at.astimezone(zone).date() for zone in [instant.at.tzinfo, *self.zones])

    @lazy
    def named_zones(self) -> list[tzinfo]:
        return sorted(self.search.index(zones.zones_in).everything(), key=str)

    @lazy
    def zones(self) -> list[tzinfo]:
        """The zones that the reader may be in."""
        places = (zone for text in self._prompts for zone in zones.places_in(text.text[:_PROMPT_CHARS]))
        return list(dict.fromkeys([*places, *self.named_zones]))[:_MOST_ZONES]

    @lazy
    def may_be_anywhere(self) -> bool:
        """Whether the reader's zone may be one that is not known here."""
        if len(self.zones) == _MOST_ZONES:
            return True
        return not self.zones and any(_ELSEWHERE.search(text.text[:_PROMPT_CHARS]) for text in self._prompts)

    @lazy
    def instants(self) -> list[Instant]:
        """The times whose zone is known, in order."""
        return sorted(self.search.index(parsing.instants_in).everything())

    @lazy
    def lengths(self) -> frozenset[Length]:
        """The lengths of time in the evidence or, if those are too many, in the user's words."""
        found = self.search.index(parsing.lengths_in).everything()
        few = found if len(found) <= _MOST_LENGTHS else parsing.lengths_in(self.user_text)
        return frozenset(length for some in few for length in some)

    @lazy
    def results(self) -> list[tuple[Text | Step, str]]:
        """What was retrieved for this answer, with its text."""
        texts: list[Text | Step] = [*self.evidence.sources, *self.evidence.this_turn()[:_RECENT_STEPS]]
        return [(text, unescaped(text.text)) for text in texts]

    @lazy
    def dated(self) -> list[tuple[EventDate, Text | Step, str]]:
        """The dates in what was retrieved. There are none if it is too long to be read whole."""
        if sum(len(body) for _, body in self.results) > _RESULT_CHARS:
            return []
        return [(dated, text, body) for text, body in self.results for dated in dated_in(body)]

    @lazy
    def events_on(self) -> dict[Day, set[frozenset[str]]]:
        """The events that the results give for each day."""
        events = defaultdict(set)
        for dated, _, _ in self.dated:
            for day in dated.days:
                events[day].add(dated.event)
        return dict(events)

    def from_today(self, days: int) -> set[date]:
        return {today + timedelta(days) for today in self.today if 1900 < today.year < 2200}


@by_content
def _stated_in(text: str) -> tuple[tuple[bool, str], ...]:
    """The text after each "Today is" or "Date:", with a flag for whether it surely gives today's date."""
    return tuple(
        (match[0].lower().startswith(("today", "current")), text[match.end() : match.end() + _STATED_CHARS])
        for match in _TODAY.finditer(text)
    )
