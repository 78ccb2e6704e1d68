"""Every query of a store. The SQL is the same for both databases, but for `nearest`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sayso.errors import InputError
from sayso.memory._records import TEAM, Correction, User
from sayso.memory._stores.base import Session, Store

FIELDS = (
    *("id", "text", "prompt", "reply", "repair", "lesson", "bucket", "state"),
    *("confidence", "count", "source", "line", "timestamp", "kind", "expires", "followed_by"),
)
# A superseded row is searched too. It leads to its successor, which may be as bare as "make it my card instead".
SEARCHED = ("active", "superseded")
KEPT = "state IN ('active', 'pending', 'superseded')"
PAGE = 2_000


class ScopeVersion(NamedTuple):
    """Changes with every write to a scope, so an equal version means equal rows."""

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


def as_correction(row: Sequence[Any]) -> Correction:
    return Correction(**dict(zip(FIELDS, row, strict=True)))


def select(db: Session, scope: str, condition: str, values: Sequence[Any]) -> list[Correction]:
    sql = f"SELECT {', '.join(FIELDS)} FROM sayso_corrections WHERE scope = ? AND {condition}"
    return list(map(as_correction, db.execute(sql, [scope, *values]).fetchall()))


def by_id(db: Session, scope: str, id: int | str) -> Correction:
    """A correction that was not erased. Another scope's id gets the same error as an unknown one."""
    digits = str(id)
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else 0
    if found := select(db, scope, f"id = ? AND {KEPT}", [number]):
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


def versions(store: Store, scopes: Sequence[str]) -> dict[str, ScopeVersion]:
    sql = f"SELECT scope, epoch, revision FROM sayso_scopes WHERE scope IN ({', '.join('?' * len(scopes))})"
    return {scope: ScopeVersion(epoch, revision) for scope, epoch, revision in store.rows(sql, scopes)}


def last_change(store: Store, scope: str) -> tuple[int, int, str] | None:
    """The id, revision and fingerprint of the row written last."""
    sql = "SELECT id, revision, fingerprint FROM sayso_corrections WHERE scope = ? ORDER BY revision DESC, id DESC"
    return next(iter(store.rows(f"{sql} LIMIT 1", [scope])), None)


def still_holds(store: Store, change: tuple[int, int, str] | None) -> bool:
    """Whether the store has that row, at that revision or a later one."""
    sql = "SELECT 1 FROM sayso_corrections WHERE id = ? AND revision >= ? AND fingerprint = ?"
    return change is None or bool(store.rows(sql, change))


def changes(store: Store, scope: str, since: int, *, vectors: bool = True) -> Iterator[list[IndexRow]]:
    """Pages of the rows written after a revision. A row that changes meanwhile comes again."""
    # Ids first, and rows by id: paging in revision order is quadratic where a planner has no statistics yet.
    found = store.rows("SELECT id FROM sayso_corrections WHERE scope = ? AND revision > ?", [scope, since])
    ids = sorted(id for (id,) in found)
    for start in range(0, len(ids), PAGE):
        wanted = ", ".join(map(str, ids[start : start + PAGE]))
        sql = f"SELECT {_index_columns(store, vectors)} FROM sayso_corrections WHERE id IN ({wanted}) ORDER BY id"
        yield [IndexRow(*row) for row in store.rows(sql)]


def nearest(store: Store, scope: str, tags: Sequence[str], vector: bytes, limit: int) -> list[IndexRow]:
    """The rows nearest by text and by task, by an exact scan in pgvector. An approximate index would lose rows."""
    rows = f"FROM sayso_corrections WHERE scope = ? AND state IN {SEARCHED} AND embedder = ANY(?)"
    halves = [
        f"""(SELECT id FROM (SELECT DISTINCT ON (text_key) id, {column} <=> ? AS distance {rows}
             ORDER BY text_key, distance, id DESC) AS best ORDER BY distance LIMIT {limit})"""
        for column in ("text_vector", "task_vector")
    ]
    sql = f"SELECT {_index_columns(store)} FROM sayso_corrections WHERE id IN ({' UNION '.join(halves)})"
    return [IndexRow(*row) for row in store.rows(sql, [store.pack_vector(vector), scope, list(tags)] * 2)]


