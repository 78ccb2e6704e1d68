"""Prompts that ask a judge for evidence, and masking that hides who wrote the text."""

from sayso.blind._intent import SCOPE_CLASSES, compose_intent, detect_valence
from sayso.blind._masking import Masked, mask
from sayso.blind._variants import VARIANTS, extract_disclosure, wrap

__all__ = [
    "SCOPE_CLASSES",
    "VARIANTS",
    "Masked",
    "compose_intent",
    "detect_valence",
    "extract_disclosure",
    "mask",
    "wrap",
]
