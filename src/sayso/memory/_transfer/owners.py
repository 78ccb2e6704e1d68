"""Whose each imported record is. A guess could put one person's words in another's prompt, so doubt is an error."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sayso._jsonl import is_blank
from sayso.errors import InputError
from sayso.memory._records import TEAM, User

# Keys are compared without case or separators, and with the key of the object that holds them: `user.id` is `userid`.
_WRAPPER = re.compile(r"^(?:metadata|meta|payload|context|properties|attributes)")
_OWNER = re.compile(r"(?:user|owner)(?:id|uuid)?|uid")
_PERSON = re.compile(
    r"(?:(?:end)?user|owner|customer|client|account|member|person|author|actor|sender|contact|patient|employee|profile)"
    r"(?:id|uuid|name|email|key|login)?|email(?:address)?|login|createdby"
)
_TENANT = re.compile(r"(?:tenant|org|organi[sz]ation|workspace)(?:id|uuid)?")
_NOT_LETTERS = re.compile(r"[^a-z]")


class UnclearOwnerError(InputError):
    """It cannot be told whose a record is."""


class Owner(NamedTuple):
    """The user that a record names, if any, and the other keys and values that may tell people apart."""

    user: User | None
    hints: dict[str, str]


def _leaves(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield key, value
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", each) for inner, each in value.items())


def _as_id(key: str, value: object) -> str:
    """A number is the same user as its digits, as it is for a wrapper's `user=`."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"{key} must be a string or a whole number.")
    return str(value)


def owner_of(record: dict[str, Any], *, exported: bool) -> Owner:
    """Read a record's owner. Only in sayso's own exports is there a team, or a user whose id is blank."""
    ids, hints = {}, {}
    for key, value in _leaves(record):
        name = _WRAPPER.sub("", _NOT_LETTERS.sub("", key.lower()))
        if exported and name == "team" and value is True:
            return Owner(TEAM, {})
        if is_blank(value) and not (exported and isinstance(value, str)):
            continue
        if _OWNER.fullmatch(name) and not isinstance(value, dict):
            ids[key] = _as_id(key, value)
        elif _PERSON.fullmatch(name) or _TENANT.fullmatch(name):
            hints[key] = repr(value)
    if len(set(ids.values())) > 1:
        raise UnclearOwnerError(f"{' and '.join(ids)} name different owners. Keep one of them.")
    if not ids:
        return Owner(None, hints)
    # An id settles who is meant, unless each tenant numbers its own users.
    tenants = {key: value for key, value in hints.items() if _TENANT.search(_NOT_LETTERS.sub("", key.lower()))}
    return Owner(next(iter(ids.values())), tenants)


class Owners:
    """The owners of one file, gathered before any of it is stored. `given` is the user that the caller named."""

    def __init__(self, given: User | None) -> None:
        self._given = given
        self.places: dict[User | None, str] = {}
        self._hints: dict[tuple[User | None, str], str] = {}

    def add(self, owner: Owner, place: str) -> None:
        """Take in one record. Raises `UnclearOwnerError` if storing it might merge two people."""
        self.places.setdefault(owner.user, place)
        if self._given is not None and len(self.places) - (None in self.places) > 1:
            raise UnclearOwnerError("the file holds several users' corrections. Import it without naming a user.")
        if self._given is None and None in self.places and len(self.places) > 1:
            raise UnclearOwnerError(
                f'some records name a user, and {self.places[None]} does not. Give each a "user", or split the file.'
            )
        for key, value in owner.hints.items():
            if self._hints.setdefault((owner.user, key), value) != value:
                raise UnclearOwnerError(
                    f'records with different values of {key} would go to one user. Give each person their own "user", '
                    "or remove that key."
                )
            if owner.user is None and self._given is None:
                raise UnclearOwnerError(f'{key} may be its owner. Rename that key to "user", or name a user.')
