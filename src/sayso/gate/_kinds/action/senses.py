"""Everyday verbs for what a tool does under another name: to share a file is to add a permission."""

from __future__ import annotations

from sayso.gate._english.words import VERBS, stem, wordset
from sayso.gate._evidence.index import Step, stems_of
from sayso.gate._kinds.action.wanted import Wanted

# The verbs of a report, the acts of a call, and words of which the call's name or argument names must hold one.
_TABLE = (
    ("shared granted", "add create update", "permission acl policy role access collaborator member"),
    ("revoked", "delete update", "permission acl policy role collaborator member"),
    ("notified alerted paged", "do create", "incident alert page"),
    ("escalated forwarded routed", "create", "ticket case incident"),
    ("assigned reassigned", "update", "owner assignee"),
    ("archived", "update", "label folder"),
    ("blocked", "create add book", "event calendar"),
    ("saved stored recorded logged", "remember memorize memorise add create update", "remember memory memorize"),
    ("set", "create add", "standing recurring autopay"),
)
_SENSES = {
    verb: (wordset(acts) | set(map(stem, acts.split())), frozenset(map(stem, nouns.split())))
    for verbs, acts, nouns in _TABLE
    for verb in verbs.split()
}
_CALENDAR = frozenset(map(stem, wordset("off out time calendar morning afternoon hour slot day")))


def means(step: Step, wanted: Wanted) -> bool:
    """Whether the statement puts what this call does in other words."""
    verb, purpose, subject = wanted.verb, step.purpose, wanted.statement.subject
    named = stems_of(step.call.name)
    if verb in _SENSES and (verb != "blocked" or not _CALENDAR.isdisjoint(map(stem, subject))):
        acts, nouns = _SENSES[verb]
        if acts & purpose.acts and nouns & (named | stems_of(" ".join(key for key, _ in step.values[:50]))):
            return True
    if verb == "moved":
        # "Moved it to the trash" names the act after the verb.
        return any(VERBS.get(word) in ("delete", "close") for word in wanted.words & purpose.acts)
    if verb == "scheduled":
        return "send" in purpose.acts and wanted.things == {"message"}
    # `reset_password` sends "a password reset link".
    return verb == "sent" and "link" in subject and len(named) > 1 and named <= wanted.words


def rebooks(step: Step, wanted: Wanted, steps: list[Step]) -> bool:
    """Whether a booking was moved by making a new one and cancelling the old."""
    return (
        wanted.verb in ("moved", "rescheduled", "changed", "switched")
        and "booking" in wanted.things
        and "book" in step.purpose.acts
        and any(one.turn == step.turn and "cancel" in one.purpose.acts and not one.failure for one in steps[:20])
    )
