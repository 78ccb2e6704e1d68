"""Read the attributes of an OpenTelemetry span: OpenInference's, the GenAI conventions', and Langfuse's."""

from __future__ import annotations

from typing import Any

from sayso.logs._formats.traces.payloads import loaded
from sayso.logs._formats.traces.spans import Kind, Span
from sayso.logs._records import Record
from sayso.messages._values import first

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content", "completion"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    "prompt": "prompt",
    **dict.fromkeys(("chain", "agent", "span", "workflow", "task", "invoke_agent", "invoke_workflow"), "chain"),
}
_KIND = (
    "langfuse.observation.type",
    "openinference.span.kind",
    "langsmith.span.kind",
    "gen_ai.operation.name",
    "llm.request.type",
    "traceloop.span.kind",
)
_INPUT = (
    "langfuse.observation.input",
    "gen_ai.input.messages",
    "gen_ai.tool.call.arguments",
    "input.value",
    "gen_ai.prompt",
    "traceloop.entity.input",
)
_OUTPUT = (
    "langfuse.observation.output",
    "gen_ai.output.messages",
    "gen_ai.tool.call.result",
    "gen_ai.retrieval.documents",
    "output.value",
    "gen_ai.completion",
    "traceloop.entity.output",
)
_THREAD = ("session.id", "gen_ai.conversation.id", "langfuse.observation.metadata.thread_id")
_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "langfuse.observation.metadata.tool_call_id")
_VARIABLE = "gen_ai.prompt.variable."
# LangChain's own JSON has each result's status and each provider's blocks, which the flat attributes lose.
_LANGCHAIN = ('{"messages": [[{', '{"generations": [[{')


def described(span: Span, attributes: Record, *, is_cut: bool = False) -> Span:
    """The span, with what its attributes say. It `is_cut` if the SDK's limit on their number dropped some."""
    kind = _KINDS.get(str(first(attributes, *_KIND)).lower(), "other")
    # LlamaIndex's instrumentor gives a model's kind to methods that make no call.
    if kind == "other" or (kind == "model" and ("._" in span.name or span.name.endswith("response_to_history"))):
        return span
    if kind == "prompt" or (kind == "chain" and span.name.endswith("PromptTemplate")):
        return span._replace(kind="prompt", variables=first(attributes, *_INPUT))
    name, tools = span.name, attributes.get("gen_ai.tool.definitions")
    given, output = first(attributes, *_INPUT), first(attributes, *_OUTPUT)
    if kind == "model":
        given = given if is_cut else _messages(attributes, given, "llm.input_messages.", "gen_ai.prompt.")
        output = _messages(attributes, output, "llm.output_messages.", "gen_ai.completion.")
        tools = tools or [one["tool"]["json_schema"] for one in _unflattened(attributes, "llm.tools.")]
    elif kind == "retriever":
        output = _unflattened(attributes, "retrieval.documents.") or output
    elif kind == "tool":
        name = str(first(attributes, "tool.name", "gen_ai.tool.name") or name)
        description = first(attributes, "tool.description", "gen_ai.tool.description")
        tools = description and {"name": name, "description": description}
    thread, call_id = (str(loaded(first(attributes, *keys)) or "") for keys in (_THREAD, _CALL_ID))
    system = attributes.get("gen_ai.system_instructions")
    variables = {key.removeprefix(_VARIABLE): value for key, value in attributes.items() if key.startswith(_VARIABLE)}
    return Span(*span[:5], kind, name, given, output, span.error, thread, call_id, tools, system, variables or None)


def _messages(attributes: Record, whole: Any, *prefixes: str) -> Any:
    """The flat messages, unless the whole value is better."""
    if isinstance(whole, str) and whole.startswith(_LANGCHAIN):
        return whole
    for prefix in prefixes:
        if f"{prefix}0.message.role" in attributes or f"{prefix}0.role" in attributes:
            return _unflattened(attributes, prefix)
    return whole


def _unflattened(attributes: Record, prefix: str) -> list[Any]:
    """The list that the keys `PREFIX0.a.b`, `PREFIX1.a.b` and so on stand for."""
    tree: Record = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) :][:1].isdecimal():
            *path, leaf = key[len(prefix) :].split(".")
            node = tree
            for step in path:
                node = node.setdefault(step, {})
            node[leaf] = value
    return list(_with_lists(tree))


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(map(str.isdecimal, node)):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(value) for key, value in node.items()}
