import pickle

import pytest

from sayso.logs import Seen, find_logs, group_logs, read_file, read_log
from tests.logs.samples import assistant, claude, meta, prompt, reply, said, user, write


def exchanges(*numbers):
    pairs = ((user(f"ask {n}", uuid=f"u{n}"), assistant(f"answer {n}", f"r{n}", uuid=f"a{n}")) for n in numbers)
    return claude(*(record for pair in pairs for record in pair))


def chat(*texts):
    return {"messages": [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]}


@pytest.mark.parametrize(
    ("first", "second"),
    [((1,), (1, 2)), ((1, 2), (1,)), ((1, 2), (1, 2)), ((1, 2), (1, 3)), ((2, 4), (1, 2, 3)), ((1, 2), (2, 3))],
)
@pytest.mark.parametrize("context", [False, True])
def test_each_turn_is_new_once(tmp_path, first, second, context):
    write(tmp_path / "a.jsonl", exchanges(*first))
    write(tmp_path / "b.jsonl", exchanges(*second))
    new = [m.content for c in read_log(tmp_path, context=context) for m in c.messages[c.replayed :]]
    assert sorted(new) == sorted(f"{word} {n}" for word in ("ask", "answer") for n in {*first, *second})


def test_a_resumed_session_is_read_whole(tmp_path):
    short, long = write(tmp_path / "a.jsonl", exchanges(1)), write(tmp_path / "b.jsonl", exchanges(1, 2))
    other = write(tmp_path / "c.jsonl", exchanges(3))
    assert group_logs(find_logs(tmp_path)) == [[long, short], [other]]
    assert [said(c) for c in read_log(tmp_path)] == [["ask 1", "ask 2"], ["ask 3"]]


def test_seen_keeps_context_across_processes_and_modes(tmp_path):
    seen = Seen()
    list(read_file(write(tmp_path / "a.jsonl", exchanges(1, 2)), seen=seen, tools=False))
    seen = pickle.loads(pickle.dumps(seen))
    fork = write(tmp_path / "b.jsonl", exchanges(1, 3))
    assert [(said(c), c.replayed) for c in read_file(fork, seen=seen)] == [(["ask 1", "ask 3"], 2)]
    assert list(read_file(fork, seen=seen)) == []


def test_a_codex_fork_is_known_despite_new_timestamps(tmp_path):
    shared = [*prompt("Plan it"), *reply("Planned.")]
    again = [{**record, "timestamp": "2026-04-01T00:00:00Z"} for record in shared]
    child = meta("t3", forked_from_id="t1", source={"subagent": {}})
    write(tmp_path / "0.jsonl", [child, meta(), *again, *prompt("Review " * 99), *reply("Reviewed.")])
    write(tmp_path / "a.jsonl", [meta(), *shared, *prompt("Ship"), *reply("Shipped.")])
    write(tmp_path / "b.jsonl", [meta("t2", forked_from_id="t1"), meta(), *again, *prompt("Wait")])
    write(tmp_path / "unrelated.jsonl", [meta("t9"), *shared])
    conversations = list(read_log(tmp_path))
    assert sorted(text for c in conversations for text in said(c)) == ["Plan it", "Plan it", "Ship", "Wait"]
    assert [text for c in conversations for text in said(c, "assistant")].count("Planned.") == 2


def test_without_ids_only_a_growing_history_is_a_replay(tmp_path):
    log = [chat("Hi", "Hello"), chat("Hi", "Hello", "Why?", "So."), chat("A", "B", "C"), chat("A", "B", "D")]
    assert [said(c) for c in read_log(write(tmp_path / "a.jsonl", log))] == [["Hi"], ["Why?"], ["A", "C"], ["A", "D"]]


def test_ids_that_restart_in_each_conversation_are_no_replay(tmp_path):
    write(tmp_path / "a.jsonl", claude(user("One"), assistant("Done.")))
    write(tmp_path / "b.jsonl", claude(user("Two"), assistant("Done.")))
    assert [len(c.messages) for c in read_log(tmp_path)] == [2, 2]


@pytest.mark.parametrize(
    ("id", "times"), [("7c9e6679-7425-40de-944b-e07fc1f90ae7", 1), ("msg_01XFDUDYJgAACzvnptvVoYEL", 1), ("a2", 2)]
)
def test_a_lone_repeated_message_is_a_replay_if_its_id_is_unique(tmp_path, id, times):
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", claude(user(f"Ask {name}", uuid=name), assistant("Done.", uuid=id)))
    assert [text for c in read_log(tmp_path) for text in said(c, "assistant")] == ["Done."] * times
