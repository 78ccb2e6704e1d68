"""Whole conversations from many fields of business, each with its application's tools. Model-written and -labelled.

A file's first line holds the tools that its cases share. `known_wrong` marks a case that the gate gets wrong: remove
the mark when a change mends it.
"""

import json
from pathlib import Path

import pytest

import sayso


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl")):
        shared, *rows = map(json.loads, path.read_bytes().splitlines())
        for line, row in enumerate(rows, 2):
            marks = [pytest.mark.xfail(strict=True, reason="known to be wrong")] if row.get("known_wrong") else []
            yield pytest.param(shared | row, id=f"{path.stem}:{line}:{row['kind']}", marks=marks)


@pytest.mark.parametrize("case", list(cases()))
def test_the_verdict_agrees_with_the_label(case):
    verdict = sayso.check(case["draft"], case["messages"], case.get("sources"), tools=case["tools"])
    assert verdict.status == case["expect"], verdict.findings
