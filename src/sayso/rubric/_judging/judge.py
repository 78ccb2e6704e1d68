"""Put questions to the model: sizes, the second try, the cache, progress and the count of what it cost."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from sayso.blind import extract_disclosure, wrap
from sayso.models import (
    BadReplyError,
    Model,
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    PromptTooLongError,
    Reply,
    ReplyCutError,
    Request,
)
from sayso.models._calls import ModelProcedure
from sayso.rubric._errors import JudgeUnavailableError
from sayso.rubric._judging.cache import Cache, CallRecord
from sayso.rubric._judging.prompts import second_try
from sayso.rubric._judging.replies import printable, read_object
from sayso.rubric._options import Progress, ProgressStage
from sayso.rubric._texts.documents import size

T = TypeVar("T")

MAX_HALVINGS = 4
"""How often a prompt that the model refuses for its length is halved and sent again."""

_SECOND_TRY_BYTES = 250
_CALLS_PER_WORKER = 4


@dataclass
class Question(Generic[T]):
    """One prompt that asks about several keys, and what has come of each.

    Attributes:
        write: The prompt and schema that ask about some of the keys.
        read: For each key asked, its answer in a reply, or why the reply has none.
        faults: Why each key that is still without an answer has none.
        too_long: Whether the model refused the prompt for its length.
        records: Replies that are not in the cache yet.
    """

    keys: Sequence[str]
    write: Callable[[Sequence[str]], tuple[str, dict[str, Any]]]
    read: Callable[[Mapping[str, Any], Sequence[str]], Mapping[str, T | BadReplyError]]
    answers: dict[str, T] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    too_long: bool = False
    records: list[tuple[Request, CallRecord]] = field(default_factory=list)


class Judge:
    """The model, for one assessment. `records` has every reply that the result rests on, cached ones too."""

    def __init__(
        self, model: Model, variant: str, cache: Cache | None, progress: Callable[[Progress], object] | None
    ) -> None:
        self.model, self.variant = model, variant
        self.calls = self.prompt_bytes = 0
        self.records: list[CallRecord] = []
        self.disclosures: dict[str, None] = {}
        self._cache, self._progress = cache, progress
        self._reached = False
        self._outage: ModelError | None = None
        self._refused: int | None = None
        self._sizes: tuple[int, int | None] | None = None

    @property
    def room(self) -> int | None:
        """The bytes that a prompt may have: what the model says, or half of what it refused. None if unknown."""
        known = [self._measure()[1], self._refused and self._refused // 2]
        return min((room for room in known if room is not None), default=None)

    def ask(self, stage: ProgressStage, questions: Sequence[Question[T]]) -> ModelProcedure[None]:
        """Ask the questions, in waves, so that an interrupted run keeps most of its work in the cache."""
        # After an outage the rest of a stage is not sent. Each new stage tries again, so that earlier work is used.
        self._outage = None
        wave = _CALLS_PER_WORKER * max(1, self.model.concurrency)
        for start in range(0, len(questions), wave):
            self._report(stage, start, len(questions))
            asked = questions[start : start + wave]
            again = yield from self._try(asked, first=True)
            yield from self._try(again, first=False)
        self._report(stage, len(questions), len(questions))

    def _try(self, questions: Sequence[Question[T]], *, first: bool) -> ModelProcedure[list[Question[T]]]:
        """Ask each question once, and return those whose reply was bad."""
        requests = [self._request(question, first) for question in questions]
        stored = [self._cache.get(request) if self._cache else None for request in requests]
        sent = [request for request, record in zip(requests, stored, strict=True) if not record]
        outcomes = iter((yield from self._send(sent)))
        again = []
        for question, request, cached in zip(questions, requests, stored, strict=True):
            outcome = cached or next(outcomes)
            keys = [key for key in question.keys if key not in question.answers]
            if isinstance(outcome, ModelError):
                question.faults = dict.fromkeys(keys, f"the call failed: {printable(str(outcome), 400)}")
                if isinstance(outcome, PromptTooLongError):
                    question.too_long = True
                    self._refused = min(size(request.prompt), self._refused or size(request.prompt))
                continue
            self._count(request)
            self.records.append(outcome)
            if not cached:
                question.records.append((request, outcome))
            self._read(question, keys, outcome)
            if question.faults:
                again.append(question)
            # Replies are cached only once they give an answer, so that a rerun asks the failed questions again.
            if self._cache and len(question.faults) < len(keys):
                while question.records:
                    self._cache.put(*question.records.pop())
        return again

    def _send(self, requests: list[Request]) -> ModelProcedure[list[CallRecord | ModelError]]:
        if self._outage or not requests:
            return [self._outage] * len(requests) if self._outage else []
        outcomes = yield requests
        down = [outcome for outcome in outcomes if isinstance(outcome, ModelUnavailableError)]
        if len(down) == len(outcomes) and not self._reached and not self.records:
            raise JudgeUnavailableError("backend", str(down[0])) from down[0]
        self._reached = True
        silent = [outcome for outcome in outcomes if isinstance(outcome, ModelUnavailableError | ModelTimeoutError)]
        if len(silent) == len(outcomes) > 1:
            self._outage = silent[0]
        results: list[CallRecord | ModelError] = []
        for request, outcome in zip(requests, outcomes, strict=True):
            if isinstance(outcome, Reply):
                tokens = {"input_tokens": outcome.input_tokens, "output_tokens": outcome.output_tokens}
                results.append(CallRecord.model_validate({"time": now(), "text": outcome.text, **tokens}))
            elif isinstance(outcome, ReplyCutError | BadReplyError):
                results.append(CallRecord(time=now(), fault=printable(str(outcome), 400)))
            else:
                self._count(request)
                results.append(outcome)
        return results

    def _read(self, question: Question[T], keys: Sequence[str], record: CallRecord) -> None:
        if self.variant != "null" and (disclosure := extract_disclosure(record.text)):
            self.disclosures[printable(disclosure, 300)] = None
        try:
            if record.fault is not None:
                raise BadReplyError(record.fault)
            found = question.read(read_object(record.text), keys)
        except BadReplyError as error:
            found = dict.fromkeys(keys, error)
        question.faults = {}
        for key in keys:
            answer = found.get(key, BadReplyError("the reply leaves out the dimension."))
            if isinstance(answer, BadReplyError):
                question.faults[key] = str(answer)
            else:
                question.answers[key] = answer

    def _request(self, question: Question[T], first: bool) -> Request:
        prompt, schema = question.write(question.keys if first else list(question.faults))
        if not first:
            prompt += second_try(next(iter(question.faults.values())))
        tokens = self._measure()[0]
        return Request(wrap(prompt, self.variant), schema=schema, max_tokens=tokens if first else 2 * tokens)

    def _measure(self) -> tuple[int, int | None]:
        """The tokens for a reply, and the room for a prompt that must still fit when they are doubled."""
        if self._sizes is None:
            for tokens in (2048, 1024, 512, 256):
                try:
                    budget = self.model.prompt_budget(2 * tokens)
                except ModelError as error:
                    raise JudgeUnavailableError("backend", str(error)) from error
                if budget is None or budget >= 5 * tokens:
                    break
            spare = _SECOND_TRY_BYTES + size(wrap("", self.variant))
            self._sizes = tokens, None if budget is None else budget - spare
        return self._sizes

    def _count(self, request: Request) -> None:
        self.calls += 1
        self.prompt_bytes += size(request.prompt)

    def _report(self, stage: ProgressStage, done: int, total: int) -> None:
        if self._progress and total:
            self._progress(Progress(stage, done, total))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
