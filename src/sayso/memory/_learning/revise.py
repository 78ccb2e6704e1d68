"""Let new statements supersede the stored ones that they reverse or reword."""

from __future__ import annotations

from dataclasses import replace

from sayso.errors import InputError
from sayso.memory._recall.search import MAX_STANDING, Search
from sayso.memory._records import Correction, User
from sayso.memory._stores import reads
from sayso.memory._stores.base import Session, Store
from sayso.memory._stores.entries import scope_of
from sayso.memory._stores.writes import ScopeWriter, writing
from sayso.memory._times import has_expired, moment_of, now
from sayso.memory._wording.keywords import is_latin
from sayso.memory._wording.relation import Relation, relation_of
from sayso.memory._wording.statements import has_lesson, statements_in

_COMPARED = 3

Link = tuple[Correction, Correction, Relation]


class Reviser:
    """Compares new statements with the stored ones, and supersedes those that they replace."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store, self._search = store, search

    def revise(self, user: User, stored: list[Correction], *, changed: set[int]) -> list[Correction]:
        """The stored corrections as they stand once those that `changed` have been compared with the others."""
        fresh = [entry for entry in stored if entry.id in changed and _takes_part(entry)]
        near = self._near(user, fresh)
        links = [link for entry in fresh for link in _links(entry, near[entry.id], changed)]
        if not links:
            return stored
        with writing(self._store, user) as writer:
            for old, new, relation in sorted(links, key=lambda link: _when(link[1])):
                _apply(writer, old, new, relation)
            touched = {entry.id for link in links for entry in link[:2]}
            return [
                replace(writer.with_history(one.id), created=one.created) if one.id in touched else one
                for one in stored
            ]

    def would_reverse(self, user: User, entry: Correction, *, wait: bool) -> bool:
        """Whether a statement that is not yet stored goes against an active one."""
        if not _takes_part(replace(entry, state="active")) or "\n" in entry.text or not statements_in(entry.text):
            return False
        found = self._search.run(entry.text, [user], _COMPARED, wait=wait)
        likeness = dict.fromkeys(found.standing, 0.0) | {match: match.score for match in found.matches}
        relations = {
            relation_of(Correction(0, old.text, kind=old.kind), entry, score) for old, score in likeness.items()
        }
        return not relations.isdisjoint((Relation.REVERSES, Relation.REPLACES))

    def restore(self, user: User, id: int | str, *, keep_later: bool) -> Correction:
        with writing(self._store, user) as writer:
            old = writer.get(id)
            if old.state != "superseded":
                raise InputError(f"correction {old.id} is {old.state}, and only a superseded one can be restored.")
            successors = reads.in_force(writer.db, writer.scope, [old.id])[old.id][:1]
            writer.change(old, replace(old, state="active", followed_by=None, timestamp=now()))
            for later in () if keep_later else successors:
                writer.follow(later, old.id, supersede=True)
            return writer.with_history(old.id)

    def _near(self, user: User, entries: list[Correction]) -> dict[int, dict[Correction, float]]:
        """For each correction, the active ones that it may bear on, with how alike they are."""
        if not entries:
            return {}
        scope = scope_of(user)
        neighbours = self._search.neighbours(scope, entries)
        with self._store.read() as db:
            return {entry.id: _in_force(db, scope, entry, neighbours.get(entry.id, {})) for entry in entries}


def _in_force(db: Session, scope: str, entry: Correction, likeness: dict[int, float]) -> dict[Correction, float]:
    """The active statements to compare with. Each inherits the best similarity of those that it has replaced."""
    found = dict.fromkeys(reads.standing(db, scope, MAX_STANDING) if entry.kind == "standing" else (), 0.0)
    for id, rows in reads.in_force(db, scope, list(likeness)).items():
        for row in rows:
            found[row] = max(found.get(row, 0.0), likeness[id] if row is rows[0] else 0.0)
    return {row: score for row, score in found.items() if row.id != entry.id}


def _takes_part(entry: Correction) -> bool:
    """Whether an entry may be compared. Negation is read only in English, so other scripts are left out."""
    is_in_force = entry.state == "active" and entry.kind != "one_off" and not has_expired(entry.expires)
    return is_in_force and is_latin(entry.text) and has_lesson(entry.text)


def _when(entry: Correction) -> tuple[object, int]:
    return moment_of(entry.timestamp), entry.id


def _links(entry: Correction, near: dict[Correction, float], changed: set[int]) -> list[Link]:
    links: list[Link] = []
    for other, likeness in sorted(near.items(), key=lambda item: -item[1]):
        # An old log may be mined after a newer statement was stored.
        old, new = sorted((entry, other), key=_when)
        is_one_turn = (old.prompt, old.reply, old.line) == (new.prompt, new.reply, new.line) and other.id in changed
        if (new is other and other.id in changed) or not _takes_part(other) or (is_one_turn and old.reply):
            continue
        relation = relation_of(old, new, likeness)
        if relation is Relation.REPLACES and any(link[2] is not Relation.MAY_CONFLICT for link in links):
            relation = Relation.MAY_CONFLICT
        if relation:
            links.append((old, new, relation))
    return links


def _apply(writer: ScopeWriter, old: Correction, new: Correction, relation: Relation) -> None:
    if relation is Relation.NARROWS:
        old, new, relation = new, old, Relation.REWORDS
    moved = writer.follow(old, new.id, supersede=relation is not Relation.MAY_CONFLICT)
    if moved and relation is Relation.REWORDS and (kept := writer.row(new.id)).state == "active":
        writer.change(kept, replace(kept, count=kept.count + sum(row.count for row in moved)))
