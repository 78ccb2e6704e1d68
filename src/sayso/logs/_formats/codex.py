"""Codex's rollouts: bare items (old), enveloped items and events (current), and completed items (paginated)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, TypedDict

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.codex_scripts import Scripts, is_script
from sayso.logs._formats.codex_tools import call_of, completed_tool, declarations, result_of
from sayso.logs._injected import is_one_element, without_wrappers
from sayso.logs._records import Record
from sayso.logs._seen import fingerprint
from sayso.logs._transcript import Place, Transcript, role_named
from sayso.messages import MALFORMED, NOT_RECORDED


class _Text(TypedDict, total=False):
    """The keys of a payload that are needed without tools."""

    type: Any
    id: Any
    role: Any
    content: Any
    phase: Any
    message: Any
    item: Any
    name: Any
    namespace: Any
    call_id: Any
    reason: Any
    source: Any
    forked_from_id: Any


class _Payload(_Text, total=False):
    arguments: Any
    input: Any
    action: Any
    output: Any
    tools: Any
    dynamic_tools: Any


# An old rollout has no envelope, so a record may hold a payload's keys itself.
class _TextRecord(_Text, total=False):
    timestamp: Any
    payload: _Text


class _Record(_Payload, total=False):
    timestamp: Any
    payload: _Payload


FIELDS = (_TextRecord, _Record)

_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "web_search_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output", "local_shell_call_output"})
_TURN_ENDS = ("turn_aborted", "task_complete", "turn_complete")
_EVENTS = frozenset({"user_message", "agent_message", "item_completed", *_TURN_ENDS})
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<environment_context>|<user_instructions>|<turn_aborted>"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged)"
)
_IMAGE_TAG = re.compile(r"</?image(?: [^\n]{0,500})?>")
_EDITOR_CONTEXT = re.compile(r"# (?:Files mentioned by|Context from my IDE|In app browser|Selected text|Diff comments)")
_REQUEST = re.compile(r"## My request(?: for Codex)?:")
PLAN = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    rollout, line = _Rollout(tools), 0
    for line, record in records:
        try:
            kind = record.get("type")
            if kind == "response_item":
                kind = record["payload"].get("type")
                # Most records are tool traffic, which without tools only matters next to a reply's text.
                if kind != "reasoning" and (tools or kind == "message" or rollout.out.awaits_calls):
                    rollout.item(record["payload"], Place(line, None, record.get("timestamp")))
                elif kind in _CALLS:
                    rollout.forget_text()
            elif kind == "event_msg":
                if record["payload"].get("type") in _EVENTS:
                    rollout.event(record["payload"], Place(line, None, record.get("timestamp")))
            elif kind == "session_meta" or (kind is None and "id" in record):
                rollout.meta(record.get("payload", record))
            elif kind == "compacted":
                summary = record["payload"].get("message") or ""
                rollout.out.system(summary, Place(line, None, record.get("timestamp")), "summary")
            elif "payload" not in record:
                rollout.item(record, Place(line, None, record.get("timestamp")))
        except MALFORMED:
            skip(line, "not a valid Codex record")
    rollout.scripts.close(Place(line))
    yield rollout.out


class _Rollout:
    def __init__(self, tools: bool) -> None:
        self.out = Transcript(tools)
        self.scripts = Scripts(self.out)
        self._has_person: bool | None = None
        self._root = ""
        self._chain = ""
        self._call_ids: set[str] = set()
        # The latest text, whose it is, and the kinds of record that have carried it.
        self._last: tuple[str, str, set[str]] | None = None

    def meta(self, meta: Record) -> None:
        self.out.declare(declarations(meta.get("dynamic_tools")))
        if self._has_person is None:
            # A subagent is prompted by another agent, and `codex exec` by a script.
            source = meta.get("source")
            self._has_person = source != "exec" and not (isinstance(source, dict) and "custom" not in source)
            self.out.id = meta.get("id")
        if not self._chain:
            self._root = str(meta.get("forked_from_id") or meta.get("id") or "")

    def item(self, item: Record, place: Place) -> None:
        kind = item.get("type")
        if kind == "tool_search_output":
            self.out.declare(declarations(item.get("tools")))
        elif kind == "message":
            role, texts = role_named(item["role"]), _texts(item["content"])
            if role == "user":
                self._prompt(texts, place, "item")
            elif role == "assistant":
                self._say("\n".join(texts), item.get("phase"), place, "item")
            else:
                self.out.system("\n".join(texts), place)
        elif kind in _CALLS:
            self._call(item, place)
        elif kind in _OUTPUTS and not self.scripts.prints(item.get("call_id"), item.get("output"), place):
            text, failed = result_of(item["output"]) if self.out.tools else ("", None)
            self.out.result(item.get("call_id"), text, place, failed)

    def event(self, event: Record, place: Place) -> None:
        kind = event.get("type")
        if kind == "user_message":
            self._prompt([event["message"]], place, "event")
        elif kind == "agent_message":
            self._say(event["message"], event.get("phase"), place, "event")
        elif kind == "item_completed":
            self._completed(event["item"], place)
        elif kind in _TURN_ENDS:
            self.out.end_reply()
            self.forget_text()
            if kind == "turn_aborted" and event.get("reason", "interrupted") == "interrupted":
                self.out.interrupted = True

    def forget_text(self) -> None:
        """Forget the latest text, so that the next one is not taken for its second copy."""
        self._last = None

    def _call(self, item: Record, place: Place) -> None:
        id, name, arguments = call_of(item)
        if self.out.tools and is_script(name, arguments):
            self.scripts.start(id, str(arguments), place)
        elif not self.scripts.resumes(id, name, arguments):
            self.out.call(id, name, arguments, place)
        self.forget_text()
        if self.out.tools:
            self._call_ids.add(id)
        if item["type"] == "web_search_call":  # It runs at the provider, and its results are not logged.
            self.out.result(id, NOT_RECORDED, place)

    def _completed(self, item: Record, place: Place) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._prompt(_texts(item["content"]), place, "completed")
        elif kind == "AgentMessage":
            self._say("".join(_texts(item["content"])), item.get("phase"), place, "completed")
        elif item.get("id") not in self._call_ids and (tool := completed_tool(item)):
            name, arguments, text, failed = tool
            if not self.scripts.logs(name, arguments, text, failed, place):
                self.out.call(item.get("id"), name, arguments, place)
                self.out.result(item.get("id"), text, place, failed)

    def _prompt(self, texts: list[str], place: Place, channel: str) -> None:
        # Only what the model was sent holds injected blocks. An event is what the person submitted.
        words = "\n".join(filter(None, (person_in(text, trusted=channel != "item") for text in texts)))
        if not words:
            if any(text.lstrip().startswith("<turn_aborted>") for text in texts):
                self.out.interrupted = True
            self.out.system("\n".join(texts), place)
        elif not self._is_echo("user", words, channel):
            place = self._identified(words, place)
            if words.startswith(PLAN):
                self.out.system(words, place, "plan")
            elif self._has_person is False:
                self.out.system(words, place)
            else:
                self.out.user(words, place)

    def _say(self, text: str, phase: object, place: Place, channel: str) -> None:
        if text.strip() and not self._is_echo("assistant", text, channel):
            if phase == "final_answer":
                self.scripts.left_running(place)
            self.out.say(text, self._identified(text, place))
            if phase == "final_answer":
                self.out.end_reply()

    def _is_echo(self, role: str, text: str, channel: str) -> bool:
        """Most text is logged twice in a row, by two kinds of record, and one of them may lack its markup."""
        if self._last:
            last_role, last, channels = self._last
            if role == last_role and channel not in channels and _overlap(text, last):
                channels.add(channel)
                return True
        self._last = (role, text, {channel})
        return False

    def _identified(self, text: str, place: Place) -> Place:
        """A fork rewrites every timestamp, so a turn is known by its first session and the turns up to it."""
        self._chain = fingerprint(self._chain or self._root or str(place.time), text)
        return Place(place.line, self._chain if self._root or place.time else None, place.time)


def _overlap(one: str, other: str) -> bool:
    if one == other:
        return True
    one, other = "".join(one.split()), "".join(other.split())
    return one in other or other in one


def _texts(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if isinstance(block.get("text"), str)]


def person_in(text: str, trusted: bool) -> str:
    """The person's words in a prompt. A `trusted` one is as they submitted it, before the host added to it."""
    words = without_wrappers(text)
    if _INJECTED.match(words) or _IMAGE_TAG.fullmatch(words) or (not trusted and is_one_element(words, "_")):
        return ""
    if "## My request" in words and (words.startswith("#") or _EDITOR_CONTEXT.search(words)):
        return _REQUEST.split(words)[-1].strip()
    return words
