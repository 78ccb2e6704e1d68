"""Replay the gate and the correction detector over one file. It knows nothing of other files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from sayso._audit.cases import AuditAnswer, CorrectionContext, Reaction
from sayso._audit.excerpts import Excerpter
from sayso._audit.masking import clipped, masked
from sayso.gate import Gate, Verdict
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.prompt_context import context_in
from sayso.gate._gate import with_tools
from sayso.logs import LogError, Seen, read_file
from sayso.memory._detection.episodes import Episode, find_episodes
from sayso.memory._detection.features import is_request
from sayso.memory._stores.entries import MAX_CONTEXT_CHARS, MAX_TEXT_CHARS
from sayso.messages import Conversation, Message

_OPENING_CHARS = 200
_TURN_CHARS = 2_000
_TIME_CHARS = 64


class GatedAnswer(NamedTuple):
    """The gate's result for an answer after `depth` messages. `bare_at` is its file and line, if it had no evidence."""

    depth: int
    timestamp: str | None
    supported: int
    answer: AuditAnswer | None
    bare_at: tuple[str, int | None] | None = None


class ScannedTurn(NamedTuple):
    """Something that the user or the assistant said.

    Attributes:
        gist: A short stand-in for the text, by which a replay is recognised.
        round: A number shared by the assistant's answers between two user turns and the user's reaction to them.
        key: For an answer, a name that is the same in every log that repeats it.
        result: None for narration, and for a turn that came earlier in the same file.
    """

    by_user: bool
    id: str | None
    gist: str
    round: int
    key: bytes | None
    result: GatedAnswer | Reaction | None


class Unscanned(NamedTuple):
    """A conversation, and the positions of the messages that its file has not had before."""

    conversation: Conversation
    new: set[int]


class Scanned(NamedTuple):
    turns: list[ScannedTurn]
    skipped_lines: int
    skipped_why: str = ""


class Failure(NamedTuple):
    """Why a file was not read to its end."""

    cause: str


Results = Iterable[Scanned | Failure]


def scan(path: Path, format: str, gate: Gate) -> Iterator[Scanned | Failure]:
    """The conversations of a file, and last of all the fault that ended it, if one did."""
    return weigh_all(read(path, format), gate)


def read(path: Path, format: str) -> Iterator[Unscanned | Failure]:
    seen = Seen()
    try:
        for conversation in read_file(path, format):
            yield Unscanned(conversation, new_positions(seen.take(conversation)))
    except Exception as error:
        yield _failure(error)


def weigh_all(read: Iterable[Unscanned | Failure], gate: Gate) -> Iterator[Scanned | Failure]:
    """Weigh what was read, up to the first fault."""
    try:
        for one in read:
            if isinstance(one, Failure):
                yield one
            else:
                turns = list(_turns(one.conversation, one.new, gate))
                yield Scanned(turns, one.conversation.skipped_lines, masked(one.conversation.skipped_why))
    except Exception as error:
        yield _failure(error)


def _failure(error: Exception) -> Failure:
    if isinstance(error, LogError):
        return Failure(masked(error.cause))
    # The message may quote the log, and one file must not end the audit.
    return Failure(clipped(f"sayso failed on it ({type(error).__name__}: {error})", _TURN_CHARS))


def new_positions(pieces: Iterable[Conversation]) -> set[int]:
    """The positions of the messages that `Seen.take` found to be new."""
    return {at for piece in pieces for at in range(piece.replayed, len(piece.messages))}


