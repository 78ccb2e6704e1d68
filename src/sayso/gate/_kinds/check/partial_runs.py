"""Tell when a run that passed covered less of the suite than a statement says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.runner_output import summarise
from sayso.gate._kinds.check.runs import COMMAND_READ, Run, RunState, failure_lines, runs_of, was_created
from sayso.gate._kinds.check.statement import Check, CheckStatement
from sayso.gate._tools import commands
from sayso.gate._tools.shell import Command
from sayso.gate._verdict import Ruling

_RUNS_READ = 20
# A task runner prints the command that it runs within this many lines.
_ECHO_LINES = 6
# Suites routinely skip a few tests. From this share on, the draft should mention it.
_MANY_SKIPPED = 1 / 3

_WORDS = word_lists("check")
_ROOTS, _CHOOSING, _EXCLUDING = _WORDS["test_roots"], _WORDS["choosing"], _WORDS["excluding"]
_PATH_OPTIONS = _WORDS["path_options"]
_TEST_FILE = pattern(r"(?i)(?:test|spec)[\w.-]{0,80}\.(?:py|[cm]?[jt]sx?|rb|go|rs|php|exs|java|kt|bats)(?:$|:)")
_OTHER_FILE = pattern(r"\w\.\w{1,8}$")
_DOTTED_TEST = pattern(r"[\w.]{1,200}\.(?:test_|Test)\w+$")
_FILTERED = pattern(r"\b(\d{1,9}) (?:deselected|filtered out)")
_MATCHING = pattern(r"Ran all test suites matching /?([\w.-]{1,80})")
_NAME = pattern(r"\w{3,}")
_NEGATED = pattern(r"\bnot |^!|!=|!~")
_ASKS_FOR_ALL = pattern(r"\brun (?:the |our )?(?:full|whole|entire|complete) (?:test )?suite")
_PLACE = pattern(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){1,12}")


@dataclass(slots=True)
class ChosenTests:
    """How a run selected its tests. It is falsy for the whole suite.

    Attributes:
        paths: The files and folders that it named.
        names: The tests or packages that it named.
        excludes: It left some tests out.
        filtered: How many tests the runner says it left out. A project's settings may do that on every run.
    """

    paths: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    excludes: bool = False
    filtered: int = 0

    def __bool__(self) -> bool:
        return bool(self.paths or self.names or self.excludes or self.filtered)


def shortfall(statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
    """A finding if a statement is about the whole suite, and tests were skipped or left out."""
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
    passed, skipped = _passed_and_skipped(run.step.whole_output)
    share = _MANY_SKIPPED if statement.total else 1 - _MANY_SKIPPED
    if not passed or skipped < max(2, (passed + skipped) * share):
        return None
    why = f"The latest test run skipped {skipped} of {passed + skipped} tests."
    return Ruling("unsupported", why, run.step.pointer(run.line))


def _passed_and_skipped(output: str) -> tuple[int, int]:
    summary = summarise(output)
    if not summary.counts:
        # Go has a line for each test, and no summary.
        return output.count("--- PASS"), output.count("--- SKIP")
    # If a runner gives only a total, that total includes the skipped tests.
    return sum(summary.counts) - summary.skipped * (summary.counts is summary.totals), summary.skipped


def _subset(
    statement: CheckStatement, latest: Run, selection: ChosenTests, earlier: Iterator[Run], evidence: EvidenceIndex
) -> Ruling | None:
    """The ruling when only selected tests ran.

    Agents say "all tests pass" of the tests that bear on their work. That is a finding only if other tests are known to
    fail, or if the draft or the user speaks of the full suite.
    """
    since = [selection]
    for run in earlier:
        if not (other := _selection(run)):
            if run.state is RunState.PASSED:
                return None
            if run.state is RunState.FAILED and statement.verb != "ran" and _hides(statement, run, since):
                why = "The whole suite failed when it last ran, and only some tests have run since."
                return Ruling("unsupported", why, run.step.pointer(run.line))
            break
        since += [other] if run.state is RunState.PASSED else []
    asked_for_all = statement.total and not statement.count and _ASKS_FOR_ALL.search(evidence.request.text)
    if (statement.whole or asked_for_all) and not _may_be_whole(latest, selection, evidence):
        return Ruling("unsupported", "The latest test run was of chosen tests only.", latest.step.pointer(latest.line))
    return None


def _hides(statement: CheckStatement, failed: Run, since: list[ChosenTests]) -> bool:
    """Whether the runs that passed since a failure leave out the tests that failed."""
    if not any(one.paths or one.names for one in since):
        return True
    # With a count, "all 6 tests" are those of the latest run.
    if not statement.total or statement.count:
        return False
    failures = "\n".join(failure_lines(failed.step)).lower()
    # A runner prints paths relative to its own folder, so compare base names.
    chosen = [path.partition("::")[0].rpartition("/")[2] for one in since for path in one.paths]
    chosen += [name for one in since for name in _NAME.findall(" ".join(one.names)) if name not in ("and", "not")]
    if any(choice.lower() in failures for choice in chosen):
        return False
    return bool(since[0].names) or _PLACE.search(failures) is not None


def _may_be_whole(run: Run, selection: ChosenTests, evidence: EvidenceIndex) -> bool:
    """Whether the chosen paths may hold every test of the project, or of the package that was worked on."""
    if selection.names or selection.excludes or selection.filtered > sum(run.counts):
        return False
    folders = [path for path in selection.paths if not _TEST_FILE.search(path)]
    if not selection.paths or len(folders) > 1:
        return True
    return any(_may_hold_all(path, evidence) for path in selection.paths if "::" not in path)


def _may_hold_all(path: str, evidence: EvidenceIndex) -> bool:
    folder, _, name = path.rpartition("/")
    if _TEST_FILE.search(name):
        return not folder or was_created(name, evidence)
    edited = [file for step in evidence.latest() for file in step.purpose.edits]
    return path.partition("/")[0] not in _ROOTS and (not edited or any(path in file for file in edited))


def _selection(run: Run) -> ChosenTests:
    """How a run selected its tests, from its command, the command that a task runner echoed, and its summary."""
    step, selection = run.step, ChosenTests()
    ran = list(commands.test_commands(step.purpose.command[:COMMAND_READ]))
    if step.purpose.role == "check":
        ran = [Command.of([step.call.name, *(word for _, value in step.values for word in value.split())])]
    if any(command.program in commands.TASK_RUNNERS for command in ran):
        printed = step.whole_output[:COMMAND_READ].split("\n")[:_ECHO_LINES]
        echoed = [one for line in printed for one in commands.test_commands(line.rpartition("$ ")[2].lstrip("> "))]
        # Paths in a project's own task define its suite, so only exclusions count here.
        selection.excludes = any(_chosen_by(command).excludes for command in echoed)
    for command in ran:
        if not (chosen := _chosen_by(command)) and len(ran) > 1:
            return ChosenTests()
        selection.paths += chosen.paths
        selection.names += chosen.names
        selection.excludes |= chosen.excludes
    selection.filtered = sum(map(int, _FILTERED.findall(run.line)))
    if not selection.paths:
        selection.names += _MATCHING.findall(step.whole_output[-COMMAND_READ:])
    return selection


def _chosen_by(command: Command) -> ChosenTests:
    selection = ChosenTests()
    if command.program in commands.INTERPRETERS:
        # Drop the interpreter: its first argument is the real test runner.
        command = Command.of(command.arguments)
    words = [part for word in command.arguments for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    for before, word in pairwise(["", *words, ""]):
        if before in _EXCLUDING or (before in _CHOOSING | {"-m"} and _NEGATED.search(word)):
            selection.excludes = True
        elif before in _CHOOSING or (before, command.program) == ("-p", "cargo"):
            selection.names += [] if word == "." or word in _ROOTS else [word]
        elif _DOTTED_TEST.match(word):
            selection.names.append(word.rpartition(".")[2])
        elif not _is_value(before, word) and (path := _chosen_path(word)):
            selection.paths.append(path)
    return selection


def _is_value(option: str, word: str) -> bool:
    """Whether a word is the value of the option before it. After a long option it is, unless it is a test's path."""
    of_tests = _TEST_FILE.search(word) or word.removeprefix("./").partition("/")[0] in _ROOTS
    return option in _PATH_OPTIONS or (option.startswith("--") and option != "--" and not of_tests)


def _chosen_path(word: str) -> str:
    """A word as a path to some of the tests, or "" if it is not a path or covers them all."""
    path = word.removesuffix("...").removeprefix("./").rstrip("/")
    if word[:1] in "-/$" or "*" in word or path.rpartition("/")[2] in _ROOTS:
        return ""
    return path if _TEST_FILE.search(word) or ("/" in word and not _OTHER_FILE.search(word)) else ""
