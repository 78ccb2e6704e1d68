"""For how long a statement says that it holds."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, timedelta

_COUNTS = {"a": 1, "one": 1, "two": 2, "couple of": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"day": 1, "week": 7, "month": 31}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH, _DAY = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}", r"\d\d?(?:st|nd|rd|th)?"
_PERIOD = re.compile(
    rf"\b(?:for the next (?:(?P<count>{'|'.join(_COUNTS)}|\d{{1,3}}) )?|(?:for|just|only|rest of) (?:this|the) |^this )"
    r"(?P<unit>day|week|month)s?\b,?"
    rf"|\b(?:until|till) (?P<end>{'|'.join(_WEEKDAYS)}|{_MONTH} {_DAY}|{_DAY} {_MONTH})\b,?",
    re.IGNORECASE,
)
_FOR_GOOD = re.compile(r"\b(?:always|never|from now on|whenever|every)\b", re.IGNORECASE)
_READ_CHARS = 1_000


def lifetime_of(text: str, today: date | None = None) -> timedelta | None:
    """How long a rule holds: "for the next two weeks". "Always show the forecast for the next two weeks" has no end."""
    found = _PERIOD.search(text[:_READ_CHARS])
    if not found or _FOR_GOOD.search(text[: found.start()]):
        return None
    if found["unit"]:
        count = (found["count"] or "a").lower()
        return timedelta(days=(_COUNTS.get(count) or int(count)) * _DAYS[found["unit"].lower()])
    today, end = today or datetime.now(UTC).date(), found["end"].lower()
    days = (today + timedelta(days=ahead) for ahead in range(366))
    return next((day - today + timedelta(days=1) for day in days if _is_named(day, end)), None)


def without_period(text: str) -> str:
    """The statement as it would be if it had no end."""
    return _PERIOD.sub("", text, count=1).strip() if lifetime_of(text) else text


def _is_named(day: date, words: str) -> bool:
    if words in _WEEKDAYS:
        return _WEEKDAYS[day.weekday()] == words
    return _MONTHS[day.month - 1] in words and re.sub(r"\D", "", words) == str(day.day)
