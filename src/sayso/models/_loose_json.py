"""A JSON parser that forgives a model's slips of syntax, and never supplies what the model did not write.

Repair libraries close open brackets and fill in values, which turns half a reply into a plausible score.
"""

from __future__ import annotations

import re
from typing import Any

from sayso.models._errors import BadReplyError

MAX_DEPTH = 64

_GAP = re.compile(r"(?>(?:\s++|(?://|#)[^\n]*+|/\*(?>(?:[^*]++|\*(?!/))*)(?:\*/)?)*)")
_CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”"}
_STRINGS = {
    opening: re.compile(rf"{opening}(?P<text>(?>(?:[^{closing}\\]++|\\.)*)){closing}", re.DOTALL)
    for opening, closing in _CLOSING_QUOTES.items()
}
_KEY_ON_NEXT_LINE = re.compile(r'[ \t\r]*+\n\s*+"[^"\n]*+"\s*+:')
_AFTER_MEMBER = re.compile(r"[ \t]*+(?:[,}\r\n#]|/[/*]|\Z)")
# A sentence with quotation marks that are not escaped. It holds no key or brace, so it cannot swallow another member.
_QUOTING_STRING = re.compile(
    r"""(?=(?P<mark>["'])).(?P<text>(?:\\.|(?!(?P=mark)\s*+:)[^\\\n{}]){0,1000}?)(?P=mark)"""
    r"""(?=\s*+(?:,\s*+)?\}|\s*+,\s*+(?P=mark)[^"'\n]{1,100}+(?P=mark)\s*+:)"""
)
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|(["'\\/bfnrt]))""")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_BARE_KEY = re.compile(r"\w[\w-]*+")
_BARE_VALUE = re.compile(r"""(?>(?:[^,:{}\[\]"\n/#]++|/(?![/*]))+)""")
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_DECIMAL = re.compile(r"[-+]?(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|nan|inf|infinity)")
_WORDS = {"true": True, "false": False, "null": None, "none": None}


class Unreadable(Exception):
    """The text stops being JSON at `position`, which is its length if it was cut off."""

    def __init__(self, position: int, why: str) -> None:
        super().__init__(why)
        self.position = position


class Parser:
    """Reads one value from `position` on, and leaves `position` just after it."""

    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self.position = position

    def value(self, depth: int = 0) -> Any:
        first = self._peek()
        if first in "{[":
            if depth == MAX_DEPTH:
                raise BadReplyError(f"the reply is nested deeper than the limit of {MAX_DEPTH} levels.")
            self.position += 1
            return self._object(depth + 1) if first == "{" else self._array(depth + 1)
        if first in _STRINGS:
            return self._string()
        word = self._match(_BARE_VALUE, "a value").strip()
        lower = word.lower()
        if _INTEGER.fullmatch(word):
            return int(word)
        return float(word) if _DECIMAL.fullmatch(lower) else _WORDS.get(lower, word)

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while not self._take("}"):
            # A small model may copy the dots that end the example in a prompt.
            if members and self._text.startswith("...", self.position):
                self.position += 3
                continue
            key = self._string() if self._peek() in _STRINGS else self._match(_BARE_KEY, "a key")
            if not self._take(":"):
                raise Unreadable(self.position, "a colon is missing")
            value = self._string(is_member=True) if self._peek() in _STRINGS else self.value(depth)
            if key in members and members[key] != value:
                raise Unreadable(self.position, f"the key {key[:40]!r} has two values")
            members[key] = value
            if not _KEY_ON_NEXT_LINE.match(self._text, self.position):
                self._separator("}")
        return members

    def _array(self, depth: int) -> list[Any]:
        items = []
        while not self._take("]"):
            items.append(self.value(depth))
            self._separator("]")
        return items

    def _string(self, *, is_member: bool = False) -> str:
        match = _STRINGS[self._peek()].match(self._text, self.position)
        if not match:
            raise Unreadable(len(self._text), "a string is not closed")
        if is_member and not _AFTER_MEMBER.match(self._text, match.end()):
            match = _QUOTING_STRING.match(self._text, self.position) or match
        self.position = match.end()
        # An escape that JSON does not know, as in a pattern or a path, keeps its backslash.
        text = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _ESCAPED.get(m[2], m[2]), match["text"])
        # This joins surrogate pairs, and replaces a lone half, which could not be written to a file later.
        return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _separator(self, closing: str) -> None:
        if not self._take(",") and self._peek() != closing:
            raise Unreadable(self.position, "a comma is missing")

    def _match(self, pattern: re.Pattern[str], what: str) -> str:
        match = pattern.match(self._text, self.position)
        if not match:
            raise Unreadable(self.position, f"{what} is missing")
        self.position = match.end()
        return match[0]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self.position += found
        return found

    def _peek(self) -> str:
        """The next character that is neither space nor comment."""
        self._match(_GAP, "")
        if self.position == len(self._text):
            raise Unreadable(self.position, "it ends early")
        return self._text[self.position]
