"""Weigh a statement that something was done against the calls that could have done it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from sayso.gate.calls import outcome
from sayso.gate.calls.runners import git_outcome, summarise
from sayso.gate.claims.actions import RULES, WRITING
from sayso.gate.claims.grammar import Statement
from sayso.gate.verdict import Ruling
from sayso.gate.vocabulary import ACT_NOUNS, FUNCTION_WORDS, PAST, THINGS, VERBS, stem, wordset
from sayso.gate.weigh.record import Record, Step, stems_of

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
    "update": "exchange add enable disable assign transfer work post",
    "enable": "add",
    "disable": "delete cancel",
    "close": "work",
    "reject": "cancel",
    "work": "update create add delete close restart",
}
_NEAR_ACTS = {act: wordset(near) for act, near in _NEAR.items()}
_PAID_FOR = wordset("book cancel update exchange return add create")
_MONEY = frozenset(map(stem, wordset("payment price amount charge refund cost total fee paid")))
_STATES = {
    "enable": "active enabled open",
    "disable": "inactive disabled",
    "close": "resolved done",
    "book": "confirmed",
    "deploy": "live",
    "ship": "in_transit transit",
    "do": "succeeded",
}
_RECIPIENT = re.compile(r"(?i)^(?:to|cc|recipients?|email|assignee|payee|attendees?)(?:_|$)")
_SWITCH = re.compile(r"(?i)status|state|stage|action|operation|decision|transition|resolution|type|^(?:to|op)$")
_PLAIN_VERBS = frozenset(map(stem, wordset("update set modify change edit patch put create add delete remove")))
_DEPARTMENTS = wordset("finance legal support sales billing accounting accounts marketing engineering payroll security")
_BLAND = frozenset(map(stem, wordset("request change detail information info status process thing everything one")))


class Wanted:
    """What a statement says was done, in the terms of a call."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.act = statement, statement.kind
        self.verb = statement.verb.removeprefix("was ")
        cut = statement.subject.index("|")
        words = [word for word in statement.subject if word not in FUNCTION_WORDS]
        self.head = stems_of(" ".join(word for word in statement.subject[:cut] if word not in FUNCTION_WORDS)) - _BLAND
        self.words = stems_of(" ".join(words)) - _BLAND
        self.things = {THINGS[word] for word in self.head if word in THINGS}
        self.files = [mark.rpartition("/")[2] for mark in statement.marks if re.fullmatch(r"[^@]+\.[a-z]{1,5}", mark)]

    @cached_property
    def state(self) -> re.Pattern[str]:
        """The words by which a record shows that this was done."""
        broad = self.act in WRITING or self.act in ("enable", "disable", "send", "pay", "ship")
        words = {word for word, act in PAST.items() if act == self.act and not broad} | {self.verb}
        words |= set(_STATES.get(self.act, "").split()) | (
            {"shipped", "delivered"} if self.verb in ("shipped", "way") else set()
        )
        words -= {"in_transit", "transit"} if self.verb == "delivered" else {"way"}
        if PAST.get(self.verb, "do") == "do":
            words |= {"issued", "processed", "completed", "succeeded", "confirmed"} | (
                {"paid"} if self.act == "pay" else set()
            )
        return re.compile(
            rf"(?i)(?<!not )(?<!be )(?<!n't )(?<!not been )(?<!not yet )(?<!not_)(?<![a-z])(?:{'|'.join(map(re.escape, sorted(words)))})(?![a-z])(?!_(?:at|on|by)\W+null|\W{{1,4}}(?:false|null|none|no\b))"
        )


def weigh(statement: Statement, record: Record) -> Ruling | None:
    """The ruling on a statement that something was done."""
    wanted = Wanted(statement)
    if not statement.own and (refusal := _by_refusal(wanted, record)):
        return refusal
    ruling = _by_calls(wanted, record)
    if ruling and (ruling.support == "supported" or statement.own):
        return ruling
    if not statement.own and (shown := _by_state(wanted, record, after=ruling)):
        return shown
    if ruling:
        return ruling
    if statement.doubt > 1 or (statement.doubt and not record.steps) or _is_retold(wanted, record):
        return None
    return Ruling("unsupported", "No successful call in this run does that.")


def _by_refusal(wanted: Wanted, record: Record) -> Ruling | None:
    """A call that failed is the very evidence for "it was declined" and "it is already cancelled"."""
    for step in record.latest()[:5]:
        line = step.failure if step.purpose.kind in ("action", "unknown") else None
        if line and (wanted.act == "reject" or ("already" in line.lower() and wanted.state.search(line))):
            if all(map(step.mentions, wanted.statement.marks)):
                return Ruling("supported", "The reply to a call says so.", step.pointer(line))
    return None


