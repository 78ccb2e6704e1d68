"""Everything that relies on what LlamaIndex does not promise. tests/llamaindex/test_internals.py checks each item."""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from llama_index.core.agent.react.types import BaseReasoningStep, ObservationReasoningStep, ResponseReasoningStep
from llama_index.core.instrumentation.span import active_span_id
from llama_index.core.llms import LLM, ChatMessage, TextBlock
from llama_index.core.schema import BaseNode
from llama_index.core.tools import ToolOutput
from llama_index.core.workflow import Context, StopEvent, WorkflowRuntimeError
from llama_index_instrumentation.dispatcher import active_instrument_tags

from sayso._host_run import HostRun, finder
from sayso._risk_error import RiskError
from sayso.errors import InputError
from sayso.messages._react import ACTION, ANSWER, THOUGHT

T = TypeVar("T")
Generate = Callable[[Any], Awaitable[StopEvent]]

# The base of a mixin, whose real base is known only when an agent is wrapped.
if TYPE_CHECKING:
    Mixin = Any
else:
    Mixin = object

# Keys of an agent's context store. The count is 0 during the first model step of a run.
ITERATIONS, QUESTION, TOOL_RESULTS, MEMORY = "num_iterations", "user_msg_str", "current_tool_calls", "memory"

# Attributes of query engines: the synthesiser of the final answer, a router's, and a SQL engine's prompt.
SYNTHESIZER, SUMMARIZER, SQL_PROMPT = "_response_synthesizer", "_summarizer", "_response_synthesis_prompt"

# The class that a synthesiser gives its answer in.
OUTPUT_CLASS = "_output_cls"

# Attributes of chat engines, and the method by which those with a retriever make each turn's synthesiser.
PREFIX, SYSTEM_PROMPT, MAKE_SYNTHESIZER = "_prefix_messages", "_system_prompt", "_get_response_synthesizer"

_PLAIN_THOUGHT = "I can answer without using any more tools."


def copy_with(original: T, **attributes: object) -> T:
    """A shallow copy with other attributes, so that no run changes an object that others are using."""
    duplicate = copy.copy(original)
    vars(duplicate).update(attributes)
    return duplicate


def is_sub_answer(node: BaseNode) -> bool:
    """Sub-question and multi-step engines list their model's own answers among the source nodes."""
    return not node.relationships and node.get_content().startswith(("Sub question: ", "\nQuestion: "))


def with_mixins(original: T, *mixins: type) -> T:
    """A shallow copy of an agent or workflow, of a subclass that puts the mixins before its own class."""
    duplicate = copy.copy(original)
    kind: type = type(original)
    object.__setattr__(duplicate, "__class__", _subclass(kind, mixins))
    return duplicate


@cache
def _subclass(kind: Any, mixins: tuple[type, ...]) -> Any:
    subclass = type(kind)(f"Guarded{kind.__name__}", (*mixins, kind), {"__module__": __package__})
    # Steps added with `@step(workflow=...)` are not inherited.
    subclass._step_functions.update(kind._step_functions)
    return subclass


class RunHooks(Mixin):  # type: ignore[misc]
    """Turns private methods of an agent or workflow into `_sayso_before_run`, `_sayso_tool` and `_sayso_at_limit`."""

    async def _call_tool(self, *args: Any, **kwargs: Any) -> ToolOutput:
        output: ToolOutput = await self._sayso_tool(partial(super()._call_tool, *args, **kwargs))
        return output

    async def _init_context(self, ctx: Context, *args: Any) -> None:
        await self._sayso_before_run(ctx)
        await super()._init_context(ctx, *args)

    async def _generate_early_stopping_response(self, ctx: Context, *args: Any) -> Any:
        generate, name = super()._generate_early_stopping_response, getattr(args[0], "current_agent_name", None)
        return await self._sayso_at_limit(ctx, name, lambda proxy: generate(proxy, *args))


