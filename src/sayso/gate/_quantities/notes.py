"""What a caption, a header or a key says of the numbers under it: "in thousands", "£m", "price_cents"."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._quantities.scan import SIGN
from sayso.gate._quantities.vocabulary import (
    CURRENCIES,
    LETTERS,
    LISTS,
    MEASURES,
    NOT_LATIN,
    PERCENT,
    RATES,
    SCALES,
    one_of,
)

_WORD = one_of(word for word in SCALES if word not in ("hundred", "mil", "md"))
_MONEY = rf"{SIGN}|(?i:{one_of(CURRENCIES)})"
_SCALE = pattern(
    # In thousands, (millions), USD million, Mio. €, 单位：万元
    rf"(?:(?i:\b(?:in|en|em) ?)|[(（:：]|^|(?:{SIGN})|(?i:dollars|euros)) ?(?P<word>(?i:{_WORD}))"
    rf"(?! (?:of|de) (?!(?:[\w.]{{1,13}} ){{0,2}}(?:{_MONEY}|shares|pounds|units)))"
    # $m, €bn, M€, TEUR, £000, $'000, (000s)
    rf"|(?:{SIGN}) ?['’]?(?P<letter>MM|mm|[KkMmBb])\b|(?<![\w.,])(?<!\d )(?P<prefix>[kKTM])(?=€|EUR|USD|CHF|\$)"
    rf"|(?:(?:{SIGN}) ?['’]?|(?<!\d)['’(]|\bin )(?P<zeros>000)(?![\d,.])"
)
_HINTS = ("miles de", *LISTS["scale_hints"])
_HINT = pattern(
    r"[$€£'’(](?: ?['’]?(?:000|[KkMmBb])|(?<=[kKTM][€$]))|n 000"
    r"|(?:EUR|USD|GBP|CHF)(?: ?['’]?(?:000|[KkMmBb])|(?<=[kKTM]...))"
)
_CURRENCY = pattern(rf"(?<![A-Za-z])(?:T(?=EUR))?({_MONEY})")
_WORDS = pattern(rf"[A-Z]?[a-zà-ÿ]+|[A-Z]+(?![a-z])|[%％]|{NOT_LATIN}{{2}}")
_KEY_SCALES = {"k": 1e3, "mm": 1e6, "musd": 1e6, "meur": 1e6, "kusd": 1e3, "keur": 1e3} | SCALES
_UNSCALED, _MINOR, _EACH = LISTS["unscaled"], LISTS["minor_keys"], LISTS["each"]
_PREFIXES = LETTERS | {"T": 1e3}
# The "million" of "5 million" belongs to that amount, and is not a note.
_AMOUNT = pattern(r"\d [a-zA-Z]{0,2}$(?<!in)")
_VALUES = pattern(r"\d[.,]\d{1,3}\)? +[$(]?\d[\d.,]*\)?\s*$")
_BEFORE, _AROUND = 13, 40


class UnitNote(NamedTuple):
    """What a caption, a header or a key says about the numbers under it.

    Attributes:
        scales: The scales that it names. The first is the one for money.
        unscaled: It names something that a table's scale may not apply to, such as a number of staff.
        is_each: It names an amount per unit, to which a table's scale most likely does not apply.
        may_scale: The scale of a letter that could also be a unit, as in "Population (m)".
    """

    scales: tuple[float, ...] = ()
    currency: str = ""
    unit: str = ""
    rate: str = ""
    unscaled: bool = False
    is_each: bool = False
    may_scale: float = 0.0


def _hints_in(text: str) -> list[int]:
    """The offsets at which a scale may be named. This is much quicker than trying `_SCALE` everywhere."""
    lower, found = text.replace("İ", "I").lower(), [match.start() for match in _HINT.finditer(text)]
    for hint in _HINTS:
        at = lower.find(hint)
        while at >= 0:
            found.append(at)
            at = lower.find(hint, at + 1)
    return sorted(found)


def line_notes(text: str) -> dict[str, UnitNote]:
    """The lines of a text that name a scale and are no rows of a table, each with its note."""
    if not _hints_in(text):
        return {}
    lines = (line for line in text.splitlines() if line.count("|") < 2 and not _VALUES.search(line[-40:]))
    return {line: note for line in lines if (note := caption_note(line)).scales}


def caption_note(text: str) -> UnitNote:
    """The scale that running text gives to the tables near it, and the currency that it names beside that."""
    hints = (at for at in _hints_in(text) if not _AMOUNT.search(text, max(0, at - 5), at))
    spans = ((max(0, at - _BEFORE), at + _AROUND) for at in hints)
    found = (match for span in spans for match in _SCALE.finditer(text, *span) if match.end() < span[1])
    matches = list({match.start(): match for match in found}.values())
    if not matches:
        return UnitNote()
    scales = [
        SCALES.get(word.lower(), 1.0)
        if (word := match["word"])
        else _PREFIXES.get(match["letter"] or match["prefix"], 1e3)
        for match in matches
    ]
    near = text[max(0, matches[0].start() - _BEFORE) : matches[0].end() + _AROUND]
    if len(scales) > 1 and "share" in text[max(0, matches[0].start() - _BEFORE) : matches[0].start()].lower():
        scales.reverse()
    return UnitNote(tuple(dict.fromkeys(scales)), _currency_in(near))


@lru_cache(maxsize=4096)
def label_note(label: str) -> UnitNote:
    """What a header, the name of a row or a key says."""
    words = [word.lower() for word in _WORDS.findall(label)]
    scales, currency = caption_note(label).scales, _currency_in(label.replace("_", " "))
    if " " not in label and len(words) > 1:
        scales = scales or tuple(_KEY_SCALES[word] for word in words[1:] if word in _KEY_SCALES)
        currency = currency or CURRENCIES.get(words[-1], "")
        if currency and (letter := next((word for word in words[-2:] if word in ("m", "b")), "")):
            scales = (LETTERS[letter],)
    if not _MINOR.isdisjoint(words) and "per" not in words:
        scales = (0.01,)
    rate = next((RATES[word] for word in words if word in RATES and word != "quarter"), "")
    unit, last = "", words[-1] if words else ""
    if not PERCENT.isdisjoint(words) or "percentage" in words:
        unit = "" if scales or currency else "%"
    elif last in MEASURES and ("/" in label or not _EACH.isdisjoint(words[-2:-1])):
        rate = MEASURES[last]
    elif last in MEASURES and not currency and last not in ("min", "year", "month", "week", "day", "hour", "second"):
        is_unit = " " not in label or label.endswith(")") or words[-2:-1] == ["in"]
        unit = MEASURES[last] if is_unit and not any(map(str.isdigit, label)) else ""
    is_each = "per" in words or "eps" in words or bool(currency and not scales and label.endswith(")"))
    may_scale = LETTERS.get(label.rpartition("(")[2][:-1], 0.0) if label.endswith(")") else 0.0
    return UnitNote(scales, currency, unit, rate, is_each or not _UNSCALED.isdisjoint(words), is_each, may_scale)


def _currency_in(text: str) -> str:
    found = {CURRENCIES.get(sign.lower(), "$") for sign in _CURRENCY.findall(text)}
    found = found - {"$"} or found
    return found.pop() if len(found) == 1 else ""
