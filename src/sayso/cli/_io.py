"""Input and output shared by the commands."""

from __future__ import annotations

import json
import sys

from sayso._files import MAX_TEXT_BYTES, decode, read_text

# Controls, line breaks and bidirectional overrides. `str.isprintable` would also take the joiners out of Persian.
_OBEYED = {
    code: " " if chr(code).isspace() else ascii(chr(code))[1:-1]
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def read_input(path: str | None) -> str:
    """The text of a file, or of standard input when the path is absent or `-`."""
    if path is None or path == "-":
        return decode(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "standard input")
    return read_text(path)


def print_json(value: object) -> None:
    """Print JSON. It is escaped to ASCII where the output could not hold every character."""
    utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    print(json.dumps(value, indent=2, ensure_ascii=not utf8))


def printable(text: str) -> str:
    """Text on one line, in which whatever a terminal would obey is shown as an escape."""
    return text.translate(_OBEYED)


def one_line(text: str, limit: int) -> str:
    """The printable start of a text, with single spaces."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def warn(message: str) -> None:
    """Print one line on standard error."""
    print(f"sayso: {printable(message)}", file=sys.stderr)
