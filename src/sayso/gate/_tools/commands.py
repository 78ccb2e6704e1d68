"""What a shell command does: the checks that it runs, the acts that it performs and the files that it edits."""

from __future__ import annotations

import re

from sayso.gate._cache import by_content
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, VERBS, stem, wordset
from sayso.gate._tools import protocols, shell
from sayso.gate._tools.purpose import Purpose, is_source, name_words

READERS = wordset(
    "ls cat head tail grep egrep fgrep rg find wc pwd echo printf sort uniq cut tr diff cmp stat file which whoami "
    "date du df tree jq nl sed awk cd true false test [ sleep basename dirname realpath column uname ps id"
)
TASK_RUNNERS = wordset(
    "npm pnpm yarn bun make just mise task turbo nx gradle gradlew mvn mvnw rake sbt composer hatch poe invoke"
)
TOOLCHAINS = wordset("go cargo dotnet deno swift mix zig flutter dart bazel rails ng next vite astro docker")
_INTERPRETERS = wordset("python node ruby bash sh zsh php perl tsx ts-node pwsh")
_INLINE = wordset("-c -e --eval -")
_QUIET = READERS | wordset("export set source . command type for done fi } wait less xxd pushd popd tee")
_VIEWS = wordset("get list view show status describe log logs diff ls inspect search watch version help info plan top")
_NOT_A_RUN = wordset("--help -h --version --collect-only --co --list --listTests --dry-run --no-run")
_SELECTORS = wordset("-k -run -t --grep -g --filter --testNamePattern --tests --lf --last-failed -e")
_INSTALLING = wordset("install add remove uninstall i ci view info init create why update")
_FILE_ACTS = {
    "rm": "delete", "rmdir": "delete", "unlink": "delete", "mv": "update", "cp": "create", "mkdir": "create",
    "touch": "create", "ln": "create", "chmod": "update", "chown": "update", "kill": "disable", "pkill": "disable",
    "sendmail": "send", "mail": "send", "vercel": "deploy",
}  # fmt: skip
_GIT_ACTS = {
    "commit": "commit", "push": "push", "merge": "merge", "pull": "merge update", "rebase": "update merge",
    "cherry-pick": "commit add", "revert": "commit update", "tag": "create update", "rm": "delete", "mv": "update",
    "checkout": "create update", "switch": "create update", "restore": "enable update", "reset": "update",
    "clone": "create", "add": "add", "stash": "add", "apply": "update", "clean": "delete", "init": "create",
    "worktree": "create delete", "config": "update",
}  # fmt: skip
_ROLLOUTS = wordset("kubectl helm terraform tofu pulumi docker-compose docker railway")
_CODE_FILE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|cs|[ch](?:pp)?|cc|swift|php|exs?|vue|toml)$")
SOME_FILE = "a file"
PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ (?:b/)?)(\S.*)", re.MULTILINE)


@by_content
def purpose_of(command: str) -> Purpose:
    """What a command line does."""
    purpose = Purpose("shell", command=command)
    _read(command, purpose, depth=0)
    return purpose


def _read(command: str, purpose: Purpose, depth: int) -> None:
    for part in shell.parse(command).parts:
        words = shell.unwrap(part.words)
        if words and words[0] in ("bash", "sh", "zsh") and words[1:2] in (["-c"], ["-lc"]) and depth < 3:
            _read(" ".join(words[2:3]), purpose, depth + 1)
            continue
        checks = _checks(words) if words else []
        files = [target for target in part.targets if not target.startswith("/dev/")]
        if checks:
            purpose.checks += [kind for kind in checks if kind not in purpose.checks]
            purpose.narrow |= "tests" in checks and any(_selects(word) for word in words[1:])
            purpose.muted = bool(part.targets) and part.joiner in (";", "||", "&") and "$?" not in command
            purpose.edited_last = False
            if "format" in checks or any("fix" in word or word == "--write" for word in words):
                purpose.acts.add("work")
        elif words:
            files += _perform(words, command, purpose)
        if files and not checks:
            purpose.acts.add("work")
            purpose.writes += files
            edits = [file for file in files if (_CODE_FILE.search(file) and is_source(file)) or file == SOME_FILE]
            purpose.edits += edits
            purpose.edited_last |= bool(edits)


def _selects(word: str) -> bool:
    return "::" in word or word.partition("=")[0] in _SELECTORS or bool(_CODE_FILE.search(word))


def named_checks(name: str) -> list[str]:
    """The checks that a task or script is named for, as in `test:unit`, `typeCheck` or `run_tests.sh`."""
    words = name_words(name)
    if "type" in words and "check" in words:
        return ["types"]
    kinds = [kind for word in words if (kind := CHECK_WORDS.get(word) or CHECKERS.get(word))]
    return [kind for kind in kinds if kind != "checks"][:1] or kinds[:1]


