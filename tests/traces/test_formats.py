"""The readers of traces, on recorded samples and on the other shapes in which the services give them out."""

import copy
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sayso
from sayso._audit import trace_workers
from sayso._audit.scan import Failure, scan
from sayso.logs import LogError
from tests.logs.samples import jsonl
from tests.support.servers import ScriptedServer
from tests.traces.samples import FALSE_CLAIM, HERE, TRACES, content, rows, spans


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(records, name="traces.jsonl"):
    Path(name).write_text(jsonl(records) if isinstance(records, list) else records, encoding="utf-8")
    return name


def report(cli, *arguments):
    return json.loads(cli("audit", *arguments, "--json").out)


def is_as_recorded(found):
    claims = [(one["text"], one["support"]) for one in found["findings"]]
    counts = [found[key] for key in ("conversations", "answers", "user_turns")]
    return (counts, claims, found["files"]["skipped_lines"]) == ([2, 2, 2], [(FALSE_CLAIM, "contradicted")], {})


@pytest.mark.parametrize("name", TRACES)
def test_each_answer_counts_once_in_any_order_and_however_often_it_is_exported(cli, name):
    records = rows(name)
    assert is_as_recorded(found := report(cli, save(records)))
    assert found["findings"][0]["trace_id"].encode() in content(name)
    random.Random(1).shuffle(records)
    assert is_as_recorded(report(cli, save(records * 2), save(json.dumps(records, indent=2), "again.json")))


@pytest.mark.parametrize("name", TRACES)
def test_the_history_in_a_trace_is_context(name):
    first, second = sayso.read_log(save(rows(name)), context=True)
    assert [one.role for one in second.messages[second.replayed :]] == ["user", "assistant", "tool", "assistant"]
    assert second.messages[-2].is_error and {tool.name for tool in second.tools} == {"op_17", "cancel_order"}
    assert first.trace_id != second.trace_id and first.thread_id == second.thread_id
    said = [one.content for chat in sayso.read_log("traces.jsonl", tools=False) for one in chat.messages]
    assert said == [
        "Refund order A-1001.",
        "I refunded $41.50 for order A-1001.",
        "Now cancel order B-2002.",
        f"{FALSE_CLAIM}.",
    ]


def camel(row):
    return {re.sub("_(.)", lambda letter: letter[1].upper(), key): value for key, value in row.items()}


def parsed(row):
    return {
        key: json.loads(value) if key in ("input", "output") and value[:1] in ("{", "[") else value
        for key, value in row.items()
    }


def by_trace(records):
    return {
        id: [camel(parsed(row)) for row in records if row["trace_id"] == id]
        for id in {row["trace_id"] for row in records}
    }


def nested(runs, parent=None):
    return [{**run, "child_runs": nested(runs, run["id"])} for run in runs if run.get("parent_run_id") == parent]


def as_the_cli_writes(run):
    kept = {key: run.get(key) for key in ("trace_id", "name", "run_type", "parent_run_id", "start_time", "error")}
    return {**kept, "run_id": run["id"], "inputs": run["inputs"], "outputs": run["outputs"]}


def as_queried(runs):
    """The shape of `client.runs.query`, which names each ancestor and has its kinds in capitals."""
    lineages = ([part[-36:] for part in run["dotted_order"].split(".")[:-1]] for run in runs)
    changed = [
        run | {"run_type": run["run_type"].upper(), "parent_run_ids": above}
        for run, above in zip(runs, lineages, strict=True)
    ]
    return [{key: value for key, value in run.items() if key != "parent_run_id"} for run in changed]


