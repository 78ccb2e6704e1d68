"""The `sayso` command.

Each command is a module with `configure(parser)` and `run(args) -> exit code`, imported only when it is called.
The parser is argparse because hooks start a process per turn, and click alone costs more than a whole gate check.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sayso import __version__
from sayso.errors import SaysoError

COMMANDS = {
    "gate": "Check the claims in a draft against its evidence.",
    "audit": "Replay the gate over logs, and report what it would have said.",
    "mine": "Find corrections in logs and store them.",
    "recall": "Show the stored corrections that bear on a prompt.",
    "memory": "List, review, edit and move stored corrections.",
    "anchor": "Recover the original goals of a conversation.",
    "assess": "Score a text or a folder against a rubric, on cited evidence.",
    "agreement": "Measure how far two sets of assessments agree.",
    "wrap": "Put evidence constraints before a judge's prompt.",
    "hooks": "Install, remove or inspect the hooks for coding agents.",
    "stats": "Summarise a telemetry file.",
    "doctor": "Check the store, the models, the hooks and the frameworks.",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser, with the options of one command filled in."""
    parser = argparse.ArgumentParser(prog="sayso", description="Don't take the model's say-so.")
    parser.add_argument("--version", action="version", version=f"sayso {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [command] if command in COMMANDS else COMMANDS:
        subparser = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name], allow_abbrev=False)
        if name == command:
            module = import_module(f"sayso.cli.{name}")
            module.configure(subparser)
            subparser.set_defaults(_run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Bad input gives a one-line cause and exit code 2."""
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        args = build_parser(argv[0] if argv else None).parse_args(argv)
        code: int = args._run(args)
        sys.stdout.flush()
    except SaysoError as error:
        print(f"sayso: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # Without this, Python reports the closed pipe again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return code
