"""A scripted LlamaIndex LLM. It forces a behaviour, and shows nothing about any real model."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, LLMMetadata
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from pydantic import Field


@dataclass
class Calls:
    text: str
    calls: list


def call(name, text="", /, **args):
    """A reply that asks for a tool."""
    return Calls(text, [(name, args)])


class Scripted(FunctionCallingLLM):
    """Gives `replies` in order and then repeats the last, or calls `replies(messages)`. An exception is raised.

    When a ReAct agent asks, a call or a plain answer is written in ReAct's format, so one script serves both agents.
    With `is_chat=False`, engines use the completion methods.
    """

    replies: Any
    prompts: Any = Field(default_factory=list)
    options: Any = Field(default_factory=list)
    tokens: Any = Field(default_factory=list)
    delay: float = 0.0
    token_delay: float = 0.0
    is_chat: bool = True
    context_window: int = 100_000

    @property
    def metadata(self):
        return LLMMetadata(
            model_name="scripted",
            context_window=self.context_window,
            is_chat_model=self.is_chat,
            is_function_calling_model=self.is_chat,
        )

    def prompt_text(self, index=-1):
        return "\n".join(message.content or "" for message in self.prompts[index])

    def _next(self, messages, options):
        messages = [ChatMessage(content=messages)] if isinstance(messages, str) else list(messages)
        self.prompts.append(messages)
        self.options.append(options)
        replies = self.replies
        reply = replies(messages) if callable(replies) else replies[min(len(self.prompts), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, ChatMessage):
            return reply.model_copy(deep=True)
        if "Action Input:" in (messages[0].content or ""):
            reply = _as_react(reply)
        if isinstance(reply, str):
            return ChatMessage(role="assistant", content=reply)
        calls = [
            {"id": f"call_{uuid4().hex[:8]}", "function": {"name": name, "arguments": json.dumps(args)}}
            for name, args in reply.calls
        ]
        return ChatMessage(role="assistant", content=reply.text, additional_kwargs={"tool_calls": calls})

    def _pieces(self, reply):
        text, pieces = "", re.findall(r"\s*\S+|\s+", reply.content or "") or [""]
        for number, piece in enumerate(pieces, 1):
            text += piece
            self.tokens.append(piece)
            message = reply if number == len(pieces) else ChatMessage(role="assistant", content=text)
            yield ChatResponse(message=message, delta=piece)

    async def _apieces(self, messages, options, convert=lambda chunk: chunk):
        await asyncio.sleep(self.delay)
        for chunk in self._pieces(self._next(messages, options)):
            yield convert(chunk)
            if self.token_delay:
                await asyncio.sleep(self.token_delay)

    @llm_chat_callback()
    def chat(self, messages, **kwargs):
        return ChatResponse(message=self._next(messages, kwargs))

    @llm_chat_callback()
    async def achat(self, messages, **kwargs):
        await asyncio.sleep(self.delay)
        return ChatResponse(message=self._next(messages, kwargs))

    @llm_chat_callback()
    def stream_chat(self, messages, **kwargs):
        return self._pieces(self._next(messages, kwargs))

    @llm_chat_callback()
    async def astream_chat(self, messages, **kwargs):
        return self._apieces(messages, kwargs)

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text=self._next(prompt, kwargs).content)

    @llm_completion_callback()
    async def acomplete(self, prompt, formatted=False, **kwargs):
        await asyncio.sleep(self.delay)
        return CompletionResponse(text=self._next(prompt, kwargs).content)

    @llm_completion_callback()
    def stream_complete(self, prompt, formatted=False, **kwargs):
        return (_as_completion(chunk) for chunk in self._pieces(self._next(prompt, kwargs)))

    @llm_completion_callback()
    async def astream_complete(self, prompt, formatted=False, **kwargs):
        return self._apieces(prompt, kwargs, _as_completion)

    def _prepare_chat_with_tools(self, tools, user_msg=None, chat_history=None, tool_required=False, **kwargs):
        asked = [ChatMessage(content=user_msg) if isinstance(user_msg, str) else user_msg] if user_msg else []
        listed = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
        return {"messages": [*(chat_history or []), *asked], "tools": listed, "tool_choice": kwargs.get("tool_choice")}

    def get_tool_calls_from_response(self, response, error_on_no_tool_call=True, **kwargs):
        return [
            ToolSelection(
                tool_id=one["id"],
                tool_name=one["function"]["name"],
                tool_kwargs=json.loads(one["function"]["arguments"]),
            )
            for one in response.message.additional_kwargs.get("tool_calls", [])
        ]


def _as_react(reply):
    if isinstance(reply, str):
        return reply if not reply or reply.startswith("Thought:") else f"Thought: I can answer.\nAnswer: {reply}"
    name, args = reply.calls[0]
    return f"Thought: {reply.text or 'I need a tool.'}\nAction: {name}\nAction Input: {json.dumps(args)}"


def _as_completion(chunk):
    return CompletionResponse(text=chunk.message.content or "", delta=chunk.delta)
