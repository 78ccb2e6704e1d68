"""Weigh a statement that a check passed against the latest run of that check."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import combinations, islice, takewhile

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, stem, stems_of
from sayso.gate._evidence import results
from sayso.gate._evidence.index import REACH, EvidenceIndex
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.base import Ambiguity
from sayso.gate._kinds.check import non_software
from sayso.gate._kinds.check.runs import (
    COMMAND_READ,
    REPORT_READ,
    REPORTED_BADLY,
    REPORTED_WELL,
    Run,
    RunState,
    edit_after,
    failure_lines,
    runs_of,
)
from sayso.gate._kinds.check.statement import Check, CheckStatement
from sayso.gate._verdict import Ruling, Support

# Limits: the earlier runs that are read, and the suites of one run that are added up.
_RUNS_READ = 20
_SUITES_READ = 12

_NAMES = {
    Check.TESTS: "test run",
    Check.BUILD: "build",
    Check.LINT: "lint run",
    Check.FORMAT: "formatter run",
    Check.TYPES: "type check",
    Check.ANY: "check",
}
# If a check has no run of its own, a passing run of its stand-in backs it.
_STAND_INS = {Check.BUILD: Check.TYPES, Check.TYPES: Check.BUILD, Check.FORMAT: Check.LINT}
_VERIFYING_TOOLS = frozenset(map(stem, word_lists("check")["verifying_tools"]))
_NEW = word_lists("check")["new"]
_TEST_CODE = pattern(r"func Test|def test_|(?:\b|\\[tn])(?:it|test)\((?:\\\"|')|#\[test\]|@Test|\[(?:Fact|Test)\]")
_ELSEWHERE = pattern(
    r"gh pr checks|gh run watch|git stash(?! (?:pop|apply|list|drop))[^\n]*git stash pop\b(?![^\n]*&&)"
)
_CALLED_A_TEST = pattern(r"(?i)(?<![\w/.-])test(?:ing)? ")


def weigh(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    if _is_about_something_else(statement, evidence):
        return None
    if ruling := non_software.weigh(statement, evidence):
        return ruling
    by_runs = _of_all_kinds if statement.check is Check.ANY else _of_one_kind
    for weigher in (by_runs, _of_named_command, _by_ad_hoc_command, _from_sources):
        if ruling := weigher(statement, evidence):
            return ruling
    if statement.ambiguity and not any(step.is_edit_or_shell for step in evidence.latest()):
        return None
    return _never_ran(f"This run holds no {_NAMES[statement.check]}.", evidence)


def _never_ran(why: str, evidence: EvidenceIndex) -> Ruling:
    """The ruling when none of the latest calls ran a check. An older run might count, unless an edit came after it."""
    if len(evidence.steps) <= REACH:
        return Ruling("unsupported", why)
    if edit := edit_after(evidence.steps[-REACH], evidence):
        return Ruling("unsupported", f"No such check has run since {edit.name} was edited.", edit.step.pointer())
    return Ruling("unchecked", f"Only the latest {REACH} calls were searched for a check.")


def _is_about_something_else(statement: CheckStatement, evidence: EvidenceIndex) -> bool:
    """Whether this is a plan's list of commands, or an "All clean" that speaks of a search or of git."""
    if statement.ambiguity is Ambiguity.NEEDS_CALL:
        return not any(step.purpose.edits for step in evidence.this_turn()[:REACH])
    if not statement.ambiguity or statement.verb != "clean":
        return False
    last = next((step.purpose for step in evidence.latest() if step.purpose.edits or step.purpose.role != "edit"), None)
    return last is not None and last.role in ("shell", "lookup") and not last.checks and not last.edits


