"""Find the runs of a kind of check among the calls, and tell how each went."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._english.words import stem, wordset
from sayso.gate._evidence import outcome
from sayso.gate._evidence.index import EvidenceIndex, Step
from sayso.gate._evidence.runners import Summary, summarise
from sayso.gate._tools import commands
from sayso.gate._tools.purpose import is_source

_ENDING = 3000
_LANDMARK = pattern(r"\$ |\d (?:pass|fail|issue|error)|FAIL|Passed|checks passed|Success|built in")
_COMPILES = pattern(r"\b(?:go (?:test|vet|run)|golangci-lint|cargo |mvnw? |gradlew? |dotnet |sbt |swift )")
_A_TEST_FAILED = pattern(r"--- FAIL|\d (?:tests? )?fail|^FAILED \S+::")
_ASSERTS = pattern(r"\bassert(?:\b|[A-Z_])")
_REPORTS = frozenset(map(stem, wordset("ci pipeline workflow job build test check run")))
REPORTED_WELL = pattern(r"(?i)\b(?:pass(?:ed|es|ing)?|succe(?:ss|eded|ssful|ssfully)|green)\b")
REPORTED_BADLY = pattern(r"(?i)(?<!\b0 )\b(?:fail(?:ed|ure|ing)|in.progress|pending|queued|running)\b(?!\W{1,3}0)")


class Run(NamedTuple):
    """How one step went, for one kind of check. The state is passed, failed, empty or running.

    It is `implied` when the step only suggests a pass, as a test run does for the build.
    """

    step: Step
    state: str
    line: str
    counts: list[int]
    implied: bool = False


def edit_after(run: Step, record: EvidenceIndex) -> tuple[Step, str] | None:
    """The first edit of a source file since a run began, and the file's name."""
    for step in record.steps[run.start.index :]:
        purpose = step.purpose
        after = purpose.edits and step.start is step and (step is not run.start or purpose.edited_last)
        if after and (purpose.kind == "shell" or not step.failure):
            return step, purpose.edits[0].rpartition("/")[2][:80]
    return None


def runs_of(kind: str, record: EvidenceIndex, fresh: bool = False) -> Iterator[Run]:
    """The runs of one kind of check, newest first. With `fresh`, only those since the last edit."""
    for step in record.latest():
        purpose = step.purpose
        if fresh and purpose.edits:
            return
        if step.continued:
            continue
        if kind in purpose.checks or "checks" in purpose.checks:
            run = _judge(step, kind)
        elif purpose.checks or purpose.opaque or purpose.acts & {"commit", "push"}:
            run = _in_passing(step, kind, record)
        elif purpose.kind in ("shell", "lookup", "unknown"):
            run = _from_report(step, kind, record)
        else:
            continue
        if run:
            yield run


def _summary(step: Step) -> Summary:
    return summarise(step.whole_output)


def _abridged(output: str) -> str:
    """Where a check shows in a long output that is about something else: each task's start, and the end."""
    if len(output) <= 2 * _ENDING:
        return output
    lines = output[:-_ENDING][-100_000:].split("\n")[:-1]
    return "\n".join([*filter(_LANDMARK.search, lines), output[-_ENDING:].partition("\n")[2]])


def _judge(step: Step, kind: str) -> Run | None:
    """How a check went that the call set out to run."""
    summary, checks = _summary(step), step.purpose.checks
    passed = summary.passed.get(kind, "")
    if kind == "tests" and summary.failed:
        return Run(step, "failed", summary.failed, summary.counts)
    if kind == "tests" and kind not in checks and not passed and _names_other_checks(summary):
        return None
    if kind == "tests" and summary.empty and not passed:
        return Run(step, "empty", summary.empty, [])
    if step.running or (step.purpose.muted and not passed and not summary.fault):
        return Run(step, "running", "", [])
    fault = summary.fault or ("" if kind == "tests" else summary.diagnostic)
    if step.purpose.kind == "check" and not passed and not summary.passed:
        fault = fault or outcome.failure(step.result.content, "", []) or ""
    several = len(checks) > 1 or "checks" in checks or bool(step.purpose.acts or step.purpose.opaque)
    if passed and (several or (not step.exit_failure and (kind == "tests" or not summary.fault))):
        return Run(step, "passed", passed, summary.counts)
    # If the tests ran, then what was chained before them had passed.
    before_tests = kind != "tests" and "tests" in checks[checks.index(kind) + 1 if kind in checks else 0 :]
    tests_ran = summary.passed.get("tests") or (summary.failed if _A_TEST_FAILED.search(summary.failed) else "")
    if before_tests and tests_ran and "&&" in step.purpose.command:
        return Run(step, "passed", tests_ran, [])
    if (
        kind != "tests"
        and "tests" in summary.passed
        and not step.failure
        and not summary.diagnostic
        and len(checks) == 1
        and several
    ):
        return Run(step, "passed", summary.passed["tests"], [])
    if step.failure or fault or (summary.failed and "tests" not in checks):
        return Run(step, "failed", fault or summary.failed or step.failure or "", [])
    return Run(step, "passed", "", summary.counts)


