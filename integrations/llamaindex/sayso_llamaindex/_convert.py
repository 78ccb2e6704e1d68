"""Between LlamaIndex's messages and nodes, and sayso's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from llama_index.core.agent.workflow import ToolCallResult
from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.memory import ChatSummaryMemoryBuffer
from llama_index.core.schema import MetadataMode, NodeWithScore
from llama_index.core.tools import ToolOutput

from sayso.memory._recall.guidance import CLOSE, OPEN
from sayso.messages import Message, Source, ToolCall, read_or_mark, tool_message, unshown
from sayso.messages._handoffs import without_handoff_reasons
from sayso.messages._react import with_react_steps
from sayso.review._adapter import CORRECTION
from sayso_llamaindex._internals import is_sub_answer

_GUIDANCE = OPEN.partition("\n")[0]


def to_sayso(messages: Iterable[ChatMessage]) -> list[Message]:
    converted = [
        replace(part, content=without_guidance(part.content))
        if part.role in ("user", "system") and _GUIDANCE in part.content
        else part
        for part in with_react_steps(part for message in messages for part in read_or_mark(message))
    ]
    return without_handoff_reasons(converted)


def history_in(messages: Iterable[ChatMessage], memory: object) -> list[Message]:
    """The messages of a chat memory. In one that summarises, a system message is a model's words."""
    converted = to_sayso(messages)
    if not isinstance(memory, ChatSummaryMemoryBuffer):
        return converted
    return [replace(message, kind="summary") if message.role == "system" else message for message in converted]


def provider_tools(reply: object) -> list[Message]:
    """Searches, code runs and MCP calls on the provider's side. LlamaIndex keeps them out of the reply's message.

    The reply is a `ChatResponse` or an `AgentOutput`, whose `raw` is the provider's response or a stream's last event.
    """
    raw = getattr(reply, "raw", None)
    raw = _field(raw, "response") or raw
    if _field(raw, "type") == "message_delta":
        # LlamaIndex keeps only the last event of Claude's stream, which shows no more than that tools ran.
        used = _field(_field(raw, "usage"), "server_tool_use")
        searched = unshown("web_search") if _field(used, "web_search_requests", "web_fetch_requests") else []
        ran = unshown("code_execution") if _field(_field(raw, "delta"), "container") else []
        return [*searched, *ran]
    if _field(raw, "object", "type") not in ("response", "message") and not _field(raw, "grounding_metadata"):
        return []
    parts = read_or_mark(raw)
    answered = {part.tool_call_id for part in parts if part.role == "tool"}
    return [part for part in parts if part.role != "assistant" or any(call.id in answered for call in part.tool_calls)]


def result_messages(results: Iterable[ToolCallResult]) -> list[Message]:
    messages = []
    for result in results:
        output, call = result.tool_output, ToolCall(result.tool_id, result.tool_name, result.tool_kwargs)
        content: object = output.blocks or ""
        if has_corrections(result):
            content = "\n\n".join(source.text for source in to_sources(output.raw_output))
        elif len(output.blocks) == 1 and isinstance(output.blocks[0], TextBlock):
            text = output.blocks[0].text
            is_printed = text.startswith("meta=") and hasattr(output.raw_output, "isError")
            content = output.raw_output if is_printed else text
        answer = tool_message(content, call.id, call.name, has_failed(output) or None)
        messages += [Message("assistant", "", (call,)), answer]
    return without_handoff_reasons(messages)


def has_failed(output: ToolOutput) -> bool:
    """LlamaIndex does not count an MCP server's `isError` as an error."""
    return output.is_error or getattr(output.raw_output, "isError", None) is True


def has_corrections(result: ToolCallResult) -> bool:
    raw = result.tool_output.raw_output
    return isinstance(raw, list) and any(map(is_correction, raw))


def to_sources(nodes: Iterable[NodeWithScore]) -> list[Source]:
    """Nodes as the model was shown them. Corrections are left out, and so are sub-answers if there are other nodes."""
    evidence = [found.node for found in nodes if not is_correction(found)]
    retrieved = [node for node in evidence if not is_sub_answer(node)] or evidence
    return [Source(node.get_content(MetadataMode.LLM), node.node_id) for node in retrieved]


def nodes_behind(outputs: Iterable[ToolOutput]) -> list[NodeWithScore]:
    """The nodes that query engines read, when they ran as tools."""
    return [node for output in outputs for node in getattr(output.raw_output, "source_nodes", None) or ()]


def is_correction(value: object) -> bool:
    return isinstance(value, NodeWithScore) and CORRECTION in value.node.metadata


def without_guidance(text: str) -> str:
    """A prompt without the recalled corrections in it, which would otherwise vouch for what they quote."""
    before, found, rest = text.partition(_GUIDANCE)
    return before + rest.partition(CLOSE)[2] if found else text


def _field(holder: object, *names: str) -> Any:
    values = (holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None) for name in names)
    return next((value for value in values if value), None)
