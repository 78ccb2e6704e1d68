"""Read one log file, or many."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from sayso.logs._bytes import open_log
from sayso.logs._detect import SQLITE, detect, is_aider, why_unknown
from sayso.logs._errors import LogError
from sayso.logs._find import PathLike, find_logs
from sayso.logs._formats import format_name
from sayso.logs._records import Record, Records
from sayso.logs._seen import Seen
from sayso.logs._transcript import Transcript
from sayso.messages import Conversation, Message

# Enough records to reach the first turn of an agent's log.
_OPENING_RECORDS = 24


class LogReader(Iterator[Conversation]):
    """What `read_log` returns: an iterator of conversations, which reads one file at a time.

    Attributes:
        files: Every file that was found.
        unreadable: A `LogError` for each file that could not be read so far.
    """

    def __init__(
        self, files: list[Path], format: str, tools: bool, context: bool, on_error: Callable[[LogError], object] | None
    ) -> None:
        self.files = files
        self.unreadable: list[LogError] = []
        self._conversations = self._read(format, tools, context, on_error or _warn)

    def __next__(self) -> Conversation:
        return next(self._conversations)

    def _read(
        self, format: str, tools: bool, context: bool, report: Callable[[LogError], object]
    ) -> Iterator[Conversation]:
        seen = Seen()
        found = False
        for file in chain.from_iterable(group_logs(self.files)):
            try:
                for conversation in read_file(file, format, tools=tools):
                    found = True
                    pieces = seen.take(conversation)
                    yield from pieces if context else _without_replays(pieces)
            except LogError as error:
                self.unreadable.append(LogError(error.path, error.cause))  # A copy, which holds no frames.
                if len(self.files) == 1:
                    raise
                report(error)
        if found:
            return
        if self.unreadable:
            first = self.unreadable[0]
            raise LogError(first.path, f"{first.cause}. None of the {len(self.files)} files could be read")
        raise LogError(str(self.files[0]), "it holds no messages")


def read_log(
    path: PathLike | Iterable[PathLike],
    format: str = "auto",
    *,
    glob: str | None = None,
    tools: bool = True,
    context: bool = False,
    on_error: Callable[[LogError], object] | None = None,
) -> LogReader:
    """Read the conversations in a file, a folder or a pattern. A turn that several logs repeat is given once.

    Args:
        path: A file, a folder or a pattern, or several.
        format: One of `FORMATS`, or `auto` to tell from the content.
        glob: In a folder, read only the files that match this pattern.
        tools: False leaves out tool arguments and results, which are most of an agent's log.
        context: True keeps the repeated turns that lead up to the new ones, and counts them in `replayed`.
        on_error: Called for each file, of several, that cannot be read. By default a warning is logged.

    Raises:
        LogError: At the call, if no file is found. While iterating, if none of the files can be read.

    Example:
        ```python
        for conversation in read_log("logs/"):
            print(conversation.id, len(conversation.messages))
        ```
    """
    return LogReader(find_logs(path, glob), format_name(format), tools, context, on_error)


def read_file(
    path: PathLike, format: str = "auto", *, seen: Seen | None = None, tools: bool = True
) -> Iterator[Conversation]:
    """Read the conversations in one file.

    Args:
        path: The file.
        format: One of `FORMATS`, or `auto` to tell from the content.
        seen: With it, a conversation that was read before is left out, and one that continues it counts the repeated
            messages in `replayed`.
        tools: False leaves out tool results and arguments, and each call that came without text.

    Raises:
        LogError: The file cannot be read, or is in no known format.
    """
    for conversation in _conversations(os.fspath(path), format_name(format), tools):
        yield from [conversation] if seen is None else seen.take(conversation)


def group_logs(files: Iterable[Path]) -> list[list[Path]]:
    """Group the files that open with the same turn, as resumed and forked logs do, with the fullest first.

    In this order a session is read whole, and its earlier copies add nothing. To read in parallel, give
    each worker a whole group and a `Seen` of its own.
    """
    files = list(files)
    if len(files) < 2:
        return [files] if files else []
    groups: dict[object, list[tuple[bool, int, Path]]] = {}
    for file in files:
        try:
            opening = next(_conversations(str(file), "auto", False, _OPENING_RECORDS), None)
            size = file.stat().st_size
        except (LogError, OSError):
            opening, size = None, 0
        messages = opening.messages if opening else ()
        key = next((message.id for message in messages if message.role == "assistant"), None)
        no_person = not any(message.role == "user" for message in messages)
        groups.setdefault(key or file, []).append((no_person, -size, file))
    return [[file for _, _, file in sorted(group)] for group in groups.values()]


def _conversations(path: str, format: str, tools: bool, limit: int | None = None) -> Iterator[Conversation]:
    with open_log(path) as stream:
        head = stream.peek(1 << 16)[: 1 << 16]
        if is_aider(head):
            raise LogError(path, "it is an aider chat history, which is an unsupported format")
        if limit and not head.lstrip().startswith(b'{"'):  # A document would have to be loaded whole.
            return
        records = Records(stream, path)
        first: list[tuple[int, Record]] = []
        if head.startswith(SQLITE):
            name, transcripts = "langgraph", _checkpoints(path, format, tools, records)
        else:
            rest = iter(records)
            found, first = detect(rest, format, path)
            if found is None:
                raise LogError(path, why_unknown(first, head, records.problem))
            if limit and found.is_trace:
                return
            read, fields = found.load(tools)
            if not limit:
                records.only(fields, tools)
            name, transcripts = found.name, read(islice(chain(first, rest), limit), tools, records.skip)
        # One conversation is held back, so that bad lines at the end of the file are counted too.
        held: Conversation | None = None
        counted = 0
        for transcript in transcripts:
            if messages := transcript.finish():
                if held:
                    yield held
                held = _conversation(transcript, messages, path, name, records.skipped - counted)
                held = replace(held, skipped_why=records.problem) if held.skipped_lines else held
                counted = records.skipped
        if held:
            skipped = held.skipped_lines + records.skipped - counted
            yield replace(held, skipped_lines=skipped, skipped_why=records.problem)
        elif records.skipped:
            raise LogError(path, why_unknown(first, head, records.problem, name))


def _checkpoints(path: str, format: str, tools: bool, records: Records) -> Iterator[Transcript]:
    from sayso.logs._formats.langgraph import read_database

    if format not in ("auto", "langgraph"):
        raise LogError(path, f"it is an SQLite database, not a {format} log")
    with open(path, "rb") as file:
        if file.read(len(SQLITE)) != SQLITE:
            raise LogError(path, "it is a compressed database; unpack it first")
    return read_database(path, tools, records.skip)


def _conversation(read: Transcript, messages: tuple[Message, ...], path: str, name: str, skipped: int) -> Conversation:
    return Conversation(
        messages,
        str(read.id or "") or f"{Path(path).name}:{messages[0].line}",
        path,
        name,
        skipped + read.skipped_tools,
        read.replayed,
        tuple(read.declared.values()),
        read.skipped_tools,
        trace_id=read.trace_id,
        thread_id=read.thread_id,
    )


def _without_replays(pieces: list[Conversation]) -> Iterator[Conversation]:
    if pieces:
        messages = tuple(chain.from_iterable(piece.messages[piece.replayed :] for piece in pieces))
        yield replace(pieces[0], messages=messages, replayed=0)


def _warn(error: LogError) -> None:
    import logging

    logging.getLogger("sayso.logs").warning("Skipped %s", error)
