import json
import threading
from pathlib import Path

import pytest

import sayso
from sayso.evaluation import load_evaluation
from sayso.models import CallableModel, Reply
from tests.evaluation.conftest import RUBRIC, evaluated, judge, plans
from tests.support.judges import scripted_judge, stage_of


def test_each_row_is_scored_and_gated_in_order():
    seen = []
    result = evaluated(plans(6, wrong=[4]), progress=seen.append)
    assert [(row.id, row.aggregate, row.verdict.status) for row in result.rows[3:5]] == [
        ("q3", 8.5, "PASS"),
        ("q4", 5, "RISK"),
    ]
    assert result.means == {"clarity": 7.83, "depth": 8}
    assert [(each.done, each.total) for each in seen] == [(done, 6) for done in range(1, 7)]


def test_the_gate_runs_alone_and_only_on_evidence():
    result = sayso.evaluate(plans(2, wrong=[1]), model=None)
    assert [row.verdict.status for row in result.rows] == ["PASS", "RISK"] and "q1" in result.summary()
    bare = evaluated([{"answer": "All 14 tests pass."}])
    assert bare.rows[0].verdict is None and "did not check 1" in bare.notes[-1]


def test_the_local_verifier_can_join_the_gate():
    answer = "Reviewers praise its lavish rooftop garden, celebrity chefs and complimentary valet parking."
    rows = [{"answer": answer, "context": "The shop sells bread."}]
    statuses = [sayso.evaluate(rows, model=None, verify=verify).rows[0].verdict.status for verify in (None, "local")]
    assert statuses == ["PASS", "RISK"]


@pytest.mark.parametrize("limit", [1, 7])
def test_concurrency_is_reached_and_never_passed(limit):
    together, inner, running, most = threading.Barrier(limit, timeout=60), judge(), [], []

    def waiting(prompt):
        running.append(None)
        most.append(len(running))
        together.wait()
        running.pop()
        return inner(prompt)

    assert not any(row.error for row in evaluated(plans(14), model=waiting, concurrency=limit).rows)
    assert max(most) == limit


def test_a_row_that_the_judge_fails_on_loses_no_other_and_alone_is_tried_again():
    inner, broken = judge(), ["plan 1 "]
    model = CallableModel(lambda prompt: "No." if broken and broken[0] in prompt else inner(prompt), id="judge")
    first = evaluated(plans(3), model=model, out="run.jsonl")
    assert [row.aggregate for row in first.rows] == [8.5, None, 8.5] and "Clarity has no score" in first.rows[1].error
    broken.clear()
    second = evaluated(plans(3), model=model, out="run.jsonl")
    assert (second.usage.calls, second.usage.resumed_rows, second.rows[1].aggregate) == (2, 2, 8.5)


def test_a_crash_is_resumed():
    def crash(progress):
        if progress.done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluated(plans(10), out="run.jsonl", progress=crash, concurrency=1)
    with open("run.jsonl", "a") as file:
        file.write('{"evaluation_format": 1, "id": "q4", "aggreg')
    result = evaluated(plans(10), out="run.jsonl")
    assert (result.usage.resumed_rows, result.usage.calls) == (4, 12)
    assert load_evaluation("run.jsonl").rows == result.rows and not load_evaluation("run.jsonl").notes


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({}, 3),
        ({"rows": plans(3, wrong=[0])}, 2),
        ({"rows": [{**row, "reference": "Twenty."} for row in plans(3)]}, 0),
        ({"model": scripted_judge(1)}, 0),
        ({"rubric": "rag-answer"}, 0),
        ({"mask": ["plan"]}, 0),
        ({"resume": False}, 0),
    ],
)
def test_only_what_has_not_changed_is_resumed(changes, kept):
    evaluated(plans(3), out="run.jsonl")
    assert evaluated(**{"rows": plans(3), "out": "run.jsonl", **changes}).usage.resumed_rows == kept


