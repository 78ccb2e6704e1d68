"""The streamed response of a guarded chat engine."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing
from typing import Any

from llama_index.core.base.response.schema import Response
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.chat_engine.utils import response_gen_from_query_engine
from llama_index.core.llms import ChatMessage, ChatResponse
from llama_index.core.tools import ToolOutput

from sayso.errors import InputError


class GuardedStream(StreamingAgentChatResponse):
    """A streamed chat response with `metadata`, which LlamaIndex's own lacks.

    Its generators give the text directly, since building a message around each token costs more than the gate.
    """

    def __init__(
        self,
        draft: StreamingAgentChatResponse,
        metadata: dict[str, Any],
        tokens: Generator[str, None, None] | AsyncGenerator[str, None],
    ) -> None:
        sources = without_draft(draft.sources)
        super().__init__(sources=sources, source_nodes=draft.source_nodes, is_writing_to_memory=False)
        self.metadata, self._tokens = metadata, tokens
        self._read: list[str] = []
        if isinstance(tokens, Generator):
            self.chat_stream = response_gen_from_query_engine(self.response_gen)
        else:
            self.achat_stream = self._messages()

    def __str__(self) -> str:
        if self.chat_stream is not None and not self.is_done:
            list(self.response_gen)
        return self.response

    @property
    def response_gen(self) -> Generator[str, None, None]:
        if not isinstance(self._tokens, Generator):
            raise InputError("this stream is async. Read it with async_response_gen().")
        for token in self._tokens:
            self._read.append(token)
            yield token
        self._end()

    async def async_response_gen(self) -> AsyncGenerator[str, None]:
        if isinstance(self._tokens, Generator):
            raise InputError("this stream is not async. Read it with response_gen.")
        async with aclosing(self._tokens) as tokens:
            async for token in tokens:
                self._read.append(token)
                yield token
        self._end()

    async def _messages(self) -> AsyncGenerator[ChatResponse, None]:
        async for token in self.async_response_gen():
            yield ChatResponse(message=ChatMessage(role="assistant", content="".join(self._read)), delta=token)

    def _end(self) -> None:
        self.unformatted_response = "".join(self._read)
        self.response, self.is_done = self.unformatted_response.strip(), True


def without_draft(outputs: list[ToolOutput]) -> list[ToolOutput]:
    """In condense_question mode `sources` holds the query engine's own response, which is the draft."""
    return [
        ToolOutput(content="", tool_name=output.tool_name, raw_input=output.raw_input, raw_output=Response(None, nodes))
        if (nodes := getattr(output.raw_output, "source_nodes", None)) is not None
        else output
        for output in outputs
    ]


async def tokens_of(draft: StreamingAgentChatResponse) -> AsyncGenerator[str, None]:
    """The tokens. Closing LlamaIndex's generator waits for the model to finish, so its task is cancelled first."""
    tokens, task = draft.async_response_gen(), getattr(draft, "awrite_response_to_history_task", None)
    draft.awrite_response_to_history_task = None
    try:
        while True:
            # That generator starts a task for each token, even one that is already waiting.
            while (queue := getattr(draft, "aqueue", None)) is not None and not queue.empty():
                yield queue.get_nowait() or ""
            reader = asyncio.current_task()
            cancels = reader.cancelling() if reader else 0
            token = await anext(tokens, None)
            # On Python 3.11 that generator's `wait_for` swallows a cancellation that comes together with a token.
            if reader and reader.cancelling() > cancels:
                raise asyncio.CancelledError
            if token is None:
                break
            yield token
        if task is not None:
            await task
    finally:
        if task is not None:
            task.cancel()
        await tokens.aclose()
