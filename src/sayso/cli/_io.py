"""Input and output shared by the commands."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

from sayso._files import MAX_TEXT_BYTES, check_writable, decode, has_content, read_text, reporting
from sayso._terminal import printable
from sayso.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path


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
    print(f"sayso: {printable(message)}", file=sys.stderr)


def check_page(path: Path) -> None:
    """Refuse to put an HTML page in place of another kind of file, as `--html logs/*` would."""
    check_writable(path)
    if has_content(path) and path.suffix.lower() not in (".html", ".htm"):
        with reporting("write", path), path.open("rb") as file:
            if file.read(14).lower() != b"<!doctype html":
                raise InputError(f"{path} exists and is not an HTML page, so it was left alone. Name another file.")
