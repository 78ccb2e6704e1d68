"""The blocks of one message, and the items of OpenAI's Responses API, which LangChain keeps as blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sayso.errors import InputError
from sayso.messages import _hosted as hosted
from sayso.messages._results import DOCUMENTS, MEDIA, TEXT, document, read, tool_message
from sayso.messages._types import DOCUMENT, Message, Role, ToolCall, unread
from sayso.messages._values import MALFORMED, Fields, first, parse_arguments, plain, shape_of, snake, tool_call

# Reasoning, settings and bookkeeping, none of which is evidence.
_IGNORED = frozenset(
    {"thinking", "redacted_thinking", "reasoning", "reasoning_content", "reasoning_text", "summary_text", "thought"}
    | {"reasoning_deadline", "refusal", "cache", "cache_point", "cachePoint", "cache_control", "fallback"}
    | {"tool_call_chunk", "invalid_tool_call", "input_json_delta", "compaction_trigger", "configuration_update"}
    | {"mcp_list_tools", "mcp_tool_listing", "mcp_approval_request", "mcp_approval_response", "additional_tools"}
    | {"tool_search_call", "tool_search_output", "tool_reference", "tool_addition", "tool_removal"}
)
# Gemini sets these beside a part's content, or with none.
_PART_NOTES = frozenset({"thought", "thought_signature", "part_metadata", "index"})


class Blocks:
    """What the blocks of one message hold. A block that cannot be read leaves a mark, and the rest are still read.

    Attributes:
        before: The results, the provider's own calls and the documents, which come before the message itself.
    """

    def __init__(self, role: Role, blocks: Iterable[object]) -> None:
        self.role = role
        self.texts: list[str] = []
        self.calls: list[ToolCall] = []
        self.before: list[Message] = []
        self.media = False
        self._citations: list[object] = []
        self._hosted: dict[str, Fields] = {}
        for block in blocks:
            self._add(block)
        if self._citations:
            self._add({"type": "citations"})

    def _add(self, raw: object) -> None:
        if raw is None or isinstance(raw, str):
            self.texts += [raw] if raw else []
            return
        block = raw if type(raw) is dict else plain(raw)
        try:
            if self._read(block):
                return
            cause = f"unknown content: {shape_of(block)}."
        except InputError as error:
            cause = str(error)
        except MALFORMED as error:
            lack = f" It has no {error}." if isinstance(error, KeyError) else ""
            cause = f"malformed content: {shape_of(block)}.{lack}"
        self.before.append(unread(cause, attachment=self.role != "assistant"))

    def _read(self, block: Any) -> bool:
        if not isinstance(block, Mapping):
            return False
        kind = block.get("type") or block.get("block_type")
        if kind is None:
            return self._untyped(snake(block))
        if reader := _READERS.get(kind):
            reader(self, block)
        elif kind.endswith("_tool_result"):
            self._hosted_result(block)
        elif kind in DOCUMENTS:
            self._document(block)
        elif kind in MEDIA:
            self.media = True
        else:
            return kind in _IGNORED
        return True

    def _untyped(self, part: Fields) -> bool:
        """A part of Gemini's or a block of Bedrock's is named by the key that it has."""
        if part.get("thought"):
            return True
        for key, body in part.items():
            if key == "text":
                self._text(part)
            elif key in _PARTS:
                _PARTS[key](self, snake(body))
            elif key in MEDIA:
                self.media = True
            elif key not in _IGNORED or key in _PART_NOTES:
                continue
            return True
        return part.keys() <= _PART_NOTES

    def _text(self, block: Fields) -> None:
        if not isinstance(text := block.get("text") or "", str):
            raise TypeError
        self.texts += [text] if text else []
        if self.role == "assistant" and isinstance(notes := first(block, "citations", "annotations"), list):
            self._citations += [note for note in map(plain, notes) if isinstance(note, Mapping)]

    def _cited_text(self, block: Fields) -> None:
        self._text({"text": read(block.get("content")).text, "citations": block.get("citations")})

    def _document(self, block: Fields) -> None:
        text, media, _ = document(block)
        self.media |= media
        # What the assistant wrote is no evidence, even as a file.
        if text and self.role != "assistant":
            self.before.append(Message("system", text, name=DOCUMENT))

    def _call(self, block: Fields) -> None:
        self.calls.append(tool_call({**block, "id": block.get("call_id") or block.get("id")}))

    def _built_in_call(self, item: Fields) -> None:
        arguments = parse_arguments(first(item, "action", "operation", "actions", "code"))
        self.calls.append(ToolCall(item["call_id"], item["type"].removesuffix("_call"), arguments))

    def _result(self, block: Fields) -> None:
        call_id = first(block, "tool_use_id", "toolUseId", "call_id", "id")
        content = first(block, "content", "output", "result")
        self.before.append(tool_message(content, call_id, block.get("name"), error_flag(block)))

    def _shell_result(self, item: Fields) -> None:
        # LangChain keeps a hosted shell's call and its output in one message, where the call must come first.
        self.before += [Message("assistant", "", (call,)) for call in self.calls if call.id == item["call_id"]]
        self.calls = [call for call in self.calls if call.id != item["call_id"]]
        self.before.append(hosted.command_result(item["call_id"], "shell", item["output"]))

    def _function_response(self, part: Fields) -> None:
        response = part.get("response")
        key = next(iter(response)) if isinstance(response, Mapping) and len(response) == 1 else None
        content = part["response"][key] if key in ("output", "result", "content", "error") else response
        failed = (key == "error" and bool(content)) or None
        self.before.append(tool_message(content, part.get("id"), part.get("name"), failed))
        self.media |= bool(part.get("parts"))

    def _hosted_call(self, block: Fields) -> None:
        extras = block.get("extras") or {}
        name = extras.get("tool_name") or block["name"]
        is_mcp = block["name"] == "remote_mcp" or block.get("type") == "mcp_tool_use"
        call_id = str(block.get("id") or "")
        self._hosted[call_id] = {"name": name, "is_mcp": is_mcp, "status": extras.get("status")}
        arguments = block.get("input") or block.get("args") or block.get("partial_json")
        if is_mcp or not name.startswith(hosted.NO_EVIDENCE):
            self.before += hosted.hosted_call(call_id, name, arguments)

    def _hosted_result(self, block: Fields) -> None:
        call_id = first(block, "tool_use_id", "tool_call_id") or next(reversed(self._hosted), "")
        extras, call = block.get("extras") or {}, self._hosted.get(call_id, {})
        kind = extras.get("block_type") or block["type"]
        name, output = call.get("name") or kind.removesuffix("_tool_result"), plain(first(block, "content", "output"))
        status = "error" if error_flag(block) else call.get("status")
        if call.get("is_mcp") or kind == "mcp_tool_result":
            self.before += hosted.mcp_result(call_id, name, output, extras.get("error"), status)
        else:
            self.before += hosted.hosted_result(call_id, name, output, status)

    def _code(self, part: Fields) -> None:
        code = first(part, "code", "executable_code")
        self._hosted_call({"id": part.get("id") or "code", "name": "code_interpreter", "args": {"code": code}})

    def _code_result(self, part: Fields) -> None:
        failed = part.get("outcome") not in (None, 1, "OUTCOME_OK")
        output = first(part, "output", "code_execution_result") or ""
        self._hosted_result({"type": "code_interpreter", "output": output, "is_error": failed})

    def _gemini_call(self, part: Fields) -> None:
        self._hosted_call({**part, "name": part.get("tool_name") or part["tool_type"].lower()})

    def _gemini_result(self, part: Fields) -> None:
        kind = part["tool_type"].lower()
        self._hosted_result({"type": kind, "tool_call_id": part.get("id"), "output": part.get("response")})

    def _summary(self, block: Fields) -> None:
        self.before.append(Message("system", read(block.get("content")).text, kind="summary"))


def error_flag(result: Fields) -> bool | None:
    """The host's own word on whether a call failed, if it gave one."""
    flag = result.get("is_error")
    if flag is None:
        flag = result.get("isError")
    return (result.get("status") in ("error", "failed") or None) if flag is None else bool(flag)


