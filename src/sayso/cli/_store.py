"""What the commands that use a memory share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from sayso._files import is_special, replacing
from sayso.errors import InputError

if TYPE_CHECKING:
    from sayso.memory import Memory


def add_store_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--db",
        metavar="LOCATION",
        help="a SQLite file or a postgresql:// URL (default: $SAYSO_DB, or a file in your data folder)",
    )
    parser.add_argument("--user", default="default", metavar="ID", help="whose corrections to use (default: default)")
    parser.add_argument(
        "--embedder",
        metavar="NAME",
        help="default, ollama:NAME or a model folder (default: $SAYSO_EMBEDDER, or MiniLM in this process)",
    )


def add_learning_options(option: Callable[..., object], *, capture: bool = False) -> None:
    option("--redact", metavar="MODULE:FUNCTION", help="a function from text to text, run before anything is kept")
    if capture:
        meaning = "whether clear ones become active, all wait for review, or none is taken from a live chat"
        option("--capture", choices=("auto", "review", "off"), help=f"{meaning} (default: $SAYSO_CAPTURE, or auto)")


def open_memory(args: argparse.Namespace, **options: Any) -> Memory:
    """The memory that the options name. Further options go to `Memory`."""
    import logging

    from sayso.memory import Memory

    # The commands report faults themselves; without a handler, Python would print each one a second time.
    logger = logging.getLogger("sayso.memory")
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
    if options.get("model"):
        logger.addHandler(logging.StreamHandler())
    redact = _function(name) if (name := getattr(args, "redact", None)) else None
    return Memory(args.db, args.embedder, capture=getattr(args, "capture", None), redact=redact, **options)


def _function(name: str) -> Any:
    from pkgutil import resolve_name

    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--redact {name} names no function that can be imported ({error}).") from None


def write_export(memory: Memory, file: str | os.PathLike[str], lines: Iterable[str]) -> int:
    """Replace a file, whole or not at all, with one that only its owner can read. Returns the number of lines."""
    if os.path.realpath(file) == os.path.realpath(memory.location) or is_special(file):
        raise InputError(f"{file} is the store itself, or no regular file. Name another.")
    with replacing(file) as stream:
        return sum(bool(stream.write(line.encode())) for line in lines)
