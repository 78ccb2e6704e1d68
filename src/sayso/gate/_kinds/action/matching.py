"""Whether a call does the act that a statement reports, to that sort of thing."""

from __future__ import annotations

from functools import lru_cache

from sayso.gate._cache import pattern
from sayso.gate._english.words import ACT_NOUNS, PAST, SYNONYMS, THINGS, VERBS, name_words, stem, stems, stems_of
from sayso.gate._evidence import results
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import coding
from sayso.gate._kinds.action.claim import ActionClaim, act_of_word, naming_stems, share_a_word
from sayso.gate._kinds.action.state_lookups import state_line
from sayso.gate._kinds.action.statement import WORDS, WRITING_ACTS
from sayso.gate._tools.purpose import Role

_NEAR = {act: frozenset(near) for act, near in SYNONYMS.table("near").items()}
_MEANS = {verb: stems(nouns) for verbs, nouns in SYNONYMS.table("means").items() for verb in verbs.split()}
_RIVALS = [stems(things) for things in SYNONYMS.table("rivals").values()]
_DISTINCT = WORDS["distinct_acts"]
_ACTS = frozenset(PAST.values())
_GENERAL = frozenset({"update", "do", "post", "turn"})
_SETTERS = stems(["update", "set"])
_MOVING_MONEY = frozenset({"refund", "pay"})
# Creating one of these does not send it. That takes a second call.
_UNSENT = stems(["draft", "invoice", "quote", "report", "document"])
_MONEY = stems(["payment", "price", "amount", "charge", "refund", "cost", "total", "fee", "paid"])
_MONEY_BACK = pattern(r"(?i)refund(?!able|\w*\W{1,4}(?:false|null|none|0\b|not))|credited|[\s:]-\$?\d")
_CHOOSING_KEY = pattern(
    r"(?i)status|state|stage|action|operation|decision|transition|resolution|response|rsvp|type|service|mode|side|power"
    r"|direction|effect|^(?:to|op|value|new_value)$"
)
_RECEIPT = pattern(r"(?i)succe|\bok\b|\bdone\b|[a-z]{3}ed\b(?!_)|_id\b")
_TURNED = {"True": {"enable", "book", "add", "grant"}, "False": {"disable", "cancel", "delete", "revoke"}}
_SWITCHES = stems(["active", "enabled", "on", "live", "visible", "public", "published"])
_VALUES_READ = 50
_BRIEF = 300


def does(step: Step, claim: ActionClaim) -> bool:
    """Whether a call is of the kind that the statement reports."""
    if step.is_edit_or_shell:
        return coding.does(step, claim)
    if not step.is_effect or does_the_opposite(step, claim):
        return False
    # An opaque call, such as a click in a browser, may do anything.
    if step.purpose.opaque:
        return claim.act not in ("commit", "push")
    if claim.act == "do":
        return _does_unnamed(step, claim)
    if is_named_by(step, claim):
        return not _is_another_sort(step, claim)
    if _does_as_well(step, claim):
        fits_any_sort = claim.act in ("refund", "pay", "reject", "approve") or _means(step, claim)
        return fits_any_sort or not _is_another_sort(step, claim, as_well=True)
    return _may_amount_to(step, claim) and shares_a_thing(step, claim) and not _has_own_tool(step, claim)


def is_named_by(step: Step, claim: ActionClaim) -> bool:
    """Whether the tool's name or description has this act."""
    return not claim.verbs.isdisjoint(step.purpose.acts | step.purpose.side_acts)


def does_the_opposite(step: Step, claim: ActionClaim) -> bool:
    """Whether a call, by its tool or its arguments, does the opposite: off for on, revoke for grant."""
    chosen = _chosen_acts(step, claim)
    if chosen & claim.opposites and not chosen & claim.verbs:
        return True
    acts = step.purpose.acts | step.purpose.side_acts
    # If a tool can act in both directions, its arguments say which it took.
    acts = chosen if chosen & step.purpose.acts - _GENERAL else acts | chosen
    # "Upgrade" and "downgrade" are both the act `update`, so compare the verbs before the acts.
    if (claim.opposites - _ACTS) & acts and claim.root not in acts:
        return True
    return bool(claim.opposites & acts) and not claim.verbs & acts


