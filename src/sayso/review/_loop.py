"""Every decision that a framework wrapper makes. An adapter converts types, calls the model, and follows these."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from sayso import _telemetry as telemetry
from sayso._host_run import current_run
from sayso._options import check_choice, check_int, check_type
from sayso._procedure import Call, Procedure, call_function
from sayso._risk_error import RiskError
from sayso._structured import withhold
from sayso._terminal import describe
from sayso._tools import Tool
from sayso.errors import InputError, SaysoError
from sayso.gate import Gate, GateStream, Verdict
from sayso.gate._gate import with_tools
from sayso.messages import Message, ToolCall, unread_in
from sayso.review._memory import UserMemory, find_user, with_remembered
from sayso.review._options import Options, build_pipeline, defaults
from sayso.review._pipeline import is_large, record_repair, run_gate
from sayso.review._results import Draft, Report, Review, fault, logger
from sayso.review._subagents import report_to_parent
from sayso.review._tools import acting_tools
from sayso.review._turn import TurnState, ask_to_continue

_FRAME = "This is an automatic check, not a message from the user."
_UNSEEN = "This is an automatic check, not a message from the user, who has not seen your draft."
# In words beside a tool call, these rules would object to what that call is about to do.
_AWAIT_THE_CALL = ("memory_written", "work_scheduled", "call_not_run", "request_unmet")


@dataclass(frozen=True)
class Decision:
    """What to do with a draft. `action` is `deliver` for one that passed."""

    action: str
    review: Review
    report: Report
    notice: str

    @property
    def delivers_draft(self) -> bool:
        return self.action in ("deliver", "annotate")

    @property
    def text(self) -> str:
        """What the user gets: the draft or the notice."""
        return self.review.answer if self.delivers_draft else self.notice

    def withhold(self, value: Any, notice: str | None = None) -> Any:
        """A structured draft with the notice in each string at risk. Only the gate's findings say which those are."""
        gate_alone = [stage.name for stage in self.review.objections] == ["gate"]
        spans = [(one.start, one.end) for one in self.review.verdict.findings if gate_alone]
        return withhold(value, spans, self.notice if notice is None else notice)


