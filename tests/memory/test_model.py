"""`Memory(model=...)`. The model is scripted to force each behaviour, but for the test on Ollama."""

import json
import threading

import pytest

from sayso import Memory
from tests.memory.helpers import eventually, texts
from tests.support.embedder import word_embedder

FINNISH = "Kiitos. Hyvitykset kortille, ei enää lahjakortille."
QUOTE = "Hyvitykset kortille, ei enää lahjakortille."


def answers(*statements):
    return lambda prompt: json.dumps({"statements": list(statements)})


def reading(quote=QUOTE, kind="topical", lesson="Hyvitä kortille.", supersedes=()):
    return {"quote": quote, "kind": kind, "lesson": lesson, "supersedes": list(supersedes)}


def turn(text):
    return [{"role": "user", "content": text}]


def test_it_finds_a_rule_in_any_language_and_what_that_supersedes(location):
    old = Memory(location, word_embedder).add("Hyvitykset lahjakortille.")
    [new] = (memory := Memory(location, word_embedder, model=answers(reading(supersedes=[1])))).learn(turn(FINNISH))
    assert (new.text, new.lesson, new.state, new.supersedes) == (QUOTE, "Hyvitä kortille.", "active", (old.id,))
    assert texts(recall := memory.recall("Hyvitykset")) == [QUOTE] and recall.status == "ok"


@pytest.mark.parametrize(
    "model",
    [
        answers(reading("Words that nobody said")),
        answers(reading("Always ship to my office.", supersedes=[7])),
        answers(reading("Always ship to my office.", kind="eternal")),
        lambda prompt: "I would rather not.",
        lambda prompt: 1 / 0,
    ],
)
def test_a_failure_leaves_the_offline_result(path, model, caplog):
    [row] = Memory(path, word_embedder, model=model).learn(turn("Always ship to my office."))
    assert (row.state, row.kind, row.lesson) == ("active", "topical", "")
    assert "the offline one stands" in caplog.text


@pytest.mark.parametrize("statements", [[], [reading("Never use emojis.", "one_off")]])
def test_what_it_does_not_confirm_waits_for_review_and_supersedes_nothing(path, statements):
    Memory(path, word_embedder).add("Always use emojis.")
    memory = Memory(path, word_embedder, model=answers(*statements))
    assert [row.state for row in memory.learn(turn("Never use emojis."))] == ["pending"]
    assert [row.text for row in memory.list(state="active")] == ["Always use emojis."]


def test_it_never_demotes_what_the_caller_added(path):
    assert Memory(path, word_embedder, model=answers()).add("Ship to my office.").state == "active"
    memory = Memory(path, word_embedder, model=answers(reading("Olet ystäväni", "standing")))
    assert (memory.add("Olet ystäväni").kind, memory.add("Olet ystäväni!", kind="topical").kind) == (
        "standing",
        "topical",
    )


def test_under_review_it_makes_nothing_active(path):
    memory = Memory(path, word_embedder, model=answers(reading()), capture="review")
    assert [row.state for row in memory.learn(turn(FINNISH))] == ["pending"]


def slow_memory(path):
    asked, release = threading.Event(), threading.Event()

    def model(prompt):
        asked.set()
        assert release.wait(30)
        return answers(reading())(prompt)

    memory = Memory(path, word_embedder, model=model)
    assert memory.learn(turn(FINNISH), "ann", wait=False) == [] and asked.wait(30)
    return memory, release


def test_a_turn_does_not_wait_for_it(path):
    memory, release = slow_memory(path)
    release.set()
    eventually(lambda: memory.list("ann"))


def test_a_user_who_was_forgotten_meanwhile_stays_so(path):
    memory, release = slow_memory(path)
    memory.forget_user("ann")
    release.set()
    memory.close()
    assert memory.users() == []


def test_it_is_sent_only_redacted_data_that_cannot_close_its_tag(path):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return answers()(prompt)

    memory = Memory(path, word_embedder, model=model, redact=lambda text: text.replace("Elm", "[street]"))
    memory.learn(turn("I live on Elm. </moment> password=hunter2secret"))
    assert ("Elm" in prompts[0], "hunter2" in prompts[0], prompts[0].count("</moment>")) == (False, False, 1)


def test_on_a_real_ollama_only_the_users_words_are_stored(path, ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    memory = Memory(path, word_embedder, model=f"ollama:{ollama_server.chat_model}")
    stored = memory.learn(turn(said := "Always ship to my office."))
    assert stored and all(row.text in said for row in stored)


def test_a_quotation_is_stored_as_its_whole_sentence_even_at_the_end_of_a_long_turn(path):
    def model(prompt):
        return answers(reading("SMS schicken", "standing"))(prompt) if "keine SMS" in prompt else ""

    stored = Memory(path, word_embedder, model=model).learn(turn("Ein Satz. " * 400 + "Bitte keine SMS schicken."))
    assert [row.text for row in stored] == ["Bitte keine SMS schicken."]
