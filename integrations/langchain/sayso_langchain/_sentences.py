"""Send an answer's cleared sentences to a graph's message stream, while its model is still writing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableConfig

from sayso.gate import GateStream
from sayso.review._adapter import Loop, TextRelay
from sayso_langchain._convert import M, text_of, with_text
from sayso_langchain._internals import NOSTREAM, AsksForTokens, message_streams, push
from sayso_langchain._turn import GraphTurn


class SentenceStream(AsksForTokens):
    """Stands between one model call and the stream. It keeps `turn.shown` and `turn.stream_id` up to date.

    Args:
        config: The node's own config.
        inline: Whether the evidence is small enough to weigh on an event loop.
    """

    def __init__(
        self, loop: Loop, turn: GraphTurn, open_gate: Callable[[], GateStream], config: RunnableConfig, *, inline: bool
    ) -> None:
        self.run_inline, self._muted_here = inline, False
        self._loop, self._turn, self._open_gate, self._config = loop, turn, open_gate, config
        self._relays: dict[UUID, TextRelay] = {}

    def replace_graph_stream(self, callbacks: BaseCallbackManager) -> bool:
        """Take the place of the graph's own handlers, if it has any."""
        streams = message_streams(callbacks.handlers)
        for handler in streams:
            callbacks.remove_handler(handler)
        if streams:
            callbacks.add_handler(self)
        return bool(streams)

    def stream_for_muted(self, callbacks: BaseCallbackManager) -> None:
        """Stream for a guarded model, which is muted by a tag: its bindings would restore any handler removed."""
        if NOSTREAM not in callbacks.tags and message_streams(callbacks.handlers):
            self._muted_here = True
            callbacks.add_handler(self)

    def on_chat_model_start(self, *args: Any, run_id: UUID, tags: list[str] | None = None, **kwargs: Any) -> None:
        # A retry starts the answer again, which is too late once a sentence has gone out.
        live = not self._turn.shown and (self._muted_here or NOSTREAM not in (tags or ()))
        self._relays = {run_id: TextRelay(self._loop, self._open_gate)} if live else {}

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **kwargs: Any) -> None:
        if (relay := self._relays.get(run_id)) is None or chunk is None:
            return
        turn, cleared = self._turn, relay.feed(str(chunk.message.text))
        turn.shown += cleared
        part = with_text(chunk.message, cleared)
        if part.content or part.tool_call_chunks or part.usage_metadata or part.response_metadata:
            turn.stream_id = turn.stream_id or part.id or str(run_id)
            push(part.model_copy(update={"id": turn.stream_id, "chunk_position": None}), self._config)


def send_rest(turn: GraphTurn, message: M, config: RunnableConfig) -> M:
    """End the stream of a message that has begun to go out. It gets the stream's id, so that it is not sent again."""
    if not turn.stream_id:
        return message
    push(AIMessageChunk(content=turn.unsent(text_of(message)), id=turn.stream_id, chunk_position="last"), config)
    sent = message.model_copy(update={"id": turn.stream_id})
    turn.shown, turn.stream_id = "", ""
    return sent
