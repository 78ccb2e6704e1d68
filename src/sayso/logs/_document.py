"""Parse JSON that spans lines, and remember the line on which each message starts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

# The key under which a message of a document holds its line. No log has such a key.
LINE = "\0line"
# Follows the items of a top-level array, so that two arrays of messages stay two conversations.
END_OF_LIST: dict[str, Any] = {}

_HOLDS_MESSAGES = frozenset({"messages", "chat_messages", "mapping", "conversations", "chat_history"})
# Files that were joined keep their byte order marks.
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonDocument:
    """The top-level values of a text. The items of a top-level array come one at a time."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        # Hosts cut long output in the middle of an emoji, and half of one cannot be stored or printed.
        if _SURROGATE.search(text):
            text = _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
        self._text = text
        self._at = 0
        self._line = first_line
        self._counted = 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Yield each value with its line. Raises `JSONDecodeError` or `RecursionError` where the text is broken."""
        while char := self._peek():
            if char == "[":
                for _ in self._items("]"):
                    yield self._line_here(), self._record()
                yield self._line, END_OF_LIST
            else:
                yield self._line_here(), self._record()

    def resume(self) -> bool:
        """After a fault, move to the next object that starts a line, and say whether there is one."""
        self._at = self._text.find("\n{", self._at) + 1
        return self._at > 0

    def _record(self) -> Any:
        if self._peek() != "{":
            return self._value()
        return {key: self._messages() if key in _HOLDS_MESSAGES else self._value() for key in self._keys()}

    def _messages(self) -> Any:
        char = self._peek()
        if char == "[":
            return [self._placed() for _ in self._items("]")]
        if char == "{":
            return {key: self._placed() for key in self._keys()}
        return self._value()

    def _placed(self) -> Any:
        line = self._line_here()
        value = self._record()
        if isinstance(value, dict):
            value[LINE] = line
        return value

    def _keys(self) -> Iterator[str]:
        for _ in self._items("}"):
            if self._peek() != '"':
                raise json.JSONDecodeError("Expecting a key in double quotes", self._text, self._at)
            key = self._value()
            self._expect(":")
            yield key

    def _items(self, closer: str) -> Iterator[None]:
        """Stop before each item of the array or object that opens here."""
        self._at += 1
        while self._peek() != closer:
            yield
            if self._peek() != closer:
                self._expect(",")
        self._at += 1

    def _expect(self, char: str) -> None:
        if self._peek() != char:
            raise json.JSONDecodeError(f"Expecting {char!r}", self._text, self._at)
        self._at += 1

    def _value(self) -> Any:
        self._peek()
        value, self._at = _decode(self._text, self._at)
        return value

    def _peek(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._text[self._at : self._at + 1]

    def _line_here(self) -> int:
        self._peek()
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line