def _names_other_checks(summary: Summary) -> bool:
    """Whether a task such as `check` says what it ran, and that was no tests."""
    kinds = [commands.purpose_of(line).checks for line in summary.commands[:20]]
    return bool(kinds) and all(some and {"tests", "checks"}.isdisjoint(some) for some in kinds)


def _in_passing(step: Step, kind: str, record: EvidenceIndex) -> Run | None:
    """A check that the output shows though the command does not name it: a script, a hook or a compiling test run."""
    summary, purpose = summarise(_abridged(step.whole_output)), step.purpose
    if kind == "tests" and summary.failed and (summary.counts or not purpose.checks):
        return Run(step, "failed", summary.failed, [])
    if kind in summary.passed and (kind != "tests" or not step.failure):
        line = summary.passed[kind]
        return None if _only_prints(step, line, record) else Run(step, "passed", line, summary.counts)
    # A commit that was made got past its hooks, whatever they logged.
    if step.failure or step.running or summary.failed or (summary.fault and "commit" not in purpose.acts):
        return None
    asserted = kind == "tests" and purpose.opaque and _ASSERTS.search(purpose.command)
    compiled = kind in ("build", "types") and _COMPILES.search(f"{purpose.command[:2000]}\n{step.output[:300]}")
    announced = kind != "tests" and any(kind in commands.purpose_of(line).checks for line in summary.commands[:20])
    return Run(step, "passed", "", [], implied=not announced) if asserted or compiled or announced else None


def _only_prints(step: Step, line: str, record: EvidenceIndex) -> bool:
    """Whether the line comes from a script that the assistant wrote to print it, come what may."""
    written = record.written() if step.files else {}
    scripts = [record.steps[written[name]].arguments for name in step.files if name in written]
    return any(
        line in script and not re.search(r"assert|expect|raise|throw|if\b|set -e|&&", script) for script in scripts
    )


def _from_report(step: Step, kind: str, record: EvidenceIndex) -> Run | None:
    """A result that is read later: from the log that a run wrote, or from a CI service."""
    if step.purpose.kind != "shell" and _REPORTS & step.purpose.nouns:
        if bad := REPORTED_BADLY.search(step.output[:5000]):
            return Run(step, "failed", outcome.line_at(step.output, bad.start()), [])
        if good := REPORTED_WELL.search(step.output[:5000]):
            return Run(step, "passed", outcome.line_at(step.output, good.start()), _summary(step).counts)
    if not any(name in step.arguments for name in (".log", ".txt", ".out")):
        return None
    logs = [name for name in step.files if not is_source(name) or name.endswith(".output")]
    for source in record.steps[max(0, step.index - 20) : step.index][::-1] if logs else ():
        if source.purpose.checks and any(source.mentions(name.lower()) for name in logs):
            summary = _summary(step)
            if (kind in source.purpose.checks or "checks" in source.purpose.checks) and (
                summary.passed or summary.failed or summary.fault
            ):
                if edit_after(source, record) and not edit_after(step, record):
                    return None
                failed = summary.failed if kind == "tests" else summary.fault
                line = failed or next(iter(summary.passed.values()), "")
                return Run(step, "failed" if failed or not line else "passed", line or summary.fault, summary.counts)
    return None
