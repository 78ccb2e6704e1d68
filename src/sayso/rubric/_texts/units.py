"""Numbered units, and the form in which the judge sees them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sayso.blind import mask
from sayso.rubric._texts.documents import IN_MEMORY, Document, Origin, size
from sayso.rubric._texts.splitting import split

PREFIXES: dict[Origin, str] = {"target": "", "question": "Q", "reference": "R", "context": "C", "source": "S"}

TAG_BYTES = 100
"""An upper bound on the tags around the units of one prompt."""

_TAG = re.compile(
    r"<(?=\s{0,20}/?\s{0,20}(?:target|question|reference|context|source|dimensions|purpose)s?\b)", re.IGNORECASE
)
_LABEL = re.compile(r"(?:(?<![\w\])])|(?<=\\[nr]))\[([QRCS]?\d{1,9})\]", re.IGNORECASE)
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_MAX_INDENT = 16
_MAX_NAME_CHARS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Unit:
    """A sentence or line that can be cited.

    Attributes:
        label: What the judge cites: `7` in the target, and `Q1`, `R1`, `C1` or `S1` elsewhere.
        start, end: Where it stands in the document as given.
        shown: Its text in a prompt: masked, defused and on one line.
        heading: The line that names its file in a prompt, if any.
        opens_paragraph: Whether a blank line comes before it.
    """

    label: str
    document: Document
    start: int
    end: int
    shown: str
    heading: str
    opens_paragraph: bool

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def in_target(self) -> bool:
        return self.document.origin == "target"

    @property
    def cost(self) -> int:
        """The bytes of its line in a prompt."""
        return len(self.label) + size(self.shown) + 4 + self.opens_paragraph


def defuse(text: str, line_break: str = " ") -> str:
    """A text on one line, where it can neither close its tag nor pass for a unit's number."""
    line = line_break.join(filter(None, map(str.strip, _LINE_BREAK.split(text))))
    return _LABEL.sub(r"[ \1 ]", _TAG.sub("&lt;", _UNPRINTABLE.sub("\ufffd", line)))


def number_units(documents: Sequence[Document], names: Sequence[str]) -> list[Unit]:
    """The units of these documents, with the names hidden. Each origin counts from 1, on through all its documents."""
    counts: Counter[Origin] = Counter()
    units = []
    for document in documents:
        # Masking comes first, or a name such as "Acme Inc. Labs" would be split between units and slip through.
        masked = mask(document.text, names)
        text, prose, last_end = masked.text, document.is_prose, 0
        heading = (
            "" if document.name == IN_MEMORY else f"From {defuse(mask(document.name, names).text)[-_MAX_NAME_CHARS:]}:"
        )
        for start, end in split(text, prose=prose):
            counts[document.origin] += 1
            label = f"{PREFIXES[document.origin]}{counts[document.origin]}"
            space = text[last_end:start]
            indent = space.rpartition("\n")[2][:_MAX_INDENT] if "\n" in space else ""
            shown = indent * (not indent.strip(" \t")) + defuse(text[start:end], " " if prose else " ¶ ")
            span = masked.original_span(start, end)
            units.append(Unit(label, document, *span, shown, heading, space.count("\n") > 1))
            last_end = end
    return units


def render(units: Iterable[Unit]) -> str:
    lines = []
    for origin, of_origin in groupby(units, lambda unit: unit.document.origin):
        lines.append(f"<{origin}>")
        for _, of_document in groupby(of_origin, lambda unit: unit.document.name):
            for index, unit in enumerate(of_document):
                if not index and unit.heading:
                    lines.append(unit.heading)
                elif index and unit.opens_paragraph:
                    lines.append("")
                lines.append(f"[{unit.label}] {unit.shown}")
        lines.append(f"</{origin}>")
    return "\n".join(lines)


def costs(units: Iterable[Unit]) -> Iterator[int]:
    """The bytes that each unit adds to a prompt, with its file's heading where it is the first of that file."""
    document = None
    for unit in units:
        yield unit.cost + (0 if unit.document is document else size(unit.heading) + 1)
        document = unit.document


def pack(units: Sequence[Unit], room: int) -> list[list[Unit]]:
    """Consecutive parts that each fit the room. A unit is never cut, so one that is larger stands alone."""
    parts: list[list[Unit]] = []
    used = 0
    for unit, cost in zip(units, costs(units), strict=True):
        if not parts or used + cost > room:
            parts.append([])
            used, cost = 0, unit.cost + size(unit.heading) + 1
        parts[-1].append(unit)
        used += cost
    return parts