def _turns(conversation: Conversation, new: set[int], gate: Gate) -> Iterator[ScannedTurn]:
    source = masked(conversation.path)
    episodes = _episodes(conversation) if new else {}
    evidence, excerpter, task = with_tools(conversation.tools, gate.evidence, []), Excerpter(), _Task()
    evidence.last_turn = sum(message.role == "user" for message in conversation.messages)
    history = blake2b(digest_size=12)
    round, user_spoke = 0, False
    for at, message in enumerate(conversation.messages):
        text = message.content
        if message.role == "assistant" and user_spoke:
            round, user_spoke = round + 1, False
        if text and message.role in ("user", "assistant"):
            digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()
            history.update(f"{message.role}{digest}".encode())
            key: bytes | None = None
            result: GatedAnswer | Reaction | None = None
            if message.role == "user":
                user_spoke = True
                if at in new:
                    result = _reaction(message, episodes.get(at), source)
                if at not in episodes:
                    task.asked(_own_words(text))
            elif not message.tool_calls and not text.isspace():
                key = ascii(message.id).encode() + digest.encode() if message.id else history.digest()
                if conversation.trace_id:  # The next trace of a thread repeats the answer without its id.
                    key = ascii(conversation.thread_id).encode() + digest.encode()
                if at in new:
                    result = _weighed(message, at, gate.weigh(text, evidence), excerpter, task, source)
                    _add_ids(result.answer, conversation)
                    if not EvidenceIndex.of(evidence).has_material:
                        result = result._replace(bare_at=(source, message.line))
                task.reply = text
            gist = text[:_OPENING_CHARS] + (digest if len(text) > _OPENING_CHARS else "")
            yield ScannedTurn(message.role == "user", message.id, gist, round, key, result)
        evidence.add(message)
        excerpter.add(message)


def _own_words(text: str) -> str:
    """A user's message without the retrieved text that the application put into it."""
    context = context_in(text, by_user=True)
    return context.rest if context else text


class _Task:
    """The latest turn that set a task. Few answers need it, so turns are looked at only then, and only once."""

    def __init__(self) -> None:
        self.reply = ""
        self._task = ""
        self._since: list[tuple[str, str]] = []

    def asked(self, text: str) -> None:
        self._since.append((text, self.reply))

    def text(self) -> str:
        if self._since:
            request = next((text for text, reply in reversed(self._since) if is_request(text, reply)), None)
            if request or not self._task:
                self._task = clipped(request or self._since[0][0], MAX_CONTEXT_CHARS)
            self._since.clear()
        return self._task


def _weighed(
    message: Message, depth: int, verdict: Verdict, excerpter: Excerpter, task: _Task, source: str
) -> GatedAnswer:
    time, claims, answer = _time(message), verdict.findings, None
    if claims:
        text, found = excerpter.findings(message.content, claims)
        answer = AuditAnswer(
            source=source, line=message.line, timestamp=time, prompt=task.text(), answer=text, findings=found
        )
    return GatedAnswer(depth, time, len(verdict.claims) - len(claims), answer)


def _add_ids(answer: AuditAnswer | None, conversation: Conversation) -> None:
    if answer and conversation.trace_id:
        answer["trace_id"] = clipped(conversation.trace_id, _OPENING_CHARS)
    if answer and conversation.thread_id:
        answer["thread_id"] = clipped(conversation.thread_id, _OPENING_CHARS)


def _episodes(conversation: Conversation) -> dict[int, Episode]:
    """Corrections by position. An episode names only its line, and a whole conversation may be on one line."""
    numbered = [
        replace(one, line=at, content=_own_words(one.content)) if one.role == "user" else one
        for at, one in enumerate(conversation.messages)
    ]
    return {episode.line or 0: episode for episode in find_episodes(numbered, preferences=False)}


def _reaction(message: Message, episode: Episode | None, source: str) -> Reaction:
    # A correction keeps all that memory would, so that accepting it gives the same entry as mining it.
    correction = None
    if episode:
        correction = CorrectionContext(
            bucket=episode.bucket,
            confidence=episode.confidence,
            prompt=clipped(episode.prompt, MAX_CONTEXT_CHARS),
            reply=clipped(episode.reply, MAX_CONTEXT_CHARS),
            repair=clipped(episode.repair, MAX_CONTEXT_CHARS),
        )
    text = clipped(message.content, MAX_TEXT_CHARS if episode else _TURN_CHARS)
    return Reaction(text=text, source=source, line=message.line, timestamp=_time(message), correction=correction)


def _time(message: Message) -> str | None:
    return message.timestamp and clipped(message.timestamp, _TIME_CHARS)