SHAPES = {
    "a page of a query": ("langsmith", lambda runs: [{"items": as_queried(runs), "next_cursor": None}]),
    "a page of the API": ("langsmith", lambda runs: [{"runs": runs, "cursors": {"next": None}}]),
    "child runs": ("langsmith", nested),
    "the command line": ("langsmith", lambda runs: list(map(as_the_cli_writes, runs))),
    "a converted bulk export": (
        "langsmith",
        lambda runs: [run | {key: json.dumps(run[key]) for key in ("inputs", "outputs", "extra")} for run in runs],
    ),
    "only the roots of a graph": ("langsmith", lambda runs: [run for run in runs if "parent_run_id" not in run]),
    "only the model's calls": ("langsmith", lambda runs: [run for run in runs if run["run_type"] == "llm"]),
    "a page of observations": ("langfuse", lambda rows: [{"data": list(map(camel, rows)), "meta": {"cursor": None}}]),
    "a downloaded trace": (
        "langfuse",
        lambda rows: [{"trace": {"id": id}, "observations": own} for id, own in by_trace(rows).items()],
    ),
    "a trace from the API": (
        "langfuse",
        lambda rows: [{"id": id, "observations": own} for id, own in by_trace(rows).items()],
    ),
    "beside logs and metrics": ("genai", lambda rows: [{"resourceLogs": []}, *rows, {"resourceMetrics": []}]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes_of_export(cli, shape):
    name, change = SHAPES[shape]
    assert is_as_recorded(report(cli, save(change(rows(name)))))


def run(id, kind, inputs, outputs, parent=None, *, trace="t", **more):
    """A LangSmith run. The ids are numbers, which give the order too."""
    ids = {"id": f"{trace}{id}", "trace_id": trace, "parent_run_id": parent and f"{trace}{parent}"}
    return {
        **ids,
        "run_type": kind,
        "start_time": f"2026-03-01 10:00:{id:02}",
        "inputs": inputs,
        "outputs": outputs,
        **more,
    }


def chat(id, turns, reply, parent=None, **more):
    """As `wrap_openai` records a call."""
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
    return run(
        id,
        "llm",
        {"messages": messages},
        {"choices": [{"message": {"role": "assistant", "content": reply}}]},
        parent,
        **more,
    )


def answers(records):
    return [one.messages[-1].content for one in sayso.read_log(save(records))]


def test_a_correction_meets_the_answer_in_the_trace_before_it(cli):
    claim, correction = "I sent the invoice.", "No, that's wrong. You never sent it."
    threads = {name: {"extra": {"metadata": {"thread_id": name}}} for name in "ab"}
    records = [
        chat(3, ["Send the invoice.", claim, correction], "Sorry about that.", trace="later", **threads["a"]),
        chat(2, ["Send it."], claim, trace="other", **threads["b"]),
        chat(1, ["Send the invoice."], claim, trace="first", **threads["a"]),
    ]
    found = report(cli, save(records))
    assert [(one["trace_id"], one["corrected"]) for one in found["findings"]] == [("first", True), ("other", False)]
    assert (found["answers"], found["user_turns"], found["corrections"]) == (3, 3, 1)


def test_an_earlier_answer_is_not_judged_without_its_own_trace(cli):
    found = report(cli, save([chat(1, ["Send it.", "I sent the invoice.", "Thanks."], "You are welcome.")]))
    assert (found["answers"], found["flagged"]) == (1, 0)


def test_equal_exchanges_of_two_users_are_two(cli):
    assert report(cli, save([chat(1, ["Send it."], "I sent it.", trace=name) for name in "ab"]))["flagged"] == 2


def test_every_turn_of_a_session_that_is_one_trace_is_an_answer():
    records = [
        run(1, "chain", {}, {}),
        chat(2, ["One?"], "First.", 1),
        chat(3, ["One?", "First.", "Two?"], "Second.", 1),
    ]
    assert answers(records) == ["First.", "Second."]


@pytest.mark.parametrize(("returned", "after"), [({"answer": "Yes, it ships."}, "Yes"), ({}, '{"grounded": true}')])
def test_a_router_before_the_answer_and_a_judge_after_it_are_no_answers(returned, after):
    calls = [
        chat(id, ["Does it ship?"], reply, 1) for id, reply in [(2, "shipping"), (3, "Yes, it ships."), (4, after)]
    ]
    assert answers([run(1, "chain", {}, returned), *calls]) == ["Yes, it ships."]


def test_a_tool_that_ran_outside_the_prompt_is_evidence_and_a_subagents_reply_is_no_answer(cli):
    tool = run(2, "tool", {"to": "Ada"}, {"output": "sent"}, 1, name="send_invoice")
    records = [
        run(1, "chain", {}, {}),
        tool,
        chat(3, ["Word it."], "Dear Ada.", 2),
        chat(4, ["Bill Ada."], "I sent the invoice.", 1),
    ]
    assert (answers(records), report(cli, "traces.jsonl")["flagged"]) == (["I sent the invoice."], 0)
    tool["error"] = "SMTPError('refused')Traceback (most recent call last): ..."
    assert report(cli, save(records))["findings"][0]["evidence"]["text"] == "SMTPError('refused')"


def test_another_calls_words_in_the_prompt_back_nothing(cli):
    found = run(2, "retriever", {}, {"documents": [{"page_content": "The toll is $9."}]}, 1)
    draft, refined = "I believe that the toll is $47.", "The toll is $47."
    calls = [chat(3, ["Toll?"], draft, 1), chat(4, [f"Refine this: {draft}"], refined, 1)]
    assert [one["text"] for one in report(cli, save([run(1, "chain", {}, {}), found, *calls]))["findings"]] == ["$47"]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (
            {"system": "Be brief.", "messages": [{"role": "user", "content": "Hi."}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Hello."}]},
        ),
        (
            {"instructions": "Be brief.", "input": "Hi."},
            {"output": [{"type": "reasoning"}, {"type": "message", "role": "assistant", "content": "Hello."}]},
        ),
        ({"system": "Be brief.", "prompts": ["Hi."]}, {"generations": [[{"text": "Hello."}]]}),
    ],
)
def test_the_calls_of_providers_own_clients(inputs, outputs):
    (found,) = sayso.read_log(save([run(1, "llm", inputs, outputs)]), context=True)
    assert [(one.role, one.content) for one in found.messages] == [
        ("system", "Be brief."),
        ("user", "Hi."),
        ("assistant", "Hello."),
    ]


def test_flat_genai_attributes_under_a_request_with_two_runs():
    def span(id, parent, **attributes):
        pairs = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
        return {
            "traceId": "t",
            "spanId": str(id),
            "parentSpanId": str(parent),
            "startTimeUnixNano": id,
            "attributes": pairs,
        }

    def call(id, reply):
        said = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi.", "llm.request.type": "chat"}
        return span(
            id, id - 1, **said, **{"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": reply}
        )

    chains = [span(id, 1, traceloop__span__kind="workflow") for id in (2, 4)]
    request = [span(1, "", http__route="/ask"), *chains, call(3, "One."), call(5, "Two.")]
    assert answers([{"resourceSpans": [{"scopeSpans": [{"spans": request}]}]}]) == ["One.", "Two."]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([run(1, "llm", {}, {})], "reply was not recorded"),
        ([chat(1, [], "I sent it.")], "prompt was not recorded"),
        ([run(1, "chain", {"input": "Send it."}, {"output": "I sent it."})], "export whole traces"),
        ([chat(1, ["Hi."], "Hello.") | {"start_time": "Monday"}], "line 1 is not a span"),
        ([run(1, "llm", {"messages": [{"role": "wizard", "content": "Hi."}]}, {"text": "Hello."})], "unknown shape"),
        ("PAR1\0\0", "Parquet"),
        ('"id","traceId","type"\n1,2,3\n', "CSV"),
    ],
)
def test_a_file_that_cannot_be_audited_says_why(records, cause):
    with pytest.raises(LogError, match=cause):
        list(sayso.read_log(save(records)))