class Loop:
    """A wrapper's validated options, and the steps of one turn. It is never changed, so runs can share it.

    A turn is `begin`, then a `RepairLoop` that calls the model and `judge`, then `finish`.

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
        options = defaults(agent=agent) | options
        endings = ["annotate", "block", "raise", *(["interrupt"] if agent or can_interrupt else [])]
        self._origin, self._is_agent = origin, agent
        self.on_risk = check_choice("on_risk", options["on_risk"], ["repair", *endings] if can_repair else endings)
        self._on_exhausted = check_choice("on_exhausted", options["on_exhausted"], endings)
        self._max_repairs = check_int("max_repairs", options["max_repairs"], 0)
        self.by_sentence = check_choice("stream", options.get("stream"), ("sentences", None)) is not None
        self.notice = check_type("notice", options["notice"], str, "text")
        tools = [options["repair_tools"]] if isinstance(options["repair_tools"], str) else options["repair_tools"]
        self._repair_tools = frozenset(getattr(tool, "name", tool) for tool in tools)
        self._on_verdict = check_type("on_verdict", options.get("on_verdict"), Callable | None, "a function")
        self._pipeline = build_pipeline(options, has_author=has_author)
        self._gate = self._pipeline.gate or Gate()
        self._user, memory, every = options.get("user"), options.get("memory"), options.get("anchor_every")
        self.memory = None if memory is None else UserMemory(memory, self._user)
        self.anchor_every = 0 if every is None else check_int("anchor_every", every, 1)
        if self.anchor_every:
            # Its patterns compile on import, which would otherwise stall an event loop in the middle of a turn.
            import sayso.anchor  # noqa: F401

    @property
    def holds(self) -> bool:
        """Whether a draft must be kept from the user until it is cleared."""
        return self.on_risk != "annotate"

    @property
    def interrupts(self) -> bool:
        return "interrupt" in (self.on_risk, self._on_exhausted)

    @property
    def guides(self) -> bool:
        """Whether there may be something to add to the prompt."""
        return self.memory is not None or self.anchor_every > 0

    @property
    def streams_sentences(self) -> bool:
        """Whether a held answer is released a sentence at a time.

        Without `stream="sentences"`, it is only when that cannot change the outcome: no repair or later stage follows.
        """
        if self.by_sentence:
            return self.holds and self._pipeline.clears_sentences
        return not self._is_agent and self.on_risk in ("block", "raise") and self._pipeline.stream_decides

    def stream(self, turn: TurnState, draft: Draft) -> GateStream:
        """A gate for a text that is yet to come, on this draft's evidence."""
        draft, verification = with_remembered(draft, turn), self._pipeline.verification
        return verification.guard_stream(self._gate_stream(draft), draft) if verification else self._gate_stream(draft)

    def stream_is_slow(self, draft: Draft) -> bool:
        """Whether the evidence is so large that sentences must be checked off the event loop."""
        return self.streams_sentences and is_large(draft)

    def user_id(self, context: object) -> str:
        """The id that `user=` gives for this run, or an empty string."""
        with suppress(InputError):
            return find_user(self._user or "", context)
        return ""

    def begin(self, messages: Sequence[Message], context: object, *, after_turn: int = 0) -> Procedure[TurnState]:
        """Start a turn: recall earlier corrections, record a new one, and see whether the anchor is due.

        Args:
            messages: The conversation, up to the user's new message.
            context: What `user=` is given.
            after_turn: The number of the previous turn, for a host whose history gets shortened.
        """
        requests = [message.content for message in messages if message.role == "user"]
        turn = TurnState(requests[-1] if requests else "", max(len(requests), after_turn + 1))
        self.restate_anchor(turn, messages)
        if self.memory is not None:
            yield from self.memory.begin(turn, messages, context)
        return turn

    def restate_anchor(self, turn: TurnState, messages: Sequence[Message]) -> None:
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
        self, turn: TurnState, draft: Draft, *, can_repair: bool = True, checked: GateStream | Verdict | None = None
    ) -> Procedure[Decision]:
        """Review a draft. On `repair`, show the model `turn.draft` and `turn.instruction`, and judge its reply.

        Args:
            checked: A stream that has read the whole draft against this evidence, or its verdict, to save a pass.
        """
        started = time.perf_counter()
        for cause in unread_in(draft.messages or ()):
            turn.degrade("evidence", cause)
        recheck = turn.rejected[-1]["stages"] if turn.repairing else ()
        review = yield from self._pipeline.examine(draft, recheck, checked, with_remembered(draft, turn))
        turn.review_seconds += time.perf_counter() - started
        if turn.repairing:
            record_repair(turn.rejected[-1], review, time.time() - turn.sent_back_at)
        turn.draft, turn.instruction, turn.disputed, turn.lookups, turn.refused = "", "", [], 0, False
        action: str = "deliver" if review.status == "PASS" else self.on_risk
        if action == "repair" and not (can_repair and review.repairable and len(turn.rejected) < self._max_repairs):
            action = self._on_exhausted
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
        decision = Decision(action, review, report, self.notice)
        if not decision.delivers_draft:
            report["draft"] = draft.text
        return decision

    def verdict_on(self, draft: Draft) -> Procedure[Verdict]:
        """The verdict of the gate and the verifier alone, for an evaluator. Unlike `judge`, it raises their faults."""
        verdict: Verdict = yield Call(partial(run_gate, self._gate, draft))
        verification = self._pipeline.verification
        return (yield from verification.verify(draft, verdict)) if verification else verdict

    def early_pass(self, turn: TurnState, draft: Draft) -> Verdict | None:
        """The verdict, if the draft passes on this part of its evidence, so that the rest need not be loaded."""
        with suppress(Exception):  # The review itself reports a gate that fails.
            if self._pipeline.gate_decides and not is_large(draft):
                verdict = run_gate(self._gate, with_remembered(draft, turn))
                return None if verdict.findings else verdict
        return None

    def clear_narration(self, turn: TurnState, draft: Draft) -> str:
        """The part of the words beside a tool call that may be delivered. Only `stream="sentences"` checks them."""
        if not (self.by_sentence and draft.text.strip() and self._pipeline.gate):
            return draft.text
        try:
            gate = self._gate_stream(with_remembered(draft, turn))
            cleared = gate.feed(draft.text) + gate.close()
        except Exception as error:
            turn.degrade("gate", error)
            return turn.shown if self.holds and self._pipeline.fail_closed else draft.text
        verdict = Verdict(tuple(claim for claim in gate.verdict.findings if claim.rule_id not in _AWAIT_THE_CALL))
        if verdict.status == "PASS":
            return draft.text
        action = "block" if self.holds else "annotate"
        turn.beside_calls.append({"text": draft.text, "findings": verdict.to_dict()["findings"], "action": action})
        return (turn.shown or cleared) if self.holds else draft.text

    def may_run(self, call: ToolCall, tools: Sequence[Tool] = ()) -> bool:
        """Whether a call is safe during a repair. After a false alarm, an action would be done a second time."""
        return call.name in self._repair_tools or with_tools(tools, self._gate.is_repeatable, call)

    def repair_settings(self, settings: Iterable[Mapping[str, Any]], provider: str | None) -> dict[str, Any]:
        """What a repair adds to a request, so that the provider does not run its own tools again.

        The list of tools stays as it is, since a change would break the provider's cache.

        Args:
            settings: The mappings that may hold the request's `tools` and `mcp_servers`.
            provider: Its name. None if it cannot be sent a `tool_choice`, and then such tools are an error.
        """
        if not (acting := acting_tools(settings, self._repair_tools)):
            return {}
        if provider is None:
            raise SaysoError(
                f"the provider could run {', '.join(acting)} again, so the model was not asked. "
                "List in repair_tools those that are safe."
            )
        return {"tool_choice": {"type": "none"} if "anthropic" in provider.lower() else "none"}

    def finish(
        self,
        turn: TurnState,
        report: Report,
        answer: str,
        evidence: Callable[[], Draft] | None = None,
        announce: Call | None = None,
    ) -> Procedure[None]:
        """Give a final verdict to telemetry and `on_verdict`, and then raise `RiskError` if that was the decision.

        Args:
            evidence: Gives the answer's evidence, for a guarded agent that is running this wrapper as a tool.
            announce: Puts the report on the host's event stream, before any error is raised.
        """
        if evidence is not None:
            report_to_parent(report, answer, evidence)
        telemetry.record_verdict(self._origin, report, seconds=turn.review_seconds, text=answer)
        if self._on_verdict is not None:
            try:
                yield call_function(self._on_verdict, report, inline=True)
            except Exception as error:
                logger.warning("on_verdict failed: %s", describe(error), exc_info=True)
                report["degraded"].append(fault("on_verdict", describe(error)))
        if announce is not None:
            yield announce
        if report["action"] == "raise":
            raise RiskError(Verdict.from_dict(report), report)

    def _gate_stream(self, draft: Draft) -> GateStream:
        return with_tools(draft.tools, self._gate.stream, draft.messages, draft.sources)