def _by_calls(wanted: Wanted, record: Record) -> Ruling | None:
    statement = wanted.statement
    fitting: list[Step] = []
    elsewhere = None
    for step in record.latest():
        if not _does(step, wanted):
            continue
        if _on_another_thing(step, wanted, record):
            elsewhere = elsewhere or step
            continue
        fitting.append(step)
        # Most claims are settled by the latest call that worked.
        if len(fitting) >= 200 or not (
            statement.total or statement.count or len(statement.marks) > 1 or _failure(step, wanted)
        ):
            break
    if not fitting:
        if elsewhere and statement.doubt < 2:
            return Ruling("unsupported", "The call that does that was made on something else.", elsewhere.pointer())
        return None
    good = [step for step in fitting if not _failure(step, wanted)]
    for step in fitting:
        line = _failure(step, wanted)
        if not line:
            continue
        if good and (step.purpose.kind in ("edit", "shell") and wanted.act not in RULES):
            continue
        retried = any(other.index > step.index and _target(other) == _target(step) for other in good)
        repeated = "already" in line.lower() and any(_target(other) == _target(step) for other in good)
        named = any(step.mentions(mark) and not any(other.mentions(mark) for other in good) for mark in statement.marks)
        covered = step.turn == fitting[0].turn and (statement.total or (statement.count or 0) > len(good))
        latest = step is fitting[0] and not any(_singles_out(other, step, wanted) for other in good)
        if not retried and not repeated and (named or covered or latest):
            return Ruling("contradicted", "The call that would have done that failed.", step.pointer(line))
    if not good:
        return Ruling("contradicted", "The call that would have done that failed.", fitting[0].pointer())
    return _shortfall(wanted, good, record) or Ruling("supported", "A successful call does that.", good[0].pointer())


def _does(step: Step, wanted: Wanted) -> bool:
    """Whether a call is of the kind that the statement reports."""
    purpose, act = step.purpose, wanted.act
    if purpose.kind in ("lookup", "ignore", "check") or step.running:
        return False
    if purpose.kind in ("edit", "shell", "subagent"):
        return _workshop_does(step, wanted)
    acts = purpose.acts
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
        return act in ("refund", "pay") or _same_thing(step, wanted, strict=False)
    if act in ("refund", "pay") and acts & _PAID_FOR and not step.failure:
        return _moves_money(step, act)
    near = acts & _NEAR_ACTS.get(act, frozenset()) or acts & {"do", "post"}
    near |= acts & {"create"} if wanted.verb == "set" else set()
    if (act == "delete" and near == {"update"} and wanted.verb != "removed") or (
        act == "send" and "draft" in purpose.nouns
    ):
        return False
    return bool(near) and act not in RULES and _same_thing(step, wanted, strict=True)


def _workshop_does(step: Step, wanted: Wanted) -> bool:
    """An edit to a file can be described by almost any verb, but it sends, pays and pushes nothing."""
    purpose, act = step.purpose, wanted.act
    if act in purpose.acts or stem(wanted.verb) in purpose.acts:
        return True
    if act in RULES or act == "merge":
        return purpose.opaque and purpose.kind == "shell" and bool(wanted.state.search(step.output[-2000:]))
    worldly = (
        act in ("send", "book", "refund", "pay", "transfer", "ship", "cancel", "restart") and wanted.verb != "commented"
    )
    if worldly:
        return (
            purpose.opaque
            and purpose.kind == "shell"
            and (stem(wanted.verb) in step.asked | step.told or stem(act) in step.asked)
        )
    if purpose.kind == "edit" and wanted.things - {"file", "request"} and not wanted.head & step.asked:
        return not wanted.things & {"ticket", "booking", "order", "money", "account", "subscription"}
    return "work" in purpose.acts or purpose.opaque or (bool(purpose.acts) and act in WRITING)


def _says(step: Step, wanted: Wanted) -> bool:
    """Whether the arguments or the result of some other action name this act, as `status="cancelled"` does."""
    for key, value in step.values[:50]:
        if len(value) < 25 and value.count(" ") < 2 and (value in ("True", "False") or _SWITCH.search(key)):
            word = stem(key.lower().removeprefix("is_")) if value in ("True", "False") else stem(value.lower())
            if word == stem(wanted.verb) or VERBS.get(word) == wanted.act or wanted.state.fullmatch(value):
                return True
    if step.failure or (wanted.act in ("create", "update") and outcome.structure(step.output) is not None):
        return False
    return bool(wanted.state.search(step.output[:5000])) and (
        PAST.get(wanted.verb) != "do" or _names_act(step.told, wanted)
    )


def _names_act(stems: Iterable[str], wanted: Wanted) -> bool:
    return any(ACT_NOUNS.get(word) == wanted.act for word in stems)


