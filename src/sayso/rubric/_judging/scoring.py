"""Have the judge score on the accepted citations, and clamp a score whose evidence is weak."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal

from sayso.models import BadReplyError
from sayso.models._calls import ModelProcedure
from sayso.rubric._definition.rubric import Dimension
from sayso.rubric._judging.evidence import FoundEvidence
from sayso.rubric._judging.judge import MAX_HALVINGS, Judge, Question
from sayso.rubric._judging.planning import groups
from sayso.rubric._judging.prompts import Brief, scoring_prompt, scoring_schema
from sayso.rubric._judging.replies import by_dimension, read_score
from sayso.rubric._results.records import Clamp, Score, Stance
from sayso.rubric._texts.documents import Document, SourceClass, size
from sayso.rubric._texts.units import PREFIXES, TAG_BYTES, Unit, pack

MAX_PROMPT_BYTES = 24_000

_PROOF: frozenset[SourceClass] = frozenset({"code", "test", "config"})
_PROSE: frozenset[SourceClass] = frozenset({"doc", "readme"})
_SOURCE_WEIGHTS = {"code": 1.0, "test": 1.0, "config": 0.9, "other": 0.8, "doc": 0.7, "readme": 0.7}
_STANCES: tuple[Stance, ...] = ("for", "against")
_COUNTS_BYTES = 110
_AGAINST_PER_TURN = 3


class Scorer:
    """Scores the dimensions that have findings. The judge's earlier prose never reaches it: only cited units do."""

    def __init__(
        self, judge: Judge, brief: Brief, findings: Mapping[str, FoundEvidence], question: Sequence[Unit]
    ) -> None:
        self._judge, self._brief, self._findings, self._question = judge, brief, findings, question
        self._in_parts = any(call.part_of_references for found in findings.values() for call in found.answered)

    def score(
        self, dimensions: Sequence[Dimension], target: Sequence[Document], *, batch: bool
    ) -> ModelProcedure[dict[str, Score]]:
        """A score, or the reason for none, for each of these dimensions."""
        is_prose = not any(document.source_class in _PROOF for document in target)
        scores: dict[str, Score] = {}
        for _attempt in range(1 + MAX_HALVINGS):
            if not dimensions:
                break
            # Each prompt that the model refuses for its length halves the judge's room.
            room = self._judge.room
            grouped = list(groups(dimensions, self._overhead, batch, min(room or MAX_PROMPT_BYTES, MAX_PROMPT_BYTES)))
            chosen = [self._choose(group, room) for group in grouped]
            questions = [self._ask(group, *choice) for group, choice in zip(grouped, chosen, strict=True)]
            yield from self._judge.ask("score", questions)
            dimensions = []
            for group, (_, cited), question in zip(grouped, chosen, questions, strict=True):
                for dimension in group:
                    key = dimension.id
                    if key in question.answers:
                        scores[key] = _clamped(
                            dimension, self._findings[key], *question.answers[key], cited[key], is_prose
                        )
                    else:
                        scores[key] = unscored(dimension, "score", question.faults[key])
                        dimensions += [dimension] * question.too_long
        return scores

    def _overhead(self, group: Sequence[Dimension]) -> int:
        bare = scoring_prompt(self._brief, group, [], {}, in_parts=self._in_parts)
        return size(bare) + TAG_BYTES + _COUNTS_BYTES * len(group)

    def _choose(self, group: Sequence[Dimension], room: int | None) -> tuple[list[Unit], dict[str, str]]:
        """The units to show, and each dimension's line of citations.

        Where they do not all fit, the dimensions take turns, and evidence against gets the larger share.
        """
        limit = max(MAX_PROMPT_BYTES, 2 * self._overhead(group))
        free = (limit if room is None else min(room, limit)) - self._overhead(group)
        shown = set((pack(self._question, free // 4) or [[]])[0])
        named = {unit.heading for unit in shown}
        free -= sum(unit.cost for unit in shown) + sum(size(heading) + 1 for heading in named)
        documents = {unit.document.origin + unit.document.name for unit in shown}
        kept: set[tuple[str, Stance, Unit]] = set()
        for key, stance, unit in self._by_priority(group):
            document = unit.document.origin + unit.document.name
            cost = (
                len(unit.label)
                + 2
                + unit.cost * (unit not in shown)
                + (size(unit.heading) + 1) * (document not in documents)
            )
            # The first unit is shown even if it does not fit: a failed call is reported, a baseless score is not.
            if cost <= free or not kept:
                free -= cost
                shown.add(unit)
                documents.add(document)
                kept.add((key, stance, unit))
        lines = {dimension.id: self._line(dimension.id, kept) for dimension in group}
        return sorted(shown, key=_reading_order), lines

    def _by_priority(self, group: Sequence[Dimension]) -> Iterator[tuple[str, Stance, Unit]]:
        queues = {
            (dimension.id, stance): deque(_most_telling(self._findings[dimension.id], stance))
            for stance in reversed(_STANCES)
            for dimension in group
        }
        turn = 0
        while any(queues.values()):
            for (key, stance), queue in queues.items():
                if queue and (stance == "against" or not turn % _AGAINST_PER_TURN):
                    yield key, stance, queue.popleft()
            turn += 1

    def _line(self, key: str, kept: set[tuple[str, Stance, Unit]]) -> str:
        findings, parts = self._findings[key], []
        for stance in _STANCES:
            units = sorted(findings.side(stance), key=_reading_order)
            labels = [unit.label for unit in units if (key, stance, unit) in kept]
            more = [f"{len(units) - len(labels)} more not shown"] * (len(labels) < len(units))
            parts.append(f"{stance.capitalize()}: {', '.join([*labels, *more]) or 'none'}.")
        return " ".join(parts) + " The evidence is weak." * findings.hedged

    def _ask(self, group: Sequence[Dimension], units: list[Unit], cited: dict[str, str]) -> Question[tuple[float, str]]:
        def write(keys: Sequence[str]) -> tuple[str, dict[str, Any]]:
            asked = [dimension for dimension in group if dimension.id in keys]
            prompt = scoring_prompt(self._brief, asked, units, cited, in_parts=self._in_parts)
            return prompt, scoring_schema(self._brief, asked)

        scales = {dimension.id: dimension.marks for dimension in group}

        def read(reply: Mapping[str, Any], keys: Sequence[str]) -> dict[str, tuple[float, str] | BadReplyError]:
            answers: dict[str, tuple[float, str] | BadReplyError] = {}
            for key, entry in by_dimension(reply, group, keys, self._brief.key).items():
                try:
                    score, why = read_score(entry, scales[key])
                    answers[key] = score, self._brief.unmask(why)
                except BadReplyError as error:
                    answers[key] = error
            return answers

        return Question([dimension.id for dimension in group], write, read)


def unscored(dimension: Dimension, stage: Literal["evidence", "score"], reason: str) -> Score:
    return Score(dim_id=dimension.id, dim_name=dimension.name, score=None, unscored_stage=stage, unscored_reason=reason)


def _reading_order(unit: Unit) -> tuple[bool, int, int]:
    return unit.in_target, list(PREFIXES).index(unit.document.origin), int(unit.label.lstrip("QRCS"))


def _most_telling(findings: FoundEvidence, stance: Stance) -> list[Unit]:
    """One side's units: each part's first before any part's second, and a repeated text after all new ones.

    Within a rank they are taken from both ends inwards, so that a cut does not fall on the end of the target alone.
    """
    units = findings.side(stance)
    half = (len(units) + 1) // 2
    spread = [unit for pair in zip_longest(units[:half], reversed(units[half:])) for unit in pair if unit]
    spread.sort(key=lambda unit: findings.cited[unit, stance])
    seen: Counter[str] = Counter()
    repeats = {}
    for unit in spread:
        repeats[unit] = seen[unit.shown] > 0
        seen[unit.shown] += 1
    return sorted(spread, key=repeats.__getitem__)


def _clamped(dimension: Dimension, findings: FoundEvidence, mark: float, why: str, cited: str, is_prose: bool) -> Score:
    """The judge's mark as a score from 0 to 10, after the clamps."""
    score = mark if dimension.scale is None else dimension.scale.score(mark)
    classes = [unit.document.source_class for unit, _ in findings.cited if unit.in_target]
    # Code that is cited against a claim is no proof of it.
    backing = {unit.document.source_class for unit in findings.side("for") if unit.in_target} or set(classes)
    docs_only = dimension.behaviour and not is_prose and bool(backing & _PROSE) and not backing & _PROOF
    rules: list[tuple[Any, bool, int, int]] = [
        ("hedged", findings.hedged, 3, 7),
        ("no_evidence", not findings.found, 0, 3),
        ("docs_only", docs_only, 0, 6),
    ]
    clamps = []
    for rule, applies, low, high in rules:
        if applies and not low <= score <= high:
            clamps.append(Clamp(rule=rule, before=score, after=min(max(score, low), high)))
            score = clamps[-1].after
    return Score(
        dim_id=dimension.id,
        dim_name=dimension.name,
        score=score,
        mark=None if dimension.scale is None else mark,
        score_rationale=why,
        evidence_drove_score=cited,
        hedge_applied=any(clamp.rule == "hedged" for clamp in clamps),
        citation_source_weight=round(sum(_SOURCE_WEIGHTS[name] for name in classes) / (len(classes) or 1), 3),
        clamps=clamps,
    )
