"""Split a shell command into its simple commands. Nothing is ever run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from sayso.gate._data import word_lists

MAX_COMMAND = 100_000

# This runs in linear time: each quoted part can match in only one way, and nothing has to match after a word.
_TOKEN = re.compile(
    r"""(?P<redirect>(?:\d|&)?>>?(?:&(?:\d+|-)(?![^\s;|&)])|[&|])?|<<?<?)|(?P<joiner>&&|\|\||\|&|[;|&\n()])
    |(?P<comment>\#[^\n]*)
    |(?P<word>(?:[^\s;|&()<>'"\\]+|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.)+)|(?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)""", re.DOTALL)
_HEREDOC = re.compile(r"""(?<!<)<<-?\s?['"]?(\w+)['"]?""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WORDS = word_lists("shell")
_PREFIXES, _VALUED, _LAUNCHERS = _WORDS["prefixes"], _WORDS["valued_options"], _WORDS.table("launchers")
SHELLS = _WORDS["shells"]


class Part(NamedTuple):
    """A simple command, the files that it writes by redirection, and the operator after it."""

    words: tuple[str, ...]
    targets: tuple[str, ...]
    joiner: str


class Command(NamedTuple):
    """A program's bare name, its arguments, and `operands`: the arguments that are not options."""

    program: str
    arguments: list[str]
    operands: list[str]

    @classmethod
    def of(cls, words: Sequence[str]) -> Command:
        return cls(words[0], list(words[1:]), [word for word in words[1:] if not word.startswith("-")])

    @property
    def options(self) -> list[str]:
        return [word for word in self.arguments if word.startswith("-")]

    @property
    def subcommand(self) -> str:
        return self.operands[0] if self.operands else ""


class Script(NamedTuple):
    """A parsed command line.

    It is `plain` if `parts` shows all that it can do: it has no expansion, here-document or unparsed syntax.
    """

    parts: tuple[Part, ...]
    plain: bool


def parse(command: str) -> Script:
    plain = _is_plain_text(command)
    parts: list[Part] = []
    words: list[str] = []
    targets: list[str] = []
    redirect = ""
    for match in _TOKEN.finditer(_without_heredocs(command[:MAX_COMMAND]).replace("\\\n", " ") + "\n"):
        kind, text = match.lastgroup, match[0]
        if kind == "word":
            plain = plain and not _expands(text)
            word = _unquoted(text)
            if not redirect:
                words.append(word)
            elif _is_target(redirect, word):
                targets.append(word)
            redirect = ""
        elif kind == "redirect":
            redirect = "" if text[-1] not in "<>&|" else text
        elif kind == "joiner":
            plain = plain and not redirect and text not in ("&", "(", ")")
            if words or targets:
                parts.append(Part(tuple(words), tuple(targets), text))
            words, targets, redirect = [], [], ""
        else:
            plain = False
    return Script(tuple(parts), plain)


def _is_plain_text(command: str) -> bool:
    if len(command) > MAX_COMMAND or "<<" in command:
        return False
    return command.replace("\n", "").replace("\t", "").isprintable()


def _unquoted(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], word)


def _is_target(redirect: str, word: str) -> bool:
    """Whether a redirection sends output somewhere, apart from throwing errors away."""
    return ">" in redirect and not (word == "/dev/null" and redirect.startswith("2"))


def _expands(word: str) -> bool:
    """Whether the shell would expand a word: a variable, a command substitution or braces."""
    if "$" not in word and "`" not in word and "{" not in word:
        return False
    bare = _QUOTED.sub("", word)
    live = bare + "".join(match[2] or "" for match in _QUOTED.finditer(word))
    return "{" in bare or "`" in live or "$" in live.replace("$?", "")


def _without_heredocs(command: str) -> str:
    if "<<" not in command:
        return command
    kept, ending = [], ""
    for line in command.split("\n"):
        if ending:
            ending = "" if line.strip() == ending else ending
            continue
        kept.append(line)
        if opening := _HEREDOC.search(line):
            ending = opening[1]
    return "\n".join(kept)


def program_of(word: str) -> str:
    """A program's name without its folder, version or extension."""
    name = word.rpartition("/")[2].lower().removesuffix(".exe").partition("@")[0]
    return "python" if name == "py" or name.rstrip("0123456789.") == "python" else name


def unwrap(words: Sequence[str]) -> list[str]:
    """The command that really runs, without leading variables and launchers, and with a bare program name."""
    at, launched = 0, False
    while at < len(words):
        word = words[at]
        program = program_of(word)
        if launched and word in _VALUED:
            at += 2
        elif at + 1 < len(words) and words[at + 1] in _LAUNCHERS.get(program, ()):
            at, launched = at + 2, True
        elif _ASSIGNMENT.match(word) or program in _PREFIXES or (launched and word[:1] in "-{0123456789"):
            at, launched = at + 1, True
        else:
            return [program, *words[at + 1 :]]
    return []
