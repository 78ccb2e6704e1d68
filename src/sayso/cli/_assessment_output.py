"""Show an assessment in a terminal, and write results to files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sayso._files import reporting
from sayso._terminal import one_line, printable
from sayso.errors import InputError

if TYPE_CHECKING:
    from sayso.rubric._results.assessment import Assessment
    from sayso.rubric._results.records import DimensionEvidence, Score

_CLAMPS = {"hedged": "the evidence is weak", "no_evidence": "nothing was cited", "docs_only": "only docs back it"}
_ENTRIES_SHOWN = 3
_LINE_CHARS = 4_000


def check_out(out: str, inputs: Iterable[str | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    if os.path.isdir(out) or not os.path.isdir(os.path.dirname(out) or "."):
        raise InputError(f"cannot write {out}: it must be a file in a folder that exists.")
    if os.path.isfile(out) and any(path and os.path.isfile(path) and os.path.samefile(out, path) for path in inputs):
        raise InputError(f"--out would overwrite {out}, which is an input.")


def write_json(path: str, value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    # Half of a surrogate pair is written as its JSON escape.
    with reporting("write", path), open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text + "\n")


def show(result: Assessment, *, verbose: bool) -> None:
    """Print a table of scores and citations. Unless `verbose`, each long list is cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    limit = None if verbose else _ENTRIES_SHOWN
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1)
    table.add_column("Dimension", overflow="fold", max_width=22)
    table.add_column("Weight", justify="right")
    table.add_column("Score", justify="right")
    table.add_column("Evidence", overflow="fold")
    for summary, score, evidence in zip(
        result.dim_summaries, result.per_dim_scores, result.evidence_citations, strict=True
    ):
        lines = Text("\n").join(
            Text(one_line(line, _LINE_CHARS), style) for line, style in _reasons(score, evidence, limit)
        )
        number = "none" if score.score is None else f"{score.score:g}"
        table.add_row(Text(printable(summary.name)), f"{summary.weight:g}", Text(number, "bold"), lines)
    Console(highlight=False, emoji=False).print(table)
    print()
    for line in _totals(result, limit):
        print(printable(line))


def _reasons(score: Score, evidence: DimensionEvidence, limit: int | None) -> Iterator[tuple[str, str]]:
    if score.unscored_reason:
        yield f"Not scored: {score.unscored_reason}", "yellow"
    if score.score_rationale:
        yield score.score_rationale, ""
    if score.mark is not None:
        yield f"Marked {score.mark:g} on the rubric's scale.", ""
    for clamp in score.clamps:
        yield f"Moved from {clamp.before:g} to {clamp.after:g}: {_CLAMPS[clamp.rule]}.", "yellow"
    for stance, style in (("against", "red"), ("for", "green")):
        cited = [f'{stance} {each.location} "{each.quote}"' for each in evidence.citations if each.stance == stance]
        yield from ((line, style) for line in _some(cited, limit))
    rejected = [f'rejected "{each.offered}": {each.reason}' for each in evidence.rejected_citations]
    yield from ((line, "dim") for line in _some(rejected, limit))


def _totals(result: Assessment, limit: int | None) -> Iterator[str]:
    coverage, receipt = result.coverage, result.receipt
    scored = f"{receipt.pipeline.stage_3_scores} of {len(result.per_dim_scores)} dimensions scored"
    yield f"Aggregate: {'none' if result.aggregate is None else f'{result.aggregate:g} of 10'} ({scored})"
    yield f"Coverage: {coverage.status} ({coverage.visible_bytes:,} of {coverage.total_bytes:,} bytes)"
    yield from coverage.limitations
    yield from _some([f"Skipped {entry.path} ({entry.reason})" for entry in coverage.skipped], limit and 10)
    if receipt.inputs.loaded_words:
        yield f"Loaded words in the intent may sway the judge: {', '.join(receipt.inputs.loaded_words)}."
    tokens = (
        "" if receipt.input_tokens is None else f", tokens: {receipt.input_tokens + (receipt.output_tokens or 0):,}"
    )
    yield f"Judge: {receipt.model_id}, calls: {receipt.calls}{tokens}"


def _some(lines: list[str], limit: int | None) -> list[str]:
    if limit is None or len(lines) <= limit + 1:
        return lines
    return [*lines[:limit], f"... and {len(lines) - limit} more (--verbose shows all)"]
