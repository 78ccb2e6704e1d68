"""LangGraph's SQLite checkpoints. The database is only read, and no class that it names is imported or built."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from sayso.logs._errors import LogError
from sayso.logs._formats import Skip
from sayso.logs._formats.frameworks import from_langchain
from sayso.logs._formats.signatures import chat_dialect
from sayso.logs._formats.traces.payloads import documents_of, messages_in
from sayso.logs._formats.traces.turns import is_answer
from sayso.logs._transcript import Place, Transcript
from sayso.messages import DOCUMENT, MALFORMED, Message

_COLUMNS = {"thread_id", "checkpoint_ns", "checkpoint_id", "parent_checkpoint_id", "type", "checkpoint"}
_THREADS = "SELECT DISTINCT thread_id FROM checkpoints ORDER BY thread_id"
_IN_THREAD = "thread_id = ? AND checkpoint_ns = ''"
_PARENTS = f"SELECT checkpoint_id, parent_checkpoint_id FROM checkpoints WHERE {_IN_THREAD} ORDER BY checkpoint_id"
_CHECKPOINT = f"SELECT type, checkpoint FROM checkpoints WHERE {_IN_THREAD} AND checkpoint_id = ?"
_WRITES = f"SELECT type, value FROM writes WHERE {_IN_THREAD} AND checkpoint_id = ? AND channel = 'messages'"
# LangGraph's msgpack extension types. The first six are a module, a class and what it would be built from.
_OBJECTS, _SNAPSHOT = range(6), 7


class _Opaque(ValueError):
    """Only the application could read this checkpoint."""


def holds_checkpoints(path: str) -> bool:
    try:
        with closing(_connect(path)) as database:
            return _has_tables(database)
    except sqlite3.Error:
        return False


def read_database(path: str, tools: bool, skip: Skip) -> Iterator[Transcript]:
    try:
        with closing(_connect(path)) as database:
            if not _has_tables(database):
                raise LogError(path, "it is an SQLite database, but holds no LangGraph checkpoints")
            for (thread,) in database.execute(_THREADS):
                try:
                    yield _Thread(database, thread).transcript(tools)
                except _Opaque as error:
                    skip(None, f"thread {thread!r:.80} {error}")
                except (*MALFORMED, msgspec.DecodeError):
                    skip(None, f"thread {thread!r:.80} has a checkpoint in an unknown shape")
    except sqlite3.Error as error:
        raise LogError(path, f"cannot read the database: {error}") from None


def _connect(path: str) -> sqlite3.Connection:
    # With no log beside it, nobody has the database open. `mode=ro` alone would leave new files in its folder.
    in_use = any(os.path.exists(f"{os.path.realpath(path)}-{kind}") for kind in ("wal", "journal"))
    address = f"{Path(path).resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def _has_tables(database: sqlite3.Connection) -> bool:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    columns = {row[1] for row in database.execute("PRAGMA table_info(checkpoints)")}
    return {"checkpoints", "writes"} <= tables and columns >= _COLUMNS


class _Thread:
    """Every message on the way to a thread's latest checkpoint, with those that a summary has since replaced."""

    def __init__(self, database: sqlite3.Connection, thread: str) -> None:
        self._database, self._thread = database, thread
        self._messages: dict[object, tuple[Any, object]] = {}
        self._documents: dict[object, list[str | None]] = {}
        self._decoded: dict[bytes, Any] = {}

    def transcript(self, tools: bool) -> Transcript:
        for parent, checkpoint in pairwise(["", *self._lineage()]):
            self._take(parent, _decode(*self._database.execute(_CHECKPOINT, (self._thread, checkpoint)).fetchone()))
        if not self._messages:
            raise _Opaque("has no messages in its state")
        transcript = Transcript(tools, self._thread)
        transcript.thread_id = str(self._thread)
        for message, place in self._conversation():
            transcript.extend([message], place)
        return transcript

    def _lineage(self) -> list[str]:
        parents = dict(self._database.execute(_PARENTS, (self._thread,)))
        lineage, checkpoint = [], next(reversed(parents), "")
        while checkpoint in parents:
            lineage.append(checkpoint)
            checkpoint = parents.pop(checkpoint)
        return lineage[::-1]

    def _take(self, parent: str, checkpoint: Any) -> None:
        state, time = checkpoint["channel_values"], checkpoint.get("ts")
        before = next(reversed(self._messages), None)
        if "messages" in state:
            listed = self._listed(state["messages"])
            given = {_id_of(raw) or at: raw for at, raw in enumerate(listed)}
            # Trimming removes the oldest messages, so a missing newest one was withdrawn.
            if before is not None and before not in given and not given.keys().isdisjoint(self._messages):
                del self._messages[before]
        else:
            # A delta channel keeps only what each step wrote.
            writes = self._database.execute(_WRITES, (self._thread, parent))
            listed = [raw for write in writes for raw in self._listed(_decode(*write))]
            given = {_id_of(raw) or len(self._messages) + at: raw for at, raw in enumerate(listed)}
        for key, raw in given.items():
            if not (isinstance(raw, dict) and raw.get("type") == "remove"):
                self._messages[key] = (raw, self._messages.get(key, (None, time))[1])
        if (latest := next(reversed(self._messages), None)) != before:
            lists = (
                self._listed(value) for name, value in state.items() if name != "messages" and isinstance(value, list)
            )
            found = [one for listed in lists for one in listed if isinstance(one, dict) and "page_content" in one]
            self._documents[latest] = documents_of(found)

    def _listed(self, value: Any) -> list[Any]:
        if isinstance(value, msgspec.msgpack.Ext) and value.code == _SNAPSHOT:
            value = msgspec.msgpack.decode(value.data)
        is_pair = isinstance(value, list) and len(value) == 2 and value[0] in ("user", "human")
        return [self._plain(item) for item in (value if isinstance(value, list) and not is_pair else [value])]

    def _plain(self, item: Any) -> Any:
        """An object's fields. Each checkpoint repeats the earlier messages, which are decoded once."""
        if not isinstance(item, msgspec.msgpack.Ext):
            return item
        if (data := bytes(item.data)) not in self._decoded:
            self._decoded[data] = _fields(item.code, data)
        return self._decoded[data]

    def _conversation(self) -> Iterator[tuple[Message, Place]]:
        turn: list[tuple[Message, Place]] = []
        documents: list[str | None] = []
        for key, (raw, time) in self._messages.items():
            for message in messages_in(raw, "user"):
                if message.role == "user":
                    yield from _finished(turn, documents)
                    turn, documents = [], []
                if message.kind != "summary" or not turn:
                    turn.append((message, Place(None, f"{self._thread}:{key}", time)))
                if is_answer(message):
                    documents = self._documents.get(key, [])
        yield from _finished(turn, documents)


def _finished(turn: list[tuple[Message, Place]], documents: list[str | None]) -> Iterator[tuple[Message, Place]]:
    """A turn after its documents. Of several replies, the last is the answer."""
    yield from ((Message("system", text, name=DOCUMENT), Place(None)) for text in documents if text)
    last = next((message for message, _ in reversed(turn) if message.role == "assistant"), None)
    yield from (entry for entry in turn if entry[0] is last or not is_answer(entry[0]))


def _decode(kind: str, data: bytes) -> Any:
    if kind == "msgpack":
        return msgspec.msgpack.decode(data)
    if kind == "json":
        return json.loads(data)
    if kind == "null":
        return []
    raise _Opaque(f"is stored as {kind!r:.40}, and only plain msgpack and JSON are read")


def _fields(code: int, data: Any) -> Any:
    """An object as plain data. A value such as a date or a set keeps the argument that it would be built from."""
    value = msgspec.msgpack.decode(data, ext_hook=_fields)
    return value[2] if code in _OBJECTS else None


def _id_of(raw: Any) -> object:
    if not isinstance(raw, dict):
        return None
    return (from_langchain(raw) if "lc" in raw and chat_dialect(raw) else raw).get("id")
