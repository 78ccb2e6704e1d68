"""What both stores promise."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sayso import InputError, Memory
from sayso.memory import TEAM
from sayso.memory._stores.entries import scope_of
from tests.memory.helpers import Switchable, episode, eventually, output_of, refuse, spawn, texts
from tests.support.embedder import word_embedder


def test_empty_no_match_and_a_match_are_told_apart(memory):
    assert memory.recall("install packages").status == "empty"
    added = memory.add("Use pnpm to install packages", prompt="set up the repo")
    recall = memory.recall("install packages")
    assert (recall.status, recall.degraded, recall.reason) == ("ok", False, "")
    assert [(match.id, match.text, match.prompt) for match in recall.matches] == [(added.id, added.text, added.prompt)]
    assert json.loads(json.dumps(recall.to_dict())) == recall.to_dict()
    miss = memory.recall("weather in Oslo")
    assert (miss.status, miss.matches, miss.guidance, miss.degraded) == ("no_match", (), "", False)
    assert "threshold" in miss.reason
    assert memory.recall(" ").status == "no_match"


def test_it_matches_on_the_task_as_well_as_the_words(memory):
    memory.add("Keep every line short", prompt="write release notes")
    assert texts(memory.recall("write release notes for June")) == ["Keep every line short"]


def test_only_repeats_of_the_same_words_collapse(memory):
    for prompt in ("one", "one", "two"):
        memory.add("Never deploy on Friday", prompt=prompt)
    memory.add("never  deploy on friday.", prompt="three")
    memory.add("Never deploy on Monday")
    assert [match.count for match in memory.recall("deploy Friday").matches] == [4, 1]


def test_many_repeats_do_not_hide_another_match(memory):
    memory.add("deploy to staging first")
    memory.record(episode("deploy", prompt=f"task {number}") for number in range(300))
    assert texts(memory.recall("deploy", k=2)) == ["deploy", "deploy to staging first"]


def test_any_string_is_a_user_of_its_own(memory):
    long = "x" * 100_000
    users = ["", " ", "\0", "a", "A", "a\0b", "a ", "é", "e\u0301", "\ud800", "\ud801", "\ud83d\ude00", "😀", "?", "%"]
    users += ["team", "TEAM", str(TEAM), "default", "' OR 1=1 --", long, long + "y", scope_of("a")]
    for number, user in enumerate(users):
        memory.add(f"deploy rule {number}", user=user)
    for number, user in enumerate(users):
        assert texts(memory.recall("deploy rule", user=user)) == [f"deploy rule {number}"]
    assert memory.users() == sorted(users)
    assert memory.recall("deploy rule", user="nobody").status == "empty"


@pytest.mark.parametrize("action", ["get", "edit", "accept", "reject", "forget"])
def test_another_users_id_is_unknown(local, action):
    added = local.add("deploy with care", user="ann")
    with pytest.raises(InputError, match="no correction with the id"):
        getattr(local, action)(added.id, user="bob")
    assert local.get(added.id, "ann").text == added.text


def test_the_team_scope_is_written_only_on_purpose(memory):
    [mined] = memory.record([episode("deploy by canary")], user=TEAM)
    assert (mined.state, memory.recall("deploy", "bob").status) == ("pending", "empty")
    [own] = memory.record([episode("deploy at noon", reply="private", confidence=0.4)], user="ann")
    memory.accept(own.id, "ann", share=True)
    memory.add("deploy from main", user=TEAM)
    assert {(match.text, match.team) for match in memory.recall("deploy", "bob").matches} == {
        ("deploy at noon", True),
        ("deploy from main", True),
    }
    assert [each.reply for each in memory.list(TEAM)] == ["", "", ""]
    assert memory.recall("deploy", "bob", team=False).status == "empty"
    memory.forget_user("ann")
    assert texts(memory.recall("deploy", "bob")) == ["deploy from main"]


def test_recording_again_only_fills_in_the_repair(memory):
    [first] = memory.record([episode("use tabs here", "format it", "done")])
    [second] = memory.record([episode("use tabs here", "format it", "done", "fixed")])
    assert (first.created, second.created, first.id) == (True, False, second.id)
    assert [(each.count, each.repair) for each in memory.list()] == [(1, "fixed")]


def test_pending_corrections_wait_for_review(memory):
    good, bad = memory.record([episode("deploy slowly", confidence=0.3), episode("deploy noise", confidence=0.3)])
    assert "review" in memory.recall("deploy").reason
    assert memory.buckets()["other"] == {"active": 0, "pending": 2}
    memory.accept(good.id, lesson="Roll out gradually")
    memory.reject(bad.id)
    assert (texts(memory.recall("deploy")), memory.pending()) == (["deploy slowly"], [])
    assert memory.recall("roll out gradually").matches[0].lesson == "Roll out gradually"


def test_mining_does_not_undo_a_rejection_an_edit_or_forgetting(memory):
    episodes = [episode("alpha rule"), episode("beta rule"), episode("gamma rule")]
    alpha, beta, gamma = memory.record(episodes)
    memory.reject(alpha.id)
    memory.forget(beta.id)
    memory.edit(gamma.id, text="delta rule")
    assert [each.created for each in memory.record(episodes)] == [False] * 3
    assert [(each.id, each.text) for each in memory.list()] == [(gamma.id, "delta rule")]
    memory.add("beta rule")
    assert texts(memory.recall("beta")) == ["beta rule"]


def test_forgetting_takes_the_repeats_too(memory):
    added = [memory.add("deploy at night", prompt=prompt) for prompt in ("one", "two")]
    assert memory.forget(added[0].id) == 2
    assert memory.recall("deploy").status == "empty"


def test_editing_into_an_existing_correction_merges_them(memory):
    memory.add("alpha rule")
    assert memory.edit(memory.add("beta rule").id, text="alpha rule").count == 2
    assert [(match.text, match.count) for match in memory.recall("rule").matches] == [("alpha rule", 2)]


def test_a_reader_sees_each_change_of_another_writer_at_once(memory, location):
    memory.add("unrelated words")
    memory.recall("deploy")
    with Memory(location, word_embedder) as other:
        added = other.add("deploy slowly")
        assert texts(memory.recall("deploy")) == ["deploy slowly"]
        other.edit(added.id, text="release slowly")
        assert (texts(memory.recall("deploy")), texts(memory.recall("release"))) == ([], ["release slowly"])
        other.forget(added.id)
        assert memory.recall("release").status == "no_match"
        assert other.forget_user("default") == 1
        other.add("deploy anew")
        assert (texts(memory.recall("unrelated words")), texts(memory.recall("deploy"))) == ([], ["deploy anew"])


def test_file_marks_are_kept_by_user_and_go_with_the_user(memory):
    memory.set_file_mark("log\udcff.jsonl", "ann", "1:2")
    assert [memory.file_mark("log\udcff.jsonl", user) for user in ("ann", "bob")] == ["1:2", None]
    memory.forget_user("ann")
    assert (memory.file_mark("log\udcff.jsonl", "ann"), memory.users()) == (None, [])


def test_text_is_kept_as_given_but_for_secrets_and_what_no_database_holds(memory):
    text = '  Привет, 你好 "café" 100% ?\r\n\tend '
    memory.add(text)
    secret = "password=" + "hunter2!"
    memory.add(f"a\0b\ud800 {secret}", prompt=secret, reply=secret, repair=secret, lesson=secret)
    assert [each.text for each in memory.list()] == [text, "a\ufffdb\ufffd password=[secret]"]
    assert "hunter2" not in "".join(memory.export())


def test_threads_write_and_read_at_once(memory):
    def converse(number):
        user = f"user {number % 5}"
        memory.add(f"deploy rule {number}", user=user)
        memory.add("the same words", user="everyone")
        recall = memory.recall(f"deploy rule {number}", user=user, k=50)
        assert recall.status == "ok" and f"deploy rule {number}" in texts(recall)
        assert {int(text.split()[-1]) % 5 for text in texts(recall)} == {number % 5}

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(converse, range(50)))
    assert [each.count for each in memory.list("everyone")] == [50]


def test_processes_create_and_write_one_store_at_once(memory, location):
    script = """
