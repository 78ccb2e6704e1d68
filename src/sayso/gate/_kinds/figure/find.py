"""Find figures, amounts, dates, times, ids, hashes, URLs and quotations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import Sentence
from sayso.gate._english.words import wordset

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9, "trillion": 1e12}

_FIGURE = pattern(
    rf"""(?x)(?P<url>https?://[^\s<>()\[\]`"'*|]{{1,500}})
    |(?P<quote>"[^"]{{1,400}}"|“[^“”]{{1,400}}”)
    |(?P<code>`[^`]{{1,300}}`)
    |(?:(?<![\w.@/+-])|(?=[$€£]))(?:
      (?P<email>[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,5}})
      |(?P<date>\d{{4}}-\d\d-\d\d|{MONTH}\.?\s\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\s(?:of\s)?{MONTH})(?![\w:])
      |(?P<time>\d\d?(?:[:.]\d\d?){{0,2}}\s?(?i:[ap]\.?m\b)|\d\d?(?::\d\d){{1,2}}(?!\w))
      |(?P<sign>[$€£¥₹]\s?|(?:USD|EUR|GBP)\s)?
       (?P<number>\d{{1,3}}(?:[.\u202f\u00a0]\d{{3}}){{1,4}},\d\d?(?!\d)|\d{{1,3}}(?:[\u202f\u00a0]\d{{3}}){{1,4}}
         |\d{{1,3}}(?:,\d{{3}}){{1,5}}(?:\.\d{{1,9}})?|\d{{1,15}}(?:\.\d{{1,9}}|,\d\d?(?![\d,]))?)
       (?:(?P<scale>[kKMB]\b|bn\b|\s(?:thousand|million|billion|trillion)\b)|(?=[a-z]{{1,3}}\b|[KMGT]B\b)|(?!\w))
       (?![.,/]?\d|-\d{{3}}-|-[A-Z\d]*[A-Z])
      |(?P<id>\#?[A-Za-z\d][\w-]{{1,80}})
    )"""
)
_HASH = pattern(r"(?=.*\d)(?=.*[a-f])[\da-f]{7,64}")
# Beside a word for committing, a hash may be all digits, or have the commit's subject after it.
_COMMIT = pattern(r"(?:[\da-f]{7,40}\.\.\.?)?((?=[a-f]*\d)[\da-f]{7,40})(?= |$)")
_COMMITTING = wordset("commit commits committed pushed force-pushed amended")
_ID = pattern(
    r"#\d{2,}|#?(?=(?:.*\d){2})(?=.*[A-Z])[A-Z\d][A-Z\d_-]{4,}|[a-z]{2,12}_(?=(?:.*\d){3})\w{4,}|(?:1-)?\d{3}-\d{3}-\d{4}"
)
_UUID = pattern(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_STANDARD = pattern(r"(?:UTF|ISO|SHA|RFC|AES|RSA|HTTP|TLS|COVID|IPV|ES|MD|GPT|X|ARM|AMD|BASE|INT|UINT|FLOAT)[-_]?\d")
_UNIT = pattern(r"\s?(%|°\s?[CF]?|[$€£]|[A-Za-z]{1,12})|[-‑]([a-z]{1,12})")
_ROUGH = pattern(
    r"(?i)(?:(about|around|roughly|approximately|approx\.|nearly|almost|some|close to|~|≈)"
    r"|(over|more than|above|at least|under|less than|below|up to))[\s*]*$"
)
_LABEL = pattern(r"(?i)(?:\b(?:step|option|passage|source|document|part|item|phase|point|no\.)s?\s|\[)$")
_LAST_DIGITS = pattern(r"(?:ending|ends)(?: in| with)?[\s*]+$")
_SUPPOSING = wordset("if unless suppose imagine assuming example e.g instance")
_SAYING = wordset(
    "said says say states stated wrote writes reads read quote quoted according told notes noted described "
    "describes called calling stating saying added commented mentions mentioned"
)
_CURRENCIES = wordset("$ € £ usd eur gbp dollars euros pounds")


@dataclass(frozen=True, slots=True)
class Figure:
    """Something exact in a draft. Offsets count from the start of the draft.

    Attributes:
        kind: number, money, percent, date, time, id, hash, url or quote.
        step: The size of the last digit written, which says how far rounding may reach.
        rough: 1 after "about" and the like, 2 after "more than" and the like.
    """

    kind: str
    start: int
    end: int
    text: str
    value: float = 0.0
    step: float = 1.0
    unit: str = ""
    rough: int = 0


def find(sentence: Sentence) -> Iterator[Figure]:
    """The figures that a sentence states."""
    if sentence.asks(0) or not _SUPPOSING.isdisjoint(sentence.words[:3]):
        return
    text = sentence.text.replace("‑", "-")
    stop = next((sentence.spans[at][0] for at, word in enumerate(sentence.words) if word in ("e.g", "example")), None)
    for match in _FIGURE.finditer(text, sentence.body, stop or len(text)):
        group, written = match.lastgroup or "", match[0]
        start = sentence.start + match.start()
        if group in ("number", "scale"):
            figure = _number(text, match, start)
            before = text[max(0, match.start() - 16) : match.start()]
            if _LAST_DIGITS.search(before) and written.isdigit():
                yield Figure("id", start, figure.end, written)
            elif not _LABEL.search(before) and figure.unit not in ("word", "words", "sentences"):
                yield figure
            continue
        if group == "code":
            group, written, start = "id", written[1:-1], start + 1
            if not _COMMITTING.isdisjoint(sentence.words) and (commit := _COMMIT.match(written)):
                group, written, start = "hash", commit[1], start + commit.start(1)
        if group == "id":
            group = _kind_of_id(written)
        elif group == "url":
            written = written.rstrip(".,;:!?")
        elif group == "quote" and (written.count(" ") < 2 or _SAYING.isdisjoint(sentence.words)):
            continue
        if group:
            yield Figure("id" if group == "email" else group, start, start + len(written), written)


def _kind_of_id(word: str) -> str:
    if word.isalpha() or len(word) > 80:
        return ""
    if _HASH.fullmatch(word):
        return "hash"
    return "id" if (_ID.fullmatch(word) and not _STANDARD.match(word)) or _UUID.fullmatch(word) else ""


def _number(text: str, match: re.Match[str], start: int) -> Figure:
    digits = match["number"].replace("\u202f", "").replace("\u00a0", "")
    if "," in digits[-3:]:
        digits = digits.replace(".", "").replace(",", ".")
    digits = digits.replace(",", "")
    scale = SCALES[match["scale"].strip().lower()] if match["scale"] else 1.0
    after = _UNIT.match(text, match.end())
    unit = (after[1] or after[2]).lower() if after else ""
    kind = "money" if match["sign"] or unit in _CURRENCIES else "percent" if unit in ("%", "percent") else "number"
    hedge = _ROUGH.search(text, max(0, match.start() - 18), match.start())
    rough = (hedge.lastindex or 0) if hedge else 2 * text.startswith("+", match.end())
    step = scale / 10 ** len(digits.partition(".")[2])
    end = start + len(match[0]) + text.startswith("%", match.end())
    return Figure(kind, start, end, match[0], float(digits) * scale, step, unit, rough)
