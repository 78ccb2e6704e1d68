"""Checks and tests outside software: of an aircraft, an applicant, a pipe or a batch."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.words import stems_of
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.check.runs import REPORT_READ
from sayso.gate._kinds.check.statement import Check, CheckStatement
from sayso.gate._verdict import Ruling

_CALLS_READ = 20
_FIELD = pattern(r"[^\n,;]+")
_GOOD = pattern(
    r"(?i)(?<![a-z])(?:pass(?:ed|es|ing)?|succe(?:ss|eded|ssful)|ok|green|clear(?:ed)?|clean|healthy|valid|verified"
    r"|approved|good|normal|nominal|satisfactory|compliant|within|go|true|no (?:issues|problems|faults|findings))\b"
)
_BAD = pattern(
    r"(?i)(?<![a-z])(?<!\b0 )(?<!\bno )(?:fail(?:s|ed|ures?|ing)?|in.progress|pending|queued|unhealthy|invalid|flagged"
    r"|rejected|no.go|not (?:ok|clear|pass)|(?:passed|ok|clear|healthy|valid|verified)\W{1,3}false)"
    r"(?![a-z])(?![\w]{0,20}\W{1,3}(?:0|false|null|none|\[\]))"
)


def weigh(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling by the latest result about the thing that was checked, if that is plainly good or bad."""
    if statement.check not in (Check.ANY, Check.TESTS) or statement.count:
        return None
    steps = evidence.latest()[:_CALLS_READ]
    if any(step.is_edit_or_shell or Check.TESTS in step.purpose.checks for step in steps):
        return None
    scope = stems_of(" ".join([*statement.scope, *(word.replace("-", "") for word in statement.scope)]))
    step = next((step for step in steps if _is_about(step, scope, statement.check)), None)
    if step is None or step.failure:
        return None
    fields = _FIELD.findall(step.output[:REPORT_READ])
    # A result may report on several checks. Read the fields about this one first.
    good, bad = _pass_and_failure([field for field in fields if scope & stems_of(field)])
    if not good and not bad:
        good, bad = _pass_and_failure(fields)
    if bool(good) == bool(bad):
        return None
    if bad:
        return Ruling("contradicted", "A call shows that it did not pass.", step.pointer(bad))
    return Ruling("supported", "A call shows that.", step.pointer(good))


def _pass_and_failure(fields: list[str]) -> tuple[str, str]:
    """The first field that shows a pass, and the first that shows a failure."""
    good = (field for field in fields if _GOOD.search(field) and not _BAD.search(field))
    return next(good, "").strip(), next(filter(_BAD.search, fields), "").strip()


def _is_about(step: Step, scope: frozenset[str], check: Check) -> bool:
    """Whether a call names the thing that was checked or, if the statement names none, speaks of checks."""
    wanted = scope or stems_of(check if check is Check.ANY else "")
    return bool(step.output) and not wanted.isdisjoint(step.argument_stems | stems_of(step.output[:REPORT_READ]))
