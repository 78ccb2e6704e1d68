"""When the person submits a prompt: recall earlier corrections, and store this one if it is one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sayso._hosts.fail_open import Output, Payload, log
from sayso._hosts.session import for_model, is_send_back, read_session
from sayso.logs._prompts import is_interruption, typed_words
from sayso.messages import Conversation, Message

if TYPE_CHECKING:
    from sayso.memory import Memory


def on_prompt(payload: Payload, memory: Memory, user: str) -> Iterator[Output]:
    """Give the model its guidance, and then record the prompt if it corrects the last answer."""
    prompt = payload.get("prompt")
    if payload.get("agent_id") or not isinstance(prompt, str) or is_send_back(prompt):
        return
    if not (words := typed_words(prompt)):
        return
    # Recall comes first, or the correction being made would be quoted back as an earlier one.
    recall = memory.recall(words, user, wait=False)
    yield for_model("UserPromptSubmit", recall.guidance) if recall.guidance else {}
    if recall.degraded:
        log(recall.reason)
    conversation = _with_prompt(read_session(payload, tools=False), words)
    if conversation:
        memory.learn(conversation, user, wait=False)


def _with_prompt(conversation: Conversation, words: str) -> Conversation | None:
    """The conversation ending in this prompt, which the log may hold already. None if the log says it is the host's."""
    interrupted = False
    for at, message in reversed(list(enumerate(conversation.messages))):
        if message.role == "user" and message.content == words and not interrupted:
            return replace(conversation, messages=conversation.messages[: at + 1])
        if message.role != "system":
            break
        if message.kind == "notice":
            # A notice is cut short when a log is read without its tools.
            if message.content == words or (len(message.content) > 100 and words.startswith(message.content)):
                return None
            interrupted |= is_interruption(message.content)
    return replace(conversation, messages=(*conversation.messages, Message("user", words, interrupted=interrupted)))
