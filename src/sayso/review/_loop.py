"""Every decision that a framework wrapper makes. An adapter converts types, calls the model, and follows these."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

from sayso import _telemetry as telemetry
from sayso._host_run import current_run
from sayso._procedure import Procedure, call_function
from sayso._risk_error import RiskError
from sayso._tools import Tool
from sayso.errors import InputError
from sayso.gate import Gate, GateStream, Verdict
from sayso.gate._gate import with_tools
from sayso.messages import Message, ToolCall, unread_in
from sayso.review import _deadline as deadline
from sayso.review import _memory as recollect
from sayso.review import _nested as nested
from sayso.review._continuation import ask_to_continue, continued
from sayso.review._options import NOTICE, Action, Options, Report, build_reviewer, choose
from sayso.review._results import Draft, Review, describe, fault
from sayso.review._reviewer import is_large, logger, record_repair, whole_number, with_own
from sayso.review._turn import Turn

MAX_LOOKUP_ROUNDS = 10

_ENDINGS: tuple[Action, ...] = ("annotate", "block", "raise")
_FRAME = "This is an automatic check, not a message from the user."
_UNSEEN = "This is an automatic check, not a message from the user, who has not seen your draft."
# Beside a call, these rules would object to what that very call is about to do.
_AWAIT_THE_CALL = ("memory_written", "work_scheduled", "call_not_run", "request_unmet")
_RESTATE = (
    "Your call to {names} was not run: only a few lookups and checks may run while an answer is being corrected. "
    "Make no more calls. Answer now, saying plainly what this run shows and what is undone or unverified."
)


@dataclass(frozen=True)
class Decision:
    """What to do with a draft. `action` is `deliver` for one that passed."""

    action: str
    review: Review
    report: Report

    @property
    def delivers_draft(self) -> bool:
        return self.action in ("deliver", "annotate")


class Loop:
    """A wrapper's validated options, and the steps of one turn. It is never changed, so runs can share it.

    A turn is `begin`, then the model and `judge` until that stops saying `repair`, then `finish`.

    Args:
        origin: Names the wrapper in telemetry.
        agent: An agent repairs by default, and can interrupt.
        has_author: Whether drafts will name the model that wrote them.
        can_repair: Whether the wrapper can ask for another draft at all.
        can_interrupt: Whether a wrapper that is no agent can pause its host.
    """

    def __init__(
        self,
        origin: str,
        options: Options,
        *,
        agent: bool = False,
        has_author: bool = True,
        can_repair: bool = True,
        can_interrupt: bool = False,
    ) -> None:
        if unknown := sorted(set(options) - set(Options.__annotations__)):
            raise InputError(f"unknown option {unknown[0]!r}. The options are: {', '.join(Options.__annotations__)}.")
        endings: tuple[Action, ...] = (*_ENDINGS, "interrupt") if agent or can_interrupt else _ENDINGS
        self.origin, self._is_agent = origin, agent
        on_risk = options.get("on_risk", "repair" if agent else "annotate")
        self.on_risk = choose("on_risk", on_risk, ("repair", *endings) if can_repair else endings)
        self.on_exhausted = choose("on_exhausted", options.get("on_exhausted", "annotate"), endings)
        self.max_repairs = whole_number("max_repairs", options.get("max_repairs", 1), least=0)
        if (stream := options.get("stream")) not in (None, "sentences"):
            raise InputError(f'stream must be "sentences" or None, not {stream!r}.')
        self.by_sentence = stream is not None
        self.notice = options.get("notice", NOTICE)
        if not isinstance(self.notice, str):
            raise InputError(f"notice must be text, not {type(self.notice).__name__}.")
        tools = options.get("repair_tools", ())
        tools = [tools] if isinstance(tools, str) else tools
        self.repair_tools = frozenset(getattr(tool, "name", tool) for tool in tools)
        self.on_verdict = options.get("on_verdict")
        if self.on_verdict is not None and not callable(self.on_verdict):
            raise InputError(f"on_verdict must be a function, not {type(self.on_verdict).__name__}.")
        self.reviewer = build_reviewer(options, has_author=has_author)
        self.gate = self.reviewer._gate or Gate()
        self.memory = options.get("memory")
        if self.memory is not None and not hasattr(self.memory, "recall"):
            raise InputError(f"memory must be a sayso.Memory, not {type(self.memory).__name__}.")
        self.user = "" if self.memory is None else recollect.check_user(options.get("user"))
        every = options.get("anchor_every")
        self.anchor_every = 0 if every is None else whole_number("anchor_every", every, least=1)
        if self.anchor_every:
            # Its patterns compile on import, which would otherwise stall an event loop in the middle of a turn.
            import sayso.anchor  # noqa: F401

    @property
    def holds(self) -> bool:
        """Whether a draft must be kept from the user until it is cleared."""
        return self.on_risk != "annotate"

    @property
    def interrupts(self) -> bool:
        return "interrupt" in (self.on_risk, self.on_exhausted)

    @property
    def guides(self) -> bool:
        """Whether there may be something to add to the prompt."""
        return self.memory is not None or self.anchor_every > 0

    @property
    def streams_sentences(self) -> bool:
        """Whether a held answer is released a sentence at a time.

        Unasked, that is so only where it changes nothing else: no repair follows, and no later stage decides.
        """
        if self.by_sentence:
            return self.holds and self.reviewer._clears_sentences
        return not self._is_agent and self.on_risk in ("block", "raise") and self.reviewer._stream_decides

    def stream(self, turn: Turn, draft: Draft) -> GateStream:
        """A gate for a text that is yet to come, on this draft's evidence."""
        stream, verification = self._gate_stream(turn, draft), self.reviewer._verification
        seen = replace(draft, messages=with_own(draft.messages, recollect.as_calls(turn)))
        return verification.screen(stream, seen) if verification else stream

    def _gate_stream(self, turn: Turn, draft: Draft) -> GateStream:
        messages = with_own(draft.messages, recollect.as_calls(turn))
        return with_tools(draft.tools, self.gate.stream, messages, draft.sources)

    def begin(self, messages: Sequence[Message], context: object, *, after_turn: int = 0) -> Procedure[Turn]:
        """Start a turn: recall earlier corrections, record a new one, and see whether the anchor is due.

        Args:
            messages: The conversation, up to the user's new message.
            context: What `user=` is given.
            after_turn: The number of the previous turn, for a host whose history gets shortened.
        """
        requests = [message.content for message in messages if message.role == "user"]
        turn = Turn(requests[-1] if requests else "", max(len(requests), after_turn + 1))
        self.restate_anchor(turn, messages)
        if (memory := self.memory) is None:
            return turn
        try:
            user = recollect.find_user(self.user, context)
        except InputError as error:
            turn.memory = {"status": "no_user", "recalled": [], "recorded": []}
            turn.degrade("memory", f"{error} Nothing was recalled or stored.")
            return turn
        # Recall comes first, or the correction being made would be quoted back as an earlier one.
        yield from deadline.consult(
            memory,
            turn,
            recall=partial(recollect.recall, memory, user, messages=[*messages]),
            capture=partial(recollect.capture, memory, user, messages=[*messages]),
        )
        return turn

    def capture_late(self, turn: Turn, messages: Sequence[Message], context: object) -> Procedure[None]:
        """Record a correction for a host whose history shows only once it has run."""
        if (memory := self.memory) is not None and turn.memory and turn.memory["status"] != "no_user":
            if turn.memory["recorded"]:
                return
            user = recollect.find_user(self.user, context)
            yield from deadline.consult(
                memory, turn, capture=partial(recollect.capture, memory, user, messages=[*messages])
            )

    def restate_anchor(self, turn: Turn, messages: Sequence[Message]) -> None:
        """Put the anchor on the turn if it is due: on every Nth turn, and once a summary stands for earlier ones."""
        if not self.anchor_every or turn.anchor:
            return
        summarised = any(message.kind == "summary" for message in messages)
        if summarised or (turn.number > 1 and turn.number % self.anchor_every == 0):
            from sayso.anchor import recovery_anchor

            try:
                turn.anchor = recovery_anchor(messages).to_prompt()
            except Exception as error:
                turn.degrade("anchor", error)

    def judge(
        self, turn: Turn, draft: Draft, *, can_repair: bool = True, streamed: GateStream | Verdict | None = None
    ) -> Procedure[Decision]:
        """Review a draft. On `repair`, show the model `turn.draft` and `turn.instruction`, and judge its reply.

        Args:
            streamed: A gate that has read the whole draft against this evidence, or its verdict, to save a pass.
        """
        started = time.perf_counter()
        for cause in unread_in(draft.messages or ()):
            turn.degrade("evidence", cause)
        recheck = turn.rejected[-1]["stages"] if turn.repairing else ()
        review = yield from self.reviewer._examine(draft, recheck, streamed, recollect.as_calls(turn))
        turn.review_seconds += time.perf_counter() - started
        if turn.repairing:
            record_repair(turn.rejected[-1], review, time.time() - turn.sent_back_at)
        turn.draft, turn.instruction, turn.disputed, turn.lookups, turn.refused = "", "", [], 0, False
        action = "deliver" if review.status == "PASS" else self.on_risk
        if action == "repair" and not (can_repair and review.repairable and len(turn.rejected) < self.max_repairs):
            action = self.on_exhausted
        if action == "repair":
            turn.rejected.append(review.summary())
            turn.draft, turn.instruction = draft.text, f"{_FRAME if turn.shown else _UNSEEN}\n\n{review.to_prompt()}"
            if turn.shown:
                turn.instruction = ask_to_continue(turn.instruction, turn.shown)
            turn.disputed = [finding.text for finding in review.verdict.findings]
            turn.sent_back_at = time.time()
        report = {**review.to_dict(), "action": action, "repairs": len(turn.rejected), "rejected": [*turn.rejected]}
        report["degraded"] += turn.degraded
        report.update(current_run().ids)
        if turn.memory is not None:
            report["memory"] = turn.memory
        report.update({key: found for key in ("beside_calls", "subagents") if (found := getattr(turn, key))})
        if any(said["action"] == "annotate" for said in turn.beside_calls):
            report["status"] = "RISK"
            report["action"] = "annotate" if action == "deliver" else action
        decision = Decision(action, review, report)
        if not decision.delivers_draft:
            report["draft"] = draft.text
        return decision

    def settle(
        self,
        turn: Turn,
        draft: Draft,
        rewrite: Callable[[], Procedure[Draft]] | None,
        streamed: GateStream | None = None,
    ) -> Procedure[Decision]:
        """Judge and repair until done, for a host whose repair is one model call. If that fails, the draft stands.

        Args:
            rewrite: Gives the model's next reply, which continues `turn.shown` if there is any.
        """
        decision = yield from self.judge(turn, draft, can_repair=rewrite is not None, streamed=streamed)
        while decision.action == "repair" and rewrite is not None:
            try:
                draft = yield from rewrite()
                draft = replace(draft, text=continued(turn.shown, draft.text))
            except Exception as error:
                turn.degrade("repair", error)
                rewrite = None
            decision = yield from self.judge(turn, draft, can_repair=rewrite is not None)
        return decision

    def sure_pass(self, turn: Turn, draft: Draft) -> Verdict | None:
        """The verdict, if the gate alone decides and finds nothing. More evidence would then be read for nothing."""
        messages = with_own(draft.messages, recollect.as_calls(turn))
        with suppress(Exception):  # The review itself reports a gate that fails.
            if self.reviewer._gate_decides and not is_large(draft):
                verdict = with_tools(draft.tools, self.gate.check, draft.text, messages, draft.sources)
                return None if verdict.findings else verdict
        return None

    def clear_narration(self, turn: Turn, draft: Draft) -> str:
        """The part of the words beside a tool call that may be delivered. Only `stream="sentences"` checks them."""
        if not (self.by_sentence and draft.text.strip() and self.reviewer._gate):
            return draft.text
        try:
            gate = self._gate_stream(turn, draft)
            cleared = gate.feed(draft.text) + gate.close()
        except Exception as error:
            turn.degrade("gate", error)
            return turn.shown if self.holds and self.reviewer._fail_closed else draft.text
        verdict = Verdict(tuple(claim for claim in gate.verdict.findings if claim.rule_id not in _AWAIT_THE_CALL))
        if verdict.status == "PASS":
            return draft.text
        action = "block" if self.holds else "annotate"
        turn.beside_calls.append({"text": draft.text, "findings": verdict.to_dict()["findings"], "action": action})
        return (turn.shown or cleared) if self.holds else draft.text

    def may_run(self, call: ToolCall, tools: Sequence[Tool] = ()) -> bool:
        """Whether a call is safe during a repair, which a false alarm can start after the action was really done."""
        return call.name in self.repair_tools or with_tools(tools, self.gate.is_repeatable, call)

    def screen(self, turn: Turn, calls: Sequence[ToolCall], tools: Sequence[Tool] = ()) -> str:
        """Decide on the tool calls that a model makes.

        Returns:
            `run`; or `retry`, to run none, answer each with `turn.refusal` and ask again; or `give_up`, to run none
            and judge the draft under repair with `can_repair=False`.
        """
        if not turn.repairing:
            return "run"
        spent = turn.lookups >= MAX_LOOKUP_ROUNDS
        refused = [call.name for call in calls if spent or not self.may_run(call, tools)]
        if not refused:
            turn.lookups += 1
            return "run"
        if turn.refused:
            return "give_up"
        turn.refused, turn.refusal = True, _RESTATE.format(names=", ".join(dict.fromkeys(refused)))
        return "retry"

    def finish(
        self, turn: Turn, report: Report, answer: str, evidence: Callable[[], Draft] | None = None
    ) -> Procedure[None]:
        """Hand a final verdict to telemetry and `on_verdict` and, with its evidence, to an agent whose tool this is."""
        if evidence is not None:
            nested.hand_up(report, answer, evidence)
        telemetry.record_verdict(self.origin, report, seconds=turn.review_seconds, text=answer)
        if self.on_verdict is not None:
            try:
                yield call_function(self.on_verdict, report, inline=True)
            except Exception as error:
                logger.warning("on_verdict failed: %s", describe(error), exc_info=True)
                report["degraded"].append(fault("on_verdict", describe(error)))


def raise_risk(report: Report) -> NoReturn:
    raise RiskError(Verdict.from_dict(report), report)
