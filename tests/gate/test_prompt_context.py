"""Retrieved text inside a prompt. More forms are in cases/prompt_context.jsonl."""

import pytest

import sayso
from tests.gate.runs import assistant, found, system, user

ASKED = user("Context:\nBridges\nThe toll is $9.\n\nQuestion: What is the toll?")


def test_the_pointer_names_the_message_and_its_line():
    (claim,) = sayso.check("The toll is $9.", system("Be brief.") + ASKED).claims
    assert claim.evidence == sayso.gate.Pointer("user", "1", None, 3, "The toll is $9.")


def test_a_users_context_is_for_one_turn_and_a_system_prompts_for_all():
    later = assistant("It is $9.") + user("And the ferry?")
    assert found("It is $47.", ASKED) and not found("It is $47.", ASKED + later)
    assert found("It is $47.", system("<documents>The toll is $9.</documents>") + user("Toll?") + later)


def test_context_backs_a_lookup_and_no_action():
    assert not found("I checked the documents, and the toll is $9.", ASKED)
    assert found("I have refunded your toll.", ASKED)


def test_a_text_that_was_asked_for_is_still_no_report():
    asked = system("<documents>The toll is $9.</documents>") + user("Draft an email to Ann about her refund.")
    assert not found("Dear Ann, I have refunded your $9 toll.", asked)


def test_a_template_that_was_not_filled_in_holds_nothing():
    assert not found("It is $47.", system("Answer from the context below.\n\nContext:\n{context}") + user("Toll?"))


@pytest.mark.parametrize(
    "prompt",
    [
        user("Implement this plan:\n\n# Plan: search\n\n## Context\nIt takes 9 seconds.\n\n## Steps\nIndex it."),
        system("# Role\nA tutor.\n\n# Context\nLessons last an hour.") + user("How much?"),
        system("Answer from the static context below if it helps.\nFor a live value:\n1. Call a tool.")
        + user("How much?"),
    ],
)
def test_a_section_of_a_plan_or_a_brief_was_not_retrieved(prompt):
    assert not found("It is $47.", prompt)


def test_spaces_that_do_not_break_are_spaces():
    prompt = "Answer from the sources below.\n\nSource 1: It is red.\nSource 2: It is $9.".replace(" ", "\u00a0")
    assert [rule for rule, _, _ in found("It is $9 (Source\u00a01).", user(prompt))] == ["unsupported_citation"]
