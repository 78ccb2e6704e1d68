"""The default store: one SQLite file in WAL mode."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sayso.memory._records import StoreError
from sayso.memory._stores.base import SECOND_SCHEMA, WAIT_SECONDS, Session, Store, countdown, first_schema

APPLICATION_ID = int.from_bytes(b"says")
MIGRATIONS = (first_schema("INTEGER PRIMARY KEY AUTOINCREMENT", "BLOB", "BLOB"), SECOND_SCHEMA)
READ_BUSY_SECONDS = 2
RESTORE = " Restore it from a copy, or move it away to start afresh."

# Closing any descriptor of a file drops this process's locks on it, so nobody may connect while it is being created.
_creating = threading.Lock()


def _wait_for_locks(db: sqlite3.Connection, seconds: float) -> None:
    db.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")


def _create_like(path: str, model: str) -> None:
    """An empty file with another's owner and permissions, so that one run as root locks nobody out."""
    with _creating, suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        stat = os.stat(model)
        with suppress(OSError):
            os.chmod(path, stat.st_mode & 0o666)
            if hasattr(os, "chown"):
                os.chown(path, stat.st_uid if os.geteuid() == 0 else -1, stat.st_gid)


class _ConnectionSlot:
    """A connection, and the state of the file when it last saw it."""

    def __init__(self, busy_seconds: float) -> None:
        self.lock = threading.RLock()
        self.busy_seconds = busy_seconds
        self.db: sqlite3.Connection | None = None
        self.stamp: tuple[int, ...] | None = None

    def close(self) -> None:
        if self.db:
            self.db.close()
        self.db = self.stamp = None

    def __del__(self) -> None:
        self.close()


