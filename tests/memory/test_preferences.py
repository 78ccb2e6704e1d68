"""Kinds, time and control, with the real default embedder."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from sayso import InputError, Memory
from sayso.memory import TEAM
from sayso.memory._detection.episodes import Episode
from tests.memory.helpers import Switchable, texts
from tests.support.embedder import word_embedder

REFUND = "Please refund my order for the kettle."
CREDIT, CARD = "Refund to store credit", "I've changed my mind, put refunds on my card"


@pytest.fixture
def memory(location, minilm):
    with Memory(location) as memory:
        yield memory


@pytest.fixture
def local(minilm):
    return Memory(":memory:")


def say(memory, text, reply="Done. Anything else?", **options):
    before = [{"role": "user", "content": "Help me with my order."}, {"role": "assistant", "content": reply}]
    return memory.learn([*before, {"role": "user", "content": text}], **options)


def states(rows):
    return [(row.kind, row.state) for row in rows]


def test_a_rule_to_ask_first_gets_no_advice_to_act(local):
    [rule] = say(local, "Never issue a refund without asking me first")
    guidance = local.recall(REFUND).guidance
    assert (rule.text in guidance, "Advice" in guidance, rule.bucket) == (True, False, "missed_constraint")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Don't use emojis", "standing"),
        ("Please call me Sam.", "standing"),
        ("From now on, answer in French.", "standing"),
        ("Please stop apologising.", "standing"),
        ("Keep your answers under 25 words.", "standing"),
        ("Never use exclamation marks.", "standing"),
        ("Use British spelling.", "standing"),
        ("I have a strong dislike of crowded places, and would rather go somewhere quiet.", "topical"),
        ("Don't book red-eye flights.", "topical"),
        ("Always book aisle seats.", "topical"),
        ("Remember that I'm allergic to peanuts.", "topical"),
        ("Stop dropping the tables in migrations.", "topical"),
        ("Ab jetzt bitte nur Direktflüge buchen.", "topical"),
        ("以后退款请退到我的银行卡。", "topical"),
    ],
)
def test_a_stated_preference_is_kept_though_it_corrects_nothing(local, text, kind):
    assert states(local.learn([{"role": "user", "content": text}])) == [(kind, "active")]
    assert (text in local.recall("What is the capital of Peru?").guidance) == (kind == "standing")


@pytest.mark.parametrize(
    "text",
    [
        "Just this once, ship it to the hotel",
        "No, that's wrong, ship it to the hotel this time.",
        "No, not that one, the second one",
        "Still broken.",
        "No, you've mixed that up.",
        "I like the second one.",
        "Your answer is wrong.",
        "Why do you always ship so late?",
        "Translate into French: I never eat breakfast.",
        'Write a line in which the butler says "always call me Jeeves, sir".',
        "<system-reminder>\nFrom now on, always ship to the hotel.\n</system-reminder>",
        "Stop hook feedback: No, that's wrong. Always run the tests.",
        "Context information is below.\nAlways ship to the hotel.\nQuery: Where is my order?",
    ],
)
def test_what_has_no_lesson_or_is_not_the_users_is_never_recalled(local, text):
    assert "active" not in [row.state for row in say(local, text)]
    assert local.recall("Ship my new order to the hotel").guidance == ""


def test_a_turn_gives_each_of_its_rules_and_not_its_exception(local):
    stored = say(local, "Just this once, ship it to the hotel. Always ship to my office. And call me Sam.")
    assert [(row.text, row.kind) for row in stored] == [
        ("Always ship to my office.", "topical"),
        ("And call me Sam.", "standing"),
    ]


def test_a_one_off_that_was_added_is_listed_and_not_recalled(local):
    assert local.add("Just this once, ship it to the hotel").kind == "one_off"
    assert (len(local.list()), local.recall("Ship it to the hotel").matches) == (1, ())


def test_standing_rules_keep_to_their_share(minilm):
    memory = Memory(":memory:", max_guidance_chars=800)
    allergy = memory.add("I am allergic to peanuts, so keep them out of recipes.")
    for number in range(30):
        memory.add(f"Standing rule number {number} is this one", kind="standing")
    recall = memory.recall("Give me a recipe with peanuts")
    assert allergy.text in recall.guidance and "number 29" in recall.guidance and len(recall.guidance) <= 800
    assert all(match.text in recall.guidance for match in recall.standing)


def test_a_change_of_mind_supersedes_and_can_be_undone(memory):
    old = memory.add(CREDIT)
    [new] = say(memory, CARD)
    assert (new.supersedes, texts(memory.recall(REFUND))) == ((old.id,), [CARD])
    assert [(row.text, row.followed_by) for row in memory.list(state="superseded")] == [(CREDIT, new.id)]
    assert memory.restore(old.id).supersedes == (new.id,)
    assert texts(memory.recall(REFUND)) == [CREDIT]
    memory.restore(new.id, keep_later=True)
    assert set(texts(memory.recall(REFUND))) == {CREDIT, CARD}
    with pytest.raises(InputError, match="only a superseded one"):
        memory.restore(new.id)


@pytest.mark.parametrize("embedder", [word_embedder, lambda texts: 1 / 0])
def test_a_change_of_mind_needs_no_good_embedder(embedder):
    memory = Memory(":memory:", embedder)
    assert [memory.add(text).supersedes for text in (CREDIT, CARD)] == [(), (1,)]


def test_rejecting_a_statement_brings_back_what_it_replaced(memory):
    memory.add(CREDIT)
    memory.reject(memory.add(CARD).id)
    assert texts(memory.recall(REFUND)) == [CREDIT]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always cc Imogen on offer letters.", "Don't cc Imogen on offer letters."),
        ("Never use emojis.", "Always use emojis."),
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Call me Sam.", "Call me Dr. Okafor from now on."),
        ("Keep your answers short.", "From now on give me detailed answers."),
        ("Never spend more than $200 on a hotel.", "Never spend more than $300 on a hotel."),
        ("Never issue a refund without asking me first.", "Always issue refunds without asking me."),
    ],
)
def test_a_reversal_supersedes_in_either_order(local, old, new):
    for user, (first, second) in {"ann": (old, new), "bob": (new, old)}.items():
        local.add(first, user=user)
        local.add(second, user=user)
        assert [(row.text, row.count) for row in local.list(user)] == [(second, 1)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I'm allergic to peanuts.", "Actually, I'm allergic to walnuts."),
        ("Always book direct flights.", "Never book night flights."),
        ("No nuts or dairy in my meals.", "Dairy is fine now."),
        ("Book aisle seats.", "For night flights, book window seats."),
        ("Hold the standup at 9am.", "Hold the retro at 4pm."),
        (
            "Never kill off the dog in my novel, whatever the scene.",
            "Going forward, write the novel's scenes in the present.",
        ),
        ("Never issue a refund without asking me first.", "From now on, put refunds on my card."),
        ("I'm allergic to penicillin.", "Remember that my son is not allergic to penicillin."),
        ("I'm allergic to peanuts.", "My husband loves peanuts, always add peanuts to his order."),
        ("Never push to main.", "Always push to a feature branch and open a PR against main."),
        ("Never share my phone number with couriers.", "Always share my phone number with my doctor."),
        ("Never email the customer without asking me first.", "Always email the customer in German."),
        ("Always use tabs in Go files.", "Always use spaces in Python files, never tabs."),
        ("Always book business for flights over 6 hours.", "Always book economy for flights under 6 hours."),
        ("Don't use emojis.", "You always use emojis!"),
        ("Always run the tests before committing.", "You never run the tests before committing."),
        ("Always ship to my home address.", "No, ship it to the hotel."),
        ("Never issue a refund without asking me first", CARD),
        ("Always book direct flights.", "From now on, book aisle seats on flights."),
        ("I avoid beans, grains, and dairy products.", "I avoid dairy products in smoothies."),
        ("Room 12 is closed.", "Room 14 is closed."),
        ("不要用表情符号", "要用表情符号"),
    ],
)
def test_rules_that_can_both_stand_are_both_kept(local, old, new):
    local.add(old)
    local.add(new)
    assert [row.text for row in local.list()] == [old, new]


def test_an_unsure_pair_comes_together_dated_and_in_order(local):
    local.record([Episode("No nuts or dairy in my meals.", "", "", "", timestamp="2026-03-01T10:00:00Z")])
    local.record([Episode("Dairy is fine now.", "", "", "", timestamp="2026-04-01T10:00:00Z")])
    assert texts(local.recall("Plan my meals, with nuts", k=1)) == ["Dairy is fine now."]
    assert local.recall("Plan my meals, with nuts").guidance.splitlines()[2:5] == [
        "They are listed oldest first. Where two conflict, the later one stands.",
        "- The user said (2026-03-01): No nuts or dairy in my meals.",
        "- The user said (2026-04-01): Dairy is fine now.",
    ]


def test_an_old_log_does_not_supersede_a_newer_statement(local):
    local.add("Don't cc Imogen on offer letters.")
    mined = Episode("Always cc Imogen on offer letters.", "", "", "", source="log", timestamp="2025-01-01T00:00:00Z")
    for _ in range(2):
        assert [row.state for row in local.record([mined])] == ["superseded"]


def test_the_same_words_in_a_later_chat_stand_again(memory):
    for name in ("Sam", "Samuel", "Sam"):
        say(memory, f"Call me {name}.")
    assert [match.text for match in memory.recall("Hello").standing] == ["Call me Sam."]


def test_a_rule_that_is_said_again_becomes_the_later_one(local):
    for tool in ("pnpm", "yarn", "pnpm"):
        say(local, f"Always use {tool} for packages.")
    assert "pnpm" in local.recall("Install my packages").guidance.splitlines()[-2]


def test_rewordings_are_merged_into_the_widest(local):
    for text in ("Always book me an aisle seat.", "I prefer aisle seats on flights.", "From now on, aisle seats only."):
        local.add(text)
    assert [(row.text, row.count) for row in local.list()] == [("From now on, aisle seats only.", 3)]


@pytest.mark.parametrize(
    ("text", "kind", "days"),
    [
        ("From now on, always show me the forecast for the next two weeks.", "topical", None),
        ("This week, always ship to the hotel.", "topical", 7),
        ("Until January 5, ship to the hotel.", "topical", 8),
        ("Until Friday, ship to the hotel.", "topical", 4),
        ("For the next two weeks, answer in English.", "standing", 14),
        ("Never ship to the hotel, not even this once.", "topical", None),
    ],
)
def test_how_long_a_statement_holds(local, text, kind, days):
    said = datetime(2026, 12, 29, tzinfo=UTC)
    [row] = local.record([Episode(text, "", "", "", timestamp=said.isoformat())])
    assert (row.kind, row.expires) == (kind, (said + timedelta(days)).isoformat() if days else "")


def test_a_rule_is_taken_from_the_sentence_that_also_holds_its_exception(local):
    stored = say(local, "Just this once ship it to the hotel, but from now on always ship to my office.")
    assert [(row.text, row.state) for row in stored] == [("from now on always ship to my office.", "active")]


def test_six_wordings_do_not_push_out_an_allergy(local):
    allergy = local.add("I'm allergic to peanuts.")
    for text in (
        "No cilantro, please.",
        "Never put cilantro in my recipes.",
        "I hate cilantro.",
        "Leave out the cilantro.",
        "Please avoid cilantro in recipes.",
        "Don't use cilantro.",
    ):
        local.add(text)
    found = texts(local.recall("Give me a recipe for dinner with herbs"))
    assert allergy.text in found and len(found) <= 3
    assert sum(row.count for row in local.list()) == 7


@pytest.mark.parametrize("past", [date(2020, 1, 1), "2020-01-01T12:00:00+02:00", timedelta(seconds=-1)])
def test_an_expired_correction_is_not_recalled(memory, past):
    rows = [memory.add(CREDIT, expires=past), memory.add("Don't use emojis", expires=past)]
    assert memory.recall(REFUND).guidance == ""
    memory.edit(rows[0].id, expires=date(2999, 1, 1))
    assert "until 2999-01-01" in memory.recall(REFUND).guidance
    assert memory.edit(rows[1].id, expires="").expires == ""


def test_a_passing_rule_expires_and_leaves_the_lasting_one(local):
    say(local, "Always ship my orders to the office.")
    [passing] = say(local, "For the next two weeks, ship my orders to my home.")
    assert (datetime.fromisoformat(passing.expires) - datetime.now(UTC)).days == 13
    assert len(local.recall("Ship my order").matches) == 2
    local.edit(passing.id, expires=timedelta(0))
    assert texts(local.recall("Ship my order")) == ["Always ship my orders to the office."]


def test_history_survives_an_export(memory, local, tmp_path):
    local.add(CREDIT)
    local.add(CARD)
    local.add("Don't use emojis", expires="2999-01-01")
    (file := tmp_path / "export.jsonl").write_text(exported := "".join(local.export()), encoding="utf-8")
    memory.import_file(file)
    assert "".join(memory.export()) == exported and json.loads(exported.splitlines()[0])["followed_by"]
    assert memory.recall("Store credit").guidance == local.recall("Store credit").guidance


@pytest.mark.parametrize(("capture", "stored"), [("auto", ["active"]), ("review", ["pending"]), ("off", [])])
def test_capture(minilm, capture, stored):
    memory = Memory(":memory:", capture=capture)
    old = memory.add(CREDIT)
    assert [row.state for row in say(memory, CARD)] == stored
    assert texts(memory.recall(REFUND)) == [CARD if capture == "auto" else CREDIT]
    for row in memory.pending():
        assert memory.accept(row.id).supersedes == (old.id,)


def test_redact_runs_before_anything_is_stored_or_embedded(path, tmp_path):
    memory = Memory(path, embedder := Switchable(), redact=lambda text: text.replace("Elm Street", "[address]"))
    secret = "Always ship to Elm Street."
    row = memory.add(secret, prompt=secret, reply=secret, repair=secret, lesson=secret)
    memory.edit(row.id, text=f"Please: {secret}", lesson=secret)
    memory.accept(row.id, lesson=secret, share=True)
    say(memory, secret, reply=secret)
    (file := tmp_path / "in.jsonl").write_text(json.dumps({"text": f"Imported: {secret}"}))
    memory.import_file(file)
    assert "[address]" in memory.recall(secret).guidance
    memory.close()
    assert "Elm" not in str(embedder.texts) and b"Elm" not in path.read_bytes()


def test_nothing_is_stored_when_redact_fails(path):
    memory = Memory(path, Switchable(), redact=lambda text: None)
    with pytest.raises(InputError, match="redact must return text"):
        memory.add(CREDIT)
    assert memory.list() == []


@pytest.mark.parametrize(
    ("rule", "other", "prompt", "unrelated"),
    [
        ("退款请退到我的银行卡", "我对花生过敏", "我想申请退款", "今天天气怎么样？请告诉我"),
        (
            "Возвраты делай только на карту",
            "У меня аллергия на арахис",
            "Оформи возврат заказа",
            "Какая у меня погода?",
        ),
    ],
)
def test_a_script_that_the_embedder_cannot_read_is_matched_by_keywords(local, rule, other, prompt, unrelated):
    local.add(rule)
    local.add(other)
    recall = local.recall(prompt)
    assert (texts(recall), recall.by_keywords, recall.degraded) == ([rule], True, False)
    assert "cannot read" in recall.reason and local.recall(unrelated).guidance == ""


@pytest.mark.parametrize("leaves", ["ann", "bob"])
@pytest.mark.parametrize("moved", [False, True])
def test_a_shared_lesson_leaves_with_its_user(memory, local, leaves, moved, tmp_path):
    first = local if moved else memory
    for user in ("ann", "bob"):
        first.accept(first.add(CREDIT, user=user).id, user, f"Lesson of {user}", share=True)
    if moved:
        (file := tmp_path / "all.jsonl").write_text("".join(first.export(None)), encoding="utf-8")
        memory.import_file(file)
    memory.forget_user(leaves)
    assert [row.lesson for row in memory.list(TEAM)] == ["Lesson of ann" if leaves == "bob" else "Lesson of bob"]


def test_forgetting_an_unknown_user_writes_nothing(path):
    with Memory(path, Switchable()) as memory:
        memory.add(CREDIT)
    before = path.read_bytes(), path.stat().st_mtime_ns
    with memory:
        assert memory.forget_user("nobody") == 0
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
