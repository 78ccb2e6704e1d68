"""Have the model write a rubric from the caller's intent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from sayso.blind import compose_intent
from sayso.models import BadReplyError
from sayso.models._calls import ModelProcedure
from sayso.rubric._definition.parsing import first_fault
from sayso.rubric._definition.rubric import Rubric, plain_key
from sayso.rubric._errors import AssessmentError
from sayso.rubric._judging.judge import MAX_HALVINGS, Judge, Question
from sayso.rubric._judging.prompts import Brief, synthesis_prompt, synthesis_schema
from sayso.rubric._judging.replies import pick
from sayso.rubric._options import AssessSettings
from sayso.rubric._texts.documents import size
from sayso.rubric._texts.units import TAG_BYTES, Unit, pack

_MAX_DIMENSIONS = 12


def synthesise(
    judge: Judge, settings: AssessSettings, background: Sequence[Unit]
) -> ModelProcedure[tuple[Rubric, list[str]]]:
    """A new rubric, and a note if its writer saw only the start of the question and context."""
    purpose = compose_intent(settings.intent, intent_debias=settings.intent_debias, scope_class=settings.scope_class)
    brief = Brief(purpose, settings.target_type or "document", settings.mask)

    def read(reply: Mapping[str, Any], _: Sequence[str]) -> dict[str, Rubric]:
        rubric = {"rubric_intent": settings.intent, "target_type": brief.target_type, "rubric_source": "synthesized"}
        try:
            return {"rubric": Rubric.model_validate({**rubric, "dimensions": _dimensions(reply, brief)})}
        except ValidationError as error:
            raise BadReplyError(first_fault(error)) from None

    def question_about(shown: Sequence[Unit]) -> Question[Rubric]:
        return Question(["rubric"], lambda _: (synthesis_prompt(brief, shown), synthesis_schema()), read)

    for _attempt in range(1 + MAX_HALVINGS):
        # Each prompt that the model refuses for its length halves the judge's room.
        room = settings.context_window_bytes
        if judge.room is not None:
            room = min(room, judge.room - size(synthesis_prompt(brief, [])) - TAG_BYTES)
        parts = pack(background, room) or [[]]
        question = question_about(parts[0])
        yield from judge.ask("rubric", [question])
        if not question.too_long or len(parts[0]) < 2:
            break
    if question.faults:
        raise AssessmentError(
            "rubric",
            f"the model wrote no usable rubric: {question.faults['rubric']} Try a larger model, or give a rubric.",
        )
    note = "The rubric was written from the start of the context only."
    return question.answers["rubric"], [note] * (len(parts) > 1)


def _dimensions(reply: Mapping[str, Any], brief: Brief) -> list[dict[str, Any]]:
    """The fields that a model may set, so never a check. A dimension that it repeats is kept once."""
    inner = pick(reply, "rubric")
    listed = pick(inner if isinstance(inner, Mapping) else reply, "dimensions", "criteria", "rubric")
    if not isinstance(listed, list) or not all(isinstance(entry, Mapping) for entry in listed):
        raise BadReplyError("the reply has no list of dimensions.")
    if len(listed) > _MAX_DIMENSIONS:
        raise BadReplyError(f"the reply has more than {_MAX_DIMENSIONS} dimensions.")
    kept: dict[str, dict[str, Any]] = {}
    for entry in listed:
        fields = {key: pick(entry, key) for key in ("id", "name", "description", "evidence_instructions", "weight")}
        fields["behaviour"] = pick(entry, "behaviour", "behavior")
        for key in ("name", "description", "evidence_instructions"):
            fields[key] = brief.unmask(fields[key]) if isinstance(fields[key], str) else fields[key]
        kept.setdefault(plain_key(fields["id"] or fields["name"]), fields)
    return list(kept.values())
