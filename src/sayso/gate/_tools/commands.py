"""What a shell command does: the checks that it runs, the acts that it performs and the files that it edits."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sayso.gate._cache import by_content
from sayso.gate._data import word_lists
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, VERBS, name_words, stem
from sayso.gate._tools import protocols, shell
from sayso.gate._tools.purpose import Purpose, Role, is_source
from sayso.gate._tools.shell import Command

_WORDS = word_lists("shell")
READERS, TASK_RUNNERS, _TOOLCHAINS = _WORDS["readers"], _WORDS["task_runners"], _WORDS["toolchains"]
_QUIET = READERS | _WORDS["builtins"]
_RUNNERS = TASK_RUNNERS | _TOOLCHAINS | frozenset(CHECKERS)
INTERPRETERS, _INLINE, _NAMED_FOR_CHECKS = _WORDS["interpreters"], _WORDS["inline"], _WORDS["named_for_checks"]
_NOT_A_RUN, _SELECTORS, _MANAGING = _WORDS["not_a_run"], _WORDS["selectors"], _WORDS["managing"]
_JVM_BUILDERS, _JVM_GOALS = _WORDS["jvm_builders"], _WORDS["jvm_goals"]
_ROLLOUTS, _ROLLING_OUT, _VIEWS = _WORDS["rollouts"], _WORDS["rolling_out"], _WORDS["views"]
_DATABASES, _FORGES = _WORDS["databases"], _WORDS["forges"]
_PROGRAM_ACTS, _GIT_ACTS = _WORDS.rows_by_word("programs"), _WORDS.table("git")

# Limits: nested `sh -c`; the words searched for a subcommand, a task and a launched command; a name's length.
_MAX_DEPTH = 3
_SUBCOMMAND_WORDS = 3
_TASK_WORDS = 6
_LAUNCHER_WORDS = 30
_MAX_NAME = 60

_IN_PLACE = re.compile(r"-[a-zA-Z0]{0,3}i|--in-place")
_CODE_FILE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|cs|[ch](?:pp)?|cc|swift|php|exs?|vue|toml)$")
SOME_FILE = "a file"
PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ (?:b/)?)(\S.*)", re.MULTILINE)


@by_content
def purpose_of(command: str) -> Purpose:
    purpose = Purpose(Role.SHELL, command=command)
    _read(command, purpose, depth=0)
    return purpose


def _read(line: str, purpose: Purpose, depth: int) -> None:
    for part in shell.parse(line).parts:
        words = shell.unwrap(part.words)
        files = [target for target in part.targets if not target.startswith("/dev/")]
        if not words:
            _note_writes(files, purpose)
        elif _is_nested(words, depth):
            _read(" ".join(words[2:3]), purpose, depth + 1)
        elif checks := _checks(command := Command.of(words)):
            _note_checks(checks, command, purpose)
            purpose.muted = bool(part.targets) and part.joiner in (";", "||", "&") and "$?" not in line
        elif (edited := _edited(command, line)) is not None:
            _note_writes(files + edited, purpose)
        else:
            _note_acts(command, line, purpose)
            _note_writes(files, purpose)


def _note_checks(checks: list[str], command: Command, purpose: Purpose) -> None:
    purpose.checks += [kind for kind in checks if kind not in purpose.checks]
    purpose.narrow |= "tests" in checks and any(map(_selects, command.arguments))
    purpose.edited_last = False
    if "format" in checks or any("fix" in word or word == "--write" for word in (command.program, *command.arguments)):
        purpose.acts.add("work")


def _note_writes(files: list[str], purpose: Purpose) -> None:
    if files:
        edits = [file for file in files if (_CODE_FILE.search(file) and is_source(file)) or file == SOME_FILE]
        purpose.acts.add("work")
        purpose.writes += files
        purpose.edits += edits
        purpose.edited_last |= bool(edits)


def test_commands(line: str, depth: int = 0) -> Iterator[Command]:
    """The simple commands of a line that run tests, without their launchers."""
    for part in shell.parse(line).parts:
        if words := shell.unwrap(part.words):
            if _is_nested(words, depth):
                yield from test_commands(" ".join(words[2:3]), depth + 1)
            elif "tests" in _checks(command := Command.of(words)):
                yield _launched(command) or command


def _is_nested(words: list[str], depth: int) -> bool:
    return words[0] in shell.SHELLS and words[1:2] in (["-c"], ["-lc"]) and depth < _MAX_DEPTH


def _selects(word: str) -> bool:
    return "::" in word or word.partition("=")[0] in _SELECTORS or bool(_CODE_FILE.search(word))


def named_checks(name: str) -> list[str]:
    """The checks that a task or script is named for, as in `test:unit`, `typeCheck` or `run_tests.sh`."""
    words = name_words(name)
    if "type" in words and "check" in words:
        return ["types"]
    kinds = [kind for word in words if (kind := CHECK_WORDS.get(word) or CHECKERS.get(word))]
    return [kind for kind in kinds if kind != "checks"][:1] or kinds[:1]


def _checks(command: Command) -> list[str]:
    program = command.program
    if program in _QUIET or program == "git" or not _NOT_A_RUN.isdisjoint(command.arguments):
        return []
    if program in CHECKERS:
        return _checker_checks(command)
    if program in TASK_RUNNERS:
        return _task_checks(command)
    if program in _TOOLCHAINS and (kinds := named_checks(command.subcommand)):
        return ["build", "types"] if (program, command.subcommand) == ("cargo", "check") else kinds
    if program == "gh":
        return ["checks"] if command.operands[:2] in (["pr", "checks"], ["run", "watch"]) else []
    if program in INTERPRETERS and _INLINE.isdisjoint(command.arguments[:_SUBCOMMAND_WORDS]):
        return _script_checks(command)
    return _checks(inner) if (inner := _launched(command)) else _program_checks(program)


def _checker_checks(command: Command) -> list[str]:
    if command.subcommand in ("version", "config", "install"):
        return []
    if command.subcommand == "format":
        return ["format"]
    return ["types", "build"] if command.program == "tsc" else [CHECKERS[command.program]]


def _task_checks(command: Command) -> list[str]:
    program, arguments, tasks = command
    if program in _JVM_BUILDERS and not _JVM_GOALS.isdisjoint(tasks):
        return ["build"] if any("skip" in word.lower() or word == "-x" for word in arguments) else ["build", "tests"]
    if not tasks:
        return {"make": ["build"], "rake": ["tests"]}.get(program, [])
    if tasks[0] in _MANAGING and program != "make":
        return []
    if program == "npm" and tasks[0] in ("ci", "t"):
        return ["tests"] if tasks[0] == "t" else []
    return [kind for task in tasks[:_TASK_WORDS] if "/" not in task and "." not in task for kind in named_checks(task)]


def _script_checks(command: Command) -> list[str]:
    if "--test" in command.arguments or command.operands[:2] in (["manage.py", "test"], ["artisan", "test"]):
        return ["tests"]
    return named_checks(command.subcommand.rpartition("/")[2])


def _launched(command: Command) -> Command | None:
    """The test or task runner that is started by `doppler run -- CMD` or `docker compose exec app CMD`."""
    words = command.arguments
    if {"run", "exec"}.isdisjoint(words[:_SUBCOMMAND_WORDS]):
        return None
    at = next((at for at, word in enumerate(words[:_LAUNCHER_WORDS]) if word in _RUNNERS), None)
    return None if at is None else Command.of(words[at : at + _LAUNCHER_WORDS])


def _program_checks(program: str) -> list[str]:
    """The checks that a script such as `run_tests.sh` is named for."""
    if program not in _NAMED_FOR_CHECKS and "." not in program:
        return []
    return named_checks(program) or (["build"] if "compile" in program else [])


def _edited(command: Command, line: str) -> list[str] | None:
    """The files that a command edits, or None if it is not an editing command."""
    program, arguments, operands = command
    if program in ("sed", "perl") and any(map(_IN_PLACE.match, arguments)):
        return list(filter(None, operands))[1:] or [SOME_FILE]
    if program == "find" and "-exec" in arguments[:-1]:
        inner = arguments[arguments.index("-exec") + 1 :]
        if inner[0] in ("sed", "perl"):
            return [SOME_FILE] if any(word.startswith(("-i", "-pi")) for word in inner) else []
    if program in ("apply_patch", "patch") or (program, *arguments[:1]) == ("git", "apply"):
        return PATCHED_FILE.findall(line) or [SOME_FILE]
    return operands if program == "tee" else None


def _note_acts(command: Command, line: str, purpose: Purpose) -> None:
    """Note the acts of a command that neither checks nor edits."""
    program, arguments, operands = command
    if program == "find" and not {"-delete", "rm"}.isdisjoint(arguments):
        purpose.acts.add("delete")
    elif program in _QUIET or any(word.startswith("--dry-run") or word == "--help" for word in arguments):
        return
    elif program in _PROGRAM_ACTS:
        purpose.acts.add(_PROGRAM_ACTS[program])
    elif program == "git":
        purpose.acts |= _git_acts(arguments)
    elif program in _DATABASES:
        purpose.acts |= protocols.sql_acts(line.replace("'", " ").partition(program)[2])
    elif program == "curl":
        purpose.acts |= _curl_acts(command)
    elif program in _FORGES and operands[:2] in (["pr", "create"], ["mr", "create"]):
        purpose.acts |= {"pr", "create"}
    elif _VIEWS.isdisjoint(operands[:2]):
        purpose.acts |= _named_acts(command)
        purpose.opaque |= program not in _ROLLOUTS | _FORGES or command.subcommand == "api"


def _curl_acts(command: Command) -> set[str]:
    sends = any(word in ("-d", "-F", "--json") or word.startswith("--data") for word in command.arguments)
    method = re.search(r"(?:-X|--request) ?(\w+)", " ".join(command.arguments))
    url = next((word for word in command.operands if "/" in word and " " not in word), "")
    return protocols.http_acts(method[1] if method else "post" if sends else "get", url)


def _named_acts(command: Command) -> set[str]:
    """The acts that a program and its subcommands are named for."""
    program, names = command.program, command.operands[:_SUBCOMMAND_WORDS]
    verbs = {stem(word) for name in (program, *names) if len(name) < _MAX_NAME for word in name_words(name)}
    acts = {VERBS[verb] for verb in verbs if verb in VERBS} - {"do"} | verbs
    if program in _ROLLOUTS and not _ROLLING_OUT.isdisjoint(names):
        acts |= {"deploy", "update", "create"}
    if program in ("twine", "docker") and command.subcommand in ("upload", "push"):
        acts.add("deploy")
    return acts


def _git_acts(arguments: list[str]) -> set[str]:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("-C", "-c") else 1
    verb, rest = "".join(arguments[at : at + 1]), arguments[at + 1 :]
    acts = {*_GIT_ACTS[verb], stem(verb)} if verb in _GIT_ACTS else set()
    if verb in ("branch", "push", "tag") and not {"-d", "-D", "--delete"}.isdisjoint(rest):
        return acts | {"delete"}
    return {"create", "update"} if verb == "branch" and any(not word.startswith("-") for word in rest) else acts
