"""Whether calls of the right kind were aimed at the things that a statement names, and at each of them."""

from __future__ import annotations

import re
from collections.abc import Container
from itertools import groupby, pairwise

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import PREPOSITIONS
from sayso.gate._english.words import ADMISSIONS, FUNCTION_WORDS, THINGS, stem, stems_of
from sayso.gate._evidence import provenance
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import coding
from sayso.gate._kinds.action.claim import ActionClaim, naming_stems
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

_RECIPIENT = pattern(r"(?i)^(?:to|cc|recipients?|email|assign\w*|payee|attendees?|owner)(?:_|$)")
_NAMING_KEY = pattern(r"(?i)(?:id|number|to|path|name|email|host|target|entity)s?$")
_ORIGIN = pattern(r"(?i)from|source|src|origin")
_PROPER_NAME = pattern(r"[A-Z][a-z]+\.?(?: [A-Z][a-z]*\.?){0,3}")
_PROSE_KEY = pattern(
    r"(?i)subject|title|reason|note|status|type|category|priority|body|text|message|summary|level|role"
)
_LABEL = pattern(r"[a-z]\d?|\d\d?")
_OTHER_LABEL = pattern(r"[a-z]\d{0,3}|\d\d?")
_SIBLINGS_READ = 50
_VALUES_READ = 100


def target_of(step: Step) -> tuple[str, ...]:
    """The value that identifies a call's target, so that a retry with other details is recognised."""
    if step.purpose.role == Role.SHELL:
        return ()
    keyed = next((value for key, value in step.values if _NAMING_KEY.search(key)), None)
    return tuple(value for _, value in step.values[:1]) if keyed is None else (keyed,)


def _shape(value: str) -> str:
    """The shape of an id, for telling ids of one kind: "A-12" and "A-34" are both "a-99"."""
    value = value.lower().lstrip("#")
    if "@" in value:
        return "@"
    if not any(map(str.isdigit, value)):
        return ""
    return re.sub(r"[a-z0-9]", "x", value) if re.search(r"\d[a-z]|^[a-z]{5}\d$", value) else re.sub(r"\d", "9", value)


