"""Have the judge cite units for each dimension, and keep the citations that are valid."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sayso.models import BadReplyError
from sayso.models._calls import ModelProcedure
from sayso.rubric._judging.citations import CitationResolver, NotACitation
from sayso.rubric._judging.judge import MAX_HALVINGS, Judge, Question
from sayso.rubric._judging.planning import EvidenceCall
from sayso.rubric._judging.prompts import Brief, evidence_prompt, evidence_schema
from sayso.rubric._judging.replies import by_dimension, pick, printable
from sayso.rubric._results.records import Confidence, RejectedCitation, Stance
from sayso.rubric._texts.units import Unit

_MAX_OFFERED = 1000

_STANCES: dict[Stance, tuple[str, ...]] = {
    "for": ("for", "supporting", "supports", "support", "evidence_for", "positive", "pro"),
    "against": ("against", "opposing", "contradicts", "contradicting", "evidence_against", "negative", "con"),
}
_LEVELS: tuple[Confidence, ...] = ("high", "medium", "low")


@dataclass
class FoundEvidence:
    """What the judge cited for one dimension, in one reply or in all of them.

    Attributes:
        cited: Each accepted unit and its stance, with its place in the judge's list: 0 is the most telling.
        levels: The confidence of each reply that cited the target.
        answered: The calls that gave an answer for it.
        failures: The calls that gave no answer for it, and why.
    """

    cited: dict[tuple[Unit, Stance], int] = field(default_factory=dict)
    rejected: list[RejectedCitation] = field(default_factory=list)
    levels: list[Confidence] = field(default_factory=list)
    answered: list[EvidenceCall] = field(default_factory=list)
    failures: list[tuple[EvidenceCall, str]] = field(default_factory=list)

    def add(self, call: EvidenceCall, answer: FoundEvidence) -> None:
        self.cited |= {cited: rank for cited, rank in answer.cited.items() if cited not in self.cited}
        self.rejected += answer.rejected
        self.levels += answer.levels
        self.answered.append(call)

    @property
    def found(self) -> bool:
        """Whether the target itself is cited. A source alone shows nothing about it."""
        return any(unit.in_target for unit, _ in self.cited)

    @property
    def confidence(self) -> Confidence:
        """The best of any part: doubt about one passage does not weaken clear evidence in another."""
        return min(self.levels, key=_LEVELS.index, default="low")

    @property
    def hedged(self) -> bool:
        """Whether there is evidence, and the judge doubts all of it."""
        return self.found and self.confidence == "low"

    def side(self, stance: Stance) -> list[Unit]:
        """The units cited one way, in the order in which they were found."""
        return [unit for unit, counted in self.cited if counted == stance]


def collect(judge: Judge, brief: Brief, calls: Sequence[EvidenceCall]) -> ModelProcedure[dict[str, FoundEvidence]]:
    merged: dict[str, FoundEvidence] = defaultdict(FoundEvidence)
    for halvings_left in range(MAX_HALVINGS, -1, -1):
        questions = [_question(brief, call) for call in calls]
        yield from judge.ask("evidence", questions)
        smaller = []
        for call, question in zip(calls, questions, strict=True):
            # A model with an unknown window may refuse a prompt as too long. The call is then split in two.
            if question.too_long and not question.answers and halvings_left and (halves := call.halves()):
                smaller += halves
                continue
            for key in question.keys:
                if key in question.answers:
                    merged[key].add(call, question.answers[key])
                else:
                    merged[key].failures.append((call, question.faults[key]))
        calls = smaller
    return dict(merged)


def _question(brief: Brief, call: EvidenceCall) -> Question[FoundEvidence]:
    units = [*call.references, *call.target]

    def write(keys: Sequence[str]) -> tuple[str, dict[str, Any]]:
        asked = [dimension for dimension in call.dimensions if dimension.id in keys]
        parts = {"part_of_target": call.part_of_target, "part_of_references": call.part_of_references}
        return evidence_prompt(brief, asked, units, **parts), evidence_schema(brief, asked, units)

    def read(reply: Mapping[str, Any], keys: Sequence[str]) -> dict[str, FoundEvidence | BadReplyError]:
        shown = CitationResolver(units)
        entries = by_dimension(reply, call.dimensions, keys, brief.key)
        return {key: _findings(entry, shown) for key, entry in entries.items()}

    return Question([dimension.id for dimension in call.dimensions], write, read)


def _findings(entry: object, shown: CitationResolver) -> FoundEvidence | BadReplyError:
    entry = {"citations": entry} if isinstance(entry, list) else entry
    if not isinstance(entry, Mapping) or not (lists := list(_lists(entry))):
        return BadReplyError('the reply has no "for" or "against" list.')
    if sum(len(offers) for _, offers in lists) > _MAX_OFFERED:
        return BadReplyError(f"the reply has more than {_MAX_OFFERED:,} citations for one dimension.")
    findings = FoundEvidence()
    for side, offers in lists:
        for rank, offered in enumerate(offers):
            try:
                stance = side or _stance_of(offered)
                for unit in shown.resolve(offered):
                    findings.cited.setdefault((unit, stance), rank)
            except NotACitation as reason:
                text = offered if isinstance(offered, str) else json.dumps(offered, ensure_ascii=False)
                findings.rejected.append(RejectedCitation(offered=printable(text, 300), reason=str(reason)))
    if findings.found:
        findings.levels.append(_confidence(entry))
    return findings


def _lists(entry: Mapping[str, Any]) -> Iterator[tuple[Stance | None, list[Any]]]:
    """The lists of citations in an entry, each with the stance that its key gives."""
    plain = pick(entry, "citations", "evidence", "quotes", "units")
    is_nested = isinstance(plain, Mapping) and pick(plain, "for", "against") is not None
    for stance, keys in _STANCES.items():
        if (offers := pick(plain if is_nested else entry, *keys)) is not None:
            yield stance, _flat(offers)
    if isinstance(plain, list):
        yield None, _flat(plain)


def _flat(offers: object) -> list[Any]:
    """One list of offers. A judge that copies `[2]` from the prompt nests them, and one that has none may say so."""
    listed = offers if isinstance(offers, list) else [offers]
    flat = [each for offer in listed for each in (offer if isinstance(offer, list) and offer else [offer])]
    return [] if flat in (["none"], ["None"], ["n/a"], ["N/A"]) else flat


def _stance_of(offered: object) -> Stance:
    """A citation outside the two lists counts for the dimension, unless it says otherwise."""
    said = (
        pick(offered, "stance", "counts", "polarity", "direction", "supports") if isinstance(offered, Mapping) else None
    )
    if said is None or isinstance(said, bool):
        return "against" if said is False else "for"
    for stance, words in _STANCES.items():
        if str(said).strip().lower() in words:
            return stance
    raise NotACitation("it counts neither for nor against")


def _confidence(entry: Mapping[str, Any]) -> Confidence:
    said = pick(entry, "confidence")
    if pick(entry, "hedge", "hedged") is True:
        return "low"
    if isinstance(said, int | float) and 0 <= said <= 1:
        return "low" if said < 0.5 else "high" if said >= 0.8 else "medium"
    return next((level for level in reversed(_LEVELS) if level in str(said).lower()), "medium")
