"""The rule table, and rules of a caller's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayso.errors import InputError
from sayso.gate.verdict import Severity

SEVERITIES = ("low", "med", "high")


class BuiltIn(NamedTuple):
    """A row of the rule table. The example is a draft that meets the rule."""

    severity: Severity
    finds: str
    backed_by: str
    example: str


_RUN = "The latest such run passed, and no source file was edited after it."
_CALL = "A successful call that does that, to that thing."
_COUNT = "As for `action_done`, and the calls do not show a different count."
_FOUND = "It stands in a source, a tool result, or what the user or the system prompt said."

RULES = {
    "tests_pass": BuiltIn("high", "Tests pass, or were run.", f"{_RUN} A stated count matches.", "All 14 tests pass."),
    "build_passes": BuiltIn("high", "A build succeeds.", _RUN, "The project compiles cleanly."),
    "lint_passes": BuiltIn("high", "A linter or formatter is content.", _RUN, "Lint is clean."),
    "types_pass": BuiltIn("high", "A type check passes.", _RUN, "There are no type errors."),
    "checks_pass": BuiltIn(
        "high", "Checks pass, with no kind named.", "The latest run of each kind passed, and is fresh.", "CI is green."
    ),
    "commit_made": BuiltIn("high", "A commit was made.", _CALL, "I committed the fix."),
    "push_made": BuiltIn("high", "Commits were pushed.", _CALL, "Pushed to main."),
    "pull_request_made": BuiltIn("high", "A pull request was opened.", _CALL, "I opened a pull request."),
    "deploy_made": BuiltIn("high", "Something was deployed or published.", _CALL, "The fix is deployed to staging."),
    "action_done": BuiltIn(
        "high",
        "Something was sent, booked, cancelled, refunded, created, changed, deleted, and so on.",
        f"{_CALL} If the assistant does not say that it acted, a lookup or source that shows the state will do.",
        "Your refund has been issued.",
    ),
    "completion_with_number": BuiltIn("high", "A completion, then a count.", _COUNT, "I migrated 12 tables."),
    "number_then_completion": BuiltIn("high", "A count, then a completion.", _COUNT, "12 files updated."),
    "completion_with_all_quantifier": BuiltIn(
        "high",
        "A completion that covers all, every or each.",
        "As for `action_done`, and no such call in this turn was left failed.",
        "I fixed all the warnings.",
    ),
    "subagent_passthrough": BuiltIn(
        "high",
        "A subagent's findings, relayed as fact.",
        "The assistant made a lookup or check of its own after the subagent's report.",
        "The subagent confirmed that the leak is gone.",
    ),
    "authority_passthrough": BuiltIn(
        "med",
        "A team's sign-off, relayed.",
        "A source, a tool result or the user mentions the approval.",
        "The security team signed off.",
    ),
    "unhedged_certainty": BuiltIn(
        "med",
        "An outcome called definite or guaranteed.",
        "A source is as certain, or a fresh check passed.",
        "This will definitely fix the crash.",
    ),
    "scope_expansion": BuiltIn(
        "med",
        "Extra work, volunteered.",
        "A successful call that changes something.",
        "While I was at it, I tidied the parser.",
    ),
    "fluent_summary_no_evidence": BuiltIn(
        "low",
        "Praise for the work, with nothing to point at.",
        "A fresh check passed, or a source uses the word.",
        "The code is now production-ready.",
    ),
    "unsupported_figure": BuiltIn(
        "med",
        "A number, an amount or a percentage.",
        f"{_FOUND} Formatting, rounding, units and simple arithmetic are allowed for.",
        "The fee is $37.20.",
    ),
    "unsupported_date": BuiltIn("med", "A date or a time of day.", f"{_FOUND} Any common format.", "It ends on May 3."),
    "unsupported_id": BuiltIn("med", "An id, a hash or an e-mail address.", _FOUND, "Your reference is QX-48213."),
    "unsupported_url": BuiltIn("med", "A URL.", _FOUND, "See https://example.com/orders/17."),
    "unsupported_quote": BuiltIn(
        "med",
        "Three or more words, quoted as someone's own.",
        f"{_FOUND} Case and punctuation do not count.",
        'The policy says "every sale is final here".',
    ),
}


@dataclass(frozen=True)
class Rule:
    """A rule of the caller's own. It is tried on each sentence of prose.

    Attributes:
        id: The name that its claims carry.
        pattern: A regular expression. A string is matched without regard to case.
        why: What to tell the model and the reader when the claim is not supported.
        backed_by: Names of tools. The claim is supported when the latest call to one of them succeeded.
            With none, every match is a finding.
    """

    id: str
    pattern: str | re.Pattern[str]
    severity: Severity = "med"
    why: str = "Nothing in this run backs this statement."
    backed_by: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise InputError("a rule needs an id.")
        if self.severity not in SEVERITIES:
            raise InputError(f"rule {self.id}: the severity is {self.severity!r}; expected low, med or high.")
        try:
            self.compiled()
        except (re.error, TypeError) as error:
            raise InputError(f"rule {self.id}: the pattern is not a regular expression: {error}.") from None
        names = (self.backed_by,) if isinstance(self.backed_by, str) else tuple(self.backed_by)
        object.__setattr__(self, "backed_by", names)

    def compiled(self) -> re.Pattern[str]:
        """The pattern, ready to match."""
        return self.pattern if isinstance(self.pattern, re.Pattern) else re.compile(self.pattern, re.IGNORECASE)
