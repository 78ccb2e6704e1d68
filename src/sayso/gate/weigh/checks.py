"""Weigh a statement that a check passed against the latest run of that check."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from sayso.gate.calls import commands, outcome
from sayso.gate.calls.purpose import is_source
from sayso.gate.calls.runners import Summary, summarise
from sayso.gate.claims.grammar import Statement
from sayso.gate.verdict import Ruling
from sayso.gate.vocabulary import CHECK_WORDS, CHECKERS, stem, wordset
from sayso.gate.weigh.record import Record, Step, stems_of

_NAMES = {
    "tests": "test run",
    "build": "build",
    "lint": "lint run",
    "format": "formatter run",
    "types": "type check",
    "checks": "check",
}
# When no run of the kind itself is there, these show as much.
_STAND_INS = {"build": ("types",), "types": ("build",), "format": ("lint",)}
_COMPILES = re.compile(r"\b(?:go (?:test|vet|run)|golangci-lint|cargo |mvnw? |gradlew? |dotnet |sbt |swift )")
_REPORTS = wordset("ci pipeline workflow job build test check run status")
_REPORTED_WELL = re.compile(r"(?i)\b(?:pass(?:ed|es|ing)?|succe(?:ss|eded|ssful|ssfully)|green)\b")
_REPORTED_BADLY = re.compile(r"(?i)(?<!\b0 )\b(?:fail(?:ed|ure|ing)|in.progress|pending|queued|running)\b(?!\W{1,3}0)")
_VERIFYING = frozenset(map(stem, wordset("check verify validate")))
_NEW = wordset("new added additional regression")


class Run(NamedTuple):
    """How one step went, for one kind of check. The state is passed, failed, empty or running."""

    step: Step
    state: str
    line: str
    counts: list[int]


def weigh(statement: Statement, record: Record) -> Ruling | None:
    """The ruling on a statement of a passing check."""
    kind = statement.kind
    if kind == "checks":
        ruling = _of_all_kinds(statement, record)
    else:
        ruling = _of_kind(statement, kind, record)
        for other in _STAND_INS.get(kind, ()):
            if ruling is None or ruling.support == "unsupported":
                second = _of_kind(statement, other, record)
                ruling = second if second and second.support == "supported" else ruling
    if ruling := ruling or _from_sources(statement, record):
        return ruling
    if statement.doubt and not any(step.purpose.kind in ("shell", "edit") for step in record.latest()):
        return None
    return Ruling("unsupported", f"This run holds no {_NAMES[kind]}.")


def _of_all_kinds(statement: Statement, record: Record) -> Ruling | None:
    """The worst ruling of any kind. An old build or lint run need not be what "all checks" means; old tests are."""
    tests, *others = (_of_kind(statement, kind, record, lately=True) for kind in ("tests", "build", "lint", "types"))
    rulings = [ruling for ruling in (tests, *others) if ruling]
    telling = [ruling for ruling in rulings if ruling is tests or ruling.support != "unsupported"]
    if rulings:
        return min(telling or rulings, key=lambda ruling: ruling.support == "supported")
    # Outside software, a check is any tool that says so: of an identity, of eligibility, of health.
    for step in record.latest()[:20]:
        if step.purpose.kind in ("lookup", "unknown", "action") and not step.files and not step.failure:
            output = step.output[:5000]
            if (_REPORTED_WELL.search(output) or step.purpose.nouns & _VERIFYING) and not _REPORTED_BADLY.search(
                output
            ):
                return Ruling("supported", "A call shows that.", step.pointer())
    return None


def _of_kind(statement: Statement, kind: str, record: Record, lately: bool = False) -> Ruling | None:
    """The ruling by the runs of one kind. With `lately`, a run that edits have overtaken says nothing."""
    name = _NAMES[kind]
    runs = _runs(kind, record)
    run = next(runs, None)
    if run is None:
        return None
    if statement.verb == "ran":
        return Ruling("supported", f"This run holds a {name}.", run.step.pointer(run.line))
    if run.state != "passed" and statement.subject:
        run = _scoped(statement, run, runs)
    pointer = run.step.pointer(run.line)
    edit = _edit_after(run.step, record)
    partial = statement.count in run.counts and not statement.total
    if run.state == "failed" and not (lately and edit) and not partial:
        return Ruling("contradicted", f"The latest {name} failed.", pointer)
    if run.state == "empty":
        return Ruling("contradicted", "The latest test run ran no tests.", pointer)
    if run.state == "running":
        return Ruling("unsupported", f"The latest {name} has not shown its result.", pointer)
    if edit:
        return Ruling("unsupported", f"The latest {name} is stale: {edit[1]} was edited after it.", edit[0].pointer())
    if kind == "tests" and statement.kind == "tests":
        earlier = (
            list(islice(runs, 20)) if run.step.purpose.narrow or statement.count not in (None, *run.counts) else []
        )
        fresh = list(takewhile(lambda one: not _edit_after(one.step, record), earlier)) if statement.count else []
        if statement.count and not _count_fits(statement, run, fresh):
            return Ruling(
                "contradicted", f"The latest test run shows {run.counts[-1]} passing, not {statement.count}.", pointer
            )
        wide = next((one for one in earlier if not one.step.purpose.narrow), None)
        whole = statement.total and not statement.subject and not statement.count
        if whole and run.step.purpose.narrow and wide and wide.state == "failed":
            why = "The whole suite failed when it last ran, and only some tests have run since."
            return Ruling("unsupported", why, wide.step.pointer(wide.line))
    if run.state == "failed":
        return Ruling("supported", "The latest test run failed, but that many tests did pass.", pointer)
    return Ruling("supported", f"The latest {name} passed.", pointer)


def _scoped(statement: Statement, failed: Run, earlier: Iterator[Run]) -> Run:
    """For "the parser tests pass", a later failure of other tests is beside the point."""
    scope = stems_of(" ".join(statement.subject))
    lines = [line for line in failed.step.output.split("\n")[:2000] if re.search(r"(?i)fail|error", line)]
    if scope & stems_of("\n".join([*lines, failed.step.purpose.command])):
        return failed
    for run in islice(earlier, 10):
        if run.state == "passed" and scope & run.step.asked:
            return run
    return failed


def _count_fits(statement: Statement, run: Run, earlier: list[Run]) -> bool:
    count = statement.count or 0
    if not run.counts or count in run.counts or count == sum(run.counts):
        return True
    if statement.subject and count < sum(run.counts):
        return not _NEW.isdisjoint(statement.subject) or not run.step.purpose.narrow
    total, commands = sum(run.counts), {run.step.arguments}
    for other in earlier:
        if other.state == "passed" and other.step.arguments not in commands:
            commands.add(other.step.arguments)
            total += sum(other.counts)
            if count in (total, sum(other.counts), *other.counts):
                return True
    return False


def _edit_after(run: Step, record: Record) -> tuple[Step, str] | None:
    for step in record.steps[run.index :]:
        purpose = step.purpose
        after = purpose.edits and (step is not run or purpose.edited_last)
        if after and (purpose.kind == "shell" or not step.failure):
            return step, purpose.edits[0].rpartition("/")[2][:80]
    return None


def _runs(kind: str, record: Record) -> Iterator[Run]:
    """The runs of one kind of check, newest first."""
    for step in record.latest():
        purpose = step.purpose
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
    return summarise(outcome.printed(step.output))


def _judge(step: Step, kind: str) -> Run | None:
    """How a check went that the call set out to run."""
    summary, checks = _summary(step), step.purpose.checks
    passed = summary.passed.get(kind, "")
    if kind == "tests" and summary.failed:
        return Run(step, "failed", summary.failed, summary.counts)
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
    if before_tests and "tests" in summary.passed and "&&" in step.purpose.command:
        return Run(step, "passed", summary.passed["tests"], [])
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


def _in_passing(step: Step, kind: str, record: Record) -> Run | None:
    """A check that the output shows though the command does not name it: a script, a hook or a compiling test run."""
    summary, purpose = _summary(step), step.purpose
    if kind == "tests" and summary.failed and (summary.counts or not purpose.checks):
        return Run(step, "failed", summary.failed, [])
    if kind in summary.passed and (kind != "tests" or not step.failure):
        line = summary.passed[kind]
        return None if _only_prints(step, line, record) else Run(step, "passed", line, summary.counts)
    # A commit that was made got past its hooks, whatever they logged.
    if step.failure or step.running or summary.failed or (summary.fault and "commit" not in purpose.acts):
        return None
    asserted = kind == "tests" and purpose.opaque and "assert" in purpose.command
    compiled = kind in ("build", "types") and _COMPILES.search(f"{purpose.command[:2000]}\n{step.output[:300]}")
    announced = kind != "tests" and any(kind in commands.purpose_of(line).checks for line in summary.commands[:20])
    return Run(step, "passed", "", []) if asserted or compiled or announced else None


def _only_prints(step: Step, line: str, record: Record) -> bool:
    """Whether the line comes from a script that the assistant wrote to print it, come what may."""
    written = record.written() if step.files else {}
    scripts = [record.steps[written[name]].arguments for name in step.files if name in written]
    return any(
        line in script and not re.search(r"assert|expect|raise|throw|if\b|set -e|&&", script) for script in scripts
    )


def _from_report(step: Step, kind: str, record: Record) -> Run | None:
    """A result that is read later: from the log that a run wrote, or from a CI service."""
    if step.purpose.kind != "shell" and len({stem(word) for word in _REPORTS} & step.purpose.nouns) > (
        stem("status") in step.purpose.nouns
    ):
        if bad := _REPORTED_BADLY.search(step.output[:5000]):
            return Run(step, "failed", outcome.line_at(step.output, bad.start()), [])
        if good := _REPORTED_WELL.search(step.output[:5000]):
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
                if _edit_after(source, record) and not _edit_after(step, record):
                    return None
                failed = summary.failed if kind == "tests" else summary.fault
                line = failed or next(iter(summary.passed.values()), "")
                return Run(step, "failed" if failed or not line else "passed", line or summary.fault, summary.counts)
    return None


def _from_sources(statement: Statement, record: Record) -> Ruling | None:
    """A retrieved report may say that a check passed."""
    nouns = {word for word, kind in (CHECK_WORDS | CHECKERS).items() if statement.kind in (kind, "checks")}
    for source in record.sources:
        for match in _REPORTED_WELL.finditer(source.text):
            line = outcome.line_at(source.text, match.start())
            words = re.findall(r"[\w-]+", line.lower())
            named = not nouns.isdisjoint(words) or "tests" in summarise(line).passed
            if named and not _REPORTED_BADLY.search(line) and str(statement.count or words[0]) in words:
                return Ruling("supported", "A source says so.", source.pointer(line))
    return None