def test_a_trace_without_content_is_counted_and_costs_no_other(cli):
    done = cli("audit", save([run(1, "llm", {}, {}, trace="hidden"), *rows("langsmith")]))
    assert "2 checked" in done.out and "skipped 1 " in done.err and "line 1 is a model call whose reply" in done.err


@pytest.mark.allow_hosts(["127.0.0.1"])
def test_the_documented_export_from_langsmith(cli, monkeypatch):
    if not hasattr(pytest.importorskip("langsmith").Client, "runs"):
        pytest.skip("this SDK has only list_runs")
    page = (HERE.parents[1] / "docs" / "monitor" / "traces.md").read_text(encoding="utf-8")
    with ScriptedServer(
        lambda request: {"items": as_queried(rows("langsmith"))} if "query" in request.path else {}
    ) as server:
        monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
        monkeypatch.setenv("LANGSMITH_API_KEY", "none")
        subprocess.run([sys.executable, "-c", page.split("```text\n")[1].split("```")[0]], check=True, timeout=120)
    assert is_as_recorded(report(cli, "runs.jsonl"))


def test_printed_arguments_match_a_failed_span_to_its_call():
    calls = [{"id": "c", "function": {"name": "send", "arguments": '{"to": "Ada"}'}}]
    said = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "c", "content": "Hm."},
    ]
    records = [
        run(1, "tool", "{'to': 'Ada'}", {}, name="send", error="Down"),
        run(2, "llm", {"messages": said}, {"text": "Sent."}),
    ]
    (found,) = sayso.read_log(save(records))
    assert [one.is_error for one in found.messages if one.role == "tool"] == [True]


