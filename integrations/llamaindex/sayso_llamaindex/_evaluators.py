"""The rubric and the gate as LlamaIndex evaluators."""

from __future__ import annotations

import asyncio
import threading
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, Unpack

from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.base.response.schema import AsyncStreamingResponse, PydanticResponse, StreamingResponse
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.evaluation import BaseEvaluator, EvaluationResult
from llama_index.core.llms import ChatMessage
from pydantic import BaseModel, Field

from sayso._options import check_type, show_keywords
from sayso._procedure import Call, Procedure, arun, run
from sayso._structured import labelled_text, structured_text
from sayso._terminal import describe
from sayso._tools import as_tools
from sayso.errors import InputError
from sayso.evaluation._fields import reference_text
from sayso.gate import Gate
from sayso.messages import Message, Source, as_messages, as_sources
from sayso.models import ModelLike
from sayso.review._adapter import Draft, Loop, Options, grade, grading_options, logger
from sayso.rubric import FeedbackPolicy, RubricLike
from sayso.rubric._options import AssessSettings, EvaluatorOptions
from sayso_llamaindex._convert import nodes_behind, result_messages, to_sayso, to_sources


class CitedResult(EvaluationResult):
    """An `EvaluationResult` that keeps what the base class would discard.

    Attributes:
        citations: The quotes behind a rubric's scores, or the evidence that decided each of the gate's claims.
        coverage: How much of the answer a rubric's judge inspected.
        sayso: The whole assessment or verdict, as plain JSON.
    """

    citations: list[dict[str, Any]] = Field(default_factory=list)
    coverage: dict[str, Any] | None = None
    sayso: dict[str, Any] | None = None


class _Evaluator(BaseEvaluator):
    """It never raises: `BatchEvalRunner` would wait, try twice more, and then lose every other result."""

    _as_text = staticmethod(structured_text)

    def evaluate(
        self, query: str | None = None, response: Any = None, contexts: Sequence[str] | None = None, **kwargs: Any
    ) -> CitedResult:
        return run(self._evaluate(query, response, contexts, kwargs))

    async def aevaluate(
        self, query: str | None = None, response: Any = None, contexts: Sequence[str] | None = None, **kwargs: Any
    ) -> CitedResult:
        return await arun(self._evaluate(query, response, contexts, kwargs))

    def evaluate_response(self, query: str | None = None, response: Any = None, **kwargs: Any) -> CitedResult:
        return self.evaluate(query, response, **kwargs)

    async def aevaluate_response(self, query: str | None = None, response: Any = None, **kwargs: Any) -> CitedResult:
        return await self.aevaluate(query, response, **kwargs)

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts_dict: dict[str, Any]) -> None:
        pass

    @abstractmethod
    def _measure(self, draft: Draft, reference: str) -> Procedure[dict[str, Any]]:
        """The fields of the result."""

    def _evaluate(self, query: Any, response: Any, contexts: Any, options: dict[str, Any]) -> Procedure[CitedResult]:
        given: dict[str, Any] = {"query": None if query is None else str(query)}
        try:
            given["response"] = text = self._as_text((yield from _read(response)))
            sources = _sources(response) if contexts is None else as_sources(contexts)
            given["contexts"] = None if sources is None else [source.text for source in sources]
            history = _messages(response, options.get("messages"))
            if given["query"] and (history is not None or sources is not None):
                history = [Message("user", given["query"]), *(history or ())]
            tools = as_tools(options.get("tools") or ())
            draft = Draft(text, given["query"] or "", history, sources, tools=tools)
            fields = yield from self._measure(draft, reference_text(options.get("reference")))
        except Exception as error:
            logger.warning("An evaluation failed: %s", describe(error))
            fields = {"invalid_result": True, "invalid_reason": describe(error)}
        return CitedResult(**given, **fields)


class RubricEvaluator(_Evaluator):
    """Scores an answer from 0 to 10 on cited evidence. A judge that fails gives an invalid result with no score.

    A call may give an answer that is known to be right as `reference=`.

    Args:
        model: The judge: any LlamaIndex LLM, or whatever else `sayso.assess` takes.
        rubric: A bundled name, a dict, a file or an earlier result.
        minimum_score: `passing` is whether every dimension reaches this on evidence. Without it, `passing` is None.
        **options: Passed to `sayso.assess`, which describes them.

    Example:
        evaluator = RubricEvaluator(model=judge, rubric="rag-answer", minimum_score=7)
        result = evaluator.evaluate("What is the toll?", "It is $9.", contexts=["The toll is $9."])
    """

    _as_text = staticmethod(labelled_text)

    @show_keywords(EvaluatorOptions, vars(AssessSettings))
    def __init__(
        self,
        *,
        model: ModelLike,
        rubric: RubricLike | None = None,
        minimum_score: float | None = None,
        **options: Unpack[EvaluatorOptions],
    ) -> None:
        self._options = grading_options(model, rubric, options)
        self._policy = FeedbackPolicy(minimum_score=minimum_score)

    def _measure(self, draft: Draft, reference: str) -> Procedure[dict[str, Any]]:
        result = yield from grade(draft, self._options, reference)
        feedback, detail = result.feedback(self._policy), result.to_dict()
        citations = [
            {"dim_id": dimension["dim_id"], **citation}
            for dimension in detail["evidence_citations"]
            for citation in dimension["citations"]
        ]
        fields = {"feedback": feedback.to_prompt(), "citations": citations, "coverage": detail["coverage"]}
        fields["sayso"] = detail
        # An average of the dimensions that happened to be scored cannot be compared with the other rows.
        if unscored := [score for score in result.per_dim_scores if score.score is None]:
            reason = "; ".join(dict.fromkeys(score.unscored_reason or "not scored" for score in unscored))
            return {**fields, "invalid_result": True, "invalid_reason": reason}
        if self._policy.minimum_score is not None and (feedback.needs_revision or result.coverage.status == "complete"):
            fields["passing"] = not feedback.needs_revision
        return {**fields, "score": result.aggregate}


