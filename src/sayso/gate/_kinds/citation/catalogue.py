"""The sources that a draft may cite, and what each number and name stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sayso.gate._cache import lazy, pattern
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.prompt_context import context_in
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.citation import source_parts
from sayso.gate._kinds.citation.source_parts import FILE, SourcePart

_RECENT_STEPS, _RECENT_PROMPTS, _SEARCHED_CHARS = 30, 6, 1_000_000
_IS_FILE = pattern(rf"(?i){FILE}$")
_NOT_LETTERS = pattern(r"[\W_]+")
_DIGITS = pattern(r"\d+")
_INLINE = pattern(r"\[(\d{1,3})\]")
_SHORTEST_NAME = 3


@dataclass(frozen=True, eq=False, slots=True)
class Citable:
    """A source that can be cited, and the text or step that it is part of."""

    part: SourcePart
    holder: Text | Step


class Numbering(NamedTuple):
    """Which sources each number names.

    Attributes:
        by_position: The sources have no numbers of their own.
        complete: Every source is included, so any other number is wrong.
    """

    sources: dict[int, list[Citable]]
    by_position: bool = False
    complete: bool = True


_UNCLEAR = Numbering({}, complete=False)


def normalised(name: str) -> str:
    return _NOT_LETTERS.sub(" ", name.casefold()).strip()


class Catalogue:
    """The citable sources of one run. They are parsed only once a draft seems to cite."""

    def __init__(self, evidence: EvidenceIndex) -> None:
        self._evidence = evidence

    @lazy
    def _given(self) -> list[Citable]:
        """The run's sources, each split into parts if it holds several."""
        return [
            Citable(part, text)
            for text in self._evidence.sources
            for part in _parts_of_source(text) or [source_parts.whole(text.text)]
        ]

    @lazy
    def _in_prompt(self) -> list[Citable]:
        """The sources as a prompt numbers them, for when the caller also passed them separately."""
        for text in reversed(self._evidence.prompts[-_RECENT_PROMPTS:]):
            if context := context_in(text.text, by_user=text.kind == "user"):
                parts = source_parts.parts_of(context.text) or source_parts.listed_in(context.text)
                return [Citable(part, text) for part in parts]
        return []

    @lazy
    def _fetched(self) -> list[Citable]:
        return [
            Citable(part, step)
            for step in self._evidence.steps[-_RECENT_STEPS:]
            if not step.is_edit_or_shell
            for part in source_parts.parts_of(step.output) or source_parts.listed_in(step.output)
        ]

    @lazy
    def numbering(self) -> Numbering:
        """What each number names. Labels win over positions. It is empty if numbers clash or the order is unknown."""
        turn = self._evidence.turn
        now = [one for one in self._fetched if isinstance(one.holder, Step) and one.holder.turn == turn]
        for cited, latest in ((self._in_prompt, []), (self._given, []), (self._fetched, now)):
            if any(one.part.number is not None for one in cited):
                others = [] if cited is self._fetched else now
                return _by_label(cited + others) or _by_label(latest) or _UNCLEAR
        lookups = sum(step.is_lookup for step in self._evidence.this_turn())
        if lookups > 1:
            return _UNCLEAR
        cited = self._in_prompt or self._given or now
        holder = cited[0].holder if len(cited) == 1 else None
        if isinstance(holder, Text) and cited[0].part.text is holder.text and _may_be_several(holder):
            return _UNCLEAR
        return _by_position(cited, complete=not self._fetched or self._fetched == cited) if cited else _UNCLEAR

    @lazy
    def nouns(self) -> frozenset[str]:
        """The words that stand before the sources' numbers."""
        return frozenset(one.part.noun for some in self.numbering.sources.values() for one in some)

    @lazy
    def by_name(self) -> dict[str, list[Citable]]:
        """The sources by each normalised form of their ids, titles and file names."""
        named = defaultdict(list)
        for one in [*self._given, *self._fetched]:
            for key in {form for name in _names_of(one) for form in _forms_of(name)}:
                named[key].append(one)
        return dict(named)

    def is_like_a_name(self, name: str) -> bool:
        """Whether a name looks like those of the sources: a file, or an id that differs only in its digits."""
        return _sort_of(name) in self._sorts

    @lazy
    def _sorts(self) -> set[str | None]:
        return {_sort_of(name) for one in [*self._given, *self._fetched] for name in _names_of(one)} - {None}

    @lazy
    def everything(self) -> str:
        """All the evidence, normalised, for finding whether a name is anywhere in it."""
        texts = self._evidence.within(_SEARCHED_CHARS, 0)
        return f" {normalised(' '.join(text.text for text in texts))} "

    @lazy
    def inline_numbers(self) -> frozenset[int]:
        """The numbers in brackets inside the sources, which a draft may have copied with their sentences."""
        parts = (one.part.text for some in self.numbering.sources.values() for one in some)
        return frozenset(int(number) for text in parts for number in _INLINE.findall(text))


