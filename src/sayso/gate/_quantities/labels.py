"""Labels: the words that say what a number measures. They are compared as terms, which are normalised stems."""

from __future__ import annotations

import re
from functools import lru_cache

from sayso.gate._cache import pattern
from sayso.gate._english.words import MONTHS, NUMBER_WORDS, stem
from sayso.gate._quantities.vocabulary import DIGIT, DIRECTIONS, LISTS

Terms = frozenset[str]

_EMPTY = LISTS["empty"]
_MONTHS = LISTS.rows_by_word("months") | {"may0": "may"}
_SAME = {stem(word): stem(row) for word, row in LISTS.rows_by_word("synonyms").items()}
_ABBREVIATIONS = {short: " ".join(words) for short, words in LISTS.table("abbreviations").items()}

_SHORT = pattern(
    rf"\b(?:{'|'.join(_ABBREVIATIONS).replace(' ', '[ -]')})\b|{'|'.join(word for word in DIRECTIONS if word > '⺀')}"
)
_MONTH = "|".join(_MONTHS)
_DAY = pattern(rf"\b({_MONTH})\.? (\d\d?)(?:st|nd|rd|th)?\b|\b(\d\d?)(?:st|nd|rd|th|\.)? ({_MONTH})\b")
_CAMEL = pattern(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
# "May", grade "A" and "US" differ from stop words only by case. `terms_of` appends a 0 to keep them.
_CAPITAL = pattern(
    r"\bMay\b|(?<=[a-z] )[AMSTDLOY]\b(?!['’.]\w)"
    rf"|\b(?:{'|'.join(word.upper() for word in _EMPTY if len(word) == 2)})\b(?! [A-Z]{{3}})"
)
# Marks of footnotes, and "pro" before a German noun. Anywhere else, "pro" is the name of a plan or a model.
_SKIPPED = pattern(r"(?i:\((?:\d|[a-e]|(?:see )?notes? \d{1,2})\))|\[\d{1,2}\]|\bpro(?= [A-ZÄÖÜ])")
_TOKEN = pattern(
    r"(?<![0-9a-z])(?:(?:fy|cy|f) ?'?(?P<fiscal>(?:20)?\d\d)|(?P<part>[qh][1-4]|[1-4][qh])(?:fy)?(?P<of>(?:20)?\d\d)?"
    r"|(?P<year>(?:19|20)\d\d)(?:[-/–](?P<then>\d\d)(?:-(?P<day>\d\d)t?)?)?)(?![a-z\d])"
    r"|(?P<han>[\u3040-\u30ff\u3400-\u9fff]+)|[0-9a-zß-öø-ÿ]+|[^\W_]+"
)
_PERIOD = pattern(rf"(?:19|20)\d\d|[qh][1-4]|(?:{'|'.join(MONTHS)})\d{{0,2}}")
_LONGEST = 2000


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    """The terms of a text: stems, with synonyms merged. FY23 becomes 2023, and Chinese is cut into pairs."""
    text = _CAPITAL.sub(r"\g<0>0", _CAMEL.sub(" ", _SKIPPED.sub(" ", text[:_LONGEST]))).lower().replace("’", "'")
    days = _DAY.findall(text) if DIGIT.search(text) else ()
    terms = {f"{_term(month or after)}{int(day or before)}" for month, day, before, after in days}
    for match in _TOKEN.finditer(
        _SHORT.sub(lambda short: _ABBREVIATIONS.get(short[0].replace("-", " "), " change "), text)
    ):
        if match.lastgroup:
            terms.update(_special(match))
        elif match[0] not in _EMPTY:
            terms.add(_term(match[0]))
    return frozenset(terms)


@lru_cache(maxsize=8192)
def _term(word: str) -> str:
    if word in DIRECTIONS:
        return stem("change")
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS[word])
    if word.isdigit():
        return word.lstrip("0")
    # The English stemmer handles French and Spanish plurals in "s", but not German ones in "en".
    root = stem(word[:-1] if word.endswith("en") and len(word) > 7 else word)
    return _MONTHS.get(word) or _SAME.get(root, root)


def _special(match: re.Match[str]) -> list[str]:
    if run := match["han"]:
        return [run[at : at + 2] for at in range(len(run) - 1)]
    if match["fiscal"]:
        return [f"20{match['fiscal'][-2:]}"]
    if part := match["part"]:
        return ["".join(sorted(part, reverse=True)), *([f"20{match['of'][-2:]}"] if match["of"] else [])]
    year, then = match["year"], int(match["then"] or 0)
    if then == int(year) % 100 + 1 and not match["day"]:
        return [year, str(int(year) + 1)]
    months = MONTHS[then - 1 : then] if then else ()
    return [year, *months, *(f"{month}{int(match['day'])}" for month in months if match["day"])]


@lru_cache(maxsize=4096)
def periods_in(terms: Terms) -> Terms:
    """The years, halves, quarters, months and days among some terms."""
    return frozenset(filter(_PERIOD.fullmatch, terms))


def listed(key: str) -> Terms:
    return frozenset(map(_term, LISTS[key]))


OPTIONAL = listed("optional")
