"""Find the runs of a kind of check among the calls, and tell how each went."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import stem
from sayso.gate._evidence import outcome, results
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.runner_output import RunnerSummary, summarise
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.check.statement import Check
from sayso.gate._tools import commands
from sayso.gate._tools.purpose import is_source

# Limits in characters: a command, a tool's report, the start and end of an output, a skimmed output, a file name.
COMMAND_READ = 2000
REPORT_READ = 5000
_OPENING = 300
_ENDING = 3000
_SKIMMED = 100_000
_NAME_SHOWN = 80
# Limits: the calls between a run and the reading of its log, a task runner's commands, and lines of output.
_LOG_REACH = 20
_TASKS_READ = 20
_LINES_READ = 2000

_LANDMARK = pattern(r"\$ |\d (?:pass|fail|issue|error)|FAIL|Passed|checks passed|Success|built in")
_COMPILES = pattern(r"\b(?:go (?:test|vet|run)|golangci-lint|cargo |mvnw? |gradlew? |dotnet |sbt |swift )")
_A_TEST_FAILED = pattern(r"--- FAIL|\d (?:tests? )?fail|^FAILED \S+::")
_FAILURE_LINE = pattern(r"(?i)fail|error")
_WHOLE_FILE = pattern(r'"(?:contents?|file_text)":|\*\*\* Add File|\b(?:cat >|tee )')
_ASSERTS = pattern(r"\bassert(?:\b|[A-Z_])")
_CAN_FAIL = pattern(r"assert|expect|raise|throw|if\b|set -e|&&")
_REPORTING_TOOLS = frozenset(map(stem, word_lists("check")["reporting_tools"]))
REPORTED_WELL = pattern(r"(?i)\b(?:pass(?:ed|es|ing)?|succe(?:ss|eded|ssful|ssfully)|green)\b")
REPORTED_BADLY = pattern(
    r"(?i)\b(?<!\b0 )(?<!\bno )(?:fail(?:ed|ure|ing)|in.progress|pending|queued|running)\b"
    r"(?!\W{1,3}(?:0|false|null|none|\[\]))"
)


class RunState(Enum):
    """How a run went. It is `EMPTY` when it found no tests, and `RUNNING` until it shows its result."""

    PASSED = auto()
    FAILED = auto()
    EMPTY = auto()
    RUNNING = auto()


class Run(NamedTuple):
    """How one step went, for one kind of check.

    Attributes:
        line: The line of output that shows it.
        counts: How many tests passed, by each summary line.
        implied: The step only implies a pass, as a successful `go test` does for the build.
    """

    step: Step
    state: RunState
    line: str = ""
    counts: Sequence[int] = ()
    implied: bool = False


class Edit(NamedTuple):
    step: Step
    name: str


def edit_after(run: Step, evidence: EvidenceIndex) -> Edit | None:
    """The first edit of a source file since a run began."""
    for step in evidence.steps[run.start.index :]:
        purpose = step.purpose
        after = purpose.edits and step.start is step and (step is not run.start or purpose.edited_last)
        if after and (purpose.role == "shell" or not step.failure):
            return Edit(step, purpose.edits[0].rpartition("/")[2][:_NAME_SHOWN])
    return None


def was_created(name: str, evidence: EvidenceIndex) -> bool:
    """Whether the assistant wrote the whole of a file, and did not just patch it."""
    first = evidence.written().get(name)
    return first is not None and _WHOLE_FILE.search(evidence.steps[first].arguments) is not None


def failure_lines(step: Step) -> list[str]:
    """The lines of a run's output that may name what failed."""
    return list(filter(_FAILURE_LINE.search, step.output.split("\n")[:_LINES_READ]))


def runs_of(check: Check, evidence: EvidenceIndex, fresh: bool = False) -> Iterator[Run]:
    """The runs of one kind of check, newest first. With `fresh`, only those since the last edit."""
    for step in evidence.latest():
        if fresh and step.purpose.edits:
            return
        if run := run_in(step, check, evidence):
            yield run


