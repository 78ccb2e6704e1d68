import pytest

from sayso import Conversation, InputError, Message
from sayso.memory import StoreError
from sayso.memory._mining import Miner

CHAT = Conversation((Message("user", "Install it."), Message("assistant", "npm"), Message("user", "No, use pnpm.")))


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").write_text("a")
    return tmp_path / "log"


def mine(local, log, conversations):
    with Miner(local, "ana") as miner:
        miner.mine(log, conversations)
    return miner.tally


def is_unchanged(local, log, user="ana", format="auto"):
    return not list(Miner(local, user, format).changed([log]))


def test_a_file_that_breaks_off_keeps_its_corrections_and_is_tried_again(local, log):
    def read():
        yield CHAT
        raise InputError("cut short")

    with pytest.raises(InputError):
        mine(local, log, read())
    assert len(local.list("ana")) == 1
    assert not is_unchanged(local, log, "ana")


def test_a_file_that_grows_during_the_read_counts_as_changed(local, log):
    def read():
        yield CHAT
        log.write_text("ab")

    mine(local, log, read())
    assert not is_unchanged(local, log, "ana")


def test_a_mark_holds_for_one_user_and_one_format(local, log):
    mine(local, log, [CHAT])
    assert is_unchanged(local, log, "ana")
    assert not is_unchanged(local, log, "ben")
    assert not is_unchanged(local, log, "ana", "codex")


def test_corrections_are_stored_while_a_long_file_is_still_being_read(local, log):
    def read():
        yield from [CHAT] * 500
        assert len(local.list("ana")) == 1

    tally = mine(local, log, read())
    assert (tally.active, tally.known) == (1, 499)


def test_a_file_gets_no_mark_if_its_corrections_were_not_stored(local, log, monkeypatch):
    def refuse(*args, **options):
        raise StoreError("the disk is full.")

    monkeypatch.setattr(local, "record", refuse)
    with pytest.raises(StoreError):
        mine(local, log, [CHAT])
    assert not is_unchanged(local, log)


def test_mining_one_file_keeps_the_marks_of_its_neighbours(local, log):
    other = log.with_name("other")
    other.write_text("b")
    mine(local, log, [CHAT])
    mine(local, other, [CHAT])
    assert is_unchanged(local, log)
