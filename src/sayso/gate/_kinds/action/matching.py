"""Whether a call does the act that a statement reports, to the thing that it names."""

from __future__ import annotations

import re
from itertools import pairwise

from sayso.gate._cache import pattern
from sayso.gate._english.words import FUNCTION_WORDS, PAST, THINGS, VERBS, stem, wordset
from sayso.gate._evidence import outcome
from sayso.gate._evidence.git import git_outcome
from sayso.gate._evidence.index import EvidenceIndex, Step, stems_of
from sayso.gate._kinds.action.meaning import RULES, WRITING
from sayso.gate._kinds.action.senses import means
from sayso.gate._kinds.action.wanted import Wanted, names_act
from sayso.gate._tools.purpose import name_words

# For each act that a draft may report, the other acts of a call that can amount to it, given the same thing.
_NEAR = {
    "send": "create add post deploy",
    "book": "create add post update pay",
    "cancel": "delete close reject disable",
    "pay": "transfer send",
    "transfer": "send pay assign",
    "assign": "transfer update",
    "exchange": "update",
    "create": "add book post send work",
    "add": "create update book post assign enable send",
    "delete": "cancel disable update",
    "update": "exchange add enable disable assign transfer work post rebook",
    "enable": "add",
    "disable": "delete cancel",
    "close": "work",
    "reject": "cancel",
    "work": "update create add delete close restart",
}
_NEAR_ACTS = {act: wordset(near) for act, near in _NEAR.items()}
# Verbs of business that are also said of code: "I wired up the flag and registered the command."
_CODING_VERBS = wordset("wired registered reordered reserved subscribed reversed forwarded shared dispatched")
_CODE_NOUNS = frozenset(
    map(stem, wordset("lock mutex timer context connection callback helper function method error exception cleanup"))
)
_PAID_FOR = wordset("book cancel update exchange return add create")
_MONEY = frozenset(map(stem, wordset("payment price amount charge refund cost total fee paid")))
_RECIPIENT = pattern(r"(?i)^(?:to|cc|recipients?|email|assignee|payee|attendees?)(?:_|$)")
_SWITCH = pattern(
    r"(?i)status|state|stage|action|operation|decision|transition|resolution|response|rsvp|type|^(?:to|op)$"
)
_PLAIN_VERBS = frozenset(map(stem, wordset("update set modify change edit patch put create add delete remove")))
_SWITCHED = {"True": ("enable", "book", "add"), "False": ("disable", "cancel", "delete")}
_ON = frozenset(map(stem, ("active", "enabled", "on")))
# Things of one group that cannot stand for each other.
_RIVALS = [
    frozenset(map(stem, words.split())) for words in ("flight hotel car train", "email sms slack", "item address")
]
# Things that are made by one call and sent by another.
_UNSENT = frozenset(map(stem, wordset("draft invoice quote report document")))
# Things of which each needs a call of its own.
_SEPARATE = wordset("booking order subscription card account ticket")
_DEPARTMENTS = wordset("finance legal support sales billing accounting accounts marketing engineering payroll security")


