"""`sayso wrap`: put a variant's block before a judge's prompt."""

from __future__ import annotations

import argparse
import io
import sys

from sayso._terminal import printable
from sayso.blind import VARIANTS, mask, wrap
from sayso.cli._io import read_input
from sayso.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", help="a file that holds the prompt (default: standard input)")
    source.add_argument("--prompt", metavar="TEXT", help="the prompt itself")
    parser.add_argument("--variant", choices=list(VARIANTS), default="v1", help="the block to add (default: v1)")
    parser.add_argument(
        "--mask", action="append", default=[], metavar="NAME", help="a name to hide in the prompt; may be repeated"
    )


def run(args: argparse.Namespace) -> int:
    prompt = read_input(args.file) if args.prompt is None else args.prompt
    if not prompt.strip():
        raise InputError("the prompt is empty. Give --prompt TEXT, a file, or text on standard input.")
    wrapped = wrap(mask(prompt, args.mask).text, args.variant)
    if sys.stdout.isatty():
        print(*map(printable, wrapped.expandtabs().splitlines()), sep="\n")
    else:
        # A pipe feeds a model, so it gets exactly the prompt, in UTF-8 whatever the locale.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        sys.stdout.write(wrapped)
    return 0
