"""What the hooks share: the session's log, and the forms in which a host takes text."""

from __future__ import annotations

import os

from sayso._hosts.fail_open import Output, Payload
from sayso.errors import InputError
from sayso.logs import read_file
from sayso.messages import Conversation

# Claude Code puts a longer text into a file, and shows only its start.
MAX_OUTPUT_CHARS = 10_000

# The log readers take any `<NAME-hook>` block for the host's text, so mining passes over a send-back too.
SEND_BACK_TAG = "sayso-hook"


def read_session(payload: Payload, *, tools: bool) -> Conversation:
    """The conversation so far. The host writes its log in the background, so the last turn may be missing."""
    path = payload.get("transcript_path")
    if not isinstance(path, str) or not path:
        raise InputError("the host named no transcript.")
    path = os.path.expanduser(path)
    conversations = list(read_file(path, tools=tools))
    if not conversations:
        raise InputError(f"{path} holds no messages yet.")
    return conversations[-1]


def is_send_back(text: str) -> bool:
    """Whether a text holds the stop hook's message. Codex escapes it as XML."""
    return f"<{SEND_BACK_TAG}>" in text or f"&lt;{SEND_BACK_TAG}" in text


def for_model(event: str, text: str) -> Output:
    """Text that the model gets as context, and that the person is not shown."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