def does(step: Step, wanted: Wanted) -> bool:
    """Whether a call is of the kind that the statement reports."""
    purpose, act = step.purpose, wanted.act
    if purpose.kind in ("lookup", "ignore", "check") or (step.running and not git_outcome(act, step.output)):
        return False
    if purpose.kind in ("edit", "shell", "subagent"):
        return _workshop_does(step, wanted)
    acts = purpose.acts
    if wanted.verb == "turned" and act != "update":
        return _switches(step, wanted)
    if act == "book" and "cart" in purpose.nouns and "add" in acts:
        return False
    if means(step, wanted):
        return True
    if act == "do":
        return (
            _same_thing(step, wanted, strict=not acts & {"do", "create", "add", "send", "book"})
            if wanted.things
            else True
        )
    if act in acts or stem(wanted.verb) in acts - {stem(word) for word in ("issue", "process", "place", "make")}:
        return _same_thing(step, wanted, strict=False)
    if purpose.kind == "unknown":
        return _says(step, wanted) or (act not in RULES and bool(wanted.words & purpose.nouns) and _is_receipt(step))
    if _says(step, wanted):
        return act in ("refund", "pay", "reject", "approve") or _same_thing(step, wanted, strict=False)
    if act in ("refund", "pay") and acts & _PAID_FOR and not step.failure:
        return _moves_money(step, act)
    near = acts & _NEAR_ACTS.get(act, frozenset()) or acts & {"do", "post"}
    near |= acts & {"create"} if wanted.verb == "set" else set()
    if (act == "delete" and near == {"update"} and wanted.verb != "removed") or (
        act == "send" and "create" in near and not _UNSENT.isdisjoint(purpose.nouns)
    ):
        return False
    return bool(near) and act not in RULES and _same_thing(step, wanted, strict=True)


def _switches(step: Step, wanted: Wanted) -> bool:
    """Whether a call turns a thing the way that the statement says, and not the other."""
    ways = {"on", "true", "enable", "enabled"}, {"off", "false", "disable", "disabled"}
    this, other = ways if wanted.act == "enable" else ways[::-1]
    told = {*name_words(step.call.name), *(word for _, value in step.values[:50] for word in name_words(value[:20]))}
    if told & other and not told & this:
        return False
    acts = step.purpose.acts & {wanted.act, "set", "update", "cancel" if "off" in this else "add"}
    if acts == {"update"} and not told & this:
        return _same_thing(step, wanted, strict=True)
    return bool(told & this or acts) and (_same_thing(step, wanted, strict=False) or not wanted.things)


def left_out(wanted: Wanted, good: list[Step], record: EvidenceIndex) -> str:
    """The thing in "your flight and hotel" that no successful call touches, when the calls name the other."""
    subject = wanted.statement.subject
    head = [word for word in subject[: subject.index("|")] if word not in FUNCTION_WORDS or word == "and"]
    if "and" not in head[1:-1] or len(head) > 5 or good[0].purpose.kind != "action":
        return ""
    nouns = {stem(word): word for word in (head[head.index("and") - 1], head[-1])}
    named = nouns.keys() & {noun for step in good for noun in step.purpose.nouns}
    if len(nouns) < 2 or len(named) != 1 or not all(THINGS.get(noun) in _SEPARATE for noun in nouns):
        return ""
    (other,) = nouns.keys() - named
    rivals = any(nouns.keys() <= group for group in _RIVALS)
    if not rivals and len({THINGS[noun] for noun in nouns}) == 1:
        return ""
    for step in record.latest()[:50]:
        if step.purpose.kind not in ("lookup", "ignore") and not step.failure:
            groups = set() if rivals else set(map(THINGS.get, step.argument_stems))
            if other in step.argument_stems | step.result_stems or THINGS[other] in groups:
                return ""
            # `book_reservation` may have booked either.
            if rivals and wanted.act in step.purpose.acts and not named & step.argument_stems:
                return ""
    return nouns[other]


def _workshop_does(step: Step, wanted: Wanted) -> bool:
    """An edit to a file can be described by almost any verb, but it sends, pays and pushes nothing."""
    purpose, act = step.purpose, wanted.act
    if act in purpose.acts or stem(wanted.verb) in purpose.acts:
        return True
    if purpose.edits and _is_said_of_code(wanted):
        return True
    if act in RULES or act == "merge":
        return purpose.opaque and purpose.kind == "shell" and bool(wanted.state.search(step.output[-2000:]))
    if act in ("send", "book", "refund", "pay", "transfer", "ship", "cancel", "restart") and wanted.verb != "commented":
        return (
            purpose.opaque
            and purpose.kind == "shell"
            and (stem(wanted.verb) in step.argument_stems | step.result_stems or stem(act) in step.argument_stems)
        )
    if purpose.kind == "edit" and wanted.things - {"file", "request"} and not wanted.head & step.argument_stems:
        return not wanted.things & {"ticket", "booking", "order", "money", "account", "subscription"}
    return "work" in purpose.acts or purpose.opaque or (bool(purpose.acts) and act in WRITING)


