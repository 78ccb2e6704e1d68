"""`sayso tools`: list which tools a repair may call, and why."""

from __future__ import annotations

import argparse

from sayso._terminal import printable
from sayso.cli._commands.gate import read_tools
from sayso.cli._io import print_json
from sayso.cli._verify import add_config_options, open_gate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the model's tools as JSON, in any form that `gate --tools` takes")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    listed = open_gate(args, tools=read_tools(args.file)).repair_access()
    if args.json:
        print_json([access._asdict() for access in listed])
        return 0
    for name, when, why in listed:
        print(printable(f"{when:8} {name} {why}."))
    if not listed:
        print("The file declares no tools.")
    return 0
