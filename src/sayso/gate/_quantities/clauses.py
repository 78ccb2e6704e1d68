"""Assign the words of a sentence to the numbers that they describe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._quantities.vocabulary import DIRECTION, DIRECTIONS, LISTS, NOT_LATIN

_FIGURE_OR_PERIOD = (
    r"(?: (?:the|an?|about|around|just|only|nearly|[a-z]{4,11}ly)){0,2}\W{0,4}"
    rf"(?:$|\d|(?:fy|q|h)\d|(?:last|fiscal|year)\b|(?:{'|'.join(LISTS.table('months'))})[a-z]{{0,6}} \d)"
)
_COMPARING = (
    rf"\b(?:(?:{'|'.join(LISTS['comparing'])})\b|(?:{'|'.join(LISTS['starting'])})\b(?={_FIGURE_OR_PERIOD}))"
    r"|(?<![同环])[比较]|より"
)
_COMPARES = pattern(rf"(?i){_COMPARING}")
_JOINT = pattern(
    rf"(?i)[,;，、；—|]| [-–/] |[(（](?![^()（）]{{0,40}}[)）])|\b(?:{'|'.join(LISTS['joints'])})\b|{_COMPARING}"
)
_DIRECTION = pattern(rf"(?i)(?:\b|(?={NOT_LATIN})){DIRECTION}")
# Words that end like this belong to the next number, even with no comma or conjunction before them.
_LEADS_ON = pattern(rf"(?i)(?::|\b{DIRECTION}(?: by)?)[* ]*$")
# "Rose to 40" gives a level, and "rose by 40" a change.
_LEVEL = pattern(r"(?i)(?:\b(?:to|from|at|auf|von|à|a|para|hasta|was|were)|[至到])\W{0,4}(?:[a-z]{4,13} \W{0,3})?$")
_MINUS = pattern(r"[-−–]$")
_MODIFIES = pattern(r"-[a-z]")
_RANGE = pattern(r"%?(?: to |[-–~])")
_NEAR = 40


class Clause(NamedTuple):
    """The words on either side of a number that describe it.

    Attributes:
        compares: The words before it make a comparison, so they may name what it is compared with.
    """

    before: str = ""
    after: str = ""
    compares: bool = False

    @property
    def text(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def direction(self) -> str:
        """The direction, "up" or "down", if the number is the size of a change. Otherwise ""."""
        if _MINUS.search(self.before[-3:]):
            # "Growth of -2%" and "a fall of -2%" mean the same, so the words give no direction.
            return ""
        after = _DIRECTION.search(self.after)
        if after and len(self.after[: after.start()].strip(" *%％の")) == 0:
            return DIRECTIONS.get(after[1].lower(), "")
        lead = self.before[-_NEAR:]
        found = {DIRECTIONS.get(word.lower(), "") for word in _DIRECTION.findall(lead)}
        if len(found) == 1 and not _LEVEL.search(lead):
            return found.pop()
        return {"+": "up"}.get(lead[-1:], "") if not lead[-2:-1].strip("( *") else ""


def clauses_of(text: str, spans: Sequence[tuple[int, int]]) -> list[Clause]:
    """The clause of each number in a sentence, given the numbers' spans. Unclear words go to neither number.

    The two ends of a range share a clause. In "the 30-year rate is 6%", the 30 is also a word of the 6's clause.
    """
    main = [span for span in spans if not _MODIFIES.match(text, span[1])]
    shared = dict(zip(main, _shared_out(text, main), strict=True))
    return [
        shared.get((start, end))
        or Clause(text[max(0, start - _NEAR) : start], text[end : end + _NEAR].partition(",")[0], True)
        for start, end in spans
    ]


def _shared_out(text: str, spans: Sequence[tuple[int, int]]) -> list[Clause]:
    clauses: list[Clause] = []
    before = text[: spans[0][0]] if spans else ""
    compares = _COMPARES.search(before) is not None
    waiting = 0
    for at, (_, end) in enumerate(spans, 1):
        is_last = at == len(spans)
        gap = text[end:] if is_last else text[end : spans[at][0]]
        if _RANGE.fullmatch(gap) and not is_last:
            waiting += 1
            continue
        joints = list(_JOINT.finditer(gap))
        after = gap[: joints[0].start()] if joints else gap if is_last or len(gap.split()) <= 1 else ""
        clauses += [Clause(before, after, compares)] * (waiting + 1)
        waiting = 0
        # "To" separates two clauses only if nothing else does.
        strong = [joint for joint in joints if joint[0] != "to"] or joints
        before = gap[strong[-1].start() :] if joints else gap if _LEADS_ON.search(gap[-_NEAR:]) else ""
        compares = not joints or _COMPARES.search(gap) is not None
    return clauses
