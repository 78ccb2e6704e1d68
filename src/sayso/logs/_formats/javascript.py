"""Find the tool calls in a script of Codex's code mode, without running it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|(?:String\.raw)?(["'`])(?>(?:(?!\1)[^\\]|\\.)*)\1?|-?\d[\d_.]*|[\w$]+|=>|&&|\|\||\S""",
    re.DOTALL,
)
# After one of these, a call may run any number of times. A slash may open a pattern, in which a quote opens no string.
_BRANCHES = frozenset(
    {"if", "for", "while", "do", "switch", "try", "function", "class", "async", "return", "throw", "exit"}
    | {"=>", "?", "&&", "||", "/"}
)
_TOOLS = re.compile(r"\btools\s*[.\[;),]")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{")


class Calls(NamedTuple):
    """The calls that a script makes before its first branch or loop.

    Attributes:
        listed: The name and the argument of each, in order.
        complete: The script makes no others.
        in_order: Nothing suggests that it prints their results in another order.
    """

    listed: list[tuple[str, object]]
    complete: bool
    in_order: bool


def calls_in(source: str) -> Calls:
    """The calls of `tools.NAME` that surely run once, if nothing throws, and whose arguments are written out."""
    tokens = [token for token in _TOKEN.finditer(source) if not token[0].startswith(("//", "/*"))]
    reader = _ScriptParser([token[0] for token in tokens])
    listed = reader.calls()
    rest = source[tokens[reader.at].start() :] if reader.at < len(tokens) else ""
    last_use = {token[0]: token.start() for token in tokens}
    uses = [last_use[name] for name in reader.results]
    return Calls(listed, not _TOOLS.search(rest), uses == sorted(uses) and not {"reverse", "sort"} & last_use.keys())


class _ScriptParser:
    def __init__(self, tokens: list[str]) -> None:
        self.at = 0
        self.results: list[str] = []
        self._tokens = tokens
        self._constants: dict[str, object] = {}

    def calls(self) -> list[tuple[str, object]]:
        """Read calls, and stop at the first thing that cannot be followed."""
        listed = []
        while (token := self._peek()) and token not in _BRANCHES and not _calls_in_template(token):
            start = self.at
            self.at += 1
            if token == "const":
                self._declaration()
            elif token == "tools":
                try:
                    listed.append(self._call())
                except (ValueError, RecursionError):
                    self.at = start
                    break
        return listed

    def _declaration(self) -> None:
        start, name = self.at, self._peek()
        if self._tokens[start + 1 : start + 4] == ["=", "await", "tools"]:
            self.results.append(name)
        elif self._tokens[start + 1 : start + 2] == ["="]:
            self.at += 2
            with suppress(ValueError, RecursionError):
                value = self._value()
                # An object could be changed before it is used.
                if isinstance(value, str) and (self._peek() == ";" or self._peek().isidentifier()):
                    self._constants[name] = value
            self.at = start

    def _call(self) -> tuple[str, object]:
        self._expect(".")
        name = self._next()
        self._expect("(")
        argument = {} if self._peek() == ")" else self._value()
        self._expect(")")
        return name, argument

    def _value(self) -> object:
        token = self._next()
        if token == "{":
            return dict(self._member() for _ in iter(lambda: self._closes("}"), True))
        if token == "[":
            return [self._value() for _ in iter(lambda: self._closes("]"), True)]
        if token in self._constants:
            return self._constants[token]
        return _string(token) if token.endswith(("'", '"', "`")) else json.loads(token.replace("_", ""))

    def _member(self) -> tuple[str, object]:
        key = self._peek()
        if key in self._constants and self._tokens[self.at + 1 : self.at + 2] != [":"]:
            return key, self._value()
        self._next()
        self._expect(":")
        return key.strip("'\""), self._value()

    def _closes(self, bracket: str) -> bool:
        """Pass a comma, and then the closing bracket if it is next."""
        if self._tokens[self.at - 1] not in ("{", "[") and self._peek() != bracket:
            self._expect(",")
        closes = self._peek() == bracket
        self.at += closes
        return closes

    def _peek(self) -> str:
        return self._tokens[self.at] if self.at < len(self._tokens) else ""

    def _next(self) -> str:
        token = self._peek()
        self.at += 1
        return token

    def _expect(self, token: str) -> None:
        if self._next() != token:
            raise ValueError(f"expected {token}")


def _calls_in_template(token: str) -> bool:
    return token.endswith("`") and "${" in token and "await tools" in token


def _string(token: str) -> str:
    body = token.removeprefix("String.raw")[1:-1]
    if token[-1] == "`" and _PLACEHOLDER.search(body):
        raise ValueError("the text is computed")
    if token.startswith("String.raw"):
        return body
    # An emoji may be escaped as two surrogates.
    return _ESCAPE.sub(_unescaped, body).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])