def test_a_changed_check_or_context_file_is_not_resumed():
    def run(check, context):
        Path("notes.txt").write_text(context)
        rubric = {"dimensions": [{"id": "short", "check": check}]}
        return evaluated(plans(1), rubric=rubric, context_path="notes.txt", out="run.jsonl").usage.resumed_rows

    yes, no = (lambda text: True), (lambda text: False)
    assert [run(yes, "a"), run(yes, "a"), run(no, "a"), run(no, "b")] == [0, 1, 0, 0]


def test_tokens_are_totalled_and_a_cached_rerun_makes_no_call():
    inner = judge()

    def counted(prompt):
        return Reply(inner(prompt), 100, 10)

    first, second = (evaluated(plans(20), model=counted, cache_dir="cache").usage for _ in range(2))
    assert (first.calls, first.cache_hits, first.input_tokens, first.output_tokens) == (40, 0, 4000, 400)
    assert (second.calls, second.cache_hits, second.input_tokens, len(inner.prompts)) == (0, 40, 0, 40)


def test_a_dry_run_counts_what_a_real_one_then_does():
    model, rows = judge(), plans(5)
    rows[4]["contexts"] = [f"Fact {number} is of no use here." for number in range(100)]
    options = {"model": model, "cache_dir": "cache", "context_window_bytes": 1000}
    evaluated(rows[:2], **options)
    dry = evaluated(rows, dry_run=True, out="run.jsonl", **options)
    assert len(model.prompts) == 4 and not Path("run.jsonl").exists() and dry.rubric is None
    real = evaluated(rows, **options)
    assert (dry.usage.calls, dry.usage.cache_hits) == (real.usage.calls, 4) and real.usage.calls > 6
    assert dry.usage.input_tokens == pytest.approx(len("".join(model.prompts[4:])) / 4, rel=0.15)


def test_one_rubric_is_written_for_all_rows_and_kept_on_resuming():
    model = scripted_judge()
    for count in (2, 4):
        result = sayso.evaluate(plans(count), model=model, intent="Is it clear?", out="run.jsonl")
    assert [stage_of(prompt) for prompt in model.prompts].count("rubric") == 1 and result.usage.resumed_rows == 2


def test_a_judge_that_is_down_is_given_up_on_and_costs_no_earlier_result():
    calls = []

    def down(prompt):
        calls.append(prompt)
        raise ConnectionError("refused")

    evaluated(plans(2), out="run.jsonl")
    before = Path("run.jsonl").read_text()
    with pytest.raises(sayso.AssessmentError, match="cannot reach"):
        evaluated(plans(50), model=down, out="run.jsonl")
    assert len(calls) < 15 and Path("run.jsonl").read_text() == before


def test_another_file_is_not_overwritten():
    Path("rows.jsonl").write_text(text := json.dumps(plans(1)[0]))
    with pytest.raises(sayso.InputError, match="left alone"):
        evaluated("rows.jsonl", out="rows.jsonl")
    assert Path("rows.jsonl").read_text() == text


def test_the_gate_alone_does_not_erase_scores():
    evaluated(plans(1), out="run.jsonl")
    with pytest.raises(sayso.InputError, match="would erase"):
        sayso.evaluate(plans(1), model=None, out="run.jsonl")


def test_format_1_opens_and_a_newer_one_is_refused():
    stored = Path(__file__).with_name("evaluation-format-1.jsonl")
    [row] = load_evaluation(stored).rows
    assert (row.id, row.scores, row.verdict.status) == ("q0", {"clarity": 2, "depth": 8}, "RISK")
    Path("new.jsonl").write_text(stored.read_text().replace('"evaluation_format": 1', '"evaluation_format": 2'))
    for attempt in (lambda: load_evaluation("new.jsonl")), (lambda: evaluated(plans(1), out="new.jsonl")):
        with pytest.raises(sayso.InputError, match="Upgrade sayso"):
            attempt()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rubric": None}, "give a rubric"),
        ({"rubric": "correctness"}, "no column holds one"),
        ({"model": None, "rubric": RUBRIC}, "rubric is for a judge"),
        ({"cache": "x"}, "Did you mean cache_dir"),
        ({"sources": ["x"]}, "from each row"),
        ({"concurrency": 0}, "at least 1"),
        ({"verify": True}, "local"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(sayso.InputError, match=cause):
        evaluated(plans(1), **options)
