"""Divide the dimensions, the target and the references between calls that fit the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product

from sayso.rubric._definition.rubric import Dimension
from sayso.rubric._judging.prompts import Brief, evidence_prompt
from sayso.rubric._options import AssessSettings
from sayso.rubric._texts.documents import size
from sayso.rubric._texts.units import TAG_BYTES, Unit, costs, pack

MAX_DIMENSIONS_PER_CALL = 10
# Every part of the target meets every part of the sources, unless that would take this many more calls than it takes
# to read each once. Without the bound, cost would grow with the product of their lengths.
MAX_EXTRA_CALLS = 48

_NOTES_BYTES = 150
_MIN_ROOM = 200


@dataclass(frozen=True)
class EvidenceCall:
    dimensions: Sequence[Dimension]
    references: Sequence[Unit]
    target: Sequence[Unit]
    part_of_target: bool
    part_of_references: bool

    def halves(self) -> list[EvidenceCall]:
        """Two calls that share the longer of its target and its references, or none if that is one unit."""
        question = [unit for unit in self.references if unit.document.sets_the_task]
        rest = self.references[len(question) :]
        if sum(costs(rest)) > sum(costs(self.target)):
            return [replace(self, references=[*question, *half], part_of_references=True) for half in _halves(rest)]
        return [replace(self, target=half, part_of_target=True) for half in _halves(self.target)]


@dataclass(frozen=True)
class Plan:
    """The calls, the units beyond the caller's budget, and whether each part of the target meets every source."""

    calls: list[EvidenceCall]
    over_budget: list[Unit]
    fully_compared: bool


def plan(
    units: Sequence[Unit], dimensions: Sequence[Dimension], brief: Brief, settings: AssessSettings, room: int | None
) -> Plan:
    """Plan the search for evidence. `room` is the most bytes that a prompt may have."""
    target, target_left = _within([unit for unit in units if unit.in_target], settings.budget_bytes)
    references, references_left = _within([unit for unit in units if not unit.in_target], settings.budget_bytes)

    def overhead(group: Sequence[Dimension]) -> int:
        bare = evidence_prompt(brief, group, [], part_of_target=True, part_of_references=True)
        return size(bare) + _NOTES_BYTES + TAG_BYTES

    calls, fully_compared = [], True
    for group in groups(dimensions, overhead, settings.batch, room) if target else ():
        free = None if room is None else max(_MIN_ROOM, room - overhead(group))
        target_room, reference_room = _shares(target, references, settings, free)
        parts, reference_parts = pack(target, target_room), _reference_parts(references, reference_room)
        longer = max(len(parts), len(reference_parts))
        pairs = (
            list(product(parts, reference_parts))
            if len(parts) * len(reference_parts) <= longer + MAX_EXTRA_CALLS
            else []
        )
        if not pairs:
            fully_compared = False
            pairs = [
                (parts[i * len(parts) // longer], reference_parts[i * len(reference_parts) // longer])
                for i in range(longer)
            ]
        partial = len(parts) > 1 or bool(target_left), len(reference_parts) > 1 or bool(references_left)
        calls += [EvidenceCall(group, beside, part, *partial) for part, beside in pairs]
    return Plan(calls, [*target_left, *references_left], fully_compared)


def groups(
    dimensions: Sequence[Dimension], overhead: Callable[[Sequence[Dimension]], int], batch: bool, room: int | None
) -> Iterator[list[Dimension]]:
    """Dimensions that share a call. Their wording takes at most half of the room, where one alone does not."""
    group: list[Dimension] = []
    for dimension in dimensions:
        full = len(group) >= (MAX_DIMENSIONS_PER_CALL if batch else 1)
        if group and (full or (room is not None and overhead([*group, dimension]) > room // 2)):
            yield group
            group = []
        group.append(dimension)
    if group:
        yield group


def _halves(units: Sequence[Unit]) -> list[Sequence[Unit]]:
    return [units[: len(units) // 2], units[len(units) // 2 :]] if len(units) > 1 else []


def _within(units: list[Unit], budget: int | None) -> tuple[list[Unit], list[Unit]]:
    if budget is None:
        return units, []
    count = sum(total <= budget for total in accumulate(size(unit.text) for unit in units))
    return units[:count], units[count:]


def _shares(target: list[Unit], references: list[Unit], settings: AssessSettings, free: int | None) -> tuple[int, int]:
    """The room in a call for the target and for the references. Each gets what the other has no use for."""
    for_target = min(settings.target_window_bytes, sum(costs(target)))
    for_references = min(settings.context_window_bytes, sum(costs(references)))
    if free is None or for_target + for_references <= free:
        return for_target, for_references
    # References that fit whole are kept whole where they can be: a claim is best judged against all of them at once.
    if for_references > free * 2 // 3:
        for_references = min(for_references, free - min(for_target, free // 2))
    return free - for_references, for_references


def _reference_parts(references: list[Unit], room: int) -> list[list[Unit]]:
    """The references in parts. A question and reference answer of ordinary length go with each of them."""
    question = [unit for unit in references if unit.document.sets_the_task]
    cost = sum(costs(question))
    if sum(costs(references)) <= room or cost > room // 2:
        return pack(references, room) or [[]]
    return [[*question, *part] for part in pack(references[len(question) :], room - cost)]
