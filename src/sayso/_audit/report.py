"""An audit as one HTML page."""

from __future__ import annotations

from collections.abc import Iterator

from sayso._audit.cases import OUTCOMES
from sayso._audit.page import embedded, render
from sayso._audit.queue import row_of
from sayso._audit.replay import Audit
from sayso._audit.summary import ranked
from sayso._audit.timeline import timeline
from sayso.gate._kinds import RULES
from sayso.gate._verdict import VERIFIER_RULE
from sayso.memory._detection.buckets import ADVICE

_VERIFIED = "A sentence that the verifier found no backing for."


def report(audit: Audit) -> Iterator[str]:
    """The page, piece by piece. Its list is made from the rows of the review queue, which it can save again."""
    summary = audit.summary
    return render(
        "report",
        summary=summary,
        outcomes=OUTCOMES,
        rules=ranked(summary.rules),
        not_seen=ranked(summary.not_seen),
        buckets=ranked(summary.buckets),
        hints={name: rule.finds for name, rule in RULES.items()} | {VERIFIER_RULE: _VERIFIED} | ADVICE,
        timeline=timeline(summary.hours),
        undated=summary.hours[None]["answers"] if None in summary.hours else 0,
        rows=(embedded(row_of(case)) for case in audit.merged.cases()),
    )
