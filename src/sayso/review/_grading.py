"""Score a draft against a rubric, for the rubric stage and for each framework's evaluator."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from sayso._procedure import Call, Procedure
from sayso.errors import InputError
from sayso.review._judge_input import evidence_texts
from sayso.review._results import Draft

if TYPE_CHECKING:
    from sayso.models import ModelLike
    from sayso.rubric import Assessment, RubricLike


def grading_options(model: ModelLike, rubric: RubricLike | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """An evaluator's arguments for `grade`, resolved now so that a bad one fails at construction."""
    from sayso.models import resolve_model
    from sayso.rubric import load_rubric

    if rubric is None and not {"artifact_class", "intent"} & set(options):
        raise InputError("RubricEvaluator needs a rubric, or an intent and a context to write one from.")
    return {**options, "model": resolve_model(model), "rubric": None if rubric is None else load_rubric(rubric)}


def grade(draft: Draft, options: Mapping[str, Any], reference: str = "") -> Procedure[Assessment]:
    """Assess a draft. Its own question, reference and evidence, where it has them, replace those in the options."""
    from sayso.rubric import assess, assess_async

    found = {"question": draft.question, "reference": reference, "sources": evidence_texts(draft)}
    given: dict[str, Any] = {**options, **{key: value for key, value in found.items() if value}}
    result: Assessment = yield Call(partial(assess, draft.text, **given), partial(assess_async, draft.text, **given))
    return result
