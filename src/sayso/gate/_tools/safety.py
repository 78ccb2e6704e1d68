"""Which calls may be made again. Everything here is a list of what is allowed, so the unknown is refused."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sayso.gate._english.words import CHECKERS, THINGS, VERBS, stem, wordset
from sayso.gate._evidence.outcome import fields
from sayso.gate._tools import names as tools
from sayso.gate._tools import protocols, shell
from sayso.gate._tools.commands import READERS, TASK_RUNNERS
from sayso.gate._tools.purpose import name_words
from sayso.messages import ToolCall

_READ_VERBS = wordset("get search lookup fetch retrieve describe find grep glob")
_FIRST_VERBS = _READ_VERBS | wordset("list read look query show view inspect ls cat count calculate compute check")
_LAST_WORDS = wordset("list read query status info details history")
_WHOLE_NAMES = wordset("calculator retriever wikipedia weather bashoutput taskoutput gitstatus gitdiff gitlog gitshow")
_DATABASES = wordset("sql db database postgres mysql sqlite redis mongo mongodb cypher graphql")
_TAKING = wordset("and or then in out off next pop lock claim acquire consume new generate execute run")
_SWITCHES = wordset("fix write apply update delete create save force commit mark send consume remove overwrite")
_TASK_WORDS = wordset(
    "test tests spec lint typecheck type types check checks build compile verify vet unit integration all ci clippy"
)

_HARMLESS_VARIABLE = re.compile(
    r"(?:CI|NO_COLOR|FORCE_COLOR|TZ|LANG|LC_ALL|NODE_ENV|RAILS_ENV|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|GOOS|GOARCH"
    r"|PYTHONPATH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE)=[\w./:-]*"
)
_KNOWN_FOLDER = re.compile(r"(?:(?:.*/)?(?:\.?venv/bin|node_modules/\.bin|vendor/bin)|/usr(?:/local)?/bin|/bin)/[^/]+")
_LAUNCHERS = [
    ["uv", "run"], ["poetry", "run"], ["pipenv", "run"], ["pdm", "run"], ["bundle", "exec"], ["pnpm", "exec"],
    ["python", "-m"], ["npx"], ["bunx"], ["time"],
]  # fmt: skip
_PLACES = {("git", "-C"), ("make", "-C"), ("pnpm", "--filter"), ("npm", "--prefix"), ("yarn", "workspace")}
# Options that make a reader or a checker write, delete, or run something else.
_WRITING_OPTION = re.compile(
    r"--?(?:.*fix|write|apply|unsafe|.*update|.*snapshot|in-?place|o=|ou|.*-out|exec|toolexec|vettool|auto-?correct|add-"
    r"|install|init|pre\b|pre-glob|hostname-bin|com(?:=|$|pr)|comp(?:=|$)|co=|se(?:=|t=|t$|$)|ext-diff|open|delete|ok|fprint|fls|basetemp|junit|bless|clean"
    r"|script-shell|eval|require|config|.*profile|.*report|log-file|push|publish|deploy|record|web$|t:|target:|create|D?exec)"
)
_WRITING_LETTERS = {
    "sort": "o", "tree": "o", "file": "C", "date": "s", "jest": "u", "vitest": "u", "rubocop": "aAxo", "eslint": "o",
    "ruff": "o", "rspec": "o", "gofmt": "w", "prettier": "w", "ava": "u", "make": "fEt", "playwright": "u",
}  # fmt: skip
_SUBCOMMANDS = {
    "git": "status diff log show blame rev-parse ls-files describe shortlog",
    "go": "test vet build list version",
    "cargo": "test check clippy build nextest",
    "dotnet": "test build",
    "deno": "test lint check",
    "swift": "test build",
    "mix": "test compile",
    "flutter": "test analyze",
    "bazel": "test build",
    "rails": "test",
    "kubectl": "get describe logs",
    "docker": "ps images logs inspect",
    "ruff": "check",
    "biome": "check lint ci",
    "golangci-lint": "run",
    "playwright": "test",
    "cypress": "run",
}
_CHECKERS = {name for name, kind in CHECKERS.items() if kind in ("tests", "lint", "types")} - {"tox", "nox", "srb"}


def is_repeatable(call: ToolCall, declared: str | None) -> bool:
    """Whether a call is surely a lookup or a check."""
    if declared == "shell":
        texts = [value for value in call.arguments.values() if isinstance(value, str)]
        return _command_is_safe(tools.command_of(call) or (texts[0] if len(texts) == 1 else ""))
    if declared is not None:
        return declared == "lookup" or declared in tools.CHECK_KINDS
    words = name_words(tools.own_name(call.name))
    if any(_switches_on(key, value) for key, value in call.arguments.items()):
        return False
    if (command := tools.command_of(call)) is not None:
        given = [key for key in ("command", "cmd", "commands", "script", "input", "env") if call.arguments.get(key)]
        return len(given) == 1 and not _names_an_action(words) and _command_is_safe(command)
    if (verdict := _arguments_are_safe(call.arguments, words)) is not None:
        return verdict and (_name_is_safe(words) or not _names_an_action(words))
    return _name_is_safe(words) and (not tools.checks_named(words) or _options_are_safe(call.arguments))


def _switches_on(key: str, value: object) -> bool:
    return value in (True, "true") and not _SWITCHES.isdisjoint(name_words(str(key).replace("autofix", "fix")))


def _names_an_action(words: list[str]) -> bool:
    """Whether any of these words could be a verb that acts, as "order" could and "orders" could not."""
    verbs = [word for word in words if not word.endswith("s") and word not in ("run", "execute", "request", "file")]
    return any(stem(word) in VERBS for word in verbs) or not tools.SURE_VERBS.isdisjoint(words)


def _name_is_safe(words: list[str]) -> bool:
    if "".join(words) in _WHOLE_NAMES:
        return True
    if checks := tools.checks_named(words):
        known = _TASK_WORDS | _CHECKERS | wordset("run execute exec project code suite linter runner tool file")
        return checks != ["format"] and known.issuperset(words)
    if not tools.is_lookup(words) or not tools.SURE_VERBS.isdisjoint(words) or not _TAKING.isdisjoint(words):
        return False
    if words[0] in _FIRST_VERBS:
        # `list_item_for_sale` puts one up.
        return words[0] != "list" or len(words) <= 2 or any(word.endswith("s") for word in words)
    at = next(at for at, word in enumerate(words) if word in tools.LOOKUP_VERBS or word in tools.LOOKUP_NOUNS)
    if words[at:] in (["get"], ["search"], ["lookup"]) or words == ["order", "status"]:
        return True
    if _names_an_action(words[:at]):
        return False
    if words[at] in _READ_VERBS or (words[at] == "list" and at < len(words) - 1):
        return True
    # `orders_list` lists, but `email_list` may mail a list, and `shuffle_list` changes one.
    nouns = all(word.endswith("s") or (stem(word) in THINGS and stem(word) not in VERBS) for word in words[at - 1 : at])
    return words[at] in _LAST_WORDS and nouns and not _names_an_action(words[at + 1 :])


def _arguments_are_safe(arguments: Mapping[str, Any], words: list[str]) -> bool | None:
    """Judge a generic tool by its SQL, HTTP method or `action`. None: the arguments do not decide."""
    verdicts: list[bool] = []
    database = not _DATABASES.isdisjoint(words) and not {"search", "list", "describe", "schema"} & set(words)
    for key, value in fields(dict(arguments)):
        if not isinstance(value, str) or not value:
            continue
        if key == "sql" or (database and key in tools.SQL_KEYS) or (protocols.is_sql(value) and "search" not in words):
            verdicts.append(protocols.sql_only_reads(value))
        elif key in tools.SELECTOR_KEYS and key != "mode":
            verdicts.append(value.lower() == "head" or _name_is_safe(name_words(value)))
        elif re.match(r"\s*mutation\b", value):
            return False
    url = tools.first_text(arguments, ("url", "endpoint", "uri"))
    if url and any(arguments.get(key) for key in ("body", "data", "json", "payload")):
        return False
    parts = name_words(url.partition("://")[2].partition("/")[2] if "://" in url else url)
    if url and (_names_an_action(parts[-1:]) or not tools.SURE_VERBS.isdisjoint(parts)):
        return False
    return all(verdicts) if verdicts else None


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
    if any(target != "/dev/null" for target in part.targets):
        return False
    words = list(part.words)
    for _ in range(8):
        if not words:
            return False
        if _HARMLESS_VARIABLE.fullmatch(words[0]):
            del words[0]
            continue
        if ("/" in words[0] and not _KNOWN_FOLDER.fullmatch(words[0]) and words[0] not in ("./gradlew", "./mvnw")) or (
            "=" in words[0] or "@" in words[0]
        ):
            return False
        words[0] = shell.program_of(words[0])
        launcher = next((launcher for launcher in _LAUNCHERS if words[: len(launcher)] == launcher), None)
        if words[0] == "timeout" and re.fullmatch(r"\d+[smh]?", "".join(words[1:2])):
            launcher = words[:2]
        if not launcher:
            break
        del words[: len(launcher)]
    else:
        return False
    if words[0] in ("bash", "sh", "zsh"):
        return len(words) == 3 and words[1] in ("-c", "-lc") and depth < 2 and _command_is_safe(words[2], depth + 1)
    # These options say only where to run, or how to print.
    if tuple(words[:2]) in _PLACES:
        del words[1:3]
    if words[:2] == ["git", "--no-pager"]:
        del words[1]
    return _program_is_safe(words[0], words[1:])


def _program_is_safe(program: str, rest: Sequence[str]) -> bool:
    options = [word for word in rest if word.startswith("-")]
    names = [word for word in rest if not word.startswith("-")]
    letters = {letter for word in options if not word.startswith("--") for letter in word[1:]}
    if program in ("grep", "egrep", "fgrep", "echo", "ls", "cat", "head", "tail", "wc"):
        return True
    if any(map(_WRITING_OPTION.match, options)) or letters & set(_WRITING_LETTERS.get(program, "")):
        return False
    if program == "sed":
        return options == ["-n"] and bool(names) and re.fullmatch(r"[\d,$;p]+", names[0]) is not None
    if program in ("uniq", "date"):
        return not any(not name.startswith("+") for name in names[program == "uniq" :])
    if program in READERS:
        return program not in ("awk", "printf")
    if program in ("prettier", "black", "isort", "rustfmt", "gofmt") or names[:1] in (["fmt"], ["format"]):
        checking = "--check" in options or (program == "gofmt" and bool(letters & {"l", "d"}))
        return checking and (program in CHECKERS or program == "cargo")
    if program == "git" and list(rest) == ["branch", "--show-current"]:
        return True
    if (program, *rest[:1]) == ("cargo", "nextest") and list(rest[1:2]) not in (["run"], ["list"]):
        return False
    if program in _SUBCOMMANDS:
        return bool(rest) and rest[0] in _SUBCOMMANDS[program].split() and "-o" not in options
    if program == "gh":
        return names[1:2] in (["view"], ["list"], ["checks"], ["status"], ["diff"]) and names[0] != "api"
    if program in TASK_RUNNERS:
        return _tasks_are_safe(program, names, options)
    if program == "python":
        return list(rest[:2]) == ["manage.py", "test"]
    return program in _CHECKERS or (program == "node" and list(rest[:1]) == ["--test"] and len(options) == 1)


def _tasks_are_safe(program: str, names: list[str], options: list[str]) -> bool:
    tasks = names[1:] if names[:1] == ["run"] and program not in ("make", "gradle", "gradlew", "sbt") else names
    if not tasks or "-u" in options or (tasks is names and tasks[0] == "ci" and program in ("npm", "pnpm", "bun")):
        return False
    if program in ("npm", "pnpm", "yarn", "bun"):
        # What follows the script's name is its arguments, such as test files.
        tasks = tasks[:1] + [task for task in tasks[1:] if "/" not in task and "." not in task]
    return all(
        re.fullmatch(r"[A-Za-z:_-]+", task)
        and (words := name_words(task))
        and _TASK_WORDS.issuperset(words)
        and words != ["all"]
        for task in tasks
    )