def _parts_of_source(text: Text) -> tuple[SourcePart, ...]:
    if text.passage.within:
        return source_parts.parts_of(text.text) or source_parts.listed_in(text.text)
    # A source that is JSON is one document, whatever lists it holds.
    return () if text.text.lstrip()[:2] in ('{"', "{'", "{\n") else source_parts.parts_of(text.text)


def _may_be_several(text: Text) -> bool:
    return text.passage.within is not None or "\n" in text.text.strip()


def _by_label(cited: list[Citable]) -> Numbering | None:
    sources: dict[int, list[Citable]] = {}
    for one in cited:
        if one.part.number is not None:
            first = sources.setdefault(one.part.number, [one])[0]
            if first.part.text.strip() != one.part.text.strip():
                return None
    if not sources:
        return None
    complete = all(one.part.number is not None for one in cited)
    if not complete and 2 * len(sources) <= len(cited):
        return None
    # Ids such as 17 and 42 may be a database's keys, and the draft may then cite by position.
    is_own = sorted(sources) == list(range(1, len(sources) + 1)) or not cited[0].part.text.startswith("{")
    return Numbering(sources, complete=complete) if is_own else _with_positions(sources, cited, complete)


def _by_position(cited: list[Citable], *, complete: bool) -> Numbering:
    ids = [(source_parts.number_of(name), one) for one in cited if (name := _id_of(one))]
    by_id: dict[int, list[Citable]] = defaultdict(list)
    for number, one in ids:
        if number is not None:
            by_id[number].append(one)
    if sorted(by_id) == list(range(1, len(cited) + 1)):
        return Numbering(dict(by_id), complete=complete)
    return _with_positions(by_id, cited, complete)


def _with_positions(by_id: dict[int, list[Citable]], cited: list[Citable], complete: bool) -> Numbering:
    """A numbering in which a number may be either an id or a position."""
    sources = dict(by_id)
    for number, one in enumerate(cited, 1):
        sources[number] = [*sources.get(number, ()), one]
    return Numbering(sources, by_position=True, complete=complete)


def _id_of(one: Citable) -> str | None:
    return one.holder.passage.ref if isinstance(one.holder, Text) and one.holder.passage.has_id else None


def _names_of(one: Citable) -> Iterable[str]:
    return filter(None, [*one.part.names, _id_of(one)])


def _forms_of(name: str) -> Iterator[str]:
    file = name.rpartition("/")[2]
    for form in map(normalised, (name, file, file.rpartition(".")[0]) if _IS_FILE.search(name[-100:]) else (name,)):
        if len(form) >= _SHORTEST_NAME and not form.isdigit():
            yield form


def _sort_of(name: str) -> str | None:
    if _IS_FILE.search(name[-100:]):
        return "file"
    shape = _DIGITS.sub("0", name.casefold())
    return shape if "0" in shape and shape[0].isalpha() and " " not in shape else None