def _checks(words: list[str]) -> list[str]:
    program, rest = words[0], words[1:]
    if program in _QUIET or program == "git" or not _NOT_A_RUN.isdisjoint(rest):
        return []
    names = [word for word in rest if not word.startswith("-")]
    if program in CHECKERS:
        if names[:1] in (["version"], ["config"], ["install"]):
            return []
        return ["format"] if names[:1] == ["format"] else [CHECKERS[program], *["build"] * (program == "tsc")]
    if program in TASK_RUNNERS:
        return _task_checks(program, names, rest)
    if program in TOOLCHAINS and names and (kinds := named_checks(names[0])):
        return ["build", "types"] if (program, names[0]) == ("cargo", "check") else kinds
    if program == "gh":
        return ["checks"] if names[:2] in (["pr", "checks"], ["run", "watch"]) else []
    if program in _INTERPRETERS and rest and _INLINE.isdisjoint(rest[:3]):
        if "--test" in rest or names[:2] in (["manage.py", "test"], ["artisan", "test"]):
            return ["tests"]
        return named_checks(names[0].rpartition("/")[2]) if names else []
    # Launchers such as `doppler run -- CMD` and `docker compose exec app CMD`.
    if "run" in rest[:3] or "exec" in rest[:3]:
        known = (at for at, word in enumerate(rest[:30]) if word in CHECKERS or word in TASK_RUNNERS | TOOLCHAINS)
        if (at := next(known, None)) is not None:
            return _checks(rest[at : at + 20])
    if program in ("test", "lint") or "." in program or program in ("pre-commit", "compileall", "py_compile", "build"):
        return named_checks(program) or ["build"] * ("compile" in program)
    return []


def _task_checks(program: str, names: list[str], rest: list[str]) -> list[str]:
    if program in ("mvn", "mvnw", "gradle", "gradlew") and {"package", "install", "verify", "build"} & set(names):
        return ["build"] if any("skip" in word.lower() or word == "-x" for word in rest) else ["build", "tests"]
    if not names:
        return {"make": ["build"], "rake": ["tests"]}.get(program, [])
    if names[0] in _INSTALLING and (program != "make" or len(names) == 1) and names[0] != "ci":
        return []
    if program == "npm" and names[0] in ("ci", "t"):
        return ["tests"] * (names[0] == "t")
    return [kind for name in names[:6] if "/" not in name and "." not in name for kind in named_checks(name)]


def _perform(words: list[str], command: str, purpose: Purpose) -> list[str]:
    """Note the acts of a command that is no check, and return the files that it edits."""
    program, rest = words[0], words[1:]
    names = [word for word in rest if not word.startswith("-")]
    if program in ("sed", "perl") and any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in rest):
        return [name for name in names if name][1:] or [SOME_FILE]
    if program == "find" and "-exec" in rest[:-1] and rest[rest.index("-exec") + 1] in ("sed", "perl"):
        return [SOME_FILE] if any(word.startswith(("-i", "-pi")) for word in rest[rest.index("-exec") :]) else []
    if program == "tee":
        return names
    if program in ("apply_patch", "patch") or (program == "git" and rest[:1] == ["apply"]):
        return PATCHED_FILE.findall(command) or [SOME_FILE]
    if program == "find" and ("-delete" in rest or "rm" in rest):
        purpose.acts.add("delete")
    elif program in _QUIET or any(word.startswith("--dry-run") or word == "--help" for word in rest):
        pass
    elif program in _FILE_ACTS:
        purpose.acts.add(_FILE_ACTS[program])
    elif program == "git":
        _git(rest, purpose)
    elif program in ("psql", "mysql", "sqlite3", "duckdb"):
        purpose.acts |= protocols.sql_acts(command.replace("'", " ").partition(program)[2])
    elif program == "curl":
        sends = any(word in ("-d", "-F", "--json") or word.startswith("--data") for word in rest)
        method = re.search(r"(?:-X|--request) ?(\w+)", " ".join(rest))
        url = next((word for word in names if "/" in word and " " not in word), "")
        purpose.acts |= protocols.http_acts(method[1] if method else "post" if sends else "get", url)
    elif program in ("gh", "glab") and names[:1] in (["pr"], ["mr"]) and names[1:2] == ["create"]:
        purpose.acts |= {"pr", "create"}
    elif _VIEWS.isdisjoint(names[:2]):
        verbs = [stem(word) for name in [program, *names[:3]] if len(name) < 60 for word in name_words(name)]
        purpose.acts |= {VERBS[verb] for verb in verbs if verb in VERBS} - {"do"} | set(verbs)
        if program in _ROLLOUTS and {"apply", "install", "upgrade", "up", "set"} & set(names[:3]):
            purpose.acts |= {"deploy", "update", "create"}
        if {"twine", "docker"} & {program} and {"upload", "push"} & set(names[:1]):
            purpose.acts.add("deploy")
        purpose.opaque |= (program not in _ROLLOUTS and program not in ("gh", "glab")) or names[:1] == ["api"]
    return []


def _git(rest: list[str], purpose: Purpose) -> None:
    at = 0
    while at < len(rest) and rest[at].startswith("-"):
        at += 2 if rest[at] in ("-C", "-c") else 1
    verb, options = "".join(rest[at : at + 1]), rest[at + 1 :]
    if verb in _GIT_ACTS:
        purpose.acts |= {*_GIT_ACTS[verb].split(), stem(verb)}
    if verb in ("branch", "push", "tag") and {"-d", "-D", "--delete"} & set(options):
        purpose.acts.add("delete")
    elif verb == "branch" and any(not option.startswith("-") for option in options):
        purpose.acts |= {"create", "update"}
