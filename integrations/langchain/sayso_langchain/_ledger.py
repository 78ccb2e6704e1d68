"""A copy of a thread's evidence in private state, for when summarisation deletes the messages that held it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage

from sayso.messages import Message, as_messages, to_json
from sayso.review.rows import as_row
from sayso_langchain._convert import to_neutral

Entry = dict[str, Any]

# Marks a tool message whose text was taken out of the history, so that its entry here stands for it.
WITHHELD = "sayso_withheld"

MAX_CHARS = 1_000_000
_KEPT_REQUESTS = 3


def append(ledger: list[Entry] | None, entries: list[Entry]) -> list[Entry]:
    """The state's reducer. Past the limit the oldest entries go, but not the first requests, which the anchor needs."""
    merged = [*(ledger or ()), *entries]
    excess = sum(entry["size"] for entry in merged) - MAX_CHARS
    if excess <= 0:
        return merged
    kept, requests = [], 0
    for entry in merged:
        is_request = entry["messages"][0]["role"] == "user"
        requests += is_request
        if excess <= 0 or (is_request and requests <= _KEPT_REQUESTS):
            kept.append(entry)
        else:
            excess -= entry["size"]
    return kept


def new_entries(ledger: Sequence[Entry], messages: Sequence[BaseMessage]) -> list[Entry]:
    """Entries for the messages that follow the last one recorded."""
    known = {entry["id"] for entry in ledger}
    start = next((index + 1 for index in reversed(range(len(messages))) if messages[index].id in known), 0)
    entries = []
    for message in messages[start:]:
        rows = [as_row(_without_narration(part)) for part in to_neutral([message]) if _is_evidence(part)]
        if rows:
            entries.append({"id": message.id, "messages": rows, "size": len(to_json(rows))})
    return entries


def history(ledger: Sequence[Entry], messages: Sequence[BaseMessage]) -> list[Message]:
    """The live messages, with the deleted ones back in their places."""
    live = [message for message in messages if not message.additional_kwargs.get(WITHHELD)]
    ids = {message.id for message in live}
    known = {entry["id"] for entry in ledger}
    if known <= ids:
        return to_neutral(live)
    before: dict[str | None, list[Entry]] = {}
    gone: list[Entry] = []
    for entry in ledger:
        if entry["id"] not in ids:
            gone.append(entry)
        elif gone:
            before[entry["id"]], gone = gone, []
    newer = next((index + 1 for index in reversed(range(len(live))) if live[index].id in known), 0)
    whole: list[Message] = []
    for message in live[:newer]:
        whole += _restored(before.get(message.id, ()))
        whole += to_neutral([message])
    return [*whole, *_restored(gone), *to_neutral(live[newer:])]


def _restored(entries: Sequence[Entry]) -> list[Message]:
    return as_messages([row for entry in entries for row in entry["messages"]]) if entries else []


def _is_evidence(message: Message) -> bool:
    return bool(message.tool_calls) if message.role == "assistant" else message.kind is None


def _without_narration(message: Message) -> Message:
    return replace(message, content="") if message.role == "assistant" else message
