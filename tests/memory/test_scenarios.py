"""The scenarios that the memory gets right stay right. The benchmark counts the others too."""

import pytest

from sayso import Memory
from tests.benchmarks.common import read_rows
from tests.memory.scenarios import FOLDER, faults_in

KEPT = [one for name in ("plain", "implied") for one in read_rows(FOLDER / f"{name}.jsonl")]


@pytest.mark.parametrize("scenario", [one for one in KEPT if not one.get("known_wrong")], ids=lambda one: one["name"])
def test_the_current_preferences_and_no_others_reach_the_prompt(scenario, minilm):
    assert not any(faults_in(scenario, Memory(":memory:")))
