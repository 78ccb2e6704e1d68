"""The calls, results and answer that a ReAct agent writes as text."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from sayso.messages._results import tool_message
from sayso.messages._types import Message, ToolCall
from sayso.messages._values import Fields, parse_arguments

THOUGHT, ACTION, ARGUMENTS, OBSERVATION, ANSWER = "Thought:", "Action:", "Action Input:", "Observation: ", "Answer:"

_MAX_LITERAL_CHARS = 200_000


def with_react_steps(messages: Iterable[Message]) -> list[Message]:
    """The messages, with each step that was written as text made a call, a result or an answer."""
    converted: list[Message] = []
    for message in messages:
        text = message.content
        if text.startswith(OBSERVATION) and converted and converted[-1].tool_calls and message.role != "assistant":
            converted.append(tool_message(text.removeprefix(OBSERVATION), converted[-1].tool_calls[0].id))
        elif message.role == "assistant" and text.startswith(THOUGHT):
            converted += _steps(text, len(converted))
        else:
            converted.append(message)
    return converted


def _steps(text: str, position: int) -> list[Message]:
    """A ReAct agent stores a whole turn, with its calls and their results, as the text of one reply."""
    steps: list[Message] = []
    for step in text.split(f"\n{THOUGHT}"):
        asked, observed, result = step.partition(f"\n{OBSERVATION}")
        name, has_input, arguments = asked.partition(f"\n{ACTION}")[2].partition(f"\n{ARGUMENTS}")
        if has_input:
            call = ToolCall(f"step-{position + len(steps)}", name.strip(), literal_arguments(arguments))
            steps.append(Message("assistant", "", (call,)))
            steps += [tool_message(result, call.id)] if observed else []
        elif f"\n{ANSWER}" in step:
            # Whatever follows is the model's own text, even if it looks like a tool's.
            return [*steps, Message("assistant", text[text.index(step) :].partition(f"\n{ANSWER}")[2].strip())]
    return steps or [Message("assistant", text)]


def literal_arguments(arguments: str) -> Fields:
    """Arguments that were printed by Python, or are JSON."""
    try:
        return parse_arguments(ast.literal_eval(arguments[:_MAX_LITERAL_CHARS].strip()))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return parse_arguments(arguments)
