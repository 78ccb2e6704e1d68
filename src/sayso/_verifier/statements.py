"""Tell the sentences that state a fact from greetings, questions, refusals and advice."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from sayso._verifier.word_keys import LISTS, WORD, key_of
from sayso.gate._english.grammar import MARKER, TICKS
from sayso.gate._english.sentences import Piece
from sayso.gate._english.words import ENGLISH

_COURTESY = frozenset(map(key_of, LISTS["courtesy"])) | {""}
_ASKING = ENGLISH["asking"] - {"ok", "okay", "right", "correct"}
_QUESTION_MARKS = ("?", "？", "؟")
_PAUSE = re.compile(r"[,;:—–，、；،]| - ")
_QUOTATION = re.compile(r'"[^"]{1,400}"|“[^“”]{1,400}”')
# Code, addresses and citation marks are not words of the sentence.
_NOT_PROSE = re.compile(
    r"`[^`]{1,300}`|\\[a-z]+|https?://\S+|\[\^?\d{1,3}\]|(?<![\w.-])[\w.-]{1,80}[@/\\][\w.@/\\-]*\.\w+"
)
_LABEL = re.compile(r"^\W{0,4}\*\*[^*]{1,60}(?::\*\*|\*\*(?::| [-–—] ))")
_SOURCES = r"(?:passage|source|document|article|text|context|data|information|result|record|detail)s?"
# One clause of welcome or farewell, whatever names it holds.
_GREETING = re.compile(
    r"\W*(?:(?:hi|hello|hey|dear|good \w+)(?: [\w.']+){0,3}\W*)?"
    r"(?:(?:thanks|thank you|welcome|(?:best|kind|warm)(?:est)? (?:regards|wishes)|regards|sincerely|cheers),?"
    r"(?: [a-z&'.-]+){0,9}|(?:have an?|enjoy|happy|wishing you)(?:,? [a-z'-]+){1,12})?\W*"
)
# A polite opening is dropped, and the rest is read as an ordinary statement.
_POLITE_OPENING = re.compile(
    r"^\W*(?:(?:please (?:note|be aware)|keep in mind|i can confirm) that|i(?:'m| am) (?:sorry|afraid),? (?:but|that)) "
)
_NO_FACT = re.compile(
    "|".join(
        [
            # An apology, a refusal, an offer or a plan.
            r"\b(?:sorry|apolog(?:y|ies|i[sz]e)|unable to|as an ai)\b",
            r"\b(?:i|we)(?:'ll|'d|'m (?:not|afraid|happy|glad|here)| (?:am (?:not|afraid|happy|glad)|\w+n't|cannot"
            r"|can|could|will|would|need|hope|understand|(?:do|did|was|were|have) not|recommend|suggest|advise))\b",
            r"\b(?:let (?:me|us)|let's|feel free|if you(?:'d| would| need| want| have any| prefer| like))\b",
            # Advice.
            r"^\W*(?:please|consider|remember|try|be sure|make sure|keep in mind|contact|consult)\b|, please\b",
            r"\byou(?: (?:may|might) (?:also )?(?:want|wish|need|like)| should| could| can try|'ll want)\b",
            r"\bit(?: is|'s| may be| might be| would be) (?:\w+ )?(?:best|advisable|recommended|wise|a good idea)\b",
            # What the sources do not say.
            rf"\b{_SOURCES}\b[^.;]{{0,40}}(?:\bnot|n't) (?:\w+ )?(?:mention|provid|specif|say|stat|contain|includ|give"
            r"|list|available|known|address|cover)",
            r"(?:\bnot|n't) (?:\w+ ){1,3}(?:information|details)\b|\bnot (?:provided|listed|given|available) in the\b",
            r"\bno (?:\w+ ){1,4}(?:mentioned|specified)\b",
            rf"\bno (?:\w+ ){{0,2}}(?:{_SOURCES}|mention)\b",
            r"\bnot (?:\w+ )?(?:mentioned|specified|stated|known|clear)\b|\b(?:is|are|remains?) (?:unknown|unclear)\b",
        ]
    )
)


class FactSentence(NamedTuple):
    """A sentence that states something, less its list marker. `prose` also lacks code, addresses and a bold label."""

    start: int
    text: str
    prose: str
    listed: bool


class FactReader:
    """Picks the statements out of one draft's pieces, which it must be given in order."""

    def __init__(self) -> None:
        self._listed = False

    def read(self, piece: Piece, backed: Iterable[tuple[int, int]] = ()) -> FactSentence | None:
        """The piece as a statement, if it is one. `backed` are spans of the draft to leave out of its prose."""
        prose = piece.prose.rstrip()
        marker = MARKER.match(prose) if piece.opens_line else None
        if piece.opens_line:
            self._listed = bool(marker and marker[3] is not None)
            if prose.lstrip().startswith("|") or (marker and marker[1]):
                return None
        body = prose[marker.end() if marker else 0 :].lstrip()
        if _is_title(body) or _is_question(body) or is_small_talk(body):
            return None
        unquoted = _QUOTATION.sub(" ", body).lower().replace("’", "'")
        if _GREETING.fullmatch(unquoted) or _NO_FACT.search(_POLITE_OPENING.sub("", unquoted)):
            return None
        start = len(prose) - len(body)
        for low, high in backed:
            low, high = max(0, low - piece.start - start), min(len(body), high - piece.start - start)
            body = body[:low] + " " * (high - low) + body[high:] if low < high else body
        words = _NOT_PROSE.sub(" ", _LABEL.sub("", body))
        return FactSentence(piece.start + start, piece.text[start : len(prose)], words, self._listed)


def is_small_talk(text: str) -> bool:
    """Whether a sentence is only a question or a courtesy. "It is sent, anything else?" is neither."""
    words = WORD.findall(text)
    if not words:
        return TICKS.isdisjoint(text)
    if _is_question(text):
        clauses = _PAUSE.split(text)[:-1]
        return all(map(is_small_talk, clauses)) or words[0].lower() in _ASKING
    lower = {word.lower() for word in words}
    return not lower.isdisjoint(LISTS["courtesy"]) and _COURTESY.issuperset(map(key_of, words))


def _is_question(text: str) -> bool:
    return text.rstrip("*_)\"' ").endswith(_QUESTION_MARKS)


def _is_title(text: str) -> bool:
    """Whether a line only introduces what follows."""
    is_bold = text.startswith("**") and text.endswith("**") and text.count("**") == 2 and text[-3] not in ".!"
    return is_bold or text.rstrip("*_ ").endswith(":")
