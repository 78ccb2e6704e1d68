"""Find the user's turns and the answers in a prompt, and take out what sayso's own wrappers added to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sayso.messages import Message

_REPAIR = "This is an automatic check, not a message from the user"
_REWRITE = "You correct a draft answer. The input is one JSON object."
_NOTES = ("sayso-corrections", "recovery_anchor")


def is_answer(message: Message) -> bool:
    return message.role == "assistant" and not message.tool_calls


def is_rewrite(prompt: Sequence[Message]) -> bool:
    return any(_REWRITE in message.content[:200] for message in prompt[:1])


def last_turn(messages: Sequence[Message]) -> int:
    """The place of the user's latest message, or 0."""
    return next((at for at in reversed(range(len(messages))) if messages[at].role == "user"), 0)


def without_asides(messages: Sequence[Message]) -> list[Message]:
    """Leave out recalled corrections, anchors, and each rejected draft with its repair instruction.

    They quote claims, and would then vouch for them.
    """
    kept: list[Message] = []
    for message in messages:
        text = message.content
        if message.role not in ("user", "system"):
            kept.append(message)
        elif text.startswith(_REPAIR):
            kept = kept[:-1] if kept and is_answer(kept[-1]) else kept
        elif (words := _without_notes(text)) == text:
            kept.append(message)
        elif words:
            kept.append(replace(message, content=words))
    return kept


def _without_notes(text: str) -> str:
    for tag in _NOTES:
        before, _, rest = text.partition(f"<{tag}>\n")
        if f"</{tag}>" in rest:
            text = (before + rest.partition(f"</{tag}>")[2]).strip()
    return text
