"""The review as one step of a user's own workflow."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Unpack

from llama_index.core.llms import ChatMessage

from sayso._procedure import arun
from sayso.errors import InputError
from sayso.messages import Source, to_json
from sayso.review._adapter import Draft, Loop, Options, TurnState, shows_options
from sayso_llamaindex._context import current_context
from sayso_llamaindex._convert import to_sayso, to_sources
from sayso_llamaindex._events import DraftEvent, RepairEvent, ReviewedEvent


@shows_options()
class ReviewStep:
    """Reviews a `DraftEvent` in your own workflow. One instance serves any number of runs at once.

    Awaiting it gives a `ReviewedEvent` or, under `on_risk="repair"`, maybe a `RepairEvent`. A rubric needs `judge=`.
    A `user` function is given the `context=` of `begin`.

    Args:
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        review = ReviewStep(on_risk="block")
        reviewed = await review(DraftEvent(text="The toll is $12.", sources=["The toll is $9."]))
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._loop = Loop("llamaindex.workflow", options, has_author=False)

    async def begin(self, question: str, *, messages: Sequence[ChatMessage] = (), context: object = None) -> DraftEvent:
        """Recall and record corrections. Only a memory or an anchor needs this.

        Returns:
            An empty draft. Put its `guidance` in the user's message, and return its `redraft` of the model's reply.
        """
        history = to_sayso(_with_question(messages, question))
        turn = await arun(self._loop.begin(history, current_context() if context is None else context))
        return DraftEvent(text="", question=question, messages=list(messages), turn=vars(turn))

    async def __call__(self, ev: DraftEvent) -> ReviewedEvent | RepairEvent:
        if not isinstance(ev, DraftEvent):
            raise InputError(f"ReviewStep takes a DraftEvent, not {type(ev).__name__}.")
        loop, turn = self._loop, TurnState(**deepcopy(ev.turn)) if ev.turn else TurnState(ev.question)
        if loop.guides and not ev.turn:
            turn.degrade("guidance", "this draft did not come from begin(), so nothing was recalled or restated.")
        sources = [Source(text) for text in ev.sources if isinstance(text, str)]
        sources += to_sources(node for node in ev.sources if not isinstance(node, str))
        failed = turn.repairing and not ev.text.strip()
        if failed:
            # An empty text makes no claim, and so would pass.
            turn.degrade("repair", "the model gave no text.")
        text = turn.draft if failed else ev.text
        draft = Draft(text, ev.question, to_sayso(_with_question(ev.messages, ev.question)), sources or None)
        decision = await arun(loop.judge(turn, draft, can_repair=not failed))
        if decision.action == "repair":
            sent_back, prompt = ev.redraft(ev.text, turn=vars(turn)), _repair_prompt(ev, turn, sources)
            return RepairEvent(draft=sent_back, instruction=turn.instruction, prompt=prompt)
        await arun(loop.finish(turn, decision.report, text, lambda: draft))
        return ReviewedEvent(text=decision.text, sayso=decision.report)


def _with_question(messages: Sequence[ChatMessage], question: str) -> list[ChatMessage]:
    last = next((message.content for message in reversed(messages) if message.role == "user"), None)
    return [*messages, ChatMessage(role="user", content=question)] if question and question != last else [*messages]


def _repair_prompt(ev: DraftEvent, turn: TurnState, sources: Sequence[Source]) -> list[ChatMessage]:
    """The conversation as it was, with all that is new at the end."""
    evidence = f"The sources, as JSON data: {to_json([source.text for source in sources])}" if sources else ""
    note = ChatMessage(role="user", content="\n\n".join(filter(None, [turn.preamble, evidence, turn.instruction])))
    return [*_with_question(ev.messages, ev.question), ChatMessage(role="assistant", content=ev.text), note]
