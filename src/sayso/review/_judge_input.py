"""A draft's evidence as text for a judge."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sayso.messages import to_json
from sayso.review._results import Draft

_PASSAGE_CHARS = 1500
_WORD = re.compile(r"\w{3,}")


def evidence_texts(draft: Draft) -> list[str]:
    """The sources, the system prompt, and each tool call with its result. The assistant's narration is left out."""
    texts = [source.text for source in draft.sources or ()]
    calls = {}
    for message in draft.messages or ():
        calls.update({call.id: f"{call.name} {to_json(dict(call.arguments))}" for call in message.tool_calls})
        if message.role == "tool":
            call = calls.get(message.tool_call_id or "", message.name or "unknown")
            texts.append(f"Tool call: {call}\n{'Error' if message.is_error else 'Result'}: {message.content}")
        elif message.role in ("system", "user") and not message.kind and message.content != draft.question:
            texts.append(f"The {'user' if message.role == 'user' else 'system prompt'} said: {message.content}")
    return [text for text in texts if text.strip()]


def fit(texts: Sequence[str], about: str, budget: int) -> tuple[list[str], bool]:
    """The texts, if they fit in `budget` bytes of JSON, or else the passages that share most words with `about`.

    Returns:
        The passages in their original order, and whether they are everything.
    """
    if sum(map(size, texts)) <= budget:
        return list(texts), True
    passages = [text[at : at + _PASSAGE_CHARS] for text in texts for at in range(0, len(text), _PASSAGE_CHARS)]
    words = set(_WORD.findall(about.lower()))
    shared = [len(words.intersection(_WORD.findall(passage.lower()))) for passage in passages]
    kept = []
    for index in sorted(range(len(passages)), key=lambda index: (-shared[index], -index)):
        if (cost := size(passages[index])) <= budget:
            budget -= cost
            kept.append(index)
    return [passages[index] for index in sorted(kept)], False


def size(value: object) -> int:
    return len(to_json(value).encode(errors="replace")) + 2
