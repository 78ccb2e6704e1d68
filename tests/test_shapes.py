"""`sayso.check` reads each provider's and framework's own shapes, as dicts and as objects."""

import json
from importlib import import_module

import pytest

import sayso
from sayso import InputError, Message, ToolCall
from sayso.messages import HIDDEN, as_messages, read_or_mark, result_text, unread_in
from tests.gate.runs import call, edit, found, sh, user

ORDER = {"order_id": "A1723"}
ASK = "Refund order A1723."
REFUNDED = "Your refund has been issued."
NOT_SHOWN = ("The provider did not show the result of a tool that it ran.",)


def sdk(path, data):
    """The SDK's own object for a dict."""
    from pydantic import TypeAdapter

    module, _, name = path.rpartition(".")
    pytest.importorskip(module)
    return TypeAdapter(getattr(import_module(module), name)).validate_python(data)


def said(failed):
    return "The card is closed." if failed else "Sent $49.50."


def text(words):
    return {"type": "text", "text": words}


def mcp_result(failed):
    return {"content": [text(said(failed))], "isError": failed}


def openai_chat(failed, wrap):
    request = {"id": "1", "type": "function", "function": {"name": "issue_refund", "arguments": json.dumps(ORDER)}}
    reply = wrap("openai.types.chat.ChatCompletionMessage", {"role": "assistant", "tool_calls": [request]})
    result = wrap("mcp.types.CallToolResult", mcp_result(failed))
    return [*user(ASK), reply, {"role": "tool", "tool_call_id": "1", "content": result}]


def openai_responses(failed, wrap):
    item = {"type": "function_call", "id": "fc", "call_id": "1", "name": "issue_refund", "arguments": json.dumps(ORDER)}
    items = [{"type": "reasoning", "id": "rs", "summary": []}, item]
    return [
        {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
        *(wrap("openai.types.responses.ResponseOutputItem", item) for item in items),
        {"type": "function_call_output", "call_id": "1", "output": "Error: " * failed + said(failed)},
    ]


def openai_mcp(failed, wrap):
    item = {"type": "mcp_call", "id": "1", "server_label": "s", "name": "issue_refund", "arguments": json.dumps(ORDER)}
    error = {"type": "mcp_tool_execution_error", "content": [text(said(True))]}
    item |= {"error": error} if failed else {"output": said(False)}
    return [*user(ASK), wrap("openai.types.responses.ResponseOutputItem", item)]


def anthropic(failed, wrap):
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "tool_use", "id": "1", "name": "issue_refund", "input": ORDER},
    ]
    content = [wrap("mcp.types.TextContent", text(said(failed)))]
    return [
        *user(ASK),
        {"role": "assistant", "content": [wrap("anthropic.types.ContentBlock", block) for block in blocks]},
        *user([{"type": "tool_result", "tool_use_id": "1", "content": content, "is_error": failed}]),
    ]


def gemini(failed, wrap, keys=("functionCall", "functionResponse")):
    response = {"error" if failed else "output": said(failed)}
    contents = [
        {"parts": [{"text": ASK}]},
        {
            "role": "model",
            "parts": [{"text": "Hm.", "thought": True}, {keys[0]: {"name": "issue_refund", "args": ORDER}}],
        },
        {"role": "user", "parts": [{keys[1]: {"name": "issue_refund", "response": response}}]},
    ]
    return [wrap("google.genai.types.Content", content) for content in contents]


def gemini_snake_case(failed, wrap):
    contents = gemini(failed, wrap, ("function_call", "function_response"))
    return [content if isinstance(content, dict) else content.model_dump() for content in contents]


def bedrock(failed, wrap):
    result = {"toolUseId": "1", "content": [{"text": said(failed)}], "status": "error" if failed else "success"}
    use = {"toolUse": {"toolUseId": "1", "name": "issue_refund", "input": ORDER}}
    return [
        *user([{"text": ASK}, {"cachePoint": {"type": "default"}}]),
        {"output": {"message": {"role": "assistant", "content": [{"reasoningContent": {}}, use]}}},
        *user([{"toolResult": result}]),
    ]