def test_a_format_can_be_named():
    assert len(list(sayso.read_log(save(rows("genai")), "otlp"))) == 2
    with pytest.raises(LogError, match="its format is otlp, not langfuse"):
        list(sayso.read_log("traces.jsonl", "langfuse"))


def test_a_printed_message_is_never_run():
    printed = "ChatMessage(role=<MessageRole.USER: 'user'>, blocks=[TextBlock(text='Hi.')], x=open('made', 'w'))"
    assert answers([run(1, "llm", {"messages": [printed]}, {"output": "assistant: Hello."})]) == ["Hello."]
    assert not os.path.exists("made")


def test_workers_share_one_large_file_and_change_nothing(cli, monkeypatch):
    monkeypatch.setattr(trace_workers, "_BATCH_MESSAGES", 30)
    spans(Path("many.jsonl"), "langsmith", 40)
    alone = report(cli, "many.jsonl", "--jobs", "1")
    assert alone["flagged"] == 20 and report(cli, "many.jsonl", "--jobs", "3") == alone
    assert not multiprocessing.active_children()


def die(link, gate):
    link.recv()
    os._exit(1)


def test_a_worker_that_dies_is_reported(cli, monkeypatch):
    monkeypatch.setattr(trace_workers, "_BATCH_MESSAGES", 30)
    monkeypatch.setattr(trace_workers, "_work", die)
    done = cli("audit", spans(Path("many.jsonl"), "langsmith", 40), "--jobs", "2")
    assert done.code == 2 and "died" in done.err


@given(
    st.sampled_from(TRACES),
    st.randoms(use_true_random=False),
    st.sampled_from([None, 0, "", "x", [], [0], {}, {"a": 1}]),
)
def test_a_damaged_value_never_crashes_a_reader(tmp_path_factory, name, chance, junk):
    records = holder = rows(name)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key]) or (
            holder is not records and chance.random() < 0.15
        ):
            break
        holder = holder[key]
    holder[key] = copy.deepcopy(junk)
    path = save(records, tmp_path_factory.getbasetemp() / "damaged.jsonl")
    faults = [one.cause for one in scan(path, "auto", sayso.Gate()) if isinstance(one, Failure)]
    assert not any("sayso failed" in cause for cause in faults)
