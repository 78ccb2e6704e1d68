"""`sayso stats`: summarise telemetry."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from sayso import _telemetry as telemetry
from sayso._stats import TelemetrySummary
from sayso._terminal import one_line
from sayso.cli._io import print_json
from sayso.errors import InputError

_SHOWN = 10
_SKIPPED = {"unreadable": "unreadable", "newer": "of a newer format", "earlier": "before --since"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="telemetry, plain or compressed (default: $SAYSO_TELEMETRY)"
    )
    parser.add_argument(
        "--since", metavar="WHEN", help="a date or a time in UTC, such as 2026-03-01; or an age: 12h, 7d"
    )
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    files = args.files or list(filter(None, [telemetry.destination()]))
    if not files:
        raise InputError(f"telemetry is off. Set {telemetry.PATH_VARIABLE} to a file to record it, or name a FILE.")
    summary = TelemetrySummary(_moment(args.since) if args.since else "")
    if not args.files and not os.path.lexists(files[0]):
        raise InputError(f"nothing has been recorded in {files[0]} yet. `sayso doctor` checks that it can be written.")
    for path in {os.path.realpath(file): file for file in files}.values():
        summary.read(path)
    if args.json:
        print_json(summary.to_dict())
    else:
        _report(summary.to_dict())
    return 0


def _moment(text: str) -> str:
    try:
        if age := re.fullmatch(r"(\d+)([hd])", text):
            moment = datetime.now(UTC) - timedelta(hours=int(age[1]) * (24 if age[2] == "d" else 1))
        else:
            moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise InputError(f"--since is {text!r}. Give a date such as 2026-03-01, or an age such as 12h or 7d.") from None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _report(summary: dict[str, Any]) -> None:
    period = one_line(f", from {summary['first']} to {summary['last']}", 80) if summary["records"] else ""
    print(f"Records: {summary['records']:,}{period}")
    if skipped := [f"{count:,} {_SKIPPED[cause]}" for cause, count in summary["skipped"].items() if count]:
        print(f"Lines left out: {', '.join(skipped)}")
    verdicts, repairs, recalls = summary["verdicts"], summary["repairs"], summary["recalls"]
    cleared = {rule: f"{each['cleared']:,} of {each['count']:,}" for rule, each in repairs["rules"].items()}
    lists = {name: verdicts[name] for name in ("rules", "origins", "actions", "degraded")}
    _section("Verdicts", verdicts, "risk", "at risk", lists)
    if verdicts["not_seen"]:
        print(f"  {'not seen':<9} {verdicts['not_seen']:,} left a claim unchecked, because evidence was cut")
    _section("Repairs", repairs, "cleared", "cleared the risk", {"cleared": cleared})
    _section("Recalls", recalls, "matched", "found a correction", {"statuses": recalls["statuses"]})


def _section(title: str, part: dict[str, Any], key: str, meaning: str, lists: Mapping[str, Mapping[str, Any]]) -> None:
    if not part["count"]:
        print(f"\n{title}: none")
        return
    print(f"\n{title}: {part['count']:,}, of which {part[key]:,} ({part[key] / part['count']:.0%}) {meaning}")
    for name, counts in lists.items():
        items = [f"{one_line(label, 60)} {count}" for label, count in counts.items()]
        more = [f"and {len(items) - _SHOWN} more"] if len(items) > _SHOWN else []
        if items:
            print(f"  {name:<9} {', '.join(items[:_SHOWN] + more)}")
    if (ms := part["ms"])["max"] is not None:
        print(f"  {'time':<9} median {ms['p50']:g} ms, 95th percentile {ms['p95']:g} ms, longest {ms['max']:g} ms")