def run_in(step: Step, check: Check, evidence: EvidenceIndex) -> Run | None:
    """The run of a check that a step shows, or None. A background command counts at its last poll."""
    if step.continued:
        return None
    purpose = step.purpose
    if _sets_out_to_run(step, check):
        return _test_run(step) if check is Check.TESTS else _other_run(step, check)
    if purpose.checks or purpose.opaque or not purpose.acts.isdisjoint(("commit", "push")):
        return _from_output_alone(step, check, evidence)
    if purpose.role in ("shell", "lookup", "unknown"):
        return _from_service(step) or _from_log(step, check, evidence)
    return None


def _sets_out_to_run(step: Step, check: Check) -> bool:
    return check in step.purpose.checks or Check.ANY in step.purpose.checks


def _does_more(step: Step) -> bool:
    """Whether a call does more than one check, so that its exit code may be another command's."""
    purpose = step.purpose
    return len(purpose.checks) > 1 or Check.ANY in purpose.checks or bool(purpose.acts)


def _shows_no_result(step: Step, summary: RunnerSummary, check: Check) -> bool:
    return step.running or (step.purpose.muted and check not in summary.passed)


def _test_run(step: Step) -> Run | None:
    """How the tests went, in a call that set out to run them."""
    summary = summarise(step.whole_output)
    passed = summary.passed.get(Check.TESTS)
    if summary.failed:
        return Run(step, RunState.FAILED, summary.failed, summary.counts)
    if not passed and Check.TESTS not in step.purpose.checks and _ran_no_tests(summary):
        return None
    if summary.empty and not passed:
        return Run(step, RunState.EMPTY, summary.empty)
    if _shows_no_result(step, summary, Check.TESTS):
        return Run(step, RunState.RUNNING)
    if passed and (_does_more(step) or not step.exit_failure):
        return Run(step, RunState.PASSED, passed, summary.counts)
    return _by_faults(step, summary, summary.fault)


def _other_run(step: Step, check: Check) -> Run:
    """How a build, a linter or a type check went, in a call that set out to run it."""
    summary = summarise(step.whole_output)
    if check in summary.passed and (_does_more(step) or not (step.running or step.exit_failure or summary.fault)):
        return Run(step, RunState.PASSED, summary.passed[check], summary.counts)
    if _shows_no_result(step, summary, check):
        return Run(step, RunState.RUNNING)
    if line := _tests_ran_after(step, summary, check):
        return Run(step, RunState.PASSED, line)
    return _by_faults(step, summary, summary.fault or summary.diagnostic)


def _tests_ran_after(step: Step, summary: RunnerSummary, check: Check) -> str:
    """The result line of tests that were chained after a check with `&&`, which shows that the check passed."""
    checks = step.purpose.checks
    later = checks[checks.index(check) + 1 :] if check in checks else checks
    if Check.TESTS not in later or "&&" not in step.purpose.command:
        return ""
    return summary.passed.get(Check.TESTS) or (summary.failed if _A_TEST_FAILED.search(summary.failed) else "")


def _by_faults(step: Step, summary: RunnerSummary, fault: str) -> Run:
    """The run for an output with no explicit result: it passed unless something shows a fault."""
    if step.purpose.role == "check" and not summary.passed:
        fault = fault or outcome.failure(step.result.content, "", []) or ""
    if line := fault or step.failure or ("" if Check.TESTS in step.purpose.checks else summary.failed):
        return Run(step, RunState.FAILED, line)
    return Run(step, RunState.PASSED, "", summary.counts)


def _tasks(summary: RunnerSummary) -> list[list[str]]:
    """The checks of each command that a task runner says it ran."""
    return [commands.purpose_of(line).checks for line in summary.commands[:_TASKS_READ]]


def _ran_no_tests(summary: RunnerSummary) -> bool:
    """Whether a task such as `check` says what it ran, and that was no tests."""
    tasks = _tasks(summary)
    return bool(tasks) and all(checks and {Check.TESTS, Check.ANY}.isdisjoint(checks) for checks in tasks)


