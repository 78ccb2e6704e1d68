"""Run real apps under the real tracers. An audit of the trace must say what the live wrapper said."""

import json

import pytest

import sayso
from sayso._audit.replay import audit
from tests.hosts.machine import rows
from tests.traces.apps import APPS, cancel_order, op_17
from tests.traces.record import record, suits

NEEDS = {
    "openinference": ["openinference.instrumentation.langchain", "openinference.instrumentation.llama_index"],
    "genai": ["opentelemetry.instrumentation.genai.langchain", "opentelemetry.instrumentation.genai.llama_index"],
    "langsmith": ["langsmith"],
    "langfuse": ["langfuse", "openinference.instrumentation.llama_index"],
    "checkpoints": ["langgraph.checkpoint.sqlite"],
}
FOR_THE_APPS = ["deepagents", "langchain_anthropic", "langchain_openai", "llama_index.llms.openai"]
RUNS = [(tracer, app) for tracer in NEEDS for app in APPS if suits(tracer, app)]
# The trace does not hold what the wrapper saw. Each has a test of its own.
LOSSY = [("openinference", "llamaindex-long"), ("langfuse", "llamaindex-long"), ("checkpoints", "langchain-blocked")]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return tmp_path_factory.mktemp("recordings")


@pytest.fixture
def recorded(recordings):
    """The live verdicts and the files of one app. All the apps of a tracer are recorded at once."""

    def get(tracer, app):
        for module in (*NEEDS[tracer], *FOR_THE_APPS):
            pytest.importorskip(module)
        if not (folder := recordings / tracer).exists():
            record(tracer, folder)
        verdicts = json.loads((folder / f"{app}.verdicts").read_text(encoding="utf-8"))
        return verdicts, sorted(folder.glob(f"{app}.*.*"))

    return get


def gist(findings):
    return [(one["rule_id"], one["severity"], one["support"], one["text"], one["why"]) for one in findings]


def audited(path):
    # A checkpoint does not hold the tools' descriptions, so a user gives them.
    gate = sayso.Gate(tools=[op_17, cancel_order] if path.suffix == ".sqlite" else None)
    with audit([path], gate=gate) as (summary, merged):
        return summary, [(supported, gist(one["findings"] if one else ())) for _, supported, one in merged.answers()]


@pytest.mark.parametrize(("tracer", "app"), [run for run in RUNS if run not in LOSSY])
def test_an_audit_agrees_with_the_live_verdicts(recorded, tracer, app):
    verdicts, files = recorded(tracer, app)
    live = [(len(one["claims"]) - len(one["findings"]), gist(one["findings"])) for one in verdicts]
    assert files and any(findings for _, findings in live)
    for file in files:
        summary, answers = audited(file)
        assert (answers, summary.user_turns) == (live, len(live)), file.name
        # Anthropic's SDK adds a trace without content for each call, which OpenInference does not adopt.
        assert not summary.files.skipped_lines or (tracer, app) == ("openinference", "langchain-claude")


@pytest.mark.parametrize("tracer", ["openinference", "langfuse"])
def test_a_reply_that_the_attribute_limit_dropped_is_reported(recorded, tracer):
    for file in recorded(tracer, "llamaindex-long")[1]:
        summary, answers = audited(file)
        assert not answers and "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in summary.files.unreadable[0]["cause"]


def test_checkpoints_hold_the_notice_that_replaced_a_blocked_draft(recorded):
    verdicts, (file,) = recorded("checkpoints", "langchain-blocked")
    summary, _ = audited(file)
    assert (verdicts[-1]["action"], summary.answers, summary.flagged) == ("block", 2, 0)


@pytest.mark.parametrize(("tracer", "app"), [run for run in RUNS if run[0] in ("openinference", "genai", "langfuse")])
def test_a_verdict_is_a_span_inside_the_hosts_trace(recorded, tracer, app):
    verdicts, files = recorded(tracer, app)
    (file,) = [
        file for file in files if file.name.endswith(".wrapped.otlp" if tracer == "langfuse" else "wrapped.jsonl")
    ]
    scopes = [scope for line in rows(file) for resource in line["resourceSpans"] for scope in resource["scopeSpans"]]
    spans = [span for scope in scopes for span in scope["spans"]]
    hosts = {(span["traceId"], span["spanId"]) for span in spans if not span["name"].startswith("sayso.")}
    ours = [span for span in spans if span["name"].startswith("sayso.")]
    assert {(span["traceId"], span.get("parentSpanId")) for span in ours} <= hosts
    ours = [span for span in ours if span["name"] == "sayso.verdict"]
    for span, verdict in zip(ours, verdicts, strict=True):
        said = {pair["key"]: pair["value"].get("stringValue") for pair in span["attributes"]}
        assert (span["traceId"], said["openinference.span.kind"]) == (verdict["trace_id"], "GUARDRAIL")
        assert (said["sayso.status"], said["sayso.run_id"]) == (verdict["status"], verdict["run_id"])
        assert said.get("sayso.thread_id") == verdict.get("thread_id")
        assert not any(claim["text"] in json.dumps(said) for claim in verdict["claims"] if " " in claim["text"])


@pytest.mark.parametrize("app", [app for tracer, app in RUNS if tracer == "langsmith"])
def test_a_verdict_is_tagged_on_the_langsmith_run(recorded, app):
    verdicts, files = recorded("langsmith", app)
    runs = {run["id"]: run for run in rows(files[-1])}
    assert sum(bool(run["tags"]) for run in runs.values() if "parent_run_id" not in run) == len(verdicts)
    for verdict in verdicts:
        run = runs[verdict["run_id"] if app != "langchain-observed" else runs[verdict["run_id"]]["trace_id"]]
        assert "parent_run_id" not in run
        tags = {
            f"sayso:{name}" for name in [verdict["status"].lower(), *(one["rule_id"] for one in verdict["findings"])]
        }
        assert set(run["tags"]) == tags
        assert run["extra"]["metadata"]["sayso_action"] == verdict["action"]
        assert run["extra"]["metadata"].get("thread_id") == verdict.get("thread_id")
