"""Loopback stand-ins for providers' APIs, which enforce their documented rules. The replies are scripted.

A script is a function of the conversation's text, as the provider has it, that gives a text or a `ToolUse`.
"""

import hashlib
import json
import re
from itertools import count
from typing import NamedTuple

from tests.support.servers import ScriptedServer

_ids = count(1)


class ToolUse(NamedTuple):
    name: str
    arguments: dict
    text: str = ""


class Refused(Exception):
    """The request breaks a rule."""


class Provider(ScriptedServer):
    """`accepted` holds each request as its fixed head and then its parts, and `refused` the reason for each 400.

    `acted` counts the requests in which the provider was free to run an MCP server's tools.
    """

    def __init__(self, script):
        super().__init__(self._answer)
        self.script, self.accepted, self.refused, self.acted = script, [], [], 0

    def _answer(self, request):
        try:
            reply, events = self.respond(request)
        except Refused as error:
            self.refused.append(str(error))
            return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}}
        if events is None:
            return reply
        lines = "".join(f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events)
        return 200, lines, {"Content-Type": "text/event-stream"}

    def ask(self, head, parts):
        self.accepted.append([head, *parts])
        reply = self.script("\n".join(_strings([head[0], parts])))
        return (reply.text, reply) if isinstance(reply, ToolUse) else (reply, None)

    @property
    def rewrites(self):
        """The numbers of the requests that do not begin with the one before, and so miss the cache."""
        pairs = enumerate(zip(self.accepted, self.accepted[1:], strict=False), 1)
        return [number for number, (old, new) in pairs if new[: len(old)] != old]

    @property
    def system_prompts(self):
        return {"\n".join(_strings(request[0][0])) for request in self.accepted}


class Claude(Provider):
    """The Messages API. Each thinking block is bound to the system prompt, the tools, every earlier block that is
    not thinking, and the thinking block before it. Thinking may be left out from the start, or from the end.
    """

    model = "claude-opus-5-5"

    def respond(self, request):
        body = request.body
        head = _uncached([_blocks(body.get("system") or []), body.get("tools") or []])
        parts, previous = [], None
        for at, message in enumerate(body["messages"]):
            blocks = _uncached(_blocks(message["content"]))
            if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                raise Refused(f"messages.{at}: content must be non-empty")
            for block in blocks:
                if block["type"] != "thinking":
                    parts.append([message["role"], _essential(block)])
                    continue
                if set(block) != {"type", "thinking", "signature"}:
                    raise Refused(f"messages.{at}: Extra inputs are not permitted")
                prefix, follows = block["signature"].split(".")
                if prefix != _digest([head, parts]) or previous not in (None, follows):
                    raise Refused(
                        f"messages.{at}: Invalid `signature`. The block is bound to a different conversation."
                    )
                previous = prefix
        _pair_up([(part["type"] == "tool_use", part.get("id") or part.get("tool_use_id")) for _, part in parts])
        if parts[-1][0] == "assistant":
            raise Refused("The conversation must end with a user message.")
        choice = body.get("tool_choice") or {}
        if choice.get("name") and choice["name"] not in [tool.get("name") for tool in head[1]]:
            raise Refused("tool_choice names no tool")
        self.acted += bool(body.get("mcp_servers")) and choice.get("type") != "none"
        text, use = self.ask(head, parts)
        content = [{"type": "thinking", "thinking": "Hm.", "signature": f"{_digest([head, parts])}.{previous}"}]
        content += [{"type": "text", "text": text}] if text else []
        if use:
            content.append({"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": use.name, "input": use.arguments})
        reply = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": self.model}
        reply.update(content=content, stop_reason="tool_use" if use else "end_turn", stop_sequence=None)
        reply["usage"] = {"input_tokens": 10, "output_tokens": 5}
        return reply, self._events(reply) if body.get("stream") else None

    def _events(self, reply):
        yield {"type": "message_start", "message": {**reply, "content": [], "stop_reason": None}}
        for index, block in enumerate(reply["content"]):
            if block["type"] == "thinking":
                start = {"type": "thinking", "thinking": "", "signature": ""}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]
            elif block["type"] == "text":
                start = {"type": "text", "text": ""}
                deltas = [{"type": "text_delta", "text": word} for word in _words(block["text"])]
            else:
                start = {**block, "input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": reply["usage"]}
        yield {"type": "message_stop"}


