"""Preferences: whether the current ones reach a later prompt, and how much is kept from turns that state none."""

import os
from unittest import mock

from sayso import Memory
from tests.benchmarks.common import read_rows, table
from tests.benchmarks.fit_preferences import real_turns
from tests.memory.scenarios import FOLDER, faults_in
from tests.support.embedder import download_minilm

SETS = {
    "plain_unread": "Plainly stated, held out",
    "implied_unread": "Mostly implied, held out",
    "plain": "Plainly stated, tuned on",
    "implied": "Mostly implied, tuned on",
}


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def scenarios(name):
    memory = Memory(":memory:")
    found = [
        [fault for probe in faults_in(scenario, memory) for fault in probe]
        for scenario in read_rows(FOLDER / f"{name}.jsonl")
    ]
    kinds = ("", "missing", "shown", "advice")
    return [
        SETS[name],
        *(share([not any(one.startswith(kind) for one in faults) for faults in found]) for kind in kinds),
    ]


def kept(name, turns):
    memory = Memory(":memory:")
    found = [memory.learn([{"role": "user", "content": turn}], str(number)) for number, turn in enumerate(turns)]
    rates = (
        sum(any(row.state == state for row in rows) for rows in found) / len(found) for state in ("active", "pending")
    )
    return [name, len(turns), *(f"{rate:.1%}" for rate in rates)]


def run(data):
    with mock.patch.dict(os.environ, {"HF_HUB_CACHE": str(download_minilm()), "SAYSO_EMBEDDER": ""}):
        header = ["Scenarios", "Wholly right", "Every current rule shown", "Nothing else shown", "No canned advice"]
        return {
            "Preferences over time": table(header, list(map(scenarios, SETS))),
            "Kept from ordinary turns": table(
                ["Turns", "Count", "Active", "Pending"], [kept(name, aside) for name, _, aside in real_turns(data)]
            ),
        }
