"""The rule table."""

from __future__ import annotations

from dataclasses import dataclass

from sayso.gate.verdict import Severity


@dataclass(frozen=True)
class Rule:
    """A rule of the caller's own."""

    id: str
    pattern: str
    severity: Severity = "med"
    why: str = ""
