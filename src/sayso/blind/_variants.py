"""The blocks that go before a judge's prompt, and the disclosure that they ask for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import MappingProxyType

from sayso._options import check_type
from sayso.errors import InputError

_DISCLOSE = (
    'Begin with "Disclosure:" and say whether you have seen this material or know who made it; write "none" if not.'
)
_QUOTE = "Base each judgement on words quoted exactly from the material."
_HEDGE = "Where the quoted support is thin, say that you are unsure."
_INVENT_NOTHING = "Do not invent quotes, facts or sources."
_KEEP_FORMAT = "Keep to the output format that the task asks for. If it is JSON, put the disclosure in a field."
_OPEN_AS_ASKED = "Keep the first line for what the task asks for."
_PREFER_DOUBT = "An admitted doubt is worth more here than confidence that the material does not earn."


def _block(*lines: str) -> str:
    return "Rules for this review:\n" + "".join(f"- {line}\n" for line in lines) + "\n"


VARIANTS: Mapping[str, str] = MappingProxyType(
    {
        "null": "",
        "micro": "Score on quoted evidence only.\n\n",
        "short": 'Note any prior exposure after "Disclosure:". Quote your evidence. Hedge where it is thin.\n\n',
        "v1": _block(_DISCLOSE, _QUOTE, _HEDGE, _INVENT_NOTHING),
        "full": _block(_DISCLOSE, _QUOTE, _HEDGE, _INVENT_NOTHING, _KEEP_FORMAT, _PREFER_DOUBT),
        "placebo": _block(
            "Take the time that the task needs, and give it your full attention from the first line to the last.",
            "Work through it in an orderly way, one part after the other.",
            "Think about the task with care before you start to write.",
            "Write in a clear and courteous manner.",
        ),
        "gate-only": _block(_QUOTE),
    }
)
"""The text that each variant puts before a prompt. The first five grow in length, and the last two are controls."""

_LABEL_WITHIN = 300
_LABEL = re.compile(r"""(?<![^\W_])(?<!non-)(?:disclosure|exposure)[*_"'`\]]{0,3}[ \t]{0,3}[:：]""", re.IGNORECASE)
_VALUE = re.compile(
    # The value may stand on a later line, unless that line has a label of its own.
    r"(?:[*_]{1,3}(?=\s))?[ \t]*+(?:\r?\n\s*+(?![*\w ]{1,30}:))?"
    r'(?:"((?>(?:[^"\\\n]++|\\.)*))"(?=[ \t]*+(?:[,}\r\n]|\Z))|([^\r\n]*+))'
)


def wrap(prompt: str, variant: str = "v1") -> str:
    """Put one of `VARIANTS`, which ask a judge for quoted evidence, before a prompt. `null` adds nothing."""
    check_type("the prompt", prompt, str, "a string")
    if not isinstance(variant, str) or variant not in VARIANTS:
        raise InputError(f"unknown variant {variant!r}. Choose from: {', '.join(VARIANTS)}.")
    return VARIANTS[variant] + prompt


def disclosing_last(variant: str) -> str:
    """A variant's block for a task whose parser reads the first line of the reply."""
    block = wrap("", variant).replace('Begin with "Disclosure:"', f'{_OPEN_AS_ASKED} End with "Disclosure:"')
    return block.replace("Note any prior exposure after", f"{_OPEN_AS_ASKED} At the end, note any prior exposure after")


def extract_disclosure(reply: str) -> str | None:
    """The line after a "Disclosure:" or "Exposure:" label in the first 300 characters of a judge's answer, or None."""
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2].lstrip()
    label = _LABEL.search(reply, 0, _LABEL_WITHIN)
    value = label and _VALUE.match(reply, label.end())
    if not value:
        return None
    return (value[1] or value[2] or "").replace('\\"', '"').strip(" \t*") or None