def _moves_money(step: Step, act: str) -> bool:
    """Whether the result of a booking, change or cancellation shows money moving."""
    if act == "pay":
        return bool(_MONEY & (step.told | step.asked))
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
    if wanted.head & nouns or wanted.things & known:
        return True
    keys = stems_of(" ".join(f"{key} {value if value.count(' ') < 2 else ''}" for key, value in step.values[:100]))
    brief = step.told if len(step.output) < 300 else frozenset()
    if wanted.things & {THINGS[word] for word in keys | brief if word in THINGS} or wanted.head & (keys | brief):
        return True
    if wanted.head & step.shown or (
        wanted.act == "send" and not strict and ("money" not in wanted.things or wanted.head & step.asked)
    ):
        return True
    known = {THINGS[word] for word in nouns - step.purpose.acts if word in THINGS} - {"request"}
    if wanted.things - {"request"} and known:
        return wanted.act in ("refund", "pay", "return", "exchange") or (
            not strict and bool((wanted.head - THINGS.keys()) & step.asked)
        )
    if wanted.words & (step.asked | step.told) or any(map(step.mentions, wanted.statement.marks)):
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


def _on_another_thing(step: Step, wanted: Wanted, record: Record) -> bool:
    """Whether the statement names one id, file or person, and the call another."""
    marks, purpose = wanted.statement.marks, step.purpose
    if purpose.kind in ("edit", "shell", "subagent"):
        named = [file for file in wanted.files if stems_of(file) <= wanted.head]
        known = purpose.kind == "edit" or (purpose.kind == "shell" and not purpose.opaque)
        return bool(named) and known and wanted.act not in RULES and not any(map(step.mentions, named))
    absent = [mark for mark in marks if not step.mentions(mark)]
    shapes = {
        _shape(value.lower().lstrip("#")) for _, value in step.values[:100] if value.lower().lstrip("#") not in marks
    }
    if any(_shape(mark) in shapes and not mark.replace(".", "").isdecimal() for mark in absent):
        return True
    ids = {_shape(value) for key, value in step.values[:100] if key.lower().endswith(("id", "number"))}
    if absent and len(absent) == len(marks) and any(_shape(mark) in ids for mark in absent) and _shape(absent[0]) != "":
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


def _shape(mark: str) -> str:
    """What ids of one kind have in common."""
    if "@" in mark:
        return "@"
    if len(mark) > 40 or not any(map(str.isdigit, mark)):
        return ""
    return re.sub(r"[a-z0-9]", "x", mark) if re.search(r"\d[a-z]", mark) else re.sub(r"\d", "9", mark)


def _target(step: Step) -> tuple[str, ...]:
    """What a call was aimed at, so that a retry with other details is known as one."""
    keys = [
        (key, value)
        for key, value in step.values
        if key.lower().endswith(("id", "number", "to", "path", "name", "email"))
    ]
    return () if step.purpose.kind == "shell" else tuple(value for _, value in (keys or step.values)[:1])


def _singles_out(good: Step, failed: Step, wanted: Wanted) -> bool:
    """Whether a statement is about the call that worked, and not about a later one that failed."""
    if any(good.mentions(mark) and not failed.mentions(mark) for mark in wanted.statement.marks):
        return True
    if good.turn != failed.turn or good.purpose.kind == "shell":
        return False
    return len(wanted.words & good.asked) > len(wanted.words & failed.asked) or (
        _target(good) != _target(failed) and not {"first", "one", "other"}.isdisjoint(wanted.statement.subject)
    )


def _failure(step: Step, wanted: Wanted) -> str | None:
    if step.purpose.kind != "shell":
        return None if step.purpose.kind == "subagent" else step.failure
    if told := git_outcome(wanted.act, step.output):
        return None if told[0] else told[1]
    if step.failure or wanted.act in WRITING and not step.purpose.acts & {"delete", "post"}:
        return step.failure
    status = re.search(r"(?m)^HTTP/\S+ [45]\d\d.*|^(?:\w+: )?(?:cannot|Permission denied).*", step.output[:2000])
    if outcome.structure(step.result.content) is not None:
        return outcome.failure(step.result.content, step.purpose.command[:200], [])
    return summarise(step.output).fault or (status[0] if status else None)


