"""The options that set pass marks."""

from __future__ import annotations

import argparse

from sayso.errors import InputError
from sayso.evaluation._floors import EVERY, Floors


def add_floor_option(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--floor",
        metavar="[DIMENSION=]N",
        action="append",
        default=[],
        help="exit 5 if this dimension, or any, scores below N; may be repeated",
    )


def read_floors(args: argparse.Namespace) -> Floors:
    floors = {}
    for option in args.floor:
        name, _, number = option.rpartition("=")
        try:
            floors[name.strip() or EVERY] = float(number)
        except ValueError:
            raise InputError(f"--floor takes a number, or DIMENSION=NUMBER, not {option!r}.") from None
    return Floors(floors, args.minimum_score, getattr(args, "fail_on_risk", False))
