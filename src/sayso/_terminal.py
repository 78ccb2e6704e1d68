"""Text for a terminal or a log: a user's words made safe to print, counts with their nouns, and errors."""

from __future__ import annotations

# Controls, line breaks and bidirectional overrides. `str.isprintable` would also take the joiners out of Persian.
_OBEYED = {
    code: " " if chr(code).isspace() else ascii(chr(code))[1:-1]
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def printable(text: str) -> str:
    """Text on one line, in which whatever a terminal would obey is shown as an escape."""
    return text.translate(_OBEYED)


def one_line(text: str, limit: int) -> str:
    """The printable start of a text, with single spaces."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(error: BaseException) -> str:
    """An error's type and message on one line, for a log or a verdict."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]
