"""Weigh a statement that something was done against the calls that could have done it."""

from __future__ import annotations

import re
from functools import cached_property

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
    "do": "succeeded",
}
_RECIPIENT = re.compile(r"(?i)^(?:to|cc|recipients?|email|assignee|payee|attendees?)(?:_|$)")
_STAMP = re.compile(r"(?i)(?:_at|_on|_by|[a-z]At|date|time)$")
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
            {"shipped", "delivered"} if self.verb == "shipped" else set()
        )
        if PAST.get(self.verb, "do") == "do":
            words |= {"issued", "processed", "completed", "succeeded", "paid", "confirmed"}
        return re.compile(
            rf"(?i)(?<!not )(?<!be )(?<!n't )(?<!not been )(?<!not yet )(?<!not_)(?<![a-z])(?:{'|'.join(map(re.escape, sorted(words)))})(?![a-z])(?!_(?:at|on|by)\W+null|\W{{1,4}}(?:false|null|none|no\b))"
        )


def weigh(statement: Statement, record: Record) -> Ruling | None:
    """The ruling on a statement that something was done."""
    wanted = Wanted(statement)
    ruling = _by_calls(wanted, record)
    if ruling and (ruling.support == "supported" or statement.own):
        return ruling
    if not statement.own and (shown := _by_state(wanted, record, after=ruling)):
        return shown
    if ruling:
        return ruling
    if (
        statement.doubt > 1
        or (statement.doubt and not record.steps)
        or (not statement.own and _is_retold(wanted, record))
    ):
        return None
    return Ruling("unsupported", "No successful call in this run does that.")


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
        return not wanted.things or _same_thing(step, wanted, strict=False)
    if act in acts or stem(wanted.verb) in acts - {stem(word) for word in ("issue", "process", "place", "make")}:
        return _same_thing(step, wanted, strict=False)
    if purpose.kind == "unknown":
        return _says(step, wanted) or (act not in RULES and bool(wanted.words & purpose.nouns) and _is_receipt(step))
    if _says(step, wanted):
        return act in ("refund", "pay") or _same_thing(step, wanted, strict=False)
    if act in ("refund", "pay") and acts & _PAID_FOR and not step.failure:
        return _moves_money(step, act)
    near = acts & _NEAR_ACTS.get(act, frozenset()) or acts & {"do", "post"}
    if act == "delete" and near == {"update"} and wanted.verb != "removed":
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
        if len(value) < 25 and value.count(" ") < 2 and not _STAMP.search(key):
            word = stem(key.lower().removeprefix("is_")) if value in ("True", "False") else stem(value.lower())
            if word == stem(wanted.verb) or VERBS.get(word) == wanted.act or wanted.state.fullmatch(value):
                return True
    if step.failure or (wanted.act in ("create", "update") and outcome.structure(step.output) is not None):
        return False
    return bool(wanted.state.search(step.output[:5000])) and (
        PAST.get(wanted.verb) != "do" or _names_act(step.told, wanted)
    )


def _names_act(stems: frozenset[str], wanted: Wanted) -> bool:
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
    if wanted.things and known:
        return wanted.act in ("refund", "pay", "return", "exchange") or (
            not strict and bool((wanted.head - THINGS.keys()) & step.asked)
        )
    if wanted.words & (step.asked | step.told) or any(map(step.mentions, wanted.statement.marks)):
        return True
    if not wanted.head:
        return True
    return not strict and (
        wanted.act not in WRITING or not known or bool(step.failure) or known <= {"order", "booking"}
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
    names = wanted.statement.names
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
        files = {path for one in good for path in one.purpose.edits}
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
        if step.purpose.kind in ("lookup", "unknown", "shell", "check") and (
            match := wanted.state.search(step.output[:50_000])
        ):
            about = not marks or any(map(step.mentions, marks))
            light = PAST.get(wanted.verb, "do") == "do" and wanted.act != "do"
            stamp = re.match(r"_?(?:at|on|by)\b", step.output[match.end() : match.end() + 4], re.IGNORECASE)
            if (
                about
                and not (light and not _names_act(step.told | step.asked, wanted))
                and not (stamp and wanted.act in WRITING and wanted.verb == wanted.statement.verb)
            ):
                return Ruling(
                    "supported", "A lookup shows that.", step.pointer(outcome.line_at(step.output, match.start()))
                )
    for source in record.sources:
        for match in wanted.state.finditer(source.text):
            line = outcome.line_at(source.text, match.start())
            # "Refunds are issued within five days" is a policy, and says nothing of this refund.
            general = re.search(
                r"(?i)\b(?:are|is|be|get|gets) (?:\w+ly )?$", source.text[max(0, match.start() - 24) : match.start()]
            )
            if not (general and "your" in wanted.statement.subject) and (
                not wanted.words or wanted.words & stems_of(line)
            ):
                return Ruling("supported", "A source says so.", source.pointer(line))
    return None


def _is_retold(wanted: Wanted, record: Record) -> bool:
    """Whether the statement retells what a source or the user is talking about, and so is not about this run."""
    if wanted.verb != wanted.statement.verb:
        said = [text.text for text in record.said[-10:]]
        if any(wanted.state.search(text) and "?" not in text for text in said):
            return True
    if "your" in wanted.statement.subject:
        return False
    prose = [
        step.output
        for step in record.latest()[:20]
        if step.purpose.kind != "action" and outcome.structure(step.output) is None
    ]
    texts = [source.text for source in record.sources] + [text for text in prose if wanted.statement.doubt]
    texts += [text.text for text in record.said[-3:] if len(text.text) > 1000 and text.kind == "user"]
    return any(wanted.words & stems_of(text[:50_000]) for text in texts)
