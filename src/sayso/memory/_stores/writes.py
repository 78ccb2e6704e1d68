"""Every change to a store. The SQL is the same for both databases."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from sayso.memory._records import TEAM, Correction, State, User
from sayso.memory._stores.base import Session, Store
from sayso.memory._stores.entries import TEAM_SCOPE, fingerprint, raw, scope_of, text_key
from sayso.memory._stores.reads import FIELDS, KEPT, as_correction, by_id, ids_of, select
from sayso.memory._wording.keywords import terms


class PackedVectors(NamedTuple):
    """A correction's vectors as the store packs them, with the tag of their embedder."""

    embedder: str | None = None
    text_vector: object = None
    task_vector: object = None


_NO_VECTORS = PackedVectors()._asdict()


def _columns(entry: Correction) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in FIELDS if name != "id"} | {
        "text_key": text_key(entry.text),
        "text_terms": terms(f"{entry.lesson} {entry.text}"),
        "task_terms": terms(entry.prompt),
    }


def _next_revision(db: Session, scope: str) -> int | None:
    # Revisions follow the clock where they can: a counter would repeat itself after a backup is restored.
    now = time.time_ns() // 1000
    sql = "UPDATE sayso_scopes SET revision = CASE WHEN revision < ? THEN ? ELSE revision + 1 END WHERE scope = ?"
    db.execute(sql, [now, now, scope])
    # RETURNING would save a query, but long-term Linux releases still ship a SQLite without it.
    row = db.execute("SELECT revision FROM sayso_scopes WHERE scope = ?", [scope]).fetchone()
    return row[0] if row else None


