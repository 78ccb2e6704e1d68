"""`sayso anchor`: print the original goals of a logged conversation."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from sayso._files import reporting
from sayso.anchor import MODES, Anchor, NoRequestError, recovery_anchor
from sayso.cli._io import print_json, warn
from sayso.errors import InputError
from sayso.logs import FORMATS, LogError, find_logs, read_file


def configure(parser: argparse.ArgumentParser) -> None:
    log = parser.add_mutually_exclusive_group(required=True)
    log.add_argument("log", nargs="?", metavar="LOG", help="the log file")
    log.add_argument("--session", metavar="LOG", help="the log file, given as an option")
    parser.add_argument(
        "--mode",
        "--anchor-mode",
        choices=MODES,
        default="goals",
        help="up to 12 goals (the default), the first sentence, or up to 4,000 characters of the first request",
    )
    parser.add_argument("--format", default="auto", help=f"auto (the default), {', '.join(FORMATS)}")
    parser.add_argument("--conversation", metavar="ID", help="which conversation of several: its id, or 1, 2, ...")
    parser.add_argument("--turn", metavar="N", help="a label for the heading; it changes nothing else")
    parser.add_argument("--out", metavar="FILE", help="write to this file instead of standard output")
    parser.add_argument("--force", action="store_true", help="let --out replace a file, though never the log")
    parser.add_argument("--json", action="store_true", help="give JSON instead of Markdown")


def run(args: argparse.Namespace) -> int:
    name = args.session if args.log is None else args.log
    log, *others = find_logs(name)
    if others:
        raise InputError(f"{name} gives {len(others) + 1} logs; name one file, such as {log}.")
    anchor = _anchor(log, args.format, args.conversation, args.mode)
    data = {**anchor.to_dict(), "turn": args.turn}
    if args.out is not None:
        text = json.dumps(data, indent=2, ensure_ascii=False) + "\n" if args.json else anchor.to_markdown(args.turn)
        _write(os.path.expanduser(args.out), text, log, args.force)
    elif args.json:
        print_json(data)
    else:
        sys.stdout.write(anchor.to_markdown(args.turn))
    return 0


def _anchor(log: Path, format: str, wanted: str | None, mode: str) -> Anchor:
    """The anchor of the conversation that was asked for, or else of the first that has a request."""
    anchor = None
    chosen = count = skipped = 0
    why = ""
    for count, conversation in enumerate(read_file(log, format, tools=False), 1):
        skipped += conversation.skipped_lines
        why = why or conversation.skipped_why
        if anchor is None and wanted in (None, conversation.id, str(count)):
            chosen = count
            with suppress(NoRequestError):
                anchor = recovery_anchor(conversation, mode)
    if skipped:
        warn(f"skipped {skipped} of the log's lines or messages: {why}.")
    if wanted is not None and not chosen:
        raise LogError(str(log), f"none of its {count} conversations has the id or number {wanted!r}")
    if anchor is None:
        raise LogError(str(log), "it has no request from a person (the prompts of subagents and scripts do not count)")
    if count > 1 and wanted is None:
        print(f"sayso: this is conversation {chosen} of {count}; choose another with --conversation.", file=sys.stderr)
    return anchor


def _write(path: str, text: str, log: Path, force: bool) -> None:
    with reporting("write", path):
        if os.path.exists(path) and log.samefile(path):
            raise InputError(f"--out {path} is the log itself, which is never overwritten.")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} already exists; pass --force to replace it.")
        with open(path, "w" if force else "x", encoding="utf-8", errors="replace") as file:
            file.write(text)
