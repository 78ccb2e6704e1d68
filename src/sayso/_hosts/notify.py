"""Codex's `notify` setting: gate the answer after the turn. Codex discards the output, so the desktop gets it."""

from __future__ import annotations

import re
import shutil
import subprocess
import time

from sayso import _telemetry as telemetry
from sayso._hosts.fail_open import Payload, log
from sayso._hosts.locations import CODEX
from sayso._hosts.stop import advice, last_answer
from sayso._secrets import mask_secrets
from sayso.errors import InputError
from sayso.gate import Gate
from sayso.gate._gate import with_tools

_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "sayso"', "end run")


def on_notify(payload: Payload, gate: Gate) -> None:
    """Check a finished turn, and show a notification if a claim is at risk."""
    given = payload.get("last-assistant-message")
    if payload.get("type") != "agent-turn-complete" or not given:
        return
    rollout = _rollout(payload.get("thread-id"))
    answer, before, tools = last_answer({"transcript_path": rollout, "last_assistant_message": given})
    started = time.perf_counter()
    verdict = with_tools(tools, gate.check, answer, before)
    report = {**verdict.to_dict(), "thread_id": payload["thread-id"]}
    telemetry.record_verdict("hook.notify", report, seconds=time.perf_counter() - started, text=answer)
    if verdict.status == "RISK":
        _show(mask_secrets(advice(verdict)).removeprefix("sayso: "))


def _rollout(thread: object) -> str:
    """The payload names no transcript, but a rollout's name ends in its thread's id."""
    if isinstance(thread, str) and re.fullmatch(r"[\w-]+", thread):
        for day in sorted(CODEX.home().glob("sessions/*/*/*"), reverse=True):
            if found := sorted(day.glob(f"rollout-*-{thread}*.jsonl")):
                return str(found[-1])
    raise InputError(f"there is no rollout of the thread {thread!r}.")


def _show(text: str) -> None:
    log(text)
    if program := shutil.which("osascript"):
        command = [program, *(word for line in _APPLESCRIPT for word in ("-e", line)), text]
    elif program := shutil.which("notify-send"):
        # The body is read as markup, after its backslash escapes are expanded.
        command = [program, "sayso", text.replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;")]
    else:
        return
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, timeout=3, check=False)
