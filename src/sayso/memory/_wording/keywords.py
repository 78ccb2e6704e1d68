"""Keywords as 32-bit hashes. They are stored, so a change here needs a migration."""

from __future__ import annotations

import re
import struct
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache

MAX_TERMS = 64

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff]){{2,40}})")
_ACCENT = re.compile("[\u0300-\u036f]")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about above after again all also always am an and any anything are aren as ask at avoid be because been
        before being best better both but by can cannot could couldn did didn dislike do does doesn doing don done
        down due each even ever every few find for from get give go going good got great had has hate have having he
        help her here him his how if in instead into is isn it its just know let like ll look looking made make many
        may me might more most much must my need never new next no not now of off ok okay on once one only or other
        our out over own please prefer rather re really recommend said same see she should shouldn so some something
        still strong strongly such suggest sure tell than thanks that the their them then there these they thing
        things think this those through to told too try under up us use used uses using ve very want was wasn way
        ways we well were what when where which while who why will with without won would yes yet you your""",
    )
)
# Russian function words without their marks, pairs with a Chinese particle or pronoun, and pairs of hiragana.
_COMMON_ELSEWHERE = re.compile(
    "не|на|по|за|из|от|до|для|при|что|как|это|мне|меня|мои|моя|мое|все|всегда|никогда|пожалуиста|или|но|так|ты|вы|мы"
    "|больше|только|где|когда|какои|какая|какие|можно|нужно|есть"
    "|.?[的了吗呢吧我你请是].?|不要|什么|怎么|一个|一下|可以|以后|[\u3040-\u309f]{1,2}"
)


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    """A word in lower case without its English or Russian ending."""
    if "а" <= word[:1] <= "я":
        import Stemmer

        return str(Stemmer.Stemmer("russian").stemWord(word))
    if word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith("ss") and len(word) > 3:
        word = word[:-1]
    for ending in ("ing", "ed", "e"):
        if word.endswith(ending) and len(word) >= len(ending) + 3:
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha():
        word = word[:-1]
    return word


def terms(text: str) -> bytes:
    """The first distinct keywords of a text, packed."""
    hashes = _hashes(map(stem, _words(text)))
    return struct.pack(f"<{len(hashes)}I", *hashes)


def query_terms(prompt: str) -> list[int]:
    """The keywords to look for. Format 1 stored Russian words whole, so those are looked for in both forms."""
    words = [word for word in _words(prompt) if not _COMMON_ELSEWHERE.fullmatch(word)]
    return _hashes([*map(stem, words), *(word for word in words if "а" <= word[0] <= "я")])


def is_latin(text: str) -> bool:
    letters = [] if text.isascii() else list(filter(str.isalpha, text))
    # A character of a script without spaces says about as much as three letters.
    foreign = sum(
        1 if letter < "\u0e00" else 3 for letter in letters if letter >= "\u0370" and not "\u1e00" <= letter < "\u1f00"
    )
    return 2 * foreign <= len(letters)


def _hashes(words: Iterable[str]) -> list[int]:
    return list(dict.fromkeys(zlib.crc32(word.encode()) for word in words))[:MAX_TERMS]


def _words(text: str) -> list[str]:
    """Scripts without spaces count by pairs of characters."""
    text = text[:4_000].casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    words: list[str] = []
    for run, word in _WORD.findall(text):
        if run:
            words += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif word not in _COMMON:
            words.append(word)
    return words