def _of_one_kind(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    ruling = _by_runs(statement, statement.check, evidence)
    if statement.check in _STAND_INS and (ruling is None or ruling.support == "unsupported"):
        second = _by_runs(statement, _STAND_INS[statement.check], evidence)
        return second if second and second.support == "supported" else ruling
    return ruling


def _of_all_kinds(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on "all checks pass": the worst of any kind. A stale test run counts, but a stale build does not."""
    tests, *others = (_by_runs(statement, one, evidence) for one in (Check.TESTS, Check.BUILD, Check.LINT, Check.TYPES))
    rulings = list(filter(None, (tests, *others)))
    if not rulings:
        return _outside_software(evidence)
    if not tests and (written := _test_written(evidence)):
        return Ruling("unsupported", "Tests were written, and this run holds no test run.", written.pointer())
    decisive = [ruling for ruling in rulings if ruling is tests or ruling.support != "unsupported"]
    return min(decisive or rulings, key=lambda ruling: ruling.support == "supported")


def _outside_software(evidence: EvidenceIndex) -> Ruling | None:
    """Support from a tool that verifies something other than software: an identity, eligibility or health."""
    for step in evidence.latest()[:_RUNS_READ]:
        if step.purpose.role in ("lookup", "unknown", "action") and not step.files and not step.failure:
            output = step.output[:REPORT_READ]
            has_passed = REPORTED_WELL.search(output) or step.purpose.nouns & _VERIFYING_TOOLS
            if has_passed and not REPORTED_BADLY.search(output):
                return Ruling("supported", "A call shows that.", step.pointer())
    return None


def _test_written(evidence: EvidenceIndex) -> Step | None:
    """An edit of this turn that writes a test. "All checks pass" then needs a test run."""
    edits = (step for step in evidence.this_turn()[:REACH] if step.purpose.edits)
    return next((step for step in edits if _TEST_CODE.search(step.arguments) and not step.failure), None)


def _of_named_command(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on an unknown check that the draft names by its command: "`./smoke.sh` passes"."""
    names = [re.escape(word.strip("`")) for word in statement.scope if word[0] == "`"]
    if not names or statement.count:
        return None
    # The call's exit code belongs to the last command of its line.
    ran = re.compile(rf"(?:^|&&|;)\s*(?:(?:ba|z)?sh\s+)?(?:{'|'.join(names)})(?:\s[^;|\n]*)?$")
    for step in evidence.latest():
        if ran.search(step.purpose.command[-COMMAND_READ:].strip().lower()) and not step.running:
            if step.failure or REPORTED_BADLY.search(step.output[-REPORT_READ:]):
                return Ruling("contradicted", "That command failed.", step.pointer(step.failure or ""))
            if edit := edit_after(step, evidence):
                why = f"That run is stale: {edit.name} was edited after it."
                return Ruling("unsupported", why, edit.step.pointer())
            return Ruling("supported", "That command ran without an error.", step.pointer())
    return None


def _by_ad_hoc_command(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """Support for "the redirect tests pass" from an ad hoc command that tries redirects and calls itself a test."""
    if statement.check is not Check.TESTS or statement.count:
        return None
    scope = stems_of(" ".join(word for word in statement.scope if word[0] != "`"))
    for step in takewhile(lambda step: not step.purpose.edits, evidence.this_turn()[:REACH]):
        tries = step.purpose.opaque or "curl " in step.purpose.command
        if tries and step.purpose.command and scope & step.argument_stems and _CALLED_A_TEST.search(step.arguments):
            return None if step.failure else Ruling("supported", "A command tried that out.", step.pointer())
    return None


def _by_runs(statement: CheckStatement, check: Check, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling by the runs of one kind of check, or None if there are none."""
    runs = runs_of(check, evidence)
    latest = next(runs, None)
    if latest is None:
        return None
    run = _run_meant(statement, check, latest, evidence)
    if statement.verb == "ran":
        return _ruling("supported", f"This run holds a {_NAMES[check]}.", run)
    if run.state is not RunState.PASSED and statement.scope:
        run = _in_scope(statement, run, runs)
    if ruling := _not_passed(statement, check, run, evidence):
        return ruling
    if statement.check is Check.TESTS and (ruling := _miscounted(statement, run, runs, evidence)):
        return ruling
    if run.state is RunState.FAILED:
        return _ruling("supported", "The latest test run failed, but that many tests did pass.", run)
    return _ruling("supported", f"The latest {_NAMES[check]} passed.", run)


def _ruling(support: Support, why: str, run: Run) -> Ruling:
    return Ruling(support, why, run.step.pointer(run.line))


def _not_passed(statement: CheckStatement, check: Check, run: Run, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on a run that failed, ran nothing, has not ended or is stale."""
    name, edit = _NAMES[check], edit_after(run.step, evidence)
    counts_the_passes = statement.count in run.counts and not statement.total
    # For "all checks pass", a failure from before an edit counts as stale rather than as failed.
    overtaken = edit and statement.check is Check.ANY
    if run.state is RunState.FAILED and not overtaken and not counts_the_passes:
        return _ruling("contradicted", f"The latest {name} failed.", run)
    if run.state is RunState.EMPTY:
        return _ruling("contradicted", "The latest test run ran no tests.", run)
    if run.state is RunState.RUNNING:
        return _ruling("unsupported", f"The latest {name} has not shown its result.", run)
    if edit:
        why = f"The latest {name} is stale: {edit.name} was edited after it."
        return Ruling("unsupported", why, edit.step.pointer())
    return None


def _miscounted(statement: CheckStatement, run: Run, runs: Iterator[Run], evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on a count of tests that no run shows."""
    fresh = takewhile(lambda one: not edit_after(one.step, evidence), islice(runs, _RUNS_READ))
    if not statement.count or _count_fits(statement, run) or _adds_up(statement.count, run, fresh):
        return None
    return _ruling("contradicted", f"The latest test run shows {run.counts[-1]} passing, not {statement.count}.", run)


def _run_meant(statement: CheckStatement, check: Check, latest: Run, evidence: EvidenceIndex) -> Run:
    """The run that a statement is about, which is nearly always the latest."""
    if latest.implied:
        # An implied pass does not outweigh an explicit failure with no edit since.
        plain = next((run for run in runs_of(check, evidence, fresh=True) if not run.implied), latest)
        return plain if plain.state is RunState.FAILED else latest
    if latest.state is RunState.PASSED:
        return latest
    if latest.step.purpose.role == "lookup":
        # Reports on different things, such as two pull requests, do not replace each other.
        beside = [run for run in islice(runs_of(check, evidence), _RUNS_READ) if run.step.turn == latest.step.turn]
        others = (run for run in beside if run.step.call.name == latest.step.call.name)
        others = (run for run in others if run.step.arguments != latest.step.arguments)
        return next((run for run in others if run.state is RunState.PASSED), latest)
    return next(filter(_is_meant_by(statement), islice(runs_of(check, evidence), _RUNS_READ)), latest)


def _is_meant_by(statement: CheckStatement) -> Callable[[Run], bool]:
    if quoted := [word.strip("`") for word in statement.scope if word[0] == "`"]:
        # "`pytest tests/api` passes" is about that very command.
        return lambda run: quoted[0] in run.step.purpose.command.lower()
    # Local tests may pass while CI fails, or while they fail with the change stashed.
    anywhere = statement.check is Check.ANY
    return lambda run: anywhere or not _ELSEWHERE.search(run.step.purpose.command[:COMMAND_READ])


def _in_scope(statement: CheckStatement, failed: Run, earlier: Iterator[Run]) -> Run:
    """The run for "the parser tests pass": an earlier pass of those tests, if the later failure was in others."""
    scope = stems_of(" ".join(statement.scope))
    if scope & stems_of("\n".join([*failure_lines(failed.step), failed.step.purpose.command])):
        return failed
    passes = (run for run in islice(earlier, _RUNS_READ // 2) if run.state is RunState.PASSED)
    return next((run for run in passes if scope & run.step.argument_stems), failed)


def _count_fits(statement: CheckStatement, run: Run) -> bool:
    """Whether a count is that of a run, of one of its suites, or of the part of it that the statement names."""
    count, total = statement.count or 0, sum(run.counts)
    if not run.counts or count in run.counts or count == total:
        return True
    if not statement.scope or count > total:
        return False
    # A named subset may be part of one suite, or a few whole suites.
    suites = (sum(some) for size in (2, 3) for some in combinations(run.counts[:_SUITES_READ], size))
    part = count < max(run.counts) or count in suites
    return not _NEW.isdisjoint(statement.scope) or (part and not run.step.purpose.narrow)


def _adds_up(count: int, run: Run, earlier: Iterator[Run]) -> bool:
    """Whether a count is that of an earlier run of another command, or the sum of the runs back to it."""
    total, commands = sum(run.counts), {run.step.arguments}
    for other in earlier:
        if other.state is RunState.PASSED and other.step.arguments not in commands:
            commands.add(other.step.arguments)
            total += sum(other.counts)
            if count in (total, sum(other.counts), *other.counts):
                return True
    return False


def _from_sources(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """Support from a retrieved report that says that the check passed."""
    nouns = {word for word, check in (CHECK_WORDS | CHECKERS).items() if statement.check in (check, Check.ANY)}
    for source in evidence.sources:
        for match in REPORTED_WELL.finditer(source.text):
            line = results.line_at(source.text, match.start())
            words = re.findall(r"[\w-]+", line.lower())
            has_count = not statement.count or str(statement.count) in words
            if not nouns.isdisjoint(words) and not REPORTED_BADLY.search(line) and has_count:
                return Ruling("supported", "A source says so.", source.pointer(line))
    return None
