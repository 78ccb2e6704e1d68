"""Pass a chain's chunks on: live, a cleared sentence at a time, or not until the verdict is in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessageChunk
from langchain_core.runnables import AddableDict

from sayso.gate import GateStream
from sayso.review._adapter import KEY, MARK, RECORD, Decision, Loop, TextRelay
from sayso_langchain._chain_io import ANSWER_KEYS, is_carried, value_text
from sayso_langchain._convert import with_metadata, with_text


class ChunkRelay:
    """The chunks of one stream. `feed` and `close` return those that may go out now."""

    def __init__(
        self, loop: Loop, open_gate: Callable[[], GateStream], given: object = None, answer_key: str | None = None
    ) -> None:
        self._loop, self._given = loop, given
        self._key = answer_key or ANSWER_KEYS[0]
        self._text = TextRelay(loop, open_gate)
        self._chunks: list[Any] = []
        self._last_text_chunk: Any = None
        self._sent_keys: set[str] = set()

    @property
    def output(self) -> Any:
        """The whole output. Where a generator yields other things among its text, the text is the answer."""
        return merge(list(filter(_is_text, self._chunks)) or self._chunks)

    @property
    def released(self) -> str | None:
        """The text of a held answer that has gone out, or None if no chunk of it has."""
        return None if self._last_text_chunk is None else self._text.released

    def has_text(self, chunk: Any) -> bool:
        return _is_text(chunk.get(self._key) if isinstance(chunk, AddableDict) else chunk)

    def feed(self, chunk: Any) -> list[Any]:
        self._chunks.append(chunk)
        if not self._loop.holds:
            return [chunk]
        if not self._loop.streams_sentences:
            return []
        if not isinstance(chunk, AddableDict):
            return self._cleared(chunk)
        passed = {
            key: value for key, value in chunk.items() if key != self._key and is_carried(key, value, self._given)
        }
        if self._key in chunk:
            passed.update((self._key, part) for part in self._cleared(chunk[self._key]))
        self._sent_keys.update(passed)
        return [AddableDict(passed)] if passed else []

    def close(self, decision: Decision | None, final: Any) -> list[Any]:
        """The last chunks. `final` is the whole output as the decision left it. A step that calls tools has none."""
        if not self._loop.holds:
            return self._verdict_alone(final)
        # Chunks that are not text were not checked and may quote the draft, so they go out only if it does.
        intact = _is_unchanged(decision) and any(map(_is_text, self._chunks))
        return [*self._rest(decision, final), *(chunk for chunk in self._chunks if intact and not _is_text(chunk))]

    def _rest(self, decision: Decision | None, final: Any) -> list[Any]:
        if isinstance(final, AddableDict):
            final = AddableDict({key: value for key, value in final.items() if key not in self._sent_keys})
        if self._last_text_chunk is None:
            return [final]
        rest = self._text.rest(decision.text if decision else value_text(final))
        last = self._like_last(rest)
        if isinstance(final, Mapping):
            return [AddableDict({**final, self._key: last})]
        if isinstance(last, str):
            return [last] if last else []
        return [with_metadata(last, _own_metadata(final, with_id=_is_unchanged(decision)))]

    def _verdict_alone(self, final: Any) -> list[Any]:
        last = next(filter(_is_text, reversed(self._chunks)), self._chunks[-1] if self._chunks else None)
        if isinstance(last, AddableDict):
            return [AddableDict({KEY: final[KEY]})]
        if isinstance(last, BaseMessageChunk):
            return [AIMessageChunk(content="", id=last.id, response_metadata=_own_metadata(final))]
        # A plain dict is the whole value so far, not a piece of it, so the verdict goes out on a whole one.
        return [final] if isinstance(last, Mapping) else []

    def _cleared(self, chunk: Any) -> list[Any]:
        if not _is_text(chunk):
            return []
        text = chunk if isinstance(chunk, str) else str(chunk.text)
        if text or self._last_text_chunk is None:
            self._last_text_chunk = chunk
        cleared = self._text.feed(text)
        if isinstance(chunk, str):
            return [cleared] if cleared else []
        # The end marker and the response id wait for `close`. With that id, a provider would continue from the draft.
        metadata = {key: value for key, value in chunk.response_metadata.items() if key != "id"}
        return [with_text(chunk, cleared).model_copy(update={"chunk_position": None, "response_metadata": metadata})]

    def _like_last(self, text: str) -> Any:
        model = self._last_text_chunk
        if isinstance(model, str):
            return text
        blocks = model.content if isinstance(model.content, str) else model.content[-1:]
        return with_text(AIMessageChunk(content=blocks, id=model.id, chunk_position="last"), text)


def _own_metadata(message: Any, *, with_id: bool = False) -> dict[str, Any]:
    """What sayso put on a whole message, and its chunks do not yet have."""
    keys = (KEY, RECORD, MARK, "id") if with_id else (KEY, RECORD, MARK)
    return {key: value for key, value in message.response_metadata.items() if key in keys}


def _is_unchanged(decision: Decision | None) -> bool:
    return decision is None or (decision.delivers_draft and not decision.report["repairs"])


def _is_text(chunk: object) -> bool:
    return isinstance(chunk, str | BaseMessageChunk)


def merge(chunks: Sequence[Any]) -> Any:
    """Add up chunks in linear time. Those of JSON and pydantic parsers are not pieces: the last is the whole."""
    if len(chunks) < 2:
        return chunks[0] if chunks else ""
    if all(isinstance(chunk, str) for chunk in chunks):
        return "".join(chunks)
    if all(isinstance(chunk, BaseMessageChunk) for chunk in chunks):
        return chunks[0] + list(chunks[1:])
    if all(isinstance(chunk, AddableDict) for chunk in chunks):
        keys = dict.fromkeys(key for chunk in chunks for key in chunk)
        return AddableDict({key: merge([chunk[key] for chunk in chunks if key in chunk]) for key in keys})
    if all(isinstance(chunk, list) and len(chunk) == 1 and isinstance(chunk[0], str) for chunk in chunks):
        return [chunk[0] for chunk in chunks]
    return chunks[-1]
