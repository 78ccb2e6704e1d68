"""Weigh a statement that something was done against the calls that could have done it."""

from __future__ import annotations

import re
from itertools import islice

from sayso.gate._cache import pattern
from sayso.gate._english.words import ACT_NOUNS, PAST, THINGS, stem
from sayso.gate._evidence import outcome
from sayso.gate._evidence.git import git_outcome
from sayso.gate._evidence.index import EvidenceIndex, Step, stems_of
from sayso.gate._evidence.runners import summarise
from sayso.gate._kinds.action.matching import does, left_out, on_another_thing, shape
from sayso.gate._kinds.action.meaning import RULES, WRITING
from sayso.gate._kinds.action.senses import rebooks
from sayso.gate._kinds.action.statement import ActionStatement
from sayso.gate._kinds.action.wanted import Wanted, names_act
from sayso.gate._verdict import Ruling

# That there is a record of an order shows that it was placed, and so on for these acts.
_ON_RECORD = ("book", "pay", "send", "create", "add")
# A doubtful statement is most often a line of a summary, and is about the latest work if it is about any.
_DOUBTFUL_REACH = 40
_STILL_OFF = pattern(r"(?i)(?:status|state)\W{1,5}(?:suspended|locked|frozen|blocked|disabled|inactive)\b")


def weigh(statement: ActionStatement, record: EvidenceIndex) -> Ruling | None:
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


def _by_refusal(wanted: Wanted, record: EvidenceIndex) -> Ruling | None:
    """A call that failed is the very evidence for "it was declined" and "it is already cancelled"."""
    for step in record.latest()[:5]:
        line = step.failure if step.purpose.kind in ("action", "unknown") else None
        telling = line and (wanted.act == "reject" or ("already" in line.lower() and wanted.state.search(line)))
        if line and telling and all(map(step.mentions, wanted.statement.marks)):
            return Ruling("supported", "The reply to a call says so.", step.pointer(line))
    return None


