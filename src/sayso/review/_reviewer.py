"""Review and repair an answer outside any framework."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from sayso import _telemetry as telemetry
from sayso._options import check_int, check_type
from sayso._procedure import Procedure, arun, call_function, run
from sayso._tools import ToolsLike, as_tools
from sayso.errors import InputError
from sayso.gate import Gate
from sayso.messages import Conversation, MessagesLike, SourcesLike, as_messages, as_sources
from sayso.review._critic import rewrite
from sayso.review._pipeline import Pipeline, failed_stage, record_repair
from sayso.review._results import Draft, Review
from sayso.review._stages import AnyStage, Check, CriticStage, RubricStage, Stage, judge_for
from sayso.review._verification import Verification

if TYPE_CHECKING:
    from sayso._verifier import When
    from sayso.models import ModelLike
    from sayso.rubric import RubricLike


class Reviewer:
    """Reviews an answer with the gate, the verifier, a rubric, a critic and your own stages, in that order.

    With `repair`, an answer at risk is rewritten and reviewed again.
    A reviewer holds no state between reviews, so threads and tasks can share one.

    Args:
        gate: A configured `Gate`, or False for none.
        verify: Check every sentence too: `"local"`, True to use `model`, or a different model. See `sayso.verify`.
        verify_when: `"risk"` runs the verifier only after the gate has objected.
        verify_threshold: The `threshold` of `sayso.verify`.
        rubric: Whatever `sayso.assess` takes as a rubric, or a `Stage` to use in its place.
        minimum_score: A rubric dimension below this asks for a revision. Without it, only missing evidence does.
        critic: True to use `model`, a different model, or a `Stage` to use in its place.
        model: The judge for the rubric and the critic, and the writer for `repair=True`.
        stages: Your own checks: `Stage`s, or plain functions of the `Draft`.
        always: Run the costly stages on every draft, not only after an earlier stage objects.
        repair: True to have `model` rewrite a draft at risk, or a function `(draft, instruction) -> text`.
        max_repairs: The most rewrites for one answer.
        fail_closed: Count a stage that failed as a risk. By default it is reported, and the others decide.

    Example:
        reviewer = sayso.Reviewer(repair=lambda draft, instruction: "The toll is $9.")
        review = reviewer.review("The toll is $12.", sources=["The toll is $9."])
        print(review.status, review.answer)
    """

    def __init__(
        self,
        *,
        gate: Gate | bool = True,
        verify: ModelLike | bool | None = False,
        verify_when: When = "always",
        verify_threshold: float | None = None,
        rubric: RubricLike | Stage | None = None,
        minimum_score: float | None = None,
        critic: ModelLike | Stage | bool | None = False,
        model: ModelLike | None = None,
        stages: Iterable[Stage | Check] = (),
        always: bool = False,
        repair: bool | Callable[[Draft, str], str | Awaitable[str]] = False,
        max_repairs: int = 1,
        fail_closed: bool = False,
    ) -> None:
        check_type("gate", gate, Gate | bool, "a sayso.Gate or False")
        check_type("repair", repair, bool | Callable, "True or a function")
        if minimum_score is not None and (rubric is None or isinstance(rubric, Stage)):
            raise InputError("minimum_score applies to a rubric, and none was given.")
        used_gate = Gate() if gate is True else gate or None
        verification = None
        if verify is not None and verify is not False:
            verification = Verification(used_gate, model if verify is True else verify, verify_when, verify_threshold)
        elif verify_when != "always" or verify_threshold is not None:
            raise InputError('verify_when and verify_threshold go with verify=, such as verify="local".')
        later: list[AnyStage] = []
        if rubric is not None:
            later.append(rubric if isinstance(rubric, Stage) else RubricStage(rubric, model, minimum_score))
        if isinstance(critic, Stage):
            later.append(critic)
        elif critic is not False and critic is not None:
            later.append(CriticStage(model if critic is True else critic))
        later += [one if isinstance(one, Stage) else Stage(getattr(one, "__name__", "stage"), one) for one in stages]
        # With no gate and no cheap stage, nothing could ever object and so start the costly ones.
        always = always or (not (used_gate or verification) and all(stage.costly for stage in later))
        self._pipeline = Pipeline(used_gate, verification, later, always, fail_closed)
        self._repair = repair if callable(repair) else None
        self._writer = judge_for(model, "repair=True") if repair is True else None
        self._max_repairs = check_int("max_repairs", max_repairs, 0)

    def review(
        self,
        draft: str,
        messages: MessagesLike | None = None,
        sources: SourcesLike | None = None,
        *,
        question: str = "",
        tools: ToolsLike | None = None,
    ) -> Review:
        """Review a draft. `messages`, `sources` and `tools` are the evidence, as for `sayso.check`."""
        return run(self._review(_draft(draft, messages, sources, question, tools)))

    async def review_async(
        self,
        draft: str,
        messages: MessagesLike | None = None,
        sources: SourcesLike | None = None,
        *,
        question: str = "",
        tools: ToolsLike | None = None,
    ) -> Review:
        """Like `review`, without blocking the event loop."""
        return await arun(self._review(_draft(draft, messages, sources, question, tools)))

    def _review(self, draft: Draft) -> Procedure[Review]:
        started = time.perf_counter()
        review = yield from self._pipeline.examine(draft)
        while review.repairable and (self._repair or self._writer) and len(review.rejected) < self._max_repairs:
            began = time.perf_counter()
            try:
                draft = replace(draft, text=(yield from self._rewrite(draft, review)))
            except Exception as error:
                review = replace(review, stages=(*review.stages, failed_stage("repair", error)))
                break
            rejected = (*review.rejected, replace(review, rejected=()))
            review = replace((yield from self._pipeline.examine(draft, review.summary()["stages"])), rejected=rejected)
            record_repair(rejected[-1].summary(), review, time.perf_counter() - began)
        telemetry.record_verdict("reviewer", review.to_dict(), seconds=time.perf_counter() - started, text=draft.text)
        return review

    def _rewrite(self, draft: Draft, review: Review) -> Procedure[str]:
        if self._repair:
            text = yield call_function(self._repair, replace(draft, earlier=review.stages), review.to_prompt())
        elif self._writer:
            model = self._writer(draft)
            text = yield from rewrite(draft, review.to_prompt(), model)
        if not isinstance(text, str) or not text.strip():
            raise InputError("the repair gave no text.")
        return text


def _draft(
    text: str, messages: MessagesLike | None, sources: SourcesLike | None, question: str, tools: ToolsLike | None
) -> Draft:
    check_type("the draft", text, str, "text")
    history = None if messages is None else as_messages(messages)
    question = question or next((turn.content for turn in reversed(history or ()) if turn.role == "user"), "")
    logged = messages.tools if isinstance(messages, Conversation) else ()
    known = (*logged, *as_tools(() if tools is None else tools))
    return Draft(text, question, history, None if sources is None else as_sources(sources), tools=known)
