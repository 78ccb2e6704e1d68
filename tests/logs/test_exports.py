"""ChatGPT, Claude.ai and Gemini CLI."""

import json

import pytest

from sayso import check, read_log
from tests.logs import samples as log
from tests.logs.samples import node, outline, read, said, use


def test_chatgpt_follows_the_branch_that_was_shown(tmp_path):
    cited = 'Rain in \ue200entity\ue202["city","Oslo"]\ue201.\ue200cite\ue202turn0\ue201'
    mapping = {
        "root": {"parent": None, "message": None},
        **node("me", "root", "user", content={"content_type": "user_editable_context"}),
        **node("hidden", "me", "user", "x", metadata={"is_visually_hidden_from_conversation": True}),
        **node("draft", "hidden", "user", "Wether?"),
        **node("ask", "hidden", "user", {"asset_pointer": "x"}, "Weather?", create_time=86400.5),
        **node("think", "ask", "assistant", content={"content_type": "thoughts"}),
        **node("call", "think", "assistant", "search(x)", recipient="web"),
        **node("found", "call", "tool", "rain", author={"role": "tool", "name": "web"}),
        **node("answer", "found", "assistant", cited),
    }
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([{"id": "one", "mapping": mapping, "current_node": "answer"}, {"mapping": 3}]))
    (conversation,) = read_log(path)
    assert outline(conversation) == [
        ("user", "Weather?"),
        ("assistant", "", "web"),
        ("tool", "rain"),
        ("assistant", "Rain in Oslo."),
    ]
    assert (conversation.messages[0].timestamp, conversation.skipped_lines) == ("1970-01-02T00:00:00.500Z", 1)


FERRY = "When does the ferry run, and what does it cost?"
FOUND = "I searched the web and found two sailings. A ticket costs $18.40, and the season starts on May 3."


def chatgpt_run(tool, result):
    mapping = {
        **node("ask", None, "user", FERRY),
        **node("call", "ask", "assistant", 'search("ferry fares")', recipient=tool),
        **node("result", "call", "tool", result, author={"role": "tool", "name": tool}),
    }
    return [{"mapping": mapping, "current_node": "result"}]


SEARCH = log.envelope("response_item", type="web_search_call", action={"type": "search", "query": "ferry fares"})


@pytest.mark.parametrize(
    "records", [chatgpt_run("web", ""), chatgpt_run("web.run", ""), [log.meta(), *log.prompt(FERRY), SEARCH]]
)
def test_a_web_result_that_was_not_recorded_raises_no_alarm(tmp_path, records):
    verdict = check(FOUND, read(tmp_path, records))
    assert (verdict.status, len(verdict.not_seen)) == ("PASS", 1)
    assert {claim.support for claim in verdict.findings} == {"unchecked"}


@pytest.mark.parametrize(("tool", "result"), [("web", "No results found."), ("timetable.search", "")])
def test_a_search_that_found_nothing_still_backs_nothing(tmp_path, tool, result):
    verdict = check(FOUND, read(tmp_path, chatgpt_run(tool, result)))
    assert (verdict.status, verdict.not_seen) == ("RISK", ())


def test_a_cycle_of_parents_ends(tmp_path):
    mapping = node("a", "b", "user", "Hi") | node("b", "a", "assistant", "Hello")
    assert len(read(tmp_path, [{"mapping": mapping, "current_node": "b"}]).messages) == 2


def test_claude_ai(tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "Looking."},
        use(None, "search"),
        {"type": "tool_result", "content": [{"type": "text", "text": "offline"}], "is_error": True},
        {"type": "text", "text": "No luck."},
    ]
    messages = [
        {"uuid": "1", "sender": "human", "text": "Check this", "attachments": [{"extracted_content": "A paste"}]},
        {"uuid": "2", "parent_message_uuid": "1", "sender": "assistant", "text": "Regenerated"},
        {"uuid": "3", "parent_message_uuid": "1", "sender": "assistant", "text": "hm Looking.", "content": blocks},
    ]
    conversation = read(tmp_path, [{"conversations": [{"uuid": "c", "chat_messages": messages}]}])
    assert outline(conversation) == [
        ("notice", "A paste"),
        ("user", "Check this"),
        ("assistant", "Looking.", "search"),
        ("tool", "offline"),
        ("assistant", "No luck."),
    ]
    assert conversation.messages[3].is_error
    assert conversation.messages[2].id != conversation.messages[4].id


def test_gemini_in_both_shapes(tmp_path):
    output = [{"functionResponse": {"response": {"output": "Output: boom\nExit Code: 2"}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": output}
    header = {"sessionId": "g", "projectHash": "p"}
    messages = [
        {"id": "1", "type": "user", "content": "Build @a\n--- Content from referenced files ---\nfile text"},
        {"id": "2", "type": "gemini", "content": "Building.", "toolCalls": [call]},
        {"id": "3", "type": "user", "content": "System: Please continue."},
        {"id": "4", "type": "info", "content": "Request cancelled."},
        {"id": "5", "type": "user", "content": [{"text": "Stop"}]},
    ]
    whole = read(tmp_path, [{**header, "messages": messages}])
    early = {**messages[1], "toolCalls": []}
    lines = read(tmp_path, [header, messages[0], early, {"$set": {"lastUpdated": "x"}}, *messages[1:]])
    assert outline(whole) == outline(lines)
    assert said(lines) == ["Build @a", "Stop"]
    assert (lines.messages[2].is_error, lines.messages[-1].interrupted) == (True, True)


def chatgpt_turns(role):
    return [{"mapping": node("a", None, role, "Hi") | node("b", "a", "assistant", "Hello"), "current_node": "b"}]


def claude_ai_turns(role):
    return [{"chat_messages": [{"sender": role, "text": "Hi"}, {"sender": "assistant", "text": "Hello"}]}]


def codex_turns(role):
    items = [{"type": "message", "role": who, "content": text} for who, text in ((role, "Hi"), ("assistant", "Hello"))]
    return [{"type": "response_item", "payload": item} for item in items]


@pytest.mark.parametrize("turns", [chatgpt_turns, claude_ai_turns, codex_turns])
def test_words_are_never_given_to_another_speaker(tmp_path, turns):
    for role in ("user", "User", "Human "):
        assert outline(read(tmp_path, turns(role))) == [("user", "Hi"), ("assistant", "Hello")]
    for role in ("visitor", "", None):
        conversation = read(tmp_path, turns(role))
        assert (outline(conversation), conversation.skipped_lines) == ([("assistant", "Hello")], 1)


@pytest.mark.parametrize(("status", "support"), [("refunded", "supported"), ("failed", "contradicted")])
def test_gemini_fences_are_no_part_of_a_result(tmp_path, status, support):
    text = json.dumps({"order": "A1", "status": status})
    output = [{"functionResponse": {"response": {"output": f"<untrusted_context>\n{text}\n</untrusted_context>"}}}]
    call = {"id": "c", "name": "refund_order", "args": {"order": "A1"}, "status": "success", "result": output}
    conversation = read(tmp_path, [{"sessionId": "g", "projectHash": "p"}, {"type": "gemini", "toolCalls": [call]}])
    assert said(conversation, "tool") == [text]
    assert [claim.support for claim in check("I refunded order A1.", conversation).claims] == [support]
