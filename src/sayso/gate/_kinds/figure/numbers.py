"""Read the numbers of a text of the evidence."""

from __future__ import annotations

import re
from collections import defaultdict
from string import ascii_lowercase
from typing import Any

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import NUMBER_WORDS
from sayso.gate._evidence import outcome
from sayso.gate._kinds.figure.statement import SCALES, WORDS

LARGEST = 1e15
_LONGEST_NUMBER = 40
_PROSE_CHARS = 20_000

_KEEP = bytes(byte if chr(byte) in "0123456789.," else 32 for byte in range(256))
_GROUPED = re.compile(rb"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_EUROPEAN = re.compile(rb"\d{1,3}(?:\.\d{3})*,\d\d?|\d{1,3}(?:\.\d{3})+")
_WORDS = NUMBER_WORDS | {word: int(value) for word, value in WORDS.rows_by_word("spelled").items()} | {"a": 1}
_SPELLED = pattern(
    rf"\b(?:({'|'.join(word for word in _WORDS if word != 'a')}|a(?= (?:hundred|thousand|million|billion)))"
    rf"(?:[- ]({'|'.join(list(NUMBER_WORDS)[:9])}))?\b"
    r"|(\d[\d,]{0,12}(?:\.\d{1,6})?)(?=\s?(?:[kmb]|bn|thousand|[mb]illion|trillion)\b))"
    r"(?:\s?(k|m|b|bn|hundred|thousand|[mb]illion|trillion)\b)?"
)
_SPELLING = frozenset(word.encode() for word in [*_WORDS, *SCALES] if word != "a")
_LETTERS = bytes(byte if chr(byte) in ascii_lowercase else 32 for byte in range(256))
_SPACED = pattern(r"\d(?<![\d.,]\d)\d{0,2}(?:,?[ \u00a0\u202f]\d{3}){1,4}(?!\d)")
_STAMP = pattern(
    r"\d(?<![\d.]\d)(?:\d{3}-\d\d-\d\d|\d?:\d\d?(?::\d\d)?)|(?<=[A-Za-z_#])(?<!USD|EUR|GBP|INR|CHF)(?<!Rs)\d+"
)
_MONEY_KEY = pattern(
    r"(?i)price|amount|cost|total|fee|balance|charge|refund|paid|due|salary|rate|tax|economy|business|sum|value|revenue"
)
_WRITTEN_AMOUNT = pattern(r"-?\$?\d[\d,]{0,12}(?:\.\d{1,4})?")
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
            if part.startswith(b".") and part[1:].isdigit():
                values.add(float(part[1:]))
    return frozenset(values)


@by_content
def untimed_in(text: str) -> frozenset[float]:
    """The numbers of a text that are no part of a date, a time or an id."""
    return values_in(_STAMP.sub(" ", text))


@by_content
def spelled_in(text: str) -> frozenset[float]:
    """The numbers that a text writes in words, with a scale, or with spaces between the thousands."""
    values = {float(re.sub(r"\D", "", match)) for match in _SPACED.findall(text)}
    text = text.lower()
    spells = not _SPELLING.isdisjoint(text.encode("ascii", "replace").translate(_LETTERS).split())
    for word, units, digits, scale in _SPELLED.findall(text) if spells else ():
        value = float(digits.replace(",", "")) if digits else _WORDS[word] + _WORDS.get(units, 0)
        values |= {value, value * SCALES.get(scale, 100 if scale else 1)}
    return frozenset(values)


@by_content
def groups_in(text: str) -> tuple[tuple[float, ...], ...]:
    """Numbers that belong together: those under one key of a record, or else those of one short text."""
    data = outcome.structure(text) if text[:1] in "{[" else None
    if data is None:
        found = _AMOUNT.findall(text[:_PROSE_CHARS])
        money = [float(signed.replace(",", "")) for signed, _ in found if signed]
        plain = [float(bare.replace(",", "")) for _, bare in found if bare]
        return tuple(tuple(group) for group in (money, plain) if group)
    groups: defaultdict[str, list[float]] = defaultdict(list)
    for key, value in outcome.fields(data):
        if (number := _as_number(key, value)) is not None:
            groups[key].append(number)
    return tuple(map(tuple, groups.values()))


def _as_number(key: str, value: Any) -> float | None:
    if isinstance(value, str):
        is_amount = _WRITTEN_AMOUNT.fullmatch(value) and _MONEY_KEY.search(key)
        return abs(float(value.replace("$", "").replace(",", ""))) if is_amount else None
    if isinstance(value, bool) or not isinstance(value, int | float) or key.lower().endswith("id"):
        return None
    return abs(float(value)) if abs(value) < LARGEST else None
