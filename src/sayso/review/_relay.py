"""The text of one streamed answer: passed on live, a cleared sentence at a time, or once the verdict is in."""

from __future__ import annotations

from collections.abc import Callable

from sayso.gate import GateStream
from sayso.review._loop import Loop
from sayso.review._turn import continued


class TextRelay:
    """Call `feed` with each token, review `text`, and end the stream with `rest`.

    Args:
        open_gate: Called at the first token. By then the model has its prompt, so the evidence is complete.
    """

    def __init__(self, loop: Loop, open_gate: Callable[[], GateStream]) -> None:
        self._loop, self._open_gate = loop, open_gate
        self._gate: GateStream | None = None
        self._by_sentence = loop.streams_sentences
        self._fed: list[str] = []
        self._released = 0

    @property
    def text(self) -> str:
        return "".join(self._fed)

    @property
    def released(self) -> str:
        """The part of it that has gone out."""
        return self.text[: self._released]

    @property
    def gate(self) -> GateStream | None:
        """The gate, if it has read every token."""
        return self._gate if self._by_sentence else None

    def feed(self, token: str) -> str:
        self._fed.append(token)
        cleared = self._pass_gate(token) if self._loop.holds else token
        self._released += len(cleared)
        return cleared

    def rest(self, answer: str) -> str:
        """What the stream still needs, to end with this answer or notice."""
        return continued(self.released, answer)[self._released :]

    def _pass_gate(self, token: str) -> str:
        if not token or not self._by_sentence:
            return ""
        try:
            self._gate = self._gate or self._open_gate()
            return self._gate.feed(token)
        except Exception:
            # The rest is held for the review of the whole text, which reports the fault.
            self._by_sentence = False
            return ""
