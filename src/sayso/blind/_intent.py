"""Preambles for the model that writes a rubric, and a check for loaded words in its brief."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import MappingProxyType

from sayso.errors import InputError

_DEBIAS = (
    "The intent below may hint at the outcome that its author hopes for. If it does, name that outcome to yourself, "
    "then write dimensions that would serve equally well if the opposite were true. Read words of praise or blame "
    "in it as topics to examine, not as findings."
)

SCOPE_CLASSES: Mapping[str, str] = MappingProxyType(
    {
        "gate-plan": (
            "Scope: the target plans a small study that settles one go or no-go decision. Judge whether it can "
            "settle that decision: its question, its thresholds and its stopping rule. Being narrow is not a fault."
        ),
        "sweep-plan": (
            "Scope: the target is the design of a full experiment. Judge its statistical power, its control of "
            "confounds, and how far its findings would generalise."
        ),
        "results-bundle": (
            "Scope: the target holds the outputs of finished work. Judge the integrity and completeness of the "
            "data, whether null results are reported, and whether someone else could reproduce it."
        ),
    }
)
"""The preamble for each kind of target."""

_LOADED = re.compile(
    r"\b(?:amazing|awful|bad|best|brilliant|broken|clearly|elegant|excellent|flawed|flawless|good|great|"
    r"groundbreaking|impressive|inadequate|inferior|obviously|outstanding|perfect|poor|ready|rigorous|robust|shoddy|"
    r"sloppy|solid|sound|strong|superior|terrible|thorough|useless|weak|worst)\b",
    re.IGNORECASE,
)


def compose_intent(intent: str, *, intent_debias: bool = False, scope_class: str | None = None) -> str:
    """Put the chosen preambles before an assessment's intent. With none, it is returned unchanged.

    Args:
        intent_debias: Add a preamble that tells the rubric's writer to ignore any outcome that the intent hopes for.
        scope_class: Add the preamble of one of `SCOPE_CLASSES`.
    """
    if scope_class is not None and (not isinstance(scope_class, str) or scope_class not in SCOPE_CLASSES):
        raise InputError(f"unknown scope class {scope_class!r}. Choose from: {', '.join(SCOPE_CLASSES)}.")
    preambles = [_DEBIAS] if intent_debias else []
    if scope_class is not None:
        preambles.append(SCOPE_CLASSES[scope_class])
    return "\n\n".join([*preambles, f"Intent: {intent}"]) if preambles else intent


def detect_valence(text: str) -> list[str]:
    """The English words of praise or blame in a text, which may bias a judge. Each comes once, in lower case."""
    return list(dict.fromkeys(word.lower() for word in _LOADED.findall(text)))
