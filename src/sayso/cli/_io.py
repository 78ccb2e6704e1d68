"""Input and output shared by the commands."""

from __future__ import annotations

import json
import sys

from sayso._files import MAX_TEXT_BYTES, decode, read_text
from sayso._terminal import one_line, printable

__all__ = ["one_line", "print_json", "printable", "read_input", "warn"]


def read_input(path: str | None) -> str:
    """The text of a file, or of standard input when the path is absent or `-`."""
    if path is None or path == "-":
        return decode(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "standard input")
    return read_text(path)


def print_json(value: object) -> None:
    """Print JSON. It is escaped to ASCII where the output could not hold every character."""
    utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    print(json.dumps(value, indent=2, ensure_ascii=not utf8))


def warn(message: str) -> None:
    """Print one line on standard error."""
    print(f"sayso: {printable(message)}", file=sys.stderr)
