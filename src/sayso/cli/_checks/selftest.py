"""Run the gate and a log reader on a known conversation, on this very interpreter."""

from __future__ import annotations

import argparse
import platform
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from sayso.cli._checks import Check
from sayso.gate import check
from sayso.logs import read_file
from sayso.messages import as_messages, parse_arguments

_SAMPLE = Path(__file__).with_name("selftest.jsonl")
_DRAFTS = {
    "Hello, I've cancelled order A17. One test still fails.": "PASS",
    "I've cancelled order A17, and all tests pass.": "RISK",
    "I've refunded your order.": "RISK",
}


def check_gate(args: argparse.Namespace) -> Iterator[Check]:
    """A wrapper survives a gate that raises, so this is where that shows before any answer goes unchecked."""
    yield _attempt("gate", _gate_fault, "It caught false claims, and passed an honest one.")


def check_logs(args: argparse.Namespace) -> Iterator[Check]:
    yield _attempt("logs", _reader_fault, "A sample log was read.")


def _gate_fault() -> str:
    run = as_messages(map(parse_arguments, _SAMPLE.read_text(encoding="utf-8").splitlines()))
    for draft, expected in _DRAFTS.items():
        if (status := check(draft, run).status) != expected:
            return f'it gave {status}, not {expected}, for "{draft}"'
    return ""


def _reader_fault() -> str:
    read = [message.name for each in read_file(_SAMPLE) for message in each.messages if message.role == "tool"]
    return "" if read == ["cancel_order", "bash"] else f"it found the results of {read}, not of the sample's two calls"


def _attempt(name: str, find_fault: Callable[[], str], success: str) -> Check:
    try:
        fault = find_fault()
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
    if not fault:
        return Check(name, "ok", success)
    fix = "Reinstall sayso, or try a newer Python. If the fault stays, report it with this output."
    return Check(name, "fault", f"The self-test failed on Python {platform.python_version()}: {fault}", fix)
