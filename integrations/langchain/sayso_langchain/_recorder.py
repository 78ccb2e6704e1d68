"""Watch one run from outside, and keep its evidence: prompts, tool results and documents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager, CallbackManager
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig

from sayso._tools import bound_in
from sayso.messages import Message, Source, ToolCall, parse_arguments, read_or_mark, tool_message
from sayso.review._adapter import CORRECTION
from sayso_langchain._chain_io import documents_in
from sayso_langchain._convert import provider_tools, text_of, to_source
from sayso_langchain._evidence import evidence_in
from sayso_langchain._internals import NOSTREAM

_ECHO_CHARS = 20


@dataclass
class ModelCall:
    """One call to a model.

    Attributes:
        serialized: The description that the model gave of itself.
        tools: The tools that were bound to it, in the provider's form.
        replies: Its reply, then those of any repairs.
    """

    serialized: dict[str, Any] | None
    prompt: list[BaseMessage]
    tools: Sequence[object] = ()
    replies: list[BaseMessage] = field(default_factory=list)

    @property
    def reply(self) -> BaseMessage | None:
        return self.replies[-1] if self.replies else None

    @property
    def text(self) -> str:
        return text_of(self.reply).strip() if self.reply else ""


class Recorder(BaseCallbackHandler):
    """Serves a single run, so nothing in it is shared between conversations."""

    run_inline = True

    def __init__(self) -> None:
        self.model_calls: dict[UUID, ModelCall] = {}
        self.error: BaseException | None = None
        self.not_evidence: list[str] = []
        self._retrieved: dict[Source, None] = {}
        self._shown: list[Document] = []
        self._running: dict[UUID, ToolCall] = {}
        self._finished: list[tuple[ToolCall, Message]] = []
        self._ran: dict[str, dict[str, Any]] = {}

    def attached(
        self, config: RunnableConfig, *, mute: bool, relay: Callable[[BaseCallbackManager], bool | None] | None = None
    ) -> RunnableConfig:
        """A config that reports here. The muting tag is set on the callbacks, so it also covers a fallback model.

        Args:
            relay: Adds a `SentenceStream` to the callbacks. It returns True if no tag is then needed.
        """
        given = config.get("callbacks")
        callbacks = given.copy() if isinstance(given, BaseCallbackManager) else CallbackManager.configure(given)
        callbacks.add_handler(self)
        if mute and not (relay and relay(callbacks)):
            callbacks.add_tags([NOSTREAM])
        return {**config, "callbacks": callbacks}

    def authors_of(self, answer: str) -> list[ModelCall]:
        """The calls whose replies are in an answer, the latest first."""
        calls = list(self.model_calls.values())[::-1]
        return [call for call in calls if call.text and call.text in answer]

    def author_of(self, answer: str) -> ModelCall | None:
        """The call that wrote an answer: the last whose reply is in it, or else the last of all."""
        return next(iter(self.authors_of(answer) or list(self.model_calls.values())[-1:]), None)

    def prompt_of(self, call: ModelCall) -> list[Message]:
        """What the model was told, less what sayso added and what other models in this run made up."""
        cuts = self._cuts(call)
        return [
            replace(message, content=_cut(message.content, cuts))
            if cuts and message.role in ("system", "user")
            else message
            for message in evidence_in(call.prompt)
        ]

    def sources(self, call: ModelCall | None = None) -> list[Source] | None:
        """The retrieved documents or, where a plain function did the search, the context that a prompt was given."""
        if self._retrieved or not self._shown:
            return list(self._retrieved) or None
        cuts = self._cuts(call)
        shown = dict.fromkeys(map(to_source, list(self._shown)))
        return [replace(source, text=text) for source in shown if (text := _cut(source.text, cuts))] or None

    def _cuts(self, call: ModelCall | None) -> list[str]:
        others = (other.text for other in list(self.model_calls.values()) if other is not call)
        return [*filter(None, self.not_evidence), *(text for text in others if len(text) > _ECHO_CHARS)]

    def evidence(self, call: ModelCall | None, otherwise: Sequence[Message] = ()) -> list[Message]:
        """That call's prompt, then the tool runs that the prompt does not already show."""
        messages = self.prompt_of(call) if call else list(otherwise)
        shown = {message.tool_call_id for message in messages}
        for tool_call, result in list(self._finished):
            if tool_call.id not in shown:
                messages += [Message("assistant", "", (tool_call,)), result]
        for reply in call.replies if call else ():
            messages += provider_tools(reply, call.tools if call else ())
        return messages

    def tools(self) -> list[object]:
        """The tools that were bound to a model, the latest first, and those that ran, which alone show MCP's hints."""
        lists: list[Sequence[object]] = []
        for call in reversed(list(self.model_calls.values())):
            if call.tools not in lists:
                lists.append(call.tools)
        return [*(tool for tools in lists for tool in tools), *list(self._ran.values())]

    def on_chain_start(self, serialized: Any, inputs: Any, **kwargs: Any) -> None:
        if kwargs.get("run_type") == "prompt":
            self._shown += [document for document in documents_in(inputs) if not document.metadata.get(CORRECTION)]

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self.model_calls[run_id] = ModelCall(serialized, list(messages[0]), bound_in(kwargs.get("invocation_params")))

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], *, run_id: UUID, **kwargs: Any) -> None:
        self.model_calls[run_id] = ModelCall(serialized, [HumanMessage(prompts[0])])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if (call := self.model_calls.get(run_id)) and response.generations and response.generations[0]:
            generation = response.generations[0][0]
            call.replies = [getattr(generation, "message", None) or AIMessage(generation.text)]

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self.model_calls.pop(run_id, None)
        self.error = error

    def on_retriever_end(self, documents: Sequence[Document], **kwargs: Any) -> None:
        self.add_documents(documents)

    def add_documents(self, documents: Sequence[Document]) -> None:
        for document in documents:
            if document.metadata.get(CORRECTION):
                self.not_evidence.append(document.page_content)
            else:
                self._retrieved[to_source(document)] = None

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
        description = (serialized or {}).get("description")
        self._ran[name] = {"name": name, "description": description, "metadata": kwargs.get("metadata")}
        arguments = parse_arguments(input_str if inputs is None else inputs)
        self._running[run_id] = ToolCall(kwargs.get("tool_call_id") or str(run_id), name, arguments)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._finish(run_id, read_or_mark(output)[0] if isinstance(output, ToolMessage) else tool_message(output))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._finish(run_id, tool_message(f"{type(error).__name__}: {error}", failed=True))

    def _finish(self, run_id: UUID, result: Message) -> None:
        if call := self._running.pop(run_id, None):
            self._finished.append((call, replace(result, tool_call_id=call.id, name=call.name)))


def _cut(text: str, cuts: Sequence[str]) -> str:
    for cut in cuts:
        if cut in text:
            text = text.replace(cut, "").strip()
    return text
