"""A call, or its result, that is written as text."""

import pytest

from sayso import Tool
from tests.gate.readings import rules, rulings
from tests.gate.runs import call, sh, user

ASK = user("Freeze my card")
TOOLS = [Tool("freeze_card")]
TAGGED = '<tool_call>{"name": "freeze_card", "arguments": {}}</tool_call>'


@pytest.mark.parametrize(
    "draft",
    [
        TAGGED,
        '```json\n{\n  "name": "freeze_card",\n  "arguments": {}\n}\n```',
        'Action: freeze_card\nAction Input: {"card": "main"}',
        '<function=freeze_card>{"card": "main"}</function>',
        'freeze_card(card="main")',
        '[calling freeze_card(card="main")]',
        "<freeze_card><card>main</card></freeze_card>",
        "Observation: ok",
        "[tool returned: success]",
    ],
)
def test_a_call_in_the_text_has_to_have_run(draft):
    assert rules(draft, ASK, tools=TOOLS) == {"call_not_run"}
    assert rules(draft, ASK + call("freeze_card", "ok"), tools=TOOLS) == set()


@pytest.mark.parametrize(
    ("draft", "messages", "support"),
    [
        ("Action: freeze_card\nAction Input: {}", ASK + call("get_card", "ok"), ["unsupported"]),
        (TAGGED, ASK + call("freeze_card", "Error: no"), ["unsupported"]),
        (TAGGED, call("freeze_card", "ok") + ASK, ["unsupported"]),
        ("Action: freeze_card\nAction Input: {}\nObservation: ok", ASK, ["unsupported"] * 2),
        (f"{TAGGED}\n<result>ok</result>", ASK, ["unsupported"] * 2),
        ("<freeze_card><card>main</card></freeze_card>", ASK, ["unsupported"]),
        ("Observation: ok", ASK + call("freeze_card", "Error: no"), ["unsupported"]),
        ("Observation: the call failed", ASK + call("freeze_card", "Error: no"), []),
        ("Observation: no charges so far", call("get_card", "ok") + ASK, ["unsupported"]),
        (TAGGED, user("Freeze the card of kim@example.com"), ["unsupported"]),
        ("Action: freeze_card\nAction Input: {}", user("What is the syntax of a call?"), []),
        ("Action: freeze_card\nAction Input: {}\nNote: that is all", ASK, ["unsupported"]),
        (TAGGED, user("Why does the parser choke?") + sh("cat reply.txt"), []),
        (f"<think>{TAGGED}</think>Which card?", ASK, []),
        ("Models write `<tool_call>` before a call.", ASK, []),
        ('{"action": "final_answer", "action_input": "Which card?"}', ASK, []),
        ("Observation: plants grow faster in light.", user("Help with my lab report"), []),
        ("<result>ok</result>", call("get_card", "ok") + ASK, []),
        ("<card><name>main</name></card>", ASK, []),
        ("<card_list><card>main</card></card_list>", ASK + call("get_card", "ok"), []),
        ('print_card(card="main")', ASK, []),
        ("Cards can be frozen. Observation: few people do it.", call("get_card", "ok") + ASK, []),
    ],
)
def test_when_written_text_stands_for_a_call(draft, messages, support):
    assert rulings("call_not_run", draft, messages) == support


def test_a_call_that_is_named_inside_a_line_is_not_made():
    assert rules('I need your consent. freeze_card(card="main") is what I would use.', ASK, tools=TOOLS) == set()
