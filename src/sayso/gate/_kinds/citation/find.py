"""Find the citation markers of a draft, and the words that each is cited for."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import NEGATIONS, Sentence
from sayso.gate._english.sentences import Piece
from sayso.gate._english.words import plainly_spaced
from sayso.gate._evidence.prompt_context import WORDS, any_of
from sayso.gate._kinds.base import Statement
from sayso.gate._kinds.citation.catalogue import Catalogue, normalised
from sayso.gate._kinds.citation.source_parts import FILE

_NOUN = rf"{any_of('numbered')}s?"
_ONE = r"\d{1,3}(?!\d)"
_MORE = rf"(?:(?: ?[,;&–-] ?|,? and )(?:{_NOUN}:?[ _]?|\^|S)?#?{_ONE}){{0,20}}"
_PLACE = r"(?:[,;:]? (?:pp?\.|pages?|sec\.|section|§|para\.|lines?) ?[\d.,– -]{1,12})?"
_SEE = r"(?:(?:see|cf\.|from|per|according to) (?:also )?)?"
_MARKER = pattern(
    r"""(?ix)`[^`]{1,300}`|"[^"]{1,400}"|“[^“”]{1,400}”|\$\$[^$]{1,400}\$\$"""
    + "".join(
        f"|{form}".replace(" ", r"\ ").replace("#", r"\#")
        for form in (
            rf"\[\[?[\^S]?(?P<bare>{_ONE}{_MORE}){_PLACE}\^?\\?\]\]?",
            rf"<sup>(?P<raised>{_ONE}{_MORE})</sup>",
            rf"【(?:(?P<hosted>\d{{1,3}}:\d{{1,3}})|(?P<wide>{_ONE}{_MORE}))(?:†(?P<title>[^】\n]{{0,200}}))?】",
            rf"[\[(]{_SEE}(?P<noun>{_NOUN}):?[ _]?#?(?P<labelled>{_ONE}{_MORE}){_PLACE}"
            r"(?:[:,] [^\[\]()\n]{1,80})?[\])]",
            rf"[\[(]{_SEE}(?:(?P<said>{_NOUN}): ?)?(?P<name>[^\[\]()\n]{{3,120}}?){_PLACE}[\])]",
            rf"\b(?<!open[\s-])(?P<told_noun>{_NOUN}) [#\[]?(?P<told>{_ONE}(?:(?:, | and |, and ){_ONE}){{0,8}})\]?"
            r"(?![.,:/-]?\d|[%\w])",
        )
    )
)
_NOUNS = frozenset(noun + ending for noun in WORDS["numbered"] for ending in ("", "s"))
_MAY_CITE = pattern(r"[\[【]|<sup>|\([^()]{0,120}?(?:[a-zA-Z]\d|\.[a-zA-Z]{2})")
_SPAN = pattern(r"(\d+)(?: ?[–-] ?(\d+))?")
_DEFINITION = pattern(r"[\s>*+-]{0,8}(?:\[\^?(\d{1,3})\](?::|\** \w|\** ?[\[\"“<*_–—-](?!\^?\d))|(\d{1,3})[.)] )")
_OWN_LIST = pattern(
    r"(?i)[\s#*_]{0,10}(?:references?|sources?(?: used| cited)?|citations?|footnotes?|notes|bibliography)[\s:*_]{0,8}$"
)
_BETWEEN = pattern(r"(?:[\s,;.*_–-]|and|</?sup>){0,8}")
_WORD_BEFORE = pattern(r"([^\W\d][\w.]{0,30}|[=:])([\s*]{0,3})$")
_WORD_AFTER = pattern(r"[ *_]{1,3}([^\W\d]\w{0,20})")
_ENDS = pattern(r"[.,;:!?|)*\s\[]|$")
_STOP = pattern(r"[a-z\d%)\"”][.!?]$|^\.")
_CONTRAST = pattern(rf"(?i);|\b{any_of('contrasts')}\b")
_SEPARATOR = pattern(r" ?[;,] ?| and ")
_FILE = pattern(rf"(?i){FILE}")
_BEFORE_DATA, _BEFORE_SPEAKER, _JOINING = WORDS["before_data"], WORDS["before_speaker"], WORDS["joining"]
_WIDEST_RANGE, _LEAD_CHARS = 30, 36


@dataclass(slots=True, eq=False)
class Marker(Statement):
    """One citation marker, such as "[2]".

    Attributes:
        numbers: The sources that it cites by number.
        names: The sources that it cites by name.
        noun: The word before its number, where it is part of the sentence: "Passage 2 says".
        sure: It can only be a citation, so it is a finding if it names no source.
        speaks: It covers the words after it, as in "According to [2], ...".
        group: It and the markers next to it.
    """

    owns_digits = True
    __eq__, __hash__ = object.__eq__, object.__hash__

    numbers: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    noun: str = ""
    sure: bool = True
    speaks: bool = False
    group: MarkerGroup = field(init=False)


@dataclass(slots=True, eq=False)
class MarkerGroup:
    """Adjacent markers, and the span of the draft from `low` to `high` that they are cited for.

    Attributes:
        sentence: The sentence of that span, or None if they are cited for nothing that can be checked.
        peers: All the groups of that sentence, including this one.
    """

    sentence: Sentence | None
    low: int
    high: int
    peers: list[MarkerGroup]
    cites: list[Marker] = field(default_factory=list)


@dataclass(slots=True)
class CitingStyle:
    """How the draft has cited so far.

    Attributes:
        defined: The numbers of its own footnotes and references.
        cites: It has a marker that can only be a citation.
        from_zero: It cites a source as 0.
    """

    defined: set[int] = field(default_factory=set)
    cites: bool = False
    from_zero: bool = False


class CitationFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        self.style = CitingStyle()
        self._catalogue = catalogue
        self._in_own_list = self._defining = self._attaches = False
        # The previous sentence, since a marker after its full stop still belongs to it.
        self._before: Sentence | None = None
        self._groups_before: list[MarkerGroup] = []
        self._piece_before = self._piece = -1

    def see(self, piece: Piece) -> None:
        """Note the footnotes and references that the draft defines. Every piece comes here first."""
        if piece.prose.isspace():
            return
        self._piece_before, self._piece = self._piece, piece.start
        if not piece.opens_line:
            return
        match = _DEFINITION.match(piece.prose)
        number = (match[1] or (match[2] if self._in_own_list else None)) if match else None
        self._defining = number is not None
        if number is not None:
            self.style.defined.add(int(number))
        self._in_own_list = self._defining or _OWN_LIST.match(piece.prose) is not None

    def in_sentence(self, sentence: Sentence) -> list[Marker]:
        cites: list[Marker] = []
        if not _NOUNS.isdisjoint(sentence.words) or _MAY_CITE.search(sentence.text):
            for match in _MARKER.finditer(plainly_spaced(sentence.text), sentence.body):
                follows = bool(cites) and _are_together(sentence, cites[-1].end, sentence.start + match.start())
                if match.lastgroup and (cite := self._cite(match, sentence.start, cites[-1] if follows else None)):
                    cite.sure &= not self._defining
                    cites.append(cite)
        groups = self._group(sentence, cites)
        self.style.cites |= any(cite.sure for cite in cites)
        self.style.from_zero |= any(cite.sure and 0 in cite.numbers for cite in cites)
        self._before, self._groups_before = sentence, groups
        return cites

    def _cite(self, match: re.Match[str], offset: int, beside: Marker | None) -> Marker | None:
        text, start, end = match.string, match.start(), match.end()
        if match[0][-1] == "]" and (text.startswith("(", end) or (text[start - 1 : start] == "]" and not beside)):
            return None
        cite = Marker("unsupported_citation", offset + start, offset + end)
        digits = match["bare"] or match["raised"] or match["wide"] or match["labelled"] or match["told"] or ""
        cite.numbers = _numbers(digits)
        before, after = _WORD_BEFORE.search(text[max(0, start - _LEAD_CHARS) : start]), _WORD_AFTER.match(text, end)
        word, following = before[1].lower() if before else "", after[1] if after else ""
        opens = not text[:start].strip(" \t*-")
        cite.speaks = (word in _BEFORE_SPEAKER and not match["labelled"]) or (opens and following.islower())
        if match["told"]:
            cite.noun, cite.speaks = match["told_noun"].lower().removesuffix("s"), True
            return cite if "[" in match[0] or self._is_word_for_sources(cite.noun) else None
        if match["name"] or match["hosted"]:
            return self._named(cite, match)
        if beside:
            cite.sure, cite.speaks = beside.sure, beside.speaks
        elif match["bare"] and match[0][1].isdigit():
            is_attached = before is not None and not before[2] and word[-1] not in ".:"
            if is_attached and (not word.isalpha() or not _ENDS.match(text, end) or cite.numbers == (0,)):
                return None
            is_data = word in _BEFORE_DATA or word == "="
            if is_data and len(cite.numbers) > 1 and not cite.speaks:
                return None
            runs_on = following.islower() and following not in _JOINING and not cite.speaks
            is_quoted = text[max(0, start - _LEAD_CHARS) : start].endswith("according to ")
            runs_on = runs_on and self._catalogue.numbering.by_position
            if is_attached:
                # "items[2]" may be an index. It is a citation only once the draft has cited a real source that way.
                is_known = all(number in self._catalogue.numbering.sources for number in cite.numbers)
                is_attached, self._attaches = not self._attaches, self._attaches or is_known
            cite.sure = is_quoted or not (is_attached or is_data or runs_on or (word == ":" and len(cite.numbers) > 1))
        elif match["raised"]:
            cite.sure = False
            return cite if start and not text[start - 1].isalnum() else None
        return cite

    def _is_word_for_sources(self, noun: str) -> bool:
        """Whether a noun names a source. "Result 2" is a citation only if the sources are labelled "Result"."""
        return noun in ("source", "passage") or noun in self._catalogue.nouns

    def _named(self, cite: Marker, match: re.Match[str]) -> Marker | None:
        written, catalogue = (match["name"] or match["title"] or "").strip(' *`^"“”'), self._catalogue
        is_marked = bool(match["said"] or match["hosted"])
        if not (is_marked or match[0][0] == "[" or _FILE.fullmatch(written)):
            return None
        names = [written] if normalised(written) in catalogue.by_name else _SEPARATOR.split(written)
        cite.names = tuple(
            name for name in names if normalised(name) in catalogue.by_name or catalogue.is_like_a_name(name)
        )
        # A file name in round brackets may be a mere mention.
        cite.sure = is_marked or match[0][0] == "["
        if len(cite.names) < len(names):
            cite.names = ()
        return cite if cite.names or match["hosted"] else None

    def _group(self, sentence: Sentence, cites: list[Marker]) -> list[MarkerGroup]:
        groups: list[MarkerGroup] = []
        low, end = sentence.start, sentence.start + len(sentence.text)
        for at, cite in enumerate(cites):
            if at and _are_together(sentence, cites[at - 1].end, cite.start):
                cite.group = cites[at - 1].group
            elif not at and not cite.speaks and _are_together(sentence, low, cite.start):
                cite.group = self._group_before(cite)
            else:
                # "It is $9.[1] The ferry" is two sentences in one piece.
                groups = [] if at and _ends_sentence(sentence, cites[at - 1].group) else groups
                cite.group = MarkerGroup(None if self._defining else sentence, low, cite.start, groups)
                groups.append(cite.group)
            cite.group.cites.append(cite)
            low = cite.end
        for at, cite in enumerate(cites):
            if cite.group.cites[0].speaks and cite is cite.group.cites[-1] and cite.group.sentence is sentence:
                _extend(cite.group, sentence, cites[at + 1].start if at + 1 < len(cites) else end)
        return groups

    def _group_before(self, cite: Marker) -> MarkerGroup:
        """The group for a marker that follows a full stop."""
        before, groups = self._before, self._groups_before
        if before is None or before.start != self._piece_before or self._defining:
            return MarkerGroup(None, cite.start, cite.start, [])
        low, end = groups[-1].cites[-1].end if groups else before.start, before.start + len(before.text)
        if not groups or not _are_together(before, low, end):
            groups.append(MarkerGroup(before, low, end, groups))
        return groups[-1]


def _numbers(digits: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in _SPAN.findall(digits):
        low, high = int(first), int(last or first)
        numbers += range(low, high + 1) if 0 <= high - low <= _WIDEST_RANGE else (low, high)
    return tuple(numbers)


def _are_together(sentence: Sentence, low: int, high: int) -> bool:
    return _BETWEEN.fullmatch(sentence.text, low - sentence.start, high - sentence.start) is not None


def _ends_sentence(sentence: Sentence, group: MarkerGroup) -> bool:
    at = group.cites[0].start - sentence.start
    return group.sentence is sentence and _STOP.search(sentence.text[max(0, at - 2) : at]) is not None


def _extend(group: MarkerGroup, sentence: Sentence, end: int) -> None:
    """Point a group such as "According to [2]" at the words after it. A negated sentence is not checked."""
    text, after = sentence.text, group.cites[-1].end - sentence.start
    contrast = _CONTRAST.search(text, after, end - sentence.start)
    stop = contrast.start() if contrast else end - sentence.start
    if text[after:stop].strip(" .,*\r\n)"):
        group.low, group.high = group.cites[-1].end, sentence.start + stop
    if not NEGATIONS.isdisjoint(sentence.words) or "n't" in text or "n’t" in text:
        group.sentence = None