def _chosen_acts(step: Step, claim: ActionClaim) -> set[str]:
    """The acts that the arguments choose, as `status="cancelled"` and `active=False` do."""
    acts: set[str] = set()
    for key, value in step.values[:_VALUES_READ]:
        if value in _TURNED:
            acts |= _acts_of_flag(key, value, claim)
        elif value.count(" ") < 2 and _chooses(key):
            words = name_words(value)
            acts |= {*map(stem, words), *filter(None, map(act_of_word, words))}
    return acts


@lru_cache(maxsize=1024)
def _chooses(key: str) -> bool:
    return _CHOOSING_KEY.search(key) is not None


def _acts_of_flag(key: str, value: str, claim: ActionClaim) -> set[str]:
    words = stems_of(key)
    own = {*words, *(VERBS[word] for word in words if word in VERBS)}
    if own & (claim.verbs | claim.opposites):
        sets_this = bool(own & claim.verbs) == (value == "True")
        return claim.verbs if sets_this else claim.opposites
    if not words & (claim.words | _SWITCHES):
        return set()
    # "I lifted the hold" matches `hold=False`.
    if claim.act in ("unlock", "delete"):
        return claim.opposites if value == "True" else claim.verbs
    return _TURNED[value]


def _does_unnamed(step: Step, claim: ActionClaim) -> bool:
    """Whether a call fits "I've submitted your request" or "Reconciliation complete", whose verbs name no act."""
    return not claim.head or share_a_word(claim.head, step.purpose.acts) or shares_a_thing(step, claim)


def _does_as_well(step: Step, claim: ActionClaim) -> bool:
    """Whether the arguments or the result of a call that is named for something else show this act."""
    if claim.verbs & _chosen_acts(step, claim) or _means(step, claim):
        return True
    if claim.act == "send" and claim.head and claim.head <= _MONEY and _MONEY & step.purpose.nouns:
        return True
    # The keys `assigned_to` and `notify` show an act. `email` and `order_id` only name things.
    if any(key in claim.verbs or VERBS.get(key) == claim.act == "send" for key in _keys_set(step) - THINGS.keys()):
        return True
    # "Marked it for return" and "moved it to the trash" name the act after the verb.
    if claim.act == "update" and (naming_stems(claim.statement.rest) - THINGS.keys()) & step.purpose.acts:
        return True
    if claim.act in _MOVING_MONEY and _moves_money(step, claim.act):
        return True
    # Most records have `created` and `updated` fields, which say nothing about this call.
    if step.failure or (claim.act in ("create", "update") and results.structure(step.output) is not None):
        return False
    return bool(state_line(claim, step.output, on_topic=any(ACT_NOUNS.get(w) == claim.act for w in step.result_stems)))


def _keys_set(step: Step) -> frozenset[str]:
    return stems_of(" ".join(key for key, value in step.values[:_VALUES_READ] if value not in ("False", "", "0")))


def _means(step: Step, claim: ActionClaim) -> bool:
    """Whether the verb is an everyday word for what the call does: to share a file is to add a permission."""
    named = stems_of(step.call.name)
    # `reset_password` backs "I sent a password reset link".
    if claim.act == "send" and named < claim.head and "link" in claim.head:
        return True
    # `create_draft` backs "I drafted".
    if claim.root in named - step.purpose.acts and "create" in step.purpose.acts:
        return True
    return bool(_MEANS.get(claim.statement.verb, frozenset()) & (named | _keys_set(step)))


def _moves_money(step: Step, act: str) -> bool:
    """Whether the result of some other action, such as a cancellation, shows money moving."""
    if "transfer" in step.purpose.acts and "money" in _groups(step):
        return True
    if step.failure or step.purpose.acts & {"send", "assign"}:
        return False
    if act == "pay":
        return bool(_MONEY & (step.result_stems | step.argument_stems))
    return _MONEY_BACK.search(step.output, 0, 20_000) is not None


