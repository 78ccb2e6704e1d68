"""Review and repair one answer of a query or chat engine, whole or as it streams."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from typing import Any

from llama_index.core.llms import LLM
from pydantic import BaseModel

from sayso._host_run import lasting_run, within
from sayso._procedure import Procedure, arun, run
from sayso.errors import InputError, SaysoError
from sayso.gate import GateStream
from sayso.messages import Message, Source
from sayso.models import resolve_model
from sayso.models._calls import ask
from sayso.models._replies import read_json
from sayso.review import Draft
from sayso.review import _critic as critic
from sayso.review._loop import Decision, Loop, raise_risk
from sayso.review._options import KEY, Options
from sayso.review._relay import TextRelay
from sayso.review._reviewer import is_large
from sayso.review._structured import structured_text, withhold
from sayso.review._turn import Turn
from sayso_llamaindex._hosted import for_repair
from sayso_llamaindex._inspect_engine import check_place, find_model, is_structured

_AS_JSON = "The draft is a JSON object. Reply with one that has the same fields."


@dataclass(frozen=True)
class EngineGuard:
    """A wrapper's options, checked against the engine that it wraps."""

    loop: Loop
    guidance_key: str | None
    model: object

    @classmethod
    def of(
        cls, origin: str, engine: object, guidance_key: str | None, repair_model: object, options: Options
    ) -> EngineGuard:
        model = find_model(engine) if repair_model is None else repair_model
        if model is not None and not isinstance(model, LLM):
            model = resolve_model(model)
        if options.get("stream") == "sentences" and is_structured(engine):
            options = {**options, "stream": None}
        loop = Loop(origin, options, has_author=model is not None)
        if loop.on_risk == "repair" and model is None:
            raise InputError(
                f'on_risk="repair" calls the model again, and none can be seen in {type(engine).__name__}. '
                "Pass repair_model=."
            )
        if loop.guides or guidance_key is not None:
            check_place(engine, guidance_key)
        return cls(loop, guidance_key, model)


class Answer:
    """One answer, from the engine's draft to what is delivered.

    Args:
        metadata: Where the verdict is put.
        keep: Given the text that the user gets, before any error is raised.
    """

    def __init__(
        self,
        guard: EngineGuard,
        turn: Turn,
        messages: Sequence[Message],
        sources: Sequence[Source],
        metadata: dict[str, Any],
        keep: Callable[[str], Procedure[None]] | None = None,
    ) -> None:
        self._loop, self._turn, self._metadata, self._keep = guard.loop, turn, metadata, keep
        self._draft = Draft("", turn.question, messages, sources or None, author=guard.model)
        self._value: Any = None
        self._run = lasting_run()

    def whole(self, value: Any) -> Procedure[Any]:
        """What to deliver in place of a text or a structured value."""
        decision = yield from self._settle(value)
        final = self._value if decision.delivers_draft else withhold(self._value, decision.review, self._loop.notice)
        yield from self._finish(decision, structured_text(final))
        return final

    def stream(self, tokens: Iterable[str]) -> Generator[str, None, None]:
        relay = self._relay()
        with closing(_generator(tokens)) as source:
            yield from filter(None, map(relay.feed, source))
        with within(self._run):
            rest = run(self._end(relay))
        if rest:
            yield rest

    async def astream(self, tokens: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
        relay, slow = self._relay(), self._loop.streams_sentences and is_large(self._draft)
        async with aclosing(tokens):
            async for token in tokens:
                if cleared := (await asyncio.to_thread(relay.feed, token) if slow else relay.feed(token)):
                    yield cleared
        with within(self._run):
            rest = await arun(self._end(relay))
        if rest:
            yield rest

    def _relay(self) -> TextRelay:
        return TextRelay(self._loop, lambda: self._loop.stream(self._turn, self._draft))

    def _end(self, relay: TextRelay) -> Procedure[str]:
        self._turn.shown = relay.released
        decision = yield from self._settle(relay.text, relay.gate)
        rest = relay.rest(decision)
        yield from self._finish(decision, relay.released + rest)
        return rest

    def _settle(self, value: Any, streamed: GateStream | None = None) -> Procedure[Decision]:
        self._value = value
        draft = replace(self._draft, text=structured_text(value))
        return self._loop.settle(self._turn, draft, self._rewrite, streamed)

    def _rewrite(self) -> Procedure[Draft]:
        """Call the model alone, on the evidence that the engine already retrieved."""
        old, turn = self._value, self._turn
        structured = isinstance(old, BaseModel)
        draft = replace(self._draft, text=old.model_dump_json(by_alias=True) if structured else turn.draft)
        feedback = "\n\n".join(filter(None, [turn.instruction, turn.preamble, _AS_JSON if structured else ""]))
        model = resolve_model(for_repair(draft.author, self._loop) if isinstance(draft.author, LLM) else draft.author)
        text = yield from ask(critic.rewrite(draft, feedback, model), model)
        if not text:
            raise SaysoError("the model gave no text.")
        self._value = type(old).model_validate(read_json(text)) if structured else text
        return replace(draft, text=structured_text(self._value))

    def _finish(self, decision: Decision, delivered: str) -> Procedure[None]:
        self._metadata[KEY] = decision.report
        if self._keep is not None:
            yield from self._keep(delivered)
        yield from self._loop.finish(self._turn, decision.report, decision.review.answer, lambda: self._draft)
        if decision.action == "raise":
            raise_risk(decision.report)


def _generator(tokens: Iterable[str]) -> Generator[str, None, None]:
    """Any iterable as a generator, whose `close` reaches the model's stream."""
    yield from tokens