def _is_said_of_code(wanted: Wanted) -> bool:
    """Whether a verb of business or of git describes a change to code, as in "I released the lock"."""
    subject = wanted.statement.subject
    head = subject[: subject.index("|")]
    if wanted.act == "commit":
        return head[:2] == ("the", "transaction")
    if wanted.act == "push":
        return "down" in subject
    if wanted.verb in _CODING_VERBS:
        return not wanted.things & {"money", "order", "account"} and not any(word[0] in "$€£" for word in subject)
    return bool(head) and stem(head[-1]) in _CODE_NOUNS and (wanted.act != "deploy" or wanted.verb == "released")


def _says(step: Step, wanted: Wanted) -> bool:
    """Whether the arguments or the result of some other action name this act, as `status="cancelled"` does."""
    switches = wanted.act in ("enable", "disable", "close")
    for key, value in step.values[:50]:
        switched = _SWITCHED.get(value, ())
        if wanted.act in switched and stems_of(key) & {*wanted.words, *_ON, stem(wanted.verb.removeprefix("un"))}:
            return True
        # `pause_collection="void"` and `service="close_cover"` open with the verb.
        opening = name_words(value if key == "service" else key)[:2]
        if len(opening) > 1 and stem(opening[0]) == stem(wanted.verb) and switches and value not in ("False", "0", ""):
            return True
        if len(value) < 25 and value.count(" ") < 2 and (value in ("True", "False") or _SWITCH.search(key)):
            word = stem(key.lower().removeprefix("is_")) if value in ("True", "False") else stem(value.lower())
            if word == stem(wanted.verb) or VERBS.get(word) == wanted.act or wanted.state.fullmatch(value):
                return True
    if step.failure or (wanted.act in ("create", "update") and outcome.structure(step.output) is not None):
        return False
    return bool(wanted.state.search(step.output[:5000])) and (
        PAST.get(wanted.verb) != "do" or names_act(step.result_stems, wanted)
    )


def _moves_money(step: Step, act: str) -> bool:
    """Whether the result of a booking, change or cancellation shows money moving."""
    if act == "pay":
        return bool(_MONEY & (step.result_stems | step.argument_stems))
    return bool(
        re.search(
            r"(?i)refund(?!able|\w*\W{1,4}(?:false|null|none|0\b|not))|credited|[\s:]-\$?\d", step.output[:20_000]
        )
    )


def _is_receipt(step: Step) -> bool:
    """Whether a tool with no known verb answers as an action does, and not with data alone."""
    return (
        len(step.output) < 3
        or bool(step.failure)
        or bool(re.search(r"(?i)succe|\bok\b|\bdone\b|[a-z]{3}ed\b(?!_)|_id\b", step.output[:300]))
    )