def _shown(db: Session, condition: str, values: Sequence[Any]) -> list[tuple[str, Correction]]:
    """Rows with their scopes. Each has the count of all its repeats, and leaves out the long texts of its episode."""
    repeats = """(SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM sayso_corrections
                  WHERE scope = hit.scope AND text_key = hit.text_key AND state = 'active')"""
    columns = ", ".join({"count": repeats, "reply": "''", "repair": "''"}.get(name, name) for name in FIELDS)
    rows = db.execute(f"SELECT scope, {columns} FROM sayso_corrections AS hit WHERE {condition}", values).fetchall()
    return [(row[0], as_correction(row[1:])) for row in rows]


def in_force(db: Session, scope: str, ids: Sequence[int]) -> dict[int, list[Correction]]:
    """By id: the active corrections among that row and the later ones that it leads to."""
    rows: dict[int, Correction] = {}
    asked: set[int] = set()
    wanted = set(ids)
    while wanted:
        asked |= wanted
        found = _shown(db, f"id IN ({', '.join('?' * len(wanted))})", list(wanted))
        rows |= {row.id: row for owner, row in found if owner == scope}
        wanted = {row.followed_by for _, row in found if row.followed_by} - asked

    def chain(id: int | None) -> Iterator[Correction]:
        left = dict(rows)
        while id and (row := left.pop(id, None)):
            yield row
            id = row.followed_by

    return {id: [row for row in chain(id) if row.state == "active"] for id in ids}


def successor(store: Store, scope: str, entry: Correction) -> int | None:
    """The `text_key` of the statement that follows a correction, which unlike its id means the same in any store."""
    if entry.followed_by is None:
        return None
    sql = f"SELECT text_key FROM sayso_corrections WHERE id = ? AND scope = ? AND {KEPT}"
    return next((key for (key,) in store.rows(sql, [entry.followed_by, scope])), None)


def sharers(store: Store) -> dict[int, str]:
    """The scope that shared each of the team's copies, by its id."""
    return dict(
        store.rows("SELECT id, shared_by FROM sayso_corrections WHERE scope = 'team' AND shared_by IS NOT NULL")
    )


def standing(db: Session, scope: str, limit: int) -> list[Correction]:
    """The latest active standing corrections of a scope."""
    condition = f"scope = ? AND kind = 'standing' AND state = 'active' ORDER BY id DESC LIMIT {limit}"
    return [row for _, row in _shown(db, condition, [scope])]


def unembedded(store: Store, ids: list[int]) -> list[int]:
    """Those of these rows that have no vectors."""
    if not ids:
        return []
    sql = f"SELECT id FROM sayso_corrections WHERE id IN ({', '.join('?' * len(ids))}) AND embedder IS NULL ORDER BY id"
    return [id for (id,) in store.rows(sql, ids)]


def tally(store: Store, column: str, scope: str | None = None) -> list[tuple[str, Any, int]]:
    """How many corrections there are for each state and value of a column, in one scope or in all."""
    sql = f"""SELECT state, {column}, count(*) FROM sayso_corrections
              WHERE {KEPT} {"AND scope = ?" if scope else ""} GROUP BY state, {column}"""
    return store.rows(sql, [scope] if scope else [])


def users(store: Store) -> list[User]:
    """Everyone who has a scope."""
    owners = store.rows("SELECT owner FROM sayso_scopes")
    names = sorted(owner.decode("utf-8", "surrogatepass") for (owner,) in owners if owner is not None)
    return [*names, TEAM] if len(names) < len(owners) else [*names]


def mark(store: Store, scope: str, path_key: str) -> str | None:
    """The state in which a log file was last mined."""
    rows = store.rows("SELECT mark FROM sayso_marks WHERE scope = ? AND path_key = ?", [scope, path_key])
    return rows[0][0] if rows else None
