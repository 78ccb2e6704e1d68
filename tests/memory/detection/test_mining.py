import pytest

from sayso import Conversation, InputError, Memory, Message
from sayso.memory.mining import Miner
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


def test_a_file_that_breaks_off_keeps_its_corrections_and_is_tried_again(memory, log):
    def read():
        yield CHAT
        raise InputError("cut short")

    with pytest.raises(InputError):
        Miner(memory, "ana").mine(log, read())
    assert len(memory.list("ana")) == 1
    assert not Miner(memory, "ana").is_unchanged(log)


def test_a_file_that_grows_during_the_read_counts_as_changed(memory, log):
    def read():
        yield CHAT
        log.write_text("ab")

    Miner(memory, "ana").mine(log, read())
    assert not Miner(memory, "ana").is_unchanged(log)


def test_a_mark_holds_for_one_user_and_one_format(memory, log):
    Miner(memory, "ana").mine(log, [CHAT])
    assert Miner(memory, "ana").is_unchanged(log)
    assert not Miner(memory, "ben").is_unchanged(log)
    assert not Miner(memory, "ana", "codex").is_unchanged(log)


def test_corrections_are_stored_while_a_long_file_is_still_being_read(memory, log):
    def read():
        yield from [CHAT] * 500
        assert len(memory.list("ana")) == 1

    miner = Miner(memory, "ana")
    miner.mine(log, read())
    assert (miner.tally.active, miner.tally.known) == (1, 499)
