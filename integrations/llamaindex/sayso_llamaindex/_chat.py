"""The wrapper for any chat engine."""

from __future__ import annotations

from functools import partial
from typing import Any, Unpack

from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.chat_engine.types import AgentChatResponse, BaseChatEngine, StreamingAgentChatResponse
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory

from sayso._procedure import Call, Procedure, arun, run
from sayso.errors import InputError
from sayso.messages import Message
from sayso.models import ModelLike
from sayso.review._adapter import Options, shows_options
from sayso_llamaindex._answer import EngineAnswer, EngineGuard
from sayso_llamaindex._chat_memory import EarlierSources, WatchedMemory
from sayso_llamaindex._chat_stream import GuardedStream, tokens_of, without_draft
from sayso_llamaindex._context import current_context, run_context
from sayso_llamaindex._convert import history_in, nodes_behind, to_sources
from sayso_llamaindex._inspect_engine import guided, instructions
from sayso_llamaindex._internals import copy_with

ChatHistory = list[ChatMessage] | None


@shows_options()
class GuardedChatEngine(BaseChatEngine):
    """Checks a chat engine's answers. Chat memory gets what the user got, and never a draft that was held.

    The verdict is in the response's `metadata` under `sayso`: for a stream, once that has ended.
    A `user` function is given the `context=` of the call.

    Args:
        engine: A chat engine in any mode. It is not changed, and its chat memory stays the one in use.
        guidance_key: A prompt variable or an attribute that takes recalled corrections, in a custom engine.
        repair_model: The model to call for a repair, if the engine hides its own.
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        engine = GuardedChatEngine(index.as_chat_engine(chat_mode="context", llm=llm), on_risk="block")
        print(engine.chat("What is the toll?").metadata["sayso"]["status"])
    """

    def __init__(
        self,
        engine: BaseChatEngine,
        *,
        guidance_key: str | None = None,
        repair_model: ModelLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        if not isinstance(engine, BaseChatEngine):
            raise InputError(f"GuardedChatEngine wraps a chat engine, not {type(engine).__name__}.")
        self._engine, self._earlier = engine, EarlierSources()
        self._guard = EngineGuard("llamaindex.chat", engine, guidance_key, repair_model, options)
        self._memory_name = next((name for name, value in vars(engine).items() if isinstance(value, BaseMemory)), "")
        if self._guard.loop.holds and not self._memory_name:
            raise InputError(
                f"{type(engine).__name__} has no BaseMemory attribute, so a rejected draft could not be kept out of "
                'its history. Give it one, or use on_risk="annotate".'
            )

    @property
    def chat_history(self) -> list[ChatMessage]:
        return self._engine.chat_history

    def reset(self) -> None:
        self._engine.reset()
        self._earlier.clear()

    def chat(
        self, message: str, chat_history: ChatHistory = None, *, context: object = None, **kwargs: Any
    ) -> AgentChatResponse:
        """Answer a message. `context` is what a `user=` function is given, and other arguments go to the engine."""
        with run_context(context):
            return run(self._whole(message, chat_history, kwargs))

    async def achat(
        self, message: str, chat_history: ChatHistory = None, *, context: object = None, **kwargs: Any
    ) -> AgentChatResponse:
        with run_context(context):
            return await arun(self._whole(message, chat_history, kwargs))

    def stream_chat(
        self, message: str, chat_history: ChatHistory = None, *, context: object = None, **kwargs: Any
    ) -> StreamingAgentChatResponse:
        with run_context(context):
            draft, answer, metadata = run(self._ask("stream_chat", message, chat_history, kwargs))
        return GuardedStream(draft, metadata, answer.stream(draft.response_gen))

    async def astream_chat(
        self, message: str, chat_history: ChatHistory = None, *, context: object = None, **kwargs: Any
    ) -> StreamingAgentChatResponse:
        with run_context(context):
            draft, answer, metadata = await arun(self._ask("stream_chat", message, chat_history, kwargs))
        return GuardedStream(draft, metadata, answer.astream(tokens_of(draft)))

    def _whole(self, message: str, given: ChatHistory, kwargs: dict[str, Any]) -> Procedure[AgentChatResponse]:
        draft, answer, metadata = yield from self._ask("chat", message, given, kwargs)
        final = yield from answer.whole(draft.response)
        response: AgentChatResponse = copy_with(draft, response=final, metadata=metadata)
        if final != draft.response:
            response.sources = without_draft(draft.sources)
        return response

    def _ask(
        self, method: str, message: str, given: ChatHistory, kwargs: dict[str, Any]
    ) -> Procedure[tuple[Any, EngineAnswer, dict[str, Any]]]:
        """Run the engine. Returns its response, the review that awaits it, and the metadata that takes the verdict."""
        loop, engine, asked = self._guard.loop, self._engine, Message("user", message)
        memory: BaseMemory | None = vars(engine).get(self._memory_name)
        history = given
        if history is None and memory is None:
            history = engine.chat_history
        elif history is None and memory is not None and loop.guides:
            history = yield Call(memory.get_all, memory.aget_all)
        earlier = history_in(history or (), memory)
        turn = yield from loop.begin([*earlier, asked], current_context())
        key = self._guard.guidance_key
        simple = isinstance(engine, SimpleChatEngine) and key is None
        engine = engine if simple else guided(engine, turn.preamble, key)
        watch = partial(WatchedMemory, holds=loop.holds, guidance=turn.preamble, carries_guidance=simple)
        watched = None if memory is None else watch(memory)
        engine = copy_with(engine, **{self._memory_name: watched}) if watched else engine
        twins = [getattr(engine, name) for name in (method, f"a{method}")]
        draft = yield Call(*(partial(twin, message, given, **kwargs) for twin in twins))
        if given is None and watched and watched.shown is not None:
            earlier = history_in(watched.shown, memory)
        if earlier[-1:] == [asked]:
            earlier.pop()
        if not draft.source_nodes:
            # An async stream in condense_question mode leaves them on the query engine's response.
            draft.source_nodes = nodes_behind(draft.sources)
        user, sources = loop.user_id(current_context()), to_sources(draft.source_nodes)

        def keep(text: str) -> Procedure[None]:
            self._earlier.add(user, message, text, sources)
            if memory is not None and watched and (reply := watched.reply) is not None:
                if (reply.content or "").strip() != text.strip():
                    reply = ChatMessage(role="assistant", content=text)
                yield Call(partial(memory.put, reply), partial(memory.aput, reply))

        metadata = dict(getattr(draft, "metadata", None) or {})
        messages = [*instructions(self._engine), *earlier, asked]
        evidence = list(dict.fromkeys([*sources, *self._earlier.behind(user, earlier)]))
        return draft, EngineAnswer(self._guard, turn, messages, evidence, metadata, keep), metadata
