"""What the readers of traces share: a format gives spans, and each run in them becomes a conversation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from sayso.logs._document import END_OF_LIST, LINE
from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.traces.answers import NotRecorded, answers_in
from sayso.logs._formats.traces.spans import Span, by_trace, runs_in
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript
from sayso.messages import MALFORMED

_BAD_SPAN = "not a span as the service writes one, with its ids and a start time such as 2026-03-01T10:00:00Z"
_BAD_MESSAGES = "a span whose messages are in an unknown shape"
_NO_ANSWER = "the first of spans that hold no model's answer; export whole traces, with their inputs and outputs"


def read_traces(
    records: Numbered,
    rows_in: Callable[[Record], Iterable[Record]],
    span_of: Callable[[Record, int], Span],
    tools: bool,
    skip: Skip,
) -> Iterator[Transcript]:
    """One conversation for each answer, with the oldest trace first.

    Args:
        rows_in: The spans of one record, as the format has them.
        span_of: Converts one of them, given its line.
    """
    first, found = None, False
    for trace in by_trace(_spans(records, rows_in, span_of, skip)):
        first = first or trace[0]
        for run in runs_in(trace):
            try:
                for transcript in answers_in(run, tools):
                    found = True
                    yield transcript
            except NotRecorded as error:
                skip(error.line, str(error))
            except MALFORMED:
                skip(run.spans[0].line, _BAD_MESSAGES)
    if first and not found:
        skip(first.line, _NO_ANSWER)


def _spans(
    records: Numbered, rows_in: Callable[[Record], Iterable[Record]], span_of: Callable[[Record, int], Span], skip: Skip
) -> Iterator[Span]:
    for line, record in records:
        try:
            rows = [] if record is END_OF_LIST else list(rows_in(record))
        except MALFORMED:
            skip(line, _BAD_SPAN)
            continue
        for row in rows:
            try:
                yield span_of(row, row.get(LINE, line))
            except MALFORMED:
                skip(line, _BAD_SPAN)
