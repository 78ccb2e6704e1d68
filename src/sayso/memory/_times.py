"""When a correction was said, and when it expires."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta
from typing import TypeAlias

from sayso.errors import InputError

Expiry: TypeAlias = datetime | date | timedelta | str

_UNKNOWN = datetime.min.replace(tzinfo=UTC)


def now() -> str:
    """A timestamp fine enough to order two statements of one second."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def moment_of(timestamp: str) -> datetime:
    """A time with no zone is in UTC, and one that cannot be read is earlier than all others."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return _UNKNOWN
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def day_of(timestamp: str) -> str:
    """The date alone, or `""`."""
    return "" if (moment := moment_of(timestamp)) is _UNKNOWN else moment.date().isoformat()


def has_expired(expires: str) -> bool:
    return bool(expires) and moment_of(expires) <= datetime.now(UTC)


def expiry_of(given: Expiry, since: str = "") -> str:
    """An expiry as it is stored. A duration counts from `since`, or from now. `""` stands for none."""
    if isinstance(given, timedelta):
        given = (moment_of(since) if day_of(since) else datetime.now(UTC)) + given
    text = given.isoformat() if isinstance(given, date) else given
    if not isinstance(text, str) or (text and not day_of(text)):
        raise InputError(f"expires must be a date or a time, as in 2027-03-01, or a timedelta, not {given!r}.")
    return text and moment_of(text).isoformat()
