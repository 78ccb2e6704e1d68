"""Watch one run from outside, and keep its evidence: prompts, tool results and documents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager, CallbackManager
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig

from sayso.messages import Message, Source, ToolCall, parse_arguments, result_text
from sayso_langchain._convert import text_of, to_neutral, to_source

# LangGraph keeps runs with this tag out of `stream_mode="messages"`.
NOSTREAM = "nostream"
# Marks a retriever whose documents are a user's past corrections, which are no evidence.
CORRECTION = "sayso_correction"

_ECHO_CHARS = 20


@dataclass
class ModelCall:
    """One call to a model. `serialized` is the description that the model gave of itself."""

    serialized: dict[str, Any] | None
    prompt: list[BaseMessage]
    reply: BaseMessage | None = None


class Recorder(BaseCallbackHandler):
    """Serves a single run, so nothing in it is shared between conversations."""

    run_inline = True

    def __init__(self) -> None:
        self.model_calls: dict[UUID, ModelCall] = {}
        self.sources: list[Source] = []
        self.not_evidence: list[str] = []
        self._running: dict[UUID, ToolCall] = {}
        self._finished: list[tuple[ToolCall, Message]] = []

    @property
    def ignore_chain(self) -> bool:
        return True

    def attached(self, config: RunnableConfig, *, mute: bool) -> RunnableConfig:
        """A config that reports here. The muting tag rides on the callbacks, so it covers a model swapped in later."""
        given = config.get("callbacks")
        callbacks = given.copy() if isinstance(given, BaseCallbackManager) else CallbackManager.configure(given)
        callbacks.add_handler(self)
        if mute:
            callbacks.add_tags([NOSTREAM])
        return {**config, "callbacks": callbacks}

    def author_of(self, answer: str) -> ModelCall | None:
        """The call that wrote an answer: the last whose reply is in it, or else the last of all."""
        calls = list(self.model_calls.values())[::-1]
        wrote = (call for call in calls if call.reply and (text := text_of(call.reply).strip()) and text in answer)
        return next(wrote, calls[0] if calls else None)

    def prompt_of(self, call: ModelCall) -> list[Message]:
        """What the model was told, less what sayso added and what other models in this run made up."""
        others = [other.reply for other in list(self.model_calls.values()) if other is not call and other.reply]
        cuts = [*self.not_evidence, *(text for reply in others if len(text := text_of(reply).strip()) > _ECHO_CHARS)]
        prompt = to_neutral(call.prompt)
        for index, message in enumerate(prompt):
            for cut in cuts:
                if cut and message.role in ("system", "user") and cut in message.content:
                    prompt[index] = message = replace(message, content=message.content.replace(cut, "").strip())
        return prompt

    def evidence(self, call: ModelCall | None, otherwise: Sequence[Message] = ()) -> list[Message]:
        """That call's prompt, then the tool runs that the prompt does not already show."""
        messages = self.prompt_of(call) if call else list(otherwise)
        shown = {message.tool_call_id for message in messages}
        for tool_call, result in list(self._finished):
            if tool_call.id not in shown:
                messages += [Message("assistant", "", (tool_call,)), result]
        if call and call.reply:
            messages += to_neutral([call.reply])[:-1]
        return messages

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self.model_calls[run_id] = ModelCall(serialized, list(messages[0]))

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], *, run_id: UUID, **kwargs: Any) -> None:
        self.model_calls[run_id] = ModelCall(serialized, [HumanMessage(prompts[0])])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if (call := self.model_calls.get(run_id)) and response.generations and response.generations[0]:
            generation = response.generations[0][0]
            call.reply = getattr(generation, "message", None) or AIMessage(generation.text)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self.model_calls.pop(run_id, None)

    def on_retriever_end(self, documents: Sequence[Document], **kwargs: Any) -> None:
        self.add_documents(documents)

    def add_documents(self, documents: Sequence[Document]) -> None:
        known = set(self.sources)
        for document in documents:
            if document.metadata.get(CORRECTION):
                self.not_evidence.append(document.page_content)
            elif (source := to_source(document)) not in known:
                self.sources.append(source)

    def on_tool_start(
        self,
        serialized: dict[str, Any],
        input_str: str,
        *,
        run_id: UUID,
        inputs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        name = (serialized or {}).get("name") or kwargs.get("name") or "tool"
        arguments = parse_arguments(input_str if inputs is None else inputs)
        self._running[run_id] = ToolCall(kwargs.get("tool_call_id") or str(run_id), name, arguments)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if isinstance(output, ToolMessage):
            self._finish(run_id, result_text(output.content), failed=output.status == "error")
        else:
            self._finish(run_id, result_text(output), failed=False)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._finish(run_id, f"{type(error).__name__}: {error}", failed=True)

    def _finish(self, run_id: UUID, text: str, *, failed: bool) -> None:
        if call := self._running.pop(run_id, None):
            self._finished.append((call, Message("tool", text, (), call.id, call.name, failed or None)))
