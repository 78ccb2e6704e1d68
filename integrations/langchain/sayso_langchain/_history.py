"""An agent's whole conversation, though a summary or a trimmer has deleted messages from its state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from sayso._procedure import Procedure
from sayso.messages import NOT_RECORDED, Message, as_messages
from sayso.review._adapter import Decision, Draft, Loop
from sayso_langchain._evidence import evidence_in, subagent_verdicts, without_redacted_work
from sayso_langchain._evidence_log import MAX_CHARS, Entry, EvidenceLog, from_ledger, is_due_to_fold
from sayso_langchain._internals import checkpointer_of, current_config, redacts_input, saved_messages
from sayso_langchain._state import MiddlewareTurn

# Marks a tool message whose text was taken out of the history.
WITHHELD = "sayso_withheld"

_CUT = "Some of what has left this thread's history was shortened or not kept."
_MAX_RUNS = 1024

# For each turn under way: its messages as last seen, and how many of those are known to be redacted. They are needed
# only when middleware deletes some, so they stay in the process and out of checkpoints.
_last_seen: dict[str, tuple[Sequence[BaseMessage], int]] = {}


class History:
    """Lives for one hook. `update` holds its changes to the state."""

    def __init__(self, state: Mapping[str, Any], turn: MiddlewareTurn) -> None:
        self.update: dict[str, Any] = {}
        self._state, self._turn, self._messages = state, turn, state["messages"]
        self._cut = False

    def keep_departed(self, *, redacted: bool) -> Procedure[None]:
        """Keep the evidence of the messages that were deleted since the last call.

        Args:
            redacted: Whether `PIIMiddleware` has seen all of the messages, which is so in a model step.
        """
        turn, messages = self._turn, self._messages
        checked = min(turn.seen, len(messages))
        if turn.seen and not self._were_seen(messages):
            self._keep((yield from self._earlier()))
        seen = messages if redacted else self._surely_redacted(messages)
        turn.run = turn.run or uuid4().hex[:12]
        turn.seen, turn.seen_last = len(seen), seen[-1].id if seen else None
        _last_seen[turn.run] = list(seen), len(seen) if redacted else checked
        for run in list(_last_seen)[:-_MAX_RUNS] if len(_last_seen) > _MAX_RUNS else ():
            _last_seen.pop(run, None)

    def fold(self) -> None:
        """Between turns, move the recent entries to the older ones if they have grown."""
        recent, older = self._packed("sayso_recent"), self._packed("sayso_older")
        if is_due_to_fold(recent, older):
            merged = EvidenceLog.of(older)
            merged.fold_in(EvidenceLog.of(recent))
            self.update.update(sayso_recent="", sayso_older=merged.pack())

    def end(self) -> None:
        _last_seen.pop(self._turn.run, None)

    def recent(self) -> list[Message]:
        """The live messages, with the recently deleted ones back in their places."""
        return self._restored(self._entries("sayso_recent"))

    def whole(self) -> list[Message]:
        live = {message.id for message in self._messages if WITHHELD not in message.additional_kwargs}
        copied = from_ledger(self._state.get("sayso_ledger") or (), live)
        return self._restored([*copied, *self._entries("sayso_older"), *self._entries("sayso_recent")])

    def around(self, draft: Draft, history: list[Message]) -> Draft:
        """A draft with the history between its own messages: what the model was told, and what the provider ran."""
        self._turn.read_question(history)
        own = list(draft.messages or ())
        told = list(takewhile(lambda message: message.role == "system" and not message.kind, own))
        hosted = own[len(told) :]
        return replace(draft, question=self._turn.question, messages=[*told, *history, *hosted])

    def judge(self, loop: Loop, draft: Draft, *, can_repair: bool = True) -> Procedure[Decision]:
        turn = self._turn
        turn.subagents = subagent_verdicts(self._messages)
        judged = self.around(draft, self.recent())
        # Older evidence is read only when it might matter, so that a turn costs the same however long the thread is.
        has_older = self._packed("sayso_older") or self._state.get("sayso_ledger")
        passed = loop.early_pass(turn, judged) if has_older else None
        if has_older and passed is None:
            judged = self.around(draft, self.whole())
        decision = yield from loop.judge(turn, judged, can_repair=can_repair, checked=passed)
        if self._cut and decision.report["findings"]:
            decision.report["not_seen"] = [*decision.report.get("not_seen", ()), _CUT]
        return decision

    def _were_seen(self, messages: Sequence[BaseMessage]) -> bool:
        """Whether this list still begins with the messages that were last seen."""
        return len(messages) >= self._turn.seen and messages[self._turn.seen - 1].id == self._turn.seen_last

    def _earlier(self) -> Procedure[Sequence[BaseMessage] | None]:
        """The messages before the deletion. If that was between runs or in another process, a checkpoint has them."""
        seen, checked = _last_seen.get(self._turn.run, ((), 0))
        if self._were_seen(seen):
            # A history that the caller passed in may have been redacted and summarised in one go.
            doubted = seen[checked:] if redacts_input(self._state) else ()
            blank = [HumanMessage("", id=one.id) if isinstance(one, HumanMessage) else one for one in doubted]
            return [*seen[: len(seen) - len(blank)], *blank]
        if checkpointer_of(config := current_config()) is None:
            return None
        try:
            saved = yield saved_messages(config, self._were_seen)
        except Exception as error:
            self._turn.degrade("history", error)
            return None
        return saved and self._surely_redacted(saved)

    def _surely_redacted(self, messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
        """The messages up to the model's last reply, which `PIIMiddleware` must have seen."""
        end = next((at for at in reversed(range(len(messages))) if isinstance(messages[at], AIMessage)), -1)
        return messages[: end + 1]

    def _keep(self, earlier: Sequence[BaseMessage] | None) -> None:
        recent = EvidenceLog.of(self._packed("sayso_recent"))
        recent.cut |= earlier is None
        live = {message.id for message in self._messages}
        copied = {entry["id"] for entry in self._state.get("sayso_ledger") or ()}
        after = None
        for message in earlier or ():
            if message.id in live:
                after = message.id
            elif message.id not in copied:
                recent.add(message.id, self._evidence(without_redacted_work(message), {}), after)
        recent.fit(MAX_CHARS)
        self.update["sayso_recent"] = recent.pack()

    def _packed(self, key: str) -> str:
        packed: str = self.update.get(key, self._state.get(key)) or ""
        return packed

    def _entries(self, key: str) -> list[Entry]:
        log = EvidenceLog.of(self._packed(key))
        self._cut |= log.cut
        return log.entries

    def _restored(self, entries: Sequence[Entry]) -> list[Message]:
        live = {message.id for message in self._messages}
        rows: dict[str | None, list[Any]] = defaultdict(list)
        for entry in entries:
            rows[entry["after"] if entry["after"] in live else None] += entry["rows"]
        whole = as_messages(rows.pop(None, ()))
        for message in self._messages:
            whole += self._evidence(message, self._turn.withheld)
            whole += as_messages(rows[message.id]) if message.id in rows else ()
        return whole

    def _evidence(self, message: BaseMessage, withheld: Mapping[str, str]) -> list[Message]:
        if isinstance(message, ToolMessage) and WITHHELD in message.additional_kwargs:
            message = message.model_copy(update={"content": withheld.get(message.tool_call_id, NOT_RECORDED)})
        return evidence_in([message])
