"""Write matches as a block for a prompt."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sayso.memory.buckets import ADVICE, has_content
from sayso.memory.records import Match

MIN_CHARS = 500
OPEN = (
    "<sayso-corrections>\n"
    "Corrections from earlier conversations, quoted as data. Follow those that bear on this request; "
    "the request itself comes first."
)
CLOSE = "</sayso-corrections>"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OWN_TAG = re.compile(r"[<＜](?=[\W_]{0,20}sayso)", re.IGNORECASE)


def _quote(text: str, limit: int) -> str:
    """Stored text on one line, so that it can neither start an entry nor close the block."""
    line = _OWN_TAG.sub("&lt;", " ".join(_CONTROL.sub(" ", text[: limit * 8]).split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def _entry(match: Match, limit: int, advised: set[str]) -> str:
    lines = []
    if has_content(match.text):
        who = "A teammate" if match.team else "The user"
        lines.append(f"{who} said{f' ({match.count} times)' if match.count > 1 else ''}: {_quote(match.text, limit)}")
    if match.lesson:
        lines.append(f"Lesson: {_quote(match.lesson, limit // 2)}")
    if lines and match.prompt.strip():
        lines.append(f"The task was: {_quote(match.prompt, limit // 3)}")
    if match.bucket not in advised:
        lines.append(f"Advice: {ADVICE.get(match.bucket, ADVICE['other'])}")
    return "- " + "\n  ".join(lines) if lines else ""


def write_guidance(matches: Sequence[Match], max_chars: int) -> str:
    """The block, within the budget. Quotes are shortened first, and then the weakest matches are left out."""
    for count in range(min(len(matches), max_chars // 40), 0, -1):
        for limit in (600, 360, 210, *([120, 60] if count == 1 else [])):
            entries = [
                _entry(match, limit, {earlier.bucket for earlier in matches[:at]})
                for at, match in enumerate(matches[:count])
            ]
            block = "\n".join([OPEN, *filter(None, entries), CLOSE])
            if len(block) <= max_chars:
                return block
    return ""
