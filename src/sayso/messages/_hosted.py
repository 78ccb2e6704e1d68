"""Tools that a provider runs on its own side. Each becomes a call and a result, like any other tool."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sayso.messages._results import read, tool_message
from sayso.messages._types import HIDDEN, Message, ToolCall
from sayso.messages._values import Fields, first, parse_arguments, plain, snake, to_json

# A provider's model reads the pages. The caller gets their addresses, and a snippet at most.
_ON_THE_WEB = ("web_search", "google_search", "google_maps", "url_context")
# Listings of tools, and another model's advice, show nothing about the world.
NO_EVIDENCE = ("mcp_list_tools", "tool_search", "advisor")
_LABELS = ("title", "url", "uri", "source", "document_title", "page_age")


def hosted_call(call_id: object, name: str, arguments: object) -> list[Message]:
    return [Message("assistant", "", (ToolCall(str(call_id or ""), name, parse_arguments(arguments)),))]


def hosted_result(call_id: object, name: str, output: Any, status: object = None) -> list[Message]:
    """The result of a provider's own tool. An output of None was not given to the caller."""
    if name.startswith(NO_EVIDENCE):
        return []
    if status in ("failed", "error", "incomplete") or (isinstance(output, Mapping) and output.get("error_code")):
        return [tool_message(output or str(status), call_id, name, True)]
    if output is None or (name.startswith(_ON_THE_WEB) and output != []):
        pages = output.get("sources") if isinstance(output, Mapping) else output
        return [_hidden(call_id, name, map(_source, pages) if isinstance(pages, list) else [read(pages).text])]
    return [_shown(call_id, name, output)]


def mcp_result(call_id: object, name: str, output: object, error: Any, status: object) -> list[Message]:
    if error or status in ("failed", "error", "incomplete"):
        cause = first(error, "content", "message") if isinstance(error, Mapping) else error
        return [tool_message(cause or output or str(status), call_id, name, True)]
    return [] if status in ("in_progress", "calling") else [tool_message(output, call_id, name)]


def unshown(name: str, lines: Iterable[str] = ()) -> list[Message]:
    """A lookup of which we know only that it was made, and perhaps some of what it showed."""
    return [*hosted_call(name, name, None), _hidden(name, name, lines)]


def responses_item(item: Fields) -> list[Message]:
    """An item of OpenAI's Responses API that holds both a call and its result."""
    call_id, name, status = item["id"], item["type"].removesuffix("_call"), item.get("status")
    if name == "mcp":
        result = mcp_result(call_id, item["name"], item.get("output"), item.get("error"), status)
        return [*hosted_call(call_id, item["name"], item.get("arguments")), *result]
    arguments = {**(item.get("action") or {})} if name == "web_search" else {}
    arguments |= {key: item[key] for key in ("queries", "code", "revised_prompt") if item.get(key)}
    sources = arguments.pop("sources", None)
    output = [{"type": "image"}] if name == "image_generation" else first(item, "results", "outputs")
    if name != "file_search":
        output = output or sources or None
    return [*hosted_call(call_id, name, arguments), *hosted_result(call_id, name, output, status)]


def command_result(call_id: object, name: str | None, runs: Iterable[Fields]) -> Message:
    """What commands printed. As in a script, the last of them decides how the call ended."""
    lines, code = [], 0
    for run in map(plain, runs):
        lines += [run[key] for key in ("stdout", "stderr") if run.get(key)]
        code = run["outcome"].get("exit_code", "timeout") if "outcome" in run else run.get("return_code", 0)
    if code:
        lines.append(f"Exit code: {code}")
    return tool_message("\n".join(lines), call_id, name, bool(code) or None)


def citations(notes: Iterable[Any]) -> list[Message]:
    """What an answer cites. A provider copies a cited text from the source, so it is evidence."""
    lines, hidden = [], False
    for raw in notes:
        note = snake(raw)
        inner = first(note, "url_citation", "value")
        note = snake(inner) if isinstance(inner, Mapping) else note
        # LangChain gives Gemini's citations the answer's own words as their cited text.
        own_words = "google_ai_metadata" in note.get("extras", ())
        text = "" if own_words else read(first(note, "cited_text", "source_content", "cited_content")).text
        note |= note.get("location", {}).get("web") or {}
        if text or note.get("url"):
            lines += [_source(note), text]
            hidden = hidden or not text or "url" in note
    name, lines = "read_citations", list(dict.fromkeys(filter(None, lines)))
    if hidden:
        return unshown(name, lines)
    return [*hosted_call(name, name, None), tool_message(lines, name, name)] if lines else []


def grounding(candidate: Fields) -> list[Message]:
    """What Gemini searched and read. Its supports quote the answer and not the sources, so they are left out."""
    found = snake(candidate.get("grounding_metadata") or {})
    chunks = [snake(body) for chunk in found.get("grounding_chunks", ()) for body in snake(chunk).values()]
    lines = list(map(_source, chunks))
    pages = snake(candidate.get("url_context_metadata") or {}).get("url_metadata", ())
    read_pages = unshown("fetch_url", [snake(page)["retrieved_url"] for page in pages]) if pages else []
    if found.get("web_search_queries") or not all(chunk.get("text") for chunk in chunks):
        return [*unshown("google_search", lines), *read_pages]
    name = "file_search"
    return [*hosted_call(name, name, None), tool_message(lines, name, name), *read_pages] if chunks else read_pages


def _source(raw: object) -> str:
    source = snake(raw)
    return "\n".join(source[key] for key in (*_LABELS, "snippet", "text") if isinstance(source.get(key), str))


def _hidden(call_id: object, name: str, lines: Iterable[str]) -> Message:
    return tool_message("\n".join(filter(None, [HIDDEN, *lines])), call_id, name)


def _shown(call_id: object, name: str, output: Any) -> Message:
    if isinstance(output, list):
        logs = [part["logs"] if isinstance(part, Mapping) and "logs" in part else part for part in output]
        return tool_message(logs, call_id, name)
    if not isinstance(output, Mapping):
        return tool_message(output, call_id, name)
    if "encrypted_stdout" in output and not output.get("return_code"):
        return _hidden(call_id, name, [output.get("stderr", "")])
    if "return_code" in output:
        return command_result(call_id, name, [output])
    if output.get("type") == "web_fetch_result":
        page = tool_message([output["content"]], call_id, name)
        return replace(page, content=f"{output['url']}\n{page.content}")
    return tool_message(output["content"] if isinstance(output.get("content"), str) else to_json(output), call_id, name)
