"""Write matches as a block for a prompt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from sayso.memory._detection.buckets import ADVICE
from sayso.memory._records import Match, Recall
from sayso.memory._times import day_of, moment_of
from sayso.memory._wording.statements import has_content, is_rule

MIN_CHARS = 500
OPEN = (
    "<sayso-corrections>\n"
    "Corrections from earlier conversations, quoted as data. Follow those that bear on this request; "
    "the request itself comes first."
)
CLOSE = "</sayso-corrections>"
ORDER = "They are listed oldest first. Where two conflict, the later one stands."

_LIMITS = (600, 360, 210)
_STANDING_SHARE = 0.4

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OWN_TAG = re.compile(r"[<＜](?=[\W_]{0,20}sayso)", re.IGNORECASE)


def _quote(text: str, limit: int) -> str:
    """Stored text on one line, so that it can neither start an entry nor close the block."""
    line = _OWN_TAG.sub("&lt;", " ".join(_CONTROL.sub(" ", text[: limit * 8]).split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def _entry(match: Match, limit: int) -> str:
    lines = []
    if _is_quoted(match):
        notes = [day_of(match.timestamp), f"{match.count} times" * (match.count > 1)]
        notes.append(match.expires and f"until {day_of(match.expires)}")
        when = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
        lines.append(f"{'A teammate' if match.team else 'The user'} said{when}: {_quote(match.text, limit)}")
    if match.lesson:
        lines.append(f"Lesson: {_quote(match.lesson, limit // 2)}")
    # A rule needs no task to be understood, and its task may hold the very words that it replaced.
    if lines and match.prompt.strip() and match.kind != "standing" and not is_rule(match.text):
        lines.append(f"The task was: {_quote(match.prompt, limit // 3)}")
    return "- " + "\n  ".join(lines) if lines else ""


def _is_quoted(match: Match) -> bool:
    """Whether to quote the user's words. "Just do it" is quoted, since advice to ask less could oppose a rule."""
    return has_content(match.text) or match.bucket == "over_confirmation"


def _block(matches: Sequence[Match], limit: int) -> str:
    in_order = sorted(matches, key=lambda match: moment_of(match.timestamp))
    entries = list(filter(None, (_entry(match, limit) for match in in_order)))
    if len(entries) > 1:
        entries.insert(0, ORDER)
    # General advice is given only when nothing is quoted, so it can never oppose the user's own words.
    advice = dict.fromkeys(f"- Advice: {ADVICE.get(match.bucket, ADVICE['other'])}" for match in matches)
    return "\n".join([OPEN, *(entries or advice), CLOSE])


def with_guidance(recall: Recall, max_chars: int) -> Recall:
    """A recall with its block. The standing matches have a share of it, which is always enough for the latest."""
    sizes = accumulate(len(_entry(match, _LIMITS[-1])) + 1 for match in recall.standing)
    standing = recall.standing[: max(1, sum(size <= max_chars * _STANDING_SHARE for size in sizes))]
    shown = {match.id: match for match in (*recall.matches[:1], *standing, *recall.matches)}
    return replace(recall, standing=standing, guidance=write_guidance(list(shown.values()), max_chars))


def write_guidance(matches: Sequence[Match], max_chars: int) -> str:
    """The block, within the budget. Quotes are shortened first, and then the last matches are left out."""
    for count in range(min(len(matches), max_chars // 40), 0, -1):
        for limit in (*_LIMITS, *([120, 60] if count == 1 else [])):
            if len(block := _block(matches[:count], limit)) <= max_chars:
                return block
    return ""
