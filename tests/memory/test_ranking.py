from pathlib import Path

import numpy as np
import pytest

from sayso import Memory
from sayso.memory._embedding.embedders import Embedder
from sayso.memory._recall.ranking import ScoredRow, choose, relevant
from sayso.memory._recall.thresholds import MINILM_TAG, MINILM_THRESHOLD, Cutoffs, cutoffs_for, typical_request
from tests.memory.helpers import episode, texts


def candidates(*pairs):
    return [ScoredRow("scope", id, id, bucket, score) for id, (bucket, score) in enumerate(pairs)]


def test_a_crowded_bucket_yields_to_a_match_nearly_as_good():
    assert [each.id for each in choose(candidates((0, 0.9), (0, 0.89), (0, 0.88), (1, 0.8)), 3)] == [0, 1, 3]


def test_spreading_never_brings_in_a_weak_match_or_leaves_a_place_empty():
    assert [each.id for each in choose(candidates((0, 0.9), (0, 0.89), (0, 0.88), (1, 0.4)), 3)] == [0, 1, 2]
    assert len(choose(candidates(*[(0, 0.9)] * 6), 5)) == 5


def test_another_bucket_is_found_behind_hundreds_of_better_matches(local):
    local.record(episode(f"rule {n}", "deploy the web service today", bucket="tool_choice") for n in range(300))
    local.add("keep it brief", prompt="deploy the web service today again", bucket="tone_format")
    assert "keep it brief" in texts(local.recall("deploy the web service today", k=3))


def test_a_request_after_a_long_pasted_text_is_seen(local):
    local.add("Deploy to staging first")
    assert texts(local.recall("warning line " * 50_000 + "deploy it to staging")) == ["Deploy to staging first"]


def test_near_misses_are_shown_only_beside_a_close_match_that_clears_the_bar():
    bar = Cutoffs(0.25, 0.2)
    counts = [len(relevant(candidates((0, best), (0, 0.22), (0, 0.1)), bar)) for best in (0.24, 0.3, 0.8)]
    assert counts == [0, 2, 1]


def test_the_bar_depends_on_the_embedder_unless_the_caller_sets_it():
    query = typical_request()
    assert cutoffs_for(MINILM_TAG, query, 20, None).threshold < cutoffs_for(MINILM_TAG, query, 2_000, None).threshold
    assert cutoffs_for("8::mine", query[:8], 2_000, None) == Cutoffs(0.3, 0.3)
    assert cutoffs_for(MINILM_TAG, 0 * query, 2_000, 0.6) == Cutoffs(0.6, 0.6)


def test_the_shipped_typical_request_is_the_mean_of_its_source(minilm):
    requests = (Path(__file__).parent / "fixtures" / "requests.txt").read_text(encoding="utf-8").splitlines()
    mean = Embedder(None, timeout=5, download=False).embed(requests).mean(axis=0)
    # The quantised model rounds a little differently on each kind of processor.
    assert np.allclose(mean, typical_request(), atol=0.005)


def test_a_generic_request_needs_more_than_a_faint_likeness(path, minilm):
    memory = Memory(path)
    memory.add("I learn best from worked exercises, not lectures.")
    memory.add("Keep emails under 100 words.")
    generic = "Write a short speech about success."
    prompt, stored = Embedder(None, timeout=5, download=False).embed([generic, memory.list()[0].text])
    assert prompt @ stored > MINILM_THRESHOLD
    assert memory.recall(generic).status == "no_match"
    assert texts(memory.recall("Write an email to the supplier about the delay")) == ["Keep emails under 100 words."]


@pytest.mark.parametrize("layout", ["{request} {paste}", "{paste} {request}"])
def test_a_paste_does_not_drown_the_request_beside_it(path, minilm, layout):
    memory = Memory(path)
    memory.add("I am allergic to peanuts.")
    paste = "The committee met on Tuesday and approved the minutes of the last session. " * 20
    prompt = layout.format(request="Which nuts can safely go into the snack mix that I am making?", paste=paste)
    assert texts(memory.recall(prompt)) == ["I am allergic to peanuts."]


@pytest.mark.parametrize(
    ("stored", "prompt"),
    [
        ("Stop dropping the tables", "drop a table"),
        ("Pas de café le soir", "un CAFE noir"),
        ("Не удаляй миграции", "добавь миграции"),
        ("不要删除数据库", "请备份数据库"),
        ("हिंदी में जवाब दो", "हिंदी कविता"),
    ],
)
def test_keywords_match_across_endings_accents_and_scripts(path, stored, prompt):
    memory = Memory(path)
    memory.add(stored)
    assert texts(memory.recall(prompt)) == [stored]
    assert texts(memory.recall("What is the weather in Oslo?")) == []