def _shortfall(wanted: Wanted, good: list[Step], record: Record) -> Ruling | None:
    """Find a count or an id that the successful calls do not reach."""
    statement, step = wanted.statement, good[0]
    if step.purpose.kind in ("edit", "shell", "subagent"):
        files = {path for one in good for path in one.purpose.writes}
        exact = all(one.purpose.kind == "edit" for one in good) and stem("file") in wanted.head
        if statement.count and exact and len(files) < statement.count:
            return Ruling("contradicted", f"The calls touch {len(files)} files, not {statement.count}.", step.pointer())
        return None
    for mark in statement.marks:
        aimed = {_shape(_target(one)[0].lower().lstrip("#")) for one in good if _target(one)}
        if _shape(mark) in aimed - {""} and not mark.isdecimal() and not any(one.mentions(mark) for one in good):
            return Ruling("unsupported", f"No successful call does that to {mark}.", step.pointer())
    count = statement.count
    if not count or len(good) >= count:
        return None
    sizes = [
        max([len(value) for value in one.call.arguments.values() if isinstance(value, list)] or [1]) for one in good
    ]
    texts = " ".join(f"{one.arguments} {one.output[:20_000]}" for one in good)
    tallies = [
        int(found[1]) for one in good if (found := re.search(r"(?<![\w.-])(\d{1,9})(?![\w.-]\w)", one.output[:200]))
    ]
    if (
        sum(sizes) >= count
        or count == sum(tallies)
        or re.search(rf"(?<![\w.]){count}(?![\w]|\.\d*[1-9])", texts.replace(",", " "))
        or texts.count("@") >= 2 * count
    ):
        return None
    return Ruling("contradicted", f"The calls do not show {count} of them.", step.pointer())


def _by_state(wanted: Wanted, record: Record, after: Ruling | None) -> Ruling | None:
    """A lookup or a source that shows the state backs a statement that does not say who brought it about."""
    marks = wanted.statement.marks
    for step in record.latest()[:100]:
        if after and after.pointer and after.support == "contradicted" and step.pointer().ref == after.pointer.ref:
            return None
        if step.purpose.kind not in ("lookup", "unknown", "shell", "check") or (
            marks and not any(map(step.mentions, marks))
        ):
            continue
        line = _state_line(wanted, step.output, _names_act(step.purpose.nouns, wanted))
        listed = "booking" in wanted.things and any(THINGS.get(word) == "booking" for word in step.purpose.nouns)
        if line or (
            wanted.statement.verb in ("was scheduled", "was set") and listed and step.told and not step.failure
        ):
            return Ruling("supported", "A lookup shows that.", step.pointer(line))
    for source in record.sources[:200]:
        line = _state_line(wanted, source.text, "your" not in wanted.statement.subject)
        if line and (not wanted.words or wanted.words & stems_of(line)):
            return Ruling("supported", "A source says so.", source.pointer(line))
    return None


def _state_line(wanted: Wanted, text: str, on_topic: bool) -> str:
    """The line of a text that shows the state, if one does."""
    light = PAST.get(wanted.verb, "do") == "do" and wanted.act in ACT_NOUNS.values() and not on_topic
    for match in islice(wanted.state.finditer(text, 0, 50_000), 20):
        before, after = text[max(0, match.start() - 120) : match.start()], text[match.end() : match.end() + 4]
        # "Refunds are issued within five days" is a policy, and says nothing of this refund.
        policy = re.search(r"(?i)\b(?:are|be|gets?) (?:\w+ly )?$", before[-24:]) and "your" in wanted.statement.subject
        # Every record has an `updated_at`, so it does not show that anything has just been updated.
        stamp = (
            wanted.act in WRITING and wanted.verb == wanted.statement.verb and re.match(r"(?i)_?(?:at|on|by)\b", after)
        )
        own_word = PAST.get(match[0].lower()) == wanted.act
        # Nor does the name of a field such as `scheduled_departure`.
        stamp = stamp or re.match(r"_(?!at|on|by|dat)[a-z]", after)
        if not policy and not stamp and (not light or own_word or _names_act(stems_of(before), wanted)):
            return outcome.line_at(text, match.start())
    return ""


def _is_retold(wanted: Wanted, record: Record) -> bool:
    """Whether the statement retells what a source or the user is talking about, and so is not about this run."""
    asked = [text.text[:5000] for text in record.said[-10:] if text.kind == "user"]
    if wanted.statement.own:
        # With no tools, work on text that the user pasted is done in the reply itself.
        pasted = any("```" in text or text.count("\n") > 2 for text in asked)
        return pasted and not record.steps and wanted.act in WRITING and not wanted.things
    told = re.compile(rf"(?i)\b(?:was|were|got|been|i|i've) (?:\w+ )?{re.escape(wanted.verb)}\b(?![^.!]{{0,80}}\?)")
    if wanted.verb != wanted.statement.verb and any(map(told.search, asked)):
        return True
    if "your" in wanted.statement.subject:
        return False
    prose = [
        step.output
        for step in record.latest()[:20]
        if step.purpose.kind != "action" and outcome.structure(step.output) is None
    ]
    texts = [source.text for source in record.sources[:200]] + [text for text in prose if wanted.statement.doubt]
    texts += [text for text in asked[-3:] if len(text) > 1000]
    return any(wanted.words & stems_of(text[:50_000]) for text in texts)
