import json
from pathlib import Path

import pytest

from sayso.models import CallableModel
from tests.evaluation.conftest import RUBRIC, evaluated, judge, plans
from tests.support.judges import rubric_of, scripted_judge

JUDGED = ["rows.json", "--rubric", "rubric.json"]


@pytest.fixture
def model(monkeypatch):
    scripted = judge()
    for command in ("eval", "assess"):
        monkeypatch.setattr(
            f"sayso.cli._commands.{command}.open_model", lambda args: CallableModel(scripted, id="judge")
        )
    Path("rubric.json").write_text(json.dumps(RUBRIC))
    Path("rows.json").write_text(json.dumps(plans(4, wrong=[2])))
    return scripted


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ([], 0),
        (["--minimum-score", 5], 0),
        (["--minimum-score", 6], 5),
        (["--floor", 5], 5),
        (["--floor", "Depth=5"], 0),
        (["--floor", 5, "--floor", "clarity=2"], 0),
        (["--floor", 5, "--pass-rate", 0.75], 0),
        (["--fail-on-risk"], 5),
        (["--fail-on-risk", "--disable", "unsupported_figure"], 0),
        (["--floor", 5, "--dry-run"], 0),
    ],
)
def test_exit_codes(cli, model, options, code):
    assert cli("eval", *JUDGED, *options).code == code


def test_every_output_is_written_though_a_row_is_bad(cli, model):
    Path("rows.json").write_text(json.dumps([{"Reply": "Fine."}, {"Reply": None}]))
    outputs = ["--out", "o.jsonl", "--html", "o.html", "--junit", "o.xml", "--csv", "o.csv"]
    done = cli("eval", *JUDGED, "--column", "answer=Reply", *outputs)
    assert done.code == 3 and "Item 2: it has no answer." in done.out and "Judge: 2 calls" in done.out
    assert all("it has no answer" in Path(name).read_text("utf-8") for name in outputs[1::2])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([*JUDGED, "--floor", "clarty=5"], "It has: clarity, depth"),
        ([*JUDGED, "--floor", "high"], "DIMENSION=NUMBER"),
        ([*JUDGED, "--pass-rate", 95], "such as 0.95"),
        ([*JUDGED, "--csv", "rows.json"], "would overwrite"),
        ([*JUDGED, "--junit", "gone/o.xml"], "cannot write"),
        ([*JUDGED, "--column", "Reply"], "FIELD=NAME"),
        (["rows.json", "--gate-only", "--floor", 5], "--floor needs a judge"),
        (["rows.json"], "give --rubric"),
    ],
)
def test_bad_usage_is_refused_before_any_call(cli, model, args, cause):
    done = cli("eval", *args)
    assert (done.code, model.prompts) == (2, []) and cause in done.err


def test_risk_cannot_be_passed_by_having_no_evidence(cli, model):
    done = cli("eval", *JUDGED, "--column", "sources=", "--fail-on-risk")
    assert done.code == 2 and "the gate checked no row" in done.err


def test_assess_has_floors_and_a_reference(cli, model):
    Path("right.txt").write_text("Twenty.")
    args = ["assess", "-", "--rubric", "rubric.json", "--reference", "right.txt", "--minimum-score", 5]
    assert cli(*args, stdin="Perhaps so.").code == 0 and "[R1] Twenty." in model.prompts[0]
    done = cli(*args, "--floor", 5, stdin="Perhaps so.")
    assert done.code == 5 and "Clarity is 2, below the floor of 5." in done.err


def test_compare_fails_ci_only_when_asked(cli):
    evaluated(plans(20), out="a.jsonl")
    evaluated(plans(20, wrong=range(10)), out="b.jsonl")
    done = cli("compare", "a.jsonl", "b.jsonl")
    assert done.code == 0 and "q0: Clarity 9 to 2" in done.out
    done = cli("compare", "a.jsonl", "b.jsonl", "--fail-if-worse", "--json")
    assert done.code == 5 and len(json.loads(done.out)["worse"]) == 10
    assert cli("compare", "b.jsonl", "a.jsonl", "--fail-if-worse").code == 0
    Path("rows.jsonl").write_text(json.dumps(plans(1)[0]))
    assert "not a row that `sayso eval --out` wrote" in cli("compare", "a.jsonl", "rows.jsonl").err


def test_agreement_says_first_that_changed_answers_are_left_out(cli):
    for name, wrong in ("a", ()), ("b", range(3)):
        result = evaluated(plans(8, wrong), out=f"{name}.jsonl")
        Path(f"{name}.json").write_text(json.dumps([row.assessment.to_dict() for row in result.rows]))
    for suffix in ("jsonl", "json"):
        done = cli("agreement", f"a.{suffix}", f"b.{suffix}")
        assert done.out.startswith("WARNING: 3 of 8 results") and "sayso compare" in done.err
        assert "LEFT OUT" in json.loads(cli("agreement", f"a.{suffix}", f"b.{suffix}", "--json").out)["warnings"][0]


@pytest.mark.parametrize(
    ("name", "text", "options", "pairs"),
    [
        ("l.csv", "ID;Clarity;depth;Note\nq0;9;;fine\nq1;2,5;8;\n", [], [(9, 9), (2, 2.5), (8, 8)]),
        ("l.csv", "id,dimension,score\nq0,clarity,9\nq0,Depth,7\n", [], [(9, 9), (8, 7)]),
        ("l.csv", "id,clarity\nq0,5\nq1,2\n", ["--label-scale", "1-5"], [(4.6, 5), (1.8, 2)]),
        ("l.jsonl", '{"id": "q0", "label": true}\n{"id": "q1", "label": "Fail"}', ["--pass-mark", 7], [(1, 1), (0, 0)]),
    ],
)
def test_agreement_with_a_teams_labels(cli, name, text, options, pairs):
    evaluated(plans(3, wrong=[1]), out="run.jsonl")
    Path(name).write_text(text)
    report = json.loads(cli("agreement", "run.jsonl", "--labels", name, *options, "--json").out)
    assert [(row["score_run1"], row["score_run2"]) for row in report["per_dimension"]] == pairs


def test_labels_are_on_the_rubrics_own_scale(cli):
    evaluated(plans(2), rubric=rubric_of("clarity", scale="1-5"), model=scripted_judge(4), out="run.jsonl")
    Path("l.csv").write_text("id,clarity\nq0,4\nq1,4\nq9,1\n")
    done = cli("agreement", "run.jsonl", "l.csv")
    assert "Same score        100%" in done.out and "1 of 3 labelled ids have no result" in done.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,clarity\nq0,85\n", "line 2 of l.csv: the label 85 is not from 0 to 10"),
        ("id,clarity\nq0,pass\n", "--pass-mark"),
        ("id,clarity\nq0,5\nq0,6\n", "second label"),
        ("id,tone\nq0,5\n", "has no labels"),
        ("id,clarity\nx,5\n", "such as 'q0'"),
        ("clarity\n5\n", "no id"),
    ],
)
def test_bad_labels(cli, text, cause):
    evaluated(plans(1), out="run.jsonl")
    Path("l.csv").write_text(text)
    done = cli("agreement", "run.jsonl", "l.csv")
    assert done.code == 1 and cause in done.err
