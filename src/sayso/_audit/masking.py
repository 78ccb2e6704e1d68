"""Mask the secrets in a text, and keep track of where its other characters went."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from sayso._secrets import MASK, mask_secrets

Span = tuple[int, int]

# A text is masked with this much around it, so that no cut leaves half of a secret unrecognised.
MARGIN = 4_000

_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"\w[\w+/=-]{3,}+")


def masked(text: str) -> str:
    """The text without its secrets, and fit to be written as UTF-8."""
    return mask_secrets(text if text.isascii() else _SURROGATE.sub("\ufffd", text))


def clipped(text: str, limit: int) -> str:
    """The start of a text, masked. One character past the limit, an ellipsis, says that there was more."""
    start = masked(text[: limit + MARGIN])
    return start if len(start) <= limit and len(text) <= limit + MARGIN else start[:limit] + "…"


def without_fragments(text: str, secrets: Iterable[str]) -> str:
    """Mask a text that may quote a part of these secrets, which out of its setting looks like any other word."""
    known = "\0".join(secrets).lower()
    return masked(_WORD.sub(lambda word: MASK if word[0].lower() in known else word[0], text) if known else text)


class MaskedText:
    """A masked text that translates offsets in the original."""

    def __init__(self, original: str) -> None:
        self.text = masked(original)
        self._original = _SURROGATE.sub("\ufffd", original)
        # Where each mask starts and ends in the original, and where it starts in the masked text.
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._moved: list[int] = []
        first, *pieces = self.text.split(MASK)
        old = new = len(first)
        for number, piece in enumerate(pieces, 1):
            end = len(original) - len(piece) if number == len(pieces) else self._original.find(piece, old + 1)
            end = max(old, end)
            self._starts.append(old)
            self._ends.append(end)
            self._moved.append(new)
            old, new = end + len(piece), new + len(MASK) + len(piece)

    def span(self, start: int, end: int) -> Span:
        """Where these characters are now. A span that touches a secret takes in its whole mask."""
        return self._place(start, bisect_right(self._starts, start), 0), self._place(
            end, bisect_left(self._starts, end), len(MASK)
        )

    def secrets(self, start: int, end: int) -> list[str]:
        touched = range(bisect_right(self._ends, start), bisect_left(self._starts, end))
        found = (self._original[self._starts[at] : self._ends[at]] for at in touched)
        return [secret for secret in found if secret != MASK]

    def _place(self, offset: int, masks_before: int, within_mask: int) -> int:
        if not masks_before:
            return offset
        moved, past = self._moved[masks_before - 1], offset - self._ends[masks_before - 1]
        return moved + (within_mask if past < 0 else len(MASK) + past)
