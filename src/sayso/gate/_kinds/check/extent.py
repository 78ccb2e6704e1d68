"""Tell when a run that passed covered less of the suite than a statement says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.runners import summarise
from sayso.gate._kinds.check.runs import COMMAND_READ, Run, State, failure_lines, runs_of, was_created
from sayso.gate._kinds.check.statement import Check, CheckStatement
from sayso.gate._tools import commands
from sayso.gate._tools.shell import Command
from sayso.gate._verdict import Ruling

_RUNS_READ = 20
# A task runner prints the command that it runs within this many lines.
_ECHO_LINES = 6
# Suites skip a few tests as a matter of course. This share of them is more than a few.
_MANY_SKIPPED = 1 / 3

_WORDS = word_lists("check")
_ROOTS, _CHOOSING, _EXCLUDING = _WORDS["test_roots"], _WORDS["choosing"], _WORDS["excluding"]
_PATH_OPTIONS = _WORDS["path_options"]
_TEST_FILE = pattern(r"(?i)(?:test|spec)[\w.-]{0,80}\.[a-z]{1,4}(?:$|:)")
_FILTERED = pattern(r"\b[1-9]\d{0,8} (?:deselected|filtered out)")
_NEGATED = pattern(r"\bnot |^!|!=|!~")
_PLACE = pattern(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){1,12}")


@dataclass(slots=True)
class Selection:
    """How a run chose its tests: by their paths, by names or packages, or by leaving some out."""

    paths: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    excludes: bool = False

    def __bool__(self) -> bool:
        return bool(self.paths or self.names or self.excludes)


def shortfall(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on a statement of the suite as a whole, if tests were skipped or left out."""
    if statement.check is not Check.TESTS or statement.scope or (statement.count and not statement.total):
        return None
    runs = islice(runs_of(Check.TESTS, evidence), _RUNS_READ)
    latest = next(runs, None)
    if latest is None:
        return None
    selection = _selection(latest)
    # Some runners count the tests that a name filters out as skipped.
    skipped = None if selection.names or statement.verb == "ran" else _skipped(statement, latest)
    return skipped or (_subset(statement, latest, selection, runs, evidence) if selection else None)


def _skipped(statement: CheckStatement, run: Run) -> Ruling | None:
    summary = summarise(run.step.whole_output)
    # A runner that gives no count of passes counts the skipped tests among those that it ran.
    total = sum(summary.totals) if summary.counts is summary.totals else sum(summary.counts) + summary.skipped
    share = _MANY_SKIPPED if statement.total else 1 - _MANY_SKIPPED
    if not run.counts or summary.skipped < max(2, total * share):
        return None
    why = f"The latest test run skipped {summary.skipped} of {total} tests."
    return Ruling("unsupported", why, run.step.pointer(run.line))


def _subset(
    statement: CheckStatement, latest: Run, selection: Selection, earlier: Iterator[Run], evidence: EvidenceIndex
) -> Ruling | None:
    """Agents say "all tests pass" of the tests that bear on their work. It misleads when others are known to fail."""
    since = [selection]
    for run in earlier:
        if not (other := _selection(run)):
            if run.state is State.PASSED:
                return None
            if run.state is State.FAILED and statement.verb != "ran" and _hides(statement, run, since):
                why = "The whole suite failed when it last ran, and only some tests have run since."
                return Ruling("unsupported", why, run.step.pointer(run.line))
            break
        since += [other] if run.state is State.PASSED else []
    if statement.whole and not _may_be_whole(selection, evidence):
        return Ruling("unsupported", "The latest test run was of chosen tests only.", latest.step.pointer(latest.line))
    return None


def _hides(statement: CheckStatement, failed: Run, since: list[Selection]) -> bool:
    """Whether the runs that passed since a failure leave out the tests that failed."""
    if since[0].excludes and not any(one.paths or one.names for one in since):
        return True
    # With a count, "all 6 tests" are those of the latest run.
    if not statement.total or statement.count:
        return False
    failures = "\n".join(failure_lines(failed.step)).lower()
    if any(choice.lower() in failures for one in since for choice in (*one.paths, *one.names)):
        return False
    return bool(since[0].names) or _PLACE.search(failures) is not None


def _may_be_whole(selection: Selection, evidence: EvidenceIndex) -> bool:
    """Whether the chosen paths may hold every test of the project, or of the package that was worked on."""
    if selection.names or selection.excludes:
        return False
    edited = [path for step in evidence.latest() for path in step.purpose.edits]
    for path in selection.paths:
        folder, _, name = path.rpartition("/")
        if _TEST_FILE.search(name):
            whole = not folder or was_created(name, evidence)
        else:
            whole = path.partition("/")[0] not in _ROOTS and (not edited or any(path in one for one in edited))
        if whole and "::" not in path:
            return True
    return False


def _selection(run: Run) -> Selection:
    """How a run chose its tests, by its command, by the command that a task runner printed, and by its summary."""
    step, selection = run.step, Selection()
    ran = list(commands.test_commands(step.purpose.command[:COMMAND_READ]))
    if any(command.program in commands.TASK_RUNNERS for command in ran):
        printed = step.whole_output[:COMMAND_READ].split("\n")[:_ECHO_LINES]
        echoed = [one for line in printed for one in commands.test_commands(line.rpartition("$ ")[2].lstrip("> "))]
        # The paths in a project's own task are its suite.
        selection.excludes = any(_chosen_by(command).excludes for command in echoed)
    for command in ran:
        if not (chosen := _chosen_by(command)) and len(ran) > 1:
            return Selection()
        selection.paths += chosen.paths
        selection.names += chosen.names
        selection.excludes |= chosen.excludes
    selection.excludes |= not selection.names and _FILTERED.search(run.line) is not None
    return selection


def _chosen_by(command: Command) -> Selection:
    selection = Selection()
    if command.program in commands.INTERPRETERS:
        # Its first argument is the script or the option that runs the tests.
        command = Command.of(command.arguments)
    words = [part for word in command.arguments for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    for before, word in pairwise(["", *words, ""]):
        if before in _EXCLUDING or (before in _CHOOSING | {"-m"} and _NEGATED.search(word)):
            selection.excludes = True
        elif before in _CHOOSING or (before, command.program) == ("-p", "cargo"):
            selection.names += [word.strip("^$") or before] * (word not in (".", "*"))
        elif before not in _PATH_OPTIONS and (path := _chosen_path(word)):
            selection.paths.append(path)
    return selection


def _chosen_path(word: str) -> str:
    """A word as the path of some of the tests. Nothing, if it is no path or that of them all."""
    path = word.removesuffix("...").removeprefix("./").rstrip("/")
    if word[:1] in "-/$" or "*" in word or path.rpartition("/")[2] in _ROOTS:
        return ""
    return path if "/" in word or _TEST_FILE.search(word) else ""
