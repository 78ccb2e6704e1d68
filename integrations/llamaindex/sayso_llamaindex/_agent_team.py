"""What a guarded agent or engine did inside one of an agent's tools, as evidence in this turn and in later ones."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from llama_index.core.agent.workflow import ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import ToolOutput

from sayso._packing import pack, unpack
from sayso.messages import Message, as_messages
from sayso.messages._rows import shortened
from sayso.review._adapter import Report, subagents
from sayso_llamaindex._convert import history_in, result_messages

# `Memory` counts what is kept on a message towards its token limit.
_STORED_CHARS = 2_000
_KEY_CHARS = 200

# The beginning of a tool's result, and the answers that were given inside that tool.
ToolAnswers = tuple[str, list[subagents.InnerAnswer]]


def with_inner_answers(output: ToolOutput, answers: list[subagents.InnerAnswer]) -> ToolOutput:
    """A tool's output, which takes the answers along to the step that reads it."""
    if not answers:
        return output
    return output.model_copy(update={"raw_input": {**output.raw_input, subagents.INNER: pack(answers)}})


def subagent_verdicts(results: Sequence[ToolCallResult]) -> list[Report]:
    return [verdict for result in results for verdict in subagents.verdicts_of(result.tool_name, _answers_in(result))]


def work_of(results: Sequence[ToolCallResult]) -> list[Message]:
    """Each call of this turn, the work that was done inside it, and its result."""
    return _joined(result_messages(results), _entries(results))


def to_store(results: Sequence[ToolCallResult], hosted: list[dict[str, Any]]) -> str:
    """What chat memory would forget, if anything: inner calls and disputes, and the calls that the provider ran."""
    entries = [(key, list(map(_compact, answers))) for key, answers in _entries(results)]
    if hosted or any(one["rows"] or one["disputed"] for _, answers in entries for one in answers):
        return pack([entries, [shortened(row, _STORED_CHARS) for row in hosted]])
    return ""


def stored_history(stored: Sequence[ChatMessage], memory: BaseMemory) -> list[Message]:
    """The messages of a chat memory, with what `to_store` kept."""
    messages: list[Message] = []
    start = 0
    for end, message in enumerate(stored, 1):
        if packed := message.additional_kwargs.get(subagents.INNER):
            part, start = history_in(stored[start:end], memory), end
            with suppress(ValueError):
                entries, hosted = unpack(packed)
                part = _joined([*part[:-1], *as_messages(hosted), *part[-1:]], entries)
            messages += part
    return [*messages, *history_in(stored[start:], memory)]


def _answers_in(result: ToolCallResult) -> list[subagents.InnerAnswer]:
    # `raw_input` can be the model's own arguments, which must not pass for such answers.
    packed = None if subagents.INNER in result.tool_kwargs else result.tool_output.raw_input.get(subagents.INNER)
    answers: list[subagents.InnerAnswer] = unpack(packed) if packed else []
    return answers


def _entries(results: Sequence[ToolCallResult]) -> list[ToolAnswers]:
    return [(_key(result_messages([result])[-1]), answers) for result in results if (answers := _answers_in(result))]


def _joined(messages: list[Message], entries: list[ToolAnswers]) -> list[Message]:
    """Results are found by their text, and from the end: a ReAct agent stores no ids, and some providers repeat one."""
    for at in reversed(range(len(messages) if entries else 0)):
        keys = [key for key, _ in reversed(entries)]
        if messages[at].role == "tool" and (key := _key(messages[at])) in keys:
            messages[at : at + 1] = subagents.with_inner(messages[at], entries.pop(-1 - keys.index(key))[1])
    return messages


def _key(result: Message) -> str:
    return result.content.strip()[:_KEY_CHARS]


def _compact(inner: subagents.InnerAnswer) -> subagents.InnerAnswer:
    """Without the nodes that were retrieved, which count only in their own turn."""
    rows = [row for row in inner["rows"] if (row.get("tool_calls") or [row])[0].get("name") != subagents.RETRIEVAL]
    return {"rows": [shortened(row, _STORED_CHARS) for row in rows], "disputed": inner["disputed"]}
