"""Have a chain's model write again, and put its reply where the first one ended up. No other step runs again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.language_models import BaseLLM
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig

from sayso._procedure import Call, Procedure
from sayso.errors import SaysoError
from sayso.review._adapter import Loop, TurnState
from sayso_langchain._chain_io import ChainAnswer, replace_text, value_text
from sayso_langchain._convert import text_of, with_text, without_thinking
from sayso_langchain._inspect_chain import ChainModel, repair_settings
from sayso_langchain._recorder import ModelCall, Recorder


@dataclass(frozen=True)
class Rewriter:
    """The models of one run of a chain. `settings` are the run's keyword arguments, if the chain is only a model."""

    loop: Loop
    models: Sequence[ChainModel]
    config: RunnableConfig
    settings: Mapping[str, Any]

    def models_of(self, call: ModelCall | None) -> Sequence[ChainModel]:
        return [model for model in self.models if call and model.described_by(call.serialized)] or self.models

    def ask(self, model: ChainModel, prompt: list[BaseMessage]) -> Procedure[Any]:
        settings = {**self.settings, **repair_settings(self.loop, model.runnable, self.settings)}
        config, twins = Recorder().attached(self.config, mute=True), (model.runnable.invoke, model.runnable.ainvoke)
        return (yield Call(*(partial(call, prompt, config, **settings) for call in twins)))

    def rewrite(
        self, answer: ChainAnswer, call: ModelCall, added: list[BaseMessage], turn: TurnState
    ) -> Procedure[Any]:
        """Repair an answer that parsers or later steps made from a reply. Returns the new answer or whole output."""
        model, old = self._model_behind(answer, call)
        reply = yield from self.ask(model, [*call.prompt, *added])
        # Its thinking is bound to the exchange that led to it, which no later request will have.
        new = model.parse(without_thinking(reply) if isinstance(reply, BaseMessage) else reply)
        check_restated(new)
        call.replies.append(reply if isinstance(reply, BaseMessage) else AIMessage(reply))
        if turn.shown:
            return answer.replaced(with_answer_text(answer.value, turn.continued(value_text(new))))
        if _same(old, answer.output) and not isinstance(old, str):
            return new
        if _same(old, answer.value):
            return answer.replaced(new)
        return answer.replaced(replace_text(answer.value, value_text(old).strip(), value_text(new).strip()))

    def _model_behind(self, answer: ChainAnswer, call: ModelCall) -> tuple[ChainModel, Any]:
        """The model whose parsed reply is the answer, or can be found in it, and that parsed reply."""
        for model in reversed(self.models_of(call)):
            try:
                old = model.parse(text_of(call.replies[-1]) if isinstance(model.bare, BaseLLM) else call.reply)
            except Exception:
                continue
            text = value_text(old).strip()
            in_text = text and value_text(replace_text(answer.value, text, "")) != answer.text
            if in_text or _same(old, answer.output) or _same(old, answer.value):
                return model, old
        raise SaysoError("steps after the model changed its text, and only parsers are safe to run again.")


def check_restated(reply: Any) -> None:
    if getattr(reply, "tool_calls", None):
        raise SaysoError("the model asked for a tool instead of restating, and the call was dropped.")
    if not value_text(reply).strip():
        raise SaysoError("the model gave no text.")


def with_answer_text(value: Any, text: str) -> Any:
    if not isinstance(value, BaseMessage):
        return text
    return value if text == text_of(value) else with_text(value, text)


def _same(parsed: object, value: object) -> bool:
    if isinstance(parsed, BaseMessage) and isinstance(value, BaseMessage):
        return text_of(parsed) == text_of(value)
    return bool(parsed == value)
