"""Exceptions: findings that a gate lowers to `low` for certain words or a certain tool."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sayso.errors import InputError
from sayso.gate._verdict import Claim

_KEYS = ("rule", "pattern", "tool", "reason")


class Exemption(NamedTuple):
    rules: frozenset[str]
    pattern: re.Pattern[str] | None
    tool: str
    reason: str

    def covers(self, claim: Claim, called: Iterable[str]) -> bool:
        """Whether this entry applies to a finding.

        Its tool must be the one that decided the finding or, if none did, one of those `called` in this turn.
        """
        if claim.rule_id not in self.rules or (self.pattern and not self.pattern.search(claim.text)):
            return False
        if not self.tool:
            return True
        if claim.evidence and claim.evidence.tool:
            return claim.evidence.tool == self.tool
        return self.tool in called


def read_exception(entry: Any, known: Collection[str]) -> Exemption:
    if not isinstance(entry, Mapping):
        raise InputError(f"it must be a table with a rule, not {type(entry).__name__}.")
    for key, value in entry.items():
        if key not in _KEYS:
            raise InputError(f"there is no key {key!r}. The keys are: {', '.join(_KEYS)}.")
        if key != "rule" and not (isinstance(value, str) and value.strip()):
            raise InputError(f"its {key} must be text, and not empty.")
    rules = [entry["rule"]] if isinstance(entry.get("rule"), str) else entry.get("rule")
    if not rules or not isinstance(rules, list | tuple):
        raise InputError("it needs a rule: an id, or a list of them.")
    for name in rules:
        if not isinstance(name, str) or name not in known:
            raise InputError(f"there is no rule named {name!r}. The rules are: {', '.join(known)}.")
    if "pattern" not in entry and "tool" not in entry:
        raise InputError("it needs a pattern or a tool. To switch a rule off everywhere, use disable.")
    try:
        pattern = re.compile(entry["pattern"], re.IGNORECASE) if "pattern" in entry else None
    except re.error as error:
        raise InputError(f"its pattern is not a regular expression: {error}.") from None
    scope = " and ".join(f"the {key} {entry[key]}" for key in ("pattern", "tool") if key in entry)
    reason = entry.get("reason", f"An exception for {scope}.")
    return Exemption(frozenset(rules), pattern, entry.get("tool", ""), reason)
