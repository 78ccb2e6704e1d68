"""The kinds of correction, and the advice that each one earns."""

from __future__ import annotations

import re

ADVICE: dict[str, str] = {
    "over_completion": "Call work done only when a result in this run shows it, and say what you did not check.",
    "missed_constraint": "Before you answer, go over what the user has already told you and keep to all of it.",
    "over_confirmation": "When the request is clear and the step can be undone, act without asking again.",
    "wrong_target": "Make sure that you have the very thing the user named before you work on it.",
    "scope_creep": "Do what was asked and no more; offer anything extra instead of doing it.",
    "tone_format": "Write at the length, in the tone and in the format that the user asked for.",
    "fabrication": "State only what a source or a result shows, and say so when you do not know.",
    "tool_choice": "Use the tools and commands that the user prefers, not your own defaults.",
    "wrong_result": "Try the result the way the user will, and find the cause before you offer another fix.",
    "other": "The user has corrected work like this before, so check your answer against the request.",
}
BUCKETS: tuple[str, ...] = tuple(ADVICE)


def bucket_of(text: str, reply: str = "") -> str:
    """The kind of a correction."""
    return "wrong_result" if re.search(r"(?i)\b(?:broken|fails?|error|wrong)\b", text[:2000]) else "other"


def has_content(text: str) -> bool:
    """Whether a correction says anything that a later prompt could use. "Still broken" does not."""
    return len(text.split(None, 3)) > 2
