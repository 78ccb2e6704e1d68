"""After the host has summarised the conversation: restate what it set out to do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sayso._hosts.fail_open import Output, Payload
from sayso._hosts.session import MAX_OUTPUT_CHARS, for_model, read_session
from sayso.anchor import recovery_anchor


def on_compact(payload: Payload) -> Iterator[Output]:
    """Give the model the anchor. The hosts' own compaction events cannot add context, but `SessionStart` follows."""
    if payload.get("source") != "compact":
        return
    anchor = recovery_anchor(read_session(payload, tools=False))
    while len(anchor.to_prompt()) > MAX_OUTPUT_CHARS and (anchor.goals or anchor.constraints):
        if len(anchor.constraints) > len(anchor.goals):
            anchor = replace(anchor, constraints=anchor.constraints[1:])
        else:
            anchor = replace(anchor, goals=anchor.goals[:-1], omitted=anchor.omitted + 1)
    yield for_model("SessionStart", anchor.to_prompt())
