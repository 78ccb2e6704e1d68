"""Whether calls were made with the amount, the choice and the number of things that a statement gives."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

from sayso.gate._cache import pattern
from sayso.gate._english.words import MONTHS, SYNONYMS, stem, stems, stems_of
from sayso.gate._evidence import results
from sayso.gate._evidence.provenance import is_id_key
from sayso.gate._evidence.steps import Step
from sayso.gate._evidence.swapped_values import is_a_change, is_same_amount
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._kinds.action.statement import WORDS
from sayso.gate._tools.calls import SELECTOR_KEYS
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

_NUMBER = pattern(r"(?<![\w.:/])(?<!\w-)\d[\d,]{0,15}(?:\.\d{1,6})?(?![:/-]?\d)")
_AMOUNT = pattern(r"[$€£]?(\d[\d,]{0,15}(?:\.\d{1,6})?)(?:%|mg|ml|kg|gb|tb)?(?:/[a-z]+)?")
_SENT = pattern(r"[$€£-]?(\d[\d,]{0,15}(?:\.\d{1,6})?) ?(?:%|[A-Za-z/]{1,8})?")
_NOT_AN_AMOUNT = frozenset({"am", "pm", "a.m", "p.m", "business"})
_MEASURES = WORDS["measures"]
_RIVAL_VALUES = [stems(words) for words in SYNONYMS.table("rival_values").values()]
_CHARS_READ = 20_000
_CALLS_READ = 20


def _numbers(text: str) -> list[float]:
    return [float(digits.replace(",", "")) for digits in _NUMBER.findall(text[:_CHARS_READ])]


def wrong_amount(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement repeats the user's amount, and the calls sent a different one."""
    steps = [step for step in succeeded[:_CALLS_READ] if not step.is_edit_or_shell]
    values = (_SENT.fullmatch(value) for step in steps for key, value in step.values if _may_be_amount(key))
    sent = [float(value[1].replace(",", "")) for value in values if value]
    stated = _stated_amounts(claim) if sent else []
    if not stated:
        return None
    users = " ".join(claim.evidence.user_texts(10))
    known = _explained(steps, sent)
    for word, value in stated:
        requested = value in _numbers(users) and not any(is_same_amount(value, one) for one in known)
        # A price that the record shows need not be in the call.
        if requested and value not in _numbers(claim.records(steps[0])):
            return Ruling("contradicted", f"The call was not made with {word}.", steps[0].pointer())
    return None


def _may_be_amount(key: str) -> bool:
    return not (is_id_key(key) or is_a_change(key))


def _explained(steps: list[Step], sent: list[float]) -> set[float]:
    """The numbers of some calls and their results, with the sums and products of those that were sent."""
    known = {number for step in steps for number in _numbers(f"{step.arguments} {step.output}")}
    known |= {sum(some) for size in (2, 3) for some in combinations(sent[:12], size)} | {sum(sent)}
    return known | {one * other for one, other in combinations(sent[:12], 2)}


def _stated_amounts(claim: ActionClaim) -> list[tuple[str, float]]:
    """The amounts in a statement: money, percentages, a value after "to", and a number with a measure."""
    words = claim.statement.rest if claim.statement.form.active else claim.statement.thing + claim.statement.rest
    stated = []
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False):
        amount = _AMOUNT.fullmatch(word)
        if amount and before != "from" and after[:3] not in MONTHS and after not in _NOT_AN_AMOUNT:
            counts = before in ("", "for", "of", "at") and after.isalpha()
            measures = counts or (after in _MEASURES and before not in ("in", "within", "over", "past", "last"))
            if amount[1] != word or before == "to" or measures:
                stated.append((word, float(amount[1].replace(",", ""))))
    return stated


def wrong_choice(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the user and the statement name one option, such as "production", and the calls used another."""
    steps = [step for step in succeeded[:_CALLS_READ] if not step.is_edit_or_shell]
    if not steps or not (requested := claim.words & claim.evidence.request.words):
        return None
    for key, value in steps[0].values[:_CALLS_READ]:
        chosen = stems_of(value[:40])
        wanted = [one for one in _choices(steps[0], key, chosen, claim) if one and one <= requested]
        is_other = wanted and not chosen & claim.words
        if is_other and not any(one <= claim.about(step) for one in wanted for step in steps):
            return Ruling("contradicted", f"The call was made with {key} {value[:40]}.", steps[0].pointer())
    return None


def _choices(step: Step, key: str, chosen: frozenset[str], claim: ActionClaim) -> list[frozenset[str]]:
    """The values that an argument could have had: its schema's `enum`, or else a built-in list of alternatives."""
    tool = claim.evidence.tools.get(step.call.name)
    schema = tool.parameters if tool and isinstance(tool.parameters, Mapping) else {}
    fields = schema.get("properties", schema)
    field = fields.get(key) if isinstance(fields, Mapping) else None
    listed = field.get("enum") if isinstance(field, Mapping) else None
    if listed and isinstance(listed, list) and key not in SELECTOR_KEYS:
        return [stems_of(str(value)) for value in listed]
    return [frozenset({word}) for kin in _RIVAL_VALUES if chosen and chosen <= kin for word in kin]


def wrong_count(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement counts more things than the successful calls acted on."""
    count, step = claim.statement.count, succeeded[0]
    if not count:
        return None
    if step.is_edit_or_shell:
        return _too_few_files(claim, succeeded, count)
    if sum(map(_size, succeeded)) >= count:
        return None
    numbers = [_numbers(f"{one.output} {one.arguments}") for one in succeeded]
    if any(count in found for found in numbers) or count == sum(found[0] for found in numbers if found):
        return None
    # A call with no ids or numbers, as on "all open orders", may have acted on any number of things.
    if not any(numbers) and not any(is_id_key(key) or "@" in value for key, value in step.values):
        return None
    return claim.beyond_reach() or Ruling("contradicted", f"The calls do not show {count} of them.", step.pointer())


def _too_few_files(claim: ActionClaim, succeeded: list[Step], count: int) -> Ruling | None:
    files = {path for one in succeeded for path in one.purpose.writes}
    exact = all(one.purpose.role == Role.EDIT for one in succeeded) and stem("file") in claim.head
    why = f"The calls touch {len(files)} files, not {count}."
    return Ruling("contradicted", why, succeeded[0].pointer()) if exact and len(files) < count else None


def _size(step: Step) -> int:
    """The length of the longest list in a call or its result."""
    longest, stack = 1, [dict(step.call.arguments), results.structure(step.output)]
    while stack:
        item = stack.pop()
        if isinstance(item, list | dict):
            longest = max(longest, len(item)) if isinstance(item, list) else longest
            stack += item if isinstance(item, list) else item.values()
        elif isinstance(item, str) and " " not in item.replace(", ", ""):
            longest = max(longest, item.count(",") + 1)
    return longest


def wrong_pull_request(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement gives a pull request's number, and the evidence does not have it."""
    for number in filter(str.isdecimal, claim.statement.identifiers if claim.act == "pr" else ()):
        if "/pull/" in succeeded[0].output and not any(number in text.text for text in claim.evidence.texts[-200:]):
            return Ruling("contradicted", f"The pull request is not number {number}.", succeeded[0].pointer())
    return None
