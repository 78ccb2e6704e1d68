"""Run the gate and a rubric over a dataset."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, cast

from sayso._options import check_int, check_type, show_keywords
from sayso._terminal import describe
from sayso._threads import in_thread
from sayso._verifier import Verifier
from sayso.errors import InputError
from sayso.evaluation._dataset import Case, RowsLike, read_dataset
from sayso.evaluation._evaluation import Evaluation
from sayso.evaluation._grader import Grader
from sayso.evaluation._results import Row
from sayso.evaluation._stored import ResultsFile
from sayso.evaluation._usage import Usage
from sayso.gate import Gate
from sayso.models import ModelLike, resolve_model
from sayso.models._backend import with_concurrency
from sayso.rubric import Progress, RubricLike
from sayso.rubric._errors import JudgeUnavailableError
from sayso.rubric._judging.cache import stable_fingerprint
from sayso.rubric._options import AssessOptions, AssessSettings, JudgeOptions


@show_keywords(JudgeOptions, vars(AssessSettings))
def evaluate(
    rows: RowsLike,
    *,
    model: ModelLike | None,
    rubric: RubricLike | None = None,
    columns: Mapping[str, str | None] | None = None,
    gate: Gate | None = None,
    verify: Literal["local"] | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = True,
    concurrency: int | None = None,
    dry_run: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **options: Unpack[JudgeOptions],
) -> Evaluation:
    """Score each answer of a dataset against a rubric, and check it with the gate. A bad row gets an `error`.

    Args:
        rows: The path of a CSV, JSON or JSONL file, or dicts.
        model: The judge, as for `assess`. With None, only the gate runs.
        rubric: As for `assess`. Given an `intent` instead, the judge writes one rubric for all rows.
        columns: The column of a field whose name is not a usual one, as in `{"answer": "Bot reply"}`.
        gate: A configured `Gate`.
        verify: `local` adds the local verifier to the gate.
        out: A JSON-lines file, to which each row is written as it finishes.
        resume: Keep those assessments in `out` whose row, judge and options have not changed.
        concurrency: Calls under way at once. The default is the model's own limit.
        dry_run: Make no call and write no result, and estimate `usage`.
        progress: Called with a `Progress` after each row.
        **options: The remaining keywords, such as `intent` and `cache_dir`, are described under `assess`.

    Raises:
        InputError: The dataset as a whole, or an option, cannot be used.
        AssessmentError: The rubric cannot be used, or no call reached the judge.

    Example:
        run = sayso.evaluate("answers.csv", model="ollama:qwen3", rubric="rag-answer", out="run.jsonl")
        print(run.summary())
    """
    settings = _settings(model, {**options, "rubric": rubric})
    check = _checker(gate, verify)
    cases, notes = read_dataset(rows, columns or {})
    out_file = None if out is None else ResultsFile(out)
    if model is None and out_file and resume and any(row.assessment for row in out_file.earlier):
        raise InputError(f"{out} holds a judge's scores, which the gate alone would erase. Name another file.")
    finished: dict[str, Row] = {}
    with ExitStack() as held:
        grader, workers = None, 1
        if model is not None:
            judge = resolve_model(model)
            workers = max(1, judge.concurrency) if concurrency is None else check_int("concurrency", concurrency, 1)
            judge = with_concurrency(judge, workers)
            earlier = out_file.earlier if out_file and resume else ()
            grader = Grader(judge, held.enter_context(stable_fingerprint(judge)), settings, earlier, dry=dry_run)
        notes += _missing_data_notes(cases, grader)
        for case, row, is_new in _graded(cases, grader, workers):
            finished[row.id] = row = row if dry_run else check(case, row)
            if out_file and not dry_run:
                out_file.add(row, is_new=is_new and not row.error)
            if progress:
                progress(Progress("rows", len(finished), len(cases)))
    if grader and grader.outage and not any(row.aggregate is not None for row in finished.values()):
        raise JudgeUnavailableError("backend", str(grader.outage))
    if out_file and not dry_run:
        out_file.finish(case.id for case in cases)
    usage = grader.usage if grader else Usage(is_estimate=dry_run)
    return Evaluation(tuple(finished[case.id] for case in cases), usage, tuple(notes))


def _settings(model: ModelLike | None, options: dict[str, Any]) -> AssessSettings:
    for name in options.keys() & {"question", "sources", "reference", "backend"}:
        raise InputError(f"evaluate takes no {name}=. It reads the question, sources and reference from each row.")
    if model is None and (given := [name for name, value in options.items() if value is not None]):
        raise InputError(f"{given[0]} is for a judge, and no model was given.")
    return AssessSettings.of(cast(AssessOptions, options))


def _checker(gate: Gate | None, verify: object) -> Callable[[Case, Row], Row]:
    """A function that adds the verdict to a row."""
    check_type("gate", gate, Gate | None, "a sayso.Gate")
    if verify not in (None, "local"):
        raise InputError('verify must be "local" or None. For a model\'s ruling, give it a rubric.')
    own_gate, verifier = gate or Gate(), Verifier() if verify else None

    def check(case: Case, row: Row) -> Row:
        if not case.has_evidence:
            return row
        try:
            evidence = own_gate.evidence(case.draft.messages, case.draft.sources)
            verdict = own_gate.weigh(case.wording, evidence)
            return replace(row, verdict=verifier.verify(case.wording, evidence, verdict) if verifier else verdict)
        except Exception as error:
            # A rule of the caller's may fail on one row.
            return replace(row, error=f"The gate failed: {describe(error)}")

    return check


def _missing_data_notes(cases: Sequence[Case], grader: Grader | None) -> list[str]:
    """Notes on what the rows lack. It is an error if every row lacks something that the run needs."""
    readable = [case for case in cases if not case.fault]
    if not readable:
        raise InputError(f"no row can be read. {cases[0].fault}")
    if grader and grader.rubric.needs_reference and not any(case.reference for case in readable):
        raise InputError("the rubric judges against a reference answer, and no column holds one.")
    notes = list(grader.rubric.warnings) if grader else []
    if bare := sum(not case.has_evidence for case in readable):
        if grader is None and bare == len(readable):
            raise InputError("no column holds sources or messages, so the gate has nothing to check against.")
        notes.append(f"The gate did not check {bare:,} of the rows, which have no sources or messages.")
    return notes


def _graded(cases: Sequence[Case], grader: Grader | None, workers: int) -> Iterator[tuple[Case, Row, bool]]:
    """Each case with its row, and whether that is new. Rows that need no judge come first, so that none is lost."""
    waiting = []
    for case in cases:
        if case.fault or grader is None:
            yield case, Row(case.id, case.draft.question, case.draft.text, case.reference, error=case.fault), False
        elif kept := grader.kept(case):
            yield case, kept, False
        else:
            waiting.append((case, partial(grader.assess, case)))
    running: dict[Future[Row], Case] = {}
    waiting.reverse()
    while waiting or running:
        while waiting and len(running) < workers:
            case, work = waiting.pop()
            running[in_thread(work)] = case
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result(), True
