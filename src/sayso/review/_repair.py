"""The loop that calls a model until its answer passes, its repairs are used up, or it has tools to run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sayso._procedure import Procedure
from sayso._tools import Tool
from sayso.messages import ToolCall
from sayso.review._loop import Decision, Loop
from sayso.review._turn import TurnState

MAX_LOOKUP_ROUNDS = 10

# Takes the place of a `return_direct` tool's output that was held.
WITHHELD_TEXT = "This tool ran. Its output was not delivered."

_RESTATE = (
    "Your call to {names} was not run: only a few lookups and checks may run while an answer is being corrected. "
    "Make no more calls. Answer now, saying plainly what this run shows and what is undone or unverified."
)


class RepairLoop(ABC):
    """A subclass calls one framework's model, and keeps its latest reply. `_settle` decides what happens to that."""

    _loop: Loop
    _turn: TurnState
    _max_lookup_rounds = MAX_LOOKUP_ROUNDS
    # The host's own control flow, which must not be taken for a failed repair.
    _host_errors: tuple[type[Exception], ...] = ()

    def _settle(self, *, has_reply: bool = False) -> Procedure[Decision | None]:
        """Returns the final decision, or None if the host is to run the calls in the latest reply.

        Args:
            has_reply: The first reply is already there, and need not be asked for.
        """
        turn = self._turn
        while has_reply or (yield from self._try_to_ask()):
            has_reply = False
            if (calls := self._pending_calls()) is None:
                decision = yield from self._judge(can_repair=True)
                if decision.action != "repair":
                    return decision
                self._send_back()
            elif not turn.repairing:
                return None
            elif not (unsafe := self._unsafe(calls)):
                turn.lookups += 1
                return None
            elif turn.refused:
                break
            else:
                turn.refused, turn.refusal = True, _RESTATE.format(names=", ".join(dict.fromkeys(unsafe)))
                self._refuse()
        # The repair has failed. Its draft is judged again, since the lookups made meanwhile may have borne it out.
        self._restore_draft()
        return (yield from self._judge(can_repair=False))

    def _try_to_ask(self) -> Procedure[bool]:
        try:
            yield from self._ask()
        except Exception as error:
            if not self._turn.repairing or isinstance(error, self._host_errors):
                raise
            self._turn.degrade("repair", error)
            return False
        return True

    def _unsafe(self, calls: Sequence[ToolCall]) -> list[str]:
        spent, tools = self._turn.lookups >= self._max_lookup_rounds, self._offered_tools()
        return [call.name for call in calls if spent or not self._loop.may_run(call, tools)]

    @abstractmethod
    def _ask(self) -> Procedure[None]:
        """Call the model, and keep its reply."""

    @abstractmethod
    def _judge(self, *, can_repair: bool) -> Procedure[Decision]:
        """Give the latest answer and its evidence to `Loop.judge`."""

    def _pending_calls(self) -> Sequence[ToolCall] | None:
        """The calls that the host would run for the latest reply, or None if it is an answer."""
        return None

    def _offered_tools(self) -> Sequence[Tool]:
        return ()

    def _send_back(self) -> None:
        """Add the rejected answer and `turn.instruction` to the next request, unless `_ask` does that."""
        return None

    def _refuse(self) -> None:
        """Add the calls to the next request, each with `turn.refusal` as its result."""
        return None

    def _restore_draft(self) -> None:
        """Make the draft that was last sent back the latest answer again."""
        return None
