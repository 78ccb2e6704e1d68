"""One step of a trace in any format, and the grouping of steps into traces and runs."""

from __future__ import annotations

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

Kind = Literal["model", "tool", "retriever", "prompt", "chain", "other"]

_SCHEMA = "PRAGMA journal_mode = OFF; CREATE TABLE spans (trace TEXT, start REAL, body BLOB)"
_IN_ORDER = """
SELECT trace, rowid FROM spans INDEXED BY places
ORDER BY min(start) OVER (PARTITION BY trace), trace, start, rowid
"""


class Span(NamedTuple):
    """A step. Its values are as the file has them, since few are ever read.

    Attributes:
        kind: A `chain` is any step of an application that holds others. `other` is no part of one, such as a request.
        start: Seconds since 1970.
        error: Why it failed, if it did.
        tools: The declarations that a model was given, or a tool's own.
        system: A system prompt that is recorded apart from the input.
        variables: What a prompt's template was filled with.
    """

    trace: str
    id: str
    parent: str
    start: float
    line: int
    kind: Kind = "other"
    name: str = ""
    input: Any = None
    output: Any = None
    error: str = ""
    thread: str = ""
    call_id: str = ""
    tools: Any = None
    system: Any = None
    variables: Any = None


class TraceRun(NamedTuple):
    """One invocation of an application.

    Attributes:
        root: Its outermost chain, if it has one.
        spans: All its steps, in the order in which they began.
        in_tools: For each step inside a tool, the name of the nearest such tool.
    """

    root: Span | None
    spans: list[Span]
    in_tools: dict[str, str]


def seconds(time: Any) -> float:
    """A time in ISO 8601, which is UTC unless it says otherwise, or as seconds or milliseconds since 1970."""
    if isinstance(time, int | float):
        return time / 1000 if time > 1e11 else time
    parsed = datetime.fromisoformat(time)
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def identifier(value: object) -> str:
    if not value or not isinstance(value, str | int):
        raise ValueError("no id")
    return str(value)


def by_trace(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Gather the spans of each trace, which a file may have anywhere. They wait in a temporary file."""
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        spool.executescript(_SCHEMA)
        rows = ((span.trace, span.start, marshal.dumps(tuple(span))) for span in spans)
        try:
            spool.executemany("INSERT INTO spans VALUES (?, ?, ?)", rows)
            spool.execute("CREATE INDEX places ON spans (trace, start)")
        except sqlite3.OperationalError as error:
            raise OSError(
                f"its spans could not be kept in the temporary folder, which TMPDIR names ({error})"
            ) from None
        for _, places in groupby(spool.execute(_IN_ORDER), itemgetter(0)):
            bodies = (spool.execute("SELECT body FROM spans WHERE rowid = ?", [row]).fetchone() for _, row in places)
            # Exports that overlap repeat a span, and the later copy may be the finished one.
            yield list({span.id: span for span in (Span(*marshal.loads(body)) for (body,) in bodies)}.values())


def runs_in(trace: list[Span]) -> list[TraceRun]:
    """Each outermost chain is a run. The steps outside any chain are one more, and evidence for all."""
    children: dict[str, list[Span]] = {}
    known = {span.id for span in trace}
    for span in trace:
        children.setdefault(span.parent if span.parent in known else "", []).append(span)
    roots: dict[str, Span | None] = {}
    in_tools: dict[str, str] = {}
    waiting: list[tuple[Span, Span | None, str]] = [(span, None, "") for span in children.get("", ())]
    while waiting:
        span, root, tool = waiting.pop()
        roots[span.id] = root = root or (span if span.kind == "chain" and not tool else None)
        if tool:
            in_tools[span.id] = tool
        waiting += [(child, root, span.name if span.kind == "tool" else tool) for child in children.get(span.id, ())]
    runs: dict[str, TraceRun] = {}
    for span in trace:
        if span.kind != "other":
            root = roots.get(span.id)
            runs.setdefault(root.id if root else "", TraceRun(root, [], in_tools)).spans.append(span)
    shared = [span for span in runs[""].spans if span.kind != "model"] if "" in runs else []
    return [run._replace(spans=[*shared, *run.spans]) if run.root else run for run in runs.values()]
