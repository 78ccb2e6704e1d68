"""The review queue: cases as JSON Lines, and the way from the accepted ones into memory. It is a stored format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sayso._audit.cases import AuditCase
from sayso._files import check_writable, has_content
from sayso._jsonl import read_values
from sayso.errors import InputError
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._detection.episodes import Episode
from sayso.memory._transfer.jsonl import json_line, loose_keys

if TYPE_CHECKING:
    from sayso.memory import Memory

VERSION = 1

_DECISIONS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "none": None, "": None}
_CLAIMS_IN_A_LESSON = 3
_CLAIM_CHARS = 200


class ReviewedQueue(NamedTuple):
    """A queue with each accepted episode and its lesson. `touched` says that it holds a decision or a lesson."""

    rows: int
    accepted: list[tuple[Episode, str]]
    touched: bool


@dataclass
class StoredCounts:
    """What became of the accepted rows. An `erased` one was rejected or forgotten before, and stays so."""

    added: int = 0
    activated: int = 0
    known: int = 0
    erased: int = 0


def row_of(case: AuditCase) -> dict[str, Any]:
    """A case as a row. Each carries the version, so queues can be split and joined."""
    return {"sayso_review": VERSION, "accept": None, "lesson": "", **case}


def lines(cases: Iterable[AuditCase]) -> Iterator[str]:
    return (json_line(row_of(case)) for case in cases if case["outcome"])


def check_replaceable(path: Path) -> None:
    """Refuse to write a queue over a reviewer's work, or over another kind of file."""
    check_writable(path)
    if has_content(path):
        try:
            touched = read(path).touched
        except InputError:
            raise InputError(f"{path} exists and is not a review queue, so it was left alone.") from None
        if touched:
            raise InputError(f"{path} holds a reviewer's decisions, so it was left alone. Name another file.")


def read(path: Path) -> ReviewedQueue:
    """Read a whole queue before any of it is stored. One bad row is an error, since it may be an accepted one."""
    rows, accepted, touched = 0, [], False
    for place, value in read_values(path):
        try:
            row = _row(value)
            decision, lesson = _decision(row), _text(row, "lesson").strip()
            if decision:
                accepted.append((_episode(row), lesson))
        except InputError as error:
            raise InputError(f"{path}, {place}: {error} Nothing was stored.") from None
        rows += 1
        touched = touched or decision is not None or bool(lesson)
    return ReviewedQueue(rows, accepted, touched)


def store(accepted: list[tuple[Episode, str]], memory: Memory, user: str) -> StoredCounts:
    """Make accepted rows active in a user's memory. Doing it again changes nothing."""
    stored = StoredCounts()
    entries = memory.record([episode for episode, _ in accepted], user=user)
    for (_, lesson), entry in zip(accepted, entries, strict=True):
        if entry.state not in ("active", "pending"):
            stored.erased += 1
            continue
        if entry.state == "pending" or lesson not in ("", entry.lesson):
            memory.accept(entry.id, user=user, lesson=lesson or None)
        if entry.created:
            stored.added += 1
        elif entry.state == "pending":
            stored.activated += 1
        else:
            stored.known += 1
    return stored


def _row(value: object) -> Mapping[str, Any]:
    if isinstance(value, InputError):
        raise value
    row = _fields(value, "the row")
    version = _word(row.get("saysoreview"))
    if not re.fullmatch(r"[1-9][0-9]{0,5}", version):
        raise InputError('it is no row of a review queue: it has no "sayso_review" version.')
    if int(version) > VERSION:
        raise InputError(f"it was written by a newer sayso (format {version}). Upgrade sayso.")
    return row


def _fields(value: object, name: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} is not a JSON object.")
    return loose_keys(value)


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if value is not None and not isinstance(value, str):
        raise InputError(f"{name} must be text.")
    return value or ""


def _word(value: object) -> str:
    """A number or a flag in one spelling. Spreadsheets turn 1 into 1.0 or "1", and true into TRUE."""
    return str(value).strip().lower().removesuffix(".0")


def _decision(row: Mapping[str, Any]) -> bool | None:
    word = _word(row.get("accept"))
    if word not in _DECISIONS:
        raise InputError("accept must be true, false or null.")
    return _DECISIONS[word]


def _episode(row: Mapping[str, Any]) -> Episode:
    turn = _fields(row.get("nextturn") or {}, "next_turn")
    if turn.get("correction"):
        rest, place = _fields(turn["correction"], "correction"), turn
        text, bucket = _text(turn, "text"), _text(rest, "bucket").strip().lower()
        context = (_text(rest, "prompt"), _text(rest, "reply"), _text(rest, "repair"))
    else:
        place, context = row, (_text(row, "prompt"), _text(row, "answer"), "")
        text, bucket = _in_place_of_a_correction(row.get("findings"))
    if not text.strip():
        raise InputError("it has neither a correction nor a finding.")
    line = _word(place.get("line"))
    return Episode(
        text,
        *context,
        bucket=bucket if bucket in BUCKETS else "",
        source=_text(place, "source"),
        line=int(line) if re.fullmatch(r"[0-9]{1,9}", line) else None,
        timestamp=_text(place, "timestamp"),
    )


def _in_place_of_a_correction(listed: object) -> tuple[str, str]:
    """The words and the bucket for a flagged answer to which the user did not object."""
    findings = [_fields(each, "a finding") for each in listed] if isinstance(listed, list) else []
    risks = [finding for finding in findings if finding.get("severity") != "low"]
    notes = dict.fromkeys(
        f"You said “{_text(risk, 'text')[:_CLAIM_CHARS]}” without evidence. {_text(risk, 'why')}" for risk in risks
    )
    invented = all(_text(risk, "ruleid").startswith("unsupported_") for risk in risks)
    return " ".join(list(notes)[:_CLAIMS_IN_A_LESSON]), "fabrication" if invented else "over_completion"
