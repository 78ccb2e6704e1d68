"""Corrections as JSON Lines: sayso's own export, and hermeneutic's triples."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from sayso._files import is_special
from sayso._jsonl import read_values
from sayso.errors import InputError
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._records import TEAM, Correction, State, User
from sayso.memory._stores.entries import prepare
from sayso.memory._transfer.owners import Owner, Owners, UnclearOwnerError, owner_of

VERSION = 2
# The source of a copy for the team names the scope that shared it, so that it can still leave with that user.
SHARED_BY = "shared by "

# By each field, the keys that can hold it, without case or separators.
_KEYS = {
    "text": ("text", "correction", "usercorrection"),
    "prompt": ("prompt", "origprompt"),
    "reply": ("reply", "priorassistant"),
    "repair": ("repair", "nextassistant"),
    "source": ("source", "session"),
    "lesson": ("lesson",),
    "timestamp": ("timestamp",),
}
_STATES: dict[str, State] = {"active": "active", "pending": "pending", "superseded": "superseded"}
_NOT_LETTERS = re.compile(r"[^a-z]")
_UNSAFE_IN_A_LINE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class NewerFormatError(InputError):
    """The file comes from a later release."""


def to_line(entry: Correction, user: User, successor: int | None = None, sharer: str | None = None) -> str:
    """One line of an export. Each carries the version, so exports can be split and joined."""
    owner = {"team": True} if user is TEAM else {"user": user}
    fields = {name: value for name, value in entry.to_dict().items() if name != "id"}
    fields["source"] = SHARED_BY + sharer if sharer else entry.source
    return json_line({"sayso_memory": VERSION, **owner, **fields, "followed_by": successor and f"{successor:x}"})


def json_line(value: object) -> str:
    """A value as a line that no editor splits or reorders."""
    line = json.dumps(value, ensure_ascii=False)
    return _UNSAFE_IN_A_LINE.sub(lambda char: f"\\u{ord(char[0]):04x}", line) + "\n"


def loose_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {_NOT_LETTERS.sub("", key.lower()): value for key, value in record.items()}


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key)), "")


def _number(fields: dict[str, Any], name: str, low: int, high: int, default: Any) -> Any:
    value = fields.get(name)
    if value is None:
        return default
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,12}(\.\d{1,20})?\s*", value):
        value = float(value)
    if not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{name} must be a number from {low} to {high}.")
    return value


def _since_format_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Until it is stored, a record has its successor's `text_key` in place of an id."""
    key = str(fields.get("followedby") or "0")
    if not re.fullmatch(r"[0-9a-f]{1,15}", key):
        raise InputError("followed_by must be as it was exported.")
    kind = str(fields.get("kind") or "topical").strip().lower()
    return {"kind": kind, "expires": fields.get("expires") or "", "followed_by": int(key, 16) or None}


def from_record(record: object) -> tuple[Owner, Correction]:
    """What a record says of its owner, and its correction."""
    if not isinstance(record, dict):
        raise InputError("it is not a JSON object.")
    fields = loose_keys(record)
    version = fields.get("saysomemory")
    if (number := _number(fields, "saysomemory", 1, 10**6, 1)) > VERSION:
        raise NewerFormatError(f"it was exported by a newer sayso (format {number}). Upgrade sayso.")
    texts: dict[str, Any] = {name: _first(fields, keys) for name, keys in _KEYS.items()}
    if not texts["text"]:
        raise InputError('it has no "text", "correction" or "user_correction".')
    state = str(fields.get("state") or "active").strip().lower()
    if state not in _STATES:
        raise InputError('state must be "active", "pending" or "superseded".')
    owner = owner_of(record, exported=bool(version))
    bucket, line = str(fields.get("bucket")).strip().lower(), _number(fields, "line", 0, 10**12, None)
    texts.update(timestamp=str(texts["timestamp"]), source=str(texts["source"]))
    return owner, prepare(
        Correction(
            0,
            **texts,
            bucket=bucket if bucket in BUCKETS else "",
            state=_STATES[state],
            **(_since_format_2(fields) if number > 1 else {}),
            confidence=float(_number(fields, "confidence", 0, 1, 1.0)),
            count=int(_number(fields, "count", 1, 10**9, 1)),
            line=None if line is None else int(line),
        )
    )


def read_records(
    path: str | os.PathLike[str], owners: Owners | None = None
) -> Iterator[tuple[User | None, Correction] | str]:
    """Stream a file: for each record its owner and correction, or else the reason why it cannot be used."""
    for place, value in read_values(path):
        try:
            if isinstance(value, InputError):
                raise value
            owner, entry = from_record(value)
            if owners:
                owners.add(owner, place)
            yield owner.user, entry
        except (NewerFormatError, UnclearOwnerError) as error:
            raise InputError(f"{os.fspath(path)}, {place}: {error} Nothing was imported.") from None
        except InputError as error:
            yield f"{place}: {error}"


def survey(path: str | os.PathLike[str], user: User | None) -> list[str]:
    """Check a whole file and its owners before any of it is stored. Returns why records will be skipped."""
    if is_special(path):
        raise InputError(f"{os.fspath(path)} is not a regular file.")
    owners = Owners(user)
    skipped = [record for record in read_records(path, owners) if isinstance(record, str)]
    if not owners.places:
        cause = skipped[0].rstrip(".") if skipped else "it is empty"
        raise InputError(f"{os.fspath(path)} holds no corrections ({cause}).")
    return skipped
