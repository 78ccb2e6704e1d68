"""LangGraph's SQLite checkpoints."""

import json
import pickle
import sqlite3
import sys
from contextlib import closing
from itertools import count

import msgspec
import pytest

import sayso
from sayso.logs import LogError, find_logs
from tests.hosts.machine import files_in
from tests.traces.samples import FALSE_CLAIM, HERE, content

_numbers = count()


@pytest.fixture
def database(tmp_path):
    (path := tmp_path / "a #1?" / "threads.db").parent.mkdir()
    path.write_bytes(content("checkpoints"))
    return path


def add(path, thread, *states, kind="msgpack", parent=None):
    """Add a line of checkpoints, and return the id of the first."""
    ids = [f"{next(_numbers):08}" for _ in states]
    with closing(sqlite3.connect(path)) as connection, connection:
        for id, before, state in zip(ids, [parent, *ids], states, strict=False):
            data = state if isinstance(state, bytes) else msgspec.msgpack.encode({"channel_values": state})
            connection.execute(
                "INSERT INTO checkpoints VALUES (?, '', ?, ?, ?, ?, '')", (thread, id, before, kind, data)
            )
    return ids[0]


def said(kind, text, module="langchain_core.messages", name="Message"):
    fields = {"type": kind, "content": text, "id": text}
    return msgspec.msgpack.Ext(5, msgspec.msgpack.encode([module, name, fields, "model_validate_json"]))


def thread(path, name):
    (found,) = [one for one in sayso.read_log(path) if one.thread_id == name]
    return [message.content for message in found.messages]


def test_a_folder_is_audited_and_left_as_it_was(cli, database):
    sayso.Memory(database.parent / "memory.db").close()
    sqlite3.connect(database.parent / "other.db").executescript("CREATE TABLE notes (text)").connection.close()
    before = files_in(database.parent)
    found = json.loads(cli("audit", database.parent, "--json").out)
    (finding,) = found["findings"]
    assert (found["answers"], finding["text"], finding["thread_id"][:7]) == (2, FALSE_CLAIM, "thread-")
    assert finding["timestamp"] and find_logs(database.parent) == [database]
    assert files_in(database.parent) == before


def test_a_database_in_use_is_read_with_its_latest_writes(database):
    with closing(sqlite3.connect(database)) as application:
        application.execute("SELECT * FROM checkpoints").fetchall()
        add(database, "new", {"messages": [said("human", "Hi."), said("ai", "Hello.")]})
        assert database.with_name("threads.db-wal").stat().st_size and thread(database, "new") == ["Hi.", "Hello."]


def test_nothing_that_the_file_names_is_imported_or_built(cli, database, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("def Message(*arguments, **fields): pass")
    monkeypatch.syspath_prepend(tmp_path)
    add(database, "named", {"messages": [said("human", "Hi.", "planted"), said("ai", "Hello.", "planted")]})
    add(database, "pickled", b"cplanted\nMessage\n(tR" + pickle.STOP, kind="pickle")
    done = cli("audit", database)
    assert "3 checked" in done.out and "thread 'pickled' is stored as 'pickle'" in done.err
    assert "planted" not in sys.modules


def test_trimmed_messages_stay_and_a_withdrawn_draft_goes(database):
    one, draft, first, two, second = map(said, ["human", "ai", "ai", "human", "ai"], ["1?", "Draft.", "1.", "2?", "2."])
    add(
        database,
        "t",
        *({"messages": listed} for listed in ([one], [one, draft], [one], [one, first], [two], [two, second])),
    )
    assert thread(database, "t") == ["1?", "1.", "2?", "2."]


def test_the_latest_branch_is_read(database):
    asked = said("human", "Hi.")
    start = add(database, "t", {"messages": [asked]}, {"messages": [asked, said("ai", "Old.")]})
    add(database, "t", {"messages": [asked, said("ai", "New.")]}, parent=start)
    assert thread(database, "t") == ["Hi.", "New."]


@pytest.mark.parametrize(
    ("state", "kind", "cause"),
    [
        (b"\x00" * 20, "msgpack+aes", "is stored as 'msgpack+aes'"),
        (b"\xc1", "msgpack", "unknown shape"),
        ({"question": "Hi."}, "msgpack", "has no messages"),
    ],
)
def test_a_thread_that_cannot_be_read_is_named(cli, database, state, kind, cause):
    add(database, "odd", state, kind=kind)
    done = cli("audit", database)
    assert "2 checked" in done.out and "thread 'odd'" in done.err and cause in done.err


def test_other_and_damaged_databases_are_refused(database, tmp_path):
    sqlite3.connect(tmp_path / "other.db").executescript("CREATE TABLE notes (text)").connection.close()
    with pytest.raises(LogError, match="holds no LangGraph checkpoints"):
        list(sayso.read_log(tmp_path / "other.db"))
    with pytest.raises(LogError, match="SQLite database, not a"):
        list(sayso.read_log(database, "otlp"))
    with pytest.raises(LogError, match="unpack it first"):
        list(sayso.read_log(HERE / "fixtures" / "checkpoints.gz"))
    database.write_bytes(content("checkpoints")[:6000])
    with pytest.raises(LogError, match="cannot read the database"):
        list(sayso.read_log(database))
