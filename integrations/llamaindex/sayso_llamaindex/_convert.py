"""Between LlamaIndex's messages and nodes, and sayso's."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from llama_index.core.agent.workflow import ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatSummaryMemoryBuffer
from llama_index.core.schema import MetadataMode, NodeWithScore
from llama_index.core.tools import ToolOutput

from sayso.memory.guidance import CLOSE, OPEN
from sayso.messages import Message, Role, Source, ToolCall, has_media, parse_arguments
from sayso.review.recollect import CORRECTION
from sayso_llamaindex._internals import (
    ACTION,
    ANSWER,
    ARGUMENTS,
    OBSERVATION,
    REASON,
    THOUGHT,
    handoff_reason,
    is_sub_answer,
)

_ROLES: dict[str, Role] = {
    "user": "user",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
_MAX_LITERAL_CHARS = 200_000


def to_neutral(messages: Iterable[ChatMessage]) -> list[Message]:
    converted: list[Message] = []
    for message in messages:
        role, text = _ROLES.get(message.role.value, "assistant"), message.content or ""
        if text.startswith(OBSERVATION) and converted and converted[-1].tool_calls and role != "assistant":
            converted.append(
                Message("tool", text.removeprefix(OBSERVATION), tool_call_id=converted[-1].tool_calls[0].id)
            )
        elif role == "tool":
            extra, media = message.additional_kwargs, _has_media(message)
            converted.append(Message(role, text, (), extra.get("tool_call_id"), extra.get("name"), has_media=media))
        elif role != "assistant":
            converted.append(Message(role, without_guidance(text), has_media=_has_media(message)))
        elif text.startswith(THOUGHT):
            converted += _react_steps(text, len(converted))
        else:
            converted.append(Message(role, text, tool_calls(message)))
    return _without_handoff_reasons(converted)


def _has_media(holder: ChatMessage | ToolOutput) -> bool:
    return has_media([{"type": block.block_type} for block in holder.blocks])


def history_in(messages: Iterable[ChatMessage], memory: object) -> list[Message]:
    """The messages of a chat memory. In one that summarises, a system message is a model's words."""
    converted = to_neutral(messages)
    if not isinstance(memory, ChatSummaryMemoryBuffer):
        return converted
    return [replace(message, kind="summary") if message.role == "system" else message for message in converted]


def tool_calls(message: ChatMessage) -> tuple[ToolCall, ...]:
    """The calls in a reply: blocks in newer releases, and each provider's own objects in older ones."""
    blocks = [block for block in message.blocks if str(block.block_type) == "tool_call"]
    calls = []
    for raw in blocks or message.additional_kwargs.get("tool_calls") or ():
        body = _field(raw, "function") or raw
        arguments = parse_arguments(_field(body, "tool_kwargs", "arguments", "args", "input"))
        call_id = _field(raw, "tool_call_id", "tool_id", "id", "toolUseId")
        calls.append(ToolCall(str(call_id or ""), str(_field(body, "tool_name", "name") or "tool"), arguments))
    return tuple(calls)


def result_messages(results: Iterable[ToolCallResult]) -> list[Message]:
    """An agent's tool results, each after its call."""
    messages = []
    for result in results:
        output, call = result.tool_output, ToolCall(result.tool_id, result.tool_name, result.tool_kwargs)
        text = output.content
        if has_corrections(result):
            text = "\n\n".join(source.text for source in to_sources(output.raw_output))
        messages.append(Message("assistant", "", (call,)))
        messages.append(
            Message("tool", text, (), call.id, call.name, output.is_error or None, has_media=_has_media(output))
        )
    return _without_handoff_reasons(messages)


def has_corrections(result: ToolCallResult) -> bool:
    raw = result.tool_output.raw_output
    return isinstance(raw, list) and any(map(is_correction, raw))


def to_sources(nodes: Iterable[NodeWithScore]) -> list[Source]:
    """Nodes as the model was shown them. A correction is no evidence, nor a model's answer beside what it read."""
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
    before, found, rest = text.partition(OPEN.partition("\n")[0])
    return before + rest.partition(CLOSE)[2] if found else text


def _without_handoff_reasons(messages: list[Message]) -> list[Message]:
    """A handoff's result repeats the reason that the model gave, which would then vouch for the next agent's answer."""
    reasons: dict[str | None, str] = {}
    for index, message in enumerate(messages):
        for call in message.tool_calls:
            reasons[call.id] = handoff_reason(call.name, call.arguments)
        if any(reasons[call.id] for call in message.tool_calls):
            calls = [
                replace(call, arguments={**call.arguments, REASON: ""}) if reasons[call.id] else call
                for call in message.tool_calls
            ]
            messages[index] = replace(message, tool_calls=tuple(calls))
        elif message.role == "tool" and (reason := reasons.get(message.tool_call_id)):
            before, _, after = message.content.rpartition(reason)
            messages[index] = replace(message, content=before + after)
    return messages


def _field(holder: object, *names: str) -> Any:
    values = (holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None) for name in names)
    return next((value for value in values if value), None)


def _react_steps(text: str, position: int) -> list[Message]:
    """A ReAct agent stores a whole turn, with its calls and their results, as the text of one reply."""
    steps: list[Message] = []
    for step in text.split(f"\n{THOUGHT}"):
        asked, observed, result = step.partition(f"\n{OBSERVATION}")
        name, has_input, arguments = asked.partition(f"\n{ACTION}")[2].partition(f"\n{ARGUMENTS}")
        if has_input:
            call = ToolCall(f"step-{position + len(steps)}", name.strip(), _literal(arguments))
            steps.append(Message("assistant", "", (call,)))
            steps += [Message("tool", result, tool_call_id=call.id)] if observed else []
        elif f"\n{ANSWER}" in step:
            # Whatever follows is the model's own text, even if it looks like a tool's.
            return [*steps, Message("assistant", text[text.index(step) :].partition(f"\n{ANSWER}")[2].strip())]
    return steps or [Message("assistant", text)]


def _literal(arguments: str) -> Mapping[str, Any]:
    try:
        return parse_arguments(ast.literal_eval(arguments[:_MAX_LITERAL_CHARS].strip()))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return parse_arguments(arguments)