memory = Memory(sys.argv[1], embedder)
for number in range(15):
    memory.add(f"rule {sys.argv[2]} {number}")
    memory.add("shared rule")
"""
    for process in [spawn(script, location, number) for number in range(3)]:
        output_of(process)
    assert sorted(each.count for each in memory.list()) == [1] * 45 + [45]


def test_keywords_stand_in_until_the_embedder_is_back(location):
    embedder = Switchable()
    embedder.fault = refuse
    memory = Memory(location, embedder)
    memory.add("Always run the migrations first")
    memory.add("Answer in French")
    recall = memory.recall("running a migration")
    assert (recall.status, recall.degraded) == ("embedder_down", True)
    assert texts(recall) == ["Always run the migrations first"]
    assert "connection refused" in recall.reason
    assert (memory.health().status, memory.health().unembedded) == ("embedder_down", 2)
    embedder.fault = None
    assert memory.recall("migrations").status == "ok"
    assert (memory.health().status, memory.health().unembedded) == ("ok", 0)


def test_a_large_backlog_is_embedded_in_the_background(location):
    embedder = Switchable()
    embedder.fault = refuse
    with Memory(location, embedder) as memory:
        memory.record(episode(f"deploy rule {number}") for number in range(60))
        embedder.fault = None
        assert memory.recall("deploy rule", wait=False).matches
        eventually(lambda: memory.health().unembedded == 0)
        assert memory.recall("deploy rule").status == "ok"


@pytest.mark.parametrize("change", [lambda vector: vector[::-1], lambda vector: [*vector, 0.0]])
def test_another_embedders_vectors_are_a_wrong_index_until_reindexed(location, change):
    Memory(location, lambda texts: word_embedder(texts)).add("deploy slowly")
    memory = Memory(location, lambda texts: [change(vector) for vector in word_embedder(texts)])
    memory.add("deploy on Monday")
    recall = memory.recall("deploy")
    assert (recall.status, len(recall.matches), memory.health().foreign) == ("wrong_index", 2, 1)
    assert "reindex" in recall.reason
    assert (memory.reindex(), memory.recall("deploy").status, memory.reindex()) == (1, "ok", 0)
    assert memory.reindex(everything=True) == 2


def test_only_what_is_new_is_embedded(location):
    embedder = Switchable()
    memory = Memory(location, embedder)
    first = memory.add("deploy slowly", prompt="ship it")
    embedder.texts.clear()
    memory.add("deploy slowly", prompt="ship it")
    memory.record([episode("deploy slowly", "ship it"), episode("perhaps not", confidence=0.1)])
    memory.edit(first.id, bucket="tool_choice")
    memory.add("write tests", prompt="add a feature")
    memory.recall("deploy")
    assert embedder.texts == ["write tests", "add a feature", "deploy"]


def test_the_size_of_the_cache_does_not_change_the_answer(memory, location):
    """With no cache to speak of, PostgreSQL ranks on the server."""
    memory.record(episode(f"rule{n} about topic{n % 7}", f"task{n % 11} work") for n in range(150))
    memory.record(episode("topic3", f"task {n}") for n in range(150))
    memory.add("?")
    memory.add("topic3 rule10", user="another")
    small = Memory(location, word_embedder, cache_mb=0)
    for prompt in ("topic3 rule10", "task4 work", "nothing alike"):
        assert small.recall(prompt).to_dict() == memory.recall(prompt).to_dict()


def test_the_cache_stays_within_its_budget_over_many_users(path):
    memory = Memory(path, word_embedder, cache_mb=0.05)
    for number in range(40):
        memory.add(f"deploy rule {number}", user=str(number))
        assert texts(memory.recall("deploy rule", user=str(number))) == [f"deploy rule {number}"]
        assert memory._cache.size <= 0.05 * 2**20


_USERS, _WORDS = st.sampled_from(["", "ann", "team"]), st.sampled_from(["red", "green", "blue", "black"])
_STEPS = st.tuples(st.sampled_from(["add", "add", "edit", "forget", "forget_user"]), _USERS, _WORDS, _WORDS)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(_STEPS, min_size=4, max_size=12))
def test_any_sequence_of_changes_agrees_with_a_plain_model(memory, location, steps):
    writer = Memory(location, word_embedder)
    model = {user: {each.text: each.count for each in writer.list(user)} for user in ("", "ann", "team")}
    for action, user, word, other in steps:
        counts, ids = model[user], {each.text: each.id for each in writer.list(user)}
        if action == "add":
            writer.add(word, user=user)
            counts[word] = counts.get(word, 0) + 1
        elif action == "forget_user":
            writer.forget_user(user)
            counts.clear()
        elif action == "forget" and word in ids:
            writer.forget(ids[word], user)
            del counts[word]
        elif word in ids:
            writer.edit(ids[word], user, text=other)
            counts[other] = counts.pop(word) + counts.get(other, 0)
        for each, expected in model.items():
            assert {
                match.text: match.count for match in memory.recall("red green blue black", each).matches
            } == expected
    writer.close()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda memory: memory.add(" "), "cannot be empty"),
        (lambda memory: memory.add(None), "must be a string"),
        (lambda memory: memory.add("x" * 100_001), "limit of 100,000"),
        (lambda memory: memory.add("x", user=7), "user must be a string"),
        (lambda memory: memory.add("x", bucket="nope"), "unknown bucket"),
        (lambda memory: memory.add("x", kind="forever"), "unknown kind"),
        (lambda memory: memory.add("x", expires="soon"), "expires must be"),
        (lambda memory: memory.recall("x", user=None), "user must be a string"),
        (lambda memory: memory.recall(["x"]), "prompt must be a string"),
        (lambda memory: memory.recall("x", k=0), "k must be"),
        (lambda memory: memory.get("9" * 30), "no correction"),
        (lambda memory: Memory("mysql://host/db"), "cannot use a mysql"),
        (lambda memory: Memory(""), "location must be"),
        (lambda memory: Memory(threshold=2), "threshold must be"),
        (lambda memory: Memory(timeout=0), "timeout must be"),
    ],
)
def test_bad_input_names_its_cause(local, path, call, cause):
    with pytest.raises(InputError, match=cause):
        call(local)
    assert not path.exists()


def test_a_copy_is_the_same_memory(local):
    assert copy.deepcopy({"memory": local})["memory"] is local
