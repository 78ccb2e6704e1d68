"""An answer whose beginning the user has already seen, and which can only be continued."""

from __future__ import annotations

import json
import re

from sayso.gate._verdict import REWRITE

_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?:](?=\s|\Z)|\n|\Z)")
_QUOTED_CHARS = 200


def ask_to_continue(instruction: str, shown: str) -> str:
    """A repair instruction, changed to ask for the rest of the answer alone."""
    ending = json.dumps(shown.strip()[-_QUOTED_CHARS:], ensure_ascii=False)
    return (
        f"{instruction.replace(REWRITE, '').strip()}\n\n"
        f"The user has seen the beginning of your draft, up to: {ending}. That cannot be changed. "
        "Write only what should follow it. Do not repeat it, and do not mention this note."
    )


def continued(shown: str, reply: str) -> str:
    """The whole answer. A model that was asked to continue often begins again, so repeated sentences are left out."""
    if not shown:
        return reply
    if (rest := _after(shown, reply)) is not None:
        return shown + rest
    seen = {sentence.strip() for sentence in _SENTENCE.findall(shown)}
    while (first := _SENTENCE.match(reply)) and first[0].strip() in seen:
        reply = reply[first.end() :]
    rest = reply.lstrip()
    return f"{shown} {rest}" if rest and not shown[-1].isspace() else shown + rest


def _after(shown: str, text: str) -> str | None:
    """The rest of a text that begins with what was shown. Tokens and a whole reply can differ in their white space."""
    if text.startswith(shown):
        return text[len(shown) :]
    at = 0
    for word in shown.split():
        for letter in word:
            while text[at : at + 1].isspace():
                at += 1
            if text[at : at + 1] != letter:
                return None
            at += 1
    return text[at:].lstrip() if shown[-1].isspace() else text[at:]
