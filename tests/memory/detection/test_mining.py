import pytest

from sayso import Conversation, InputError, Memory, Message
from sayso.memory import StoreError
from sayso.memory._detection.mining import Miner
from tests.support.embedder import word_embedder

CHAT = Conversation((Message("user", "Install it."), Message("assistant", "npm"), Message("user", "No, use pnpm.")))


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db", word_embedder) as opened:
        yield opened


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").write_text("a")
    return tmp_path / "log"


def mine(memory, log, conversations):
    with Miner(memory, "ana") as miner:
        miner.mine(log, conversations)
    return miner.tally


def is_unchanged(memory, log, user="ana", format="auto"):
    return not list(Miner(memory, user, format).changed([log]))


def test_a_file_that_breaks_off_keeps_its_corrections_and_is_tried_again(memory, log):
    def read():
        yield CHAT
        raise InputError("cut short")

    with pytest.raises(InputError):
        mine(memory, log, read())
    assert len(memory.list("ana")) == 1
    assert not is_unchanged(memory, log, "ana")


def test_a_file_that_grows_during_the_read_counts_as_changed(memory, log):
    def read():
        yield CHAT
        log.write_text("ab")

    mine(memory, log, read())
    assert not is_unchanged(memory, log, "ana")


def test_a_mark_holds_for_one_user_and_one_format(memory, log):
    mine(memory, log, [CHAT])
    assert is_unchanged(memory, log, "ana")
    assert not is_unchanged(memory, log, "ben")
    assert not is_unchanged(memory, log, "ana", "codex")


def test_corrections_are_stored_while_a_long_file_is_still_being_read(memory, log):
    def read():
        yield from [CHAT] * 500
        assert len(memory.list("ana")) == 1

    tally = mine(memory, log, read())
    assert (tally.active, tally.known) == (1, 499)


def test_a_file_gets_no_mark_if_its_corrections_were_not_stored(memory, log, monkeypatch):
    def refuse(*args, **options):
        raise StoreError("the disk is full.")

    monkeypatch.setattr(memory, "record", refuse)
    with pytest.raises(StoreError):
        mine(memory, log, [CHAT])
    assert not is_unchanged(memory, log)


def test_mining_one_file_keeps_the_marks_of_its_neighbours(memory, log):
    other = log.with_name("other")
    other.write_text("b")
    mine(memory, log, [CHAT])
    mine(memory, other, [CHAT])
    assert is_unchanged(memory, log)
