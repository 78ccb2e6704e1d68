"""Where a sentence ends. The rubric, the anchor and the memory cut text by this rule, each with a few exceptions."""

from __future__ import annotations

import re
from collections.abc import Iterator

ABBREVIATIONS = "Mrs?|Ms|Dr|Prof|Sr|Jr|St|Inc|Ltd|Co|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs|approx"
"""A pattern for words whose full stop seldom ends a sentence. The gate, which cannot look ahead, uses only these."""

# The others often end a sentence too, as in "the billing dept." or "plan B.", so the next word has to decide.
_ABBREVIATION = re.compile(
    rf"{ABBREVIATIONS}|Sra|Mt|Mme|(?i:vs|approx|cf|fig|eq|vol|dept|incl|nr|bzw|ca|ggf|vgl|ej)|[^\W\d](?:\.[^\W\d])*"
)
_COMMON_FIRST_WORD = re.compile(r"\s+(?:The|This|That|These|There|Then|It|We|You|He|She|They|I|If|In|But|So|Our|An?) ")
_CLOSERS = "\"'”’»)\\]*_」』）"
_MARK = re.compile(rf"[.!?…؟۔։][{_CLOSERS}]{{0,4}}(?=\s)|[。！？｡।॥።။។][。！？{_CLOSERS}]{{0,4}}")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]*+$")
_NEXT_CHARACTER = re.compile(r"\s*(.?)")
_GERMAN_ORDINAL = re.compile(r"\b(?:[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Dd]e[rnms]|[Dd]as) \d{1,2}$")
_LOOK_BACK = 16


def sentence_ends(text: str, start: int = 0, end: int | None = None, *, chat: bool = False) -> Iterator[int]:
    """The offset after each sentence of `text[start:end]` that ends in a mark, such as a full stop, before more text.

    Args:
        chat: Whether a person typed it in a chat, where a sentence may well begin with a small letter.
    """
    for mark in _MARK.finditer(text, start, len(text) if end is None else end):
        if _ends_sentence(text, start, mark, chat):
            yield (start := mark.end())


def _ends_sentence(text: str, start: int, mark: re.Match[str], chat: bool) -> bool:
    sign = mark[0][0]
    if sign not in ".!?…":
        return True
    before = text[max(start, mark.start() - _LOOK_BACK) : mark.start()]
    word = last[0] if (last := _LAST_WORD.search(before)) else ""
    following = after[1] if (after := _NEXT_CHARACTER.match(text, mark.end())) else ""
    if following.islower() and len(mark[0]) > 1:  # As in: drop the "Certainly!" at the start
        return False
    if not chat:
        if following.islower() and (sign == "…" or (sign == "." and len(word) < 5)):
            return False
    elif sign == "." and (word == "etc" or before.endswith((".", " "))):  # As in: git add . && git commit
        return False
    elif before.removesuffix(word).endswith(("'", "’")):  # The last letter of "don't" is not an initial.
        return True
    if sign != ".":
        return True
    is_list_number = word.isdigit() and len(word) < 4 and before.strip(" \t#*") == word
    if is_list_number or _GERMAN_ORDINAL.search(before) or (word.lower() == "no" and following.isdigit()):
        return False
    return not _ABBREVIATION.fullmatch(word) or bool(_COMMON_FIRST_WORD.match(text, mark.end()))