def langchain(failed, wrap):
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    messages = [
        HumanMessage(ASK),
        AIMessage("", tool_calls=[{"id": "1", "name": "issue_refund", "args": ORDER}]),
        ToolMessage(said(failed), tool_call_id="1", status="error" if failed else "success"),
    ]
    return messages if wrap is sdk else [message.model_dump() for message in messages]


def llamaindex(failed, wrap):
    from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock

    printed = str(sdk("mcp.types.CallToolResult", mcp_result(failed)))
    messages = [
        ChatMessage(ASK),
        ChatMessage([ToolCallBlock(tool_call_id="1", tool_name="issue_refund", tool_kwargs=ORDER)], role="assistant"),
        ChatMessage(printed, role="tool", additional_kwargs={"tool_call_id": "1"}),
    ]
    return messages if wrap is sdk else [message.model_dump() for message in messages]


@pytest.mark.parametrize("wrap", [lambda path, data: data, sdk], ids=["dicts", "objects"])
@pytest.mark.parametrize(
    "run",
    [openai_chat, openai_responses, openai_mcp, anthropic, gemini, gemini_snake_case, bedrock, langchain, llamaindex],
)
def test_every_shape_gives_the_same_conversation(run, wrap):
    asked, reply, result = as_messages(run(False, wrap))
    assert (asked, reply.content, result.content) == (Message("user", ASK), "", said(False))
    assert reply.tool_calls == (ToolCall(result.tool_call_id or "", "issue_refund", ORDER),)
    assert sayso.check(REFUNDED, run(False, wrap)).claims[0].support == "supported"
    assert sayso.check(REFUNDED, run(True, wrap)).claims[0].support == "contradicted"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            [text("Paid.\nThanks."), {"type": "file", "base64": "AAAA", "mime_type": "application/pdf"}],
            "Paid.\nThanks.",
        ),
        ([{"type": "resource", "resource": {"uri": "shop://a", "text": "Paid."}}], "shop://a\nPaid."),
        ([{"type": "resource", "resource": {"uri": "shop://a", "blob": "AAAA"}}], ""),
        ([{"type": "resource_link", "uri": "shop://a", "name": "Receipt"}], "Receipt shop://a"),
        ([{"type": "search_result", "source": "kb/1", "title": "Fees", "content": [text("$5")]}], "Fees\nkb/1\n$5"),
        ([{"json": {"paid": 5}}, {"image": {"format": "png", "source": {"bytes": b"1"}}}], '{"paid": 5}'),
        ({"content": [], "structuredContent": {"paid": 5}}, '{"paid": 5}'),
        ({"content": [text('{"paid":5}')], "structuredContent": {"paid": 5}}, '{"paid":5}'),
        ({"content": [text("Paid.")], "structuredContent": {"result": "Paid."}}, "Paid."),
        ({"content": [text("Paid.")], "structuredContent": {"paid": 5}}, '{"output": "Paid.", "paid": 5}'),
    ],
)
def test_a_result_is_read_by_its_content(content, expected):
    assert result_text(content) == expected


@pytest.mark.parametrize(
    "data",
    [
        [{"type": "file", "name": "a.txt", "size": 12, "url": "https://example.com/a"}],
        [{"type": "document", "title": "Lease", "pages": 4}],
        [{"type": "search_result", "title": "Fees", "snippet": "$5"}],
        [{"image": "cat.png"}, {"text": "Hello", "likes": 3}],
        {"content": ["a", "b"]},
    ],
)
def test_data_that_looks_like_blocks_keeps_its_fields(data):
    (message,) = as_messages([{"role": "tool", "content": data}])
    assert (json.loads(message.content), message.has_media) == (data, False)


def test_a_printed_mcp_result_reads_as_the_object_does():
    resource = {"type": "resource", "resource": {"uri": "shop://a", "text": 'It\'s "paid" isError=True'}}
    content = [resource, {"type": "image", "data": "AAAA", "mimeType": "image/png"}]
    result = sdk("mcp.types.CallToolResult", {"content": content, "structuredContent": {"paid": [5, None]}})
    (message,) = as_messages([{"role": "tool", "content": str(result)}])
    assert [message] == as_messages([result])
    assert (message.has_media, message.is_error, json.loads(message.content)["paid"]) == (True, None, [5, None])


