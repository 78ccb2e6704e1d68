"""What happens on a date: by the words before it in a sentence, or by its key in a record."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import stem
from sayso.gate._kinds.date.parsing import WORDS, Day, dates_in_any_zone, is_clear, unix_times_in, written_dates_in

_ROWS = WORDS.table("events")
_EVENTS = {word: frozenset(row for row in _ROWS if word in _ROWS[row]) for words in _ROWS.values() for word in words}
_LINKS, _HELPERS, _ANYTHING = WORDS["links"], WORDS["helpers"], WORDS["anything"]
_OPENERS = frozenset({"the", "your", "this", ",", "|"})
_TOKENS = pattern(r"[a-z]+|[^\sa-z*]")
_TIME = pattern(r"\d\d?(?::\d\d)? ?[ap]\.?m\.?(?: [a-z]{2,4}(?= on))?|\d\d?:\d\d")
_LASTS = pattern(r"(?:runs|lasts|valid|active|good|extended) (?:through|until)")
_WITH_NAME = pattern(r" (?:with|at|in|to)(?: [A-Z][a-z]{1,14}\.?){1,3}(?= (?:is|on|for|has|was|will)\b)")
_OCCASION = pattern(rf"\b(?:{'|'.join(sorted(WORDS['occasions']))}) is")
_CHECK = pattern(r"check[ _-]?(in|out)")
_KEY = pattern(r"""([A-Za-z][\w -]{0,40})["'*]{0,2} ?[:=][ *]{0,3}["']?(?:[A-Z][a-z]{2,8},? )?$""")
_WEEKDAY = pattern(r"[A-Z][a-z]{2,5}day,? $")
_KEY_WORDS = pattern(r"[A-Z]?[a-z]+|[A-Z]+")
_UNIX_TIME = pattern(r"(?<![\w.])[12]\d{9}")
# "Booked today" dates the booking, not the booked event. "Due" and "expected" take their event from a word before.
_DEEDS = frozenset({"booked", "created", "placed", "ordered", "issued", "billed", "purchased"})
_VAGUE = frozenset({"due", "expected", "estimated"})
_KEY_CHARS = 56


class EventDate(NamedTuple):
    """A date of the evidence. `event` is empty if its key names none, and `dates` is empty if it has no year."""

    event: frozenset[str]
    days: frozenset[Day]
    dates: tuple[date, ...]
    offset: int


def event_before(lead: str, *, is_named_day: bool) -> frozenset[str]:
    """The event that the words just before a date name, as "it arrives on" does."""
    tokens = _tokens(lead)
    event: frozenset[str] = frozenset()
    for at in reversed(range(len(tokens))):
        word = tokens[at]
        is_for = tokens[at + 1 : at + 2] == ["for"]
        if word == "until":
            break
        if word == "booked" and not is_for:
            return _EVENTS["created"] | _EVENTS[word] if not is_named_day else frozenset()
        if word in _EVENTS and word not in _VAGUE:
            return frozenset() if word in _DEEDS and word != "booked" and (is_for or is_named_day) else _EVENTS[word]
        if word not in _LINKS:
            break
        event = event or _EVENTS.get(word, _EVENTS["start"] if word == "scheduled" and is_for else event)
    return event


def subject_in(lead: str) -> str:
    """The stem of the event's subject: "sale" in "the sale ends on". It is empty for "it" and the like."""
    tokens = _tokens(lead)
    while tokens and (tokens[-1] in _LINKS or tokens[-1] in _EVENTS or tokens[-1] in _HELPERS):
        if tokens.pop() in _OPENERS:
            return ""
    return stem(tokens[-1]) if tokens and tokens[-1].isalpha() and tokens[-1] not in _ANYTHING else ""


def _tokens(lead: str) -> list[str]:
    lead = _OCCASION.sub("meeting is", _WITH_NAME.sub("", lead)).lower()
    return _TOKENS.findall(_CHECK.sub(r"check\1", _LASTS.sub("ends", _TIME.sub("", lead))))


def _event_of_key(text: str, start: int) -> frozenset[str]:
    lead = text[max(0, start - _KEY_CHARS) : start]
    key = _KEY.search(lead)
    if key is None:
        return event_before(_WEEKDAY.sub("", lead.rpartition("\n")[2]), is_named_day=False)
    words = _CHECK.sub(r"check\1", " ".join(_KEY_WORDS.findall(key[1])).lower()).split()
    telling = [word for word in words if word in _EVENTS and word not in _VAGUE] or words
    return frozenset().union(*(_EVENTS.get(word, ()) for word in telling))


@by_content
def dated_in(text: str) -> tuple[EventDate, ...]:
    """The dates and Unix times of a text, each with the event that its key or its sentence names."""
    found = [
        EventDate(_event_of_key(text, one.start), one.days, tuple(one.dates), one.start)
        for one in written_dates_in(text)
        if is_clear(one, text)
    ]
    for match in _UNIX_TIME.finditer(text):
        for instant in unix_times_in(text[match.start() : match.end() + 10].partition(",")[0]):
            dates = tuple(sorted(dates_in_any_zone(instant.at)))
            days = frozenset((day.month, day.day) for day in dates)
            found.append(EventDate(_event_of_key(text, match.start()), days, dates, match.start()))
    return tuple(found)
