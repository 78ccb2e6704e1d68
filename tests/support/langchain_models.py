"""A scripted LangChain chat model. It forces a behaviour, and shows nothing about any real model."""

import asyncio
import json
import re
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph import runtime
from pydantic import Field

KNOWS_ITS_RUN = hasattr(runtime, "RunControl")


def call(name, text="", /, **args):
    """A reply that asks for a tool."""
    return AIMessage(text, tool_calls=[{"name": name, "args": args, "id": f"call_{uuid4().hex[:8]}"}])


class Scripted(BaseChatModel):
    """Gives `replies` in order and then repeats the last, or calls `replies(messages)`. An exception is raised."""

    replies: Any
    prompts: Any = Field(default_factory=list)
    offered: Any = Field(default_factory=list)
    choices: Any = Field(default_factory=list)
    tokens: Any = Field(default_factory=list)
    delay: float = 0.0

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        self.offered.append(list(tools))
        self.choices.append(kwargs.get("tool_choice"))
        return self.bind()

    def _next(self, messages):
        self.prompts.append(messages)
        replies = self.replies
        reply = replies(messages) if callable(replies) else replies[min(len(self.prompts), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return AIMessage(reply)
        calls = [{**one, "id": f"call_{uuid4().hex[:8]}"} for one in reply.tool_calls]
        return reply.model_copy(update={"tool_calls": calls})

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    async def _agenerate(self, messages, stop=None, run_manager=None, **kwargs):
        await asyncio.sleep(self.delay)
        return self._generate(messages)

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._next(messages)
        if isinstance(reply.content, str):
            pieces = re.findall(r"\s*\S+|\s+", reply.content) or [""]
        else:
            pieces = [[{**block, "index": index}] for index, block in enumerate(reply.content)]
        for piece in pieces:
            self.tokens.append(piece)
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        if reply.tool_calls:
            chunks = [
                {"name": one["name"], "args": json.dumps(one["args"]), "id": one["id"], "index": index}
                for index, one in enumerate(reply.tool_calls)
            ]
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=chunks))

    async def _astream(self, messages, stop=None, run_manager=None, **kwargs):
        await asyncio.sleep(self.delay)
        for chunk in self._stream(messages):
            yield chunk

    def prompt_text(self, index=-1):
        return "\n".join(message.text for message in self.prompts[index])
