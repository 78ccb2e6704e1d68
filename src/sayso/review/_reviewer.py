"""The review pipeline."""

from __future__ import annotations

import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sayso import _telemetry as telemetry
from sayso._procedure import Call, Procedure, arun, call_function, run
from sayso._tools import ToolsLike, as_tools
from sayso.errors import InputError
from sayso.gate import Gate, GateStream, Verdict
from sayso.gate._gate import with_tools
from sayso.messages import Conversation, Message, MessagesLike, SourcesLike, as_messages, as_sources
from sayso.models._calls import ask
from sayso.review._critic import rewrite
from sayso.review._results import Draft, Review, StageResult, describe
from sayso.review._stages import AnyStage, Check, CriticStage, RubricStage, Stage, judge_for
from sayso.review._verification import Verification, stages_after

if TYPE_CHECKING:
    from sayso._verifier import When

logger = logging.getLogger("sayso")

# Below this much text the gate takes less time than a hop to a worker thread is worth.
_INLINE_CHARS = 20_000


class Reviewer:
    """Gate, then verifier, then rubric, then critic, then your own stages, then a repair that is reviewed again.

    It holds no state between reviews, so threads and tasks can share one.

    Args:
        gate: A configured `Gate`, or False for none.
        verify: `local`, True to use `model`, or a different model. See `sayso.verify`.
        verify_when, verify_threshold: Its `when` and `threshold`.
        rubric: Whatever `sayso.assess` takes as a rubric, or a `Stage` to use in its place.
        minimum_score: A rubric dimension below this asks for a revision. Without it, only missing evidence does.
        critic: True to use `model`, a different model, or a `Stage` to use in its place.
        model: The judge for the rubric and the critic, and the writer for `repair=True`.
        stages: Your own checks: `Stage`s, or plain functions of the `Draft`.
        always: Run the costly stages on every draft, not only after an earlier stage objects.
        repair: True to have `model` rewrite a draft at risk, or a function `(draft, instruction) -> text`.
        max_repairs: The most rewrites for one answer.
        fail_closed: Count a stage that failed as a risk. By default it is reported, and the others decide.
    """

    def __init__(
        self,
        *,
        gate: Gate | bool = True,
        verify: object = False,
        verify_when: When = "always",
        verify_threshold: float | None = None,
        rubric: Any = None,
        minimum_score: float | None = None,
        critic: object = False,
        model: object = None,
        stages: Iterable[Stage | Check] = (),
        always: bool = False,
        repair: bool | Callable[[Draft, str], str | Awaitable[str]] = False,
        max_repairs: int = 1,
        fail_closed: bool = False,
    ) -> None:
        if not isinstance(gate, Gate | bool):
            raise InputError(f"gate must be a sayso.Gate or False, not {type(gate).__name__}.")
        if not isinstance(repair, bool) and not callable(repair):
            raise InputError(f"repair must be True or a function, not {type(repair).__name__}.")
        if minimum_score is not None and (rubric is None or isinstance(rubric, Stage)):
            raise InputError("minimum_score applies to a rubric, and none was given.")
        self._gate = Gate() if gate is True else gate or None
        self._verification = Verification.of(self._gate, verify, verify_when, verify_threshold, model)
        self._stages: list[AnyStage] = []
        if rubric is not None:
            self._stages.append(rubric if isinstance(rubric, Stage) else RubricStage(rubric, model, minimum_score))
        if isinstance(critic, Stage):
            self._stages.append(critic)
        elif critic is not False and critic is not None:
            self._stages.append(CriticStage(model if critic is True else critic))
        self._stages += [
            stage if isinstance(stage, Stage) else Stage(getattr(stage, "__name__", "stage"), stage) for stage in stages
        ]
        # With no gate and no cheap stage, nothing could ever object and so start the costly ones.
        self._always = always or (
            not (self._gate or self._verification) and all(stage.costly for stage in self._stages)
        )
        self._repair = repair if callable(repair) else None
        self._writer = judge_for(model, "repair=True") if repair is True else None
        self._max_repairs = whole_number("max_repairs", max_repairs, least=0)
        self._fail_closed = fail_closed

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
        """The same, without blocking the event loop."""
        return await arun(self._review(_draft(draft, messages, sources, question, tools)))

    @property
    def _clears_sentences(self) -> bool:
        """Whether a sentence can be cleared before the draft is whole. A model that verifies all must see it all."""
        verification = self._verification
        return self._gate is not None and (not verification or verification.is_local or verification.when == "risk")

    @property
    def _stream_decides(self) -> bool:
        """Whether a draft whose sentences were all cleared is sure to pass."""
        return self._clears_sentences and not self._always and all(stage.costly for stage in self._stages)

    @property
    def _gate_decides(self) -> bool:
        """Whether a draft that the gate passes is sure to pass."""
        return self._stream_decides and (not self._verification or self._verification.when == "risk")

    def _review(self, draft: Draft) -> Procedure[Review]:
        started = time.perf_counter()
        review = yield from self._examine(draft)
        while review.repairable and (self._repair or self._writer) and len(review.rejected) < self._max_repairs:
            began = time.perf_counter()
            try:
                draft = replace(draft, text=(yield from self._rewrite(draft, review)))
            except Exception as error:
                review = replace(review, stages=(*review.stages, _failure("repair", error)))
                break
            rejected = (*review.rejected, replace(review, rejected=()))
            review = replace((yield from self._examine(draft, review.summary()["stages"])), rejected=rejected)
            record_repair(rejected[-1].summary(), review, time.perf_counter() - began)
        telemetry.record_verdict("reviewer", review.to_dict(), seconds=time.perf_counter() - started, text=draft.text)
        return review

    def _rewrite(self, draft: Draft, review: Review) -> Procedure[str]:
        if self._repair:
            text = yield call_function(self._repair, replace(draft, earlier=review.stages), review.to_prompt())
        elif self._writer:
            model = self._writer(draft)
            text = yield from ask(rewrite(draft, review.to_prompt(), model), model)
        if not isinstance(text, str) or not text.strip():
            raise InputError("the repair gave no text.")
        return text

    def _examine(
        self,
        draft: Draft,
        recheck: Collection[str] = (),
        streamed: GateStream | Verdict | None = None,
        own: Sequence[Message] = (),
    ) -> Procedure[Review]:
        """Run the stages once.

        Args:
            recheck: The stages that objected to the previous draft, and so see this one too.
            streamed: A gate that has already read this very text against this evidence, or its verdict.
            own: What sayso itself did in this turn, which is evidence for the gate and the verifier alone.
        """
        verdict = Verdict()
        results: tuple[StageResult, ...] = ()
        if self._gate:
            try:
                messages = with_own(draft.messages, own)
                check = partial(with_tools, draft.tools, self._gate.check, draft.text, messages, draft.sources)
                check = partial(_close, streamed) if streamed is not None else check
                verdict = (yield Call(check)) if is_large(draft) else check()
                risk = verdict.status == "RISK"
                results = (StageResult("revise" if risk else "ship", verdict.to_prompt() if risk else "", name="gate"),)
            except Exception as error:
                outcome = "counts as a risk" if self._fail_closed else "goes on unchecked (see fail_closed)"
                logger.exception("The gate stage failed, so the draft %s: %s", outcome, describe(error))
                results = (StageResult("failed", describe(error), name="gate"),)
        if self._verification:
            try:
                seen = replace(draft, messages=with_own(draft.messages, own))
                verdict = yield from self._verification.verify(seen, verdict)
            except Exception as error:
                logger.warning("The verifier stage failed: %s", describe(error))
                verdict = replace(verdict, degraded=(describe(error),))
            results = stages_after(verdict, results)
        review = Review(draft.text, verdict, results, self._fail_closed)
        for stage in self._stages:
            result = StageResult("skipped")
            if not stage.costly or self._always or review.objections or stage.name in recheck:
                try:
                    result = yield from stage._examine(replace(draft, earlier=review.stages))
                except Exception as error:
                    result = _failure(stage.name, error)
            review = replace(review, stages=(*review.stages, replace(result, name=stage.name)))
        return review


