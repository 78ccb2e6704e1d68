import functools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser

import sayso
from sayso.models import CallableModel, OllamaModel, OpenAIModel
from sayso.rubric._judging import judge as judge_module
from tests.support.judges import RUBRIC, scripted_judge, with_replies

TEXT = "The build works. It is slow."
REPLY = '{"clarity": {"for": [1], "against": [], "score": %d}}'


def aggregate(model, folder):
    return sayso.assess(TEXT, rubric=RUBRIC, model=model, cache_dir=folder).aggregate


def written(body, **names):
    """A function as a notebook cell would define it."""
    exec(f"def judge(prompt): return {body}", names)
    return names["judge"]


class Counting:
    def __init__(self, score):
        self.settings, self.calls = {"score": score}, 0

    def __call__(self, prompt):
        self.calls += 1
        return REPLY % self.settings["score"]


@pytest.mark.parametrize(
    "make",
    [
        scripted_judge,
        Counting,
        lambda score: Counting(score).__call__,
        lambda score: lambda prompt: REPLY % score,
        lambda score: lambda prompt, score=score: REPLY % score,
        lambda score: functools.partial(lambda prompt, score: REPLY % score, score=score),
        lambda score: written(repr(REPLY % score)),
        lambda score: written("REPLY % SCORE", REPLY=REPLY, SCORE=score),
        lambda score: written("ask(prompt)", ask=written(repr(REPLY % score))),
        lambda score: written("config.reply", config=SimpleNamespace(reply=REPLY % score)),
        lambda score: written("next(replies)", replies=iter([REPLY % score] * 9)),
        lambda score: FakeListChatModel(responses=[REPLY % score]),
        lambda score: FakeListChatModel(responses=[REPLY % score]).invoke,
        lambda score: FakeListChatModel(responses=[REPLY % score]).bind(stop=None) | StrOutputParser(),
    ],
)
def test_judges_of_one_name_keep_their_own_scores(make, tmp_path):
    assert [aggregate(make(score), tmp_path) for score in (4, 9, 4)] == [4, 9, 4]
    assert len(list(tmp_path.rglob("*.json"))) == 4


def test_a_judge_that_counts_its_calls_is_the_same_until_it_is_changed(tmp_path):
    judge = Counting(4)
    assert ([aggregate(judge, tmp_path) for _ in range(3)], judge.calls) == ([4, 4, 4], 2)
    judge.settings["score"] = 9
    assert ([aggregate(judge, tmp_path) for _ in range(2)], judge.calls) == ([9, 9], 4)


def test_only_the_variables_that_a_judge_names_count(tmp_path, monkeypatch):
    judge = written("REPLY % int(os.environ['SCORE'])", REPLY=REPLY, os=os)
    for score, other in ("4", "a"), ("4", "b"), ("9", "b"):
        monkeypatch.setenv("SCORE", score)
        monkeypatch.setenv("OTHER", other)
        assert aggregate(judge, tmp_path) == int(score)
    assert len(list(tmp_path.rglob("*.json"))) == 4


def test_a_function_is_known_again_in_another_process(tmp_path):
    script = (
        "import sys, sayso\n"
        "from tests.support.judges import RUBRIC, scripted_judge\n"
        "judge = scripted_judge(cite={1, 'It is slow'})\n"
        "sayso.assess('It works. It is slow.', rubric=RUBRIC, model=judge, cache_dir=sys.argv[1])\n"
        "print(len(judge.prompts))"
    )
    command, root = [sys.executable, "-c", script, tmp_path], Path(__file__).parents[2]
    runs = [subprocess.check_output(command, cwd=root, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12"]
    assert list(map(int, runs)) == [2, 0]


def test_a_backends_server_and_thinking_count():
    assert len({OpenAIModel("any", base_url=f"http://127.0.0.1:{port}").fingerprint() for port in (1, 1, 2)}) == 2
    assert len({OllamaModel("any", host="127.0.0.1:1", think=think).fingerprint() for think in (False, True)}) == 2


def test_a_cached_rerun_is_free_and_identical(tmp_path, monkeypatch):
    judge = with_replies(score=["not JSON"])
    first = sayso.assess(TEXT, intent="Is it clear?", model=judge, cache_dir=tmp_path / "cache")
    monkeypatch.setattr(judge_module, "now", lambda: "2099-01-01T00:00:00+00:00")
    second = sayso.assess(TEXT, intent="Is it clear?", model=judge, cache_dir=tmp_path / "cache")
    assert len(judge.prompts) == 4 and second.to_json() == first.to_json()


def test_a_cache_inside_the_target_is_not_part_of_it(tmp_path):
    (tmp_path / "a.md").write_text(TEXT)
    judge = scripted_judge()
    first, second = (sayso.assess_path(tmp_path, rubric=RUBRIC, model=judge, cache_dir=tmp_path) for _ in range(2))
    assert first == second and len(judge.prompts) == 2


def test_the_cache_tells_texts_and_models_apart(tmp_path):
    def score(text, name, number):
        model = CallableModel(scripted_judge(number), id=name)
        return sayso.assess(text, rubric=RUBRIC, model=model, cache_dir=tmp_path).aggregate

    assert [score(TEXT, "a", 1), score(TEXT, "b", 2), score("Other.", "a", 3), score(TEXT, "a", 4)] == [1, 2, 3, 1]


def test_the_cache_keeps_no_failure_and_mends_itself(tmp_path):
    judge = with_replies(score=["no", "no"])
    assert sayso.assess(TEXT, rubric=RUBRIC, model=judge, cache_dir=tmp_path).aggregate is None
    assert sayso.assess(TEXT, rubric=RUBRIC, model=judge, cache_dir=tmp_path).aggregate == 8
    assert len(judge.prompts) == 4
    for file in tmp_path.rglob("*.json"):
        file.write_text('{"time": ')
    assert sayso.assess(TEXT, rubric=RUBRIC, model=judge, cache_dir=tmp_path).aggregate == 8


def test_a_full_disk_costs_the_cache_and_not_the_result(tmp_path, monkeypatch, caplog):
    def full(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", full)
    assert sayso.assess(TEXT, rubric=RUBRIC, model=scripted_judge(), cache_dir=tmp_path).aggregate == 8
    assert "No space left" in caplog.text and list(tmp_path.glob("*/*")) == []


def test_a_judge_that_logs_its_calls_is_the_same_for_every_worker(tmp_path):
    judge = scripted_judge()
    grade = functools.partial(sayso.assess, rubric=RUBRIC, model=judge, cache_dir=tmp_path)
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(grade, (f"Run {number} works." for number in range(20))))
    assert len(judge.prompts) == 40
