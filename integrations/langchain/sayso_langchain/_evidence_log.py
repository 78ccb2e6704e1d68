"""The evidence of messages that have left a thread's history, as it is kept in the state.

A checkpoint writes a value again whenever it changes. So new entries go into a small value, which is now and then
folded into a large one.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sayso._packing import pack, unpack
from sayso.messages import Message, to_json
from sayso.messages._rows import as_row

# One deleted message: its `rows`, and `after`, the id of the last message before it that is still in the history.
Entry = dict[str, Any]

MIN_CHARS, MAX_CHARS = 60_000, 1_000_000
_FOLD_CHARS = 1200
_SHORT_RESULT = 400
# The anchor is made from the first requests.
_KEPT_REQUESTS = 3


@dataclass
class EvidenceLog:
    """Entries, oldest first.

    Attributes:
        limit: The most characters to keep. It grows to three times the most that was deleted at once.
        cut: Whether anything was shortened or lost.
    """

    entries: list[Entry] = field(default_factory=list)
    limit: int = MIN_CHARS
    cut: bool = False

    @classmethod
    def of(cls, packed: str | None) -> EvidenceLog:
        return cls(**unpack(packed)) if packed else cls()

    def pack(self) -> str:
        return pack(vars(self))

    def add(self, message_id: str | None, parts: Iterable[Message], after: str | None) -> None:
        rows = []
        for part in parts:
            if part.tool_calls:
                rows.append(as_row(replace(part, content="")))
            elif part.role != "assistant" and part.kind is None:
                rows.append(as_row(part))
        # A trimmer that keeps the first message lets later ones leave before it.
        at = next((at for at, entry in enumerate(self.entries) if entry["after"] == message_id), len(self.entries))
        self.entries[at:at] = [{"after": after, "rows": rows}] if rows else []

    def fold_in(self, newer: EvidenceLog) -> None:
        self.limit = min(MAX_CHARS, max(self.limit, 3 * len(to_json(newer.entries))))
        self.entries += newer.entries
        self.cut |= newer.cut
        self.fit(self.limit)

    def fit(self, limit: int) -> None:
        """From the oldest on, shorten long results to their two ends, and then drop entries."""
        excess = len(to_json(self.entries)) - limit
        if excess <= 0:
            return
        self.cut = True
        for row in (row for entry in self.entries[: len(self.entries) // 2] for row in entry["rows"]):
            if excess > 0 and row["role"] == "tool" and len(text := row["content"]) > 2 * _SHORT_RESULT:
                row["content"] = f"{text[:_SHORT_RESULT]}\n[truncated]\n{text[-_SHORT_RESULT // 2 :]}"
                excess -= len(text) - len(row["content"])
        kept, requests = [], 0
        for entry in self.entries:
            is_request = entry["rows"][0]["role"] == "user"
            requests += is_request
            if excess <= 0 or (is_request and requests <= _KEPT_REQUESTS):
                kept.append(entry)
            else:
                excess -= len(to_json(entry))
        self.entries = kept


def is_due_to_fold(recent: str, older: str) -> bool:
    return len(recent) > max(_FOLD_CHARS, len(older) // 16)


def from_ledger(ledger: Sequence[dict[str, Any]], live: Collection[str | None]) -> list[Entry]:
    """Version 1 of the state has a copy of every message, under `sayso_ledger`. It is read, and never added to."""
    entries, after = [], None
    for copied in ledger:
        if copied["id"] in live:
            after = copied["id"]
        else:
            entries.append({"after": after, "rows": copied["messages"]})
    return entries
