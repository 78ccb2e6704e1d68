"""Whether a lookup's result is complete, partial or empty."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import Any

from sayso.gate._cache import pattern
from sayso.gate._evidence.results import structure
from sayso.messages import NOT_RECORDED

# A notice that there is more stands within this many characters of either end of a result.
_END_CHARS = 400

_NOTHING = pattern(
    r"(?i)\W*(?:$|(?:none|null)\W*$|(?:no|0|zero) (?:[\w-]+ ){0,4}(?:found|results?|match\w*|hits|rows|records?"
    r"|returned)\b"
    r"|(?:found|returned) (?:no|0) |nothing (?:was )?found|(?:[\w-]+ ){0,3}not found)"
)
_CUT = pattern(
    r"(?i)\bmore (?:\w+ )?(?:available|remain|not shown)"
    r"|\d+ more (?:\w+ ?){0,2}[\])]"
    r"|\b(?:showing|first|lines?|rows?|pages?|results?) (?:first |\w+s )?(?:[\d,]+ ?(?:-|–"
    r"|to) ?)?([\d,]+) (?:\w+ )?(?:of|out of) ([\d,]+)"
    r"|\bpage (\d+)/(\d+)"
)
_TRUNCATED = pattern(r"(?i)(?<!not )truncated(?!\W{1,3}false)")
_ASIDE = pattern(r"""[\[(<…"']|\.{3}""")
_MORE_KEY = pattern(
    r"(?i)(?:has_?(?:more|next\w*)|(?:is_?)?truncated|more\w*|next\w*(?:page|cursor|token|offset|link)\w*|next)$"
)
_TOTAL_KEY = pattern(r"(?i)total(?:_?(?:count|results|hits|records|items|rows|matches))?$")
_PAGES_KEY = pattern(r"(?i)(?:total_?pages|pages|page_?count|num_?pages|of)$")


class Completeness(Enum):
    WHOLE = auto()
    # It was truncated, or is one page of several.
    PART = auto()
    EMPTY = auto()
    # The model saw the result, but the log does not hold it.
    NOT_RECORDED = auto()


def completeness_of(text: str) -> Completeness:
    if text == NOT_RECORDED:
        return Completeness.NOT_RECORDED
    data = structure(text)
    if data is None:
        if len(text) < _END_CHARS and _NOTHING.match(text):
            return Completeness.EMPTY
    elif _holds_nothing(data):
        return Completeness.EMPTY
    elif isinstance(data, dict) and _has_more(data):
        return Completeness.PART
    ends = text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    is_cut = _says_truncated(ends) or any(map(_shows_less, _CUT.finditer(ends)))
    return Completeness.PART if is_cut else Completeness.WHOLE


def _says_truncated(text: str) -> bool:
    """Whether "truncated" is a tool's notice: in the first or last line, or in brackets. Elsewhere it is content."""
    lines = text.strip().split("\n")
    return any(
        (note := _TRUNCATED.search(line)) and (at in (0, len(lines) - 1) or _ASIDE.search(line, 0, note.start()))
        for at, line in enumerate(lines)
    )


def _shows_less(note: re.Match[str]) -> bool:
    numbers = [int(digits) for group in note.groups() if group and (digits := group.replace(",", "")[:15])]
    return len(numbers) < 2 or numbers[0] < numbers[1]


def _holds_nothing(data: Any) -> bool:
    """Whether data is empty, or is empty lists beside a few plain fields, such as the query and a count of 0."""
    if not isinstance(data, dict) or not data:
        return not data
    nested = [value for value in data.values() if isinstance(value, dict | list)]
    counted = any(value and _TOTAL_KEY.match(str(key)) for key, value in data.items())
    return bool(nested) and len(data) - len(nested) <= 3 and not counted and all(map(_holds_nothing, nested))


def _has_more(data: dict[Any, Any]) -> bool:
    fields = dict(data)
    for value in data.values():
        fields |= value if isinstance(value, dict) and len(value) < 10 else {}
    flags = [value for key, value in fields.items() if _MORE_KEY.match(str(key))]
    if any(flags) or False in flags:
        return False not in flags
    counts = {str(key): value for key, value in fields.items() if type(value) is int}
    pages = next((value for key, value in counts.items() if _PAGES_KEY.match(key)), None)
    if pages is not None and "page" in counts:
        return counts["page"] < pages
    return counts.get("page", 1) <= 1 and not counts.get("offset") and _lists_fewer(fields, counts)


def _lists_fewer(fields: dict[Any, Any], counts: dict[str, int]) -> bool:
    """Whether a list is shorter than the stated number of results. A bare `total` is ignored: it may be a price."""
    listed = max((len(value) for value in fields.values() if isinstance(value, list)), default=0)
    return any(0 < listed < value and key != "total" and _TOTAL_KEY.match(key) for key, value in counts.items())
