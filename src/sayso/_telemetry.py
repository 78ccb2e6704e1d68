"""Opt-in local telemetry, and spans and tags in the traces that the application keeps. Nothing here raises."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from sayso._host_run import HostRun, current_run

FORMAT_VERSION = 1
PATH_VARIABLE = "SAYSO_TELEMETRY"
TEXT_VARIABLE = "SAYSO_TELEMETRY_TEXT"
TEXT_MODES = ("omit", "hash", "raw")

# People set such a variable to these, and would not expect a file of that name in every working folder.
_OFF = ("", "0", "false", "no", "off")
NOT_A_FILE = ("1", "true", "yes", "on")

_IDS = ("run_id", "thread_id", "trace_id")

_reported: set[str] = set()


def destination() -> str | None:
    """The file that `SAYSO_TELEMETRY` names, if it names one."""
    value = os.environ.get(PATH_VARIABLE, "").strip()
    if value.lower() in NOT_A_FILE:
        _warn_once(f"{PATH_VARIABLE} must name a file; nothing is recorded.")
    return None if value.lower() in _OFF + NOT_A_FILE else os.path.expanduser(value)


def text_mode() -> str:
    """What `SAYSO_TELEMETRY_TEXT` asks for. It may be none of `TEXT_MODES`."""
    return os.environ.get(TEXT_VARIABLE, "").strip().lower() or "omit"


def is_on() -> bool:
    """Whether a record could go anywhere. Ask before doing work that only telemetry needs."""
    return destination() is not None or "opentelemetry.trace" in sys.modules or "langsmith.run_helpers" in sys.modules


def record(event: str, fields: Mapping[str, Any], *, seconds: float, text: str = "") -> None:
    """Record a finished piece of work.

    Args:
        event: `verdict`, `repair` or `recall`.
        fields: Counts, names and ids. They must hold no user text, since they also become span attributes.
        seconds: How long the work took.
        text: The answer or prompt. It reaches the file only as `SAYSO_TELEMETRY_TEXT` says, and never a span.
    """
    if not is_on():
        return
    run = current_run()
    fields = {**fields, **{name: value for name, value in run.ids.items() if name not in fields}}
    for sink in (partial(_append, seconds, text), partial(_emit_span, seconds, run), partial(_tag_runs, run)):
        try:
            sink(event, fields)
        except Exception as error:
            _warn_once(f"telemetry was not recorded: {error}")


def record_verdict(origin: str, report: Mapping[str, Any], *, seconds: float, text: str) -> None:
    """Record a verdict or a whole review, given as its JSON."""
    try:
        excepted = {finding["rule_id"] for finding in report["findings"] if finding.get("excepted")}
        fields = {
            "origin": origin,
            "status": report["status"],
            "claims": len(report["claims"]),
            "rules": rule_ids(report),
            **({"not_seen": len(report["not_seen"])} if report.get("not_seen") else {}),
            **({"excepted": sorted(excepted)} if excepted else {}),
            **{key: report[key] for key in ("action", "repairs", *_IDS) if key in report},
            "degraded": [fault["part"] for fault in report.get("degraded", ())],
        }
    except Exception as error:
        _warn_once(f"telemetry was not recorded: this is no verdict ({type(error).__name__}).")
        return
    record("verdict", fields, seconds=seconds, text=text)


def rule_ids(report: Mapping[str, Any]) -> list[str]:
    """The rules behind a verdict's findings, each once. One that is excepted, or was not seen, breaks no rule."""
    not_seen = report.get("not_seen", ())
    standing = (finding for finding in report["findings"] if not finding.get("excepted"))
    return sorted({finding["rule_id"] for finding in standing if finding.get("why") not in not_seen})


def _append(seconds: float, text: str, event: str, fields: Mapping[str, Any]) -> None:
    if (path := destination()) is None:
        return
    row = {
        "version": FORMAT_VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "event": event,
        "ms": round(seconds * 1000, 2),
        **fields,
        **_text_fields(text),
    }
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    # One write to a file opened for appending keeps the lines of concurrent processes whole. Without O_NONBLOCK,
    # a named pipe that nobody reads would hang the request.
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, 0o600)
    try:
        os.write(descriptor, json.dumps(row).encode() + b"\n")
    finally:
        os.close(descriptor)


def _text_fields(text: str) -> dict[str, str]:
    mode = text_mode()
    if mode not in TEXT_MODES:
        _warn_once(f"{TEXT_VARIABLE} must be one of {', '.join(TEXT_MODES)}; text is left out.")
    if text and mode == "hash":
        import hashlib

        return {"text_sha256": hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()}
    if text and mode == "raw":
        from sayso._secrets import mask_secrets

        return {"text": mask_secrets(text)}
    return {}


def _emit_span(seconds: float, run: HostRun, event: str, fields: Mapping[str, Any]) -> None:
    # An application that traces has imported the API already, so sayso needs no dependency on it.
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None:
        return
    name, end = f"sayso.{event}", time.time_ns()
    attributes = {f"sayso.{key}": value for key, value in fields.items() if value is not None and key != "trace_id"}
    if "rules" in fields and event == "verdict":
        attributes |= _for_viewers(fields)
    parent = trace.set_span_in_context(run.span) if run.span else None
    span = trace.get_tracer("sayso").start_span(
        name, parent, start_time=end - int(seconds * 1e9), attributes=attributes
    )
    if run.span and not span.is_recording():
        # The application gave its tracer provider to an instrumentor, and did not make it the global one.
        run.span.add_event(name, attributes)
    span.end(end)


def _for_viewers(verdict: Mapping[str, Any]) -> dict[str, str]:
    """What makes Phoenix and Langfuse show a verdict. Langfuse drops a span that has no `gen_ai` attribute."""
    return {
        "gen_ai.evaluation.name": "sayso",
        "gen_ai.evaluation.score.label": verdict["status"],
        "openinference.span.kind": "GUARDRAIL",
        "output.value": " ".join([verdict["status"], *verdict["rules"]]),
        "langfuse.observation.type": "guardrail",
        "langfuse.observation.level": "WARNING" if verdict["status"] == "RISK" else "DEFAULT",
    }


def _tag_runs(run: HostRun, event: str, fields: Mapping[str, Any]) -> None:
    """LangSmith is sent a run's tags and metadata again when the run ends."""
    if event != "verdict" or not run.traced:
        return
    tags = [f"sayso:{name}" for name in (fields["status"].lower(), *fields["rules"])]
    about = {f"sayso_{key}": value for key, value in fields.items() if key not in _IDS}
    for traced in run.traced:
        # New objects, since the old ones may be shared with the caller's config and with other runs.
        traced.tags = list(dict.fromkeys([*(traced.tags or ()), *tags]))
        traced.extra = {**traced.extra, "metadata": {**traced.extra.get("metadata", {}), **about}}


def _warn_once(message: str) -> None:
    if message not in _reported and len(_reported) < 100:
        import logging

        _reported.add(message)
        logging.getLogger("sayso").warning(message)
