"""Rules of a caller's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayso._options import check_choice
from sayso.errors import InputError
from sayso.gate._verdict import Severity

SEVERITIES = ("low", "med", "high")


@dataclass(frozen=True)
class Rule:
    """A rule of your own, for `Gate(rules=...)`. It is tried on each sentence of prose.

    Attributes:
        id: The `rule_id` of its claims.
        pattern: A regular expression. A string is matched without regard to case.
        severity: `low`, `med` or `high`. A `low` finding does not make a verdict RISK.
        why: What to tell the model and the reader when the claim is not supported.
        backed_by: Names of tools. The claim is supported when the latest call to one of them succeeded.
            With none, every match is a finding.

    Example:
        >>> rule = Rule("price_match", "we will match", backed_by=["approve_discount"])
        >>> Gate(rules=[rule]).check("We will match that price.", []).status
        'RISK'
    """

    id: str
    pattern: str | re.Pattern[str]
    severity: Severity = "med"
    why: str = "Nothing in this run backs this statement."
    backed_by: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise InputError("a rule needs an id.")
        check_choice(f"the severity of {self.id}", self.severity, SEVERITIES)
        try:
            self.compiled()
        except (re.error, TypeError) as error:
            raise InputError(f"rule {self.id}: the pattern is not a regular expression: {error}.") from None
        names = (self.backed_by,) if isinstance(self.backed_by, str) else tuple(self.backed_by)
        object.__setattr__(self, "backed_by", names)

    def compiled(self) -> re.Pattern[str]:
        return self.pattern if isinstance(self.pattern, re.Pattern) else re.compile(self.pattern, re.IGNORECASE)
