"""The real SDKs and instrumentors, with local exporters. Each gives the config for a run, and then writes a file."""

import base64
import json
import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache

from tests.support.servers import ScriptedServer


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows), encoding="utf-8")


@cache
def _provider():
    """The process's tracer provider, which can be set only once."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

    trace.set_tracer_provider(provider := TracerProvider())
    return provider


def _exporter():
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    return InMemorySpanExporter()


def otlp_json(spans):
    """An export request in OTLP's JSON, which is protobuf's but for ids in hex and enums as numbers."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    request = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for scope in (scope for resource in request["resourceSpans"] for scope in resource["scopeSpans"]):
        for span in scope["spans"]:
            ids = span.keys() & {"traceId", "spanId", "parentSpanId"}
            span.update({key: base64.b64decode(span[key]).hex() for key in ids})
    return request


@contextmanager
def _instrumented(instrumentor):
    instrumentor.instrument(tracer_provider=_provider(), skip_dep_check=True)
    try:
        yield
    finally:
        instrumentor.uninstrument()


@contextmanager
def _to_otlp(instrumentor, path):
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    _provider().add_span_processor(SimpleSpanProcessor(exporter := _exporter()))
    with _instrumented(instrumentor):
        yield {}
    spans = exporter.get_finished_spans()
    write_lines(path, (otlp_json(spans[at : at + 8]) for at in range(0, len(spans), 8)))


def _openinference(framework):
    if framework == "langchain":
        from openinference.instrumentation.langchain import LangChainInstrumentor as Instrumentor
    else:
        from openinference.instrumentation.llama_index import LlamaIndexInstrumentor as Instrumentor
    return Instrumentor()


def openinference(framework, path):
    return _to_otlp(_openinference(framework), path)


def genai(framework, path):
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    if framework == "langchain":
        from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor as Instrumentor
    else:
        from opentelemetry.instrumentation.genai.llama_index import LlamaIndexInstrumentor as Instrumentor
    return _to_otlp(Instrumentor(), path)


@contextmanager
def langsmith(framework, path):
    """What the SDK sends, merged as the service does, and dumped as `list_runs` gives it: the latest run first."""
    from langchain_core.tracers.langchain import LangChainTracer, wait_for_all_tracers
    from langsmith import Client
    from langsmith.schemas import Run

    with ScriptedServer(lambda request: {}) as server:
        client = Client(
            server.url, api_key="none", info={"batch_ingest_config": _JSON_BATCHES}, omit_traced_runtime_info=True
        )
        yield {"callbacks": [LangChainTracer(client=client, project_name="shop")]}
        wait_for_all_tracers()
        client.flush()
    runs = {}
    for kind in ("post", "patch"):
        for run in (run for request in server.requests for run in (request.body or {}).get(kind, ())):
            runs.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value is not None})
    ordered = sorted(runs.values(), key=lambda run: run["start_time"], reverse=True)
    write_lines(path, (json.loads(Run(**run).model_dump_json(exclude_none=True)) for run in ordered))


_JSON_BATCHES = {
    "use_multipart_endpoint": False,
    "scale_up_qsize_trigger": 1000,
    "scale_up_nthreads_limit": 1,
    "scale_down_nempty_trigger": 4,
    "size_limit": 100,
    "size_limit_bytes": 20_000_000,
}


@cache
def _langfuse_client():
    from langfuse import Langfuse

    server, exporter = ScriptedServer(lambda request: {}).__enter__(), _exporter()
    keys = {"public_key": "pk-lf-none", "secret_key": "sk-lf-none"}
    return Langfuse(**keys, base_url=server.url, tracer_provider=_provider(), span_exporter=exporter), exporter


@contextmanager
def langfuse(framework, path):
    """The spans that the SDK exports, as they are in `path.otlp`, and as the service's rows in `path`."""
    from langfuse.langchain import CallbackHandler

    client, exporter = _langfuse_client()
    client.flush()
    exporter.clear()
    if framework == "langchain":
        yield {"callbacks": [CallbackHandler()]}
    else:
        with _instrumented(_openinference(framework)):
            yield {}
    client.flush()
    write_lines(path.with_suffix(".otlp"), [otlp_json(exporter.get_finished_spans())])
    write_lines(path, map(_observation, exporter.get_finished_spans()))


def _observation(span):
    """A row of the blob storage export. The service makes these, so this follows its field reference."""
    given = dict(span.attributes)
    kind = given.pop("langfuse.observation.type", None) or given.get("openinference.span.kind", "span")
    own = {key.removeprefix(_METADATA): given.pop(key) for key in list(given) if key.startswith(_METADATA)}
    start, end = (datetime.fromtimestamp(time / 1e9, UTC) for time in (span.start_time, span.end_time))
    return {
        "id": f"{span.context.span_id:016x}",
        "trace_id": f"{span.context.trace_id:032x}",
        "project_id": "shop",
        "type": "GENERATION" if kind == "LLM" else kind.upper(),
        "parent_observation_id": f"{span.parent.span_id:016x}" if span.parent else "",
        "start_time": f"{start:%Y-%m-%d %H:%M:%S.%f}",
        "end_time": f"{end:%Y-%m-%d %H:%M:%S.%f}",
        "name": span.name,
        "level": given.pop("langfuse.observation.level", "DEFAULT" if span.status.is_ok else "ERROR"),
        "status_message": given.pop("langfuse.observation.status_message", span.status.description or ""),
        "input": given.pop("langfuse.observation.input", None) or given.pop("input.value", ""),
        "output": given.pop("langfuse.observation.output", None) or given.pop("output.value", ""),
        "session_id": given.get("session.id", ""),
        "metadata": {**own, "attributes": {key: value for key, value in given.items() if not key.startswith(_CUT)}},
    }


_METADATA = "langfuse.observation.metadata."
_CUT = ("llm.input_messages", "llm.output_messages")


@contextmanager
def checkpoints(framework, path):
    from langgraph.checkpoint.sqlite import SqliteSaver

    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path, check_same_thread=False)) as database:
        yield {"checkpointer": SqliteSaver(database)}


TRACERS = {tracer.__name__: tracer for tracer in (openinference, genai, langsmith, langfuse, checkpoints)}
