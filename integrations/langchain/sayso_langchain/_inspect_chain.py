"""Look inside a runnable for its prompts, the models that a repair can call again, and their hosted tools."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.output_parsers import BaseLLMOutputParser, BaseOutputParser
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableSequence
from langchain_core.tools import BaseTool

from sayso.review._adapter import Loop
from sayso_langchain._internals import PARTS, STAND_INS, WRAPPED, default_model, describes, is_graph, provider_of

AnyRunnable = Runnable[Any, Any]


@dataclass(frozen=True)
class ChainModel:
    """A model as the chain uses it, bindings included, and the parsers that directly follow it."""

    runnable: AnyRunnable
    parsers: Sequence[AnyRunnable] = ()

    @property
    def bare(self) -> BaseLanguageModel[Any] | None:
        return unwrap_model(self.runnable)

    def described_by(self, serialized: object) -> bool:
        """Whether this is the model that reported a call with that description."""
        return any(describes(serialized, part) for part in layers(self.runnable))

    def parse(self, reply: Any) -> Any:
        """Only parsers are run again. Any other step might be an action."""
        for parser in self.parsers:
            reply = parser.invoke(reply, {"callbacks": []})
        return reply


def unwrap_model(runnable: object) -> BaseLanguageModel[Any] | None:
    """The model inside bindings, retries, fallbacks and configurable fields."""
    if isinstance(runnable, BaseLanguageModel):
        return runnable
    fields = vars(runnable)
    inner = next(_parts(fields, WRAPPED), None) or default_model(runnable)
    # A fallback that is a whole chain might act, so a repair must not be able to reach it.
    if inner is None or "branches" in fields or any(unwrap_model(part) is None for part in _parts(fields, STAND_INS)):
        return None
    return unwrap_model(inner)


def ends_in_chat_model(runnable: AnyRunnable) -> bool:
    """Whether its output is a model's reply as it came."""
    last = runnable.last if isinstance(runnable, RunnableSequence) else runnable
    return isinstance(unwrap_model(last), BaseChatModel)


def ends_in_graph(runnable: AnyRunnable) -> bool:
    """Whether its stream is a graph's, whose chunks are events and not pieces of the output."""
    if isinstance(runnable, RunnableSequence):
        return ends_in_graph(runnable.last)
    return is_graph(runnable) or any(map(ends_in_graph, _parts(vars(runnable), WRAPPED)))


def walk(runnable: AnyRunnable, seen: set[int] | None = None) -> Iterator[AnyRunnable]:
    """A runnable and all that can be seen inside it, in order."""
    seen = set() if seen is None else seen
    if id(runnable) in seen:
        return
    seen.add(id(runnable))
    yield runnable
    if unwrap_model(runnable) is None and not isinstance(runnable, BaseTool | BaseRetriever):
        for name in PARTS:
            for part in _runnables(getattr(runnable, name, None)):
                yield from walk(part, seen)


def find_models(chain: AnyRunnable) -> list[ChainModel]:
    """Every model in a chain. One that is used in several places is listed for each."""
    parts = list(walk(chain))
    models = [
        ChainModel(step, list(takewhile(_is_parser, sequence.steps[index + 1 :])))
        for sequence in parts
        if isinstance(sequence, RunnableSequence)
        for index, step in enumerate(sequence.steps)
        if unwrap_model(step) is not None
    ]
    placed = {id(model.runnable) for model in models}
    return [*(ChainModel(part) for part in parts if id(part) not in placed and unwrap_model(part) is not None), *models]


def layers(model: AnyRunnable) -> Iterator[AnyRunnable]:
    """A model's bindings and stand-ins, and the model itself."""
    yield model
    for part in (*_parts(vars(model), (*WRAPPED, *STAND_INS)), *_runnables(default_model(model))):
        yield from layers(part)


def _parts(fields: Mapping[str, Any], names: Sequence[str]) -> Iterator[AnyRunnable]:
    return _runnables([fields.get(name) for name in names])


def _is_parser(step: object) -> bool:
    return isinstance(step, BaseOutputParser | BaseLLMOutputParser)


def _runnables(value: object) -> Iterator[AnyRunnable]:
    if isinstance(value, Runnable):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _runnables(item)


def repair_settings(loop: Loop, model: Any, settings: Mapping[str, Any], *, forced: bool = False) -> dict[str, Any]:
    """What a repair adds to a request's settings. Raises `SaysoError` if a hosted tool could not be held back.

    Args:
        forced: The host makes the model call a tool, whatever the settings say.
    """
    fields = [vars(layer) for layer in layers(model)]
    given = [settings, *fields, *(one.get(key) or {} for one in fields for key in ("kwargs", "model_kwargs"))]
    return loop.repair_settings(given, None if forced else provider_of(unwrap_model(model)))
