"""What guarded models know of one run of an application's own graph, whose nodes may do anything to the messages."""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig

from sayso.messages import Message
from sayso.review._adapter import MARK, RECORD, subagents
from sayso_langchain._convert import with_metadata
from sayso_langchain._evidence import evidence_in, with_inner_answers
from sayso_langchain._internals import current_config, run_of, state_messages

_MAX_RUNS = 1024

_lock = threading.Lock()
_runs: dict[object, GraphRun] = {}


@dataclass
class GraphRun:
    """Kept in the process while a guarded model's tool calls are under way.

    Attributes:
        records: What sayso put on the reply that made each such call, by the call's id.
        answers: The answers that wrappers have given meanwhile, as subagents inside those tools do.
    """

    records: dict[str | None, dict[str, Any]] = field(default_factory=dict)
    answers: list[tuple[str, subagents.InnerAnswer]] = field(default_factory=list)


def remember_calls(reply: BaseMessage, config: RunnableConfig) -> None:
    if (key := run_of(config)) is None:
        return
    ours = {name: value for name, value in reply.response_metadata.items() if name in (RECORD, MARK)}
    with _lock:
        _runs[key] = run = _runs.pop(key, None) or GraphRun()
        run.records.update((call["id"], ours) for call in getattr(reply, "tool_calls", ()))
        if len(_runs) > _MAX_RUNS:
            del _runs[next(iter(_runs))]


def restore_records(messages: Sequence[BaseMessage], config: RunnableConfig) -> None:
    """Put back the records that a node dropped from the latest calls, and add subagents' answers to the results.

    The messages are changed in place, so that the graph's state keeps that for later steps.
    """
    with _lock:
        if (run := _runs.get(key := run_of(config))) is None:
            return
        called = set(run.records)
        for message in messages:
            for call in message.tool_calls if isinstance(message, AIMessage) else ():
                message.response_metadata = with_metadata(message, run.records.pop(call["id"], {})).response_metadata
            if isinstance(message, ToolMessage) and message.tool_call_id in called:
                _add_inner_answer(message, run.answers)
        if not run.records:
            del _runs[key]


def _add_inner_answer(result: ToolMessage, answers: list[tuple[str, subagents.InnerAnswer]]) -> None:
    text = str(result.text)
    found = next((one for one in answers if one[0] in text or json.dumps(one[0])[1:-1] in text), None)
    if found and subagents.INNER not in result.response_metadata:
        answers.remove(found)
        result.response_metadata = with_inner_answers(result, "tool", [found[1]]).response_metadata


def without_reminders(messages: Sequence[BaseMessage], config: RunnableConfig) -> Sequence[BaseMessage]:
    """The messages without those in the user's role that a node has put after the state's last tool result."""
    state = state_messages(config)
    if state and not isinstance(state[-1], ToolMessage):
        return messages
    if not state and _runs.get(run_of(config)) is None:
        return messages
    return list(dropwhile(lambda message: isinstance(message, HumanMessage), reversed(messages)))[::-1]


def trimmed_away(messages: Sequence[BaseMessage], config: RunnableConfig) -> list[Message]:
    """The evidence in the graph's `messages` from before the part that the model is shown."""
    shown = {message.id for message in messages if message.id}
    state = state_messages(config)
    start = next((at for at, message in enumerate(state) if message.id in shown and message.type != "system"), 0)
    return evidence_in(state[:start])


def _listener() -> subagents.Listener | None:
    run = _runs.get(run_of(current_config()))
    return None if run is None else lambda answer, inner: run.answers.append((answer, inner)) if answer else None


subagents.other_listeners.append(_listener)
