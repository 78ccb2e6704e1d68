"""The conversation before an agent's current turn: its chat memory, and what the context adds to that."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any

from llama_index.core.agent.workflow import ToolCallResult
from llama_index.core.memory import BaseMemory
from llama_index.core.workflow import Context

from sayso.messages import Message, as_messages, to_json
from sayso.messages._rows import as_row
from sayso_llamaindex._agent_team import stored_history
from sayso_llamaindex._convert import has_corrections, has_failed
from sayso_llamaindex._internals import MEMORY

MAX_CHARS = 200_000

_MARKS, _LEDGER, _LOST = "sayso_marks", "sayso_ledger", "sayso_memory_lost"
_MAX_MARKS = 1000


async def history(ctx: Context, memory: BaseMemory) -> list[Message]:
    """Everything up to the user's last message, even what no longer fits in the prompt."""
    messages = stored_history(await memory.aget_all(), memory)
    while messages and messages[-1].role != "user":
        messages.pop()
    if sum(message.role == "user" for message in messages) < 2:
        return [*await _lost_turns(ctx), *messages]
    marks = await ctx.store.get(_MARKS, default=None)
    for index, message in enumerate(messages if marks else ()):
        if message.role == "tool" and (mark := marks.get(_digest(message.content))):
            messages[index] = replace(message, is_error=True) if mark == "error" else replace(message, content="")
    return messages


async def mark_results(ctx: Context, results: list[ToolCallResult]) -> None:
    """Note for later turns what chat memory does not keep: which results were errors, and which were corrections."""
    marks = {
        _digest(result.tool_output.content): "error" if has_failed(result.tool_output) else "corrections"
        for result in results
        if has_failed(result.tool_output) or has_corrections(result)
    }
    if marks:
        merged = {**await ctx.store.get(_MARKS, default={}), **marks}
        await ctx.store.set(_MARKS, dict(list(merged.items())[-_MAX_MARKS:]))


async def record_turn(ctx: Context, question: str, results: list[Message], answer: str) -> None:
    """Copy a finished turn into the context. Past the limit the oldest go, but not the first, which has the goal."""
    rows = list(map(as_row, [Message("user", question), *results, Message("assistant", answer)]))
    turns: list[Any] = [*await ctx.store.get(_LEDGER, default=[]), {"rows": rows, "size": len(to_json(rows))}]
    while len(turns) > 2 and sum(turn["size"] for turn in turns) > MAX_CHARS:
        del turns[1]
    await ctx.store.set(_LEDGER, turns)


async def notice_lost_memory(ctx: Context) -> None:
    """Before a run. Some releases drop the chat memory of a context that is used again, which is not a reset."""
    if await ctx.store.get(_LEDGER, default=None):
        await ctx.store.set(_LOST, await ctx.store.get(MEMORY, default=None) is None)


async def _lost_turns(ctx: Context) -> list[Message]:
    turns = await ctx.store.get(_LEDGER, default=[])
    if turns and not await ctx.store.get(_LOST, default=False):
        await ctx.store.set(_LEDGER, [])
        return []
    return as_messages([row for turn in turns for row in turn["rows"]])


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:16]
