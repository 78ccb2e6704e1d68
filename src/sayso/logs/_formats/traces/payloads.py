"""Read a span's input and output, in the shapes that the SDKs and instrumentors give them."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from typing import Any

from sayso.logs._formats.frameworks import from_langchain, from_llamaindex
from sayso.logs._formats.signatures import chat_dialect
from sayso.logs._formats.traces.spans import Span
from sayso.logs._records import Record
from sayso.messages import (
    SOURCE_KEYS,
    Message,
    ToolCall,
    parse_arguments,
    read_message,
    result_text,
    text_of,
    tool_message,
)
from sayso.messages._react import literal_arguments

_PRINTED = "ChatMessage("
_PROMPT_KEYS = ("messages", "prompts", "contents", "prompt", "input", "args")
_REPLY_KEYS = ("generations", "choices", "candidates", "message", "output", "text")
_QUESTION_KEYS = ("question", "query", "input", "message", "str_or_query_bundle", "query_str", "messages")
_ANSWER_KEYS = ("answer", "output", "result", "response", "generation", "text", "content", "messages")
_CORRECTION = "sayso_correction"
_MEDIA_PARTS = ("blob", "file", "uri", "image")


def loaded(value: Any) -> Any:
    """The data in a value that may be JSON in a string."""
    if isinstance(value, str) and value[:1] in ("{", "[", '"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def prompt_of(span: Span) -> tuple[list[Message], list[Any]]:
    """What a model was sent, and the declarations of its tools."""
    given = loaded(span.input)
    options = given if isinstance(given, dict) else {}
    tools = loaded(span.tools or options.get("tools") or (options.get("kwargs") or {}).get("tools")) or []
    declared = list(map(loaded, tools))
    system = loaded(span.system) or options.get("system") or options.get("instructions")
    messages = [Message("system", _instructions(system))] if system else []
    for raw in _listed(_first(given, _PROMPT_KEYS)):
        if isinstance(raw, dict) and _is_declaration(raw):
            declared.append(raw["content"])
        else:
            messages += messages_in(raw, "user")
    return messages, declared


def reply_of(span: Span) -> list[Message]:
    """What a model wrote, after anything that its provider ran."""
    reply = loaded(span.output)
    while (isinstance(reply, list) and reply and not _is_items(reply)) or _holds(reply, _REPLY_KEYS):
        reply = reply[0] if isinstance(reply, list) else _first(reply, _REPLY_KEYS)
    if isinstance(reply, list):
        return [message for item in reply for message in messages_in(item, "assistant")]
    if isinstance(reply, dict) and not chat_dialect(reply):
        reply = json.dumps(reply)
    if isinstance(reply, str) and _PRINTED in str(span.input)[:40]:
        reply = reply.removeprefix("assistant:").strip()
    return [] if reply is None else messages_in(reply, "assistant")


def history_of(span: Span) -> list[Message]:
    """The messages of a graph's final state, if that is a span's output."""
    state = loaded(span.output)
    listed = state.get("messages") if isinstance(state, dict) else None
    return [message for raw in _listed(listed) for message in messages_in(raw, "user")]


def question_of(span: Span) -> str:
    return _text(span.input, _QUESTION_KEYS)


def answer_of(span: Span) -> str:
    return _text(span.output, _ANSWER_KEYS)


def call_of(span: Span) -> ToolCall:
    """The call that a tool's span records. LlamaIndex keeps the arguments under `kwargs`."""
    given = loaded(span.input)
    arguments = literal_arguments(given) if isinstance(given, str) and given[:1] == "{" else parse_arguments(given)
    if arguments.keys() <= {"args", "kwargs"} and isinstance(arguments.get("kwargs"), dict):
        arguments = arguments["kwargs"]
    return ToolCall(span.call_id or span.id, span.name, arguments)


def result_of(span: Span) -> Message:
    output = loaded(span.output)
    if isinstance(output, dict) and output.keys() == {"output"}:
        output = output["output"]
    if chat_dialect(output) == "langchain":
        return messages_in(output, "tool")[-1]
    if isinstance(output, dict) and "raw_output" in output:
        return tool_message(output.get("blocks") or output.get("content"), failed=output.get("is_error") or None)
    return tool_message(output)


def documents_of(output: Any) -> list[str | None]:
    """The text of each document that a retriever found, or None where a span has only its id."""
    found = _first(loaded(output), ("documents", "output"))
    return [text for text in map(_document, found if isinstance(found, list) else [found]) if text != ""]


def context_of(span: Span) -> list[str | None]:
    """The texts that a prompt's template was given under a name such as `context`."""
    variables = loaded(span.variables)
    values = [variables.get(key) for key in SOURCE_KEYS] if isinstance(variables, dict) else []
    return [text for value in values if value for text in documents_of(value) if text]


