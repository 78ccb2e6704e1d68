"""Weigh a citation: check its dates and figures again, against the cited sources alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sayso.gate._cache import lazy, pattern
from sayso.gate._evidence.evidence import Evidence
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.prompt_context import context_in
from sayso.gate._kinds.base import Kind, Statement
from sayso.gate._kinds.citation.catalogue import Catalogue, Citable, normalised
from sayso.gate._kinds.citation.find import CitingStyle, Marker, MarkerGroup
from sayso.gate._kinds.date import Dates
from sayso.gate._kinds.figure import Figures
from sayso.gate._verdict import Pointer, Ruling
from sayso.messages import Source

# Each distinct set of cited sources needs its own search. Beyond this many, only their existence is checked.
_MOST_SETS = 100
# Likewise for a sentence with more groups of markers than this.
_MOST_GROUPS = 12
_NO_MORE_THAN_A_LIST = 10
_QUESTION_CHARS, _LISTED, _TRIED_ALONE = 2000, 8, 10
_YEAR = pattern(r"(?:19|20)\d\d")
_KINDS: tuple[type[Kind[Any]], ...] = (Dates, Figures)


class _Misplaced(NamedTuple):
    """A figure that is in a source other than the ones cited for it."""

    text: str
    source: Citable
    line: str


class _SourceSet:
    """Some sources, treated as the only evidence."""

    def __init__(self, sources: Sequence[Citable]) -> None:
        self.sources = sources
        self._index = EvidenceIndex.of(Evidence((), [Source(one.part.text) for one in sources], given=True))
        self._kinds = [kind(self._index) for kind in _KINDS]

    def find(self, group: MarkerGroup) -> list[tuple[int, Statement]]:
        """The dates and figures that a group is cited for, each with the index of its kind in `_KINDS`."""
        sentence = group.sentence
        if sentence is None:
            return []
        end = sentence.start + len(sentence.text)
        found: list[Statement] = [cite for peer in group.peers for cite in peer.cites if cite.start < end]
        figures = []
        for at, kind in enumerate(self._kinds):
            new = list(kind.find(sentence, found))
            found += new
            figures += [(at, one) for one in new if group.low <= one.start < group.high]
        return figures

    def weigh(self, kind: int, statement: Statement) -> Ruling | None:
        return self._kinds[kind].weigh(statement, self._index)

    def lacks(self, kind: int, statement: Statement) -> bool:
        ruling = self.weigh(kind, statement)
        return ruling is not None and ruling.support in ("unsupported", "contradicted")


class CitationWeigher:
    def __init__(self, evidence: EvidenceIndex, catalogue: Catalogue, style: CitingStyle) -> None:
        self._evidence, self._catalogue, self._style = evidence, catalogue, style
        self._readings: dict[tuple[Citable, ...], _SourceSet] = {}
        self._held: set[str] = set()
        self._searched: dict[tuple[MarkerGroup, tuple[Citable, ...]], list[_Misplaced]] = {}

    def weigh(self, cite: Marker) -> Ruling | None:
        """The ruling on a marker, or None if it is unclear what it names."""
        if not self._style.defined.isdisjoint(cite.numbers):
            return None
        sources = self._sources(cite)
        if not sources:
            return self._missing(cite)
        # Adjacent markers get one finding, on the last of them.
        misplaced = self._misplaced(cite.group) if cite is cite.group.cites[-1] else None
        if misplaced is None:
            is_citation = cite.sure or self._style.cites or bool(cite.names)
            return Ruling("supported", "That source exists.", _pointer(sources[0])) if is_citation else None
        why = f"The cited source does not hold {misplaced.text}. That is in {self._name(misplaced.source, cite)}."
        return Ruling("contradicted", why, misplaced.source.holder.pointer(misplaced.line))

    def _sources(self, cite: Marker) -> list[Citable]:
        """The sources that a marker names, or [] if any of them is unknown."""
        if cite.names:
            named = [self._catalogue.by_name.get(normalised(name)) for name in cite.names]
        else:
            numbering = self._catalogue.numbering
            if numbering.by_position and self._style.from_zero:
                return []
            named = [numbering.sources.get(number) for number in cite.numbers]
        return [one for some in named for one in some or ()] if all(named) else []

    def _missing(self, cite: Marker) -> Ruling | None:
        catalogue = self._catalogue
        if cite.names:
            unknown = [name for name in cite.names if normalised(name) not in catalogue.by_name]
            if not cite.sure or any(f" {normalised(name)} " in catalogue.everything for name in unknown):
                return None
            return Ruling("unsupported", "No source has this name.")
        numbering = catalogue.numbering
        known = numbering.sources.keys()
        absent = [number for number in cite.numbers if number not in known and number not in catalogue.inline_numbers]
        if not absent or 0 in cite.numbers or not numbering.complete or self._may_be_other(cite, absent):
            return None
        listed = ", ".join(map(str, sorted(known)[:_LISTED])) + (f" … {max(known)}" if len(known) > _LISTED else "")
        return Ruling("unsupported", f"There is no source {absent[0]}. The sources are numbered {listed}.")

    def _may_be_other(self, cite: Marker, absent: list[int]) -> bool:
        """Whether a marker that names no source may be a list of values, or a name that the evidence uses."""
        if cite.noun:
            return f" {cite.noun} {absent[0]} " in self._catalogue.everything
        if len(absent) > 1 and max(absent) > max(self._catalogue.numbering.sources) + _NO_MORE_THAN_A_LIST:
            return True
        return not cite.sure

    def _misplaced(self, group: MarkerGroup) -> _Misplaced | None:
        """A figure that none of the sentence's cited sources has, or one of two figures whose citations are swapped."""
        cited = [self._cited(peer) for peer in group.peers] if len(group.peers) <= _MOST_GROUPS else []
        if not cited or not all(cited):
            return None
        if misplaced_figures := self._misplaced_in(group, _together(cited)):
            return misplaced_figures[0]
        own = [self._misplaced_in(peer, sources) for peer, sources in zip(group.peers, cited, strict=True)]
        return next(iter(own[group.peers.index(group)]), None) if sum(map(bool, own)) > 1 else None

    def _cited(self, group: MarkerGroup) -> tuple[Citable, ...]:
        named = [self._sources(cite) for cite in group.cites]
        is_own = any(self._style.defined.intersection(cite.numbers) for cite in group.cites)
        return _together(named) if all(named) and not is_own else ()

    def _misplaced_in(self, group: MarkerGroup, sources: tuple[Citable, ...]) -> list[_Misplaced]:
        if (group, sources) not in self._searched:
            self._searched[group, sources] = self._search(group, sources)
        return self._searched[group, sources]

    def _search(self, group: MarkerGroup, sources: tuple[Citable, ...]) -> list[_Misplaced]:
        if group.sentence is None or (sources not in self._readings and len(self._readings) >= _MOST_SETS):
            return []
        reading, misplaced_figures, holds_some = self._reading(sources), [], False
        everything = self._by_name if group.cites[0].names else self._by_number
        for kind, figure in reading.find(group):
            text = group.sentence.text[figure.start - group.sentence.start : figure.end - group.sentence.start]
            if not reading.lacks(kind, figure):
                holds_some = True
                self._held.add(text)
            elif text not in self._question and (place := self._place(everything, kind, figure)):
                source, line = place
                if source not in sources and not _copies(group, source):
                    misplaced_figures.append(_Misplaced(text, source, line))
        # If the source has one of the figures, then a year or a figure cited rightly before is only context.
        if holds_some:
            return [one for one in misplaced_figures if one.text not in self._held and not _YEAR.fullmatch(one.text)]
        return misplaced_figures

    def _place(self, everything: _SourceSet, kind: int, figure: Statement) -> tuple[Citable, str] | None:
        """The source that holds a figure, and its line. A rounded figure has no line."""
        ruling = everything.weigh(kind, figure)
        if ruling is None or ruling.support != "supported":
            return None
        if ruling.pointer:
            return everything.sources[int(ruling.pointer.ref)], ruling.pointer.text
        for source in everything.sources[:_TRIED_ALONE]:
            alone = self._reading((source,)).weigh(kind, figure)
            if alone and alone.support == "supported":
                return source, ""
        return None

    def _reading(self, sources: tuple[Citable, ...]) -> _SourceSet:
        if sources not in self._readings:
            self._readings[sources] = _SourceSet(sources)
        return self._readings[sources]

    @lazy
    def _by_number(self) -> _SourceSet:
        return _SourceSet(_together(self._catalogue.numbering.sources.values()))

    @lazy
    def _by_name(self) -> _SourceSet:
        return _SourceSet(_together(self._catalogue.by_name.values()))

    @lazy
    def _question(self) -> str:
        """The user's question. A figure that is repeated from it needs no source."""
        text = question.text if (question := self._evidence.question) else ""
        context = context_in(text, by_user=True)
        return (context.rest if context else text)[-_QUESTION_CHARS:]

    def _name(self, source: Citable, cite: Marker) -> str:
        numbers = [number for number, some in self._catalogue.numbering.sources.items() if source in some]
        return f"source {numbers[0]}" if numbers and cite.numbers else "another source"


def _together(lists: Iterable[Iterable[Citable]]) -> tuple[Citable, ...]:
    return tuple(dict.fromkeys(one for some in lists for one in some))


def _copies(group: MarkerGroup, source: Citable) -> bool:
    """Whether a marker may be a source's own footnote, copied with its sentence."""
    return any(f"[{number}]" in source.part.text for cite in group.cites if not cite.noun for number in cite.numbers)


def _pointer(source: Citable) -> Pointer:
    return source.holder.pointer(source.part.text.lstrip("]):】 \r\n").partition("\n")[0].strip())
