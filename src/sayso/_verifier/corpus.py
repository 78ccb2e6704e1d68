"""The evidence as an index of words and passages, for the local verifier."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from sayso._tools import parameter_names
from sayso._verifier.word_keys import LISTS, inner_keys, keys_in, name_keys, ranked
from sayso.gate._cache import by_content
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.results import structure
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._verdict import Pointer
from sayso.rubric._texts.splitting import split

_PREFIX = 5
_FIELD_CHARS = 200


class Excerpt(NamedTuple):
    """A sentence of prose, or a field of data with its key."""

    text: str
    keys: frozenset[str]


class Field(NamedTuple):
    """A field of data. Its state is `unknown`, `off`, `on` or `filled`."""

    name: str
    state: str
    text: str


class _Reading(NamedTuple):
    passages: list[Excerpt]
    pairs: set[tuple[str, str]]
    fields: list[Field]
    inner_keys: set[str]


class Corpus:
    """An index of every word that the model was given. Words are stored as keys, from `key_of`.

    Attributes:
        passages: Each sentence or field, with the text that it is part of.
        places: For each word, the positions in `passages` that have it.
        pairs: The pairs of adjacent words.
        fields: For each word of a field's name, the first field with each such name and state.
    """

    def __init__(self, evidence: EvidenceIndex) -> None:
        self.passages: list[tuple[Excerpt, Text | Step]] = []
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        self.pairs: set[tuple[str, str]] = set()
        self.fields: defaultdict[str, dict[tuple[str, str], tuple[Field, Text | Step]]] = defaultdict(dict)
        # Words that are in no passage but are not new either: those of tools and of earlier answers.
        self._mentioned: set[str] = set()
        self._prefixes: set[str] = set()
        self._texts = self._replies = 0
        for tool in evidence.tools.values():
            self._mentioned.update(*map(name_keys, [tool.name, *parameter_names(tool)]), _keys(tool.description))

    @classmethod
    def of(cls, evidence: EvidenceIndex) -> Corpus:
        """The corpus of this evidence, brought up to date."""
        if cls not in evidence.indexes:
            evidence.indexes[cls] = cls(evidence)
        corpus: Corpus = evidence.indexes[cls]
        for text in evidence.texts[corpus._texts :]:
            corpus._add(text)
        # A host may have dropped the sources behind an earlier answer, which was checked in its own turn.
        replies = evidence.replies_before(evidence.turn)
        corpus._mentioned.update(*map(_keys, replies[corpus._replies :]))
        corpus._texts, corpus._replies = len(evidence.texts), len(replies)
        return corpus

    def has(self, key: str) -> bool:
        return key in self.places or key in self.fields or key in self._mentioned

    def has_kin_of(self, key: str) -> bool:
        """Whether it was given a word that starts alike, as "Armenia" and "Armenian" do."""
        return len(key) >= _PREFIX and key[:_PREFIX] in self._prefixes

    def nearest(self, keys: Iterable[str]) -> Pointer | None:
        """The passage of a source or a result that shares most with these words, if any shares one."""
        for place in ranked(keys, self.places, len(self.passages)):
            passage, text = self.passages[place]
            if text.kind in ("source", "tool"):
                return text.pointer(passage.text)
        return None

    def _add(self, text: Text | Step) -> None:
        if isinstance(text, Step):
            self._mentioned.update(name_keys(text.call.name))
            # Arguments add words but not fields: `"urgent": false` is what the model asked for, not what it learned.
            arguments = _read(text.arguments)
            self._mentioned.update(arguments.inner_keys, *(passage.keys for passage in arguments.passages))
            self.pairs |= arguments.pairs
        reading = _read(text.content if isinstance(text, Step) else text.text)
        self._add_passages(reading, text)
        for field in reading.fields:
            for key in name_keys(field.name):
                self.fields[key].setdefault((field.name, field.state), (field, text))

    def _add_passages(self, reading: _Reading, text: Text | Step) -> None:
        places = self.places
        for place, passage in enumerate(reading.passages, len(self.passages)):
            self.passages.append((passage, text))
            for key in passage.keys:
                if key not in places:
                    self._prefixes.add(key[:_PREFIX])
                places[key].append(place)
        self.pairs |= reading.pairs
        self._mentioned |= reading.inner_keys


@by_content
def _keys(text: str) -> frozenset[str]:
    return frozenset(keys_in(text))


@by_content
def _read(text: str) -> _Reading:
    data = structure(text)
    lines, fields = (_sentences(text), []) if data is None else _read_data(data)
    pairs = {pair for _, keys in lines for pair in pairwise(key for key in keys if not key.isdecimal())}
    return _Reading([Excerpt(line, frozenset(keys)) for line, keys in lines], pairs, fields, inner_keys(text))


def _sentences(text: str) -> list[tuple[str, list[str]]]:
    return [(text[start:end], keys_in(text[start:end])) for start, end in split(text, prose=True)]


def _read_data(data: Any) -> tuple[list[tuple[str, list[str]]], list[Field]]:
    lines = []
    fields: dict[tuple[str, str], Field] = {}
    for parent, name, value in _leaves(data):
        written = json.dumps(value) if value is None or isinstance(value, bool) else str(value)
        state = next((state for state in ("unknown", "off", "on") if written[:10].lower() in LISTS[state]), "filled")
        line = f"{name}: {written[:_FIELD_CHARS]}" if name else written[:_FIELD_CHARS]
        for field in (Field(name, state, line), Field(parent, "unknown" if state == "unknown" else "filled", line)):
            fields.setdefault((field.name, field.state), field)
        if len(written) > _FIELD_CHARS:
            lines += _sentences(written)
        elif state in ("on", "filled"):
            lines.append((line, [*name_keys(parent), *name_keys(name), *keys_in(written)]))
    return lines, list(fields.values())


def _leaves(data: Any) -> Iterator[tuple[str, str, Any]]:
    """Every plain value in nested data, in order, with its parent's key and its own."""
    stack = [("", "", data)]
    while stack:
        parent, name, value = stack.pop()
        if isinstance(value, dict) and value:
            stack += [(name, str(key), item) for key, item in reversed(value.items())]
        elif isinstance(value, list | tuple) and value:
            stack += [(parent, name, item) for item in reversed(value)]
        else:
            yield parent, name, value
