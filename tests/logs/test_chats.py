"""OpenAI messages, and histories that the real frameworks serialise."""

import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, messages_to_dict
from llama_index.core.base.llms.types import TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import SimpleChatStore

from sayso import read_log
from tests.logs.samples import CALL, ONE_OF_EACH, jsonl, outline, read, said, write

CHAT = ONE_OF_EACH["openai"]
EXPECTED = [("user", "Refund 7"), ("assistant", "On it.", "refund"), ("tool", "denied"), ("assistant", "It failed.")]


def load(tmp_path, value):
    path = tmp_path / "history.json"
    path.write_text(value if isinstance(value, str) else json.dumps(value, indent=2), encoding="utf-8")
    return list(read_log(path))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (json.dumps(CHAT), 1),
        (json.dumps({"model": "m", "messages": CHAT}, indent=2), 1),
        (jsonl(CHAT), 1),
        (jsonl([{"messages": CHAT}] * 2), 2),
        (jsonl([CHAT] * 2), 2),
        (json.dumps([CHAT] * 2, indent=1), 2),
        (json.dumps([{"messages": CHAT}] * 2), 2),
        (jsonl([{"request": {"messages": CHAT[:3]}, "response": {"choices": [{"message": CHAT[3]}]}}]), 1),
    ],
)
def test_openai_layouts(tmp_path, text, count):
    conversations = load(tmp_path, text)
    assert [[m.role for m in c.messages] for c in conversations] == [["user", "assistant", "tool", "assistant"]] * count
    assert {(c.format, c.skipped_lines, c.messages[2].name) for c in conversations} == {("openai", 0, "run")}


def test_messages_of_a_document_have_their_own_lines(tmp_path):
    (conversation,) = load(tmp_path, {"messages": [{"role": "user", "content": "a"}, CHAT[3]]})
    assert [m.line for m in conversation.messages] == [3, 7]


def test_responses_api_items(tmp_path):
    call = {"type": "function_call", "call_id": "c1", **CALL["function"]}
    output = {"type": "function_call_output", "call_id": "c1", "output": "ok"}
    assert outline(read(tmp_path, [CHAT[0], call, output, CHAT[3]])) == outline(read(tmp_path, CHAT))


def test_a_scaffolds_output_is_a_tool_result(tmp_path):
    texts = [
        "Fix it",
        "```bash\nmake\n```",
        "<returncode>2</returncode>",
        "```bash\ngit diff\n```",
        "diff",
        "Done",
        "No",
    ]
    log = [{"role": "assistant" if index % 2 else "user", "content": text} for index, text in enumerate(texts)]
    conversation = read(tmp_path, log)
    assert said(conversation) == ["Fix it", "No"]
    assert conversation.messages[1].tool_calls[0].arguments == {"command": "make"}
    assert [m.is_error for m in conversation.messages if m.role == "tool"] == [True, None]


@pytest.mark.parametrize(
    ("answer", "turn"), [("```bash\nmake\n```", "That fails"), ("Done", "Observation: it is slow")]
)
def test_a_reply_to_an_ordinary_answer_stays_a_turn(tmp_path, answer, turn):
    assert said(read(tmp_path, [{"role": "assistant", "content": answer}, {"role": "user", "content": turn}])) == [turn]


@pytest.mark.parametrize(
    "dump",
    [
        dumpd,
        messages_to_dict,
        lambda messages: [message.model_dump() for message in messages],
        lambda messages: dumpd({"messages": messages}),
        lambda messages: {"values": {"messages": [message.model_dump() for message in messages]}},
        lambda messages: jsonl(messages_to_dict(messages)),
    ],
)
def test_langchain(tmp_path, dump):
    history = [
        SystemMessage("Be brief"),
        HumanMessage("So far", additional_kwargs={"lc_source": "summarization"}),
        HumanMessage([{"type": "text", "text": "Refund 7"}]),
        AIMessage("On it.", tool_calls=[{"id": "c", "name": "refund", "args": {"order": 7}}]),
        ToolMessage("denied", tool_call_id="c", status="error"),
        AIMessage("It failed."),
    ]
    (conversation,) = load(tmp_path, dump(history))
    assert outline(conversation) == [("system", "Be brief"), ("summary", "So far"), *EXPECTED]
    assert (conversation.format, conversation.messages[4].is_error) == ("langchain", True)
    assert conversation.messages[3].tool_calls[0].arguments == {"order": 7}


def llamaindex_history():
    call = ToolCallBlock(tool_call_id="c", tool_name="refund", tool_kwargs={"order": 7})
    return [
        ChatMessage(role="user", content="Refund 7"),
        ChatMessage(role="assistant", blocks=[ThinkingBlock(content="hm"), TextBlock(text="On it."), call]),
        ChatMessage(role="tool", content="denied", additional_kwargs={"tool_call_id": "c"}),
        ChatMessage(role="assistant", content="It failed."),
    ]


def test_llamaindex_messages(tmp_path):
    (conversation,) = load(tmp_path, [message.model_dump(mode="json") for message in llamaindex_history()])
    assert (conversation.format, outline(conversation)) == ("llamaindex", EXPECTED)
    assert conversation.messages[2].name == "refund"


def test_llamaindex_chat_store(tmp_path):
    store = SimpleChatStore()
    for key in ("first", "second"):
        store.set_messages(key, llamaindex_history())
    # The store's own serialiser fails on some versions of pydantic. This writes the same shape.
    conversations = load(tmp_path, store.model_dump_json(serialize_as_any=True))
    assert [(c.id, outline(c)) for c in conversations] == [("first", EXPECTED), ("second", EXPECTED)]


def test_a_bad_message_is_counted(tmp_path):
    path = write(tmp_path / "a.jsonl", [{"messages": [CHAT[0], 7, {"role": "narrator", "content": "x"}, CHAT[3]]}])
    assert [(len(c.messages), c.skipped_lines) for c in read_log(path)] == [(2, 2)]
