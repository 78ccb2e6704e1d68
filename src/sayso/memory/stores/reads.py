"""Every query of a store. The SQL is the same for both databases, but for `nearest`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sayso.errors import InputError
from sayso.memory.records import TEAM, Correction, User
from sayso.memory.stores.base import Session, Store

FIELDS = (
    *("id", "text", "prompt", "reply", "repair", "lesson", "bucket", "state"),
    *("confidence", "count", "source", "line", "timestamp"),
)
PAGE = 2_000


class Head(NamedTuple):
    """How far a scope has come. If it is unchanged, so is every row."""

    epoch: int
    revision: int


class IndexRow(NamedTuple):
    """What ranking needs of a correction."""

    id: int
    revision: int
    state: str
    text_key: int
    bucket: str
    embedder: str | None
    text_terms: bytes
    task_terms: bytes
    text_vector: bytes | None
    task_vector: bytes | None


def _index_columns(store: Store, vectors: bool = True) -> str:
    read = store.read_vector if vectors else "NULL"
    return ", ".join(read.format(name) if name.endswith("_vector") else name for name in IndexRow._fields)


def select(db: Session, scope: str, condition: str, values: Sequence[Any]) -> list[Correction]:
    """The corrections of a scope that meet a condition."""
    sql = f"SELECT {', '.join(FIELDS)} FROM sayso_corrections WHERE scope = ? AND {condition}"
    return [Correction(*row) for row in db.execute(sql, [scope, *values]).fetchall()]


def by_id(db: Session, scope: str, id: int | str) -> Correction:
    """An active or pending correction. Another scope's id gets the same error as an unknown one."""
    digits = str(id)
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else 0
    if found := select(db, scope, "id = ? AND state IN ('active', 'pending')", [number]):
        return found[0]
    raise InputError(f"this user has no correction with the id {id}.")


def ids_of(db: Session, fingerprints: list[str]) -> dict[str, int]:
    """The id of each of these episodes that is stored, in any state."""
    # A fingerprint covers its scope. Given the scope as well, a planner without statistics would scan all of it.
    sql = f"SELECT fingerprint, id FROM sayso_corrections WHERE fingerprint IN ({', '.join('?' * len(fingerprints))})"
    return dict(db.execute(sql, fingerprints).fetchall()) if fingerprints else {}


def pages(
    store: Store, scope: str, state: str, condition: str = "", values: Sequence[Any] = ()
) -> Iterator[Correction]:
    """The corrections of a scope in one state, oldest first. No connection is held between pages."""
    last, size = 0, 64
    while True:
        with store.read() as db:
            where = f"state = ? AND id > ? {condition and 'AND'} {condition} ORDER BY id LIMIT {size}"
            page = select(db, scope, where, [state, last, *values])
        yield from page
        if len(page) < size:
            return
        last, size = page[-1].id, 500


def heads(store: Store, scopes: Sequence[str]) -> dict[str, Head]:
    """The head of each of these scopes that exists."""
    with store.read() as db:
        sql = f"SELECT scope, epoch, revision FROM sayso_scopes WHERE scope IN ({', '.join('?' * len(scopes))})"
        return {scope: Head(epoch, revision) for scope, epoch, revision in db.execute(sql, scopes).fetchall()}


def last_change(store: Store, scope: str) -> tuple[int, int, str] | None:
    """The id, revision and fingerprint of the row written last."""
    sql = "SELECT id, revision, fingerprint FROM sayso_corrections WHERE scope = ? ORDER BY revision DESC, id DESC"
    with store.read() as db:
        row: tuple[int, int, str] | None = db.execute(f"{sql} LIMIT 1", [scope]).fetchone()
    return row


def still_holds(store: Store, change: tuple[int, int, str] | None) -> bool:
    """Whether the store has that row, at that revision or a later one."""
    sql = "SELECT 1 FROM sayso_corrections WHERE id = ? AND revision >= ? AND fingerprint = ?"
    with store.read() as db:
        return change is None or db.execute(sql, change).fetchone() is not None


