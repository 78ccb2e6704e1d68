"""The end of a guarded agent's turn: ask a person if need be, store what the user gets, then report or raise."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from uuid import uuid4

from llama_index.core.agent.workflow import AgentOutput, AgentStreamStructuredOutput
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import HumanResponseEvent, StopEvent

from sayso._procedure import arun
from sayso.review._adapter import KEY, WAITING, Draft, ask_person
from sayso_llamaindex._agent_history import record_turn
from sayso_llamaindex._agent_step import AgentStep
from sayso_llamaindex._chat_memory import WatchedMemory
from sayso_llamaindex._events import ApprovalEvent
from sayso_llamaindex._internals import ITERATIONS, MEMORY, TOOL_RESULTS, ContextProxy, Generate

Finalize = Callable[[AgentOutput], Awaitable[AgentOutput]]


async def end_turn(step: AgentStep, output: AgentOutput, finalize: Finalize) -> AgentOutput:
    """Finish a decided turn. `finalize` is the agent's own, which moves its scratchpad to memory."""
    ctx, turn, loop, scratchpad = step.ctx, step.turn, step.guard.loop, step.guard.scratchpad
    report, structured = turn.report or {}, turn.structured
    held = report["action"] not in ("deliver", "annotate")
    if held or turn.stopped_early:
        text, structured = (loop.notice, turn.stand_in) if held else (turn.answer, structured)
        if report["action"] == "interrupt":
            report, ruled = await arun(ask_person(report, loop.notice, partial(_wait_for_reply, step), turn.problem))
            text, structured = (turn.answer, turn.structured) if ruled is None else (ruled, structured)
        text = turn.continued(text)
        await ctx.store.set(scratchpad.key, [*await ctx.store.get(scratchpad.key, default=[]), step.entry_of(text)])
        output = step.restated(text)
        if loop.holds and report["action"] != "raise":
            step.reply_stream().show(text)
    # A new event, because the verdict may hold the draft, and the old one is on the stream.
    output = await finalize(output)
    output = type(output)(**{name: getattr(output, name) for name in type(output).model_fields}, **dict(output.items()))
    await turn.clear(ctx)
    work, sources = turn.work(await ctx.store.get(TOOL_RESULTS, default=[]))
    await record_turn(ctx, turn.question, work, output.response.content or "")
    if report["action"] == "raise":
        await ctx.store.set(TOOL_RESULTS, [])
    await arun(loop.finish(turn, report, turn.answer, lambda: Draft(turn.answer, turn.question, work, sources or None)))
    if structured is not None:
        output.structured_response = structured
        ctx.write_event_to_stream(AgentStreamStructuredOutput(output=structured))
    output[KEY] = report
    return output


async def stop_early(step: AgentStep, generate: Generate) -> StopEvent:
    """Review the answer that `early_stopping_method="generate"` asks for, which no model step of the agent sees."""
    ctx, turn, scratchpad = step.ctx, step.turn, step.guard.scratchpad
    results = await ctx.store.get(TOOL_RESULTS, default=[])
    if not turn.stopped_early:

        def on_event(event: Any) -> None:
            if not step.guard.loop.holds and not isinstance(event, AgentOutput):
                ctx.write_event_to_stream(event)

        private = {MEMORY: WatchedMemory(step.memory, holds=True), TOOL_RESULTS: []}
        reply: ChatMessage = (await generate(ContextProxy(ctx, private, on_event))).result.response
        turn.answer, turn.structured, turn.stopped_early = reply.content or "", None, True
        turn.shown = turn.record = ""
        await step.judge(can_repair=False)
        # The scratchpad ends on a call that was never run, which a provider would refuse in the next turn.
        await ctx.store.set(scratchpad.key, [])
        await turn.save(ctx)
    output = await step.agent.finalize(ctx, step.restated(""), step.memory)
    output.tool_calls.extend(results)
    await ctx.store.set(TOOL_RESULTS, [])
    ctx.write_event_to_stream(step.restated("").model_copy(update={"response": output.response}))
    return StopEvent(result=output)


async def _wait_for_reply(step: AgentStep, question: dict[str, Any]) -> object:
    ctx, turn = step.ctx, step.turn
    turn.asked, turn.problem = turn.asked or f"sayso_{uuid4().hex}", question.get("error", "")
    await turn.save(ctx)
    event = ApprovalEvent(prefix=f"{WAITING} ", **question)
    # Waiting runs the step again, which would count as another iteration and could reach the limit.
    count = await ctx.store.get(ITERATIONS, default=1)
    await ctx.store.set(ITERATIONS, count - 1)
    reply = await ctx.wait_for_event(HumanResponseEvent, waiter_event=event, waiter_id=turn.asked, timeout=None)
    await ctx.store.set(ITERATIONS, count)
    turn.asked = ""
    return reply.get("response", dict(reply.items()))
