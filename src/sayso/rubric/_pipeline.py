"""The decisions of an assessment, from texts to result. It makes no call itself: it yields them to a driver."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from sayso.blind import compose_intent
from sayso.errors import InputError
from sayso.models import Model, Request
from sayso.models._calls import ModelProcedure, Outcome
from sayso.rubric._definition.checks import run_check
from sayso.rubric._definition.rubric import Dimension, Rubric
from sayso.rubric._errors import UnusableInputError
from sayso.rubric._inputs import Inputs, gather
from sayso.rubric._judging.assembly import assemble
from sayso.rubric._judging.cache import Cache, stable_fingerprint
from sayso.rubric._judging.coverage import measure_coverage
from sayso.rubric._judging.evidence import FoundEvidence, collect
from sayso.rubric._judging.judge import Judge
from sayso.rubric._judging.planning import Plan, plan
from sayso.rubric._judging.prompts import Brief
from sayso.rubric._judging.scoring import Scorer, unscored
from sayso.rubric._judging.synthesis import synthesise
from sayso.rubric._loading import TEMPLATES, load_rubric
from sayso.rubric._options import AssessOptions, AssessSettings
from sayso.rubric._results.assessment import Assessment
from sayso.rubric._results.records import Gap, Score
from sayso.rubric._texts.units import number_units


def assessment_steps(
    target: object, model: Model, options: AssessOptions, *, is_path: bool
) -> ModelProcedure[Assessment]:
    with ExitStack() as held:
        try:
            settings, cache = AssessSettings.of(options), None
            if settings.cache_dir is not None:
                cache = Cache(settings.cache_dir, model.id, held.enter_context(stable_fingerprint(model)))
            inputs = gather(target, settings, is_path=is_path)
        except InputError as error:
            raise UnusableInputError("input", str(error)) from None
        return (yield from _stages(Judge(model, settings.variant, cache, settings.progress), inputs, settings))


def advance(steps: ModelProcedure[Assessment], outcomes: list[Outcome] | None = None) -> list[Request] | Assessment:
    """The next requests of an assessment, given the outcomes of the last ones, or its result."""
    try:
        return next(steps) if outcomes is None else steps.send(outcomes)
    except StopIteration as end:
        result: Assessment = end.value
        return result


def _stages(judge: Judge, inputs: Inputs, settings: AssessSettings) -> ModelProcedure[Assessment]:
    rubric, notes = given_rubric(settings), list[str]()
    if rubric and rubric.needs_reference and not settings.reference.strip():
        raise UnusableInputError("input", "the rubric judges against a reference answer, and none was given.")
    units = number_units([*inputs.references, *inputs.target], settings.mask)
    if rubric is None:
        background = [unit for unit in units if unit.document.origin in ("question", "context")]
        rubric, notes = yield from synthesise(judge, settings, background)

    purpose = compose_intent(settings.intent or rubric.rubric_intent, scope_class=settings.scope_class)
    brief = Brief(purpose, settings.target_type or rubric.target_type, settings.mask)
    is_empty = not any(unit.in_target for unit in units)
    judged = [] if is_empty else [dimension for dimension in rubric.dimensions if dimension.check is None]
    planned = plan(units, judged, brief, settings, judge.room) if judged else Plan([], [], True)
    found = yield from collect(judge, brief, planned.calls)
    findings = {dimension.id: found.get(dimension.id, FoundEvidence()) for dimension in judged}
    covered = measure_coverage(inputs.target, units, planned, findings, inputs.skipped, [*notes, *rubric.warnings])

    text = "\n\n".join(document.text for document in inputs.target)
    scores = {}
    for dimension in rubric.dimensions:
        if is_empty:
            scores[dimension.id] = _score_without_judge(dimension, 0, "The target is empty.")
        elif callable(dimension.check):
            scores[dimension.id] = _score_without_judge(dimension, *run_check(dimension.check, text))
        elif not findings[dimension.id].found and (gap := _gap_in_target(covered.uninspected, dimension)):
            # The evidence may be in the text that was not inspected, so a low score would be unfounded.
            reason = f"no evidence was found, and some text was not inspected: {gap.reason}"
            scores[dimension.id] = unscored(dimension, "evidence", reason)
    question = [unit for unit in units if unit.document.sets_the_task]
    scorer = Scorer(judge, brief, findings, question)
    waiting = [dimension for dimension in judged if dimension.id not in scores]
    scores |= yield from scorer.score(waiting, inputs.target, batch=settings.batch)
    return assemble(rubric, findings, scores, covered, inputs, settings, judge)


def given_rubric(settings: AssessSettings) -> Rubric | None:
    """The rubric that the settings name, or None if the model is to write one."""
    if settings.rubric is not None and settings.artifact_class is not None:
        raise UnusableInputError("rubric", "give a rubric or an artifact class, not both.")
    if settings.artifact_class is not None and settings.artifact_class not in TEMPLATES:
        raise UnusableInputError(
            "rubric", f"unknown artifact class {settings.artifact_class!r}. Choose from: {', '.join(TEMPLATES)}."
        )
    if (spec := settings.artifact_class or settings.rubric) is not None:
        return load_rubric(spec)
    if not settings.intent.strip():
        raise UnusableInputError(
            "rubric", f"give a rubric, a bundled one by name ({', '.join(TEMPLATES)}), or an intent to write one from."
        )
    return None


def _gap_in_target(gaps: Sequence[Gap], dimension: Dimension) -> Gap | None:
    return next((gap for gap in gaps if gap.origin == "target" and dimension.id in gap.dim_ids), None)


def _score_without_judge(dimension: Dimension, score: float | None, reason: str) -> Score:
    if score is None:
        return unscored(dimension, "score", reason).model_copy(update={"decided_by": "check"})
    return Score(dim_id=dimension.id, dim_name=dimension.name, score=score, score_rationale=reason, decided_by="check")