class GateEvaluator(_Evaluator):
    """Scores 1 for PASS and 0 for RISK. With no contexts and no `messages=`, only wording is read.

    A call may give the agent's tools as `tools=`.

    Args:
        gate: A configured `Gate`.
        verify: Check every sentence too: `local`, or a model. See `sayso.verify`.
        verify_when: `"risk"` runs the verifier only after the gate has objected.
        verify_threshold: The `threshold` of `sayso.verify`.

    Example:
        result = GateEvaluator().evaluate("What is the toll?", "It is $12.", contexts=["The toll is $9."])
    """

    def __init__(
        self,
        *,
        gate: Gate | None = None,
        verify: ModelLike | bool | None = None,
        verify_when: Literal["always", "risk"] = "always",
        verify_threshold: float | None = None,
    ) -> None:
        check_type("gate", gate, Gate | None, "a sayso.Gate")
        if verify is True:
            raise InputError('an evaluator wraps no model, so verify must be "local" or a model.')
        options = Options(gate=gate, verify=verify, verify_when=verify_when, verify_threshold=verify_threshold)
        self._loop = Loop("llamaindex.evaluator", options)

    def _measure(self, draft: Draft, reference: str) -> Procedure[dict[str, Any]]:
        verdict = yield from self._loop.verdict_on(draft)
        detail, passing = verdict.to_dict(), verdict.status == "PASS"
        return {
            "passing": passing,
            "score": float(passing),
            "feedback": "\n".join(f"{claim.text}: {claim.why}" for claim in verdict.findings),
            "citations": [{"claim": one["text"], **one["evidence"]} for one in detail["claims"] if one["evidence"]],
            "sayso": detail,
        }


def _read(response: Any) -> Procedure[object]:
    """The text or data of a response. A stream is read in a way that leaves its text on it, for the next evaluator."""
    if isinstance(response, AsyncStreamingResponse):
        yield Call(partial(str, response), response.get_response)
    elif isinstance(response, StreamingResponse):
        yield Call(partial(_drain, response))
    elif isinstance(response, StreamingAgentChatResponse):
        yield Call(partial(_drain, response), partial(_adrain, response) if response.achat_stream else None)
    if isinstance(response, StreamingResponse | AsyncStreamingResponse | StreamingAgentChatResponse):
        if text := getattr(response, "response_txt", None) or getattr(response, "response", None):
            return str(text)
        raise InputError("the stream is empty, or was read through its generator, which keeps no text.")
    if isinstance(response, AgentOutput) and response.structured_response:
        return {"answer": response.response.content or "", "structured_response": response.structured_response}
    value = getattr(response, "response", response)
    if isinstance(value, ChatMessage):
        return value.content or ""
    if not isinstance(value, str | BaseModel | Mapping):
        raise InputError(f"there is no answer to evaluate: the response is {type(value).__name__}.")
    return value


def _drain(response: StreamingResponse | StreamingAgentChatResponse) -> None:
    # The evaluators of a batch run at once, on the same responses.
    with vars(response).setdefault("_sayso_lock", threading.Lock()):
        if isinstance(response, StreamingResponse):
            response.get_response()
        elif not response.response:
            list(response.response_gen)


async def _adrain(response: StreamingAgentChatResponse) -> None:
    async with vars(response).setdefault("_sayso_async_lock", asyncio.Lock()):
        if not response.response:
            async for _ in response.async_response_gen():
                pass


def _sources(response: Any) -> list[Source] | None:
    """The response's nodes, or those that were read by the query engines behind an agent or a chat engine."""
    if isinstance(response, AgentOutput):
        return to_sources(nodes_behind(result.tool_output for result in _results(response))) or None
    if isinstance(response, PydanticResponse):
        # Any other attribute of it is a field of the answer, or None.
        return to_sources(response.source_nodes)
    nodes = getattr(response, "source_nodes", None)
    return None if nodes is None else to_sources(nodes or nodes_behind(getattr(response, "sources", ())))


def _messages(response: Any, given: Any) -> list[Message] | None:
    """The `messages=` of the call, or else the tool results on an agent's output."""
    if given is not None:
        return to_sayso(given) if all(isinstance(item, ChatMessage) for item in given) else as_messages(given)
    return result_messages(_results(response)) if isinstance(response, AgentOutput) else None


def _results(output: AgentOutput) -> list[ToolCallResult]:
    return [call for call in output.tool_calls if isinstance(call, ToolCallResult)]
