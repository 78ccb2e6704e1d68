"""Replies in which a provider ran a tool by itself, and a loopback server that gives one whole or as a stream."""

import json
from typing import NamedTuple

from tests.support.servers import ScriptedServer

ORDER = {"order_id": "A1723"}
REFUND, REFUNDED = "Refund order A1723.", "Your refund has been issued."
FEE, PAGE = "The fee is $37.20.", "https://example.org/fees/17"
TESTS = "All 14 tests pass."


class Case(NamedTuple):
    """What the provider did before it answered, what the answer cites, and the ruling on the answer's claims."""

    work: list
    answer: str
    support: str
    cites: tuple = ()
    question: str = "What is the fee?"


def claude_ran(name, arguments, result):
    return [
        {"type": "server_tool_use", "id": "srv_1", "name": name, "input": arguments},
        {"type": f"{name}_tool_result", "tool_use_id": "srv_1", "content": result},
    ]


def claude_mcp(text, failed):
    content = [{"type": "text", "text": text}]
    return [
        {"type": "mcp_tool_use", "id": "mcp_1", "name": "issue_refund", "server_name": "shop", "input": ORDER},
        {"type": "mcp_tool_result", "tool_use_id": "mcp_1", "is_error": failed, "content": content},
    ]


def claude_bash(output, code):
    result = {"type": "bash_code_execution_result", "stdout": output, "stderr": "", "return_code": code, "content": []}
    return claude_ran("bash_code_execution", {"command": "pytest -q"}, result)


def openai_mcp(**ending):
    call = {"type": "mcp_call", "id": "mcp_1", "server_label": "shop", "name": "issue_refund"}
    return [{**call, "arguments": json.dumps(ORDER), **ending}]


_HIT = {"type": "web_search_result", "url": PAGE, "title": "Fees", "encrypted_content": "EqgfCioIARgB 99.10"}
_SEARCH = claude_ran("web_search", {"query": "fee"}, [_HIT])
_QUOTE = {"type": "web_search_result_location", "url": PAGE, "title": "Fees", "encrypted_index": "E", "cited_text": FEE}
_PAGE = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": FEE}}
_FETCH = claude_ran("web_fetch", {"url": PAGE}, {"type": "web_fetch_result", "url": PAGE, "content": _PAGE})
_DOWN = claude_ran(
    "web_search", {"query": "fee"}, {"type": "web_search_tool_result_error", "error_code": "unavailable"}
)
_IN_PDF = {
    "type": "page_location",
    "cited_text": FEE,
    "document_index": 0,
    "start_page_number": 1,
    "end_page_number": 2,
}

CLAUDE = {
    "mcp": Case(claude_mcp("Sent $49.50.", False), REFUNDED, "supported", question=REFUND),
    "failed mcp": Case(claude_mcp("The card is closed.", True), REFUNDED, "contradicted", question=REFUND),
    "cited search": Case(_SEARCH, f"{FEE} See {PAGE} for more.", "supported", (_QUOTE,)),
    "beyond the citation": Case(_SEARCH, "The fee is $99.10.", "unchecked", (_QUOTE,)),
    "failed search": Case(_DOWN, FEE, "unsupported"),
    "fetch": Case(_FETCH, FEE, "supported"),
    "misread fetch": Case(_FETCH, "The fee is $99.10.", "unsupported"),
    "cited document": Case([], FEE, "supported", (_IN_PDF,)),
    "shell": Case(claude_bash("14 passed in 0.2s", 0), TESTS, "supported"),
    "failed shell": Case(claude_bash("2 failed, 12 passed in 0.2s", 1), TESTS, "contradicted"),
}

_WEB = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search", "query": "fee"}}
_LINK = {"type": "url_citation", "url": PAGE, "title": "Fees", "start_index": 0, "end_index": 5}
_FILES = {"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": ["fee"]}
_FILE = {"type": "file_citation", "file_id": "file_1", "filename": "fees.md", "index": 5}
_FOUND = {**_FILES, "results": [{"file_id": "file_1", "filename": "fees.md", "text": FEE}]}
_CODE = {"type": "code_interpreter_call", "id": "ci_1", "status": "completed", "code": "fee()", "container_id": "c"}
_REFUSED = {"type": "mcp_tool_execution_error", "content": [{"type": "text", "text": "The card is closed."}]}

