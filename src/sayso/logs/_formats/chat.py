"""Lists of chat messages, as the OpenAI API, LangChain and LlamaIndex serialise them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sayso.logs._document import END_OF_LIST, LINE
from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.frameworks import from_langchain, from_llamaindex
from sayso.logs._formats.signatures import REQUEST_KEYS, chat_dialect, message_list
from sayso.logs._injected import without_wrappers
from sayso.logs._records import Record
from sayso.logs._transcript import Place, Transcript
from sayso.messages import MALFORMED, Message, read_message

# Agent scaffolds without tool calling return a command's output in the user's role, and no field marks it.
_OBSERVATION = re.compile(
    r"\s*(?:<returncode>(-?\d{1,10})</returncode>|exitcode: (-?\d{1,10}) \(execution|OBSERVATION:|Observation:"
    r"|EXECUTION RESULT of \[|<(?:tool_response|tool_result|tool_output|function_results|observation)>)"
)
_SHELL_FENCE = re.compile(r"\w*(?:bash|shell)\w*|sh|zsh|")
_BAD_MESSAGE = "not a valid chat message, with the lower-case keys role and content"


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    loose = _Chat(tools, skip)
    for line, record in records:
        if chat_dialect(record):
            loose.add(record, line)
            continue
        chats = list(_chats_in(record))
        if record is END_OF_LIST or chats:
            yield loose.out
            loose = _Chat(tools, skip)
        else:
            skip(line, _BAD_MESSAGE)
        for id, messages in chats:
            chat = _Chat(tools, skip, id, _time(record))
            chat.out.declare(_tools_in(record) if tools else None)
            for message in messages:
                chat.add(message, line)
            yield chat.out
    yield loose.out


def _chats_in(record: Record) -> Iterator[tuple[object, list[Any]]]:
    holder = record.get("chat_store", record)
    if (messages := message_list(record)) is not None:
        id = next(filter(None, map(record.get, ("id", "conversation_id", "session_id", "thread_id"))), "")
        yield id, messages + _response(record)
    elif isinstance(holder, dict) and isinstance(store := holder.get("store"), dict):
        yield from ((key, chat) for key, chat in store.items() if isinstance(chat, list))


def _tools_in(record: Record) -> object:
    holders = (holder for holder in (record, *map(record.get, REQUEST_KEYS)) if isinstance(holder, dict))
    return next(filter(None, (holder.get("tools") or holder.get("functions") for holder in holders)), None)


def _response(record: Record) -> list[Any]:
    """The reply, where a request was logged together with its response."""
    try:
        return [record.get("response", record)["choices"][0]["message"]]
    except MALFORMED:
        return []


def _time(record: Record) -> object:
    return record.get("timestamp") or record.get("created_at") or record.get("created")


class _Chat:
    def __init__(self, tools: bool, skip: Skip, id: object = "", time: object = None) -> None:
        self.out = Transcript(tools, id)
        self._skip = skip
        self._time = time
        self._count = 0
        self._last_reply = ""
        self._is_scaffold = False

    def add(self, raw: Any, line: int) -> None:
        try:
            line = raw.get(LINE, line)
            dialect = chat_dialect(raw)
            if dialect == "langchain":
                raw = from_langchain(raw)
            elif dialect == "llamaindex":
                raw = from_llamaindex(raw)
            elif dialect and "role" not in raw:
                self._item(raw, Place(line, None, self._time))
                return
            if not any(key in raw for key in ("content", "tool_calls", "function_call")):
                raise KeyError("content")
            place = Place(line, raw.get("id"), _time(raw) or self._time)
            for message in read_message(raw):
                self._message(message, message.kind or raw.get("kind"), place)
        except MALFORMED:
            self._skip(line, _BAD_MESSAGE)

    def _item(self, item: Record, place: Place) -> None:
        """Add a call or a result in the shape of the Responses API."""
        if item["type"] == "function_call":
            self.out.call(item.get("call_id"), item["name"], item.get("arguments"), place, self._count)
        elif item["type"] == "function_call_output":
            self.out.result(item.get("call_id"), item["output"], place)

    def _message(self, message: Message, kind: Any, place: Place) -> None:
        text, reply, self._last_reply = message.content, self._last_reply, ""
        if message.role == "assistant":
            self._count += 1
            self.out.say(text, place, self._count)
            for call in message.tool_calls:
                self.out.call(call.id, call.name, call.arguments, place, self._count)
            self._last_reply = "" if message.tool_calls else text
        elif message.role == "tool":
            self.out.result(message.tool_call_id, text, place, message.is_error, message.name)
        elif kind in ("plan", "summary", "notice"):
            self.out.system(text, place, kind)
        elif message.role == "system":
            self.out.system(text, place, None)
        elif not (reply and self._observed(text, reply, place)):
            words = without_wrappers(text)
            if words:
                self.out.user(text if words == text.strip() else words, place)
            else:
                self.out.system(text, place)

    def _observed(self, text: str, reply: str, place: Place) -> bool:
        """Record a scaffold's output as the result of the action in the reply before it, if that is what it is."""
        marker = _OBSERVATION.match(text)
        if not marker and not self._is_scaffold:
            return False
        *before, block, _ = ["", "", *reply.split("```")]
        language, _, command = block.partition("\n")
        is_command = len(before) > 2 and _SHELL_FENCE.fullmatch(language[:40].strip()) is not None
        acted = len(before) > 2 or "Action:" in reply or "</" in reply
        # A person may start a remark with "Observation:" too.
        if not (is_command if marker is None else acted or marker[0].strip() != "Observation:"):
            return False
        self._is_scaffold = True
        name, arguments = ("bash", {"command": command.strip()}) if is_command else ("action", {"input": reply})
        code = marker and (marker[1] or marker[2])
        self.out.call("", name, arguments, place, self._count)
        self.out.result("", text, place, int(code) != 0 if code else None)
        return True
