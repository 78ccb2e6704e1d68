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
from sayso.review._adapter import Loop, Turn
from sayso_langchain._chain_io import Answer, value_text, with_words
from sayso_langchain._content import with_text, without_thinking
from sayso_langchain._convert import text_of
from sayso_langchain._hosted import repair_settings
from sayso_langchain._inspect_chain import Writer
from sayso_langchain._recorder import ModelCall, Recorder


@dataclass(frozen=True)
class Rewriter:
    """The models of one run of a chain.

    Attributes:
        settings: The keyword arguments of the run, if the chain is only a model and so they were the model's.
    """

    loop: Loop
    writers: Sequence[Writer]
    config: RunnableConfig
    settings: Mapping[str, Any]

    def writers_of(self, call: ModelCall | None) -> Sequence[Writer]:
        return [writer for writer in self.writers if call and writer.described_by(call.serialized)] or self.writers

    def ask(self, writer: Writer, prompt: list[BaseMessage]) -> Procedure[Any]:
        """The model's raw reply."""
        settings = {**self.settings, **repair_settings(self.loop, writer.model, self.settings)}
        model, config = writer.model, Recorder().attached(self.config, mute=True)
        return (yield Call(*(partial(call, prompt, config, **settings) for call in (model.invoke, model.ainvoke))))

    def rewrite(self, answer: Answer, call: ModelCall, added: list[BaseMessage], turn: Turn) -> Procedure[Any]:
        """Repair an answer that parsers or later steps made from a reply. Returns the new answer or whole output."""
        writer, old = self._fitting_writer(answer, call)
        reply = yield from self.ask(writer, [*call.prompt, *added])
        # Its thinking is bound to the exchange that led to it, which no later request will have.
        new = writer.parse(without_thinking(reply) if isinstance(reply, BaseMessage) else reply)
        check_restated(new)
        call.replies.append(reply if isinstance(reply, BaseMessage) else AIMessage(reply))
        if turn.shown:
            return answer.replaced(saying(answer.value, turn.continued(value_text(new))))
        if _same(old, answer.output) and not isinstance(old, str):
            return new
        if _same(old, answer.value):
            return answer.replaced(new)
        return answer.replaced(with_words(answer.value, value_text(old).strip(), value_text(new).strip()))

    def _fitting_writer(self, answer: Answer, call: ModelCall) -> tuple[Writer, Any]:
        """The writer whose parsed reply is the answer, or can be found in it, and that parsed reply."""
        for writer in reversed(self.writers_of(call)):
            try:
                old = writer.parse(text_of(call.replies[-1]) if isinstance(writer.bare, BaseLLM) else call.reply)
            except Exception:
                continue
            text = value_text(old).strip()
            in_text = text and value_text(with_words(answer.value, text, "")) != answer.text
            if in_text or _same(old, answer.output) or _same(old, answer.value):
                return writer, old
        raise SaysoError("steps after the model changed its text, and only parsers are safe to run again.")


def check_restated(reply: Any) -> None:
    if getattr(reply, "tool_calls", None):
        raise SaysoError("the model asked for a tool instead of restating, and the call was dropped.")
    if not value_text(reply).strip():
        raise SaysoError("the model gave no text.")


def saying(value: Any, text: str) -> Any:
    """A text or a message, with these words."""
    if not isinstance(value, BaseMessage):
        return text
    return value if text == text_of(value) else with_text(value, text)


def _same(parsed: object, value: object) -> bool:
    if isinstance(parsed, BaseMessage) and isinstance(value, BaseMessage):
        return text_of(parsed) == text_of(value)
    return bool(parsed == value)
