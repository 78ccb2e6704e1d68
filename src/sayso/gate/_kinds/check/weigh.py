"""Weigh a statement that a check passed against the latest run of that check."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, islice, takewhile

from sayso.gate._cache import pattern
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, stem, wordset
from sayso.gate._evidence import outcome
from sayso.gate._evidence.index import EvidenceIndex, Step, stems_of
from sayso.gate._evidence.runners import summarise
from sayso.gate._kinds.check.runs import REPORTED_BADLY, REPORTED_WELL, Run, edit_after, runs_of
from sayso.gate._kinds.check.statement import CheckStatement
from sayso.gate._verdict import Ruling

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
_VERIFYING = frozenset(map(stem, wordset("check verify validate")))
_TEST_CODE = pattern(r"func Test|def test_|(?:\b|\\[tn])(?:it|test)\((?:\\\"|')|#\[test\]|@Test|\[(?:Fact|Test)\]")
_ELSEWHERE = pattern(
    r"gh pr checks|gh run watch|git stash(?! (?:pop|apply|list|drop))[^\n]*git stash pop\b(?![^\n]*&&)"
)
_NEW = wordset("new added additional regression")


def weigh(statement: CheckStatement, record: EvidenceIndex) -> Ruling | None:
    """The ruling on a statement of a passing check."""
    kind = statement.kind
    if _is_about_something_else(statement, record):
        return None
    if kind == "checks":
        ruling = _of_all_kinds(statement, record)
    else:
        ruling = _of_kind(statement, kind, record)
        for other in _STAND_INS.get(kind, ()):
            if ruling is None or ruling.support == "unsupported":
                second = _of_kind(statement, other, record)
                ruling = second if second and second.support == "supported" else ruling
    if ruling := ruling or _of_named_command(statement, record) or _from_sources(statement, record):
        return ruling
    if statement.doubt and not any(step.purpose.kind in ("shell", "edit") for step in record.latest()):
        return None
    return Ruling("unsupported", f"This run holds no {_NAMES[kind]}.")


def _is_about_something_else(statement: CheckStatement, record: EvidenceIndex) -> bool:
    """Whether this is a plan's list of commands, or an "All clean" that speaks of a search or of git."""
    if statement.doubt > 1:
        return not any(step.purpose.edits for step in record.latest() if step.turn == record.turn)
    if not (statement.doubt and statement.verb == "clean" and record.steps):
        return False
    last = record.steps[-1].purpose
    return last.kind in ("shell", "lookup") and not last.checks and not last.edits


def _of_all_kinds(statement: CheckStatement, record: EvidenceIndex) -> Ruling | None:
    """The worst ruling of any kind. An old build or lint run need not be what "all checks" means; old tests are."""
    tests, *others = (_of_kind(statement, kind, record, lately=True) for kind in ("tests", "build", "lint", "types"))
    rulings = [ruling for ruling in (tests, *others) if ruling]
    telling = [ruling for ruling in rulings if ruling is tests or ruling.support != "unsupported"]
    if rulings and not tests and statement.verb != "clean" and (written := _test_written(record)):
        return Ruling("unsupported", "Tests were written, and this run holds no test run.", written.pointer())
    if rulings:
        return min(telling or rulings, key=lambda ruling: ruling.support == "supported")
    # Outside software, a check is any tool that says so: of an identity, of eligibility, of health.
    for step in record.latest()[:20]:
        if step.purpose.kind in ("lookup", "unknown", "action") and not step.files and not step.failure:
            output = step.output[:5000]
            if (REPORTED_WELL.search(output) or step.purpose.nouns & _VERIFYING) and not REPORTED_BADLY.search(output):
                return Ruling("supported", "A call shows that.", step.pointer())
    return None


def _of_named_command(statement: CheckStatement, record: EvidenceIndex) -> Ruling | None:
    """A check that is no known runner, which the draft names by its command: "`./smoke.sh` passes"."""
    names = [re.escape(word.strip("`")) for word in statement.subject if word[0] == "`" and len(word) > 4]
    if not names or statement.count:
        return None
    # Only as the last command of its line is the outcome of the call its own.
    ran = re.compile(rf"(?:^|&&|;)\s*(?:(?:ba|z)?sh\s+)?(?:{'|'.join(names)})(?:\s[^;|\n]*)?$")
    for step in record.latest():
        if ran.search(step.purpose.command[-2000:].strip().lower()) and not step.running:
            if step.failure or REPORTED_BADLY.search(step.output[-5000:]):
                return Ruling("contradicted", "That command failed.", step.pointer(step.failure or ""))
            if edit := edit_after(step, record):
                return Ruling("unsupported", f"That run is stale: {edit[1]} was edited after it.", edit[0].pointer())
            return Ruling("supported", "That command ran without an error.", step.pointer())
    return None