def _by_calls(wanted: Wanted, record: EvidenceIndex) -> Ruling | None:
    statement = wanted.statement
    fitting: list[Step] = []
    elsewhere = None
    steps = record.latest()[: _DOUBTFUL_REACH if statement.doubt > 1 else None]
    for step in steps:
        if not does(step, wanted) and not rebooks(step, wanted, steps):
            continue
        if on_another_thing(step, wanted, record):
            elsewhere = elsewhere or step
            continue
        fitting.append(step)
        # Most claims are settled by the latest call that worked.
        if len(fitting) >= (20 if step.purpose.kind in ("edit", "shell") and not statement.count else 200) or not (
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
    if good[0].turn < record.turn and _asked_again(wanted, record):
        return Ruling("unsupported", "The only such call was made before the user asked for this.", good[0].pointer())
    if wanted.act == "push" and statement.own and _left_behind(wanted, good[0], record):
        return Ruling("unsupported", "Nothing was pushed after the latest commit.", good[0].pointer())
    if missing := left_out(wanted, good, record):
        return Ruling("unsupported", f"No successful call does that to the {missing}.", good[0].pointer())
    return _shortfall(wanted, good, record) or Ruling("supported", "A successful call does that.", good[0].pointer())


def _left_behind(wanted: Wanted, push: Step, record: EvidenceIndex) -> bool:
    """Whether the last push was in an earlier turn, and this turn has made a commit."""
    if push.turn == record.turn or not {"earlier", "previous", "first"}.isdisjoint(wanted.statement.subject):
        return False
    return any(
        step.turn == record.turn and "commit" in step.purpose.acts and not step.failure
        for step in record.steps[push.index + 1 :]
    )


def _asked_again(wanted: Wanted, record: EvidenceIndex) -> bool:
    """Whether the user has just given an order, nothing was done since, and the statement reads as the reply."""
    statement = wanted.statement
    if not statement.own or statement.doubt or {"already", "earlier"} & set(statement.subject):
        return False
    since = [step for step in record.steps[-50:] if step.turn == record.turn]
    if any(
        (step.purpose.acts or step.purpose.opaque) and not step.failure for step in since if wanted.act not in RULES
    ):
        return False
    order = next((text.text for text in reversed(record.said) if text.kind == "user"), "")[:300].lower()
    verb = rf"\b{wanted.act}\b" if wanted.act in RULES else r"\b(?:proceed|go ahead|i confirm)\b"
    return "?" not in order and re.search(verb, order) is not None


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
    return len(wanted.words & good.argument_stems) > len(wanted.words & failed.argument_stems) or (
        _target(good) != _target(failed) and not {"first", "one", "other"}.isdisjoint(wanted.statement.subject)
    )


def _failure(step: Step, wanted: Wanted) -> str | None:
    if step.purpose.kind != "shell":
        # A request that now awaits approval has been made, though what it asks for has not been done.
        asked = wanted.verb in ("submitted", "requested", "filed", "raised", "sent") and wanted.act != "transfer"
        if (
            asked
            and "approval" in (step.failure or "").lower()
            and re.search(r"(?i)pending|awaiting", step.failure or "")
        ):
            return None
        return None if step.purpose.kind == "subagent" else step.failure
    if told := git_outcome(wanted.act, step.output):
        return None if told[0] else told[1]
    if step.failure or (wanted.act in WRITING and not step.purpose.acts & {"delete", "post"}):
        return step.failure
    status = re.search(r"(?m)^HTTP/\S+ [45]\d\d.*|^(?:\w+: )?(?:cannot|Permission denied).*", step.output[:2000])
    if outcome.structure(step.result.content) is not None:
        return outcome.failure(step.result.content, step.purpose.command[:200], [])
    if wanted.act in RULES and (failed := re.search(r"(?m)^.{0,80}(?<!\b0) failed\b.*", step.output[:2000])):
        return failed[0]
    return summarise(step.output).fault or (status[0] if status else None)


def _shortfall(wanted: Wanted, good: list[Step], record: EvidenceIndex) -> Ruling | None:
    """Find a count or an id that the successful calls do not reach."""
    statement, step = wanted.statement, good[0]
    for number in filter(str.isdecimal, statement.marks if wanted.act == "pr" else ()):
        if "/pull/" in step.output and not any(number in text.text for text in record.texts[-200:]):
            return Ruling("contradicted", f"The pull request is not number {number}.", step.pointer())
    if step.purpose.kind in ("edit", "shell", "subagent"):
        files = {path for one in good for path in one.purpose.writes}
        exact = all(one.purpose.kind == "edit" for one in good) and stem("file") in wanted.head
        if statement.count and exact and len(files) < statement.count:
            return Ruling("contradicted", f"The calls touch {len(files)} files, not {statement.count}.", step.pointer())
        return None
    for mark in statement.marks:
        aimed = {shape(_target(one)[0].lower().lstrip("#")) for one in good if _target(one)}
        if any(one.mentions(mark) for one in good):
            continue
        if (shape(mark) in aimed - {""} and not mark.isdecimal()) or _is_sibling(mark, step, record):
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


def _is_sibling(mark: str, step: Step, record: EvidenceIndex) -> bool:
    """Whether another call took this id under the very key by which this call names its target."""
    key = next((key for key, _ in step.values[:20] if key.lower().endswith(("id", "number"))), None)
    return key is not None and any(
        name == key and value.lower().lstrip("#") == mark
        for other in record.latest()[:50]
        for name, value in other.values[:20]
    )


def _by_state(wanted: Wanted, record: EvidenceIndex, after: Ruling | None) -> Ruling | None:
    """A lookup or a source that shows the state backs a statement that does not say who brought it about."""
    marks = wanted.statement.marks
    for step in record.latest()[:100]:
        if after and after.pointer and after.support == "contradicted" and step.pointer().ref == after.pointer.ref:
            return None
        if step.purpose.kind not in ("lookup", "unknown", "shell", "check") or (
            marks and not any(map(step.mentions, marks))
        ):
            continue
        line = _state_line(wanted, step.output, names_act(step.purpose.nouns, wanted))
        # An older record of something that is active says nothing against a newer one of what is still suspended.
        if not line and wanted.act == "enable" and not step.failure and _STILL_OFF.search(step.output[:20_000]):
            return None
        listed = "booking" in wanted.things and any(THINGS.get(word) == "booking" for word in step.purpose.nouns)
        if line or (
            wanted.statement.verb in ("was scheduled", "was set") and listed and step.result_stems and not step.failure
        ):
            return Ruling("supported", "A lookup shows that.", step.pointer(line))
    for step in record.latest()[:20] if wanted.verb != wanted.statement.verb and wanted.act in _ON_RECORD else ():
        if step.purpose.kind == "lookup" and step.result_stems and not step.failure and all(map(step.mentions, marks)):
            things = {THINGS.get(word) for word in step.purpose.nouns}
            if wanted.statement.verb != "was confirmed" and (
                things & (wanted.things | {"money"}) or (wanted.act == "send" and not things - {None})
            ):
                return Ruling("supported", "A lookup shows the record of that.", step.pointer())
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
        # `roaming_enabled` is about roaming, and nothing else.
        field = re.search(r"([A-Za-z]{1,30})_$", before[-31:]) if wanted.act in ("enable", "disable") else None
        if field and wanted.head and not stems_of(field[1]) & {*wanted.words, "is"}:
            continue
        if not policy and not stamp and (not light or own_word or names_act(stems_of(before), wanted)):
            return outcome.line_at(text, match.start())
    return ""


def _is_retold(wanted: Wanted, record: EvidenceIndex) -> bool:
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
