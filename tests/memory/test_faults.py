"""Crashes, damage and outages: the application answers, nothing acknowledged is lost, and it recovers."""

import os
import shutil
import signal
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from sayso import InputError, Memory
from sayso.memory import TEAM, StoreError
from tests.memory.helpers import Switchable, assert_same_records, episode, eventually, output_of, spawn, texts
from tests.support.embedder import word_embedder

FIXTURES = Path(__file__).parent / "fixtures"
loopback = pytest.mark.allow_hosts(["127.0.0.1"])


def test_a_writer_killed_mid_transaction_loses_nothing_acknowledged(memory, location):
    script = """
import time
from sayso.memory._stores.entries import prepare
from sayso.memory._records import Correction
from sayso.memory._stores.writes import writing
memory = Memory(sys.argv[1], embedder)
for number in range(5):
    memory.add(f"kept {number}")
with writing(memory._store, "default") as writer:
    for number in range(300):
        writer.put([prepare(Correction(0, f"lost {number}", reply="x " * 2000, repair="y " * 2000))], explicit=True)
    print("ready", flush=True)
    time.sleep(120)
"""
    with spawn(script, location) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            assert len(memory.recall("kept").matches) == 5
        finally:
            process.kill()
    memory.add("afterwards")
    assert [each.text for each in memory.list()] == [f"kept {number}" for number in range(5)] + ["afterwards"]


def test_a_forked_child_and_its_parent_both_go_on(location):
    script = """
import os
memory = Memory(sys.argv[1], embedder)
memory.add("before")
memory.recall("before")
started, closed = os.pipe(), os.pipe()
if not (child := os.fork()):
    memory.add("child first")
    os.write(started[1], b".")
    os.read(closed[0], 1)
    memory.add("child second")
    os._exit(len(memory.recall("anything").matches))
os.read(started[0], 1)
memory.add("parent")
memory.close()
os.write(closed[1], b".")
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), len(memory.list()))
"""
    assert output_of(spawn(script, location)) == "4 4\n"


def test_a_full_disk_refuses_writes_but_not_recall_and_recovers(path):
    """A limit on the size of files stands in for the disk."""
    script = """
import resource, signal
from sayso.memory import StoreError
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
memory = Memory(sys.argv[1], embedder)
memory.add("first")
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
kept = 1
try:
    while True:
        memory.add(f"rule {kept}", reply="x " * 2000)
        kept += 1
except StoreError:
    print(bool(memory.recall("first").matches))
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
memory.add("last")
print(len(memory.list()) - kept, memory.recall("first").status)
"""
    assert output_of(spawn(script, path)) == "True\n1 ok\n"