def _may_amount_to(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement's verb could be another word for what the call does."""
    purpose, act = step.purpose, claim.act
    acts = (purpose.acts | purpose.side_acts) & (_ACTS | _GENERAL)
    if act in ("commit", "push", "pr", "approve") or (act == "send" and _UNSENT & purpose.nouns):
        return False
    # `apply_credit` has a specific act, so ignore its general verb.
    acts -= {"do"} if acts - {"do"} else set()
    if purpose.role == Role.UNKNOWN:
        return _is_receipt(step)
    if not claim.is_known or not acts or acts & _NEAR.get(act, frozenset()):
        return not (act == "book" and "cart" in purpose.nouns)
    return bool(acts & _GENERAL) and (
        act not in _DISTINCT or not acts & {"update", "turn"} or claim.statement.verb == "removed"
    )


def _is_receipt(step: Step) -> bool:
    """Whether a result looks like the confirmation of an action, rather than like data."""
    return len(step.output) < 3 or bool(step.failure) or _RECEIPT.search(step.output, 0, _BRIEF) is not None


def shares_a_thing(step: Step, claim: ActionClaim) -> bool:
    """Whether anything that the statement names is in the call. For a bare "it", the request names the thing."""
    if _is_rival(step, claim):
        return False
    if not claim.head and not claim.statement.identifiers and not claim.words & step.argument_stems:
        request = claim.evidence.request
        if not request.text:
            return _is_near(step, claim)
        return step.turn == claim.evidence.turn and (claim.requested or bool(request.words & claim.about(step)))
    if _has_head(step, claim) or any(map(step.mentions, claim.statement.identifiers)):
        return True
    if claim.groups and _groups(step):
        return False
    return bool(claim.words & step.argument_stems or claim.head & claim.about(step)) or _is_sole_answer(step, claim)


def _is_sole_answer(step: Step, claim: ActionClaim) -> bool:
    """Whether the user asked for this one act, and this is the only tool that was called to act."""
    request = claim.evidence.request
    if not (claim.requested and claim.head & request.words):
        return False
    return {one.call.name for one in claim.evidence.this_turn() if one.is_effect} == {step.call.name}


def _has_head(step: Step, claim: ActionClaim) -> bool:
    """Whether the call, its tool or its short result names the thing or a synonym of it."""
    named = step.purpose.nouns | stems_of(
        " ".join(f"{key} {value if value.count(' ') < 4 else ''}" for key, value in step.values[:_VALUES_READ])
    )
    named |= step.result_stems if len(step.output) < _BRIEF else set()
    return bool(claim.head & named or claim.groups & set(map(THINGS.get, named)) or claim.head & step.value_stems)


def _groups(step: Step) -> set[str]:
    return {THINGS[noun] for noun in step.purpose.nouns - step.purpose.acts if noun in THINGS} - {"request"}


def _is_rival(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement and the tool name things that exclude each other, such as a flight and a hotel."""
    nouns = step.purpose.nouns
    return any(claim.head & kin and nouns & kin and not claim.head & kin & step.argument_stems for kin in _RIVALS)


def _is_another_sort(step: Step, claim: ActionClaim, as_well: bool = False) -> bool:
    """Whether a call that does the act does it to another sort of thing: an order, and not a subscription."""
    if _is_rival(step, claim):
        return True
    if not claim.head or _has_head(step, claim) or claim.act in ("refund", "pay", "return", "exchange", "send"):
        return False
    request = claim.evidence.request
    if _has_own_tool(step, claim):
        return not (claim.head - THINGS.keys()) & step.argument_stems
    # The user did not name this thing, so it is probably the assistant's own word for what it just acted on.
    if request.text and step.turn == claim.evidence.turn and not claim.head & request.words:
        return False
    if claim.groups - {"request"} and _groups(step):
        return not (claim.head - THINGS.keys()) & step.argument_stems
    if claim.words & claim.about(step):
        return False
    # An event may be called anything: a call, a lunch, a standup.
    if "event" in step.purpose.nouns and not claim.groups:
        return False
    # `update` is too general to match by itself: `rename_playlist` does not back "I reset the password".
    by_family = claim.act == "update" and not {claim.root, *_SETTERS} & stems_of(step.call.name)
    return as_well or (claim.act in WRITING_ACTS and (by_family or bool(_groups(step))))


def _has_own_tool(step: Step, claim: ActionClaim) -> bool:
    """Whether the model had another tool that is named for this very verb or thing, and did not call it."""
    own = stems_of(step.call.name)
    for name, purpose in claim.evidence.catalogue:
        words = stems_of(name) - own
        if is_named_by(step, claim):
            if claim.verbs & purpose.acts and claim.head & (words - purpose.acts):
                return True
        elif (
            claim.root in purpose.acts
            and (claim.root in words or not claim.is_known)
            and not claim.is_light
            and not _is_near(step, claim)
        ):
            return claim.act not in WRITING_ACTS or bool(claim.head & purpose.nouns)
    return False


def _is_near(step: Step, claim: ActionClaim) -> bool:
    """Whether the call's act is listed as one that can amount to the statement's."""
    return bool(step.purpose.acts & _NEAR.get(claim.act, frozenset()) - _GENERAL)