class SqliteStore(Store):
    """One connection reads and one writes, so that a recall never queues behind a write.

    Each write is moved from the log into the main file at once. A log left beside a file that is then damaged or
    replaced would be played into it.
    """

    def __init__(self, path: str) -> None:
        self._in_memory = path == ":memory:"
        self.location = path if self._in_memory else os.path.abspath(os.path.expanduser(path))
        self.address = self.location
        self._writer = _ConnectionSlot(WAIT_SECONDS)
        self._reader = self._writer if self._in_memory else _ConnectionSlot(READ_BUSY_SECONDS)
        super().__init__()

    def _reset(self) -> None:
        self._writer.lock, self._reader.lock = threading.RLock(), threading.RLock()

    def _pause(self) -> None:
        # A child inherits SQLite's record of its locks but not the locks, and would then lose writes.
        for link in (self._writer, self._reader):
            link.lock.acquire()
            if not self._in_memory:
                link.close()

    def _resume(self) -> None:
        for link in (self._writer, self._reader):
            link.lock.release()

    def close(self) -> None:
        self._pause()
        self._resume()

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self._using(self._reader):
            if self._in_memory or ((stamp := self._stamp()) and (stamp[-1] or os.path.isdir(self.location))):
                yield self._connect(self._reader)
                return
            # Reading creates nothing: a store that is not there is an empty one.
            self._reader.close()
            with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
                self._migrate(blank)
                yield blank

    @contextmanager
    def write(self) -> Iterator[Session]:
        left = countdown()
        with self._using(self._writer):
            if not self._in_memory and not self._stamp():
                self._create()
            db = self._connect(self._writer)
            with self._alone(left()):
                _wait_for_locks(db, left())
                db.execute("BEGIN IMMEDIATE")
                with db:
                    yield db
                self._checkpoint(db, 0)

    def scrub(self) -> None:
        with self._using(self._writer):
            db = self._connect(self._writer)
            with self._alone(WAIT_SECONDS):
                # Deleted cells are zeroed, but a page that was once split can keep a stale copy in its unused part.
                db.execute("VACUUM")
                self._checkpoint(db, WAIT_SECONDS)

    @contextmanager
    def _alone(self, seconds: float) -> Iterator[None]:
        """Keep every other process and thread from committing or checkpointing.

        Before 3.51.3, SQLite can lose a commit that resets the log just as another connection starts a checkpoint
        (sqlite.org/wal.html#walresetbug). Its own write lock is not enough: that ends with the commit, and a
        checkpoint that cannot get it goes on without it. An empty database serves as a lock on any platform.
        """
        if self._in_memory:
            yield
            return
        path = f"{os.path.realpath(self.location)}-lock"
        _create_like(path, self.location)
        with closing(sqlite3.connect(path, seconds, isolation_level=None)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
            yield

    def _checkpoint(self, db: sqlite3.Connection, seconds: float) -> None:
        # The write is already durable. If a reader or a full disk is in the way, a later write catches up.
        with suppress(sqlite3.OperationalError):
            _wait_for_locks(db, seconds)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        _wait_for_locks(db, WAIT_SECONDS)
        before, self._writer.stamp = self._writer.stamp, self._stamp()
        if self._reader.stamp == before:
            self._reader.stamp = self._writer.stamp

    @contextmanager
    def _using(self, link: _ConnectionSlot) -> Iterator[None]:
        with self._holding(link.lock, WAIT_SECONDS):
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                if not self._in_memory:
                    link.close()
                cause = error.strerror if isinstance(error, OSError) else str(error)
                damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
                raise StoreError(f"Cannot use {self.location}: {cause}.{RESTORE if damaged else ''}") from error

    def _stamp(self) -> tuple[int, ...] | None:
        if self._in_memory:
            return None
        try:
            stat = os.stat(self.location)
        except FileNotFoundError:
            return None
        return stat.st_ino, stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size

    def _create(self) -> None:
        path = os.path.realpath(self.location)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        # SQLite gives its -wal and -shm files the permissions of this one.
        with _creating, suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))

    def _connect(self, link: _ConnectionSlot) -> sqlite3.Connection:
        """The link's connection. If the file has changed it is opened anew: cached pages would hide a replacement."""
        stamp = self._stamp()
        if link.db and link.stamp == stamp:
            return link.db
        for each in (self._reader, self._writer):
            if each.stamp != stamp and each.lock.acquire(blocking=False):
                each.close()
                each.lock.release()
        with _creating:
            db = sqlite3.connect(self.location, link.busy_seconds, isolation_level=None, check_same_thread=False)
        try:
            if self._version(db) < len(MIGRATIONS):
                with self._alone(link.busy_seconds):
                    self._migrate(db)
            self._check_length(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")
        except BaseException:
            db.close()
            raise
        link.db, link.stamp = db, stamp
        return db

    def _check_length(self, db: sqlite3.Connection) -> None:
        """While another process has the file open, SQLite reads a part that was cut off as zeros."""
        if self._in_memory:
            return
        db.execute("BEGIN")
        with db:
            (length,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
            log = f"{os.path.realpath(self.location)}-wal"
            if not (os.path.exists(log) and os.path.getsize(log)) and os.path.getsize(self.location) < length:
                raise StoreError(f"Cannot use {self.location}: the file is cut short.{RESTORE}")

    def _version(self, db: sqlite3.Connection) -> int:
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if owner != APPLICATION_ID and (owner or version or tables):
            raise StoreError(f"{self.location} is another program's database. Give sayso a file of its own.")
        self._refuse_newer(version, len(MIGRATIONS))
        return int(version)

    def _migrate(self, db: sqlite3.Connection) -> None:
        if path := db.execute("PRAGMA database_list").fetchone()[2]:
            with suppress(PermissionError):
                os.chmod(path, 0o600)
        db.execute("PRAGMA page_size = 8192")
        # A migration that a power cut undoes is simply run again, and the first write makes it durable.
        db.execute("PRAGMA synchronous = NORMAL")
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # Processes that start together collide here, and SQLite does not wait for this lock.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        db.execute("BEGIN IMMEDIATE")
        with db:
            for statements in MIGRATIONS[self._version(db) :]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
