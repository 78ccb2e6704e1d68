"""Read a user's text file however it was saved, and write a file whole or not at all."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from sayso.errors import InputError

if TYPE_CHECKING:
    from _typeshed import StrPath
    from charset_normalizer import CharsetMatch

MAX_TEXT_BYTES = 64 * 1024 * 1024

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp874", "cp932", "gb18030", "cp949", "cp950"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]
# The library's default of 0.2 refuses a log with colours.
_MAX_CHAOS = 3


def decode(data: bytes, name: str) -> str:
    """Decode a whole file, and make its line ends `\\n`."""
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    # The hooks import this module and never get here.
    from charset_normalizer import from_bytes

    readings = from_bytes(data, threshold=_MAX_CHAOS, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    reading = min(readings, key=_rank, default=None)
    if reading is None or "\0" in (text := str(reading)):
        raise InputError(f"{name} is not text: it holds binary data.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _rank(reading: CharsetMatch) -> tuple[bool, float, bool]:
    """Prefer UTF-8, and Western European in a tie.

    The library's own `best()` misread 33 of 372 short texts, valid UTF-8 such as "Done ✅" among them. This order
    misread 2. chardet 7.8 also misread 2, but refuses a log with colours as binary.
    """
    return reading.encoding != "utf_8", reading.chaos, "cp1252" not in reading.could_be_from_charset


def read_text(path: StrPath) -> str:
    """Read a text file, or raise `InputError` with a one-line cause."""
    return decode(_read_bytes(path), os.fspath(path))


def read_toml(path: str) -> str:
    """Read TOML, which is Unicode by its standard. The hooks do so in every turn, and `decode` would add 16 ms."""
    data = _read_bytes(path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


def _read_bytes(path: StrPath) -> bytes:
    with reporting("read", path), open(path, "rb") as file:
        return file.read(MAX_TEXT_BYTES + 1)


@contextmanager
def reporting(verb: str, path: StrPath) -> Iterator[None]:
    """Turn an `OSError` inside the block into an `InputError`, such as "cannot read PATH: Permission denied."."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {os.fspath(path)}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: StrPath, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Open a draft that replaces the file in one step, if the block ends well. A symbolic link stays one.

    By default only the owner may read the result, since most of what sayso writes quotes private logs.
    """
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".sayso-{os.urandom(8).hex()}.tmp")
    try:
        with reporting("write", path):
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
            os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def write_text(path: StrPath, chunks: Iterable[str]) -> None:
    """Replace a file with UTF-8 text. A device or a pipe is written to instead."""
    with reporting("write", path), open(path, "wb") if is_special(path) else replacing(path) as file:
        file.writelines(chunk.encode(errors="replace") for chunk in chunks)


def check_writable(path: StrPath) -> None:
    """Refuse a path that cannot be written, before any work is done."""
    from tempfile import TemporaryFile

    if os.path.isdir(path):
        raise InputError(f"cannot write {os.fspath(path)}: it is a folder.")
    if not is_special(path):
        with reporting("write", path):
            TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()


def has_content(path: StrPath) -> bool:
    """Whether writing to this path would replace something."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


def is_special(path: StrPath) -> bool:
    """Whether something other than a regular file is there: a folder, a device or a pipe."""
    return os.path.exists(path) and not os.path.isfile(path)