class OpenAI(Provider):
    """The Responses API, which keeps each response for `previous_response_id`, and Chat Completions."""

    model = "gpt-5"

    def __init__(self, script):
        super().__init__(script)
        self._stored = {}

    def respond(self, request):
        return self._complete(request.body) if request.path.endswith("/completions") else self._respond(request.body)

    def _respond(self, body):
        given = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
        items = [*(self._stored[body["previous_response_id"]] if body.get("previous_response_id") else []), *given]
        ids = [item["id"] for item in items if item.get("id")]
        if len(set(ids)) < len(ids):
            raise Refused("Duplicate item found.")
        _pair_up([(item.get("type") == "function_call", item.get("call_id")) for item in items])
        tools = body.get("tools") or []
        self.acted += any(tool["type"] == "mcp" for tool in tools) and body.get("tool_choice") != "none"
        system = [item for item in items if item.get("role") in ("system", "developer")]
        head = [[body.get("instructions") or "", *(item["content"] for item in system)], tools]
        text, use = self.ask(head, [_said(item) for item in items if item not in system])
        words = [{"type": "output_text", "text": text, "annotations": []}]
        output = [{"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": words}] if text else []
        if use:
            call = {"call_id": f"call_{next(_ids)}", "name": use.name, "arguments": json.dumps(use.arguments)}
            output.append({"type": "function_call", "id": f"fc_{next(_ids)}", **call})
        output = [{**item, "status": "completed"} for item in output]
        reply = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 1, "model": self.model}
        reply.update(output=output, status="completed", parallel_tool_calls=True, tool_choice="auto", tools=[])
        reply["usage"] = {
            "input_tokens": 10,
            "output_tokens": 5,
            "total_tokens": 15,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        self._stored[reply["id"]] = [*items, *output]
        return reply, self._events(reply) if body.get("stream") else None

    def _events(self, reply):
        yield {"type": "response.created", "response": {**reply, "output": [], "status": "in_progress"}}
        for index, item in enumerate(reply["output"]):
            at = {"output_index": index, "item_id": item["id"], "content_index": 0}
            if item["type"] == "message":
                text = item["content"][0]["text"]
                yield {"type": "response.output_item.added", **at, "item": {**item, "content": []}}
                yield from ({"type": "response.output_text.delta", **at, "delta": word} for word in _words(text))
                yield {"type": "response.output_text.done", **at, "text": text}
            else:
                yield {"type": "response.output_item.added", **at, "item": {**item, "arguments": ""}}
                for stage, key in (("delta", "delta"), ("done", "arguments")):
                    yield {"type": f"response.function_call_arguments.{stage}", **at, key: item["arguments"]}
            yield {"type": "response.output_item.done", **at, "item": item}
        yield {"type": "response.completed", "response": reply}

    def _complete(self, body):
        messages, calls = body["messages"], []
        for message in messages:
            if unknown := set(message) - {"role", "content", "name", "tool_calls", "tool_call_id", "refusal"}:
                raise Refused(f"Additional properties are not allowed: {unknown}")
            calls += [(True, call["id"]) for call in message.get("tool_calls") or ()]
            calls += [] if message.get("tool_calls") else [(False, message.get("tool_call_id"))]
        _pair_up(calls)
        system = [message for message in messages if message["role"] in ("system", "developer")]
        head = [[message["content"] for message in system], body.get("tools") or []]
        text, use = self.ask(head, [_said(message) for message in messages if message not in system])
        message = {"role": "assistant", "content": text or None}
        if use:
            function = {"name": use.name, "arguments": json.dumps(use.arguments)}
            message["tool_calls"] = [{"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}]
        reply = {"id": f"chatcmpl-{next(_ids)}", "object": "chat.completion", "created": 1, "model": self.model}
        end = {"index": 0, "finish_reason": "tool_calls" if use else "stop"}
        deltas = [*({"role": "assistant", "content": word} for word in _words(text)), {**message, "content": None}]
        choices = [*({"index": 0, "delta": delta} for delta in deltas), {**end, "delta": {}}]
        events = [{**reply, "object": "chat.completion.chunk", "choices": [choice]} for choice in choices]
        return {**reply, "choices": [{**end, "message": message}]}, events if body.get("stream") else None


class Gemini(Provider):
    """`generateContent`. This turn's calls must have their signatures, and a cache excludes a system prompt."""

    model = "gemini-3-pro"

    def respond(self, request):
        body = request.body
        if body.get("cachedContent") and body.get("systemInstruction"):
            raise Refused("CachedContent can not be used with GenerateContent request setting system_instruction.")
        parts = [[content["role"], part] for content in body["contents"] for part in content["parts"]]
        turn = max(at for at, (role, part) in enumerate(parts) if role == "user" and "text" in part)
        if any("functionCall" in part and not part.get("thoughtSignature") for _, part in parts[turn:]):
            raise Refused("Function call is missing a thought_signature.")
        calls = [part.get("functionCall") or part.get("functionResponse") or {} for _, part in parts]
        _pair_up([("functionCall" in part, call.get("name")) for (_, part), call in zip(parts, calls, strict=True)], 0)
        text, use = self.ask([(body.get("systemInstruction") or {}).get("parts", []), body.get("tools")], parts)
        streams = "stream" in request.path
        said = [{"text": word} for word in (_words(text) if streams else filter(None, [text]))]
        said += [{"functionCall": {"name": use.name, "args": use.arguments}, "thoughtSignature": "c2ln"}] if use else []

        def reply(parts, **end):
            return {"candidates": [{"content": {"role": "model", "parts": parts}, **end}], "modelVersion": self.model}

        events = [*(reply([part]) for part in said[:-1]), reply(said[-1:], finishReason="STOP")]
        return reply(said, finishReason="STOP"), events if streams else None

    def _answer(self, request):
        answer = super()._answer(request)
        if isinstance(answer, tuple) and answer[0] == 200:
            return 200, re.sub(r"(?m)^event: .*\n", "", answer[1]), answer[2]
        return answer


def _pair_up(parts, unique=True):
    """Each call is answered before anything else is said. A part is whether it is a call, and its call's id."""
    waiting, used = [], set()
    for is_call, call_id in parts:
        if is_call:
            if unique and call_id in used:
                raise Refused("tool call ids must be unique")
            waiting.append(call_id)
            used.add(call_id)
        elif call_id in waiting:
            waiting.remove(call_id)
        elif call_id or waiting:
            raise Refused("each tool call needs its result immediately after it")
    if waiting:
        raise Refused("a tool call has no result")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _uncached(value):
    if isinstance(value, dict):
        return {key: _uncached(item) for key, item in value.items() if key != "cache_control"}
    return list(map(_uncached, value)) if isinstance(value, list) else value


def _essential(block):
    """A block without the fields that mean nothing when they are unset."""
    block = {key: value for key, value in block.items() if value not in (None, False)}
    return {**block, "content": _blocks(block["content"])} if "content" in block else block


def _said(item):
    calls = [call["function"] for call in item.get("tool_calls") or ()]
    keys = ("content", "name", "arguments", "output")
    return [item.get("role") or item["type"], *_strings([*(item.get(key) for key in keys), calls])]


def _strings(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("type", "id")]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) and value else []


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
