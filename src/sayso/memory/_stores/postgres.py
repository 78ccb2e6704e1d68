"""The store for many replicas: PostgreSQL with pgvector."""

from __future__ import annotations

import math
import os
import re
import struct
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from sayso._lazy import needs_extra
from sayso.errors import InputError
from sayso.memory._breaker import Breaker
from sayso.memory._records import StoreError
from sayso.memory._stores.base import SECOND_SCHEMA, WAIT_SECONDS, Cursor, Session, Store, countdown, first_schema

with needs_extra("postgres", "A postgresql:// memory"):
    import psycopg
    from psycopg.adapt import Dumper
    from psycopg.conninfo import conninfo_to_dict

MIGRATIONS = (first_schema("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "BYTEA", "halfvec"), SECOND_SCHEMA)
MAX_CONNECTIONS = 8
# Writes that wait for a lock keep their connections, and must leave some for reads.
MAX_WRITERS = 4
MIGRATION_LOCK = int.from_bytes(b"sayso")
# The URL overrides each of these. Without them, a server that vanishes holds a request for many minutes.
DEFAULTS = {
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 2,
    "tcp_user_timeout": 15_000,
    "fallback_application_name": "sayso",
    "client_encoding": "utf8",
}
_MALFORMED = (
    "the PostgreSQL address is malformed. "
    "Use postgresql://USER:PASSWORD@HOST:PORT/NAME, or host=HOST dbname=NAME user=USER password=PASSWORD"
)


class _HalfVector(bytes):
    """A vector in pgvector's binary form: its length, two spare bytes, then big-endian half floats.

    The pgvector package (0.5.1) is not used. Its `register_vector` fails where the extension is outside the search
    path, as on many hosted servers, and it takes 0.64 s to unpack 100,000 vectors, where this takes 0.14 s.
    """


class _HalfVectorDumper(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, obj: _HalfVector) -> bytes:
        return bytes(obj)


class _Session:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        weakref.finalize(self, _close_own, connection, os.getpid())
        self.find_pgvector()

    def find_pgvector(self) -> None:
        """Note the extension's schema. Hosted servers often keep it outside the search path."""
        query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
        found = self.connection.execute(query).fetchone()
        self.vector_schema: str = found[0] if found else "public"

    def _native(self, sql: str) -> bytes:
        # Setting the search path instead would not last behind a transaction pooler.
        schema = self.vector_schema.replace("%", "%%")
        sql = sql.replace("?", "%s").replace("halfvec", f"{schema}.halfvec")
        return sql.replace("<=>", f"OPERATOR({schema}.<=>)").encode()

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Cursor:
        return self.connection.execute(self._native(sql), parameters, binary=True)

    def executemany(self, sql: str, rows: Sequence[Sequence[Any]], /) -> None:
        self.connection.cursor().executemany(self._native(sql), rows)


def _close_own(connection: psycopg.Connection[Any], owner: int) -> None:
    # Closing in a forked child would end the parent's session.
    if os.getpid() == owner:
        connection.close()


class PostgresStore(Store):
    """A store with its own small pool of connections.

    psycopg_pool (3.3.4) is not used. With the server stopped or the database misnamed, it holds each caller for its
    whole timeout and names no cause, where this fails in about 20 ms with the server's message. After an outage of 9 s
    it took 4 s more to reconnect, and this under 0.1 s.
    """

    can_rank = True
    read_vector = "halfvec_send({})"

    def __init__(self, address: str) -> None:
        try:
            self._settings: dict[str, Any] = {**DEFAULTS, **conninfo_to_dict(address)}
            timeout = max(2.0, float(self._settings["connect_timeout"]))
        except (psycopg.Error, ValueError):
            # The driver's message quotes the URL, password included.
            raise InputError(_MALFORMED) from None
        host, port, name = (self._settings.get(key, "") for key in ("host", "port", "dbname"))
        # Another driver's `host=a;password=b` reads as one long host, which messages would then show.
        if any(re.search(r"[;,].{0,40}=|://", value) for value in (host, port, name)):
            raise InputError(_MALFORMED)
        self.location = f"postgresql://{host.rpartition('@')[2]}{f':{port}' if port else ''}/{name}"
        self.address = address
        self._breaker = Breaker(timeout)
        self._idle: list[_Session] = []
        self._inherited: list[_Session] = []
        super().__init__()

    def _reset(self) -> None:
        # A forked child keeps its parent's connections from being collected, and never uses them.
        self._inherited += self._idle
        self._idle = []
        self._slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._writers = threading.BoundedSemaphore(MAX_WRITERS)

    def close(self) -> None:
        self._idle = []

    def pack_vector(self, vector: bytes) -> object:
        return _HalfVector(struct.pack(">HH", len(vector), 0) + np.frombuffer(vector, np.int8).astype(">f2").tobytes())

    def unpack_vectors(self, values: list[bytes]) -> bytes:
        halves = np.frombuffer(b"".join(values), ">f2").reshape(len(values), -1)
        return halves[:, 2:].astype(np.int8).tobytes()

    def read(self) -> AbstractContextManager[_Session]:
        return self._session(WAIT_SECONDS)

    @contextmanager
    def write(self) -> Iterator[Session]:
        left = countdown()
        with self._holding(self._writers, left()), self._session(left()) as session, session.connection.transaction():
            session.execute(f"SET LOCAL lock_timeout = {math.ceil(left() * 1000)}")
            yield session

    @contextmanager
    def _session(self, seconds: float) -> Iterator[_Session]:
        try:
            with self._holding(self._slots, seconds):
                session = self._breaker.call(self._check_out, lambda: self._check_in(self._check_out()))
                try:
                    yield session
                finally:
                    self._check_in(session)
        except (psycopg.Error, TimeoutError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise StoreError(f"Cannot use {self.location}: {cause}.") from error

    def _check_in(self, session: _Session) -> None:
        if session.connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            self._idle.append(session)

    def _check_out(self) -> _Session:
        """A session that has just answered, so that a restart of the server costs no request."""
        try:
            session = self._idle.pop()
            version = self._version(session)
        except (IndexError, psycopg.Error):
            # Prepared statements would break behind a transaction pooler.
            connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            connection.adapters.register_dumper(_HalfVector, _HalfVectorDumper)
            session = _Session(connection)
            version = self._version(session) if self._has_schema(session) else 0
        if version < len(MIGRATIONS):
            self._migrate(session)
        # If maintenance has locked the tables, the wait falls here, under the deadline.
        session.execute("SELECT FROM sayso_scopes, sayso_corrections WHERE false")
        return session

    def _has_schema(self, session: _Session) -> bool:
        query = "SELECT 1 FROM pg_class WHERE relname = 'sayso_format' AND pg_table_is_visible(oid)"
        return session.execute(query).fetchone() is not None

    def _version(self, session: _Session) -> int:
        version: int = session.execute("SELECT coalesce(max(version), 0) FROM sayso_format").fetchone()[0]
        self._refuse_newer(version, len(MIGRATIONS))
        return version

    def _migrate(self, session: _Session) -> None:
        with session.connection.transaction():
            session.execute(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            self._require_pgvector(session)
            session.execute("CREATE TABLE IF NOT EXISTS sayso_format (version INTEGER PRIMARY KEY)")
            for version in range(self._version(session), len(MIGRATIONS)):
                for statement in MIGRATIONS[version]:
                    session.execute(statement)
                session.execute("INSERT INTO sayso_format VALUES (?)", [version + 1])

    def _require_pgvector(self, session: _Session) -> None:
        advice = "Install it, and have an administrator run: CREATE EXTENSION vector"
        try:
            session.execute("CREATE EXTENSION IF NOT EXISTS vector")
            session.find_pgvector()
            advice = "Install it, and have an administrator run: ALTER EXTENSION vector UPDATE"
            query = "SELECT has_schema_privilege(?::regnamespace, 'USAGE'), quote_ident(current_user)"
            usable, role = session.execute(query, [session.vector_schema]).fetchone()
            if not usable:
                raise StoreError(
                    f"{self.location} has pgvector in a schema that this role may not use. "
                    f"Have an administrator run: GRANT USAGE ON SCHEMA {session.vector_schema} TO {role}"
                )
            session.execute("SELECT NULL::halfvec")
        except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.errors.UndefinedFile) as error:
            cause = error.diag.message_primary
            raise StoreError(f"{self.location} needs pgvector 0.7 or newer ({cause}). {advice}") from error