def record_repair(rejected: dict[str, Any], review: Review, seconds: float) -> None:
    """Tell telemetry whether a rewrite cleared the objections to the draft before it."""
    telemetry.record("repair", {**rejected, "cleared": review.status == "PASS"}, seconds=seconds)


def whole_number(name: str, value: object, *, least: int) -> int:
    if type(value) is not int or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return value


def _draft(
    text: str, messages: MessagesLike | None, sources: SourcesLike | None, question: str, tools: ToolsLike | None
) -> Draft:
    if not isinstance(text, str):
        raise InputError(f"the draft must be text, not {type(text).__name__}.")
    history = None if messages is None else as_messages(messages)
    question = question or next((turn.content for turn in reversed(history or ()) if turn.role == "user"), "")
    logged = messages.tools if isinstance(messages, Conversation) else ()
    known = (*logged, *as_tools(() if tools is None else tools))
    return Draft(text, question, history, None if sources is None else as_sources(sources), tools=known)


def with_own(messages: Sequence[Message] | None, own: Sequence[Message]) -> Sequence[Message] | None:
    """The messages with sayso's own calls where they happened: after the user spoke, and before the model did."""
    if not own:
        return messages
    given = messages or ()
    at = next((index + 1 for index in reversed(range(len(given))) if given[index].role == "user"), len(given))
    return [*given[:at], *own, *given[at:]]


def is_large(draft: Draft) -> bool:
    """Whether checking it could stall an event loop."""
    messages = sum(len(message.content) for message in draft.messages or ())
    return len(draft.text) + messages + sum(len(source.text) for source in draft.sources or ()) >= _INLINE_CHARS


def _close(streamed: GateStream | Verdict) -> Verdict:
    if isinstance(streamed, Verdict):
        return streamed
    streamed.close()
    return streamed.verdict


def _failure(name: str, error: Exception) -> StageResult:
    logger.warning("The %s stage failed: %s", name, describe(error))
    return StageResult("failed", describe(error), name=name)