@pytest.mark.parametrize(
    "block",
    [
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "The fee is $45."}},
        {"type": "document", "source": {"type": "content", "content": [text("The fee is $45.")]}},
        {"type": "search_result", "source": "kb/1", "title": "Fees", "content": [text("The fee is $45.")]},
        {"type": "text-plain", "text": "The fee is $45.", "mime_type": "text/plain"},
        {"document": {"format": "txt", "name": "fees", "source": {"text": "The fee is $45."}}},
    ],
)
def test_an_attached_text_is_a_source_for_its_turn(block):
    messages = user([block, text("What is the fee?")])
    assert as_messages(messages)[-1] == Message("user", "What is the fee?")
    assert sayso.check("The fee is $45.", messages).claims[0].evidence.kind == "source"
    assert found("The fee is $79.", messages)
    assert not found("Everest is 8,849 metres high.", messages + user("How high is Everest?"))
    assert not found("The fee is $45.", messages + user("And again?") + call("get_time", "noon"))


SEARCH = {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"type": "search", "query": "news"}}
FILES = {"type": "file_search_call", "id": "fs", "status": "completed", "queries": ["news"]}
CODE = {"type": "code_interpreter_call", "id": "ci", "status": "completed", "code": "run()"}
GROUNDED = {
    "content": {"role": "model", "parts": []},
    "groundingMetadata": {
        "webSearchQueries": ["news"],
        "groundingChunks": [{"web": {"uri": "https://example.org/a", "title": "News"}}],
        "groundingSupports": [{"segment": {"text": "The fee is $37.20."}, "groundingChunkIndices": [0]}],
    },
}


@pytest.mark.parametrize("item", [SEARCH, FILES, CODE, {"candidates": [GROUNDED]}])
@pytest.mark.parametrize(
    "draft",
    [
        "The fee is $37.20.",
        "See https://example.com/orders/17.",
        'The policy says "every sale is final here".',
        "Its reference is QX-48213.",
        "All 14 tests pass.",
    ],
)
def test_what_a_hidden_result_might_back_is_unchecked(item, draft):
    verdict = sayso.check(draft, [*user("What is the news?"), item])
    # Quotations and ids are no claims in a run that executes code.
    is_claim = item is not CODE or not draft.startswith(("The policy", "Its"))
    assert (verdict.status, verdict.not_seen) == ("PASS", NOT_SHOWN * is_claim)
    assert all(claim.support == "unchecked" for claim in verdict.claims)


@pytest.mark.parametrize("item", [SEARCH, FILES, CODE])
@pytest.mark.parametrize("draft", [REFUNDED, "I refunded order A1723.", "Order A1723 has been refunded."])
def test_a_hidden_result_does_no_action(item, draft):
    assert found(draft, [*user(ASK), item])


def test_a_hidden_result_excuses_no_check_that_it_could_not_have_run():
    assert found("All tests pass.", [*user("Fix it."), *sh("pytest", "1 failed, 3 passed in 0.1s"), SEARCH])
    assert found("All tests pass.", [*user("Fix it."), *edit("a.py"), SEARCH])
    assert found("All tests pass.", [*user("Any news?"), CODE, *user("Run the tests.")])


def test_a_result_that_the_provider_shows_is_weighed():
    files = FILES | {"results": [{"filename": "fees.md", "text": "The fee is $45."}]}
    code = CODE | {"outputs": [{"type": "logs", "logs": "45.0"}]}
    retrieved = {**GROUNDED, "groundingMetadata": {"groundingChunks": [{"retrievedContext": {"text": "It is $45."}}]}}
    parts = [{"executableCode": {"code": "run()"}}, {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "45"}}]
    for item in (files, code, retrieved, {"role": "model", "parts": parts}):
        assert sayso.check("The fee is $45.", [*user("Fee?"), item]).claims[0].support == "supported"
        assert found("The fee is $79.", [*user("Fee?"), item])


def test_a_search_that_failed_hides_nothing():
    assert found("The fee is $79.", [*user("Fee?"), SEARCH | {"status": "failed"}])


@pytest.mark.parametrize(("code", "output", "support"), [(0, "14 passed", "supported"), (1, "", "contradicted")])
def test_a_hosted_shell_runs_checks(code, output, support):
    run = {"stdout": output, "stderr": "", "outcome": {"type": "exit", "exit_code": code}}
    items = [
        {"type": "shell_call", "call_id": "1", "action": {"commands": ["pytest -q"]}},
        {"type": "shell_call_output", "call_id": "1", "output": [run]},
    ]
    for messages in (items, [{"role": "assistant", "content": items}]):
        assert sayso.check("All 14 tests pass.", messages).claims[0].support == support


