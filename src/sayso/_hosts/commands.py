"""Build the shell commands that run sayso's hooks, and recognise them in a host's settings."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from sayso._hosts.fail_open import DEADLINE_SECONDS, MODEL_SECONDS

# The name of each hook, and the host's event that runs it. Both hosts use the same events.
EVENTS = {"prompt": "UserPromptSubmit", "stop": "Stop", "compact": "SessionStart"}
THEN = "--then"

# Without -P, Python would import from the agent's working folder, and so run a project's own `json.py`.
_MODULE = ["-P", "-m", "sayso"]
# Where sayso is missing or too old, the shell would fail, and exit code 2 would block the agent.
_ALWAYS_SUCCEED = " || exit 0"
_OPERATOR = re.compile(r"[();<>|&]+")


class HookCall(NamedTuple):
    program: str
    hook: str
    options: list[str]


def hook_argv(hook: str, options: Sequence[str], *, portable: bool) -> list[str]:
    """The command as arguments. It names this very Python, unless it has to work on other machines."""
    return [*(["sayso"] if portable else [sys.executable, *_MODULE]), "hooks", "run", hook, *options]


def hook_entry(hook: str, options: Sequence[str], *, portable: bool, codex: bool) -> dict[str, Any]:
    """The entry for a host's list of hooks on an event."""
    argv = hook_argv(hook, options, portable=portable)
    handler: dict[str, Any] = {"type": "command", "command": shlex.join(argv) + _ALWAYS_SUCCEED}
    if os.name == "nt" and not portable:
        handler["command"] = _for_windows(argv)
    elif portable and codex:
        handler["commandWindows"] = _for_windows(argv)
    asks_a_model = any(option.startswith("--verify=") and option != "--verify=local" for option in options)
    handler["timeout"] = int(2 * DEADLINE_SECONDS + MODEL_SECONDS * asks_a_model)
    return {"matcher": "compact", "hooks": [handler]} if hook == "compact" else {"hooks": [handler]}


def call_in(handler: object) -> HookCall | None:
    """The call in a host's handler, if that is all it does. A longer script that uses sayso is the user's own."""
    command = handler.get("command") if isinstance(handler, dict) else None
    if not isinstance(command, str) or "sayso" not in command or "\n" in command:
        return None
    lexer = shlex.shlex(command.removesuffix(_ALWAYS_SUCCEED), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        argv = list(lexer)
    except ValueError:
        return None
    return None if any(map(_OPERATOR.fullmatch, argv)) else call_of(argv)


def call_of(argv: object) -> HookCall | None:
    """The call that a list of arguments makes, if it is one of sayso's."""
    if not isinstance(argv, list) or not argv or not all(isinstance(word, str) for word in argv):
        return None
    if argv[1:4] == _MODULE:
        rest = argv[4:]
    elif re.split(r"[/\\]", argv[0])[-1].removesuffix(".exe") == "sayso":
        rest = argv[1:]
    else:
        return None
    return HookCall(argv[0], rest[2], rest[3:]) if rest[:2] == ["hooks", "run"] and len(rest) > 2 else None


def _for_windows(argv: Sequence[str]) -> str:
    """Forward slashes and no `||`, since the shell may be Git Bash, cmd or an old PowerShell."""
    slashed = (word.replace("\\", "/") for word in argv)
    return " ".join(word if re.fullmatch(r"[\w:/.~=-]+", word) else f'"{word}"' for word in slashed)
