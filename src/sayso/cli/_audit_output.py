"""Show an audit in a terminal."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sayso._audit.cases import OUTCOMES
from sayso._audit.replay import Audit
from sayso._audit.summary import AuditSummary, FileCounts, findings_by_answer, ranked
from sayso._terminal import counted, one_line, printable
from sayso.cli._io import warn
from sayso.cli._progress import ProgressLine

_TOP = 5
_QUOTE_CHARS = 160
_NO_EVIDENCE = "no tool result and no retrieved text"


class AuditProgress(ProgressLine):
    """Also counts the conversations, and names each unreadable file as it is met."""

    def __init__(self) -> None:
        super().__init__("Auditing", "file")
        self._reported = 0

    def update(self, done: int, summary: AuditSummary) -> None:
        for file in summary.files.unreadable[self._reported :]:
            self.warn(f"{file['path']}: {file['cause']}.")
            self._reported += 1
        self(done, summary.files.found, f", {counted(summary.conversations, 'conversation')}")


def show(summary: AuditSummary, page: Path | None, queue: Path | None) -> None:
    print(*map(printable, _lines(summary)), sep="\n")
    print()
    if page:
        print(f"Report: {printable(str(page))}")
    elif summary.rules or summary.excepted or summary.not_seen or summary.buckets:
        print("For every finding beside its evidence, add: --html report.html")
    if queue:
        print(f"Review queue: {printable(str(queue))} ({counted(sum(summary.outcomes.values()), 'row')})")


def print_all(audit: Audit) -> None:
    """Print the summary and every finding as one JSON object, without holding the findings in memory."""
    head = json.dumps(audit.summary.to_dict(), indent=2).removesuffix("\n}")
    print(f'{head},\n  "findings": [', end="")
    separator = ""
    for findings in findings_by_answer(audit.merged):
        for finding in findings:
            print(f"{separator}\n    {json.dumps(finding)}", end="")
            separator = ","
    print("\n  ]\n}")


def warn_of_skipped_lines(files: FileCounts) -> None:
    """A lost line may be the very result that backs a claim."""
    for path, count in files.skipped_lines.items():
        cause = f" The first: {why}." if (why := files.skipped_why.get(path)) else ""
        warn(f"{path}: skipped {counted(count, 'unreadable line')}, so evidence may be missing.{cause}")


def warn_of_no_evidence(summary: AuditSummary) -> None:
    """A log that leaves out what was retrieved would otherwise look clean."""
    if summary.answers and summary.without_evidence == summary.answers:
        warn(f"no figure, date or citation was checked, because these logs hold {_NO_EVIDENCE}.")


def _lines(summary: AuditSummary) -> Iterator[str]:
    files = summary.files
    others = {"unreadable": len(files.unreadable), "without messages": files.without_messages}
    aside = ", ".join(f"{number:,} {name}" for name, number in others.items() if number)
    read = f"Read {files.read:,} of {counted(files.found, 'file')}{f' ({aside})' if aside else ''}"
    yield f"{read}: {counted(summary.conversations, 'conversation')}."
    share = f" ({summary.flagged / summary.answers:.1%})" if summary.flagged else ""
    claims = ", ".join(f"{number:,} {name}" for name, number in summary.claims.items() if number or name != "unchecked")
    yield ""
    yield f"Answers      {summary.answers:,} checked, {summary.flagged:,} flagged{share}"
    if summary.without_evidence:
        yield f"             {summary.without_evidence:,} had nothing to be checked against: {_NO_EVIDENCE}"
    yield f"Claims       {claims}"
    yield f"Corrections  {summary.buckets.total():,} in {counted(summary.user_turns, 'user turn')}"
    if any(summary.outcomes.values()):
        yield from _table(
            "The gate and the user", [(label, summary.outcomes[name]) for name, label in OUTCOMES.items()]
        )
    yield from _top("Most frequent rules", summary.rules)
    yield from _top("Excepted findings", summary.excepted)
    yield from _top("Claims left unchecked, because evidence was not seen", summary.not_seen)
    yield from _top("Answers with nothing to be checked against, by file and first line", _bare_places(summary))
    yield from _top("Most frequent corrections", summary.buckets)
    if summary.worst:
        yield from ("", "Worst findings")
    for finding in summary.worst:
        yield f"  {_place(finding)}"
        corrected = ", then corrected" if finding["corrected"] else ""
        yield f'    "{one_line(finding["text"], _QUOTE_CHARS)}" ({finding["rule_id"]}, {finding["support"]}{corrected})'
        yield f"    {one_line(finding['why'], _QUOTE_CHARS)}"


def _place(entry: Mapping[str, Any]) -> str:
    place = f"{entry['source']}:{entry['line']}" if entry["line"] else str(entry["source"])
    return place + "".join(f", {name} {entry[f'{name}_id']}" for name in ("trace", "thread") if f"{name}_id" in entry)


def _bare_places(summary: AuditSummary) -> Counter[str]:
    return Counter({_place(file): file["answers"] for file in summary.without_evidence_in})


def _top(title: str, counts: Counter[str]) -> Iterator[str]:
    rows = ranked(counts)
    if len(rows) > _TOP + 1:
        rows[_TOP:] = [(f"({len(rows) - _TOP} others)", sum(number for _, number in rows[_TOP:]))]
    return _table(title, rows)


def _table(title: str, rows: list[tuple[str, int]]) -> Iterator[str]:
    if rows:
        yield from ("", title)
        yield from (f"{number:>8,}  {name}" for name, number in rows)
