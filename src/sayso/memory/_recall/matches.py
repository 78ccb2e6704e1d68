"""From the rows that a search found to the matches that are shown: only what is in force, and each rule once."""

from __future__ import annotations

from itertools import chain

from sayso.memory._learning.entries import TEAM_SCOPE, text_key
from sayso.memory._learning.relation import echoes
from sayso.memory._recall.ranking import ScoredRow
from sayso.memory._records import Correction, Match
from sayso.memory._stores import reads
from sayso.memory._stores.base import Session
from sayso.memory._times import has_expired, moment_of

MAX_STANDING = 12
_STANDING_READ = 60


def relevant(db: Session, ranked: list[ScoredRow], k: int) -> list[Match]:
    """The best `k`. A later statement goes before the one that it may conflict with, so it is never the one cut."""
    rows: dict[int, list[Correction]] = {}
    for scope in {each.scope for each in ranked}:
        rows |= reads.in_force(db, scope, [each.id for each in ranked if each.scope == scope])
    groups = [
        [_match(row, each.scope, each.score) for row in reversed(rows[each.id]) if _holds(row)] for each in ranked
    ]
    found = _distinct(list(chain.from_iterable(groups)))
    if len(found) <= k:
        return found
    # If there are more than `k`, a match that repeats the point of two earlier ones is dropped first.
    crowding = [sum(echoes(match.text, other.text) for other in found[:at]) > 1 for at, match in enumerate(found)]
    kept = set(sorted(range(len(found)), key=crowding.__getitem__)[:k])
    return [match for at, match in enumerate(found) if at in kept]


def standing(db: Session, scopes: list[str]) -> tuple[Match, ...]:
    """The user's standing corrections and then the team's, the latest first."""
    found = [
        _match(row, scope, 1.0)
        for scope in sorted(scopes, key=TEAM_SCOPE.__eq__)
        for row in sorted(reads.standing(db, scope, _STANDING_READ), key=lambda row: moment_of(row.timestamp))[::-1]
        if _holds(row)
    ]
    return tuple(_distinct(found)[:MAX_STANDING])


def _holds(row: Correction) -> bool:
    return row.kind != "one_off" and not has_expired(row.expires)


def _distinct(matches: list[Match]) -> list[Match]:
    first: dict[int, Match] = {}
    for match in matches:
        first.setdefault(text_key(match.text), match)
    return list(first.values())


def _match(row: Correction, scope: str, score: float) -> Match:
    words = (row.bucket, row.prompt, row.lesson, row.count, scope == TEAM_SCOPE)
    return Match(row.id, row.text, score, *words, row.kind, row.timestamp, row.expires)