@pytest.mark.parametrize("damage", [lambda data: b"not a database " * 999, lambda data: data[: len(data) // 3]])
@pytest.mark.parametrize("restore", [shutil.copyfile, os.replace])
def test_a_corrupt_file_is_left_untouched_and_works_once_replaced(local, path, tmp_path, damage, restore):
    local.add("deploy slowly")
    assert local.recall("deploy").status == "ok"
    other = Memory(path, word_embedder)
    other.recall("deploy")
    backup = shutil.copyfile(path, tmp_path / "backup.db")
    path.write_bytes(damaged := damage(path.read_bytes()))
    recall = local.recall("deploy")
    assert (recall.status, recall.degraded, local.health().status) == ("store_down", True, "store_down")
    assert str(path) in recall.reason
    with pytest.raises(StoreError, match="Restore it"):
        local.add("lost")
    assert path.read_bytes() == damaged
    restore(backup, path)
    local.add("deploy on Monday")
    assert sorted(texts(local.recall("deploy"))) == ["deploy on Monday", "deploy slowly"]


@pytest.mark.parametrize("restore", [shutil.copyfile, os.replace])
def test_a_backup_restored_under_a_running_memory_is_noticed(local, path, tmp_path, restore):
    kept = local.add("deploy slowly")
    backup = shutil.copyfile(path, tmp_path / "backup.db")
    local.forget(kept.id)
    local.add("deploy fast")
    assert texts(local.recall("deploy")) == ["deploy fast"]
    restore(backup, path)
    local.add("write tests")
    assert (texts(local.recall("deploy")), texts(local.recall("tests"))) == (["deploy slowly"], ["write tests"])


def test_a_deleted_file_is_an_empty_store(local, path):
    local.add("deploy slowly")
    local.recall("deploy")
    path.unlink()
    local.add("deploy fast")
    assert texts(local.recall("deploy")) == texts(Memory(path, word_embedder).recall("deploy")) == ["deploy fast"]


def test_a_location_that_cannot_be_used_is_a_status(tmp_path):
    (tmp_path / "file").write_text("")
    for location in (tmp_path, tmp_path / "file" / "memory.db"):
        assert Memory(location, word_embedder).recall("deploy").status == "store_down"
        with pytest.raises(StoreError, match="Cannot use"):
            Memory(location, word_embedder).add("deploy")


def test_format_1_still_opens(path):
    shutil.copyfile(FIXTURES / "format-1.db", path)
    memory = Memory(path, word_embedder)
    recall = memory.recall("install the packages", user="ann")
    assert recall.status == "ok"
    assert [(match.text, match.count, match.team) for match in recall.matches] == [
        ("Install packages with pnpm", 2, False),
        ("Pin the packages that you install", 1, True),
    ]
    assert [each.text for each in memory.pending("ann")] == ["Maybe shorter?"]
    assert memory.file_mark("/logs/one.jsonl", "ann") == "mark"
    assert not memory.record([episode("Thanks", confidence=0.2)], "ann")[0].created
    assert_same_records(memory.export(None), FIXTURES / "format-1.jsonl")
    assert Memory(path, lambda texts: 1 / 0).recall("packages", user=TEAM).matches
    assert memory.add("Install packages with pnpm", prompt="Set up the repo", user="ann").count == 3


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 3", "newer sayso"), ("application_id = 7", "another program")]
)
def test_a_newer_or_foreign_file_is_refused_untouched(local, path, change, cause):
    local.add("deploy slowly")
    local.close()
    Path(f"{path}-lock").unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    assert cause in local.recall("deploy").reason
    with pytest.raises(StoreError, match=cause):
        local.add("more")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_files_are_for_their_owner_only(tmp_path):
    previous = os.umask(0)
    try:
        memory = Memory(tmp_path / "data" / "memory.db", word_embedder)
        memory.add("deploy slowly")
    finally:
        os.umask(previous)
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in tmp_path.rglob("*")}
    assert modes == {"data": 0o700} | {f"memory.db{end}": 0o600 for end in ("", "-wal", "-shm", "-lock")}


def test_what_is_forgotten_is_gone_from_the_disk(local, path):
    for batch in range(8):
        for user in ("zebra@example.org", "bob"):
            local.record([episode(f"{user} rule {batch} {n}", reply=f"{user} " * n * 9) for n in range(25)], user)
    single = local.add("my okapi is private", user="bob")
    reader = Memory(path, word_embedder)
    reader.recall("rule", user="bob")

    def on_disk():
        return b"".join(each.read_bytes() for each in path.parent.iterdir())

    local.forget(single.id, "bob")
    assert b"okapi" not in on_disk()
    assert local.forget_user("zebra@example.org") == 200
    assert b"zebra" not in on_disk()
    assert len(reader.list("bob")) == 200


def test_a_stalled_embedder_is_waited_for_once(path):
    embedder, release, callers = Switchable(), threading.Event(), []
    memory = Memory(path, embedder, timeout=0.3)
    memory.add("deploy slowly")
    embedder.fault = lambda: (callers.append(1), release.wait(60))
    try:
        for number in range(10):
            memory.add(f"rule {number}")
            recall = memory.recall("deploy")
            assert (recall.status, texts(recall)) == ("embedder_down", ["deploy slowly"])
        assert "no answer within 0.3 s" in recall.reason
        assert len(callers) <= 4
    finally:
        embedder.fault = None
        release.set()
    eventually(lambda: memory.recall("deploy").status == "ok")
    assert memory.health().unembedded == 0


def test_a_text_that_the_embedder_refuses_holds_back_no_other(path):
    def picky(texts):
        assert "poison pill" not in texts
        return word_embedder(texts)

    memory = Memory(path, picky)
    memory.record([episode("poison pill"), episode("deploy slowly")])
    recall = memory.recall("poison")
    assert (recall.status, texts(recall), memory.health().unembedded) == ("indexing", ["poison pill"], 1)


def test_a_fault_is_logged_once(local, path, caplog):
    path.write_text("damaged " * 99)
    for _ in range(3):
        local.recall("deploy")
    assert ["store_down" in record.message for record in caplog.records] == [True]


@loopback
def test_postgres_goes_away_and_comes_back(postgres_server, postgres_url):
    url = postgres_url.replace("sayso@", "sayso:swordfish@")
    memory = Memory(url, word_embedder)
    memory.add("deploy slowly")
    postgres_server.restart()
    assert memory.recall("deploy").status == "ok"
    memory.add("deploy on Monday")
    postgres_server.stop("immediate")
    try:
        late = Memory(url, word_embedder)
        recall = memory.recall("deploy")
        assert (recall.status, late.health().status) == ("store_down", "store_down")
        assert "swordfish" not in f"{recall} {late.health()} {late!r}"
        with pytest.raises(StoreError):
            memory.add("lost")
    finally:
        postgres_server.start()
    eventually(lambda: len(memory.recall("deploy").matches) == len(late.recall("deploy").matches) == 2)


@loopback
def test_a_frozen_postgres_is_a_status(postgres_url):
    memory = Memory(f"{postgres_url}?connect_timeout=2", word_embedder)
    memory.add("deploy slowly")
    with memory._store.read() as session:
        backend = session.connection.info.backend_pid
    os.kill(backend, signal.SIGSTOP)
    try:
        assert "no answer within 2 s" in memory.recall("deploy").reason
    finally:
        os.kill(backend, signal.SIGCONT)
    eventually(lambda: memory.recall("deploy").status == "ok")


@loopback
def test_a_newer_postgres_schema_is_refused(postgres_url):
    memory = Memory(postgres_url, word_embedder)
    memory.add("deploy slowly")
    with psycopg.connect(postgres_url, autocommit=True) as db:
        db.execute("INSERT INTO sayso_format VALUES (3)")
        with pytest.raises(StoreError, match="newer sayso"):
            memory.add("more")
        assert db.execute("SELECT count(*) FROM sayso_corrections").fetchone() == (1,)


@loopback
def test_a_role_that_cannot_create_the_extension_is_told_what_to_ask_for(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as db:
        db.execute("CREATE ROLE app LOGIN; GRANT CREATE ON SCHEMA public TO app")
        memory = Memory(postgres_url.replace("sayso@", "app@"), word_embedder)
        with pytest.raises(StoreError, match="CREATE EXTENSION vector"):
            memory.add("deploy slowly")
        db.execute("CREATE EXTENSION vector")
    eventually(lambda: memory.health().status == "ok")
    assert memory.add("deploy slowly").created


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:sword%fish@host/db",
        "Host=db;Username=ann;Password=swordfish",
        "host=db;password=swordfish",
        "User ID=ann;Password=swordfish",
        "host=db password='swordfish",
        "host=db pasword=swordfish",
    ],
)
def test_a_malformed_address_is_refused_without_its_password(address):
    with pytest.raises(InputError, match="malformed") as caught:
        Memory(address)
    assert "fish" not in str(caught.value)