def changes(store: Store, scope: str, since: int, *, vectors: bool = True) -> Iterator[list[IndexRow]]:
    """Pages of the rows written after a revision. A row that changes meanwhile comes again."""
    # Ids first, and rows by id: paging in revision order is quadratic where a planner has no statistics yet.
    with store.read() as db:
        found = db.execute("SELECT id FROM sayso_corrections WHERE scope = ? AND revision > ?", [scope, since])
        ids = sorted(id for (id,) in found.fetchall())
    for start in range(0, len(ids), PAGE):
        wanted = ", ".join(map(str, ids[start : start + PAGE]))
        with store.read() as db:
            sql = f"SELECT {_index_columns(store, vectors)} FROM sayso_corrections WHERE id IN ({wanted}) ORDER BY id"
            page = [IndexRow(*row) for row in db.execute(sql).fetchall()]
        yield page


def nearest(store: Store, scope: str, tags: Sequence[str], vector: bytes, limit: int) -> list[IndexRow]:
    """The rows nearest by text and by task, by an exact scan in pgvector. An approximate index would lose rows."""
    rows = "FROM sayso_corrections WHERE scope = ? AND state = 'active' AND embedder = ANY(?)"
    halves = [
        f"""(SELECT id FROM (SELECT DISTINCT ON (text_key) id, {column} <=> ? AS distance {rows}
             ORDER BY text_key, distance, id DESC) AS best ORDER BY distance LIMIT {limit})"""
        for column in ("text_vector", "task_vector")
    ]
    sql = f"SELECT {_index_columns(store)} FROM sayso_corrections WHERE id IN ({' UNION '.join(halves)})"
    with store.read() as db:
        return [
            IndexRow(*row) for row in db.execute(sql, [store.pack_vector(vector), scope, list(tags)] * 2).fetchall()
        ]


def matches(store: Store, wanted: Sequence[tuple[str, int]]) -> dict[int, tuple[str, str, str, str, int]]:
    """By id: the text, bucket, prompt, lesson and number of repeats of each row that is still active in its scope."""
    found: dict[int, tuple[str, str, str, str, int]] = {}
    with store.read() as db:
        for scope in {scope for scope, _ in wanted}:
            ids = [id for each, id in wanted if each == scope]
            sql = f"""SELECT id, scope, state, text, bucket, prompt, lesson, (
                          SELECT CAST(sum(count) AS BIGINT) FROM sayso_corrections
                          WHERE scope = hit.scope AND text_key = hit.text_key AND state = 'active')
                      FROM sayso_corrections AS hit WHERE id IN ({", ".join("?" * len(ids))})"""
            found |= {row[0]: row[3:] for row in db.execute(sql, ids).fetchall() if row[1:3] == (scope, "active")}
    return found


def unembedded(store: Store, ids: list[int]) -> list[int]:
    """Those of these rows that have no vectors."""
    if not ids:
        return []
    sql = f"SELECT id FROM sayso_corrections WHERE id IN ({', '.join('?' * len(ids))}) AND embedder IS NULL ORDER BY id"
    with store.read() as db:
        return [id for (id,) in db.execute(sql, ids).fetchall()]


def tally(store: Store, column: str, scope: str | None = None) -> list[tuple[str, Any, int]]:
    """How many corrections there are for each state and value of a column, in one scope or in all."""
    sql = f"""SELECT state, {column}, count(*) FROM sayso_corrections
              WHERE state IN ('active', 'pending') {"AND scope = ?" if scope else ""} GROUP BY state, {column}"""
    with store.read() as db:
        return db.execute(sql, [scope] if scope else []).fetchall()


def users(store: Store) -> list[User]:
    """Everyone who has a scope."""
    with store.read() as db:
        owners = db.execute("SELECT owner FROM sayso_scopes").fetchall()
    names = sorted(owner.decode("utf-8", "surrogatepass") for (owner,) in owners if owner is not None)
    return [*names, TEAM] if len(names) < len(owners) else [*names]


def mark(store: Store, scope: str, path_key: str) -> str | None:
    """The state in which a log file was last mined."""
    with store.read() as db:
        row = db.execute("SELECT mark FROM sayso_marks WHERE scope = ? AND path_key = ?", [scope, path_key]).fetchone()
    return row[0] if row else None
