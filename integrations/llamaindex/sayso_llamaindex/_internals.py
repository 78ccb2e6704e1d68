"""Everything that relies on what LlamaIndex does not promise. tests/llamaindex/test_internals.py checks each item."""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from llama_index.core.agent.react.types import ObservationReasoningStep, ResponseReasoningStep
from llama_index.core.llms import ChatMessage
from llama_index.core.schema import BaseNode
from llama_index.core.workflow import Context, StopEvent, WorkflowRuntimeError

from sayso.errors import InputError, RiskError

T = TypeVar("T")
Generate = Callable[[Any], Awaitable[StopEvent]]

# The base of a mixin, whose real base is known only when an agent is wrapped.
if TYPE_CHECKING:
    Mixin = Any
else:
    Mixin = object

# Keys of an agent's context store. The count is 0 during the first model step of a run.
ITERATIONS, QUESTION, TOOL_RESULTS, MEMORY = "num_iterations", "user_msg_str", "current_tool_calls", "memory"

# The tool by which a workflow's agents hand over, and its arguments.
HANDOFF, TO_AGENT, REASON = "handoff", "to_agent", "reason"

# How a ReAct agent writes its steps.
THOUGHT, ACTION, ARGUMENTS, OBSERVATION, ANSWER = "Thought:", "Action:", "Action Input:", "Observation: ", "Answer:"

# Attributes of query engines: the synthesiser of the final answer, a router's, and a SQL engine's prompt.
SYNTHESIZER, SUMMARIZER, SQL_PROMPT = "_response_synthesizer", "_summarizer", "_response_synthesis_prompt"

# Attributes of chat engines, and the method by which those with a retriever make each turn's synthesiser.
PREFIX, SYSTEM_PROMPT, MAKE_SYNTHESIZER = "_prefix_messages", "_system_prompt", "_get_response_synthesizer"

_PLAIN_THOUGHT = "I can answer without using any more tools."


def altered(original: T, **attributes: object) -> T:
    """A shallow copy with other attributes, so that no run changes an object that others are using."""
    duplicate = copy.copy(original)
    vars(duplicate).update(attributes)
    return duplicate


def is_sub_answer(node: BaseNode) -> bool:
    """Sub-question and multi-step engines list their model's own answers among the source nodes."""
    return not node.relationships and node.get_content().startswith(("Sub question: ", "\nQuestion: "))


def handoff_reason(tool: str, arguments: Mapping[str, Any]) -> str:
    """Why the model handed over, or nothing for any other call."""
    return str(arguments.get(REASON, "")).strip() if tool == HANDOFF and TO_AGENT in arguments else ""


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
    """Turns two private methods of an agent or workflow into `_sayso_before_run` and `_sayso_at_limit`."""

    async def _init_context(self, ctx: Context, *args: Any) -> None:
        await self._sayso_before_run(ctx)
        await super()._init_context(ctx, *args)

    async def _generate_early_stopping_response(self, ctx: Context, *args: Any) -> Any:
        generate, name = super()._generate_early_stopping_response, getattr(args[0], "current_agent_name", None)
        return await self._sayso_at_limit(ctx, name, lambda shadow: generate(shadow, *args))


def unwrap_risk(handler: Any) -> None:
    """Before version 2, workflows wrap a step's exception in one of their own."""
    if (fail := getattr(handler, "set_exception", None)) is not None:

        def set_exception(error: BaseException) -> None:
            wrapped = isinstance(error, WorkflowRuntimeError) and isinstance(error.__cause__, RiskError)
            fail(error.__cause__ if wrapped else error)

        handler.set_exception = set_exception


class Shadow:
    """A context in which some keys of the store are private, and events go to a function and not to the stream."""

    # Always so inside a step. Asking the context draws a deprecation warning, which would name this module.
    is_running = True

    def __init__(self, ctx: Context, private: dict[str, Any], on_event: Callable[[Any], None]) -> None:
        self._ctx, self.store, self.write_event_to_stream = ctx, _ShadowStore(ctx.store, private), on_event

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ctx, name)


class _ShadowStore:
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


class Notes:
    """The steps of the current turn, which a function-calling agent keeps in the store and then moves to memory."""

    is_react = False

    def __init__(self, key: str) -> None:
        self.key = key

    def answer_in(self, reply: str) -> str:
        """The part of the model's reply that the user will get."""
        return reply

    def reply_of(self, answer: str) -> str:
        return answer

    def answer(self, text: str) -> Any:
        return ChatMessage(role="assistant", content=text)

    def instruction(self, text: str) -> Any:
        return ChatMessage(role="user", content=text)

    def without_narration(self, note: Any) -> Any:
        return without_text(note)

    def as_messages(self, notes: list[Any]) -> list[ChatMessage]:
        return notes


class ReActNotes(Notes):
    """The same for a ReAct agent."""

    is_react = True

    def answer_in(self, reply: str) -> str:
        return reply.partition(ANSWER)[2].strip() if ANSWER in reply else reply

    def reply_of(self, answer: str) -> str:
        return self.answer(answer).get_content()

    def answer(self, text: str) -> ResponseReasoningStep:
        return ResponseReasoningStep(thought=_PLAIN_THOUGHT, response=text)

    def instruction(self, text: str) -> Any:
        return ObservationReasoningStep(observation=text)

    def without_narration(self, note: Any) -> Any:
        return note.model_copy(update={"thought": "I need to use a tool."})

    def as_messages(self, notes: list[Any]) -> list[ChatMessage]:
        return [ChatMessage(role="assistant", content="\n".join(note.get_content() for note in notes))]


def notes_of(agent: Any) -> Notes:
    if hasattr(agent, "reasoning_key"):
        return ReActNotes(agent.reasoning_key)
    if hasattr(agent, "scratchpad_key"):
        return Notes(agent.scratchpad_key)
    raise InputError(
        f"{type(agent).__name__} keeps its steps where sayso cannot take a draft back. "
        "Derive it from FunctionAgent or ReActAgent, or use ReviewStep."
    )


def with_prompt_change(agent: T, change: Callable[[list[ChatMessage]], list[ChatMessage]]) -> T:
    """A ReAct agent drops the system message that it is given, so its formatter's output is changed instead."""
    formatter = vars(agent)["formatter"]
    return altered(agent, formatter=SimpleNamespace(format=lambda *args, **kw: change(formatter.format(*args, **kw))))


def without_text(message: ChatMessage) -> ChatMessage:
    """Tool calls and signed reasoning blocks stay, since providers want them back."""
    return message.model_copy(update={"blocks": [block for block in message.blocks if block.block_type != "text"]})
