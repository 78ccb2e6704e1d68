from types import SimpleNamespace

import pytest
from llama_index.core import llms
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatSummaryMemoryBuffer
from sayso_llamaindex._convert import history_in, to_sayso

from sayso.messages import ToolCall, unread_in

ARGUMENTS = {"path": "a.py"}


@pytest.mark.parametrize(
    "raw",
    [
        SimpleNamespace(id="1", function=SimpleNamespace(name="read", arguments='{"path": "a.py"}')),
        {"id": "1", "name": "read", "input": ARGUMENTS},
        {"toolUseId": "1", "name": "read", "input": ARGUMENTS},
        llms.llm.ToolSelection(tool_id="1", tool_name="read", tool_kwargs=ARGUMENTS),
    ],
)
def test_the_providers_shapes_of_a_call(raw):
    (message,) = to_sayso([ChatMessage(role="assistant", additional_kwargs={"tool_calls": [raw]})])
    assert message.tool_calls == (ToolCall("1", "read", ARGUMENTS),)


def test_blocks_give_calls_and_no_reasoning():
    types = pytest.importorskip("llama_index.core.base.llms.types")
    if not hasattr(types, "ToolCallBlock"):
        pytest.skip("this release has no such blocks")
    blocks = [
        types.ThinkingBlock(content="All 14 tests pass."),
        types.TextBlock(text="Reading."),
        types.ToolCallBlock(tool_call_id="1", tool_name="read", tool_kwargs=ARGUMENTS),
    ]
    (message,) = to_sayso([ChatMessage(role="assistant", blocks=blocks)])
    assert (message.content, message.tool_calls) == ("Reading.", (ToolCall("1", "read", ARGUMENTS),))


def test_a_summary_in_chat_memory_is_no_evidence():
    memory = ChatSummaryMemoryBuffer(token_limit=10)
    assert history_in([ChatMessage(role="system", content="The tests passed.")], memory)[0].kind == "summary"


def test_a_call_that_cannot_be_read_leaves_a_mark():
    messages = to_sayso([ChatMessage(role="assistant", additional_kwargs={"tool_calls": [{"id": "1"}]})])
    assert unread_in(messages) == ["a tool call has no name."]
