"""Which calls may be made again. Everything here is a list of what is allowed, so the unknown is refused."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from sayso.gate._data import word_lists
from sayso.gate._english.words import CHECKERS, THINGS, VERBS, stem
from sayso.gate._evidence.results import fields
from sayso.gate._tools import calls, protocols, shell
from sayso.gate._tools import names as tools
from sayso.gate._tools.commands import READERS, TASK_RUNNERS
from sayso.gate._tools.purpose import name_words
from sayso.gate._tools.shell import Command
from sayso.messages import ToolCall

_WORDS = word_lists("safety")
_READ_VERBS, _TASK_WORDS = _WORDS["read_verbs"], _WORDS["task_words"]
_FIRST_VERBS = _READ_VERBS | _WORDS["first_verbs"]
_LAUNCHERS, _PLACES = _WORDS.table("launchers"), _WORDS.table("places")
_WRITING_LETTERS, _SUBCOMMANDS = _WORDS.table("writing_letters"), _WORDS.table("subcommands")
_CHECKERS = {name for name, kind in CHECKERS.items() if kind in ("tests", "lint", "types")} - _WORDS["unsafe_checkers"]
# How many variables and launchers may stand before a program, and how deep `sh -c` may nest.
_MAX_PREFIXES = 8
_MAX_DEPTH = 2

_HARMLESS_VARIABLE = re.compile(
    r"(?:CI|NO_COLOR|FORCE_COLOR|TZ|LANG|LC_ALL|NODE_ENV|RAILS_ENV|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|GOOS|GOARCH"
    r"|PYTHONPATH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE)=[\w./:-]*"
)
_KNOWN_FOLDER = re.compile(r"(?:(?:.*/)?(?:\.?venv/bin|node_modules/\.bin|vendor/bin)|/usr(?:/local)?/bin|/bin)/[^/]+")
# Options that make a reader or a checker write, delete, or run something else.
_WRITING_OPTION = re.compile(
    r"--?(?:.*fix|write|apply|unsafe|.*update|.*snapshot|in-?place|o=|ou|.*-out|exec|toolexec|vettool|auto-?correct"
    r"|add-"
    r"|install|init|pre\b|pre-glob|hostname-bin|com(?:=|$|pr)|comp(?:=|$)|co=|se(?:=|t=|t$|$)|ext-diff|open|delete"
    r"|ok|fprint|fls|basetemp|junit|bless|clean"
    r"|script-shell|eval|require|config|.*profile|.*report|log-file|push|publish|deploy|record|web$|t:|target:"
    r"|create|D?exec)"
)


def is_repeatable(call: ToolCall, declared: str | None) -> bool:
    """Whether a call is surely a lookup or a check."""
    if declared is None:
        return not any(_switches_on(*argument) for argument in call.arguments.items()) and _call_is_safe(call)
    if declared == "shell":
        texts = [value for value in call.arguments.values() if isinstance(value, str)]
        return _command_is_safe(calls.command_of(call) or (texts[0] if len(texts) == 1 else ""))
    return declared == "lookup" or declared in calls.CHECK_KINDS


def _call_is_safe(call: ToolCall) -> bool:
    """Judge a call by its command line, or else by its telling arguments, or else by its name."""
    words = name_words(tools.own_name(call.name))
    if (command := calls.command_of(call)) is not None:
        given = [key for key in ("command", "cmd", "commands", "script", "input", "env") if call.arguments.get(key)]
        return len(given) == 1 and not _names_an_action(words) and _command_is_safe(command)
    if (verdict := _arguments_are_safe(call.arguments, words)) is not None:
        return verdict and (_name_is_safe(words) or not _names_an_action(words))
    return _name_is_safe(words) and (not tools.checks_named(words) or _options_are_safe(call.arguments))


def _switches_on(key: str, value: object) -> bool:
    return value in (True, "true") and not _WORDS["switches"].isdisjoint(name_words(str(key).replace("autofix", "fix")))


def _names_an_action(words: list[str]) -> bool:
    """Whether any of these words could be a verb that acts, as "order" could and "orders" could not."""
    verbs = [word for word in words if not word.endswith("s") and word not in _WORDS["neutral_verbs"]]
    return any(stem(word) in VERBS for word in verbs) or not tools.SURE_VERBS.isdisjoint(words)


def _name_is_safe(words: list[str]) -> bool:
    if "".join(words) in _WORDS["whole_names"]:
        return True
    if checks := tools.checks_named(words):
        return checks != ["format"] and (_TASK_WORDS | _CHECKERS | _WORDS["check_tool_words"]).issuperset(words)
    if not tools.is_lookup(words) or not tools.SURE_VERBS.isdisjoint(words) or not _WORDS["taking"].isdisjoint(words):
        return False
    if words[0] in _FIRST_VERBS:
        # With no plural, "list" may mean to offer for sale, as in `list_item_for_sale`.
        return words[0] != "list" or len(words) <= 2 or any(word.endswith("s") for word in words)
    return _later_word_reads(words)


def _later_word_reads(words: list[str]) -> bool:
    """Whether a name such as `orders_list`, whose word of looking does not come first, is a lookup."""
    at = next(at for at, word in enumerate(words) if word in tools.LOOKUP_VERBS or word in tools.LOOKUP_NOUNS)
    if words[at:] in (["get"], ["search"], ["lookup"]) or words == ["order", "status"]:
        return True
    if _names_an_action(words[:at]):
        return False
    if words[at] in _READ_VERBS or (words[at] == "list" and at < len(words) - 1):
        return True
    # `orders_list` lists, but `email_list` may mail a list, and `shuffle_list` changes one.
    nouns = all(word.endswith("s") or (stem(word) in THINGS and stem(word) not in VERBS) for word in words[at - 1 : at])
    return words[at] in _WORDS["last_words"] and nouns and not _names_an_action(words[at + 1 :])


def _arguments_are_safe(arguments: Mapping[str, Any], words: list[str]) -> bool | None:
    """Judge a generic tool by its SQL, HTTP method or `action`. None: the arguments do not decide."""
    if _request_may_write(arguments):
        return False
    texts = [(key, value) for key, value in fields(dict(arguments)) if isinstance(value, str) and value]
    verdicts = {_argument_is_safe(key, value, words) for key, value in texts} - {None}
    return all(verdicts) if verdicts else None


def _argument_is_safe(key: str, value: str, words: list[str]) -> bool | None:
    database = not _WORDS["databases"].isdisjoint(words) and _WORDS["browsing"].isdisjoint(words)
    if key == "sql" or (database and key in calls.SQL_KEYS) or (protocols.is_sql(value) and "search" not in words):
        return protocols.sql_only_reads(value)
    if key in calls.SELECTOR_KEYS and key != "mode":
        return value.lower() == "head" or _name_is_safe(name_words(value))
    return False if re.match(r"\s*mutation\b", value) else None


def _request_may_write(arguments: Mapping[str, Any]) -> bool:
    """Whether a URL comes with a body, or its path names an action."""
    url = calls.first_text(arguments, ("url", "endpoint", "uri"))
    if url and any(arguments.get(key) for key in ("body", "data", "json", "payload")):
        return True
    parts = name_words(url.partition("://")[2].partition("/")[2] if "://" in url else url)
    return _names_an_action(parts[-1:]) or not tools.SURE_VERBS.isdisjoint(parts)


def _options_are_safe(arguments: Mapping[str, Any]) -> bool:
    """Whether the arguments of a check tool, which may reach a shell, are harmless."""
    for key, value in arguments.items():
        for text in map(str, value if isinstance(value, list) else [value]):
            if re.search(r"[;&|`$<>\n]", text) or any(_WRITING_OPTION.match(word) for word in text.split()):
                return False
            if key in ("target", "task", "goal") and "/" not in text and not _TASK_WORDS.issuperset(name_words(text)):
                return False
    return True


def _command_is_safe(command: str, depth: int = 0) -> bool:
    script = shell.parse(command)
    return script.plain and bool(script.parts) and all(_part_is_safe(part, depth) for part in script.parts)


def _part_is_safe(part: shell.Part, depth: int) -> bool:
    words = _without_launchers(list(part.words))
    if not words or any(target != "/dev/null" for target in part.targets):
        return False
    if words[0] in shell.SHELLS:
        inline = len(words) == 3 and words[1] in ("-c", "-lc")
        return inline and depth < _MAX_DEPTH and _command_is_safe(words[2], depth + 1)
    if words[1:2] == _PLACES.get(words[0]):
        del words[1:3]
    if words[:2] == ["git", "--no-pager"]:
        del words[1]
    return _program_is_safe(Command.of(words))


def _without_launchers(words: list[str]) -> list[str]:
    """The command behind harmless variables and known launchers. Nothing, if anything else stands before it."""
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
    """Whether a word names the program that it seems to, and not a script or a package of the same name."""
    if "=" in word or "@" in word:
        return False
    return "/" not in word or word in ("./gradlew", "./mvnw") or _KNOWN_FOLDER.fullmatch(word) is not None


def _program_is_safe(command: Command) -> bool:
    program = command.program
    if program in _WORDS["plain_readers"]:
        return True
    if any(map(_WRITING_OPTION.match, command.options)) or _letters(command) & {*_WRITING_LETTERS.get(program, ())}:
        return False
    if program in READERS:
        return _reader_is_safe(command)
    if program in _WORDS["formatters"] or command.subcommand in ("fmt", "format"):
        return _formatter_only_checks(command)
    if program in _SUBCOMMANDS:
        return _subcommand_is_safe(command)
    if program in TASK_RUNNERS:
        return _tasks_are_safe(command)
    return _SAFE_USES[program](command) if program in _SAFE_USES else program in _CHECKERS


_SAFE_USES: dict[str, Callable[[Command], bool]] = {
    "gh": lambda gh: not _WORDS["gh_views"].isdisjoint(gh.operands[1:2]) and gh.subcommand != "api",
    "python": lambda python: python.arguments[:2] == ["manage.py", "test"],
    "node": lambda node: node.arguments[:1] == node.options == ["--test"],
}


def _letters(command: Command) -> set[str]:
    """The short options."""
    return {letter for word in command.options if not word.startswith("--") for letter in word[1:]}


def _reader_is_safe(command: Command) -> bool:
    if command.program == "sed":
        return command.options == ["-n"] and re.fullmatch(r"[\d,$;p]+", command.subcommand) is not None
    if command.program in ("uniq", "date"):
        # A second file is where uniq writes, and an operand that is no format sets the clock.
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
    return bool(re.fullmatch(r"[A-Za-z:_-]+", task)) and words not in ([], ["all"]) and _TASK_WORDS.issuperset(words)