def unwrap_risk(handler: Any) -> None:
    """Before version 2, workflows wrap a step's exception in one of their own."""
    if (fail := getattr(handler, "set_exception", None)) is not None:

        def set_exception(error: BaseException) -> None:
            wrapped = isinstance(error, WorkflowRuntimeError) and isinstance(error.__cause__, RiskError)
            fail(error.__cause__ if wrapped else error)

        handler.set_exception = set_exception


class ContextProxy:
    """A context in which some keys of the store are private, and events go to a function and not to the stream."""

    # True inside any step. Reading it from the real context gives a deprecation warning.
    is_running = True

    def __init__(self, ctx: Context, private: dict[str, Any], on_event: Callable[[Any], None]) -> None:
        self._ctx, self.store, self.write_event_to_stream = ctx, _StoreProxy(ctx.store, private), on_event

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ctx, name)


class _StoreProxy:
    def __init__(self, store: Any, private: dict[str, Any]) -> None:
        self._store, self._private = store, private

    async def get(self, path: str, *args: Any, **kwargs: Any) -> Any:
        return self._private[path] if path in self._private else await self._store.get(path, *args, **kwargs)

    async def set(self, path: str, value: Any) -> None:
        if path in self._private:
            self._private[path] = value
        else:
            await self._store.set(path, value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


class Scratchpad:
    """The steps of the current turn, which a function-calling agent keeps in the store and then moves to memory."""

    is_react = False

    def __init__(self, key: str) -> None:
        self.key = key

    def answer_in(self, reply: str) -> str:
        """The part of the model's reply that the user will get."""
        return reply

    def answer_begun(self, opening: str) -> str:
        """Like `answer_in`, for a reply that is still streaming. Empty until it is known to be an answer."""
        return opening

    def reply_of(self, answer: str) -> str:
        return answer

    def answer(self, text: str) -> Any:
        return ChatMessage(role="assistant", content=text)

    def narration(self, entry: Any) -> str:
        """The words beside a tool call."""
        return entry.content or ""

    def with_narration(self, entry: Any, text: str) -> Any:
        return with_text(entry, text)

    def as_messages(self, entries: list[Any]) -> list[ChatMessage]:
        return entries


class ReActScratchpad(Scratchpad):
    """A ReAct agent's, whose entries are reasoning steps and whose replies begin with a thought."""

    is_react = True

    def answer_in(self, reply: str) -> str:
        return reply.partition(ANSWER)[2].strip() if ANSWER in reply else reply

    def answer_begun(self, opening: str) -> str:
        thought, _, answer = opening.partition(ANSWER)
        return answer.lstrip() if THOUGHT in thought and ACTION not in thought else ""

    def reply_of(self, answer: str) -> str:
        return self.answer(answer).get_content()

    def answer(self, text: str) -> ResponseReasoningStep:
        return ResponseReasoningStep(thought=_PLAIN_THOUGHT, response=text)

    def narration(self, entry: Any) -> str:
        return str(entry.thought)

    def with_narration(self, entry: Any, text: str) -> Any:
        return entry.model_copy(update={"thought": text.strip() or "I need to use a tool."})

    def as_messages(self, entries: list[Any]) -> list[ChatMessage]:
        return [ChatMessage(role="assistant", content="\n".join(entry.get_content() for entry in entries))]


def scratchpad_of(agent: Any) -> Scratchpad:
    if hasattr(agent, "reasoning_key"):
        return ReActScratchpad(agent.reasoning_key)
    if hasattr(agent, "scratchpad_key"):
        return Scratchpad(agent.scratchpad_key)
    raise InputError(
        f"{type(agent).__name__} keeps its steps where sayso cannot take a draft back. "
        "Derive it from FunctionAgent or ReActAgent, or use ReviewStep."
    )


class _Verbatim(BaseReasoningStep):
    text: str

    def get_content(self) -> str:
        return self.text

    @property
    def is_done(self) -> bool:
        return False


def react_exchange(reply: str, answer: str) -> list[BaseReasoningStep]:
    """The steps that a ReAct agent's formatter writes as a reply of the model, and the answer to it."""
    return [_Verbatim(text=reply), ObservationReasoningStep(observation=answer)]


def has_calls(reply: ChatMessage) -> bool:
    """Whether the provider sees calls in a reply. Some agents read theirs from its text."""
    return bool(reply.additional_kwargs.get("tool_calls")) or any(
        str(block.block_type) == "tool_call" for block in reply.blocks
    )


def answers_to_calls(ids: Iterable[str], text: str) -> list[ChatMessage]:
    return [ChatMessage(role="tool", content=text, additional_kwargs={"tool_call_id": one}) for one in ids]


def is_sent_whole(reply: ChatMessage) -> bool:
    """OpenAI's converter, and those modelled on it, may send all the `additional_kwargs` of such a reply."""
    return "tool_calls" in reply.additional_kwargs


def with_text(message: ChatMessage, text: str) -> ChatMessage:
    """The message with other words, or none. Tool calls and signed thinking stay, since providers want them back."""
    at = next((at for at, block in enumerate(message.blocks) if block.block_type == "text"), 0)
    blocks: list[Any] = [block for block in message.blocks if block.block_type != "text"]
    blocks[at:at] = [TextBlock(text=text)] if text.strip() else []
    return message.model_copy(update={"blocks": blocks})


def is_signed(message: ChatMessage) -> bool:
    return without_signed_thinking(message) is not message


def without_signed_thinking(message: ChatMessage) -> ChatMessage:
    """Claude's thinking is a block in newer releases, and one of the `additional_kwargs` in older ones."""
    blocks = [block for block in message.blocks if not _has_signature(vars(block).get("additional_information"))]
    extra = {key: value for key, value in message.additional_kwargs.items() if not _has_signature(value)}
    if len(blocks) == len(message.blocks) and len(extra) == len(message.additional_kwargs):
        return message
    return message.model_copy(update={"blocks": blocks, "additional_kwargs": extra})


def _has_signature(value: object) -> bool:
    return isinstance(value, dict) and "signature" in value


def request_settings(llm: LLM) -> list[Mapping[str, Any]]:
    """The tools and MCP servers that an LLM adds to every request, in the provider's own form."""
    fields = vars(llm)
    tools = [*(fields.get("tools") or ()), *(fields.get("built_in_tools") or ())]
    if (single := fields.get("built_in_tool")) is not None:
        kinds = single if isinstance(single, Mapping) else single.model_dump(exclude_none=True)
        tools += [{"type": kind} for kind in kinds]
    extra = fields.get("additional_kwargs") or {}
    return [{"tools": tools, "mcp_servers": fields.get("mcp_servers")}, extra, extra.get("extra_body") or {}]


def tool_choice_provider(llm: LLM) -> str | None:
    """The provider's name, if the LLM is known to pass a call's `tool_choice` on to it as it is."""
    modules = [kind.__module__ for kind in type(llm).__mro__]
    known = ("anthropic", "openai")
    return next((name for name in known for module in modules if module.startswith(f"llama_index.llms.{name}.")), None)


def with_arguments(llm: LLM, **arguments: object) -> LLM:
    """A copy whose chat methods, which those with tools end in, get these arguments whatever their caller says."""

    def call(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return method(*args, **kwargs | arguments)

    names = ("chat", "achat", "stream_chat", "astream_chat")
    return copy_with(llm, **{name: partial(call, getattr(llm, name)) for name in names})


@finder
def _current_run() -> HostRun:
    """The run that a wrapper is in. LlamaIndex's instrumentors keep their span in the current context."""
    tags = active_instrument_tags.get()
    run = tags.get("run_id") or tags.get("llamaindex.run_id") or active_span_id.get()
    return HostRun(str(run or ""), str(tags.get("thread_id") or tags.get("session_id") or ""))