OPENAI = {
    "mcp": Case(openai_mcp(output="Sent $49.50."), REFUNDED, "supported", question=REFUND),
    "failed mcp": Case(openai_mcp(error=_REFUSED, status="failed"), REFUNDED, "contradicted", question=REFUND),
    "search": Case([_WEB], f'{FEE} The page says "every sale is final here".', "unchecked", (_LINK,)),
    "cited page": Case([_WEB], f"See {PAGE} for more.", "supported", (_LINK,)),
    "files": Case([_FILES], FEE, "unchecked", (_FILE,)),
    "files with results": Case([_FOUND], FEE, "supported", (_FILE,)),
    "misread files": Case([_FOUND], "The fee is $99.10.", "unsupported", (_FILE,)),
    "code": Case([_CODE], f"{FEE} {TESTS}", "unchecked"),
    "code with output": Case([{**_CODE, "outputs": [{"type": "logs", "logs": "37.2"}]}], FEE, "supported"),
}

_RUN = {"stdout": "14 passed in 0.2s", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
_SHELL = {"call_id": "call_1", "status": "completed"}
HOSTED_SHELL = Case(
    [
        {"type": "shell_call", "id": "sh_1", "action": {"commands": ["pytest -q"]}, **_SHELL},
        {"type": "shell_call_output", "id": "sho_1", "output": [_RUN], **_SHELL},
    ],
    TESTS,
    "supported",
)

_GROUNDING = {
    "webSearchQueries": ["fee"],
    "groundingChunks": [{"web": {"uri": PAGE, "title": "example.org"}}],
    "groundingSupports": [{"segment": {"endIndex": 18, "text": FEE}, "groundingChunkIndices": [0]}],
}
_PRINTED = [
    {"executableCode": {"language": "PYTHON", "code": "fee()"}},
    {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "37.2"}},
]

GEMINI = {
    "search": Case([], FEE, "unchecked", (_GROUNDING,)),
    "cited page": Case([], f"See {PAGE} for more.", "supported", (_GROUNDING,)),
    "code": Case(_PRINTED, FEE, "supported"),
    "misread code": Case(_PRINTED, "The fee is $99.10.", "unsupported"),
}


def serve(case):
    """A server for any of the three APIs."""

    def answer(request):
        path = request.path
        reply, events = (_claude if "messages" in path else _openai if "responses" in path else _gemini)(case)
        if not request.body.get("stream") and "stream" not in path:
            return reply
        lines = (("event: {type}\n".format(**e) if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events)
        return 200, "".join(lines), {"Content-Type": "text/event-stream"}

    return ScriptedServer(answer)


def _claude(case):
    said = {"type": "text", "text": case.answer, **({"citations": list(case.cites)} if case.cites else {})}
    used = {
        f"{name}_requests": sum(one.get("name") == name for one in case.work) for name in ("web_search", "web_fetch")
    }
    usage = {"input_tokens": 10, "output_tokens": 5, "server_tool_use": used}
    end = {"stop_reason": "end_turn", "stop_sequence": None}
    if any("code_execution" in block["type"] for block in case.work):
        end["container"] = {"id": "container_1", "expires_at": "2030-01-01T00:00:00Z"}
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "usage": usage, "content": []}
    events = [{"type": "message_start", "message": reply}]
    for index, block in enumerate([*case.work, said]):
        start, deltas = block, []
        if block is said:
            start = {"type": "text", "text": ""}
            deltas = [{"type": "citations_delta", "citation": citation} for citation in case.cites]
            deltas.append({"type": "text_delta", "text": case.answer})
        elif "input" in block:
            start, deltas = (
                {**block, "input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}],
            )
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}]
    return {**reply, **end, "content": [*case.work, said]}, events


def _openai(case):
    words = {"type": "output_text", "text": case.answer, "annotations": list(case.cites)}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [words]}
    reply = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5", "status": "completed"}
    reply.update(output=[*case.work, said], parallel_tool_calls=True, tool_choice="auto", tools=[])
    events = [{"type": "response.created", "response": {**reply, "output": [], "status": "in_progress"}}]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events.append(
            {"type": "response.output_item.added", **at, "item": {**said, "content": []} if item is said else item}
        )
        if item is said:
            events.append({"type": "response.output_text.delta", **at, "delta": case.answer})
            events += [{"type": "response.output_text.annotation.added", **at, "annotation": one} for one in case.cites]
            events.append({"type": "response.output_text.done", **at, "text": case.answer})
        events.append({"type": "response.output_item.done", **at, "item": item})
    return reply, [*events, {"type": "response.completed", "response": reply}]


def _gemini(case):
    def reply(parts, **end):
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **end}], "modelVersion": "gemini-3-pro"}

    end = {"finishReason": "STOP", **({"groundingMetadata": case.cites[0]} if case.cites else {})}
    said = {"text": case.answer}
    return reply([*case.work, said], **end), [*(reply([part]) for part in case.work), reply([said], **end)]