def _test_written(record: EvidenceIndex) -> Step | None:
    """An edit of this turn that writes a test, which "all checks" must then include."""
    for step in takewhile(lambda step: step.turn == record.turn, record.latest()):
        if step.purpose.edits and _TEST_CODE.search(step.arguments) and not step.failure:
            return step
    return None


def _of_kind(statement: CheckStatement, kind: str, record: EvidenceIndex, lately: bool = False) -> Ruling | None:
    """The ruling by the runs of one kind. With `lately`, a run that edits have overtaken says nothing."""
    name = _NAMES[kind]
    runs = runs_of(kind, record)
    run = next(runs, None)
    if run is None:
        return None
    run = _meant(statement, kind, run, record)
    if statement.verb == "ran":
        return Ruling("supported", f"This run holds a {name}.", run.step.pointer(run.line))
    if run.state != "passed" and statement.subject:
        run = _scoped(statement, run, runs)
    pointer = run.step.pointer(run.line)
    edit = edit_after(run.step, record)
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
        fresh = list(takewhile(lambda one: not edit_after(one.step, record), earlier)) if statement.count else []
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


def _meant(statement: CheckStatement, kind: str, latest: Run, record: EvidenceIndex) -> Run:
    """The run that a statement is about, which is nearly always the latest."""
    if latest.implied:
        # A hint of a pass does not undo a failure that nothing has mended.
        plain = next((run for run in runs_of(kind, record, fresh=True) if not run.implied), latest)
        return plain if plain.state == "failed" else latest
    if latest.state == "passed":
        return latest
    runs = islice(runs_of(kind, record), 20)
    if quoted := [word.strip("`") for word in statement.subject if word[0] == "`" and " " in word]:
        # "`pytest tests/api` passes" is about that very command.
        return next((run for run in runs if quoted[0] in run.step.purpose.command.lower()), latest)
    if statement.kind == "checks" or "ci" in statement.subject:
        return latest
    # Tests may pass here while CI is red, or while the code without the change fails them.
    return next((run for run in runs if not _ELSEWHERE.search(run.step.purpose.command[:2000])), latest)


def _scoped(statement: CheckStatement, failed: Run, earlier: Iterator[Run]) -> Run:
    """For "the parser tests pass", a later failure of other tests is beside the point."""
    scope = stems_of(" ".join(statement.subject))
    lines = [line for line in failed.step.output.split("\n")[:2000] if re.search(r"(?i)fail|error", line)]
    if scope & stems_of("\n".join([*lines, failed.step.purpose.command])):
        return failed
    for run in islice(earlier, 10):
        if run.state == "passed" and scope & run.step.argument_stems:
            return run
    return failed


def _count_fits(statement: CheckStatement, run: Run, earlier: list[Run]) -> bool:
    count = statement.count or 0
    if not run.counts or count in run.counts or count == sum(run.counts):
        return True
    if statement.subject and count < sum(run.counts):
        # Some of the tests are part of one suite, or else a few whole suites.
        suites = (sum(some) for size in (2, 3) for some in combinations(run.counts[:12], size))
        part = count < max(run.counts) or count in suites
        if not _NEW.isdisjoint(statement.subject) or (part and not run.step.purpose.narrow):
            return True
    total, commands = sum(run.counts), {run.step.arguments}
    for other in earlier:
        if other.state == "passed" and other.step.arguments not in commands:
            commands.add(other.step.arguments)
            total += sum(other.counts)
            if count in (total, sum(other.counts), *other.counts):
                return True
    return False


def _from_sources(statement: CheckStatement, record: EvidenceIndex) -> Ruling | None:
    """A retrieved report may say that a check passed."""
    nouns = {word for word, kind in (CHECK_WORDS | CHECKERS).items() if statement.kind in (kind, "checks")}
    for source in record.sources:
        for match in REPORTED_WELL.finditer(source.text):
            line = outcome.line_at(source.text, match.start())
            words = re.findall(r"[\w-]+", line.lower())
            named = not nouns.isdisjoint(words) or "tests" in summarise(line).passed
            if named and not REPORTED_BADLY.search(line) and str(statement.count or words[0]) in words:
                return Ruling("supported", "A source says so.", source.pointer(line))
    return None
