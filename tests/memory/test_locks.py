"""A locked database: each turn ends while the lock is still held, and says what it lacks."""

import asyncio
import os
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sayso import InputError, Memory
from sayso._procedure import arun, run
from sayso.memory import StoreError
from sayso.memory._stores import base, postgres
from sayso.memory._stores.sqlite import SqliteStore
from sayso.messages import Message
from sayso.review._loop import Loop
from tests.memory.helpers import Switchable, eventually, locked, output_of, refuse, spawn
from tests.support.embedder import word_embedder

RULE = "Install packages with pnpm"
CORRECTION = "No, that's wrong. I told you to install packages with yarn, not npm."
ASKING = [Message("user", "Please install the packages")]
CORRECTING = [*ASKING, Message("assistant", "I installed them with npm."), Message("user", CORRECTION)]


@pytest.fixture
def loop(memory):
    memory.add(RULE, user="ann")
    loop = Loop("test", {"memory": memory, "user": lambda context: context})
    # The first capture loads the detector, which is not what these tests wait for.
    memory.turn_timeout = 60
    assert run(loop.begin(CORRECTING, "first")).memory["recorded"]
    memory.turn_timeout = 0.2
    return loop


def reasons(turn):
    return [fault["reason"] for fault in turn.degraded]


@pytest.mark.parametrize("mode", ["sync", "async"])
async def test_correcting_turns_go_on_and_stall_no_other_user(loop, memory, location, mode):
    users = [f"user {number}" for number in range(2 * postgres.MAX_CONNECTIONS)]
    # One worker: a turn that waited in the host's executor would hold up all the others.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    with locked(location):
        if mode == "async":
            turns = await asyncio.gather(*(arun(loop.begin(CORRECTING, user)) for user in users))
        else:
            with ThreadPoolExecutor(len(users)) as pool:
                turns = list(pool.map(lambda user: run(loop.begin(CORRECTING, user)), users))
        memory.turn_timeout = 20
        other = await arun(loop.begin(ASKING, "ann"))
    assert (RULE in other.guidance, other.degraded) == (True, [])
    eventually(lambda: all(memory.list(user) for user in users))
    for turn in turns:
        [reason] = reasons(turn)
        assert "No answer within 0.2 s" in reason and "not stored yet" in reason
        assert (turn.memory["recorded"], turn.remembered) == ([], [])


def test_what_was_recalled_in_time_is_used(loop, memory, location):
    memory.turn_timeout = 2
    with locked(location):
        turn = run(loop.begin(CORRECTING, "ann"))
    assert (RULE in turn.guidance, turn.memory["status"]) == (True, "ok")
    assert reasons(turn) == ["No answer within 2 s. A correction in this turn is not stored yet."]


def test_a_lock_that_bars_readers_is_reported_and_passes(loop, memory, location):
    memory.close()
    with locked(location, readers_too=True):
        turn = run(loop.begin(ASKING, "ann"))
    assert (turn.guidance, turn.memory["status"]) == ("", "unavailable")
    assert "Nothing was recalled" in reasons(turn)[0]
    eventually(lambda: RULE in run(loop.begin(ASKING, "ann")).guidance)
    assert turn.guidance == ""


def test_a_late_capture_has_only_what_is_left_of_the_deadline(loop, memory, location):
    memory.turn_timeout = 600
    turn = run(loop.begin(ASKING, "bob"))
    assert turn.memory_seconds > 0
    turn.memory_seconds = 600
    with locked(location):
        run(loop.memory.capture_late(turn, CORRECTING, "bob"))
    assert "not stored yet" in reasons(turn)[0]
    eventually(lambda: memory.list("bob"))


def test_a_stalled_embedder_leaves_time_for_keywords(path):
    embedder, release = Switchable(), threading.Event()
    memory = Memory(path, embedder, timeout=60, turn_timeout=4)
    memory.add(RULE, user="ann")
    embedder.fault = lambda: release.wait(60)
    try:
        turn = run(Loop("test", {"memory": memory, "user": "ann"}).begin(ASKING, None))
    finally:
        release.set()
    assert (RULE in turn.guidance, turn.memory["status"]) == (True, "embedder_down")
    assert "no answer within 3 s" in reasons(turn)[0]


def test_missing_vectors_do_not_make_a_recall_wait_for_a_write(memory, location):
    Memory(location, lambda texts: refuse()).add(RULE)
    with locked(location):
        assert memory.recall("install packages", wait=False).status == "indexing"
    # Only the write that is still waiting can do this: there is no further recall.
    eventually(lambda: memory.health().unembedded == 0)


def test_writes_give_up_and_say_why(memory, location, monkeypatch):
    memory.add(RULE)
    monkeypatch.setattr(base, "WAIT_SECONDS", 0.2)
    with locked(location), ThreadPoolExecutor(6) as pool:
        for job in [pool.submit(memory.add, f"rule {number}") for number in range(6)]:
            with pytest.raises(StoreError, match=r"locked|lock timeout|busy"):
                job.result(25)
    assert memory.add("afterwards").created


def test_a_process_that_exits_finishes_a_late_correction(path):
    script = f"""
import time
from sayso.messages import Message
from sayso.review._loop import Loop
from sayso._procedure import run
class Slow(Memory):
    def recall(self, *args, **kwargs):
        time.sleep(0.5)
        return super().recall(*args, **kwargs)
loop = Loop("test", dict(memory=Slow(sys.argv[1], embedder, turn_timeout=0.01), user="ann"))
messages = [Message(*each) for each in {[(each.role, each.content) for each in CORRECTING]}]
print(len(run(loop.begin(messages, None)).degraded))
"""
    assert output_of(spawn(script, path)) == "1\n"
    assert [each.text for each in Memory(path, word_embedder).list("ann")] == [CORRECTION]


@pytest.mark.parametrize("seconds", [0, -1, "2", None, float("nan")])
def test_a_deadline_must_be_a_positive_number(path, seconds):
    with pytest.raises(InputError, match="turn_timeout"):
        Memory(path, turn_timeout=seconds)


def test_no_other_process_can_commit_during_a_checkpoint(local, path, monkeypatch):
    """That is the moment at which an older SQLite loses a commit."""
    script = """
from sayso.memory import StoreError
from sayso.memory._stores import base
base.WAIT_SECONDS = 0.1
try:
    Memory(sys.argv[1], embedder).add("intruding")
except StoreError as error:
    print(error)
"""
    local.add("first")
    checkpoint, seen = SqliteStore._checkpoint, []

    def watched(*args):
        seen.append(output_of(spawn(script, path)))
        checkpoint(*args)

    monkeypatch.setattr(SqliteStore, "_checkpoint", watched)
    local.add("second")
    local._store.scrub()
    assert ["database is locked" in output for output in seen] == [True, True]


def test_many_memories_write_one_file_and_lose_nothing(path):
    def write(user):
        with Memory(path, word_embedder) as memory:
            for number in range(15):
                memory.add(f"rule {number}", user=user)

    threads = [threading.Thread(target=write, args=[f"user {number}"]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with closing(sqlite3.connect(path)) as db:
        assert db.execute(
            "SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM sayso_corrections"
        ).fetchall() == [(60, "ok")]


def test_the_lock_file_is_usable_by_whoever_may_use_the_database(local, path):
    local.add("first")
    os.unlink(lock := f"{path}-lock")
    path.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(path, 12345, 12345)
    local.add("second")
    assert (stat.S_IMODE(os.stat(lock).st_mode), os.stat(lock).st_uid) == (0o660, path.stat().st_uid)