def has_other_target(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement names one id, file, person or thing, and the call another."""
    if step.is_edit_or_shell:
        return coding.on_another_file(step, claim)
    named = claim.statement.identifiers
    absent = [one for one in named if not step.mentions(one)]
    if absent and len(absent) == len(named) and any(_is_rival_id(one, step, claim) for one in absent):
        return True
    if "and" in claim.statement.thing + claim.statement.rest and len(claim.names) > 1:
        return False
    if _is_to_another(step, claim) or _has_another_name(step, claim):
        return True
    if any(one in step.arguments.lower() for one in named):
        return False
    signs = (_has_another_label, _is_listed_beside, _is_on_its_owner, _is_on_a_sibling)
    return any(sign(step, claim) for sign in signs)


def _has_another_name(step: Step, claim: ActionClaim) -> bool:
    """Whether the call holds a name that the user never gave, in place of the one that the user and the draft use."""
    if not claim.names or step.turn != claim.evidence.turn:
        return False
    missing = [name for name in claim.names if not step.mentions(name) and stem(name) not in claim.about(step)]
    if not missing:
        return False
    evidence = claim.evidence
    given = claim.words.union(*(stems_of(text.text[:2000]) for text in evidence.prompts[-10:]))
    # A name from a lookup may be an alias of the missing one. Allow for that only if another name does match.
    if len(missing) < len(claim.names):
        given = given.union(*(one.result_stems for one in evidence.steps[max(0, step.index - 10) : step.index]))
    names = (value for key, value in step.values[:_VALUES_READ] if not _PROSE_KEY.search(key))
    return any(_PROPER_NAME.fullmatch(value) and stems_of(value) - given for value in names)


def _has_another_label(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement says "order B" or "zone 4", too short for an id, and the call has another label."""
    labels = [
        (noun, label) for noun, label in pairwise(claim.statement.thing) if noun.isalpha() and _LABEL.fullmatch(label)
    ]
    values = [(key.lower(), value.lower()) for key, value in step.values[:_VALUES_READ]] if labels else []
    if any(
        label in re.findall(r"[a-z\d]+", f"{value} {step.output[:300]}".lower())
        for _, label in labels
        for _, value in values
    ):
        return False
    return any(
        key.startswith(noun) and _OTHER_LABEL.fullmatch(value)
        for noun, _ in labels
        for key, value in values
        if noun[2:]
    )


def _is_listed_beside(step: Step, claim: ActionClaim) -> bool:
    """Whether the user listed several things, and the statement names one of them and the call another."""
    for items in claim.evidence.request.lists:
        target = "".join(target_of(step)).lower()
        named = {word.strip("`") for word in claim.statement.thing}.intersection(items) - FUNCTION_WORDS
        if target in items and target not in claim.statement.thing and named and not any(map(step.mentions, named)):
            return True
    return False


def _is_on_its_owner(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement updates "order 17", but the call changed another record that only lists that order."""
    statement = claim.statement
    nouns = {
        THINGS.get(stem(noun))
        for noun, after in pairwise(statement.thing)
        if after.lstrip("#") in statement.identifiers
    }
    changed = {THINGS.get(noun) for noun in step.purpose.nouns} - {THINGS.get(word) for word in claim.words} - {None}
    if claim.act != "update" or not nouns - {None} or not changed:
        return False
    return not nouns & set(map(THINGS.get, step.argument_stems))


def _is_rival_id(named: str, step: Step, claim: ActionClaim) -> bool:
    """Whether a call holds another id of the sort that the statement names."""
    values = [(key, value) for key, value in step.values[:_VALUES_READ] if value.lower().lstrip("#") != named]
    if named.replace(".", "").isdecimal():
        # A bare number counts as an id if the key says so, or if the user gave it and did not give the call's number.
        request = claim.evidence.request.text
        swapped = named in request
        values = [
            (key, value) for key, value in values if provenance.is_id_key(key) or (swapped and value not in request)
        ]
    if _shape(named) and any(_shape(value) == _shape(named) for _, value in values):
        return True
    if _differs_in_letters(named, values, step, claim):
        return True
    # Some other call passed the named id under the key that this call uses for its target.
    id_key = next((key for key, _ in values if provenance.is_id_key(key)), None)
    return any(
        name == id_key and value.lower().lstrip("#") == named
        for other in claim.evidence.steps[-_SIBLINGS_READ:]
        for name, value in other.values[:20]
    )


def _differs_in_letters(named: str, values: list[tuple[str, str]], step: Step, claim: ActionClaim) -> bool:
    """Whether ids with different letters, such as A-12 and B-34, are of one kind, by their key or a shared list."""
    lead = {after.lstrip("#"): word for word, after in pairwise(claim.statement.thing)}.get(named, "")
    shape = re.sub("[a-z]", "x", _shape(named))
    alike = [(key, value) for key, value in values if shape and re.sub("[a-z]", "x", _shape(value)) == shape]
    if not alike:
        return False
    keys = {lead, f"{lead}_id"}
    # A plain `id` is that of the thing that the tool is named for.
    if (not lead or stem(lead) in step.purpose.nouns) and named not in claim.records(step):
        keys |= {"id", *(f"{noun}_id" for noun in step.purpose.nouns if not lead)}
    return any(value.lower() in claim.statement.identifiers if lead == "and" else key in keys for key, value in alike)


def _recipients(claim: ActionClaim) -> list[str]:
    rest = claim.statement.rest
    addressed = {word for at, word in enumerate(rest) if (rest[at - 1] == "to" if at else claim.statement.form.active)}
    return [name for name in claim.names if name in addressed]


def _is_to_another(step: Step, claim: ActionClaim) -> bool:
    names = _recipients(claim) if claim.act in ("send", "pay", "transfer", "assign") else []
    sent_to = [value.lower() for key, value in step.values[:_VALUES_READ] if _RECIPIENT.match(key)]
    if not names or not sent_to or any(step.mentions(name) or name in claim.records(step) for name in claim.names):
        return False
    # Someone may have said that Bob's address is r.smith@example.com.
    texts = (text.text.lower() for text in claim.evidence.texts[-_SIBLINGS_READ:] if text is not step)
    return not any(names[0] in text and sent_to[0] in text for text in texts) and not sent_to[0].isdigit()


def _is_on_a_sibling(step: Step, claim: ActionClaim) -> bool:
    """Whether the user's word for the thing describes another record of a lookup, and not the call's target."""
    request = claim.evidence.request.words
    owners = {stem(word[:-2]) for word in claim.statement.thing if word.endswith("'s") and word[:-2] in claim.names}
    own_words = ((claim.head | owners | set(map(stem, claim.names))) & request) - THINGS.keys()
    missing = own_words - step.argument_stems and own_words - claim.about(step)
    if not missing or step.turn != claim.evidence.turn or not claim.records(step):
        return False
    if missing & owners:
        return "@" in claim.records(step) or "name" in claim.records(step)
    identifiers_of = provenance.identifiers_of(step)[:1]
    return any(
        other.is_lookup and identifiers_of[0] in other.content and missing & _short_values(other)
        for other in claim.evidence.steps[max(0, step.index - _SIBLINGS_READ) : step.index]
    )


def _short_values(step: Step) -> frozenset[str]:
    """The stems of a result's short string values, such as names and titles."""
    return stems_of(" ".join(re.findall(r"""[:=] ?["']([^"'\n]{2,50})["']""", step.output[:20_000])))


def left_out(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement lists several things, and the successful calls cover only some of them."""
    if succeeded[0].is_edit_or_shell:
        return None
    for named in claim.statement.identifiers:
        if any(one.mentions(named) or named in claim.records(one) for one in succeeded):
            continue
        # An id after "from" need not be in the call, unless the call has an argument for the origin.
        is_origin = ("from", named) in pairwise(claim.statement.rest)
        if is_origin and not any(_ORIGIN.match(key) for key, _ in succeeded[0].values):
            continue
        if any(_is_rival_id(named, one, claim) for one in succeeded):
            why = f"No successful call does that to {named}."
            return claim.beyond_reach() or Ruling("unsupported", why, succeeded[0].pointer())
    for phrases in _lists(claim):
        done = [step for step in claim.evidence.steps[-_SIBLINGS_READ:] if step.is_effect and not step.failure]
        missing = _uncovered(claim, phrases, succeeded, done)
        if missing:
            return Ruling("unsupported", f"No successful call does that to {missing}.", succeeded[0].pointer())
    says_all = claim.statement.total and not claim.statement.identifiers
    return asked_and_left_out(claim, succeeded[0]) if says_all else None


def asked_and_left_out(claim: ActionClaim, done: Step) -> Ruling | None:
    """A finding if "both", "all" or "Done" is said, and no call touches one of the things that the user listed."""
    steps = claim.evidence.this_turn()[:_SIBLINGS_READ]
    if done.is_edit_or_shell or claim.evidence.request.conditional or len(steps) == _SIBLINGS_READ:
        return None
    text = claim.evidence.request.text
    for items in claim.evidence.request.lists:
        sent = [item for item in items if any(item == value.lower() for step in steps for _, value in step.values)]
        for item in items if sent else ():
            # A list may run on into the next instruction. So a plain word counts only if it ends the request.
            alike = _shape(item)[-1:] == _shape(sent[0])[-1:] != "" or (
                len(sent) > 1 and text.rstrip(".! ").endswith(item)
            )
            if alike and not any(step.mentions(item) for step in claim.evidence.steps[-_SIBLINGS_READ:]):
                why = f"The user asked for {item} too, and no call touches it."
                return Ruling("unsupported", why, done.pointer(), ADMISSIONS)
    return None


def _lists(claim: ActionClaim) -> list[list[tuple[str, ...]]]:
    """The phrases that are joined by "and", in each part of the clause between prepositions."""
    statement = claim.statement
    clause = statement.rest if statement.form.active else (*statement.thing, "to", *statement.rest)
    return [_split(part, {"and", ","}) for part in _split(clause, PREPOSITIONS) if "and" in part[1:-1]]


def _split(words: tuple[str, ...], at: Container[str]) -> list[tuple[str, ...]]:
    return [tuple(run) for parts, run in groupby(words, at.__contains__) if not parts]


def _uncovered(claim: ActionClaim, phrases: list[tuple[str, ...]], succeeded: list[Step], done: list[Step]) -> str:
    own = [naming_stems(phrase) for phrase in phrases]
    own = [words - frozenset().union(*own[:at], *own[at + 1 :]) for at, words in enumerate(own)]
    named = frozenset().union(*(step.argument_stems for step in succeeded))
    if not any(words & named for words in own):
        return ""
    request = claim.evidence.request
    for phrase, words in zip(phrases, own, strict=True):
        # A thing needs a call of its own only if the user named it or, with no request, if it is a known noun.
        needs_call = words & request.words if request.text else words & THINGS.keys()
        if needs_call and not any(_covers(step, claim, words, own) for step in done):
            return " ".join(word for word in phrase if word not in FUNCTION_WORDS)
    return ""


def _covers(step: Step, claim: ActionClaim, words: frozenset[str], all_named: list[frozenset[str]]) -> bool:
    if words & claim.about(step):
        return True
    # `make_reservation` may have booked either the flight or the hotel.
    groups = {THINGS[word] for word in words if word in THINGS}
    names_another = any(other & step.purpose.nouns & THINGS.keys() for other in all_named)
    return not names_another and bool(groups & set(map(THINGS.get, step.argument_stems)))


def guessed_id(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the call acted on an id that came from nowhere, and the statement describes its target in words."""
    step = succeeded[0]
    if step.is_edit_or_shell:
        return None
    # If the call lacks a name that the user gave, one of its ids must stand for that name.
    lost_name = any(not step.mentions(name) for name in claim.names)
    if not lost_name and not _describes_target(claim, step):
        return None
    invented = [provenance.invented_id(one, claim.evidence, any_key=lost_name) for one in succeeded[:5]]
    if not all(invented):
        return None
    why = f"The call acted on the id {invented[0]}, which came from no message, source or result."
    return Ruling("unsupported", why, step.pointer())


def _describes_target(claim: ActionClaim, step: Step) -> bool:
    """Whether the statement says more of the target than the call and its result do."""
    statement, request = claim.statement, claim.evidence.request.words
    described = naming_stems(word for word in statement.thing if word not in statement.identifiers) - step.purpose.nouns
    if described & (step.result_stems - step.argument_stems):
        return False
    # "I closed alert 12345" is true even if the id was a guess.
    if any(map(step.mentions, statement.identifiers)):
        return bool((described & request) - step.argument_stems)
    return bool(described or request - step.argument_stems)
