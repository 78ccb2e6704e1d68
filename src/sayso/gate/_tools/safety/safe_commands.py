"""Which command lines only read or check. These are allow-lists, so anything unknown is refused."""

from __future__ import annotations

import re
from collections.abc import Callable

from sayso.gate._data import word_lists
from sayso.gate._english.words import CHECKERS, name_words
from sayso.gate._tools import shell
from sayso.gate._tools.commands import READERS, TASK_RUNNERS
from sayso.gate._tools.shell import Command

_WORDS = word_lists("safe_commands")
TASK_WORDS = _WORDS["task_words"]
_LAUNCHERS, _PLACES = _WORDS.table("launchers"), _WORDS.table("places")
_WRITING_LETTERS, _SUBCOMMANDS = _WORDS.table("writing_letters"), _WORDS.table("subcommands")
SAFE_CHECKERS = {name for name, kind in CHECKERS.items() if kind in ("tests", "lint", "types")}
SAFE_CHECKERS -= _WORDS["unsafe_checkers"]
# How many variables and launchers may stand before a program, and how deep `sh -c` may nest.
_MAX_PREFIXES = 8
_MAX_DEPTH = 2

_HARMLESS_VARIABLE = re.compile(
    r"(?:CI|NO_COLOR|FORCE_COLOR|TZ|LANG|LC_ALL|NODE_ENV|RAILS_ENV|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|GOOS|GOARCH"
    r"|PYTHONPATH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE)=[\w./:-]*"
)
_KNOWN_FOLDER = re.compile(r"(?:(?:.*/)?(?:\.?venv/bin|node_modules/\.bin|vendor/bin)|/usr(?:/local)?/bin|/bin)/[^/]+")
# Options that make a reader or a checker write, delete, or run something else.
WRITING_OPTION = re.compile(
    r"--?(?:.*fix|write|apply|unsafe|.*update|.*snapshot|in-?place|o=|ou|.*-out|exec|toolexec|vettool|auto-?correct"
    r"|add-"
    r"|install|init|pre\b|pre-glob|hostname-bin|com(?:=|$|pr)|comp(?:=|$)|co=|se(?:=|t=|t$|$)|ext-diff|open|delete"
    r"|ok|fprint|fls|basetemp|junit|bless|clean"
    r"|script-shell|eval|require|config|.*profile|.*report|log-file|push|publish|deploy|record|web$|t:|target:"
    r"|create|D?exec)"
)


def command_is_safe(command: str, depth: int = 0) -> bool:
    """Whether every part of a command line is a known reader or checker."""
    script = shell.parse(command)
    return script.plain and bool(script.parts) and all(_part_is_safe(part, depth) for part in script.parts)


def _part_is_safe(part: shell.Part, depth: int) -> bool:
    words = _without_launchers(list(part.words))
    if not words or any(target != "/dev/null" for target in part.targets):
        return False
    if words[0] in shell.SHELLS:
        inline = len(words) == 3 and words[1] in ("-c", "-lc")
        return inline and depth < _MAX_DEPTH and command_is_safe(words[2], depth + 1)
    if words[1:2] == _PLACES.get(words[0]):
        del words[1:3]
    if words[:2] == ["git", "--no-pager"]:
        del words[1]
    return _program_is_safe(Command.of(words))


def _without_launchers(words: list[str]) -> list[str]:
    """The command after any harmless variables and known launchers, or [] if anything else comes first."""
    for _ in range(_MAX_PREFIXES):
        if words and _HARMLESS_VARIABLE.fullmatch(words[0]):
            del words[0]
            continue
        if not words or not _is_known_program(words[0]):
            return []
        words[0] = shell.program_of(words[0])
        timed = words[0] == "timeout" and re.fullmatch(r"\d+[smh]?", "".join(words[1:2]))
        if timed or words[1:2] == _LAUNCHERS.get(words[0]):
            del words[:2]
        elif words[0] in _WORDS["prefixes"]:
            del words[0]
        else:
            return words
    return []


def _is_known_program(word: str) -> bool:
    """Whether a word names an installed program, and not a local script or a package of the same name."""
    if "=" in word or "@" in word:
        return False
    return "/" not in word or word in ("./gradlew", "./mvnw") or _KNOWN_FOLDER.fullmatch(word) is not None


def _program_is_safe(command: Command) -> bool:
    program = command.program
    if program in _WORDS["plain_readers"]:
        return True
    if any(map(WRITING_OPTION.match, command.options)) or _letters(command) & {*_WRITING_LETTERS.get(program, ())}:
        return False
    if program in READERS:
        return _reader_is_safe(command)
    if program in _WORDS["formatters"] or command.subcommand in ("fmt", "format"):
        return _formatter_only_checks(command)
    if program in _SUBCOMMANDS:
        return _subcommand_is_safe(command)
    if program in TASK_RUNNERS:
        return _tasks_are_safe(command)
    return _SAFE_USES[program](command) if program in _SAFE_USES else program in SAFE_CHECKERS


_SAFE_USES: dict[str, Callable[[Command], bool]] = {
    "gh": lambda gh: not _WORDS["gh_views"].isdisjoint(gh.operands[1:2]) and gh.subcommand != "api",
    "python": lambda python: python.arguments[:2] == ["manage.py", "test"],
    "node": lambda node: node.arguments[:1] == node.options == ["--test"],
}


def _letters(command: Command) -> set[str]:
    return {letter for word in command.options if not word.startswith("--") for letter in word[1:]}


def _reader_is_safe(command: Command) -> bool:
    if command.program == "sed":
        return command.options == ["-n"] and re.fullmatch(r"[\d,$;p]+", command.subcommand) is not None
    if command.program in ("uniq", "date"):
        # `uniq` writes to its second file, and `date` sets the clock if its operand is not a +FORMAT.
        return all(name.startswith("+") for name in command.operands[command.program == "uniq" :])
    return command.program not in _WORDS["programmable_readers"]


def _formatter_only_checks(command: Command) -> bool:
    checking = "--check" in command.options or (command.program == "gofmt" and bool(_letters(command) & {"l", "d"}))
    return checking and (command.program in CHECKERS or command.program == "cargo")


def _subcommand_is_safe(command: Command) -> bool:
    program, arguments, _ = command
    if (program, *arguments) == ("git", "branch", "--show-current"):
        return True
    if (program, *arguments[:1]) == ("cargo", "nextest") and arguments[1:2] not in (["run"], ["list"]):
        return False
    return bool(arguments) and arguments[0] in _SUBCOMMANDS[program] and "-o" not in arguments


def _tasks_are_safe(command: Command) -> bool:
    program, arguments, tasks = command
    # `npm ci` installs, where `npm run ci` runs a task.
    if "-u" in arguments or (command.subcommand == "ci" and program in ("npm", "pnpm", "bun")):
        return False
    if command.subcommand == "run" and program not in _WORDS["run_is_a_task"]:
        tasks = tasks[1:]
    if program in _WORDS["script_runners"]:
        # What follows the script's name is its arguments, such as test files.
        tasks = tasks[:1] + [task for task in tasks[1:] if "/" not in task and "." not in task]
    return bool(tasks) and all(map(_task_only_checks, tasks))


def _task_only_checks(task: str) -> bool:
    words = name_words(task)
    return bool(re.fullmatch(r"[A-Za-z:_-]+", task)) and words not in ([], ["all"]) and TASK_WORDS.issuperset(words)
