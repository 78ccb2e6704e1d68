"""`sayso audit`: replay the gate over logs. Exit 0 if anything was read, 2 if not, and 1 for `--fail-on-risk`."""

from __future__ import annotations

import argparse
import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from sayso._audit.replay import Audit, audit
from sayso._files import write_text
from sayso._options import check_int
from sayso._terminal import counted, printable
from sayso.cli import _audit_output as terminal
from sayso.cli._io import check_page, print_json, warn
from sayso.cli._store import add_store_options, open_memory
from sayso.cli._verify import add_config_options, add_verify_options, asks_a_model, config_file, open_gate
from sayso.errors import InputError
from sayso.logs import FORMATS, read_log


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a log file, a folder or a pattern")
    add("--html", type=Path, metavar="FILE", help="write a report as one self-contained page")
    add("--json", action="store_true", help="print the summary and every finding as JSON")
    add("--queue", type=Path, metavar="FILE", help="write the review queue as JSON Lines")
    add("--fail-on-risk", action="store_true", help="exit 1 if any answer is flagged")
    add("--format", default="auto", metavar="NAME", help=f"one of {', '.join(FORMATS)} (default: tell by content)")
    add("--glob", metavar="PATTERN", help="in a folder, read only the files that match")
    add("--jobs", type=int, metavar="N", help="processes to use (default: by the size of the logs, up to 8)")
    add("--disable", metavar="RULE", action="append", default=[], help="switch a rule off; may be repeated")
    add(
        "--tool",
        metavar="NAME=DOES",
        action="append",
        default=[],
        help="say what a tool does, such as crm_op='refund order'; may be repeated",
    )
    add("--accept", type=Path, metavar="FILE", help="read no logs, and store the accepted rows of this review queue")
    add_config_options(parser)
    add_verify_options(parser)
    add_store_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.accept:
        return _accept(args)
    if args.jobs is not None:
        check_int("--jobs", args.jobs, 1)
    if args.db or args.embedder or args.user != "default":
        warn("--db, --user and --embedder go with --accept. An audit stores nothing; `sayso mine` stores corrections.")
    gate = open_gate(args, tools=dict(tool.partition("=")[::2] for tool in args.tool))
    if asks_a_model(args) and (args.jobs or 1) > 1:
        raise InputError("with a model as --verify, the answers are checked one at a time. Leave out --jobs.")
    files = _files(args)
    jobs = 1 if asks_a_model(args) else args.jobs
    with (
        closing(terminal.AuditProgress()) as progress,
        audit(files, args.format, gate, jobs=jobs, progress=progress.update) as result,
    ):
        progress.close()
        if failures := getattr(gate, "failures", ()):
            warn(f"only the gate checked {counted(len(failures), 'answer')}, as the verifier failed: {failures[-1]}")
        _report(result, args)
        return int(args.fail_on_risk and result.summary.flagged > 0)


def _files(args: argparse.Namespace) -> list[Path]:
    """The logs to read, once the outputs are known to be safe to write."""
    if args.html:
        check_page(args.html)
    if args.queue:
        from sayso._audit.queue import check_replaceable

        check_replaceable(args.queue)
    outputs = [os.path.realpath(path) for path in (args.html, args.queue) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError("--html and --queue name the same file.")
    found = read_log(args.paths, args.format, glob=args.glob).files
    # A queue from an earlier run may lie among the logs.
    return [file for file in found if os.path.realpath(file) not in outputs]


def _report(result: Audit, args: argparse.Namespace) -> None:
    files = result.summary.files
    terminal.warn_of_skipped_lines(files)
    if not files.read:
        raise InputError(f"nothing was audited: no file {'could be read' if files.unreadable else 'holds messages'}.")
    if args.fail_on_risk:
        terminal.warn_of_no_evidence(result.summary)
    # The files come first, so that a closed pipe on standard output does not cost them.
    if args.queue:
        from sayso._audit.queue import lines

        write_text(args.queue, lines(result.merged.cases()))
    if args.html:
        from sayso._audit.report import report

        write_text(args.html, report(result))
    if args.json:
        terminal.print_all(result)
    else:
        terminal.show(result.summary, args.html, args.queue)
        if settings := config_file(args):
            print(f"Settings: {printable(settings)}")


def _accept(args: argparse.Namespace) -> int:
    from sayso._audit import queue

    if args.paths or args.html or args.queue:
        raise InputError("--accept reads a queue and no logs. Give it without PATH, --html and --queue.")
    review = queue.read(args.accept)
    stored, location = queue.StoredCounts(), None
    if review.accepted:
        with open_memory(args) as memory:
            stored, location = queue.store(review.accepted, memory, args.user), memory.location
            if (health := memory.health()).status != "ok":
                warn(f"the rows are stored, but recall is degraded. {health.reason}")
    if args.json:
        print_json({"rows": review.rows, "accepted": len(review.accepted), **asdict(stored), "store": location})
        return 0
    print(f"{len(review.accepted):,} of {counted(review.rows, 'row')} accepted.")
    if location is None:
        print('Nothing was stored. To accept a row, set its "accept" to true.')
        return 0
    erased = f", {stored.erased:,} left out because they were rejected or forgotten before" if stored.erased else ""
    print(f"{stored.added:,} added, {stored.activated:,} made active, {stored.known:,} known already{erased}.")
    print(f"Store: {printable(location)}")
    return 0
