"""The figures of an audit."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sayso._audit.cases import OUTCOMES, SUPPORTS, is_risk, severity_rank
from sayso._audit.merged_results import MergedResults, pair_with_reactions

JSON_VERSION = 1
_WORST = 5
_PLACE = ("source", "line", "timestamp", "trace_id", "thread_id")
# An unset clock writes 1970, which would squeeze every real date into one bar.
_YEARS = range(2000, 2100)


@dataclass
class FileCounts:
    """What became of the files. One that broke off is both read and unreadable."""

    found: int = 0
    read: int = 0
    without_messages: int = 0
    unreadable: list[dict[str, str]] = field(default_factory=list)
    skipped_lines: dict[str, int] = field(default_factory=dict)
    skipped_why: dict[str, str] = field(default_factory=dict)


@dataclass
class AuditSummary:
    """Counts over all the logs.

    Attributes:
        rules: Findings by rule, without the unchecked and the excepted ones.
        excepted: Findings that an exception let pass, by rule.
        not_seen: Unchecked claims, by the part of the evidence that was cut.
        without_evidence: How many answers had no tool result and no retrieved text before them.
        without_evidence_in: For each file with such answers, their number and the line of the first.
        hours: Answers, flags and corrections in UTC.
    """

    files: FileCounts = field(default_factory=FileCounts)
    conversations: int = 0
    user_turns: int = 0
    answers: int = 0
    flagged: int = 0
    without_evidence: int = 0
    without_evidence_in: list[dict[str, Any]] = field(default_factory=list)
    claims: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SUPPORTS, 0))
    rules: Counter[str] = field(default_factory=Counter)
    excepted: Counter[str] = field(default_factory=Counter)
    not_seen: Counter[str] = field(default_factory=Counter)
    buckets: Counter[str] = field(default_factory=Counter)
    outcomes: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    hours: dict[datetime | None, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    worst: list[dict[str, Any]] = field(default_factory=list)

    def count(self, merged: MergedResults) -> None:
        self.user_turns = merged.user_turns()
        for time, supported, answer in merged.answers():
            found = answer["findings"] if answer else []
            flagged = any(map(is_risk, found))
            self.answers += 1
            self.flagged += flagged
            self.claims["supported"] += supported
            self.hours[_hour(time)].update(answers=1, flagged=flagged)
            for finding in found:
                self.claims[finding["support"]] += 1
                if finding["support"] == "unchecked":
                    self.not_seen[finding["why"]] += 1
                elif "excepted" in finding:
                    self.excepted[finding["rule_id"]] += 1
                else:
                    self.rules[finding["rule_id"]] += 1
        for answers, turns in merged.rounds():
            for turn in turns:
                if correction := turn["correction"]:
                    self.buckets[correction["bucket"]] += 1
                    self.hours[_hour(turn["timestamp"])]["corrections"] += 1
            for case in pair_with_reactions(answers, turns):
                if case["outcome"]:
                    self.outcomes[case["outcome"]] += 1
        self.worst = heapq.nlargest(_WORST, _gravest(merged), key=lambda each: (severity_rank(each), each["corrected"]))
        files: dict[str, dict[str, Any]] = {}
        for source, line in merged.without_evidence():
            files.setdefault(source, {"source": source, "line": line, "answers": 0})["answers"] += 1
            self.without_evidence += 1
        self.without_evidence_in = sorted(files.values(), key=lambda file: -file["answers"])

    def to_dict(self) -> dict[str, Any]:
        days: dict[str, Counter[str]] = defaultdict(lambda: Counter(answers=0, flagged=0, corrections=0))
        for hour in sorted(filter(None, self.hours)):
            days[hour.date().isoformat()].update(self.hours[hour])
        return {
            "sayso_audit": JSON_VERSION,
            "files": vars(self.files),
            "conversations": self.conversations,
            "user_turns": self.user_turns,
            "answers": self.answers,
            "flagged": self.flagged,
            "without_evidence": self.without_evidence,
            "without_evidence_in": self.without_evidence_in,
            "corrections": self.buckets.total(),
            "claims": self.claims,
            "rules": dict(ranked(self.rules)),
            "excepted": dict(ranked(self.excepted)),
            "not_seen": dict(ranked(self.not_seen)),
            "buckets": dict(ranked(self.buckets)),
            "outcomes": self.outcomes,
            "days": days,
            "worst": self.worst,
        }


def ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    """The most frequent first, and ties by name."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def findings_by_answer(merged: MergedResults) -> Iterator[list[dict[str, Any]]]:
    """Every finding once, with its place, and whether the user then corrected the assistant."""
    for answers, turns in merged.rounds():
        corrected = any(turn["correction"] for turn in turns)
        for answer in answers:
            place = {name: answer.get(name) for name in _PLACE if name in answer}
            # The offsets mean nothing without the answer's text.
            yield [
                place
                | {key: value for key, value in finding.items() if key not in ("start", "end")}
                | {"corrected": corrected}
                for finding in answer["findings"]
            ]


def _gravest(merged: MergedResults) -> Iterator[dict[str, Any]]:
    """One finding for each answer, so that a single answer cannot fill the list."""
    for findings in findings_by_answer(merged):
        if weighed := [
            finding for finding in findings if finding["support"] != "unchecked" and "excepted" not in finding
        ]:
            yield max(weighed, key=severity_rank)


def _hour(timestamp: str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(timestamp or "")
    except ValueError:
        return None
    if time.year not in _YEARS:
        return None
    time = time.astimezone(UTC) if time.tzinfo else time
    return time.replace(minute=0, second=0, microsecond=0, tzinfo=None)