class ScopeWriter:
    """A transaction on one scope. It holds the scope's row, so revisions become visible in order."""

    def __init__(self, db: Session, user: User) -> None:
        self.db, self.scope = db, scope_of(user)
        db.execute(
            "INSERT INTO sayso_scopes VALUES (?, ?, ?, 0) ON CONFLICT (scope) DO UPDATE SET epoch = sayso_scopes.epoch",
            [self.scope, None if user is TEAM else raw(user), int.from_bytes(os.urandom(7))],
        )
        self._revision = _next_revision(db, self.scope)

    def get(self, id: int | str) -> Correction:
        """A correction of this scope that was not erased."""
        return by_id(self.db, self.scope, id)

    def repeats_of(self, entry: Correction) -> list[int]:
        sql = f"SELECT id FROM sayso_corrections WHERE scope = ? AND text_key = ? AND {KEPT}"
        return [id for (id,) in self.db.execute(sql, [self.scope, text_key(entry.text)]).fetchall()]

    def put(
        self,
        entries: list[Correction],
        *,
        explicit: bool,
        vectors: Mapping[Correction, PackedVectors] | None = None,
        shared_by: str | None = None,
    ) -> list[Correction]:
        """Store corrections. An explicit repeat is counted and made active; any other only fills in a repair."""
        # Each user's copy for the team is a row of its own, so that it can leave with that user.
        keys = [fingerprint(self.scope + (shared_by or ""), entry) for entry in entries]
        known = ids_of(self.db, keys)
        # Of two with one fingerprint, the first is inserted and the second is its repeat.
        fresh: dict[str, Correction] = {}
        for key, entry in zip(keys, entries, strict=True):
            if key not in known:
                fresh.setdefault(key, entry)
        self._insert(fresh, vectors or {}, shared_by)
        ids = known | ids_of(self.db, list(fresh))
        return [
            replace(entry, id=ids[key], created=True)
            if fresh.pop(key, None)
            else self._repeat(self.row(ids[key]), entry, explicit, shared_by)
            for key, entry in zip(keys, entries, strict=True)
        ]

    def _repeat(self, old: Correction, entry: Correction, explicit: bool, shared_by: str | None) -> Correction:
        if old.state in ("rejected", "forgotten"):
            if not explicit:
                return old
            self._update(old.id, _columns(entry) | {"shared_by": shared_by})
            return replace(entry, id=old.id, created=True)
        new = replace(old, repair=old.repair or entry.repair)
        if explicit:
            new = replace(new, state="active", count=old.count + entry.count, repair=entry.repair or old.repair)
            new = replace(new, lesson=entry.lesson or old.lesson, kind=entry.kind, expires=entry.expires)
            new = replace(new, followed_by=None, timestamp=entry.timestamp)
        return self.change(old, new)

    def change(self, old: Correction, new: Correction) -> Correction:
        """Rewrite a correction under its id."""
        if new == old:
            return old
        stale = _NO_VECTORS if (new.text, new.prompt, new.lesson) != (old.text, old.prompt, old.lesson) else {}
        key, old_key = fingerprint(self.scope, new), fingerprint(self.scope, old)
        if key != old_key and (twin_id := ids_of(self.db, [key]).get(key)):
            twin = self.row(twin_id)
            if twin.state not in ("rejected", "forgotten"):
                new = replace(new, count=new.count + twin.count)
            self.erase(twin.id, "forgotten")
            self._update(twin.id, {"fingerprint": f"merged:{twin.id}"})
        self._update(old.id, _columns(new) | stale | ({"fingerprint": key} if key != old_key else {}))
        if key != old_key:
            # Without this, mining the same log would bring the old wording back.
            self._insert({old_key: Correction(0, "", state="forgotten")}, {}, None)
        return new

    def follow(self, old: Correction, later: int, *, supersede: bool) -> list[Correction]:
        """Tie a correction and its active repeats to a later one. Returns them as they were."""
        rows = select(self.db, self.scope, "text_key = ? AND state = 'active' AND id != ?", [text_key(old.text), later])
        for row in rows:
            self._update(row.id, {"followed_by": later, "state": "superseded" if supersede else "active"})
        return rows

    def link_by_words(self, successors: Mapping[int, int]) -> None:
        """Tie imported corrections to their successors, each named by its `text_key`."""
        for id, key in successors.items():
            if found := select(self.db, self.scope, f"text_key = ? AND {KEPT} ORDER BY state, id DESC", [key]):
                self._update(id, {"followed_by": found[0].id})

    def with_history(self, id: int) -> Correction:
        """A correction, with the ids of those that it has superseded."""
        return replace(self.row(id), supersedes=tuple(row.id for row in self._superseded_by(id)))

    def _superseded_by(self, later: int) -> list[Correction]:
        return select(self.db, self.scope, "state = 'superseded' AND followed_by = ?", [later])

    def release(self, later: int) -> None:
        """Make active again what a correction had superseded."""
        for row in self._superseded_by(later):
            self._update(row.id, {"followed_by": None, "state": "active"})

    def erase(self, id: int, state: State) -> None:
        """Blank a correction. Its fingerprint stays, so that it is not mined again and readers see it go."""
        self._update(id, _columns(Correction(id, "", state=state)) | _NO_VECTORS | {"shared_by": None})

    def set_mark(self, path_key: str, mark: str) -> None:
        self.db.execute(
            "INSERT INTO sayso_marks VALUES (?, ?, ?) ON CONFLICT (scope, path_key) DO UPDATE SET mark = excluded.mark",
            [self.scope, path_key, mark],
        )

    def drop_scope(self) -> int:
        """Delete all that the scope holds, and what was shared from it. Returns how many corrections it had."""
        query = f"SELECT count(*) FROM sayso_corrections WHERE scope = ? AND {KEPT}"
        count: int = self.db.execute(query, [self.scope]).fetchone()[0]
        # In format 1, a second user who shared the same correction wrote their lesson into the first one's copy.
        query = """SELECT id, shared_by FROM sayso_corrections AS copy WHERE scope = ? AND shared_by IS NOT NULL AND (
                       shared_by = ? OR lesson != '' AND EXISTS (
                           SELECT 1 FROM sayso_corrections
                           WHERE scope = ? AND text_key = copy.text_key AND lesson = copy.lesson))"""
        if shared := self.db.execute(query, [TEAM_SCOPE, self.scope, self.scope]).fetchall():
            team = ScopeWriter(self.db, TEAM)
            for id, sharer in shared:
                if sharer == self.scope:
                    team.erase(id, "forgotten")
                elif not team._is_own_lesson(id, sharer):
                    team.change(copy := team.get(id), replace(copy, lesson=""))
        for table in ("sayso_corrections", "sayso_marks", "sayso_scopes"):
            self.db.execute(f"DELETE FROM {table} WHERE scope = ?", [self.scope])
        return count

    def _is_own_lesson(self, id: int, sharer: str) -> bool:
        copy = self.row(id)
        return bool(select(self.db, sharer, "text_key = ? AND lesson = ?", [text_key(copy.text), copy.lesson]))

    def row(self, id: int) -> Correction:
        """A correction in any state."""
        sql = f"SELECT {', '.join(FIELDS)} FROM sayso_corrections WHERE id = ?"
        return as_correction(self.db.execute(sql, [id]).fetchone())

    def _insert(
        self, entries: dict[str, Correction], vectors: Mapping[Correction, PackedVectors], shared_by: str | None
    ) -> None:
        common = {"scope": self.scope, "revision": self._revision, "shared_by": shared_by}
        rows = [
            _columns(entry) | vectors.get(entry, PackedVectors())._asdict() | common | {"fingerprint": key}
            for key, entry in entries.items()
        ]
        if rows:
            sql = f"INSERT INTO sayso_corrections ({', '.join(rows[0])}) VALUES ({', '.join('?' * len(rows[0]))})"
            self.db.executemany(sql, [list(row.values()) for row in rows])

    def _update(self, id: int, values: dict[str, Any]) -> None:
        self.db.execute(
            f"UPDATE sayso_corrections SET revision = ?, {' = ?, '.join(values)} = ? WHERE id = ?",
            [self._revision, *values.values(), id],
        )


def set_vectors(store: Store, scope: str, vectors: Mapping[Correction, PackedVectors]) -> None:
    """Store each correction's text and task vectors, unless it was changed or forgotten since it was read."""
    with store.write() as db:
        if revision := _next_revision(db, scope):
            db.executemany(
                """UPDATE sayso_corrections SET revision = ?, embedder = ?, text_vector = ?, task_vector = ?
                   WHERE id = ? AND text = ? AND prompt = ? AND lesson = ?""",
                [[revision, *own, row.id, row.text, row.prompt, row.lesson] for row, own in vectors.items()],
            )


@contextmanager
def writing(store: Store, user: User) -> Iterator[ScopeWriter]:
    scope_of(user)  # A bad id is refused before a file is created.
    with store.write() as db:
        yield ScopeWriter(db, user)