_Reader = Callable[[Blocks, Fields], None]
_BUILT_IN = ("shell_call", "local_shell_call", "apply_patch_call", "computer_call", "clock_call", "program")
_HOSTED_ITEMS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call")
_HOSTED_CALLS = ("server_tool_use", "mcp_tool_use", "server_tool_call", "server_tool_call_chunk")

_READERS: dict[str, _Reader] = {
    **dict.fromkeys(TEXT, Blocks._text),
    **dict.fromkeys(("tool_use", "tool_call", "function_call", "custom_tool_call"), Blocks._call),
    **dict.fromkeys(("tool_result", "function_call_output", "custom_tool_call_output"), Blocks._result),
    **dict.fromkeys(_BUILT_IN, Blocks._built_in_call),
    **dict.fromkeys((f"{kind}_output" for kind in _BUILT_IN), Blocks._result),
    **dict.fromkeys(_HOSTED_CALLS, Blocks._hosted_call),
    **dict.fromkeys(_HOSTED_ITEMS, lambda blocks, item: blocks.before.extend(hosted.responses_item(item))),
    "shell_call_output": Blocks._shell_result,
    "executable_code": Blocks._code,
    "code_execution_result": Blocks._code_result,
    "compaction": Blocks._summary,
    "citation": lambda blocks, block: blocks._citations.append(block),
    "citations": lambda blocks, _: blocks.before.extend(hosted.citations(blocks._citations)),
    "non_standard": lambda blocks, block: blocks._add(block["value"]),
    "guard_content": lambda blocks, block: blocks._add(block["guard_content"]),
    "resource_link": lambda blocks, block: blocks._document({"text": read(block).text}),
    "current_time_reminder": lambda blocks, item: blocks.before.append(Message("system", str(item["current_time"]))),
}
_PARTS: dict[str, _Reader] = {
    "function_call": Blocks._call,
    "function_response": Blocks._function_response,
    "executable_code": Blocks._code,
    "code_execution_result": Blocks._code_result,
    "tool_call": Blocks._gemini_call,
    "tool_response": Blocks._gemini_result,
    "tool_use": Blocks._call,
    "tool_result": Blocks._result,
    "document": Blocks._document,
    "search_result": Blocks._document,
    "citations_content": Blocks._cited_text,
    "guard_content": lambda blocks, body: blocks._add(body.get("text") or body),
}
