"""The question put to a person about a held answer, and their reply."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sayso.errors import InputError
from sayso.review._options import KEY, Report

WAITING = "This answer is waiting for a person to review it."

_CHOICES = ["approve", "edit", "reject"]
_HOW = 'Resume with "approve", "reject", or {"type": "edit", "text": "the new answer"}.'


@dataclass(frozen=True)
class Ruling:
    """A person's decision. `text` is the answer after an edit."""

    type: str
    text: str = ""

    def applied_to(self, report: Report) -> Report:
        return {**report, "action": "interrupt", "ruling": self.type}


def question(report: Report, error: str = "") -> Report:
    """What the application is given to show. `error` says why its last reply was not understood."""
    asked = {KEY: report, "draft": report["draft"], "choices": list(_CHOICES), "description": _HOW}
    return {**asked, "error": error} if error else asked


def read_ruling(reply: object) -> Ruling:
    """Read a reply, which may come in the `decisions` list of LangChain's tool approvals."""
    if isinstance(reply, Mapping) and isinstance(listed := reply.get("decisions"), list) and len(listed) == 1:
        reply = listed[0]
    fields = reply if isinstance(reply, Mapping) else {"type": reply}
    choice, text = str(fields.get("type")).strip().lower(), fields.get("text")
    if choice not in _CHOICES or (choice == "edit" and not isinstance(text, str)):
        raise InputError(f"that reply was not understood. {_HOW}")
    return Ruling(choice, text if isinstance(text, str) and choice == "edit" else "")
