"""`sayso hooks`: install, remove and inspect the hooks for coding agents, and run them."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from sayso._files import MAX_TEXT_BYTES
from sayso._hosts.fail_open import DEADLINE_SECONDS, MODEL_SECONDS, Output, log, serve
from sayso._terminal import printable
from sayso.cli import Parser
from sayso.cli._verify import add_config_options, add_verify_options, asks_a_model, config_file, open_gate
from sayso.errors import InputError

_HOOKS = ("prompt", "stop", "compact", "notify")
_SCOPES = ("user", "project", "local")
_EMBEDDER_SECONDS = 2.0


class _Parser(Parser):
    """For `run`, a bad argument becomes `fault`: argparse's exit code 2 would tell the host to block the agent."""

    fails_open = False

    def error(self, message: str) -> NoReturn:
        if self.fails_open:
            raise InputError(message)
        super().error(message)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if not self.fails_open:
            return super().parse_known_args(args, namespace)
        # What follows --then is another program's, and is not ours to parse.
        at = args.index("--then") if "--then" in args else len(args)
        then = args[at + 1 :]
        try:
            parsed, unknown = super().parse_known_args(args[:at] + then[-1:], namespace)
            # Codex puts the payload last, after any options, where argparse no longer looks for it.
            if parsed.hook == "notify" and unknown:
                parsed.payload = unknown.pop()
            parsed.fault = unknown and f"unrecognized arguments: {' '.join(unknown)}"
        except InputError as error:
            parsed = argparse.Namespace(fault=str(error))
        parsed.then = then
        return parsed, []


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True, parser_class=_Parser)

    def action(name: str, text: str) -> _Parser:
        return actions.add_parser(name, help=text, description=text)

    install = action("install", "Add the hooks to a host's settings, or bring them up to date.")
    uninstall = action("uninstall", "Remove sayso's hooks, and nothing else.")
    status = action("status", "Show which hooks are installed, and what would keep them from running.")
    hook = action("run", "Run one hook, as the host does. It always prints a JSON object and exits with 0.")

    for each in (install, uninstall, status):
        each.add_argument("hosts", nargs="*", metavar="HOST", help="claude-code or codex (default: those in use here)")
        each.add_argument("--project", metavar="DIR", help="the project's folder (default: the current repository)")
    for each in (install, uninstall):
        each.add_argument(
            "--scope",
            choices=_SCOPES,
            help="user: all your projects (default); project: a file to commit (default with --project); "
            "local: this project on this machine, for Claude Code",
        )
        each.add_argument("--dry-run", action="store_true", help="show the changes, and write nothing")
    status.add_argument("--json", action="store_true", help="print the status as JSON")

    hook.fails_open = True
    hook.add_argument("hook", choices=_HOOKS, help="which hook; its payload comes on standard input")
    hook.add_argument("payload", nargs="?", help="for notify, the payload itself")
    hook.add_argument("--then", nargs="...", help="for notify, a further command that is given the payload")
    for each in (install, hook):
        each.add_argument("--send-back", action="store_true", help="send an answer at risk back to the agent, once")
        each.add_argument(
            "--disable", metavar="RULE", action="append", default=[], help="switch a rule off; may be repeated"
        )
        add_config_options(each)
        add_verify_options(each)
        memory = each.add_argument_group("the prompt hook's memory")
        memory.add_argument("--db", metavar="LOCATION", help="its store (default: as for `sayso memory`)")
        memory.add_argument("--user", default="default", metavar="ID", help="whose corrections it recalls and stores")
        memory.add_argument("--embedder", metavar="NAME", help="its embedder (default: as for `sayso memory`)")
    install.add_argument("--no-memory", action="store_true", help="leave out the prompt hook: recall and store nothing")
    install.add_argument("--notify", action="store_true", help="for Codex, gate through `notify`, not the Stop hook")
    install.add_argument("--chain", action="store_true", help="if `notify` is taken, keep running that command too")


def run(args: argparse.Namespace) -> int:
    if args.action == "run":
        serve(lambda: _hook(args), DEADLINE_SECONDS + MODEL_SECONDS * asks_a_model(args))
        return 0
    from sayso.cli import _hook_setup

    return _hook_setup.status(args) if args.action == "status" else _hook_setup.change(args)


def _hook(args: argparse.Namespace) -> Iterator[Output]:
    """Each hook imports only what it needs, since the person waits for this process in every turn."""
    if args.then:
        _start(args.then)
    if args.fault:
        # A host that finds nobody reading its payload reports a broken pipe.
        sys.stdin.isatty() or sys.stdin.buffer.read(MAX_TEXT_BYTES)
        raise InputError(args.fault)
    payload = json.loads(args.payload or sys.stdin.buffer.read(MAX_TEXT_BYTES))
    if not isinstance(payload, dict):
        raise InputError("the payload is not a JSON object.")
    if args.hook == "prompt":
        from sayso._hosts.prompt import on_prompt
        from sayso.cli._store import open_memory

        with open_memory(args, download=False, timeout=_EMBEDDER_SECONDS) as memory:
            yield from on_prompt(payload, memory, args.user)
    elif args.hook == "compact":
        from sayso._hosts.compact import on_compact

        yield from on_compact(payload)
    elif args.hook == "stop":
        from sayso._hosts.stop import on_stop

        try:
            gate = open_gate(args, timeout=MODEL_SECONDS, folder=_folder(payload))
        except InputError as error:
            # The options were checked at install, but the file changes. Silence would look like a pass.
            if config_file(args, _folder(payload)):
                yield {"systemMessage": printable(f"sayso: this answer was not checked: {error}")}
            raise
        yield from on_stop(payload, gate, send_back=args.send_back)
    else:
        from sayso._hosts.notify import on_notify

        on_notify(payload, open_gate(args, timeout=MODEL_SECONDS, folder=_folder(payload)))


def _folder(payload: dict[str, Any]) -> str:
    """Where the agent works, which decides whose settings apply."""
    return folder if isinstance(folder := payload.get("cwd"), str) and folder else "."


def _start(command: list[str]) -> None:
    """Start the user's own `notify` command first, so that no fault of ours can cost them their notification."""
    import subprocess

    try:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    except OSError as error:
        log(f"cannot start {command[0]}: {error.strerror}.")
