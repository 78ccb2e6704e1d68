"""Find the dates and times of day that a sentence states."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.base import Statement, unclaimed_text

WORDS = word_lists("date")
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
_DIGIT = pattern(r"\d")
_MOMENT = pattern(
    rf"""(?x)https?://[^\s<>()\[\]`"'*|]{{1,500}}|"[^"]{{1,400}}"|“[^“”]{{1,400}}”|`[^`]{{1,300}}`
    |(?<![\w.@/+-])(?<!\d:)(?:
      (?P<date>\d{{4}}-\d\d-\d\d|(?:{MONTH}\.?\s\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\s(?:of\s)?{MONTH})
        (?:,?\s(?P<year>(?:1\d|20)\d\d))?)(?![\w:])
      |(?P<time>\d\d?(?:[:.]\d\d?){{0,2}}\s?(?i:[ap]\.?m\b)|\d\d?(?::\d\d){{1,2}}(?!\w)))"""
)
_SUPPOSING, _EXAMPLES = WORDS["supposing"], WORDS["examples"]
_OPENING_WORDS, _REST_CHARS = 3, 40


@dataclass(slots=True, unsafe_hash=True)
class Moment(Statement):
    """A date or a time of day. `rest` is the next characters of its sentence."""

    owns_digits = True

    text: str
    is_date: bool
    year: int | None
    sentence: str
    words: frozenset[str]
    rest: str


def moments_in(sentence: Sentence, found: Sequence[Statement]) -> Iterator[Moment]:
    """The dates and times of a sentence, unless it asks, plans or supposes them."""
    words = sentence.words
    if not _DIGIT.search(sentence.text) or sentence.planned or sentence.asks(0):
        return
    if not _SUPPOSING.isdisjoint(words[:_OPENING_WORDS]):
        return
    text = unclaimed_text(sentence, found).replace("‑", "-")
    stop = next((sentence.spans[at][0] for at, word in enumerate(words) if word in _EXAMPLES), len(text))
    for match in _MOMENT.finditer(text, sentence.body, stop):
        if match.lastgroup:
            start, end = (sentence.start + offset for offset in match.span())
            year, rest = int(match["year"]) if match["year"] else None, text[match.end() : match.end() + _REST_CHARS]
            yield Moment(
                "unsupported_date", start, end, match[0], bool(match["date"]), year, text, frozenset(words), rest
            )
