"""Word lists. Each value in a TOML file here is a string of words separated by spaces."""

from __future__ import annotations

import os
import tomllib
from functools import cache
from typing import Any


class WordLists:
    """The lists of one TOML file. `lists[key]` is a set of words."""

    def __init__(self, name: str) -> None:
        with open(os.path.join(os.path.dirname(__file__), f"{name}.toml"), "rb") as file:
            self._lists: dict[str, Any] = tomllib.load(file)
        self._sets: dict[str, frozenset[str]] = {}

    def __getitem__(self, key: str) -> frozenset[str]:
        if key not in self._sets:
            self._sets[key] = frozenset(self._lists[key].split())
        return self._sets[key]

    def in_order(self, key: str) -> tuple[str, ...]:
        """The words of a list whose order matters."""
        return tuple(self._lists[key].split())

    def table(self, key: str) -> dict[str, list[str]]:
        """A table's words, in order, by the name of their row."""
        return {row: words.split() for row, words in self._lists[key].items()}

    def rows_by_word(self, key: str) -> dict[str, str]:
        """A table inverted: each word, with the name of its row."""
        return {word: row for row, words in self.table(key).items() for word in words}


@cache
def word_lists(name: str) -> WordLists:
    return WordLists(name)
