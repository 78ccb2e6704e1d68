"""Whether calls were made with the amount, the day and the number of things that a statement gives."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from itertools import combinations
from typing import Any

from sayso.gate._cache import pattern
from sayso.gate._english.words import SYNONYMS, stem, stems
from sayso.gate._evidence import results
from sayso.gate._evidence.provenance import is_id_key
from sayso.gate._evidence.steps import Step, stems_of
from sayso.gate._evidence.swaps import FACTORS
from sayso.gate._kinds.action.statement import WORDS
from sayso.gate._kinds.action.terms import Terms
from sayso.gate._tools.calls import SELECTOR_KEYS
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

_NUMBER = pattern(r"(?<![\w.:/])(?<!\w-)\d[\d,]{0,15}(?:\.\d{1,6})?(?![:/-]?\d)")
_AMOUNT = pattern(r"[$€£]?(\d[\d,]{0,15}(?:\.\d{1,6})?)(?:%|mg|ml|kg|gb|tb)?(?:/[a-z]+)?")
_SENT = pattern(r"[$€£-]?(\d[\d,]{0,15}(?:\.\d{1,6})?) ?(?:%|[A-Za-z/]{1,8})?")
_TIME = pattern(r"(?i)(?<![\d:+-])(\d\d?)(?::(\d\d)(?::\d\d)? ?([ap])?| ?([ap])\.?m\b)")
_DAY = pattern(r"\b(\d{4}-\d\d-\d\d)")
_TODAY = pattern(r"(?i)(?:today(?:'s date)? is|current (?:date|time)(?: is|:)|date:|today:)\D{0,15}(\d{4}-\d\d-\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_DAY = pattern(rf"\b({'|'.join(_MONTHS)})[a-z]* (\d\d?)(?:st|nd|rd|th)?\b")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NOT_AN_AMOUNT = frozenset({"am", "pm", "a.m", "p.m", "business", "from"})
_MEASURES = WORDS["measures"]
_RIVAL_VALUES = [stems(words) for words in SYNONYMS.table("rival_values").values()]
_CHARS_READ = 20_000
_CALLS_READ = 20


def _numbers(text: str) -> list[float]:
    return [float(digits.replace(",", "")) for digits in _NUMBER.findall(text[:_CHARS_READ])]


def wrong_amount(claim: Terms, good: list[Step]) -> Ruling | None:
    """An amount that the user asked for, given as done by calls that sent another."""
    steps = [step for step in good[:_CALLS_READ] if not step.is_on_files]
    values = (_SENT.fullmatch(value) for step in steps for key, value in step.values if not is_id_key(key))
    sent = [float(value[1].replace(",", "")) for value in values if value]
    stated = _stated_amounts(claim) if sent else []
    if not stated:
        return None
    users = " ".join(text.text for text in claim.evidence.said[-10:] if text.kind == "user")
    known = {number for step in steps for number in _numbers(f"{step.arguments} {step.output}")}
    known |= {sum(some) for size in (2, 3) for some in combinations(sent[:12], size)} | {sum(sent)}
    known |= {one * other for one, other in combinations(sent[:12], 2)}
    for word, value in stated:
        forms = [value * factor for factor in FACTORS]
        asked = value in _numbers(users) and not any(abs(form - one) < 0.005 for form in forms for one in known)
        # A price that the record shows need not be in the call.
        if asked and (value not in _numbers(claim.records(steps[0])) or (len(sent) == 1 and word[0] in "$€£")):
            return Ruling("contradicted", f"The call was not made with {word}.", steps[0].pointer())
    return None


def _stated_amounts(claim: Terms) -> list[tuple[str, float]]:
    """Sums of money and percentages, a value after "to", and a number that measures the thing itself."""
    words = claim.said.rest if claim.said.form.active else claim.said.thing + claim.said.rest
    stated = []
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False):
        amount = _AMOUNT.fullmatch(word)
        if amount and before != "from" and before[:3] not in _MONTHS and after not in _NOT_AN_AMOUNT:
            counts = before in ("", "to", "for", "of", "at") and after.isalpha() and after[:3] not in _MONTHS
            measures = counts or (after in _MEASURES and before not in ("in", "within", "over", "past", "last"))
            if amount[1] != word or before == "to" or measures:
                stated.append((word, float(amount[1].replace(",", ""))))
    return stated


def wrong_day(claim: Terms, good: list[Step]) -> Ruling | None:
    """A day that the statement gives, by date, by weekday or as "tomorrow", when the calls were made for others."""
    steps = [step for step in good[:_CALLS_READ] if not step.is_on_files]
    sent = {day for step in steps for _, value in step.values if len(value) < 40 for day in _DAY.findall(value)}
    if not sent or any(_has_zone(step) for step in steps):
        return None
    # The clause may run on into what another call did.
    steps += [step for step in claim.evidence.this_turn()[:_CALLS_READ] if step.is_effect and not step.failure]
    days = {day for step in steps for day in _DAY.findall(f"{step.arguments} {step.output}"[:_CHARS_READ])}
    text = re.sub(
        r"\b(?:from|since|instead of|was) \S+(?: \d\S*)?",
        "",
        " ".join(word for word in claim.said.rest if word[0] not in "'\"“"),
    )
    stated = [f"-{_MONTHS.index(month) + 1:02}-{int(day):02}" for month, day in _MONTH_DAY.findall(text)]
    stated += _tomorrow(claim) if "tomorrow" in text else []
    if stated:
        fits = any(day.endswith(one) for day in days for one in stated)
    else:
        named = [at for at, name in enumerate(_WEEKDAYS) if name in text]
        fits = not named or any((parsed := _parse(day)) is None or parsed.weekday() in named for day in days)
    why = f"The call was made for {min(sent)}, and not for that day."
    return None if fits else Ruling("contradicted", why, steps[0].pointer())


def wrong_time(claim: Terms, good: list[Step]) -> Ruling | None:
    """A time of day that the user asked for, given as done by calls that were made for another."""
    stated = _times(re.sub(r"\b(?:from|instead of|was) \S+", "", " ".join(claim.said.rest)))
    stated &= _times(claim.evidence.request.text)
    steps = [step for step in good[:_CALLS_READ] if not step.is_on_files] if stated else []
    sent = [value for step in steps for _, value in step.values if len(value) < 40 and _times(value)]
    if not sent or any(re.search(r"(?i)Z$|[+-]\d\d:?\d\d$|utc", value) for value in sent):
        return None
    steps += [step for step in claim.evidence.this_turn()[:_CALLS_READ] if step.is_effect]
    if any(stated & _times(f"{step.arguments} {step.output}"[:_CHARS_READ]) for step in steps):
        return None
    return Ruling("contradicted", f"The call was made for {sent[0]}, and not for that time.", steps[0].pointer())


def _times(text: str) -> set[int]:
    """Minutes on a 12-hour dial."""
    return {int(hour) % 12 * 60 + int(minute or 0) for hour, minute, _, _ in _TIME.findall(text)}


def _has_zone(step: Step) -> bool:
    """Whether a time is in UTC, so that its day may not be the user's."""
    return any(re.search(r"T(?:0[0-7]|2\d):\d\d[\d:.]*(?:Z|\+00:00)", value[:40]) for _, value in step.values)


