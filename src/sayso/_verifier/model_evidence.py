"""The evidence as numbered units for a model, and the choice among them when they do not all fit."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from sayso._verifier.word_keys import keys_in, ranked
from sayso.gate import Pointer
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step, Text
from sayso.rubric._texts.documents import Document, Origin, size
from sayso.rubric._texts.splitting import merged, split
from sayso.rubric._texts.units import PREFIXES, Unit, defuse

_DESCRIPTION_CHARS = 400
_CATALOGUE_CHARS = 4000
_REPLY_CHARS = 600
_QUOTED_CHARS = 60
_POINTER_CHARS = 240
_PICKS_PER_SENTENCE = 200
_LATEST_TEXTS = 6
_HEADINGS = {"user": "User:", "system": "System:"}
# Scripts that put no space between words are compared by pairs of letters.
_UNSPACED = re.compile("(?=([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}))")


class NumberedEvidence:
    """The evidence cut into labelled units. New messages add units at the end, so a provider can cache the start.

    Tool calls, results and sources are labelled S1, S2 and so on. Prompts and earlier answers are C1, C2.
    """

    def __init__(self, evidence: EvidenceIndex) -> None:
        self.units: list[Unit] = []
        self._counts: Counter[Origin] = Counter()
        self._owners: dict[str, tuple[Unit, Text | Step]] = {}
        self._openings: list[int] = []
        self._add("context", "Tools:", _catalogue(evidence), by_line=True)
        # What was retrieved changes from turn to turn, so it goes last.
        for text in sorted(evidence.texts, key=_is_retrieved):
            if isinstance(text, Step):
                self._add("source", "Call:", f"{text.sent.name} {text.arguments}", text)
                self._add("source", "Error:" if text.result.is_error else "Result:", text.content or "(empty)", text)
            elif text.kind == "source":
                named = not text.passage.ref.isdecimal()
                self._add(
                    "source", f"Source {defuse(text.passage.ref)[:100]}:" if named else "Source:", text.text, text
                )
            else:
                self._add("context", _HEADINGS[text.kind], _without(evidence.sources, text.text), text)
        for reply in evidence.replies_before(evidence.turn)[-1:]:
            self._add("context", "The assistant's previous answer:", reply[-_REPLY_CHARS:])

    def _add(
        self, origin: Origin, heading: str, text: str, owner: Text | Step | None = None, *, by_line: bool = False
    ) -> None:
        document = Document(origin, heading, text)
        self._openings.append(len(self.units))
        # Short neighbouring sentences share a label, or the labels would cost as many tokens as the text.
        for start, end in merged(split(text, prose=not by_line)):
            self._counts[origin] += 1
            label = f"{PREFIXES[origin]}{self._counts[origin]}"
            self.units.append(Unit(label, document, start, end, defuse(text[start:end], "¶"), heading, False))
            if owner:
                self._owners[label] = self.units[-1], owner

    def pointer(self, label: str) -> Pointer | None:
        """A pointer to a unit, or None if the label is unknown or names something that is not evidence."""
        if label not in self._owners:
            return None
        unit, owner = self._owners[label]
        line = 1 if unit.heading == "Call:" else unit.document.line_at(unit.start)
        whole = owner.pointer()
        return Pointer(whole.kind, whole.ref, whole.tool, line, unit.text[:_POINTER_CHARS])

    def within(self, room: int, sentences: Sequence[str]) -> list[Unit]:
        """The units that fit in `room` bytes: each sentence's best match, the latest texts, then further matches."""
        if size(render(self.units)) <= room:
            return self.units
        places: defaultdict[str, list[int]] = defaultdict(list)
        for place, unit in enumerate(self.units):
            for term in _terms(unit.shown):
                places[term].append(place)
        matches = [ranked(_terms(text), places, len(self.units))[:_PICKS_PER_SENTENCE] for text in sentences]
        best, *others = [*zip_longest(*matches)] or [()]
        latest = self._openings[: -_LATEST_TEXTS - 1 : -1]
        kept: set[int] = set()
        for pick in chain(best, latest, *others, reversed(range(len(self.units)))):
            if pick is not None and pick < len(self.units):
                wanted = self._with_its_call(pick) - kept
                cost = sum(self.units[at].cost + size(self.units[at].heading) + 1 for at in wanted)
                if cost <= room:
                    kept |= wanted
                    room -= cost
        return [self.units[at] for at in sorted(kept)]

    def _with_its_call(self, place: int) -> set[int]:
        """A unit's position, with that of its call if it is a result, or of its result's start if it is a call."""
        at = bisect_right(self._openings, place) - 1
        other = {"Call:": at + 1, "Result:": at - 1, "Error:": at - 1}.get(self.units[place].heading)
        return {place} if other is None else {place, self._openings[other]}


def render(units: Iterable[Unit]) -> str:
    """Units as lines of a prompt. Every line but a heading starts with a label, so no text can pose as a heading."""
    lines, document = [], None
    for unit in units:
        if unit.heading and unit.document is not document:
            lines.append(unit.heading)
        lines.append(f"[{unit.label}] {unit.shown}")
        document = unit.document
    return "\n".join(lines)


def _is_retrieved(text: Text | Step) -> bool:
    return isinstance(text, Text) and text.kind == "source" and text.passage.turn is None


def _without(sources: Sequence[Text], prompt: str) -> str:
    """A prompt without the sources that were put into it, which would be sent twice. Its lines keep their numbers."""
    for source in sources:
        if len(source.text) >= _QUOTED_CHARS:
            prompt = prompt.replace(source.text, "…" + "\n" * source.text.count("\n"))
    return prompt


def _catalogue(evidence: EvidenceIndex) -> str:
    """What the tools do. In a long list, those that were not called are only named."""
    lines = {
        name: f"{name}: {_first_paragraph(tool.description)}".removesuffix(": ")
        for name, tool in evidence.tools.items()
    }
    if sum(map(len, lines.values())) <= _CATALOGUE_CHARS:
        return "\n".join(lines.values())
    called = dict.fromkeys(step.sent.name for step in evidence.steps if step.sent.name in lines)
    return "\n".join([", ".join(lines)[:_CATALOGUE_CHARS], *(lines[name] for name in called)])


def _first_paragraph(description: str) -> str:
    """The start of a tool's description. Later paragraphs are mostly about parameters."""
    return " ".join(description.strip().partition("\n\n")[0].split())[:_DESCRIPTION_CHARS]


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys([*keys_in(text), *_UNSPACED.findall(text)]))
