"""The incremental form."""

from __future__ import annotations

import re
from collections.abc import Callable

from sayso.gate.verdict import Verdict


class GateStream:
    """Releases each sentence once it is cleared."""

    def __init__(self, weigh: Callable[[str], Verdict]) -> None:
        self._weigh, self._text, self._sent = weigh, "", 0
        self.blocked = False
        self.verdict = Verdict()

    def feed(self, token: str) -> str:
        """Take a token, and return the text now cleared."""
        self._text += token
        ends = [match.end() for match in re.finditer(r"[.!?]\s|\n", self._text)]
        return self._release(ends[-1] if ends else 0)

    def close(self) -> str:
        """End the text, and return the rest that is cleared."""
        return self._release(len(self._text))

    def _release(self, end: int) -> str:
        self.verdict = self._weigh(self._text[:end])
        self.blocked = self.verdict.status == "RISK"
        if self.blocked:
            return ""
        text, self._sent = self._text[self._sent : end], end
        return text
