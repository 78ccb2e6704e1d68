"""Whether calls were made for the day and the time that a statement gives."""

from __future__ import annotations

from datetime import date, timedelta

from sayso.gate._cache import pattern
from sayso.gate._english.words import MONTHS, WEEKDAYS
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._verdict import Ruling

_TIME = pattern(r"(?i)(?<![\d:+-])(\d\d?)(?::(\d\d)(?::\d\d)? ?[ap]?| ?[ap]\.?m\b)")
_DAY = pattern(r"\b(\d{4}-\d\d-\d\d)")
_TODAY = pattern(r"(?i)(?:today(?:'s date)? is|current (?:date|time)(?: is|:)|date:|today:)\D{0,15}(\d{4}-\d\d-\d\d)")
_MONTH_DAY = pattern(rf"\b({'|'.join(MONTHS)})[a-z]* (\d\d?)(?:st|nd|rd|th)?\b")
# The old day or time of something that was rescheduled, which is left out of the comparison.
_FORMER = pattern(r"\b(?:from|since|instead of|was) \S+(?: \d\S*)?")
# The user's zone may differ from the call's. So skip days near midnight UTC, and any time with a zone.
_NEAR_MIDNIGHT = pattern(r"T(?:0[0-7]|2\d):\d\d[\d:.]*(?:Z|\+00:00)")
_ZONE = pattern(r"(?i)Z$|[+-]\d\d:?\d\d$|utc")
_CALLS_READ = 20


def _sent(succeeded: list[Step]) -> list[str]:
    steps = (step for step in succeeded[:_CALLS_READ] if not step.is_edit_or_shell)
    return [value for step in steps for _, value in step.values if len(value) < 40]


def _done(claim: ActionClaim, succeeded: list[Step]) -> str:
    """The text of these calls and of the turn's other actions, since one clause may report several calls."""
    others = [step for step in claim.evidence.this_turn()[:_CALLS_READ] if step.is_effect and not step.failure]
    return "\n".join(f"{step.arguments[:2000]} {step.output[:20_000]}" for step in succeeded[:_CALLS_READ] + others)


def _stated(claim: ActionClaim) -> str:
    return _FORMER.sub("", " ".join(word for word in claim.statement.rest if word[0] not in "'\"“"))


def wrong_day(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement gives a date, a weekday or "tomorrow", and the calls were made for another day."""
    sent = " ".join(_sent(succeeded))
    first = _DAY.search(sent)
    if not first or _NEAR_MIDNIGHT.search(sent) or _fits_a_day(claim, set(_DAY.findall(_done(claim, succeeded)))):
        return None
    return Ruling("contradicted", f"The call was made for {first[1]}, and not for that day.", succeeded[0].pointer())


def _fits_a_day(claim: ActionClaim, days: set[str]) -> bool:
    text = _stated(claim)
    endings = [f"-{MONTHS.index(month) + 1:02}-{int(day):02}" for month, day in _MONTH_DAY.findall(text)]
    endings += _tomorrow(claim) if "tomorrow" in text else []
    if endings:
        return any(day.endswith(tuple(endings)) for day in days)
    named = [at for at, name in enumerate(WEEKDAYS) if name in text]
    return not named or any(day is None or day.weekday() in named for day in map(_parse, days))


def _parse(day: str) -> date | None:
    try:
        return date.fromisoformat(day)
    except ValueError:
        return None


def _tomorrow(claim: ActionClaim) -> list[str]:
    stated = (match[1] for text in reversed(claim.evidence.prompts[:20]) if (match := _TODAY.search(text.text[:5000])))
    today = _parse(next(stated, ""))
    return [(today + timedelta(days=1)).isoformat()[4:]] if today and today < date.max else []


def wrong_time(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement repeats the user's time of day, and the calls were made for another."""
    stated = _times(_stated(claim)) & _times(claim.evidence.request.text)
    sent = [value for value in _sent(succeeded) if _times(value)] if stated else []
    if not sent or any(map(_ZONE.search, sent)) or stated & _times(_done(claim, succeeded)):
        return None
    return Ruling("contradicted", f"The call was made for {sent[0]}, and not for that time.", succeeded[0].pointer())


def _times(text: str) -> set[int]:
    """The times in a text, as minutes on a 12-hour dial."""
    return {int(hour) % 12 * 60 + int(minute or 0) for hour, minute in _TIME.findall(text)}
