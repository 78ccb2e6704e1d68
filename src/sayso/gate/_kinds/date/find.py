"""Find the dates, times of day and named days that a sentence states."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import Sentence, is_negation
from sayso.gate._english.words import WEEKDAYS, plainly_spaced
from sayso.gate._kinds.base import Statement, unclaimed_text
from sayso.gate._kinds.date.events import event_before, subject_in
from sayso.gate._kinds.date.parsing import MONTH, WORDS, minutes_of, zone_of

_NAMED_DAY = (
    rf"(?ai:(?:the )?day (?:after tomorrow|before yesterday)|today|tonight|tomorrow|yesterday|{'|'.join(WEEKDAYS)})"
)
_DAY_OR_SHORT = rf"(?:{_NAMED_DAY}|Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun)"
_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
_CUE = pattern(rf"\d(?:[:/.-]\d|\s?[apAP]\.?[mM])|day|night|morrow|{MONTH}")
_MOMENT = pattern(
    rf"""(?x)https?://[^\s<>()\[\]`"'*|]{{1,500}}|"[^"]{{1,400}}"|“[^“”]{{1,400}}”|`[^`]{{1,300}}`
    |(?P<date>(?<![\w.@/+-])(?<!\d:)(?:\d{{4}}-\d\d-\d\d(?=T\d\d:|(?![\w:]))
      |\d\d?(?P<mark>[/.])\d\d?(?P=mark)(?:19|20)\d\d(?![\w/]|\.\d)
      |(?:{MONTH}\.?\s{_NUMBER}(?:–{_NUMBER})?|{_NUMBER}\s(?:of\s)?{MONTH})(?:,?\s(?:1\d|20)\d\d)?(?!\w|:\d)))
    |(?P<stamp>(?<=\d)T\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:Z|[+-]\d\d:?\d\d)?)
    |(?<![\w.@/+-])(?<!\d:)(?:
      (?P<time>\d\d?(?:[:.]\d\d?){{0,2}}\s?(?i:[ap]\.?m\b)|\d\d?(?::[0-5]\d){{1,2}}(?!\w))
      |(?P<day>{_NAMED_DAY.replace(" ", r"[ ]")})(?![\w'’]))"""
)
_CALLED_BEFORE = pattern(
    rf"\b({_DAY_OR_SHORT})\.?(?: (?:morning|afternoon|evening|night))?"
    r"(?:[,*( ]{1,6}(?:the )?| is \**|'s date is \**)$"
)
_CALLED_AFTER = pattern(rf"\**(?: \(|, which is |, that's )(?:a |this |next )?({_DAY_OR_SHORT})(?:\)|[.,!]|$)")
_LISTS_ON = pattern(r"\**,? (?:or|and) ")
_LAST_WORD = pattern(r"([A-Za-z']{1,14})\.? $")
_SUPPOSING, _EXAMPLES, _OFFERING = WORDS["supposing"], WORDS["examples"], WORDS["offering"]
_RATIOS, _BOOKS = WORDS["ratios"], WORDS["books"]
_OPENING_WORDS, _NEAR_CHARS, _RATIO_CHARS = 3, 60, 24


@dataclass(slots=True, unsafe_hash=True)
class Moment(Statement):
    """A date, a time of day, or a named day such as "tomorrow" or "Friday".

    Attributes:
        called: The names that the sentence gives a date, in lower case: "tomorrow, Friday, May 3".
        event: What the sentence says happens then, as rows of the table `events` in `date.toml`.
        subject: The stem of what it happens to, unless that is a word such as "it".
        minutes: What a time may mean, in minutes after midnight. A date takes those of the time beside it.
        zone: The name of that time's zone.
        ends_draft: Nothing follows it, so it may have been cut off.
    """

    owns_digits = True

    text: str
    form: Literal["date", "time", "day"]
    sentence: str
    words: frozenset[str]
    called: tuple[str, ...] = ()
    event: frozenset[str] = frozenset()
    subject: str = ""
    minutes: frozenset[int] = frozenset()
    zone: str = ""
    ends_draft: bool = False


def moments_in(sentence: Sentence, found: Sequence[Statement]) -> list[Moment]:
    """The moments of a sentence, unless it asks, plans or supposes them."""
    words = sentence.words
    if not _CUE.search(sentence.text) or sentence.planned or sentence.asks(0):
        return []
    if not _SUPPOSING.isdisjoint(words[:_OPENING_WORDS]):
        return []
    text, bag = plainly_spaced(unclaimed_text(sentence, found)), frozenset(words)
    matches = [
        match for match in _MOMENT.finditer(text, sentence.body, sentence.offset_of(_EXAMPLES)) if match.lastgroup
    ]
    moments = [moment for match in matches if (moment := _moment(match, sentence, bag))]
    dates, times = ([moment for moment in moments if moment.form == form] for form in ("date", "time"))
    if len(dates) == 1 and times and len({time.zone for time in times}) == 1:
        dates[0].minutes, dates[0].zone = times[0].minutes, times[0].zone
    # Beside a date, a named day is weighed as part of it.
    return [moment for moment in moments if moment.form != "day" or (moment.event and not dates)]


def _moment(match: re.Match[str], sentence: Sentence, words: frozenset[str]) -> Moment | None:
    text, (start, end) = match.string, match.span()
    form: Literal["date", "time", "day"] = "date" if match["date"] else "day" if match["day"] else "time"
    moment = Moment("unsupported_date", sentence.start + start, sentence.start + end, match[0], form, text, words)
    moment.ends_draft = end == len(text)
    lead = text[max(0, start - _NEAR_CHARS) : start]
    if form == "time":
        offset = re.search(r"Z$|[+-].*", match["stamp"] or "")
        moment.minutes, moment.zone = minutes_of(match[0]), offset[0] if offset else zone_of(text, end)
        return None if _is_ratio_or_verse(match[0], lead, text[end : end + _RATIO_CHARS]) else moment
    while form == "date" and (called := _CALLED_BEFORE.search(lead)):
        moment.called, lead = (*moment.called, called[1].lower()), lead[: called.start()]
    if _LISTS_ON.match(text, end):
        moment.called = tuple(name for name in moment.called if name[:3] not in ("tod", "tom", "ton", "yes"))
    if form == "date" and (called := _CALLED_AFTER.match(text, end)):
        moment.called += (called[1].lower(),)
    is_denied = any(map(is_negation, words))
    if not is_denied and _OFFERING.isdisjoint(words - {"may"} if "May " in text else words):
        moment.event = event_before(lead, is_named_day=form == "day")
        moment.subject = subject_in(lead) if moment.event else ""
    return moment


def _is_ratio_or_verse(written: str, lead: str, rest: str) -> bool:
    if not written[-1].isdigit():
        return False
    before = _LAST_WORD.search(lead)
    if before and before[1].lower() in _BOOKS and before[1][0].isupper():
        return True
    near = re.findall(r"[a-z]+", f"{lead[-_RATIO_CHARS:]} {rest}".lower())
    return not _RATIOS.isdisjoint(near) and not (before and before[1] in ("at", "by", "until", "from"))
