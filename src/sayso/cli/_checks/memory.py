"""Check the store and the embedder, each apart, so that a fault in one does not hide a fault in the other."""

from __future__ import annotations

import argparse
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from sayso.cli._checks import Check, why_unwritable
from sayso.cli._store import open_memory
from sayso.memory import Health
from sayso.memory._embedding import minilm
from sayso.memory._stores import open_store
from sayso.memory._stores.sqlite import RESTORE

_REINDEX = "Run: sayso memory reindex"
_MOVE = "Make it writable, or set SAYSO_DB to another file."


def check_embedder(args: argparse.Namespace) -> Iterator[Check]:
    with open_memory(argparse.Namespace(db=":memory:", embedder=args.embedder), download=False) as memory:
        health = memory.health()
    if health.status == "ok":
        yield Check("embedder", "ok", f"{health.embedder} works.")
    elif health.embedder == minilm.REPOSITORY and not minilm_is_present():
        yield Check(
            "embedder", "absent", f"{health.embedder} is not downloaded yet, so hooks recall by keywords.", _REINDEX
        )
    elif health.embedder.startswith("ollama:"):
        fix = f"Have `ollama serve` running at OLLAMA_HOST, and run: ollama pull {health.embedder.partition(':')[2]}"
        yield Check("embedder", "fault", health.reason, "" if "ollama pull" in health.reason else fix)
    else:
        fetch = f"Delete the model from {minilm.hub_cache()}. {_REINDEX}"
        fix = fetch if health.embedder == minilm.REPOSITORY else "Copy the model's files into the folder again."
        yield Check("embedder", "fault", health.reason, fix)


def minilm_is_present() -> bool:
    return any(map(minilm.model_file, minilm.hub_cache().glob(f"models--*/snapshots/{minilm.REVISION}")))


def check_store(args: argparse.Namespace) -> Iterator[Check]:
    """Open the store, count what it holds, and see whether its vectors suit the embedder."""
    try:
        memory = open_memory(args, download=False)
    except ValueError:
        # If the embedder's name was at fault, its own check says so. If the location was, this raises again.
        memory = open_memory(argparse.Namespace(db=args.db, embedder=_no_embedder), download=False)
    with memory:
        place, on_server = memory.location, "://" in memory.location
        if blank := _blank_postgres(open_store(args.db).address, place) if on_server else None:
            yield blank
            return
        health = memory.health()
    if health.status == "store_down":
        advice = "Start the server, or mend the URL." if on_server else "Mend the file, or set SAYSO_DB to another."
        # A reason of more than one sentence gives its own fix.
        yield Check("store", "fault", health.reason, "" if ". " in health.reason else advice)
    elif not on_server and (fault := _sqlite_fault(place)):
        yield fault
    elif not on_server and not os.path.exists(place):
        yield Check("store", "absent", f"{place} is made when the first correction is stored.")
    else:
        yield from _contents(health)


def _no_embedder(texts: list[str]) -> None:
    raise LookupError("there is none")


def _contents(health: Health) -> Iterator[Check]:
    detail = f"{health.location} holds {health.active:,} active and {health.pending:,} pending corrections."
    yield Check("store", "ok", detail)
    if health.foreign:
        detail = f"Another embedder made the vectors of {health.foreign:,} of the corrections."
        yield Check("index", "fault", detail, f"Go back to that embedder, or embed them again. {_REINDEX}")
    elif health.unembedded:
        yield Check("index", "warning", f"{health.unembedded:,} of the corrections have no vectors yet.", _REINDEX)


def _sqlite_fault(path: str) -> Check | None:
    # SQLite keeps a log beside the file, so the folder has to be writable too.
    if cause := why_unwritable(path) or why_unwritable(f"{os.path.realpath(path)}-wal"):
        return Check("store", "fault", f"No correction can be stored: {cause}.", _MOVE)
    if not os.path.exists(path):
        return None
    try:
        with closing(sqlite3.connect(path)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return None if verdict == "ok" else Check("store", "fault", f"{path} is damaged: {verdict}", RESTORE.strip())


def _blank_postgres(address: str, place: str) -> Check | None:
    """The state of a database that has no tables of ours. Opening it as a store would make them."""
    import psycopg

    query = """SELECT to_regclass('sayso_format') IS NOT NULL,
        EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector'),
        coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)"""
    # If the server cannot be reached, the store's own attempt says why, without the password.
    with suppress(psycopg.Error), psycopg.connect(address, connect_timeout=3) as db:
        has_tables, has_vector, may_create = db.execute(query).fetchall()[0]
        if has_tables:
            return None
        if not has_vector:
            return Check("store", "fault", f"{place} has no pgvector.", "Install pgvector 0.7 or newer on the server.")
        if not may_create:
            return Check(
                "store", "fault", f"This role cannot make tables in {place}.", "Grant it CREATE on its schema."
            )
        return Check("store", "absent", f"{place} answers. The tables are made on first use.")
    return None