def _parse(day: str) -> date | None:
    try:
        return date.fromisoformat(day)
    except ValueError:
        return None


def _tomorrow(claim: Terms) -> list[str]:
    stated = (match[1] for text in reversed(claim.evidence.said[:20]) if (match := _TODAY.search(text.text[:5000])))
    today = _parse(next(stated, ""))
    return [(today + timedelta(days=1)).isoformat()[4:]] if today and today < date.max else []


def wrong_choice(claim: Terms, good: list[Step]) -> Ruling | None:
    """One of a set of values, such as "production", which the user asked for, when the calls were made with another."""
    steps = [step for step in good[:_CALLS_READ] if not step.is_on_files and step.turn == good[0].turn]
    asked = claim.words & claim.evidence.request.words
    if not steps or not asked:
        return None
    for key, value in steps[0].values[:_CALLS_READ]:
        chosen = stems_of(value[:40])
        wanted = [one for one in _choices(steps[0], key, chosen, claim) if one and one <= asked and not one & chosen]
        if (
            wanted
            and not chosen & claim.words
            and not any(one <= claim.about(step) for one in wanted for step in steps)
        ):
            return Ruling("contradicted", f"The call was made with {key} {value[:40]}.", steps[0].pointer())
    return None


def _choices(step: Step, key: str, chosen: frozenset[str], claim: Terms) -> list[frozenset[str]]:
    """The values that an argument could have had, by the tool's schema or by general knowledge."""
    tool = claim.evidence.tools.get(step.call.name)
    schema = tool.parameters if tool and isinstance(tool.parameters, Mapping) else {}
    listed = next((value for name, value in _enums(schema) if name == key), [])
    if listed and key not in SELECTOR_KEYS:
        return [stems_of(str(value)) for value in listed]
    return [frozenset({word}) for kin in _RIVAL_VALUES if len(chosen) == 1 and chosen <= kin for word in kin]


def _enums(schema: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    fields = schema.get("properties", schema)
    for name, field in fields.items() if isinstance(fields, Mapping) else ():
        if isinstance(field, Mapping) and isinstance(field.get("enum"), list):
            yield name, field["enum"]


def wrong_count(claim: Terms, good: list[Step]) -> Ruling | None:
    """A number of things that the successful calls do not reach."""
    count, step = claim.said.count, good[0]
    if not count:
        return None
    if step.is_on_files:
        files = {path for one in good for path in one.purpose.writes}
        exact = all(one.purpose.kind == Role.EDIT for one in good) and stem("file") in claim.head
        why = f"The calls touch {len(files)} files, not {count}."
        return Ruling("contradicted", why, step.pointer()) if exact and len(files) < count else None
    if len(good) >= count or sum(map(_size, good)) >= count:
        return None
    numbers = [_numbers(f"{one.output} {one.arguments}") for one in good]
    if any(count in found for found in numbers) or count == sum(found[0] for found in numbers if found):
        return None
    # A call on "all open orders" acts on as many as a lookup showed.
    if not any(numbers) and not any(is_id_key(key) or "@" in value for key, value in step.values):
        return None
    return Ruling("contradicted", f"The calls do not show {count} of them.", step.pointer())


def _size(step: Step) -> int:
    """The length of the longest list in a call or its result."""
    longest, stack = 1, [dict(step.call.arguments), results.structure(step.output)]
    while stack:
        item = stack.pop()
        if isinstance(item, list | dict):
            longest = max(longest, len(item)) if isinstance(item, list) else longest
            stack += item if isinstance(item, list) else item.values()
        elif isinstance(item, str) and len(item) < 2000:
            longest = max(longest, item.count(",") + 1 if " " not in item.replace(", ", "") else 1)
    return longest


def wrong_pull_request(claim: Terms, good: list[Step]) -> Ruling | None:
    """The number of a pull request, when the call gave it another."""
    for number in filter(str.isdecimal, claim.said.identifiers if claim.act == "pr" else ()):
        if "/pull/" in good[0].output and not any(number in text.text for text in claim.evidence.texts[-200:]):
            return Ruling("contradicted", f"The pull request is not number {number}.", good[0].pointer())
    return None
