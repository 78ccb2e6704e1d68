"""What the shared queries need from a database."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from sayso.memory._forks import ForkSafe
from sayso.memory._records import StoreError

# How long one use of a store waits for connections and locks, in all.
WAIT_SECONDS = 30.0


def countdown() -> Callable[[], float]:
    """A function that gives what is left of `WAIT_SECONDS`."""
    end = time.monotonic() + WAIT_SECONDS
    return lambda: max(0.001, end - time.monotonic())


class Cursor(Protocol):
    """The part of the DB-API cursor that is used."""

    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Session(Protocol):
    """A connection, held by one thread. Parameters are written `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Cursor: ...
    def executemany(self, sql: str, rows: Sequence[Sequence[Any]], /) -> object: ...


def first_schema(serial: str, blob: str, vector: str) -> tuple[str, ...]:
    """Format 1. Never edit it: append a migration to each store instead."""
    return (
        # `revision` rises with each write to the scope; `epoch` tells a scope from an earlier one that was forgotten.
        f"""CREATE TABLE sayso_scopes (
            scope TEXT PRIMARY KEY, owner {blob}, epoch BIGINT NOT NULL, revision BIGINT NOT NULL)""",
        # What ranking reads comes first, so that loading it does not page through the long texts.
        f"""CREATE TABLE sayso_corrections (
            id {serial}, scope TEXT NOT NULL, revision BIGINT NOT NULL, state TEXT NOT NULL,
            fingerprint TEXT NOT NULL UNIQUE, text_key BIGINT NOT NULL, bucket TEXT NOT NULL, count BIGINT NOT NULL,
            shared_by TEXT, embedder TEXT, text_terms {blob} NOT NULL, task_terms {blob} NOT NULL,
            text_vector {vector}, task_vector {vector}, confidence DOUBLE PRECISION NOT NULL,
            text TEXT NOT NULL, prompt TEXT NOT NULL, lesson TEXT NOT NULL, reply TEXT NOT NULL, repair TEXT NOT NULL,
            source TEXT NOT NULL, line BIGINT, timestamp TEXT NOT NULL)""",
        "CREATE INDEX sayso_changes ON sayso_corrections (scope, revision, id)",
        "CREATE INDEX sayso_repeats ON sayso_corrections (scope, text_key, state, count)",
        "CREATE INDEX sayso_listing ON sayso_corrections (scope, state, id, bucket, embedder)",
        """CREATE TABLE sayso_marks (
            scope TEXT NOT NULL, path_key TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (scope, path_key))""",
    )


SECOND_SCHEMA = (
    "ALTER TABLE sayso_corrections ADD COLUMN kind TEXT NOT NULL DEFAULT 'topical'",
    "ALTER TABLE sayso_corrections ADD COLUMN expires TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE sayso_corrections ADD COLUMN followed_by BIGINT",
    "CREATE INDEX sayso_standing ON sayso_corrections (scope, kind, state, id)",
)


class Store(ForkSafe, ABC):
    """A database. Each of its faults is raised as `StoreError`.

    Attributes:
        location: Its path, or its URL without the password.
        address: What opens it again from any folder, with the password.
        can_rank: Whether the server can find the nearest vectors itself.
        read_vector: The SQL that reads a vector column, for `unpack_vectors`.
    """

    location: str
    address: str
    can_rank = False
    read_vector = "{}"

    @abstractmethod
    def read(self) -> AbstractContextManager[Session]:
        """A session for reading."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Session]:
        """A transaction, durable once the block ends."""

    @abstractmethod
    def close(self) -> None:
        """Close the connections. The next use opens them again."""

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one query."""
        with self.read() as db:
            return db.execute(sql, values).fetchall()

    def scrub(self) -> None:
        """Remove what is left on disk of deleted rows, where the database lets a client do so."""

    def pack_vector(self, vector: bytes) -> object:
        """The parameter that writes a vector of signed bytes."""
        return vector

    def unpack_vectors(self, values: list[bytes]) -> bytes:
        """Vectors of one length as they were read, joined as signed bytes."""
        return b"".join(values)

    @contextmanager
    def _holding(self, lock: threading.Semaphore | threading.RLock, seconds: float) -> Iterator[None]:
        if not lock.acquire(timeout=seconds):
            raise StoreError(f"Cannot use {self.location}: every connection is busy.")
        try:
            yield
        finally:
            lock.release()

    def _refuse_newer(self, version: int, known: int) -> None:
        if version > known:
            raise StoreError(
                f"{self.location} was written by a newer sayso (format {version}; this one reads up to {known}). "
                "Upgrade sayso. Nothing was changed."
            )
