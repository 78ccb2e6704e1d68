"""Read the numbers of a text of the evidence."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists
from sayso.gate._english.cues import letters_of
from sayso.gate._english.words import NUMBER_WORDS
from sayso.gate._evidence import results
from sayso.gate._evidence.search import unescaped
from sayso.gate._quantities.scan import SPELLED
from sayso.gate._quantities.vocabulary import LISTS, SCALES

_LARGEST = 1e15
_LONGEST_NUMBER = 40
_PROSE_CHARS = 20_000

_KEEP = bytes(byte if chr(byte) in "0123456789.," else 32 for byte in range(256))
_GROUPED = re.compile(rb"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_EUROPEAN = re.compile(rb"\d{1,3}(?:\.\d{3})*,\d\d?|\d{1,3}(?:\.\d{3})+")
_WORDS = SPELLED | {word: int(value) for word, value in word_lists("figure").rows_by_word("spelled").items()}
_SPELLED = pattern(
    rf"\b(?:({'|'.join(word for word in _WORDS)}|a(?= (?:hundred|thousand|million|billion)))"
    rf"(?:[- ]({'|'.join(list(NUMBER_WORDS)[:9])}))?\b)(?: (hundred|thousand|[mb]illion|trillion)\b)?"
)
_SPELLING = frozenset(word.encode() for word in [*_WORDS, "million", "billion"])
_SPACED = pattern(r"\d(?<![\d.,]\d)\d{0,2}(?:,?[ \u00a0\u202f]\d{3}){1,4}(?!\d)")
_STAMP = pattern(
    r"\d(?:(?<=[JFMASOND][a-z]{2} \d)\d?,|(?<=(?:ber|ary|rch|ril|une|uly|ust) \d)\d?,"
    r"|(?<![\d.]\d)(?:\d{3}-\d\d(?:-\d\d)?|\d?:\d\d?(?::\d\d)?)"
    r"|(?<=[A-Za-z_#]\d)(?<!(?:USD|EUR|GBP|INR|CHF)\d)(?<!Rs\d)\d*)"
)
_THOUSANDS = pattern(r"\d(?<![\w,\[]\d)\d{0,2}(?:,\d{3}){1,4}(?!,?\d)")
_LABEL_KEY = pattern(rf"(?i:(?:^|[\W_])(?:{'|'.join(LISTS['label_keys'])}))$|[a-z]I[dD]$")
_KEYED = pattern(r"""["']([^"'\n]{1,60})["']: ?["']?(-?\$?\d[\d,.]{0,30}?)["']?(?:,(?!\d)|[}\s])""")
_SHORT_YEAR = pattern(r"(?:\b(?:FY|CY|F) ?'?|\b20\d\d[/–]|\b[1-4]Q|\bQ[1-4] ?['’])(\d\d)(?![\d/])")
_DIGITS = pattern(r"\d+")
_WRITTEN_AMOUNT = pattern(r"-?\$?(?!0\d)\d[\d,]{0,12}(?:\.\d{1,16})?")
_AMOUNT = pattern(r"[$€£¥₹]\s?(\d[\d,]{0,15}(?:\.\d{1,4})?)|(?<![\w.,:-])(\d[\d,]{0,15}(?:\.\d{1,4})?)(?![\w:-])")


@by_content
def values_in(text: str) -> frozenset[float]:
    """Every number that a text writes in digits, however it is formatted."""
    values: set[float] = set()
    for token in set(text.encode("ascii", "replace").translate(_KEEP).split()):
        if len(token) > _LONGEST_NUMBER:
            continue
        if token.isdigit():
            values.add(float(token))
            continue
        token = token.strip(b",").rstrip(b".,")
        if _GROUPED.fullmatch(token):
            values.add(float(token.replace(b",", b"")))
        elif _EUROPEAN.fullmatch(token):
            values.add(float(token.replace(b".", b"").replace(b",", b".")))
        for part in token.split(b","):
            pieces = [part] if part.count(b".") == 1 else part.split(b".")
            values.update(float(piece) for piece in pieces if piece.strip(b"."))
    return frozenset(values)


@by_content
def ordered_in(text: str) -> list[float]:
    return sorted(values_in(text))


@by_content
def untimed_in(text: str) -> frozenset[float]:
    """The numbers of a text that are no part of a date, a time, an id or a longer number."""
    return values_in(_THOUSANDS.sub(lambda match: match[0].replace(",", ""), _STAMP.sub(" ", text)))


@by_content
def spelled_in(text: str) -> frozenset[float]:
    """The numbers that a text writes in words, or with spaces between the thousands."""
    values = {float(re.sub(r"\D", "", match)) for match in _SPACED.findall(text)}
    text = text.lower()
    spells = not _SPELLING.isdisjoint(letters_of(text))
    for word, units, scale in _SPELLED.findall(text) if spells else ():
        value = _WORDS.get(word, 1) + _WORDS.get(units, 0)
        values |= {value, value * SCALES.get(scale, 1)}
    return frozenset(values)


def fiscal_years_in(text: str) -> set[float]:
    """The years that a text writes as FY23 or 2022/23."""
    return {2000.0 + int(year) for year in _SHORT_YEAR.findall(text)}


@by_content
def groups_in(text: str) -> tuple[tuple[float, ...], ...]:
    """Numbers that belong together: those under one key of a record, or else those of one short text.

    Keys that differ only in their digits, as the dates of a series do, are one key.
    """
    data = results.structure(text)
    if data is not None and '\\"' not in text:
        return _by_key(results.fields(data)) + _breakdowns(data)
    text = unescaped(text[:_PROSE_CHARS])
    found = _AMOUNT.findall(text)
    money = [float(signed.replace(",", "")) for signed, _ in found if signed]
    plain = [float(bare.replace(",", "")) for _, bare in found if bare]
    return _by_key(_KEYED.findall(text)) + tuple(tuple(group) for group in (money, plain) if group)


def _by_key(fields: Iterable[tuple[str, Any]]) -> tuple[tuple[float, ...], ...]:
    groups: defaultdict[str, list[float]] = defaultdict(list)
    for key, value in fields:
        if (number := as_number(value)) is not None and (name := _group_of(key)) is not None:
            groups[name].append(number)
    return tuple(map(tuple, groups.values()))


@lru_cache(maxsize=1024)
def _group_of(key: str) -> str | None:
    return None if _LABEL_KEY.search(key) else _DIGITS.sub("", key)


def _breakdowns(data: Any) -> tuple[tuple[float, ...], ...]:
    """The values of a record that holds nothing but numbers, such as sales by region."""
    records = [data, *data.values()] if isinstance(data, dict) else []
    groups = (list(map(as_number, record.values())) for record in records if isinstance(record, dict))
    return tuple(tuple(filter(None, group)) for group in groups if any(group) and None not in group)


def as_number(value: Any) -> float | None:
    """The size of a value that is a number, or a string that holds only one."""
    if isinstance(value, str):
        return abs(float(value.replace("$", "").replace(",", ""))) if _WRITTEN_AMOUNT.fullmatch(value) else None
    return abs(float(value)) if type(value) in (int, float) and abs(value) < _LARGEST else None