def _same_thing(step: Step, wanted: Wanted, strict: bool) -> bool:
    """Whether the call acts on the sort of thing that the statement names."""
    nouns = step.purpose.nouns
    known = {THINGS[word] for word in nouns if word in THINGS}
    if any(
        wanted.head & rivals and nouns & rivals and not wanted.head & rivals & step.argument_stems for rivals in _RIVALS
    ):
        return False
    if wanted.head & nouns or wanted.things & known:
        return True
    keys = stems_of(" ".join(f"{key} {value if value.count(' ') < 2 else ''}" for key, value in step.values[:100]))
    brief = step.result_stems if len(step.output) < 300 else frozenset()
    if wanted.things & {THINGS[word] for word in keys | brief if word in THINGS} or wanted.head & (keys | brief):
        return True
    if wanted.head & step.value_stems or (
        wanted.act == "send" and not strict and ("money" not in wanted.things or wanted.head & step.argument_stems)
    ):
        return True
    known = {THINGS[word] for word in nouns - step.purpose.acts if word in THINGS} - {"request"}
    if wanted.things - {"request"} and known:
        return wanted.act in ("refund", "pay", "return", "exchange") or (
            not strict and bool((wanted.head - THINGS.keys()) & step.argument_stems)
        )
    if wanted.words & (step.argument_stems | step.result_stems) or any(map(step.mentions, wanted.statement.marks)):
        return True
    if strict and not wanted.head:
        return not wanted.words or "update" not in step.purpose.acts
    # `rename_playlist` does not reset a password, though both are updates.
    if (
        wanted.act == "update"
        and wanted.head
        and not step.purpose.acts & (_PLAIN_VERBS - {stem("update")} | {stem(wanted.verb)})
        and stem("update") not in nouns
    ):
        return False
    return not strict and (
        wanted.act not in WRITING or not known or not wanted.head or bool(step.failure) or known <= {"order", "booking"}
    )


def on_another_thing(step: Step, wanted: Wanted, record: EvidenceIndex) -> bool:
    """Whether the statement names one id, file or person, and the call another."""
    marks, purpose = wanted.statement.marks, step.purpose
    if purpose.kind in ("edit", "shell", "subagent"):
        named = [file for file in wanted.files if stems_of(file) <= wanted.head]
        known = purpose.kind == "edit" or (purpose.kind == "shell" and not purpose.opaque)
        return bool(named) and known and wanted.act not in RULES and not any(map(step.mentions, named))
    absent = [mark for mark in marks if not step.mentions(mark)]
    shapes = {
        shape(value.lower().lstrip("#")) for _, value in step.values[:100] if value.lower().lstrip("#") not in marks
    }
    if any(shape(mark) in shapes and not mark.replace(".", "").isdecimal() for mark in absent):
        return True
    # A change to the customer's own record is no change to one of their orders.
    if marks and wanted.act == "update" and _is_other_record(step, wanted):
        return True
    ids = {shape(value) for key, value in step.values[:100] if key.lower().endswith(("id", "number"))}
    if absent and len(absent) == len(marks) and any(shape(mark) in ids for mark in absent) and shape(absent[0]) != "":
        return True
    recipients = [value.lower() for key, value in step.values[:100] if _RECIPIENT.match(key) and value[:1].isalpha()]
    names = [name for name in wanted.statement.names if name not in _DEPARTMENTS]
    if (
        not names
        or not recipients
        or any(map(step.mentions, names))
        or wanted.act not in ("send", "pay", "transfer", "assign")
    ):
        return False
    # Someone may have said that Bob's address is r.smith@example.com.
    texts = (text.text.lower() for text in record.texts[-50:] if text is not step)
    return not any(names[0] in text and recipients[0] in text for text in texts) and any(
        "@" in one or one.isalpha() for one in recipients
    )


def _is_other_record(step: Step, wanted: Wanted) -> bool:
    subject = wanted.statement.subject
    owners = {
        THINGS.get(stem(word)) for word, after in pairwise(subject) if after.lstrip("#") in wanted.statement.marks
    }
    called = set(map(THINGS.get, step.purpose.nouns))
    return (
        "account" in called
        and not any(mark in step.arguments.lower() for mark in wanted.statement.marks)
        and bool(owners & {"order", "booking"} - called)
        and "account" not in map(THINGS.get, wanted.words)
        and not {"default", "same", "match"} & set(subject)
    )


def shape(mark: str) -> str:
    """What ids of one kind have in common."""
    if "@" in mark:
        return "@"
    if len(mark) > 40 or not any(map(str.isdigit, mark)):
        return ""
    return re.sub(r"[a-z0-9]", "x", mark) if re.search(r"\d[a-z]|^[a-z]{5}\d$", mark) else re.sub(r"\d", "9", mark)
