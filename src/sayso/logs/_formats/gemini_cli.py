"""Gemini CLI's sessions: one JSON object, or a header and then a message or an update on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sayso.logs._document import LINE
from sayso.logs._formats import Numbered, Skip
from sayso.logs._injected import without_wrappers
from sayso.logs._records import Record
from sayso.logs._transcript import Place, Transcript
from sayso.messages import MALFORMED, result_text

_INJECTED = ("System: ", "This is the Gemini CLI. We are setting up", "I ran the following shell command:")
_REFERENCED_FILES = "--- Content from referenced files ---"
# Gemini CLI fences each text that a tool got from outside, and escapes the closing tag within it.
_UNTRUSTED = re.compile(r"^<untrusted_context>\n|\n</untrusted_context>$", re.MULTILINE)
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    header: Record = {}
    # A message is written again, under the same id, each time one of its tool calls moves on.
    messages: dict[str, tuple[int, Record]] = {}
    for line, record in records:
        if "sessionId" in record and "type" not in record:
            if record["sessionId"] != header.get("sessionId"):
                yield _transcript(header, messages, tools, skip)
                messages = {}
            header = {"sessionId": record["sessionId"], "kind": record.get("kind")}
        try:
            for message in [record] if "type" in record else record.get("$set", record).get("messages", ()):
                if not isinstance(message, dict):
                    skip(line, "not a valid Gemini CLI message")
                    continue
                key = str(message.get("id") or len(messages))
                first_line = messages[key][0] if key in messages else message.get(LINE, line)
                messages[key] = (first_line, message if tools else _without_tools(message))
        except MALFORMED:
            skip(line, "not a valid Gemini CLI record")
    yield _transcript(header, messages, tools, skip)


def _without_tools(message: Record) -> Record:
    kept: Record = {key: message[key] for key in ("id", "timestamp", "type", "displayContent") if key in message}
    calls = [{key: call.get(key) for key in ("id", "name", "status")} for call in message.get("toolCalls") or ()]
    return {**kept, "content": _text(message.get("content")), "toolCalls": calls}


def _transcript(header: Record, messages: dict[str, tuple[int, Record]], tools: bool, skip: Skip) -> Transcript:
    out = Transcript(tools, header.get("sessionId"))
    for line, message in messages.values():
        try:
            _add(out, message, Place(line, message.get("id"), message.get("timestamp")), header.get("kind"))
        except MALFORMED:
            skip(line, "not a valid Gemini CLI message")
    return out


def _add(out: Transcript, message: Record, place: Place, session_kind: object) -> None:
    text = _text(message.get("content"))
    if message["type"] == "gemini":
        calls = message.get("toolCalls") or ()
        out.say(text, place, id(message))
        for call in calls:
            out.call(call.get("id"), call.get("name"), call.get("args"), place, id(message))
        for call in calls:
            output, failed = _result(call)
            out.result(call.get("id"), output, place._replace(time=call.get("timestamp") or place.time), failed)
            out.interrupted = out.interrupted or call.get("status") == "cancelled"
    elif message["type"] == "user" and session_kind != "subagent" and not text.startswith(_INJECTED):
        typed = _text(message.get("displayContent")) or text.partition(_REFERENCED_FILES)[0]
        out.user(without_wrappers(typed), place)
    else:
        out.system(text, place)
        out.interrupted = out.interrupted or text.startswith("Request cancelled")


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else "" if part.get("thought") else part.get("text") for part in parts)
    return "\n".join(filter(None, texts))


def _result(call: Record) -> tuple[str, bool | None]:
    failed = {"success": False, "error": True, "cancelled": True}.get(str(call.get("status")))
    result = call.get("result") or []
    texts = []
    for part in result if isinstance(result, list) else [result]:
        if isinstance(part, dict) and "functionResponse" in part:
            response = part["functionResponse"].get("response") or {}
            failed = True if response.get("error") else failed
            texts.append(result_text(response.get("output", response.get("error", response))))
        else:
            texts.append(_text(part))
    text = _UNTRUSTED.sub("", "\n".join(filter(None, texts))) or result_text(call.get("resultDisplay"))
    # A command that ran and failed still has the status "success".
    if call.get("name") == "run_shell_command" and (codes := _EXIT_CODE.findall(text)):
        failed = failed or int(codes[-1]) != 0
    return text, failed
