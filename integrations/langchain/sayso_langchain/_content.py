"""Change a message's content, and leave the rest as the provider wants it back."""

from __future__ import annotations

from typing import Any, TypeGuard, TypeVar

from langchain_core.messages import BaseMessage

M = TypeVar("M", bound=BaseMessage)

_TEXT = ("text", "output_text")
# Claude's thinking as its API and Bedrock give it. OpenAI's `reasoning` is not bound to the prompt, and must stay.
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")


def with_text(message: M, text: str) -> M:
    """A copy with other visible text, in the place of the first. Thinking that followed the old text goes with it."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    blocks = message.content
    at = next((at for at, block in enumerate(blocks) if block and _is_text(block)), len(blocks))
    first = blocks[at] if at < len(blocks) else None
    kept = {key: first[key] for key in ("index", "id") if key in first} if isinstance(first, dict) else {}
    new: list[Any] = [{"type": "text", "text": text, **kept}] if text else []
    rest = [block for block in blocks[at:] if not _is_text(block) and not is_thinking(block)]
    return message.model_copy(update={"content": [*blocks[:at], *new, *rest]})


def without_thinking(message: M) -> M:
    if not has_thinking(message):
        return message
    return message.model_copy(update={"content": [block for block in message.content if not is_thinking(block)]})


def has_thinking(message: BaseMessage) -> bool:
    return not isinstance(message.content, str) and any(map(is_thinking, message.content))


def is_thinking(block: object) -> TypeGuard[dict[str, Any]]:
    """Whether a block is thinking that is signed for one prompt."""
    if not isinstance(block, dict):
        return False
    return block.get("type") in _THINKING or (
        block.get("type") == "reasoning" and "signature" in block.get("extras", ())
    )


def with_metadata(message: M, entries: dict[str, Any]) -> M:
    return message.model_copy(update={"response_metadata": {**message.response_metadata, **entries}})


def _is_text(block: object) -> bool:
    return isinstance(block, str) or (isinstance(block, dict) and block.get("type") in _TEXT)
