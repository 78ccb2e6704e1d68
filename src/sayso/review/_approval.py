"""Ask a person what to do with a held answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from sayso._procedure import Procedure, call_function
from sayso.review._results import KEY, Report

WAITING = "This answer is waiting for a person to review it."

_CHOICES = ["approve", "edit", "reject"]
_HOW = 'Resume with "approve", "reject", or {"type": "edit", "text": "the new answer"}.'


def ask_person(
    report: Report, notice: str, ask: Callable[[dict[str, Any]], object], error: str = ""
) -> Procedure[tuple[Report, str | None]]:
    """Ask until a reply is understood. Raising would leave a thread stuck, as hosts replay a reply on each resume.

    Args:
        ask: A sync or async function that pauses the host on a question, and returns the reply.
        error: Why the last reply was not understood, for a host that resumes in the middle.

    Returns:
        The report with its `ruling`, and the text to deliver in place of the draft, or None if it was approved.
    """
    while True:
        question = {KEY: report, "draft": report["draft"], "choices": list(_CHOICES), "description": _HOW}
        reply = yield call_function(ask, {**question, "error": error} if error else question, inline=True)
        # A client of LangChain's tool approvals wraps its reply in a list.
        if isinstance(reply, Mapping) and isinstance(listed := reply.get("decisions"), list) and len(listed) == 1:
            reply = listed[0]
        fields = reply if isinstance(reply, Mapping) else {"type": reply}
        choice, edited = str(fields.get("type")).strip().lower(), fields.get("text")
        if choice in _CHOICES and (choice != "edit" or isinstance(edited, str)):
            return {**report, "action": "interrupt", "ruling": choice}, {"edit": edited, "reject": notice}.get(choice)
        error = f"that reply was not understood. {_HOW}"