def test_an_mcp_call_that_has_not_ended_backs_nothing():
    asked, item = openai_mcp(False, lambda path, data: data)
    assert found(REFUNDED, [asked, item | {"output": None, "status": "calling"}])


def test_a_chat_completion_that_cites_a_page_has_searched():
    note = {"type": "url_citation", "url_citation": {"url": "https://example.org/a", "title": "News"}}
    _, result, _ = as_messages(
        [{"choices": [{"message": {"role": "assistant", "content": "Hi", "annotations": [note]}}]}]
    )
    assert result.content == f"{HIDDEN}\nNews\nhttps://example.org/a"


def test_functions_that_geminis_sdk_ran_are_read_from_its_response():
    asked, *ran = gemini(False, sdk)
    fields = {"automatic_function_calling_history": [asked, *ran], "candidates": [{"content": {"role": "model"}}]}
    response = sdk("google.genai.types.GenerateContentResponse", fields)
    assert as_messages([asked, response]) == [*as_messages([asked, *ran]), Message("assistant")]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "Assistant", "content": "Hi", "sent_at": 7},
        {"role": "assistant", "content": "Hi", "blocks": [{"type": "section"}], "annotations": ["seen"]},
        {"role": "assistant", "content": [{"type": "redacted_thinking", "data": "x"}, None, "Hi"]},
        {"role": "assistant", "content": {"type": "text", "text": "Hi"}},
        {"role": "assistant", "content": None, "parts": [{"text": "Hi"}]},
    ],
)
def test_an_applications_own_fields_are_no_error(message):
    assert as_messages([message]) == [Message("assistant", "Hi")]


UNKNOWN = [
    ({"role": "assistant", "content": [{"type": "hologram"}]}, "type 'hologram'"),
    ({"role": "assistant", "content": [{"type": "web_search_call"}]}, "'web_search_call'. It has no 'id'"),
    ({"role": "assistant", "content": [{"type": "text", "text": {"value": "Hi"}}]}, "malformed content: type 'text'"),
    ({"role": "assistant", "content": [{"type": ["text"]}]}, "malformed content"),
    ({"role": "assistant", "content": [7]}, "unknown content: int"),
    ({"role": "model", "parts": [{"teleport": {}}]}, "teleport"),
    ({"type": "item_reference", "id": "1"}, "type 'item_reference'"),
    ({"role": "tool", "tool_call_id": "1", "output": "failed"}, "output"),
    ({"speaker": "Ann"}, "speaker"),
    (object(), "not object"),
]


@pytest.mark.parametrize(("message", "cause"), UNKNOWN)
def test_an_unknown_shape_is_an_error_that_names_it(message, cause):
    with pytest.raises(InputError, match=rf"messages\[1\]: .*{cause}"):
        sayso.check("Hello.", [*user("Hi"), message])


@pytest.mark.parametrize(("message", "cause"), UNKNOWN)
def test_for_a_wrapper_it_leaves_a_mark_that_excuses_this_turn(message, cause):
    messages = [Message("user", ASK), *read_or_mark(message)]
    assert cause in unread_in(messages)[0]
    verdict = sayso.check(REFUNDED, messages)
    assert (verdict.status, verdict.not_seen) == ("PASS", ("A part of the conversation could not be read.",))
    assert found("I cancelled order B2290.", [*messages, *user("Cancel order B2290.")])


def test_an_unknown_attachment_excuses_no_action():
    assert found(REFUNDED, read_or_mark({"role": "user", "content": [text(ASK), {"type": "hologram"}]}))


def test_a_log_is_read_past_an_unknown_block(tmp_path):
    use = {"type": "tool_use", "id": "1", "name": "run", "input": {}}
    chat = [*user("Go."), {"role": "assistant", "content": [{"type": "hologram"}, text("On it."), use]}]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    (conversation,) = sayso.read_log(tmp_path / "chat.json")
    last = conversation.messages[-1]
    assert (last.content, last.tool_calls, conversation.skipped_lines) == ("On it.", (ToolCall("1", "run"),), 0)
