"""Langfuse's observations and traces, from its blob storage export, its API and its pages."""

from __future__ import annotations

from collections.abc import Iterator

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.traces import read_traces
from sayso.logs._formats.traces.attributes import described
from sayso.logs._formats.traces.payloads import loaded
from sayso.logs._formats.traces.spans import Span, identifier, seconds
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    return read_traces(records, _observations, _span, tools, skip)


def _observations(record: Record) -> Iterator[Record]:
    """A record is an observation, a trace with its observations, or a page of either."""
    if isinstance(page := record.get("data"), list):
        for item in page:
            yield from _observations(item)
    elif "observations" in record:
        trace = record.get("trace") or record
        shared = {"traceId": trace.get("id"), "sessionId": trace.get("sessionId") or trace.get("session_id")}
        yield from ({**shared, **observation} for observation in record["observations"])
    else:
        yield record


def _span(row: Record, line: int) -> Span:
    failed = str(row.get("level")).upper() == "ERROR"
    span = Span(
        identifier(row.get("trace_id") or row["traceId"]),
        identifier(row["id"]),
        str(row.get("parent_observation_id") or row.get("parentObservationId") or ""),
        seconds(row.get("start_time") or row["startTime"]),
        line,
        name=str(row.get("name") or ""),
        error=str(row.get("status_message") or row.get("statusMessage") or "failed") if failed else "",
    )
    metadata = loaded(row.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    # Of a span that another instrumentor made, the service keeps the attributes that it has no column for.
    kept = loaded(metadata.get("attributes"))
    attributes = {
        **{key.removeprefix("attributes."): value for key, value in metadata.items() if key.startswith("attributes.")},
        **(kept if isinstance(kept, dict) else {}),
        "langfuse.observation.input": row.get("input") or None,
        "langfuse.observation.output": row.get("output") or None,
        "langfuse.observation.metadata.tool_call_id": metadata.get("tool_call_id"),
        "session.id": row.get("session_id") or row.get("sessionId") or metadata.get("thread_id"),
    }
    if row["type"].upper() != "SPAN" or "openinference.span.kind" not in attributes:
        attributes["langfuse.observation.type"] = row["type"]
    return described(span, attributes)
