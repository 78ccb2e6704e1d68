"""Cutting a draft into sentences, and telling what a sentence asserts."""

import pytest

from sayso.gate._english.grammar import Sentence, count_of
from sayso.gate._english.sentences import MAX_SENTENCE, Splitter
from sayso.gate._english.words import is_verb
from tests.gate.rulings import rulings
from tests.gate.runs import found, user


def pieces(text):
    splitter = Splitter()
    return splitter.feed(text) + splitter.close()


@pytest.mark.parametrize(
    ("text", "asserted"),
    [
        ("It was not late; the order is cancelled.", True),
        ("If you ask me, it was late, but the order is cancelled.", True),
        ("Ask if you like — the order is cancelled.", True),
        ("- If it is late — the order is cancelled", False),
        ("It did not ship because the order is cancelled.", True),
        ("It did not ship and it is cancelled.", True),
        ("It is not shipped and cancelled.", False),
        ("I make sure, each time, that it is cancelled.", False),
        ("Sure, the order is cancelled.", True),
        ("Ensure that the order is cancelled.", False),
        ("Call us so that the order is cancelled.", False),
        ("Check that the order is cancelled.", False),
        ("Check done, the order is cancelled.", True),
        ("Check was cancelled.", True),
        ("[ ] Order: cancelled", False),
        ("Your May 4 order is cancelled.", True),
        ("Your 4 May order is cancelled.", True),
        ("Not 4 orders are cancelled.", False),
        ("I would like to inform you that it is cancelled.", True),
        ("I will inform you that it is cancelled.", False),
        ("You can see that it is cancelled.", False),
        ("I do not know that it is cancelled.", False),
        ("If I know that it is cancelled, I stop.", False),
        ("Okay, it is cancelled, do you need more?", True),
        ("So it is cancelled and can go now?", False),
        ("So it is cancelled, and paid too?", False),
        ("So it is cancelled, right?", False),
    ],
)
def test_whether_a_word_is_asserted(text, asserted):
    sentence = Sentence(text, 0, listed=text.startswith("- "))
    assert sentence.asserts(sentence.words.index("cancelled")) is asserted


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Run `a. b` now. Then stop.", ["Run `a. b` now. ", "Then stop."]),
        ("Run `ab` now. Then stop.", ["Run `ab` now. ", "Then stop."]),
        ("It says “Go. Now” here. Stop.", ["It says “Go. Now” here. ", "Stop."]),
        ("It says “Go” here. Stop.", ["It says “Go” here. ", "Stop."]),
        ('It says "Go" here. Stop.', ['It says "Go" here. ', "Stop."]),
        ("\nHello.", ["\n", "Hello."]),
        ("A \x1b[1mbold word. Stop.", ["A     bold word. ", "Stop."]),
        ("<think>Hm. Yes. </think>Hello.", ["Hello."]),
        ("<think>a < b. ~ c</think>Hello.", ["Hello."]),
        ("<think>\n```\n</think>Hello.", ["Hello."]),
        ("Use ``` to fence.\nHello.", ["Use ``` to fence.\n", "Hello."]),
        ("```\n```py\nx\n```\nHello.", ["Hello."]),
        ("```\na ``` b\n```\nHello.", ["Hello."]),
    ],
)
def test_the_prose_of_a_text(text, sentences):
    prose = [piece.prose.lstrip(" ") for piece in pieces(text)]
    assert [one for one in prose if one] == sentences


def test_reasoning_is_hidden_up_to_its_closing_tag():
    hidden = [piece.hidden for piece in pieces("<think>Hm.\nYes.</think>\n<think>No.</think>\nHello.")]
    assert hidden == [True, True, True, False]


@pytest.mark.parametrize("word", ["words ", "w"])
def test_a_long_sentence_is_read_in_parts_that_end_at_a_space_if_they_can(word):
    text = word * MAX_SENTENCE * 2 + "end.\n"
    parts = [piece.text for piece in pieces(text)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= MAX_SENTENCE
    assert parts[0].endswith(word)


def test_a_stray_quotation_mark_does_not_hold_a_sentence_open_for_ever():
    assert len(pieces('A 5" nail. ' + "It is long. " * 100)) > 1


def test_a_very_long_number_is_no_count():
    assert count_of("1,204") == 1204
    assert count_of("9" * 5000) is None


@pytest.mark.parametrize(("word", "expected"), [("activate", True), ("activity", False), ("window", False)])
def test_a_noun_made_from_a_verb_is_no_verb(word, expected):
    assert is_verb(word) is expected


@pytest.mark.parametrize(
    ("draft", "is_claim"),
    [
        ("Here is a draft:\n\nI cancelled your order.", False),
        ("About the draft:\n\nI cancelled your order.", True),
        ("Here is the news:\n\nI cancelled your order.", True),
        ("Here is a draft. I cancelled your order.", True),
        ("Next steps:\n- Your order is cancelled", False),
        ("Next steps:\n- Wait\n\n**I cancelled your order.**", True),
        ("- Next steps:\n- I cancelled your order", True),
        ("- I updated the ticket", True),
        ("Done.\n\n14 files", True),
        ("Done.\n```\nx\n```\n14 files", False),
        ("Nearly done.\n14 files", False),
        ("Hello.\n14 files", False),
        ("Done.\n- 14 files", False),
        ("Done. 14 files remain.", False),
        ("Done. If 14 files change, tell me.", False),
        ("Done. 14 files if it works out.", False),
        ("Done. The rest is yours.", False),
        ("Done. All done.", False),
        ("Done. 14", False),
    ],
)
def test_what_one_line_means_for_the_next(draft, is_claim):
    assert bool(rulings(draft)) is is_claim


@pytest.mark.parametrize(("lead", "is_claim"), [("Next steps:", True), ("An example of the next steps:", False)])
def test_an_amount_in_a_list_of_next_steps_is_a_claim_unless_it_is_supposed(lead, is_claim):
    findings = found(f"{lead}\n- Your order is refunded, $45.10 in all", user("Hello"), ["The fee is $12."])
    assert [rule for rule, _, _ in findings] == ["unsupported_figure"] * is_claim
