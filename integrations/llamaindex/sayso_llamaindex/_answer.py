"""Review and repair one answer of a query or chat engine, whole or as it streams."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Sequence
from contextlib import aclosing, closing
from dataclasses import replace
from typing import Any, cast

from llama_index.core.llms import LLM
from pydantic import BaseModel

from sayso._host_run import lasting_run, within
from sayso._procedure import Procedure, arun, run
from sayso._structured import structured_text
from sayso.errors import InputError, SaysoError
from sayso.gate import GateStream
from sayso.messages import Message, Source
from sayso.models import ModelLike, resolve_model
from sayso.models._replies import read_json
from sayso.review._adapter import KEY, Decision, Draft, Loop, Options, RepairLoop, TextRelay, TurnState, rewrite
from sayso_llamaindex._hosted import for_repair
from sayso_llamaindex._inspect_engine import check_place, find_model, is_structured

_AS_JSON = "The draft is a JSON object. Reply with one that has the same fields."


class EngineGuard:
    """A wrapper's options, checked against the engine that it wraps."""

    def __init__(
        self, origin: str, engine: object, guidance_key: str | None, repair_model: ModelLike | None, options: Options
    ) -> None:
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
        self.loop, self.guidance_key, self.model = loop, guidance_key, model


class EngineAnswer(RepairLoop):
    """One answer, from the engine's draft to what is delivered.

    Args:
        metadata: Where the verdict is put.
        keep: Given the text that the user gets, before any error is raised.
    """

    def __init__(
        self,
        guard: EngineGuard,
        turn: TurnState,
        messages: Sequence[Message],
        sources: Sequence[Source],
        metadata: dict[str, Any],
        keep: Callable[[str], Procedure[None]] | None = None,
    ) -> None:
        self._loop, self._turn, self._metadata, self._keep = guard.loop, turn, metadata, keep
        self._draft = Draft("", turn.question, messages, sources or None, author=guard.model)
        self._run = lasting_run()

    def whole(self, value: Any) -> Procedure[Any]:
        """What to deliver in place of a text or a structured value."""
        decision = yield from self._review(value)
        final = self._value if decision.delivers_draft else decision.withhold(self._value)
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
        relay, slow = self._relay(), self._loop.stream_is_slow(self._draft)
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
        decision = yield from self._review(relay.text, relay.gate)
        rest = relay.rest(decision.text)
        yield from self._finish(decision, relay.released + rest)
        return rest

    def _review(self, value: Any, checked: GateStream | None = None) -> Procedure[Decision]:
        self._value, self._checked = value, checked
        self._draft = replace(self._draft, text=structured_text(value))
        # An engine's answer has no tool calls, so there is always a decision.
        return cast("Procedure[Decision]", self._settle(has_reply=True))

    def _judge(self, *, can_repair: bool) -> Procedure[Decision]:
        checked, self._checked = self._checked, None
        return self._loop.judge(self._turn, self._draft, can_repair=can_repair, checked=checked)

    def _ask(self) -> Procedure[None]:
        """Call the model alone, on the evidence that the engine already retrieved."""
        old, turn, author = self._value, self._turn, self._draft.author
        structured = isinstance(old, BaseModel)
        draft = replace(self._draft, text=old.model_dump_json(by_alias=True) if structured else turn.draft)
        feedback = "\n\n".join(filter(None, [turn.instruction, turn.preamble, _AS_JSON if structured else ""]))
        model = resolve_model(for_repair(author, self._loop) if isinstance(author, LLM) else cast(ModelLike, author))
        if not (text := (yield from rewrite(draft, feedback, model))):
            raise SaysoError("the model gave no text.")
        self._value = type(old).model_validate(read_json(text)) if structured else text
        self._draft = replace(draft, text=turn.continued(structured_text(self._value)))

    def _finish(self, decision: Decision, delivered: str) -> Procedure[None]:
        self._metadata[KEY] = decision.report
        if self._keep is not None:
            yield from self._keep(delivered)
        yield from self._loop.finish(self._turn, decision.report, decision.review.answer, lambda: self._draft)


def _generator(tokens: Iterable[str]) -> Generator[str, None, None]:
    """Any iterable as a generator, whose `close` reaches the model's stream."""
    yield from tokens