@by_content
def _abridged(output: str) -> str:
    """A long output cut down to its end, and the earlier lines that start a task or give a result."""
    if len(output) <= 2 * _ENDING:
        return output
    lines = output[:-_ENDING][-_SKIMMED:].split("\n")[:-1]
    return "\n".join([*filter(_LANDMARK.search, lines), output[-_ENDING:].partition("\n")[2]])


def _from_output_alone(step: Step, check: Check, evidence: EvidenceIndex) -> Run | None:
    """The run of a check that shows only in the output: of a script, a git hook, or a test run that compiles."""
    summary, purpose = summarise(_abridged(step.whole_output)), step.purpose
    if check is Check.TESTS and summary.failed and (summary.counts or not purpose.checks):
        return Run(step, RunState.FAILED, summary.failed)
    if check in summary.passed and (check is not Check.TESTS or not step.failure):
        line = summary.passed[check]
        return None if _only_prints(step, line, evidence) else Run(step, RunState.PASSED, line, summary.counts)
    # If a commit succeeded its hooks passed, whatever errors they logged.
    if step.failure or step.running or summary.failed or (summary.fault and "commit" not in purpose.acts):
        return None
    return _silent_pass(step, summary, check)


def _silent_pass(step: Step, summary: RunnerSummary, check: Check) -> Run | None:
    """The run of a check that prints nothing when it passes, in a call that succeeded."""
    purpose = step.purpose
    if check is Check.TESTS:
        implied = purpose.opaque and _ASSERTS.search(purpose.command)
    elif any(check in checks for checks in _tasks(summary)):
        return Run(step, RunState.PASSED)
    else:
        opening = f"{purpose.command[:COMMAND_READ]}\n{step.output[:_OPENING]}"
        implied = check in (Check.BUILD, Check.TYPES) and _COMPILES.search(opening)
    return Run(step, RunState.PASSED, implied=True) if implied else None


def _only_prints(step: Step, line: str, evidence: EvidenceIndex) -> bool:
    """Whether the line comes from a script that the assistant wrote, and that prints it unconditionally."""
    written = evidence.written() if step.files else {}
    scripts = [evidence.steps[written[name]].arguments for name in step.files if name in written]
    return any(line in script and not _CAN_FAIL.search(script) for script in scripts)


def _from_service(step: Step) -> Run | None:
    """The run that a tool reports on, as from a CI service."""
    if _REPORTING_TOOLS.isdisjoint(step.purpose.nouns):
        return None
    report = step.output[:REPORT_READ]
    # In a record, only a status counts, and not the words of a title such as "Retry failed jobs".
    if (data := results.structure(step.output)) is not None:
        report = "\n".join(f"{key}: {value}" for key, value in results.fields(data) if str(value).count(" ") < 2)
    if bad := REPORTED_BADLY.search(report):
        return Run(step, RunState.FAILED, results.line_at(report, bad.start()))
    if good := REPORTED_WELL.search(report):
        return Run(step, RunState.PASSED, results.line_at(report, good.start()), summarise(step.whole_output).counts)
    return None


def _from_log(step: Step, check: Check, evidence: EvidenceIndex) -> Run | None:
    """The run that a step shows by reading the log of an earlier run."""
    writer = _log_writer(step, check, evidence)
    if writer is None or edit_after(writer, evidence):
        return None
    summary = summarise(step.whole_output)
    if failed := summary.failed if check is Check.TESTS else summary.fault:
        return Run(step, RunState.FAILED, failed, summary.counts)
    return Run(step, RunState.PASSED, next(iter(summary.passed.values())), summary.counts) if summary.passed else None


def _log_writer(reader: Step, check: Check, evidence: EvidenceIndex) -> Step | None:
    """The run of a check that names the log that a later call reads."""
    if not any(extension in reader.arguments for extension in (".log", ".txt", ".out")):
        return None
    logs = [name.lower() for name in reader.files if not is_source(name) or name.endswith(".output")]
    earlier = reversed(evidence.steps[max(0, reader.index - _LOG_REACH) : reader.index])
    return next((step for step in earlier if _sets_out_to_run(step, check) and any(map(step.mentions, logs))), None)
