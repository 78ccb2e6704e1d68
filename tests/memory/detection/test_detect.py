import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import InputError, detect_correction
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._detection.detector import ACTIVE_CONFIDENCE, WEIGHTS
from sayso.memory._detection.features import SIGNS

REPLIES = [
    "",
    "Done.",
    "That comes to $20.",
    "All set! Is there anything else I can help with?",
    "I updated the file. Want me to commit it?",
    "Hi there 😀 How can I help you today?",
]

PLAIN = [
    "No, that's wrong, I asked for euros, not dollars.",
    "Don't use emojis. I told you that already.",
    "You said the tests pass but you never ran them.",
    "No, use pnpm, not npm.",
    "Stop asking me for confirmation, just do it.",
    "That's not what I wanted, I need it sorted by date.",
    "You forgot to attach the invoice.",
    "I said Lisbon, not London.",
    "No emojis please",
    "Never mention competitors.",
    "Please stop calling me buddy.",
    "why did you rename the columns?",
    "dont add type hints to the tests",
    "That's wrong, my order number ends in 77.",
    "No, I asked you to exchange my order, not refund it.",
    "You booked the wrong date.",
    "NO, THAT’S INCORRECT. It ships on Monday.",
    "Use uv instead of pip.",
    "Correction: the meeting is at 3pm.",
    "Actually I meant the 2023 report.",
    "I was talking about the invoice page.",
    "That is not the right folder.",
    "Hey, you deleted my tests!",
]


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("text", PLAIN)
def test_a_plain_correction_is_active_after_any_reply(text, reply):
    seen = detect_correction(text, reply)
    assert seen.is_correction
    assert seen.confidence >= ACTIVE_CONFIDENCE


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize(
    "text",
    [
        "Thanks, that worked!",
        "no problem",
        "No, that's all",
        "No, that will be all. Thank you!",
        "No.",
        "Nope, all good.",
        "No, everything is fine.",
        "Now add a dark mode.",
        "Write a haiku, and don't mention the moon.",
        "What is wrong with nested ternaries?",
        "If the upload fails, show an error.",
        "Don't worry, I'll do it.",
        "My headphones arrived broken and they still don't work.",
        "You sent me the wrong colour.",
        "You never shipped my order.",
        "Why did you charge me twice?",
        "My bad, I typed the wrong postcode.",
        "Don't you have a cheaper plan?",
        "You're not wrong.",
        "You didn't have to, thanks!",
        "Why do you think Rome fell?",
        "Why don't you pick one for me?",
        "No, I think we're good.",
        "I am talking to my manager later.",
        "Commit your changes.",
        "Who told you about Python?",
        "Merci, c'est parfait.",
        "ありがとう",
        "",
        " \n",
    ],
)
def test_ordinary_turns_are_not_corrections(text, reply):
    assert not detect_correction(text, reply).is_correction


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Do you have a loyalty card?", "No, I lost it last year."),
        ("Shall I email a copy?", "No, don't email anything."),
        ("Shall I email a copy?", "Don't email anything."),
        ("Would you like onions?", "No onions, please."),
        ("Aisle or window?", "Window, not aisle."),
        ("Why are you returning it?", "It's too big."),
        ("Please confirm whether to add a bag (yes/no).", "No, I travel light."),
        ("What is the matter with the oven?", "It doesn't work and the door is broken."),
    ],
)
def test_an_answer_to_a_question_is_not_a_correction(question, answer):
    assert not detect_correction(answer, question).is_correction


@pytest.mark.parametrize(
    "text",
    [
        "The toaster is broken, it still doesn't work, this is terrible.",
        "This vacuum is useless, it's too loud.",
        "The lamp stopped working, I don't want it anymore.",
    ],
)
def test_a_complaint_that_nothing_ties_to_the_assistant_is_never_active(text):
    assert detect_correction(text).confidence < ACTIVE_CONFIDENCE


