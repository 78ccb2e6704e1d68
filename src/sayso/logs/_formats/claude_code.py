"""Claude Code's session logs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, TypedDict

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.claude_text import INTERRUPT, REJECTIONS, person_in, rejection_words, typed_answers
from sayso.logs._records import Record
from sayso.logs._seen import fingerprint
from sayso.logs._transcript import Place, Transcript
from sayso.messages import MALFORMED, result_text, text_of


class _Message(TypedDict, total=False):
    id: Any
    model: Any
    content: Any


class _Record(TypedDict, total=False):
    type: Any
    uuid: Any
    sessionId: Any
    timestamp: Any
    message: _Message
    isMeta: Any
    isSidechain: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    planContent: Any
    promptSource: Any
    origin: Any
    operation: Any
    reason: Any
    content: Any
    attachment: Any


FIELDS = (_Record, _Record)

_COMMAND = re.compile(r"/[\w:-]+(?:\s+|$)")
# A delivered prompt is compared with this many of the latest queued ones.
_QUEUE_DEPTH = 50


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    session = _Session(tools)
    handlers = {
        "user": session.user,
        "assistant": session.assistant,
        "queue-operation": session.queue_operation,
        "attachment": session.attachment,
    }
    has_parent = False
    for line, record in records:
        try:
            if handler := handlers.get(record.get("type", "")):
                # Old versions write a subagent's turns among its parent's, where they would pass for answers.
                has_parent = has_parent or ("message" in record and not record.get("isSidechain"))
                if not (has_parent and record.get("isSidechain")):
                    session.out.id = record.get("sessionId") or session.out.id
                    handler(record, Place(line, record.get("uuid"), record.get("timestamp")))
            elif isinstance(message := record.get("message"), dict) and "content" in message:
                skip(line, "a message of an unknown type")
        except MALFORMED:
            skip(line, "not a valid Claude Code record")
    yield session.out


class _Session:
    def __init__(self, tools: bool) -> None:
        self.out = Transcript(tools)
        self._written: set[int] = set()
        self._options: set[str] = set()
        self._queued: list[tuple[str, int]] = []
        self._in_queue = 0
        self._settled = 0  # Entries of `_queued` before this one have left the queue.

    def assistant(self, record: Record, place: Place) -> None:
        message = record["message"]
        content = message["content"]
        if self._in_queue <= 0:
            self._in_queue, self._settled = 0, len(self._queued)
        if self._is_repeat(place, content):
            return
        if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            self.out.system(text_of(content), place)
            return
        reply = message.get("id")
        if reply is None and isinstance(content, list):
            content = [{"type": "text", "text": text_of(content)}, *(b for b in content if _type(b) == "tool_use")]
        for block in _blocks(content):
            kind = _type(block)
            if kind == "text":
                self.out.say(block["text"], place, reply)
            elif kind == "tool_use":
                self.out.call(block.get("id"), block.get("name"), block.get("input"), place, reply)
                if block["name"] == "AskUserQuestion":
                    questions = block["input"].get("questions", ())
                    self._options = {option["label"] for asked in questions for option in asked.get("options", ())}

    def user(self, record: Record, place: Place) -> None:
        content = record["message"]["content"]
        if self._is_repeat(place, content):
            return
        texts = []
        for block in _blocks(content):
            if _type(block) == "tool_result":
                self._result(block, place, by_person=not record.get("isSidechain"))
            elif text := text_of([block]):
                texts.append(text)
        if not texts:
            return
        if record.get("isCompactSummary"):
            self.out.system("\n".join(texts), place, "summary")
        elif record.get("planContent"):
            self.out.system("\n".join(texts), place, "plan")
        elif _is_from_host(record):
            self.out.system("\n".join(texts), place)
        else:
            self._prompt(texts, place)

    def queue_operation(self, record: Record, place: Place) -> None:
        """A prompt typed while the agent works is queued, and about half are never logged anywhere else."""
        operation = record.get("operation")
        text = text_of(record.get("content"))
        if operation == "enqueue":
            self._in_queue += 1
            words, _ = person_in(text)
            if words and not _COMMAND.match(words) and not words.startswith("!"):
                id = fingerprint(str(place.time), words) if place.time else None
                self._queued.append((words, self.out.aside(words, place._replace(id=id))))
            return
        count = self._in_queue if operation == "popAll" else 1
        self._in_queue -= count
        # The person took the prompt back into the input box.
        if operation in ("popAll", "popOne") or record.get("reason") == "pulled_back":
            latest = [words for words, _ in self._queued[-count:]] if count > 0 else []
            self._unqueue(person_in(text)[0] or "\n".join(latest), self._settled)

    def attachment(self, record: Record, place: Place) -> None:
        attachment = record["attachment"]
        if attachment.get("type") != "queued_command" or attachment.get("commandMode", "prompt") != "prompt":
            return
        text = text_of(attachment.get("prompt"))
        if not (_is_from_host(record) or _is_from_host(attachment) or self._is_repeat(place, text)):
            self._prompt([text], place, queued_since=0)

    def _prompt(self, texts: list[str], place: Place, queued_since: int | None = None) -> None:
        text = "\n".join(texts).strip()
        if marker := INTERRUPT.match(text):
            self.out.system(marker[0], place._replace(id=None))
            self.out.interrupted = True
            text = text[marker.end() :]
        words, kind = person_in(text)
        self._unqueue(words or text, self._settled if queued_since is None else queued_since)
        if words:
            self.out.user(words, place)
        else:
            self.out.system(text, place, kind)

    def _unqueue(self, delivered: str, since: int) -> None:
        """Drop the queued copy of a prompt. Several may be delivered as one, a line or more each."""
        rest = f"\n{delivered.removeprefix('<bash-input>').removesuffix('</bash-input>')}\n"
        for index in reversed(range(max(since, len(self._queued) - _QUEUE_DEPTH), len(self._queued))):
            words, handle = self._queued[index]
            if f"\n{words}\n" in rest:
                rest = rest.replace(f"\n{words}\n", "\n", 1)
                self.out.withdraw(handle)
                del self._queued[index]
        self._settled = min(self._settled, len(self._queued))

    def _result(self, block: Record, place: Place, by_person: bool) -> None:
        content, failed = block.get("content"), block.get("is_error")
        self.out.result(block.get("tool_use_id"), content, place, failed)
        if not by_person or (failed is False and not self._options):
            return
        text = content if isinstance(content, str) else result_text(content)
        if text.startswith(REJECTIONS):
            if words := rejection_words(text):
                self.out.user(words, place, rejected_tool=True)
            else:
                self.out.interrupted = True
        elif self._options and (answers := typed_answers(text, self._options)) is not None:
            self.out.user(answers, place)
            self._options = set()

    def _is_repeat(self, place: Place, content: Any) -> bool:
        """Resuming a session can write its records into the same file again."""
        first = content[0] if isinstance(content, list) and content else content
        text = first.get("text") if isinstance(first, dict) else first
        if not place.id or not (text or self.out.tools):
            return False
        key = hash((place.id, text or (_type(first) if first else None)))
        if key in self._written:
            return True
        self._written.add(key)
        return False


def _is_from_host(record: Record) -> bool:
    origin = record.get("origin")
    if record.get("isMeta") or record.get("isSidechain") or record.get("promptSource") == "system":
        return True
    return isinstance(origin, dict) and origin.get("kind", "human") != "human"


def _blocks(content: object) -> list[Any]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise TypeError("the content is neither text nor a list")
    return content


def _type(block: object) -> object:
    return block.get("type") if isinstance(block, dict) else None
