"""`sayso gate`: check one draft. Exit 0 for PASS, 1 for RISK and 2 for bad input."""

from __future__ import annotations

import argparse
import json
import time

from sayso import _telemetry as telemetry
from sayso._files import read_text
from sayso._terminal import printable
from sayso._tools import Tool, as_tools, read_declared
from sayso.cli._io import print_json, read_input, warn
from sayso.cli._verify import add_config_options, add_verify_options, open_gate
from sayso.errors import InputError
from sayso.gate import Verdict
from sayso.messages import Conversation, Source, as_messages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--draft", metavar="FILE", help="the draft to check (default: standard input)")
    parser.add_argument(
        "--messages",
        metavar="FILE",
        help="the conversation before the draft: a JSON list, an object with `messages`, JSON lines or an agent's log",
    )
    parser.add_argument(
        "--tools",
        metavar="FILE",
        help="the model's tools as JSON: a list in any provider's form, an object with `tools`, or names with effects",
    )
    parser.add_argument("--source", metavar="FILE", action="append", help="a retrieved text; may be repeated")
    parser.add_argument(
        "--disable", metavar="RULE", action="append", default=[], help="switch a rule off; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")
    add_config_options(parser)
    add_verify_options(parser)


def run(args: argparse.Namespace) -> int:
    gate = open_gate(args, tools=None if args.tools is None else read_tools(args.tools))
    messages = None if args.messages is None else _read_messages(args.messages)
    if messages and (unread := messages.skipped_tools):
        warn(f"{args.messages}: {unread:,} of its tools cannot be read, so their calls are judged by name.")
    sources = args.source and [Source(read_text(path), path) for path in args.source]
    draft = read_input(args.draft)
    started = time.perf_counter()
    verdict = gate.check(draft, messages, sources)
    if telemetry.is_on():
        telemetry.record_verdict("cli.gate", verdict.to_dict(), seconds=time.perf_counter() - started, text=draft)
    if args.json:
        print_json(verdict.to_dict())
    else:
        _report(verdict, draft)
    return int(verdict.status == "RISK")


def read_tools(path: str) -> list[Tool]:
    text = read_text(path)
    try:
        return as_tools(json.loads(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None


def _read_messages(path: str) -> Conversation:
    """Read plain messages strictly, so that a bad one is named. Anything else is left to the log readers."""
    text = read_text(path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    listed = data.get("messages") if isinstance(data, dict) else data
    if isinstance(listed, list) and (not listed or (isinstance(listed[0], dict) and "role" in listed[0])):
        tools, unread = read_declared((data.get("tools") or data.get("functions")) if isinstance(data, dict) else None)
        try:
            messages = tuple(as_messages(listed))
            return Conversation(messages, skipped_lines=unread, tools=tuple(tools), skipped_tools=unread)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    from sayso.logs import read_log

    conversations = list(read_log(path))
    if len(conversations) != 1:
        raise InputError(f"{path} holds {len(conversations)} conversations; --messages takes one.")
    if lost := conversations[0].skipped_lines - conversations[0].skipped_tools:
        # The lost record may be the very failure that contradicts the draft.
        raise InputError(f"{path} is damaged: {lost} of its records cannot be read.")
    return conversations[0]


def _report(verdict: Verdict, draft: str) -> None:
    findings = verdict.findings
    print(f"{verdict.status}: {len(verdict.claims) - len(findings)} of {len(verdict.claims)} claims supported")
    for gap in verdict.not_seen:
        print(f"not seen: {printable(gap)}")
    for reason in verdict.degraded:
        print(f"not verified: {printable(reason)}")
    line, at = 1, 0
    for claim in findings:
        line, at = line + draft.count("\n", at, claim.start), claim.start
        print(f"\nline {line}: {printable(claim.text)}")
        score = "" if claim.score is None else f", score {claim.score:.2f}"
        print(f"  {claim.rule_id} ({claim.severity}, {claim.support}{score}): {printable(claim.why)}")
        if claim.excepted:
            print(f"  excepted: {printable(claim.excepted)}")
        if place := claim.evidence:
            print(printable(f"  {place.tool or place.kind} {place.ref}, line {place.line}: {place.text}"))
