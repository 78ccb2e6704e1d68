"""OpenTelemetry's export requests in JSON, as the Collector's file exporter writes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.traces import read_traces
from sayso.logs._formats.traces.attributes import described
from sayso.logs._formats.traces.spans import Span, identifier
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript

_FAILED = (2, "2", "STATUS_CODE_ERROR")


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    return read_traces(records, _spans, _span, tools, skip)


def _spans(request: Record) -> Iterator[Record]:
    # The Collector writes logs and metrics to the same file.
    if request.keys().isdisjoint(("resourceLogs", "resourceMetrics")):
        for resource in request["resourceSpans"]:
            for scope in resource.get("scopeSpans") or ():
                yield from scope.get("spans") or ()


def _span(raw: Record, line: int) -> Span:
    status = raw.get("status") or {}
    span = Span(
        identifier(raw["traceId"]),
        identifier(raw["spanId"]),
        str(raw.get("parentSpanId") or ""),
        int(raw["startTimeUnixNano"]) / 1e9,
        line,
        name=str(raw.get("name") or ""),
        error=str(status.get("message") or "failed") if status.get("code") in _FAILED else "",
    )
    return described(span, _pairs(raw.get("attributes")), is_cut=bool(int(raw.get("droppedAttributesCount") or 0)))


def _pairs(listed: list[Record] | None) -> Record:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in listed or ()}


def _value(typed: Record) -> Any:
    for kind, value in typed.items():
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        return _pairs(value.get("values")) if kind == "kvlistValue" else value
    return None