@loopback
def test_a_keyword_connection_string_is_postgres(postgres_url, tmp_path, monkeypatch, cli):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    address = psycopg.conninfo.make_conninfo(postgres_url, password="sword://fish")
    report = cli("doctor", "--db", address).out
    assert "The tables are made on first use" in " ".join(report.split())
    memory = Memory(address, word_embedder)
    memory.add("deploy slowly")
    assert texts(Memory(postgres_url, word_embedder).recall("deploy")) == ["deploy slowly"]
    assert (memory.location, list(folder.iterdir())) == (postgres_url.replace("sayso@", ""), [])


@pytest.mark.parametrize("name", ["user=ann/memory.db", "./host=a port=1", Path("host=a")])
def test_a_path_may_hold_an_equals_sign(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Memory(name, word_embedder).add("deploy slowly")
    assert (tmp_path / name).is_file()


@loopback
@pytest.mark.parametrize(("schema", "role"), [("extensions", "hosted"), ('"Odd %? name"', "odd")])
def test_pgvector_is_found_outside_the_search_path(postgres_url, schema, role):
    with psycopg.connect(postgres_url, autocommit=True) as db:
        db.execute(f"CREATE SCHEMA {schema}; CREATE EXTENSION vector SCHEMA {schema}")
        db.execute(f"CREATE ROLE {role} LOGIN; GRANT CREATE ON SCHEMA public TO {role}")
        url = postgres_url.replace("sayso@", f"{role}@")
        with pytest.raises(StoreError, match="GRANT USAGE") as caught:
            Memory(url, word_embedder).add("deploy slowly")
        db.execute(str(caught.value).rpartition("run: ")[2])
    Memory(url, word_embedder).add("deploy slowly")
    # With no cache, the server ranks.
    for cache_mb in (256, 0):
        recall = Memory(url, word_embedder, cache_mb=cache_mb).recall("deploy")
        assert (recall.status, texts(recall)) == ("ok", ["deploy slowly"])
