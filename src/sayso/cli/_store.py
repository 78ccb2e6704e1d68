"""The options that name a memory, shared by the commands that use one."""

from __future__ import annotations

import argparse
import logging
import unicodedata
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sayso.memory import Memory


def add_store_options(parser: argparse.ArgumentParser) -> None:
    """Add `--db`, `--user` and `--embedder`."""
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


def open_memory(args: argparse.Namespace, **options: Any) -> Memory:
    """The memory that the options name. Further options go to `Memory`."""
    from sayso.memory import Memory

    # The commands report faults themselves; without a handler, Python would print each one a second time.
    logger = logging.getLogger("sayso.memory")
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
    return Memory(args.db, args.embedder, **options)


def one_line(text: str, limit: int) -> str:
    """Stored text on one line of a terminal, with no control character left to act on it."""
    line = " ".join("".join(" " if unicodedata.category(char) == "Cc" else char for char in text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
