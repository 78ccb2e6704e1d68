"""Read JSON Lines a line at a time. A line that cannot be read costs no other.

JSON is Unicode by its standard, so `json.detect_encoding` is enough, and there is no code page to guess.
"""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any, AnyStr

from sayso._files import MAX_TEXT_BYTES, reporting
from sayso.errors import InputError

MAX_LINE_BYTES = 64 << 20

_NOT_SPACE = re.compile(r"\S")


class BadLine(InputError):
    """Stands in for the value of a line that cannot be read. `data` is the line, unless it is too long."""

    def __init__(self, cause: str, data: bytes = b"") -> None:
        super().__init__(cause)
        self.data = data


def split_lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """The lines of a stream. One that is too long is cut just past the limit, so that it is never held whole."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        yield line
        while len(line) > MAX_LINE_BYTES and line[-1:] not in ("\n", b"\n"):
            line = stream.readline(MAX_LINE_BYTES + 1)


def parse_lines(
    lines: Iterable[bytes], parse: Callable[[bytes], object] = json.loads, start: int = 1
) -> Iterator[tuple[int, object]]:
    """The number of each line, with its value or a `BadLine`. A blank line that `parse` refuses is passed over."""
    for number, line in enumerate(lines, start):
        try:
            if len(line) > MAX_LINE_BYTES:
                yield number, BadLine(f"it is longer than the limit of {MAX_LINE_BYTES >> 20} MB.")
            else:
                yield number, parse(line)
        except (ValueError, RecursionError) as error:
            if line.strip():
                yield number, BadLine(str(error) if isinstance(error, InputError) else "it is not valid JSON.", line)


def read_values(path: str | os.PathLike[str]) -> Iterator[tuple[str, object]]:
    """Stream the values of JSON Lines or of pretty-printed JSON, each with its place, such as `line 7`."""
    try:
        with (
            reporting("read", path),
            open(path, "rb") as data,
            io.TextIOWrapper(data, json.detect_encoding(data.peek(4))) as file,
        ):
            lines = split_lines(file)
            start, first = next(((number, line) for number, line in enumerate(lines, 1) if line.strip()), (1, ""))
            if first.lstrip().startswith("[") or first.strip() == "{":
                if len(text := first + file.read(MAX_TEXT_BYTES)) > MAX_TEXT_BYTES:
                    raise InputError(f"{path} is over {MAX_TEXT_BYTES >> 20} MB. Save it with one record per line.")
                yield from _pretty_printed(text, start)
            else:
                for number, value in parse_lines(map(str.encode, chain([first], lines)), start=start):
                    yield f"line {number}", value
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. If it is text, save it as UTF-8.") from None


def is_blank(value: object) -> bool:
    """Whether a field is empty. pandas writes NaN for that."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and value != value)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a repeated key, of which `json` alone keeps the last."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r:.40} is given twice")
        members[key] = value
    return members


def _pretty_printed(text: str, first_line: int) -> Iterator[tuple[str, object]]:
    """The values of a text, whether they follow one another or stand in a list."""
    decoder, at, number = json.JSONDecoder(), 0, 0
    while found := _NOT_SPACE.search(text, at):
        try:
            value, at = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1) + first_line - 1
            yield f"line {line}", BadLine("it is not valid JSON, and the rest of the file was not read.")
            return
        for item in value if isinstance(value, list) else [value]:
            number += 1
            yield f"record {number}", item
