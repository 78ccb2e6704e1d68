"""Read a user's text file however it was saved."""

from __future__ import annotations

import codecs
import os

from sayso.errors import InputError

MAX_TEXT_BYTES = 64 * 1024 * 1024

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def sniff_encoding(head: bytes) -> str:
    """The codec for a file that starts with these bytes: by its mark, by UTF-16's zero bytes, or else UTF-8."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:4096:2], head[1:4096:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) <= len(even) / 20:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) <= len(odd) / 20:
        return "utf-16-be"
    return "utf-8"


def decode(data: bytes, name: str) -> str:
    """Decode a whole file, and make its line ends `\\n`. A legacy code page is refused: a guess would mangle it."""
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    encoding = sniff_encoding(data)
    if encoding == "utf-8" and b"\0" in data:
        raise InputError(f"{name} is not text: it holds binary data.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not UTF-8 or UTF-16 text (byte {error.start}). If it is text, save it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{name} is not text: it holds binary data.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str]) -> str:
    """Read a text file, or raise `InputError` with a one-line cause."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror or error}.") from None
    return decode(data, os.fspath(path))
