"""Read a prompt that a coding agent hands to a hook, as the readers would read it in the log."""

from __future__ import annotations

import re

from sayso.logs._formats import claude_text, codex

_SLASH_COMMAND = re.compile(r"(/[\w:-]+)(?:\s+|$)")
_FROM_AN_AGENT = re.compile(r"^<(?:agent|cross-session|teammate)-message\b", re.MULTILINE)


def typed_words(prompt: str) -> str:
    """The person's own words, if there are any. The hosts submit their own turns as prompts too."""
    if _FROM_AN_AGENT.search(prompt) or prompt.startswith(("!", *codex.PLAN)):
        return ""
    if command := _SLASH_COMMAND.match(prompt):
        prompt = f"<command-name>{command[1]}</command-name><command-args>{prompt[command.end() :]}</command-args>"
    return codex.person_in(claude_text.person_in(prompt)[0], trusted=False)


def is_interruption(notice: str) -> bool:
    """Whether a host's notice says that the person cut a reply short."""
    return bool(claude_text.INTERRUPT.match(notice)) or notice.startswith("<turn_aborted>")
