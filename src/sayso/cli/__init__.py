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
from typing import Any

from sayso._version import __version__
from sayso.cli._io import warn
from sayso.errors import SaysoError

COMMANDS = {
    "gate": "Check the claims in a draft against its evidence.",
    "tools": "List which tools a repair may call, and why.",
    "audit": "Replay the gate over logs, and report what it would have said.",
    "mine": "Find corrections in logs and store them.",
    "recall": "Show the stored corrections that bear on a prompt.",
    "memory": "List, review, edit and move stored corrections.",
    "anchor": "Recover the original goals of a conversation.",
    "assess": "Score a text or a folder against a rubric, on cited evidence.",
    "eval": "Score and check each answer of a dataset.",
    "compare": "Show what changed between two runs of eval.",
    "agreement": "Measure how far two judges agree, or a judge and your labels.",
    "wrap": "Put evidence constraints before a judge's prompt.",
    "hooks": "Install, remove or inspect the hooks for coding agents.",
    "stats": "Summarise a telemetry file.",
    "doctor": "Check the store, the models, the hooks and the frameworks.",
}


class _Formatter(argparse.HelpFormatter):
    """argparse makes one for every option, and would import shutil, with bz2 and lzma, to learn the width."""

    def __init__(self, prog: str) -> None:
        try:
            columns = int(os.environ.get("COLUMNS") or os.get_terminal_size().columns)
        except (OSError, ValueError):
            columns = 0
        super().__init__(prog, width=(columns if columns > 0 else 80) - 2)


class Parser(argparse.ArgumentParser):
    """The parser of every command. It takes no abbreviations, which a new option could break."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, formatter_class=_Formatter, allow_abbrev=False)


def build_parser(command: str | None) -> argparse.ArgumentParser:
    parser = Parser(prog="sayso", description="Don't take the model's say-so.")
    parser.add_argument("--version", action="version", version=f"sayso {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [command] if command in COMMANDS else COMMANDS:
        subparser = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if name == command:
            module = import_module(f"sayso.cli._commands.{name}")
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
        warn(str(error))
        return 2
    except BrokenPipeError:
        # Without this, Python reports the closed pipe again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return code
