"""What the ChatGPT and Claude.ai exports share: a list of conversations, each a tree of messages."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sayso.logs._document import END_OF_LIST, LINE
from sayso.logs._formats import Numbered, Skip
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript
from sayso.messages import MALFORMED


def read_export(
    records: Numbered,
    tools: bool,
    skip: Skip,
    messages_of: Callable[[Record], list[Any]],
    add: Callable[[Transcript, Record, int], None],
) -> Iterator[Transcript]:
    """Read each conversation: `messages_of` picks the branch that was shown last, and `add` takes one message."""
    for line, record in records:
        wrapped = record.get("conversations")
        for conversation in wrapped if isinstance(wrapped, list) else [] if record is END_OF_LIST else [record]:
            try:
                id = next(filter(None, map(conversation.get, ("conversation_id", "uuid", "id"))), "")
                messages = messages_of(conversation)
            except MALFORMED:
                skip(line, "not a valid conversation")
                continue
            out = Transcript(tools, id)
            for message in messages:
                try:
                    add(out, message, message.get(LINE, line))
                except MALFORMED:
                    skip(line, "not a valid message")
            yield out


def branch(nodes: Mapping[Any, Record], leaf: object, parent_key: str) -> list[Record]:
    """The nodes from the root to a leaf. Their siblings are edits and regenerations."""
    path: dict[object, Record] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = nodes[leaf].get(parent_key)
    return list(reversed(path.values()))
