"""The texts of an assessment, and the class of source that each is."""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

Origin = Literal["target", "question", "reference", "context", "source"]
SourceClass = Literal["code", "test", "config", "doc", "readme", "other"]

IN_MEMORY = "<memory>"

_CODE = re.compile(
    r"\.(?:pyi?|pyx|ipynb|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj[sc]?|c|h|[ch]pp|cc|cxx|cu|cs|fs"
    r"|vb|swift|mm?|rb|php|p[lm]|lua|r|jl|dart|exs?|erl|hs|ml|elm|nim|zig|sol|sql|(?:ba|z|fi)?sh|ps1|bat|cmd|s?css|less"
    r"|asm|f90|proto|graphql)"
)
_CONFIG = re.compile(
    r"\.(?:json[c5]?|ya?ml|toml|ini|cfg|conf|properties|xml|lock|tf|hcl|nix|gradle|cmake|mk|mod|plist)"
)
_CONFIG_NAMES = frozenset({"makefile", "dockerfile", "containerfile", "justfile", "gemfile", "procfile", "jenkinsfile"})
_DOC = re.compile(r"\.(?:mdx?|markdown|rst|txt|text|adoc|asciidoc|org|tex|html?|eml)")
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "specs", "__tests__", "e2e"})
_TEST_NAME = re.compile(r"^(?:test_|conftest$)|(?:[._-](?:test|spec)|[a-z]Tests?)$")


def classify(name: str) -> SourceClass:
    """The class of a file, from its name alone: a judge's label or a heading in the text cannot change it."""
    path = PurePosixPath(name.replace("\\", "/"))
    suffix, stem = path.suffix.lower(), path.stem.lower()
    if _CODE.fullmatch(suffix):
        in_tests = _TEST_FOLDERS.intersection(part.lower() for part in path.parts[:-1])
        return "test" if in_tests or _TEST_NAME.search(path.stem) else "code"
    if _CONFIG.fullmatch(suffix) or (stem in _CONFIG_NAMES and not _DOC.fullmatch(suffix)):
        return "config"
    if suffix == ".txt" and stem.startswith(("requirements", "constraints", "cmakelists")):
        return "config"
    if stem.startswith("readme"):
        return "readme"
    return "doc" if _DOC.fullmatch(suffix) else "other"


def size(text: str) -> int:
    """The length of a text in UTF-8 bytes."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


@dataclass(frozen=True)
class Document:
    """One text that was given to an assessment. Offsets in a result count characters of `text`.

    Attributes:
        name: A file's path within the target, or a source's id. It is unique within its origin.
    """

    origin: Origin
    name: str
    text: str = field(repr=False)

    @cached_property
    def source_class(self) -> SourceClass:
        return classify(self.name)

    @property
    def sets_the_task(self) -> bool:
        """Whether it is the question or the reference answer, which go with every call."""
        return self.origin in ("question", "reference")

    @property
    def is_prose(self) -> bool:
        """Whether it is cited by sentence, rather than by line."""
        if self.source_class == "other":
            return PurePosixPath(self.name).suffix.lower() not in (".log", ".csv", ".tsv", ".jsonl", ".diff", ".patch")
        return self.source_class in ("doc", "readme")

    def line_at(self, offset: int) -> int:
        """The line, counted from 1, that holds a character."""
        return bisect_left(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.end() - 1 for match in re.finditer(r"\r\n?|\n", self.text)]
