"""`sayso compare`: what changed between two runs of `sayso eval`. Exit 5 under `--fail-if-worse`."""

from __future__ import annotations

import argparse

from sayso.cli._io import print_json, warn
from sayso.errors import InputError
from sayso.evaluation import compare

_WORSE = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("before", metavar="BEFORE", help="the --out file of the first run")
    add("after", metavar="AFTER", help="that of the second")
    add("--fail-if-worse", action="store_true", help="exit 5 if a mean surely fell, or rows lost their results")
    add("--margin", type=float, metavar="POINTS", help="a fall that --fail-if-worse lets pass (default: 0)")
    add("--json", action="store_true", help="print the comparison as JSON, with every row that got worse")


def run(args: argparse.Namespace) -> int:
    if args.margin is not None and not args.fail_if_worse:
        raise InputError("--margin goes with --fail-if-worse.")
    comparison = compare(args.before, args.after)
    reasons = comparison.regressions(args.margin or 0) if args.fail_if_worse else []
    if args.json:
        print_json(comparison.to_dict())
    else:
        print(comparison.summary())
    for reason in reasons:
        warn(reason)
    return _WORSE if reasons else 0
