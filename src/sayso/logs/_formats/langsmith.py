"""LangSmith's runs, as its SDK, its API and its command line export them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypedDict

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.traces import read_traces
from sayso.logs._formats.traces.payloads import loaded
from sayso.logs._formats.traces.spans import Kind, Span, identifier, seconds
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript


class _Run(TypedDict, total=False):
    runs: Any
    items: Any
    child_runs: Any
    id: Any
    run_id: Any
    trace_id: Any
    parent_run_id: Any
    parent_run_ids: Any
    thread_id: Any
    metadata: Any
    start_time: Any
    run_type: Any
    name: Any
    inputs: Any
    outputs: Any
    error: Any
    extra: Any
    custom_metadata: Any


FIELDS = (_Run, _Run)

_KINDS: dict[str, Kind] = {
    "llm": "model",
    "tool": "tool",
    "retriever": "retriever",
    "chain": "chain",
    "prompt": "prompt",
}
_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    return read_traces(records, _runs, _span, tools, skip)


def _runs(record: Record) -> Iterator[Record]:
    if (inner := record.get("runs", record.get("items"))) is None:
        yield record
        inner = record.get("child_runs") or ()
    for run in inner:
        yield from _runs(run)


def _span(run: Record, line: int) -> Span:
    id, kind = identifier(run.get("id") or run.get("run_id")), _KINDS.get(run["run_type"].lower(), "other")
    extra = loaded(run.get("extra")) or {}
    metadata = extra.get("metadata") or run.get("metadata") or run.get("custom_metadata") or {}
    parent = str(run.get("parent_run_id") or (run.get("parent_run_ids") or [""])[-1])
    is_read = kind != "chain" or not parent
    return Span(
        identifier(run.get("trace_id") or (None if parent else id)),
        id,
        parent,
        seconds(run["start_time"]),
        line,
        kind,
        str(run.get("name") or ""),
        run.get("inputs") if is_read else None,
        (run.get("outputs") or None) if is_read else None,
        str(run.get("error") or ""),
        str(next(filter(None, map(metadata.get, _THREAD_KEYS)), run.get("thread_id") or "")),
        str(extra.get("tool_call_id") or ""),
        (extra.get("invocation_params") or {}).get("tools"),
        variables=run.get("inputs") if kind == "prompt" else None,
    )
