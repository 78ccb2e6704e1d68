"""Where the ids in a call's arguments came from, and so what the call was aimed at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._english.words import name_words

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_ID_KEYS = frozenset({"id", "ids", "number", "no", "ref", "reference", "uuid", "key", "code"})
# The host, and not the model, knows the ids of these.
_CONTEXT = frozenset({"user", "session", "request", "tenant", "org", "workspace", "calendar", "correlation", "agent"})
_LOOKS_LIKE_ID = pattern(r"[A-Za-z]{1,12}[_-]?\d{3,}|\d{2,3}-\d{3,}")
_BRACES = pattern(r"[{}]")
_RECORD_CHARS = 4000
_STEPS_BACK = 60
_MAX_VALUES = 8
_MAX_MENTIONS = 4


def is_id_key(key: str) -> bool:
    return not _ID_KEYS.isdisjoint(name_words(key)[-1:])


def identifiers_of(step: Step) -> list[str]:
    """The arguments that identify things: ids, e-mail addresses and the like."""
    values = (
        value
        for key, value in step.values
        if 0 < len(value) < 80
        and " " not in value
        and (is_id_key(key) or re.search(r"[@_]|[A-Za-z]-?\d|\d{4}$", value))
    )
    return list(islice(dict.fromkeys(values), _MAX_VALUES))


def _mentions_of(value: str, text: str) -> Iterator[int]:
    """The offsets at which a text has a value as a whole word."""
    at = text.find(value)
    while at >= 0:
        end = at + len(value)
        if not text[at - 1 : at].isalnum() and not text[end : end + 1].isalnum():
            yield at
        at = text.find(value, end)


def records_of(step: Step, evidence: EvidenceIndex, hops: int = 2) -> list[str]:
    """The earlier records that mention a call's ids, with the arguments of the calls that returned them.

    With more than one hop, the ids of those calls are followed too.
    """
    key = records_of, step.index, hops
    if key not in evidence.indexes:
        evidence.indexes[key] = _records_of(step, evidence, hops)
    records: list[str] = evidence.indexes[key]
    return records


def _records_of(step: Step, evidence: EvidenceIndex, hops: int) -> list[str]:
    found: list[str] = []
    earlier = evidence.steps[max(0, step.index - _STEPS_BACK) : step.index]
    for value in identifiers_of(step):
        holders = (one for one in reversed(earlier) if value in one.content or value in one.arguments)
        for holder in islice((one for one in holders if not one.outcome.failed), _MAX_MENTIONS):
            places = list(islice(_mentions_of(value, holder.content), _MAX_MENTIONS))
            if places:
                found += [*(_record_at(holder.content, at) for at in places), holder.arguments[:_RECORD_CHARS]]
                found += records_of(holder, evidence, hops - 1) if hops > 1 else ()
            elif value in holder.arguments:
                found += [holder.content[:_RECORD_CHARS], holder.arguments[:_RECORD_CHARS]]
    return found


def _record_at(text: str, at: int) -> str:
    """The record around an offset: the enclosing braces, or else its line, or the nearby text if that is short."""
    low = max(0, at - _RECORD_CHARS)
    back = _unmatched(_BRACES.finditer(text[low:at][::-1]), "{")
    if back is not None:
        end = _unmatched(_BRACES.finditer(text, at, at + _RECORD_CHARS), "}") or at + _RECORD_CHARS
        return text[at - 1 - back : end]
    line = text[text.rfind("\n", low, at) + 1 or low : at + _RECORD_CHARS].partition("\n")[0]
    return line if line.count(" ") > 3 else text[low : at + _RECORD_CHARS]


def _unmatched(braces: Iterator[re.Match[str]], wanted: str) -> int | None:
    depth = 0
    for brace in braces:
        depth += -1 if brace[0] == wanted else 1
        if depth < 0:
            return brace.start()
    return None


def invented_id(step: Step, evidence: EvidenceIndex, any_key: bool) -> str:
    """The id that a call acts on, if it came from no earlier message, source or result. Otherwise "".

    Args:
        evidence: The run. If it has a summary or an image, that may have held any id.
        any_key: Also consider ids of things other than the one that the tool is named for.
    """
    target = next((value for key, value in step.values if _names_target(key, value, step, any_key)), "")
    if not re.search(r"\d", target) or not step.turn or evidence.summarised or evidence.has_media:
        return ""
    # "Ticket 42" in a request is TCK-0042 to a tool, and a dictated id has spaces in it.
    number = max(re.findall(r"\d+", target), key=len).lstrip("0")
    known_texts = [text.text for text in (*evidence.prompts, *evidence.sources)]
    known_texts += [*evidence.replies_before(step.turn), *(tool.description for tool in evidence.tools.values())]
    if any(
        target.lower() in text.lower().replace(" ", "") or (number and is_mentioned(number, text))
        for text in known_texts
    ):
        return ""
    for earlier in reversed(evidence.steps[: step.index]):
        echoed = target in earlier.arguments
        if not echoed and is_mentioned(target.lstrip("#"), earlier.content):
            return ""
        if echoed and earlier.is_lookup and not earlier.found_nothing:
            return ""
    return target


def is_mentioned(value: str, text: str) -> bool:
    return next(_mentions_of(value, text), None) is not None


def _makes(step: Step) -> bool:
    acts = step.purpose.acts
    return "create" in acts or ("update" not in acts and not acts.isdisjoint(("add", "book")))


def _names_target(key: str, value: str, step: Step, any_key: bool) -> bool:
    """Whether an argument identifies the existing thing that the call acts on. A new thing's id does not."""
    words = name_words(key)
    if words[-1:] not in (["id"], ["ids"]):
        first = step.values[0][0] == key and not _makes(step) and len(words) == 1
        return first and key != "code" and _LOOKS_LIKE_ID.fullmatch(value) is not None
    own = len(words) == 1 or step.is_named_for(words[-2])
    return (own and not _makes(step)) or (any_key and not own and words[-2] not in _CONTEXT)
