"""Split a log into JSON records, whether it has one per line or is a pretty-printed document."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from sayso._jsonl import MAX_LINE_BYTES, BadLine, parse_lines, split_lines
from sayso.logs._document import END_OF_LIST, JsonDocument
from sayso.logs._errors import LogError

MAX_DOCUMENT_BYTES = 1 << 30
MAX_BAD_LINES_IN_A_ROW = 100_000
MAX_DOCUMENT_FAULTS = 100

Record = dict[str, Any]

_NOT_UTF8 = "not UTF-8 or UTF-16 text; if it is text, save it as UTF-8"
_TOO_DEEP = "nested too deeply"
_LOOK_AHEAD = 1 << 16
_WHOLE_RECORD = re.compile(rb'^\{ ?"[^\n]*\}\r?$', re.MULTILINE)
_ARRAY = re.compile(rb"\[\s*(?:[\[{]|$)")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# Loading msgspec costs as much as it saves on about this many bytes, and a hook reads one log and exits.
_WORTH_MSGSPEC = 2 << 20


class Records:
    """A file's JSON objects, each with its line. `skipped` counts the rest, and `problem` describes the first."""

    _bytes_without_msgspec = 0

    def __init__(self, stream: io.BufferedReader, path: str) -> None:
        self.skipped = 0
        self.problem = ""
        self._stream = stream
        self._path = path
        self._decode: Callable[[bytes], object] = _decode_plain

    def only(self, fields: type | None, tools: bool) -> None:
        """From here on, just the keys of this `TypedDict` are needed. Most of a log's bytes are in other keys."""
        if tools and "msgspec" not in sys.modules:
            Records._bytes_without_msgspec += os.path.getsize(self._path)
            if Records._bytes_without_msgspec < _WORTH_MSGSPEC:
                return
        import msgspec

        self._decode = msgspec.json.Decoder(fields or Any).decode

    def skip(self, line: int | None, cause: str) -> None:
        self.skipped += 1
        self.problem = self.problem or (cause if line is None else f"line {line} is {cause}")

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        lines = split_lines(self._stream)
        number, first = 1, next(lines, b"")
        while first.isspace() and number < MAX_BAD_LINES_IN_A_ROW:
            number, first = number + 1, next(lines, b"")
        if _opens_document(first, self._stream.peek(_LOOK_AHEAD)[:_LOOK_AHEAD]):
            return self._document(first, number)
        return self._lines(chain([first], lines), number)

    def _lines(self, lines: Iterator[bytes], start: int) -> Iterator[tuple[int, Record]]:
        last_good = start
        for number, value in parse_lines(lines, self._parse, start):
            if type(value) is dict:
                last_good = number
                yield number, value
                continue
            if isinstance(value, BadLine):
                if not value.data:
                    self.skip(number, f"longer than the limit of {MAX_LINE_BYTES >> 20} MB")
                for found in self._odd_line(value.data, number):
                    last_good = number
                    yield found
            if number - last_good > MAX_BAD_LINES_IN_A_ROW:
                raise LogError(self._path, f"{MAX_BAD_LINES_IN_A_ROW:,} lines in a row hold no JSON record")

    def _parse(self, line: bytes) -> Record | None:
        """A blank line gives None, so that it counts towards the lines in a row without a record."""
        if line.isspace():
            return None
        if type(record := self._decode(line)) is not dict:
            raise ValueError("not a JSON object")
        return record

    def _odd_line(self, line: bytes, number: int) -> Iterator[tuple[int, Record]]:
        """Save what can be saved of a line that is not exactly one strict JSON object."""
        bad = ""
        try:
            for _, value in JsonDocument(line.decode(), number):
                if isinstance(value, dict):
                    yield number, value
                else:
                    bad = "not a JSON object"
        except UnicodeDecodeError:
            bad = _NOT_UTF8
        except RecursionError:
            bad = _TOO_DEEP
        except ValueError:
            bad = "not valid JSON"
        if bad:
            self.skip(number, bad)

    def _document(self, first: bytes, start: int) -> Iterator[tuple[int, Record]]:
        document = JsonDocument(self._whole_text(first), start)
        line = start
        for _ in range(MAX_DOCUMENT_FAULTS):
            try:
                for line, value in document:
                    if isinstance(value, dict):
                        yield line, value
                    elif isinstance(value, list):
                        yield line, {"messages": value}
                    else:
                        self.skip(line, "not a JSON object")
                return
            except json.JSONDecodeError as error:
                self.skip(error.lineno + start - 1, f"not valid JSON, or the file is cut short ({error.msg})")
            except RecursionError:
                self.skip(line, _TOO_DEEP)
            except ValueError:
                self.skip(line, "not valid JSON")
            if not document.resume():
                return
            yield line, END_OF_LIST
        raise LogError(self._path, f"its JSON is broken in {MAX_DOCUMENT_FAULTS} places or more: {self.problem}")

    def _whole_text(self, first: bytes) -> str:
        data = bytearray(first)
        while chunk := self._stream.read(1 << 20):
            data += chunk
            if len(data) > MAX_DOCUMENT_BYTES:
                raise LogError(self._path, f"a JSON document may have at most {MAX_DOCUMENT_BYTES >> 20} MB")
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise LogError(self._path, f"it is {_NOT_UTF8}") from None


def _decode_plain(line: bytes) -> object:
    """Decode a line, unless it may hold half of a surrogate pair, which `JsonDocument` mends."""
    return None if _SURROGATE.search(line) else json.loads(line.decode())


def _opens_document(first: bytes, ahead: bytes) -> bool:
    """Whether a file is JSON that spans lines, and not JSONL whose first line may be damaged."""
    head, tail = first[:_LOOK_AHEAD].strip(), first[-_LOOK_AHEAD:].rstrip()
    if not (head.startswith(b"{") or _ARRAY.match(head)):
        return False
    if head in (b"{", b"[") or not ahead.strip():
        return True
    if len(first) > MAX_LINE_BYTES:
        return head.startswith(b"[")
    if tail.endswith((b"}", b"]")) or (ahead.startswith(b'{"') and b"\n" not in ahead):
        return False
    return tail.endswith((b",", b"[", b"{")) and (head.startswith(b"[") or not _WHOLE_RECORD.search(ahead))
