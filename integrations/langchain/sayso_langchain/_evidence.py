"""Messages as evidence, with what sayso recorded on them: hidden drafts' hosted calls, and the work inside a tool."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage, messages_from_dict

from sayso._packing import pack, unpack
from sayso.messages import Message
from sayso.review._adapter import RECORD, HiddenText, Report, subagents
from sayso_langchain._convert import provider_tools, to_sayso, with_metadata
from sayso_langchain._internals import SOURCE
from sayso_langchain._replay import HIDDEN


def evidence_in(messages: Iterable[BaseMessage]) -> list[Message]:
    found: list[Message] = []
    for message in messages:
        metadata = message.response_metadata
        if RECORD in metadata:
            # `MessageReplay` reports a record that cannot be read.
            with suppress(ValueError, TypeError, KeyError):
                found += evidence_in(messages_from_dict(HiddenText.unpack(metadata[RECORD]).before))
        if HIDDEN in metadata:
            found += provider_tools(message)
        elif subagents.INNER in metadata:
            result, *rest = to_sayso([message])
            found += [*subagents.with_inner(result, _inner_of(message)), *rest]
        else:
            found += to_sayso([message])
    return found


def subagent_verdicts(messages: Sequence[BaseMessage]) -> list[Report]:
    """The verdicts of the subagents that ran since the user last spoke."""
    since = takewhile(
        lambda one: not isinstance(one, HumanMessage) or SOURCE in one.additional_kwargs, reversed(messages)
    )
    results = [message for message in since if subagents.INNER in message.response_metadata][::-1]
    return [verdict for result in results for verdict in subagents.verdicts_of(result.name, _inner_of(result))]


def with_inner_answers(result: Any, name: str, answers: list[subagents.InnerAnswer]) -> Any:
    """A tool's message, or its command, with the answers that were given inside it."""
    if not answers:
        return result
    if isinstance(result, ToolMessage):
        record = pack({"heard": answers, "chars": len(str(result.content))})
        return with_metadata(result.model_copy(update={"name": result.name or name}), {subagents.INNER: record})
    update = getattr(result, "update", None)
    if isinstance(update, dict) and isinstance(listed := update.get("messages"), list) and listed:
        return replace(
            result, update={**update, "messages": [*listed[:-1], with_inner_answers(listed[-1], name, answers)]}
        )
    return result


def without_redacted_work(message: BaseMessage) -> BaseMessage:
    """Drop a tool's inner answers if middleware has redacted its result, since they may hold the same text."""
    metadata = message.response_metadata
    if subagents.INNER not in metadata or unpack(metadata[subagents.INNER])["chars"] == len(str(message.content)):
        return message
    return message.model_copy(update={"response_metadata": {}})


def _inner_of(message: BaseMessage) -> list[subagents.InnerAnswer]:
    answers: list[subagents.InnerAnswer] = unpack(message.response_metadata[subagents.INNER])["heard"]
    return answers