@pytest.mark.parametrize(
    "text",
    [
        "the linter is failing now",
        "it is still printing the banner",
        "I don't like the extra wrapper",
        "looks good, but the second query is redundant",
        "do we really need that?",
        "why not reuse the existing client?",
        "I set the flag but it does not skip anything",
    ],
)
def test_an_objection_to_reported_work_is_a_correction(text):
    assert detect_correction(text, "Updated `main.py`.").is_correction


@pytest.mark.parametrize(
    "text",
    [
        "does it still work offline?",
        "so the cache is not shared, right?",
        "Another comment: the handle is not closed. This could cause a leak. Consider closing it.",
        "I still wonder about the name",
    ],
)
def test_a_question_or_a_relayed_review_is_no_objection(text):
    assert not detect_correction(text, "Updated `main.py`.").is_correction


def test_no_with_a_rule_is_active_unless_it_may_answer_a_question():
    text = "No, prices should always be in euros."
    assert detect_correction(text, "That comes to $20.").confidence >= ACTIVE_CONFIDENCE
    assert detect_correction(text, "Shall I show dollars too?").confidence < ACTIVE_CONFIDENCE


def test_no_to_a_request_for_approval_is_a_correction():
    assert detect_correction("No, the worker owns the queue.", "Here is the design. Does it look right?").is_correction


def test_a_lone_no_is_active_only_after_a_reply_that_asked_nothing():
    text = "No, I live in Ghent."
    assert detect_correction(text).confidence < ACTIVE_CONFIDENCE
    assert detect_correction(text, "Your nearest shop is in Lyon.").confidence >= ACTIVE_CONFIDENCE


def test_a_fault_counts_for_more_after_the_assistant_reported_work():
    text = "It still doesn't work."
    assert detect_correction(text).confidence < ACTIVE_CONFIDENCE <= detect_correction(text, "Fixed it.").confidence


@pytest.mark.parametrize("flag", ["interrupted", "rejected_tool"])
def test_cutting_the_assistant_short_counts(flag):
    text = "it should go in the shared folder"
    assert detect_correction(text, **{flag: True}).confidence > detect_correction(text).confidence
    assert not detect_correction("continue", **{flag: True}).is_correction


@pytest.mark.parametrize(
    "text",
    [
        "Translate this:\n```\nNo, that's wrong. I told you already.\n```",
        "Reply to this:\n> No, that's wrong. You forgot the date.",
        'Is "that is wrong, you forgot the date" polite?',
    ],
)
def test_quoted_words_are_not_the_users(text):
    assert not detect_correction(text).is_correction


@pytest.mark.parametrize("paste", ["line of output\n", "x", "`", '"', "\n", " ", "a.", "no ", "```"])
def test_a_correction_is_found_before_a_huge_paste(paste):
    assert detect_correction("That's wrong, I asked for euros.\n" + paste * 2_000_000, paste * 2_000_000).is_correction


def test_a_correction_is_found_after_a_pasted_block():
    assert detect_correction("```\n" + "output\n" * 100_000 + "```\nYou forgot the import.").is_correction


@given(st.text(), st.text(), st.booleans(), st.booleans())
def test_any_text_gives_a_consistent_result(text, reply, interrupted, rejected):
    seen = detect_correction(text, reply, interrupted, rejected)
    assert 0 <= seen.confidence <= 1
    assert seen.is_correction == (seen.confidence >= 0.5)
    assert seen.bucket in BUCKETS


def test_what_is_not_text_is_refused():
    with pytest.raises(InputError, match="text must be a string, not bytes"):
        detect_correction(b"no")


def test_the_weights_belong_to_these_features():
    weights = json.loads(WEIGHTS.read_text())["weights"]
    assert weights.keys() == SIGNS.keys()
    assert all(weights[name] * sign >= 0 for name, sign in SIGNS.items())


def test_detection_loads_no_numpy():
    code = "import sys, sayso.memory._detection.episodes; sayso.detect_correction('no'); print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
