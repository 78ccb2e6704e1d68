"""The one scanner of numbers, for drafts and for evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sayso.gate._cache import pattern
from sayso.gate._english.words import MONTHS, NUMBER_WORDS
from sayso.gate._quantities.vocabulary import (
    CURRENCIES,
    LETTER,
    LETTERS,
    LISTS,
    MEASURES,
    NOT_LATIN,
    PERCENT,
    RATES,
    SCALES,
    TIMES,
    one_of,
)

SPELLED = NUMBER_WORDS | {word: int(value) for word, value in LISTS.rows_by_word("spelled").items()}
_NUMERALS = {numeral: int(value) for numeral, value in LISTS.rows_by_word("numerals").items()}
_MYRIADS = "万萬亿億兆"

SIGN = r"(?:[A-Z]{1,2})?\$|[€£¥￥₹₩]|Rs\.?|RMB|" + "|".join(
    code for code in LISTS.table("currencies") if code.isalpha()
)
_DIGITS = (
    r"\d(?:\.\d{1,17})?[eE][-+]\d\d?(?!\d)|\d{1,3}(?:[.\u202f\u00a0]\d{3}){1,4},\d\d?(?!\d)|\d{1,3}(?:[\u202f\u00a0'’]\d{3}){1,4}(?:\.\d\d?)?"
    r"|\d{1,3}(?:\.\d{3}){2,4}|\d{1,3}(?:(?:,|\{,\}|\\,)\d{3}){1,5}(?:\.\d{1,9})?|\d\d?(?:,\d\d){1,3},\d{3}(?:\.\d\d?)?"
    r"|\d{1,15}(?:\.\d{1,17}|(?:,|\{,\})\d\d?(?!,?\d))?"
)
_SCALE = (
    rf"(?:\)?(?:\*\*)?[ \u00a0]?|\\? ?\\text\{{ ?)(?i:{one_of(SCALES)})"
    r"|(?:MM|mm|[KkMmBbT]| [MBK](?=[ .,€$]|$))(?![\w/²-])"
)
_QUALIFIER = rf"(?:(?:{'|'.join(LISTS['qualifiers'])})[ -])?"
# A number in digits. Other patterns include this one, and `read` parses their matches.
AMOUNT = (
    rf"(?:(?P<sign>{SIGN})[ \u00a0]{{0,3}}(?:\((?=[\d,.]{{1,20}}\))|[-−])?)?(?P<number>{_DIGITS})"
    rf"(?P<myriads>(?:[千百]?[{_MYRIADS}]\d[\d,]{{0,4}}){{1,3}})?"
    rf"(?:(?P<scale>{_SCALE})|(?=[a-z]{{1,3}}\b|[KMGT]B\b|{SIGN})|(?!{LETTER}))"
    r"(?![.,/:]?\d|-\d{3}-|-[A-Z\d]*[A-Z])"
)
# A number in words, where a unit shows that it measures something.
IN_WORDS = (
    rf"(?P<words>(?i:\b(?:{'|'.join(SPELLED)})(?:[- ](?:{'|'.join(list(SPELLED)[:9])}))?)"
    rf"(?=[ -]{_QUALIFIER}(?:minute|hour|day|night|week|month|year|percent)s?\b)"
    rf"|(?<![\d第每同这那上下])[{''.join(_NUMERALS)}][{''.join(_NUMERALS)}万亿億]{{0,11}}"
    r"(?=[天年元円]|个月|个工作日|小时|日間|日以内|[ヶかカ]月|週間|時間))"
)
_SPELLED_UNIT = pattern(
    r" (?:minute|hour|day|night|week|month|year|percent)|-(?:minute|hour|day|night|week|month|year)"
)
_NUMERAL = pattern(f"[{''.join(_NUMERALS)}]")

_MONTH = rf"(?:{'|'.join(MONTHS).title()})[a-z]{{0,6}}\b"
_DATE = rf"\d{{4}}-\d\d(?:-\d\d)?(?!\d)|\d\d?(?::\d\d){{1,2}}|{_MONTH}\.? \d\d?(?![\d%]|[.,]\d)|\d\d? {_MONTH}"
_START = rf"(?=[\d$€£¥￥₹₩]|[A-Z][\w$.]{{1,8}} {{0,3}}[(−-]?\d)(?:(?<!{LETTER})(?<!\d[.,])|(?=[$€£]))"
_IN_DIGITS = pattern(rf"{_START}(?:{_DATE}|{AMOUNT})")
_IN_DIGITS_OR_WORDS = pattern(rf"{_START}(?:{_DATE}|{AMOUNT})|{IN_WORDS}")
_IN_THREES = r"\d(?<![\d.,]\d)\d{0,2}(?: \d{3}){1,4}"
_SPACED = pattern(rf"{_IN_THREES}(?!\d)")
_SURELY_SPACED = pattern(rf"{_IN_THREES}(?=,\d\d?\b| ?(?:[kM]|Md)?€|\)?$)")
_AMBIGUOUS = pattern(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPING = pattern(r"[\u202f\u00a0'’{}]|\\,")
_PARTS = pattern(rf"([\d.,]+)([千百]?[{_MYRIADS}]?)")
_UNIT = pattern(
    rf"\)?\**\.?(?<![\d*)]\.)[ \u00a0\u202f‑-]?\\?(?:de |d['’])?{_QUALIFIER}"
    rf"((?i:{one_of(word for word in [*PERCENT, *CURRENCIES, *MEASURES] if not word.isalpha() or not word.isascii())})"
    r"|°\s?[CF]?|[^\W\d_]{1,14})(?(1)(?<![$€£])|)"
    r"|[ \u00a0\u202f]?([$€£])(?! ?\(?\d)"
)
_RANGE = pattern(rf"(?: ?[-–~] ?| (?:{'|'.join(LISTS['ranges'])}|(?P<loose>and|or)) )(?=[$€£]?\d)")
_PERIODS = {word: unit for word, unit in MEASURES.items() if unit in TIMES} | RATES | {"an": "year", "日": "day"}
_RATE = pattern(
    rf"(?i)(?:/ ?|\b(?:{'|'.join(LISTS['each'])}) )({one_of(_PERIODS)})"
    rf"|(?<!billed )(?<!paid )\b({one_of(word for word in RATES if word.isascii() and word != 'quarter')})"
    r"|[,;(]|\. |\d|\b(?:and|or|for|when|if|with|on|in)\b"
)
_RATE_BEFORE = pattern(
    rf"(?i)({one_of(word for word in RATES if word not in ('quarter', '月'))})"
    rf"(?: (?:fee|price|cost|rate|rent|salary|charge|payment|premium)(?: is| of| was|:)|{NOT_LATIN}{{0,4}})[ *]{{0,3}}$"
)
_NO_PLURALS = LISTS["no_plurals"]
_RATE_CHARS, _LEAD_CHARS = 36, 24
_YEARS = range(1900, 2100)


@dataclass(slots=True)
class Amount:
    """A number as it is written.

    Attributes:
        size: Its value, times any scale word, and without its sign.
        step: The place value of its last digit, which limits how far it may be rounded.
        scale: The multiplier of its scale word, such as "million".
        unit: "%", a measure such as "day", or else `word`.
        word: The word after it, in lower case.
        other: A second reading: 1.234 may be 1234, and the 5 of "5 to 10 million" may be 5 million.
    """

    start: int
    end: int
    size: float
    step: float = 1.0
    scale: float = 1.0
    currency: str = ""
    unit: str = ""
    word: str = ""
    negative: bool = False
    other: float = 0.0
    is_year: bool = False


def scan(text: str, continental: bool = False) -> Iterator[Amount]:
    """The numbers of a text, less those in dates, times and ids. `continental` text has decimal commas."""
    text = joined(text, continental)
    for match in (_IN_DIGITS_OR_WORDS if may_spell(text) else _IN_DIGITS).finditer(text):
        if match.lastgroup:
            yield read(match, continental)


def may_spell(text: str) -> bool:
    """Whether a text may have a number in words. This is far quicker than looking for one."""
    leads = (text[max(0, unit.start() - _LEAD_CHARS) : unit.start()] for unit in _SPELLED_UNIT.finditer(text))
    if any(word in SPELLED for lead in leads for word in lead.lower().replace("-", " ").replace("*", " ").split()[-2:]):
        return True
    return not text.isascii() and _NUMERAL.search(text) is not None


def joined(text: str, continental: bool) -> str:
    """A text with non-breaking spaces between thousands, so that "1 234" is read as one number."""
    spaced = _SPACED if continental else _SURELY_SPACED
    return spaced.sub(lambda match: match[0].replace(" ", "\u00a0"), text)


def read(match: re.Match[str], continental: bool) -> Amount:
    """The amount that `AMOUNT` or `IN_WORDS` matched."""
    amount = _in_digits(match, continental) if match["number"] else Amount(*match.span(), _in_words(match["words"]))
    text, start, end = match.string, amount.start, amount.end
    joint = None if amount.is_year else _RANGE.match(text, end)
    if joint and (second := _IN_DIGITS.match(text, joint.end())) and second["number"]:
        if second["scale"] and amount.scale == 1:
            amount.other = amount.size * _in_digits(second, continental).scale
        end = end if joint["loose"] else second.end()
    if after := _UNIT.match(text, end):
        word = amount.word = (after[1] or after[2]).lower()
        if word in CURRENCIES and not (amount.is_year and word.isascii() and word.islower() and len(word) == 1):
            amount.currency = amount.currency if amount.currency not in ("", "$", "¥") else CURRENCIES[word]
        elif not amount.currency:
            amount.unit = "%" if word in PERCENT else MEASURES.get(word, word)
    amount.is_year &= not amount.currency and amount.unit != "%"
    before = text[start - 1 : start]
    dashed = before in ("-", "−", "–") and not text[max(0, start - 2) : start - 1].isalnum()
    bracketed = before == "(" and text.startswith((")", "%)"), amount.end)
    amount.negative |= dashed or bracketed
    return amount


def _in_digits(match: re.Match[str], continental: bool) -> Amount:
    digits, sign, suffix = match["number"], match["sign"], match["scale"]
    amount = Amount(*match.span(), 0.0)
    if digits.isdigit():
        amount.size = float(digits)
        amount.is_year = len(digits) == 4 and int(digits) in _YEARS and not suffix and not sign
    else:
        amount.size, amount.step, amount.other = _value_of(_GROUPING.sub("", digits), continental)
    if sign:
        amount.currency = CURRENCIES.get(sign.lower(), "$")
        amount.negative = match.string[match.start("number") - 1] in "(-−"
    if match["myriads"]:
        parts = [(float(part.replace(",", "") or 0), _myriad(word)) for part, word in _PARTS.findall(match[0])]
        amount.size, amount.step = sum(part * scale for part, scale in parts), parts[-1][1]
        amount.scale, amount.is_year = parts[0][1], False
    elif suffix:
        word = suffix.rpartition("{")[2].strip(")*\u00a0 ")
        scale = LETTERS.get(word) or SCALES[word.lower()]
        if word in ("m", "mm", "b", "T") and not sign and not match.string.startswith(("€", "$"), amount.end):
            # "5m" may be metres, minutes or millions, so keep both readings.
            amount.end, amount.other = match.end("number"), amount.size * scale
        else:
            amount.size, amount.step, amount.other = amount.size * scale, amount.step * scale, amount.other * scale
            amount.scale = scale
    return amount


def _myriad(word: str) -> float:
    return SCALES.get(word) or (_NUMERALS[word[0]] * SCALES.get(word[1:], 1) if word else 1.0)


def _value_of(digits: str, continental: bool) -> tuple[float, float, float]:
    """The value of digits with points or commas, the size of the last digit, and any second reading."""
    if _AMBIGUOUS.fullmatch(digits):
        whole = float(digits.replace(",", "").replace(".", ""))
        if ("." in digits) == continental:
            return whole, 1.0, 0.0
        return whole / 1000, 0.001, whole
    if "," in digits[-3:] or digits.count(".") > 1 or digits.startswith("0,"):
        digits = digits.replace(".", "").replace(",", ".", digits.count(",") == 1)
    digits = digits.replace(",", "")
    return float(digits), 10.0 ** -len(digits.partition(".")[2]), 0.0


def _in_words(words: str) -> float:
    if words[0] not in _NUMERALS:
        return float(sum(SPELLED.get(word, 0) for word in re.split("[- ]", words.casefold())))
    total = group = digit = 0.0
    for numeral in words:
        value = _NUMERALS.get(numeral)
        if value is None:
            total, group, digit = total + (group + digit) * SCALES[numeral], 0, 0
        elif value >= 10:
            group, digit = group + (digit or 1) * value, 0
        else:
            digit = digit * 10 + value
    return total + group + digit


def is_count(unit: str) -> bool:
    """Whether the word after a number is a plural noun that it counts."""
    return len(unit) > 3 and unit[-1] == "s" and unit.isascii() and unit not in _NO_PLURALS


def rate_of(text: str, amount: Amount) -> str:
    """The period that an amount is charged for: "month" for "$5 per user per month". Otherwise ""."""
    if not amount.currency and not is_count(amount.unit):
        return ""
    after = _RATE.search(text, amount.end, amount.end + _RATE_CHARS)
    if after and after.lastindex:
        return _PERIODS.get(after[after.lastindex].lower(), "")
    before = _RATE_BEFORE.search(text, max(0, amount.start - _RATE_CHARS), amount.start)
    return RATES.get(before[1].lower(), "") if before and amount.currency else ""
