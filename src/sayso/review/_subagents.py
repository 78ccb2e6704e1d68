"""A guarded agent or engine that runs inside another agent's tool passes its evidence and verdict to that agent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from sayso.messages import Message, ToolCall, as_messages
from sayso.messages._rows import as_row
from sayso.review._results import Draft, Report

# One inner answer, as plain JSON: its `verdict`, the `rows` of its evidence, and the `disputed` texts.
InnerAnswer = dict[str, Any]

# The key under which a tool's result keeps its inner answers.
INNER = "sayso_inner"

RETRIEVAL = "search_sources"
_UNVERIFIED = "(unverified)"

# Called with an answer's text and its record.
Listener = Callable[[str, InnerAnswer], object]
# Where sayso cannot wrap the tool call, an adapter adds a function here that finds the current run's listener.
other_listeners: list[Callable[[], Listener | None]] = []

_collected: ContextVar[list[InnerAnswer] | None] = ContextVar("sayso_inner", default=None)


@contextmanager
def collecting() -> Iterator[list[InnerAnswer]]:
    """Collect the answers that wrappers give while a tool runs."""
    answers: list[InnerAnswer] = []
    token = _collected.set(answers)
    try:
        yield answers
    finally:
        _collected.reset(token)


def report_to_parent(report: Report, answer: str, evidence: Callable[[], Draft]) -> None:
    """Give a final verdict to the agent whose tool this is, if there is one."""
    answers = _collected.get()
    others = (listener for find in other_listeners if (listener := find()))
    listener = next(others, None) if answers is None else lambda _, inner: answers.append(inner)
    if listener is None:
        return
    draft = evidence()
    messages = list(draft.messages or ())
    # The inner agent's request was written by the outer model, so only what follows it is evidence.
    start = next((at + 1 for at in reversed(range(len(messages))) if messages[at].role == "user"), 0)
    work = [replace(part, content="") if part.tool_calls else part for part in messages[start:] if _is_work(part)]
    for number, source in enumerate(draft.sources or ()):
        call = ToolCall(source.id or f"source-{number}", RETRIEVAL)
        work += [Message("assistant", "", (call,)), Message("tool", source.text, (), call.id, call.name)]
    delivered_at_risk = report["status"] == "RISK" and report.get("ruling", report["action"]) in ("annotate", "approve")
    disputed = [answer.strip(), *(finding["text"] for finding in report["findings"])] if delivered_at_risk else []
    verdict = {key: value for key, value in report.items() if key in ("status", "action", "findings", "repairs")}
    listener(answer.strip(), {"verdict": verdict, "rows": list(map(as_row, work)), "disputed": disputed})


def with_inner(result: Message, inner: Sequence[InnerAnswer]) -> list[Message]:
    """The calls made inside a tool, and then its result, less the words that were found at risk there."""
    text = result.content
    for disputed in filter(None, (disputed for one in inner for disputed in one["disputed"])):
        text = text.replace(disputed, _UNVERIFIED)
    return [*as_messages([row for one in inner for row in one["rows"]]), replace(result, content=text)]


def verdicts_of(tool: str | None, inner: Sequence[InnerAnswer]) -> list[Report]:
    return [{"tool": tool, **one["verdict"]} for one in inner]


def _is_work(message: Message) -> bool:
    return message.role == "tool" or bool(message.tool_calls)
