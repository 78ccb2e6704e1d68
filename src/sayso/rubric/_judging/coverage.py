"""Work out what the judge did not inspect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

from sayso.rubric._judging.evidence import FoundEvidence
from sayso.rubric._judging.planning import Plan
from sayso.rubric._results.records import Coverage, Gap, Skipped
from sayso.rubric._texts.documents import IN_MEMORY, Document, size
from sayso.rubric._texts.units import Unit

_RANGES_NAMED = 10
_OVER_BUDGET = "it is beyond the budget."


def place(document: Document, start: int, end: int) -> dict[str, Any]:
    """The fields that locate a range of a document."""
    lines = {"line": document.line_at(start), "end_line": document.line_at(end - 1)}
    return {"origin": document.origin, "file": document.name, "start": start, "end": end, **lines}


def location(origin: str, file: str, line: int, end_line: int) -> str:
    """A range for people to read, such as `src/app.py:10-12`."""
    return f"{origin if file == IN_MEMORY else file}:{line}{f'-{end_line}' * (end_line > line)}"


def measure_coverage(
    target: Sequence[Document],
    units: Sequence[Unit],
    plan: Plan,
    findings: Mapping[str, FoundEvidence],
    skipped: list[Skipped],
    notes: Sequence[str],
) -> Coverage:
    """The coverage of an assessment. `findings` has an entry for each dimension that the judge was to look for."""
    missed: dict[Unit, tuple[str, dict[str, None]]] = {}
    for key, found in findings.items():
        for unit, reason in _lost(found):
            missed.setdefault(unit, (reason, {}))[1][key] = None
    missed |= dict.fromkeys(plan.over_budget, (_OVER_BUDGET, dict.fromkeys(findings)))
    gaps, hidden_bytes = [], 0
    for (_, _, miss), run in groupby(units, lambda unit: (unit.document.origin, unit.document.name, missed.get(unit))):
        if miss:
            span = list(run)
            document, start, end = span[0].document, span[0].start, span[-1].end
            reason, keys = miss
            cause: Literal["budget", "failure"] = "budget" if reason == _OVER_BUDGET else "failure"
            gaps.append(Gap(**place(document, start, end), cause=cause, reason=reason, dim_ids=list(keys)))
            hidden_bytes += size(document.text[start:end]) * span[0].in_target
    total = sum(size(document.text) for document in target)
    unread = {unit.document.name for unit in missed if unit.in_target}
    unread -= {unit.document.name for unit in units if unit.in_target and unit not in missed}
    return Coverage(
        status="partial" if gaps else "complete",
        visible_bytes=0 if len(unread) == len(target) else total - hidden_bytes,
        total_bytes=total,
        considered_sources=len(target) - len(unread),
        total_sources=len(target),
        limitations=[*_limitations(gaps, skipped, plan), *notes],
        uninspected=gaps,
        skipped=skipped,
    )


def _lost(findings: FoundEvidence) -> Iterator[tuple[Unit, str]]:
    """The units that failed calls kept from the judge, each with the reason."""
    if not findings.failures:
        return
    seen = {unit for call in findings.answered for unit in (*call.references, *call.target)}
    for call, reason in findings.failures:
        # References that are sent whole with every call are not listed: the target's lost part covers them.
        lost = [
            unit for unit in (*(call.references if call.part_of_references else ()), *call.target) if unit not in seen
        ]
        # If each was read in another call, what is lost is the comparison of these references with this part.
        yield from ((unit, reason) for unit in lost or call.references)


def _limitations(gaps: Sequence[Gap], skipped: Sequence[Skipped], plan: Plan) -> list[str]:
    lines = [
        f"Not inspected: {location(gap.origin, gap.file, gap.line, gap.end_line)} "
        f"(characters {gap.start} to {gap.end}), because {gap.reason}"
        for gap in gaps[:_RANGES_NAMED]
    ]
    if len(gaps) > _RANGES_NAMED:
        lines.append(f"Not inspected: {len(gaps) - _RANGES_NAMED} more ranges.")
    if not plan.fully_compared:
        lines.append("The target and its references are both long. All was read, but not each part beside each other.")
    if skipped:
        counts = Counter(entry.reason for entry in skipped)
        lines.append(f"Skipped: {', '.join(f'{count} {reason}' for reason, count in counts.items())}.")
    return lines
