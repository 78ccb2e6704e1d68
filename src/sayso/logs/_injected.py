"""Tell the person's words from the text that a host writes into the user's role."""

from __future__ import annotations

import re

_TAGS = (
    # Claude Code, its editor extensions and the applications around it
    "system[-_](?:reminder|instruction)s?|ide_[a-z_]{1,30}|local-command-[a-z]{1,20}|bash-(?:input|stdout|stderr)"
    "|task-notification|(?:agent|bash)-notification|teammate-message|[a-z-]{1,30}-hook|user-memory-input"
    # Codex
    "|environment_context|user_instructions|skill|turn_aborted|subagent_notification|user_shell_command"
    "|hook_prompt|user_action|goal_context|codex_internal_context|recommended_plugins"
    "|in-app-browser-context|external_codex_apps_open_page"
    # Gemini CLI
    "|session_context|hook_context|state_snapshot"
)
_OPENING = re.compile(rf"<({_TAGS})(?: [^<>\n]{{0,300}})?>")
_ELEMENT = re.compile(r"<([a-z]+(?:[-_][a-z]+){1,5})(?: [^<>\n]{0,300})?>")


def without_wrappers(text: str) -> str:
    """The text outside a host's tagged blocks. A tag that is only mentioned, within a line or unclosed, stays."""
    if "<" not in text:
        return text.strip()
    kept: list[str] = []
    start = 0
    unclosed: set[str] = set()
    for opening in _OPENING.finditer(text):
        tag, at = opening[1], opening.start()
        if at < start or tag in unclosed:
            continue
        close = text.find(f"</{tag}>", at)
        if close < 0:
            unclosed.add(tag)  # Searching again for each later opening would take quadratic time.
            continue
        end = close + len(tag) + 3
        starts_line = at == start or text[max(start, at - 40) : at].rstrip(" \t")[-1:] in ("", "\n")
        if starts_line or (text[end : end + 2] in ("", "\n") and text[at - 1] != "`" and tag.startswith("system")):
            kept.append(text[start:at].strip())
            start = end
        elif end - at > 10_000:
            unclosed.add(tag)
    kept.append(text[start:].strip())
    return "\n".join(filter(None, kept))


def is_one_element(text: str, joiner: str) -> bool:
    """Whether stripped text is one block in a host's style: `<some-tag>` for Claude Code, `<some_tag>` for Codex."""
    opening = _ELEMENT.match(text)
    return opening is not None and joiner in opening[1] and text.endswith(f"</{opening[1]}>")


def inside(text: str, tag: str) -> str:
    _, found, rest = text.partition(f"<{tag}>")
    return rest.rpartition(f"</{tag}>")[0].strip() if found else ""
