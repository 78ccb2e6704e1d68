"""The gate as an observer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Literal

from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events import BaseEvent
from llama_index.core.instrumentation.events.llm import LLMChatEndEvent, LLMChatStartEvent, LLMCompletionEndEvent
from llama_index.core.instrumentation.events.retrieval import RetrievalEndEvent
from llama_index.core.llms import ChatMessage
from llama_index.core.schema import NodeWithScore
from pydantic import PrivateAttr

from sayso._tools import bound_in
from sayso.gate import Gate
from sayso.messages import parse_arguments
from sayso.review._adapter import Draft, Observer, Options, Report
from sayso_llamaindex._convert import is_correction, to_sayso, to_sources

# The handler is process-wide, so what belongs to one run is kept with its thread or task.
_retrieved: ContextVar[Sequence[NodeWithScore]] = ContextVar("sayso_retrieved", default=())
_completed: ContextVar[tuple[int, str] | None] = ContextVar("sayso_completed", default=None)
_offered: ContextVar[Sequence[object]] = ContextVar("sayso_offered", default=())

_OPENING_CHARS = 40


class GateEventHandler(BaseEventHandler):
    """Checks each model reply that asks for no tool, against its prompt and the nodes in it. It changes nothing.

    It cannot raise: LlamaIndex drops a handler's exceptions.

    Args:
        on_verdict: A plain function, called with each verdict as JSON, with the model call's `span_id` added.
            Without it, a risk is logged as a warning.
        gate: A configured `Gate`.
        verify: `"local"` runs the local verifier too.
        verify_threshold: The `threshold` of `sayso.verify`.

    Example:
        get_dispatcher().add_event_handler(GateEventHandler(print))
    """

    _observer: Observer = PrivateAttr()

    def __init__(
        self,
        on_verdict: Callable[[Report], object] | None = None,
        *,
        gate: Gate | None = None,
        verify: Literal["local"] | None = None,
        verify_threshold: float | None = None,
    ) -> None:
        super().__init__()
        options = Options(on_verdict=on_verdict, gate=gate, verify=verify, verify_threshold=verify_threshold)
        self._observer = Observer("llamaindex.events", "span", options)

    @classmethod
    def class_name(cls) -> str:
        return "GateEventHandler"

    def handle(self, event: BaseEvent, **kwargs: Any) -> None:
        if isinstance(event, RetrievalEndEvent):
            _retrieved.set(event.nodes)
        elif isinstance(event, LLMChatStartEvent):
            _offered.set(bound_in(event.additional_kwargs))
        elif isinstance(event, LLMCompletionEndEvent):
            _completed.set((id(self), event.response.text))
            self._check([ChatMessage(content=event.prompt)], ChatMessage(event.response.text, role="assistant"), event)
        elif isinstance(event, LLMChatEndEvent) and event.response is not None:
            # A completion model answers a chat by calling itself, which reports the same reply twice.
            repeated = _completed.get() == (id(self), event.response.message.content)
            _completed.set(None)
            if not repeated:
                self._check(event.messages, event.response.message, event)
            _offered.set(())

    def _check(self, prompt: Sequence[ChatMessage], reply: ChatMessage, event: BaseEvent) -> None:
        parts = to_sayso([reply])
        text = parts[-1].content
        if not text or any(part.tool_calls for part in parts) or _is_json(text):
            return
        messages, nodes = to_sayso(prompt), _retrieved.get()
        openings = (node.get_content().strip()[:_OPENING_CHARS] for node in nodes)
        if not any(opening in message.content for opening in openings for message in messages):
            nodes = ()
        for node in filter(is_correction, nodes):
            messages = [replace(part, content=part.content.replace(node.get_content(), "")) for part in messages]
        self._observer.check(Draft(text, "", messages, to_sources(nodes) or None), _offered.get(), event.span_id)


def _is_json(text: str) -> bool:
    """A selector's or a judge's reply, which is no answer to the user."""
    bare = text.strip().removeprefix("```json").strip("`").strip()
    return bare.startswith("{") and parse_arguments(bare) != {"input": bare}
