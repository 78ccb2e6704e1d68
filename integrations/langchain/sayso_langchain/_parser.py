"""The gate as an output parser."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Literal

from langchain_core.messages import BaseMessage
from langchain_core.output_parsers import BaseTransformOutputParser
from langchain_core.outputs import ChatGeneration, Generation
from pydantic import ConfigDict, PrivateAttr

from sayso._procedure import Procedure, arun, run
from sayso.gate import Gate
from sayso.review._adapter import NOTICE, Decision, Draft, Loop, Options, Report, TurnState
from sayso_langchain._chain_io import value_text
from sayso_langchain._chain_run import verdict_event
from sayso_langchain._internals import current_config
from sayso_langchain._relay import ChunkRelay


class GateOutputParser(BaseTransformOutputParser[str]):
    """Takes the place of `StrOutputParser`, and judges the text by its wording alone.

    A parser sees no tool results or documents, so even a true "the tests pass" is a finding. `guard` sees them.
    The verdict is also sent as a custom event named `sayso`.

    Args:
        on_risk: `"annotate"` passes a text at risk on, `"block"` gives the notice, and `"raise"` raises `RiskError`.
        notice: The text given in place of a blocked one.
        on_verdict: Called with each verdict as plain JSON.
        gate: A configured `Gate`.

    Example:
        chain = model | GateOutputParser(on_risk="block", notice="Not verified.")
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    on_risk: Literal["annotate", "block", "raise"] = "annotate"
    notice: str = NOTICE
    on_verdict: Callable[[Report], object] | None = None
    gate: Gate | None = None
    _loop: Loop = PrivateAttr()

    def __init__(
        self,
        *,
        on_risk: Literal["annotate", "block", "raise"] = "annotate",
        notice: str = NOTICE,
        on_verdict: Callable[[Report], object] | None = None,
        gate: Gate | None = None,
        **fields: Any,
    ) -> None:
        fields.update(on_risk=on_risk, notice=notice, on_verdict=on_verdict, gate=gate)
        options: Options = {key: value for key, value in fields.items() if key != "name"}  # type: ignore[assignment]
        # Built first, so that a bad option raises sayso's error and not pydantic's.
        loop = Loop("langchain.parser", options, has_author=False, can_repair=False)
        super().__init__(**fields)
        self._loop = loop

    @property
    def _type(self) -> str:
        return "sayso_gate"

    def parse(self, text: str) -> str:
        return run(self._conclude(text))[1]

    async def aparse(self, text: str) -> str:
        return (await arun(self._conclude(text)))[1]

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> str:
        return self.parse(_generation_text(result[0]))

    async def aparse_result(self, result: list[Generation], *, partial: bool = False) -> str:
        return await self.aparse(_generation_text(result[0]))

    # The base class would judge each token by itself, and so pass in a stream what it blocks in `invoke`.
    def _transform(self, input: Iterator[str | BaseMessage]) -> Iterator[str]:
        relay = self._relay()
        for chunk in input:
            yield from relay.feed(value_text(chunk))
        yield from relay.close(*run(self._conclude(relay.output)))

    async def _atransform(self, input: AsyncIterator[str | BaseMessage]) -> AsyncIterator[str]:
        relay = self._relay()
        async for chunk in input:
            for ready in relay.feed(value_text(chunk)):
                yield ready
        for ready in relay.close(*await arun(self._conclude(relay.output))):
            yield ready

    def _relay(self) -> ChunkRelay:
        return ChunkRelay(self._loop, lambda: self._loop.stream(TurnState(), Draft("")))

    def _conclude(self, text: str) -> Procedure[tuple[Decision, str]]:
        turn = TurnState()
        decision = yield from self._loop.judge(turn, Draft(text))
        event = verdict_event(decision.report, current_config())
        yield from self._loop.finish(turn, decision.report, text, announce=event)
        return decision, decision.text


def _generation_text(generation: Generation) -> str:
    return value_text(generation.message) if isinstance(generation, ChatGeneration) else generation.text
