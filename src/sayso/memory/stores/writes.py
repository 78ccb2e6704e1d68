"""Every change to a store. The SQL is the same for both databases, and always names the scope."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sayso.memory.entries import TEAM_SCOPE, fingerprint, raw, scope_of, text_key
from sayso.memory.keywords import terms
from sayso.memory.records import TEAM, Correction, State, User
from sayso.memory.stores.base import Session, Store
from sayso.memory.stores.reads import FIELDS, by_id, select

_NO_VECTORS = {"embedder": None, "text_vector": None, "task_vector": None}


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


class Writer:
    """A transaction on one scope. It holds the scope's row, so revisions become visible in order."""

    def __init__(self, db: Session, user: User) -> None:
        self.db, self.scope = db, scope_of(user)
        db.execute(
            "INSERT INTO sayso_scopes VALUES (?, ?, ?, 0) ON CONFLICT (scope) DO UPDATE SET epoch = sayso_scopes.epoch",
            [self.scope, None if user is TEAM else raw(user), int.from_bytes(os.urandom(7))],
        )
        self._revision = _next_revision(db, self.scope)

    def get(self, id: int | str) -> Correction:
        """An active or pending correction of this scope."""
        return by_id(self.db, self.scope, id)

    def repeats_of(self, entry: Correction) -> list[int]:
        """The ids of the active and pending corrections with the same words."""
        sql = "SELECT id FROM sayso_corrections WHERE scope = ? AND text_key = ? AND state IN ('active', 'pending')"
        return [id for (id,) in self.db.execute(sql, [self.scope, text_key(entry.text)]).fetchall()]

    def put(self, entry: Correction, *, explicit: bool, shared_by: str | None = None) -> Correction:
        """Store a correction. An explicit repeat is counted and made active; any other only fills in a repair."""
        key = fingerprint(entry)
        old = self._find(key)
        if old is None:
            return replace(entry, id=self._insert(key, entry, shared_by), created=True)
        if old.state in ("rejected", "forgotten"):
            if not explicit:
                return old
            self._update(old.id, _columns(entry) | {"shared_by": shared_by})
            return replace(entry, id=old.id, created=True)
        new = replace(old, repair=old.repair or entry.repair)
        if explicit:
            new = replace(new, state="active", count=old.count + entry.count, repair=entry.repair or old.repair)
            new = replace(new, lesson=entry.lesson or old.lesson)
        return self.change(old, new)

    def change(self, old: Correction, new: Correction) -> Correction:
        """Rewrite a correction under its id."""
        if new == old:
            return old
        stale = _NO_VECTORS if (new.text, new.prompt, new.lesson) != (old.text, old.prompt, old.lesson) else {}
        key, old_key = fingerprint(new), fingerprint(old)
        if key != old_key and (twin := self._find(key)):
            if twin.state in ("active", "pending"):
                new = replace(new, count=new.count + twin.count)
            self.erase(twin.id, "forgotten")
            self._update(twin.id, {"fingerprint": f"merged:{twin.id}"})
        self._update(old.id, _columns(new) | stale | {"fingerprint": key})
        if key != old_key:
            # Without this, mining the same log would bring the old wording back.
            self._insert(old_key, Correction(0, "", state="forgotten"), None)
        return new

    def erase(self, id: int, state: State) -> None:
        """Blank a correction. Its fingerprint stays, so that it is not mined again and readers see it go."""
        self._update(id, _columns(Correction(id, "", state=state)) | _NO_VECTORS | {"shared_by": None})

    def set_mark(self, path_key: str, mark: str) -> None:
        """Note the state in which a log file was mined."""
        self.db.execute(
            "INSERT INTO sayso_marks VALUES (?, ?, ?) ON CONFLICT (scope, path_key) DO UPDATE SET mark = excluded.mark",
            [self.scope, path_key, mark],
        )

    def drop_scope(self) -> int:
        """Delete all that the scope holds, and what was shared from it. Returns how many corrections it had."""
        query = "SELECT count(*) FROM sayso_corrections WHERE scope = ? AND state IN ('active', 'pending')"
        count: int = self.db.execute(query, [self.scope]).fetchone()[0]
        query = "SELECT id FROM sayso_corrections WHERE scope = ? AND shared_by = ?"
        if shared := self.db.execute(query, [TEAM_SCOPE, self.scope]).fetchall():
            team = Writer(self.db, TEAM)
            for (id,) in shared:
                team.erase(id, "forgotten")
        for table in ("sayso_corrections", "sayso_marks", "sayso_scopes"):
            self.db.execute(f"DELETE FROM {table} WHERE scope = ?", [self.scope])
        return count

    def _find(self, key: str) -> Correction | None:
        found = select(self.db, self.scope, "fingerprint = ?", [key])
        return found[0] if found else None

    def _insert(self, key: str, entry: Correction, shared_by: str | None) -> int:
        row = _columns(entry) | {"scope": self.scope, "revision": self._revision}
        row |= {"fingerprint": key, "shared_by": shared_by}
        sql = f"INSERT INTO sayso_corrections ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self.db.execute(sql, list(row.values()))
        sql = "SELECT id FROM sayso_corrections WHERE scope = ? AND fingerprint = ?"
        return int(self.db.execute(sql, [self.scope, key]).fetchone()[0])

    def _update(self, id: int, values: dict[str, Any]) -> None:
        self.db.execute(
            f"UPDATE sayso_corrections SET revision = ?, {' = ?, '.join(values)} = ? WHERE id = ? AND scope = ?",
            [self._revision, *values.values(), id, self.scope],
        )


def set_vectors(store: Store, scope: str, tag: str, rows: list[tuple[Correction, object, object]]) -> None:
    """Store each correction's text and task vectors, unless it was changed or forgotten since it was read."""
    with store.write() as db:
        if revision := _next_revision(db, scope):
            for entry, *vectors in rows:
                db.execute(
                    """UPDATE sayso_corrections SET revision = ?, embedder = ?, text_vector = ?, task_vector = ?
                       WHERE id = ? AND text = ? AND prompt = ? AND lesson = ?""",
                    [revision, tag, *vectors, entry.id, entry.text, entry.prompt, entry.lesson],
                )


@contextmanager
def writing(store: Store, user: User) -> Iterator[Writer]:
    """A transaction on a user's scope."""
    scope_of(user)  # A bad id is refused before a file is created.
    with store.write() as db:
        yield Writer(db, user)
