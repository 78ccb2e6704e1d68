"""Restate a serialised LangChain or LlamaIndex message as an OpenAI-style one, without importing either."""

from __future__ import annotations

from sayso.logs._records import Record


def from_langchain(raw: Record) -> Record:
    """Convert the output of `dumpd`, `messages_to_dict` or `model_dump`."""
    body: Record = raw.get("kwargs") or raw.get("data") or raw
    kind = body.get("type") or raw["id" if "lc" in raw else "type"]
    name = (kind[-1] if isinstance(kind, list) else kind).removesuffix("Chunk").removesuffix("Message").lower()
    extra = body.get("additional_kwargs") or {}
    message = {**body, "role": body["role"] if name == "chat" else name}
    message["tool_calls"] = body.get("tool_calls") or extra.get("tool_calls")
    message["function_call"] = extra.get("function_call")
    if body.get("status") == "success":  # The default, also for a tool that returned a failure as text.
        del message["status"]
    # Middleware writes in the human's role, and says so here.
    if (source := extra.get("lc_source")) and name != "tool":
        message["kind"] = "summary" if source == "summarization" else "notice"
    return message


def from_llamaindex(raw: Record) -> Record:
    extra = raw.get("additional_kwargs") or {}
    blocks = raw.get("blocks") or []
    texts = [block["text"] for block in blocks if block.get("block_type", "text") == "text"]
    calls = [
        {"id": block.get("tool_call_id"), "name": block["tool_name"], "arguments": block.get("tool_kwargs")}
        for block in blocks
        if block.get("block_type") == "tool_call"
    ]
    return {
        **extra,
        "role": "assistant" if raw["role"] == "chatbot" else raw["role"],
        "content": "\n".join(texts) if blocks else raw.get("content"),
        "tool_calls": calls or [_llamaindex_call(call) for call in extra.get("tool_calls") or ()],
    }


def _llamaindex_call(call: Record) -> Record:
    if "tool_name" not in call:
        return call
    return {"id": call.get("tool_id"), "name": call["tool_name"], "arguments": call.get("tool_kwargs")}
