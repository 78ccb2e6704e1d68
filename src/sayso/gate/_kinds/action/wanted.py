"""What a statement of an action asks of the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate._cache import lazy
from sayso.gate._english.words import ACT_NOUNS, FUNCTION_WORDS, PAST, THINGS, stem, wordset
from sayso.gate._evidence.index import stems_of
from sayso.gate._kinds.action.meaning import WRITING
from sayso.gate._kinds.action.statement import ActionStatement

_STATES = {
    "enable": "active enabled open",
    "disable": "inactive disabled",
    "close": "resolved done",
    "book": "confirmed",
    "deploy": "live",
    "ship": "in_transit transit",
    "do": "succeeded",
}
_NOT_DENIED = r"(?<![a-z])(?<!not[ _])(?<!be )(?<!n't )(?<!not been )(?<!n't been )(?<!not yet )"
_NOT_EMPTY = r"(?![a-z])(?!_(?:at|on|by)\W{1,4}(?:null|none)|\W{1,4}(?:false|null|none|no\b))"
_BLAND = frozenset(map(stem, wordset("request change detail information info status process thing everything one")))


class Wanted:
    """What a statement says was done, in the terms of a call."""

    def __init__(self, statement: ActionStatement) -> None:
        self.statement, self.act = statement, statement.kind
        self.verb = statement.verb.removeprefix("was ")
        cut = statement.subject.index("|")
        words = [word for word in statement.subject if word not in FUNCTION_WORDS]
        self.head = stems_of(" ".join(word for word in statement.subject[:cut] if word not in FUNCTION_WORDS)) - _BLAND
        self.words = stems_of(" ".join(words)) - _BLAND
        self.things = {THINGS[word] for word in self.head if word in THINGS}
        self.files = [mark.rpartition("/")[2] for mark in statement.marks if re.fullmatch(r"[^@]+\.[a-z]{1,5}", mark)]

    @lazy
    def state(self) -> re.Pattern[str]:
        """The words by which a record shows that this was done."""
        broad = self.act in WRITING or self.act in ("enable", "disable", "send", "pay", "ship")
        words = {word for word, act in PAST.items() if act == self.act and not broad} | {self.verb}
        words |= set(_STATES.get(self.act, "").split()) | (
            {"shipped", "delivered"} if self.verb in ("shipped", "dispatched", "way") else set()
        )
        words -= {"in_transit", "transit"} if self.verb == "delivered" else {"way"}
        if PAST.get(self.verb, "do") == "do":
            words |= {"issued", "processed", "completed", "succeeded", "confirmed"} | (
                {"paid"} if self.act == "pay" else set()
            )
        return re.compile(f"(?i){_NOT_DENIED}(?:{'|'.join(map(re.escape, sorted(words)))}){_NOT_EMPTY}")


def names_act(stems: Iterable[str], wanted: Wanted) -> bool:
    """Whether one of these stems is a noun for the act, as "refund" is."""
    return any(ACT_NOUNS.get(word) == wanted.act for word in stems)