def messages_in(raw: Any, role: str) -> list[Message]:
    """Convert one message. Bare text has this role."""
    if isinstance(raw, str):
        raw = _printed(raw) if raw.startswith(_PRINTED) else {"role": role, "content": raw}
    elif isinstance(raw, list):
        raw = dict(zip(("role", "content"), raw, strict=True))
    if isinstance(raw.get("message"), dict):
        raw = raw["message"]
    if "contents" in raw or any("tool_call" in call for call in raw.get("tool_calls") or ()):
        raw = _from_openinference(raw)
    elif (parts := raw.get("parts")) and "type" in parts[0]:
        return _from_parts(raw["role"], parts)
    dialect = chat_dialect(raw)
    if dialect == "langchain":
        raw = from_langchain(raw)
    elif "blocks" in raw:
        raw = from_llamaindex(raw)
    if raw.get("kind") in ("summary", "notice"):
        return [Message("system", text_of(raw["content"]), kind=raw["kind"])]
    return read_message(raw)


def _first(value: Any, keys: tuple[str, ...]) -> Any:
    """What a dict has under the first of these keys, and any other value as it is."""
    return next((value[key] for key in keys if value.get(key) is not None), value) if _holds(value, keys) else value


def _holds(value: Any, keys: tuple[str, ...]) -> bool:
    return isinstance(value, dict) and not chat_dialect(value) and any(value.get(key) is not None for key in keys)


def _is_items(reply: list[Any]) -> bool:
    """Whether a list is the output of the Responses API, and not several candidates."""
    return isinstance(reply[0], dict) and reply[0].get("type") in ("message", "reasoning", "function_call")


def _listed(value: Any) -> list[Any]:
    """The messages of one call. LangChain records a batch, though it gives each prompt a span of its own."""
    if not isinstance(value, list):
        return [value] if value else []
    is_batch = len(value) == 1 and isinstance(value[0], list) and not any(isinstance(one, str) for one in value[0])
    return value[0] if is_batch else value


def _is_declaration(raw: Record) -> bool:
    """Langfuse's handler for LangChain lists each tool as a message."""
    return raw.get("role") == "tool" and isinstance(raw.get("content"), dict) and "tool_call_id" not in raw


def _instructions(system: Any) -> str:
    if isinstance(system, list):
        return "\n".join(part if isinstance(part, str) else part.get("content") or text_of([part]) for part in system)
    return text_of(system)


def _text(value: Any, keys: tuple[str, ...]) -> str:
    value = loaded(value)
    while _holds(value, keys):
        value = _first(value, keys)
    last = value[-1] if isinstance(value, list) and value else value
    if chat_dialect(last):
        return "".join(message.content for message in messages_in(last, "user")[-1:])
    if isinstance(last, list) and len(last) == 2:
        last = last[1]
    return last if isinstance(last, str) else ""


def _document(raw: Any) -> str | None:
    """Prompts often show a title, a date or a URL from a document's metadata."""
    if not isinstance(raw, dict):
        return None if raw is None or str(raw).startswith("<NodeWithScore") else result_text(raw)
    body = next((raw[key] for key in ("document", "kwargs", "node") if isinstance(raw.get(key), dict)), raw)
    about = loaded(body.get("metadata"))
    about = about if isinstance(about, dict) else {}
    text = next((body[key] for key in ("page_content", "content", "text") if isinstance(body.get(key), str)), None)
    if _CORRECTION in about:
        return ""
    facts = [f"{key}: {value}" for key, value in about.items() if isinstance(value, str | int | float)]
    return text and "\n".join([text, *facts])


def _from_openinference(message: Record) -> Record:
    parts = [part["message_content"] for part in message.get("contents", ())]
    blocks = [{"type": "image"} if part.get("type") == "image" else part for part in parts]
    calls = [call["tool_call"] for call in message.get("tool_calls", ())]
    return {**message, "content": message.get("content") or blocks or "", "tool_calls": calls}


def _from_parts(role: str, parts: list[Record]) -> list[Message]:
    """A message of the GenAI conventions, as the blocks that providers use."""
    blocks: list[Record] = []
    for part in parts:
        if (kind := part["type"]) == "text":
            blocks.append({"type": kind, "text": part.get("content") or part.get("text")})
        elif kind == "tool_call_response":
            result = part.get("response", part.get("result"))
            blocks.append({"type": "tool_result", "id": part.get("id"), "content": result})
        else:
            blocks.append({"type": "image"} if kind in _MEDIA_PARTS else part)
    return read_message({"role": "user" if role == "tool" else role, "content": blocks})


def _printed(text: str) -> Any:
    """Read the `repr` of a LlamaIndex message, which is all that Langfuse keeps of one. Nothing in it is run."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Call):
            return {field.arg: value(field.value) for field in node.keywords}
        if isinstance(node, ast.List):
            return list(map(value, node.elts))
        if isinstance(node, ast.Dict):
            return {key and value(key): value(item) for key, item in zip(node.keys, node.values, strict=True)}
        return node.value if isinstance(node, ast.Constant) else None

    # An enum prints as `<MessageRole.USER: 'user'>`, which is no Python.
    role, _, rest = text.partition(">")
    try:
        return value(ast.parse(f"{_PRINTED}role={role.partition(': ')[2]}{rest}", mode="eval").body)
    except (SyntaxError, MemoryError):
        raise ValueError("not a printed message") from None
