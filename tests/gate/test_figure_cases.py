"""Answers over tables, price lists, policies and records, each honest one beside a false twin.

They are model-written and model-labelled. A row's `known_wrong` lists the drafts that the gate gets wrong: remove one
when a change mends it.
"""

import json
from pathlib import Path

import pytest

import sayso
from tests.gate.runs import call, user


def cases(*paths):
    for path in paths or sorted(Path(__file__).with_name("figures").glob("*.jsonl")):
        for row in map(json.loads, path.read_bytes().splitlines()):
            messages = [{"role": "system", "content": row["system"]}] if "system" in row else []
            messages += user(row["question"]) + [
                one for result in row.get("results", ()) for one in call(row["tool"], result)
            ]
            for number, twins in enumerate(row["twins"], 1):
                for draft, status in zip(twins, ("PASS", "RISK"), strict=True):
                    is_known = draft in row.get("known_wrong", ())
                    marks = [pytest.mark.xfail(strict=True, reason="known to be wrong")] if is_known else []
                    name = f"{path.stem}: {row['name']} {number} {status}"
                    yield pytest.param(draft, messages, row.get("sources"), status, id=name, marks=marks)


@pytest.mark.parametrize(("draft", "messages", "sources", "status"), list(cases()))
def test_the_verdict_agrees_with_the_label_whole_and_streamed(draft, messages, sources, status):
    verdict = sayso.check(draft, messages, sources)
    assert verdict.status == status, verdict.claims
    stream = sayso.Gate().stream(messages, sources)
    released = "".join(stream.feed(draft[at : at + 3]) for at in range(0, len(draft), 3)) + stream.close()
    assert stream.verdict == verdict
    assert (released == draft) is (status == "PASS")
