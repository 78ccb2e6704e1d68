import json
from pathlib import Path

import pytest

import sayso
from sayso.rubric._agreement import kappa
from tests.support.judges import RUBRIC, scripted_judge

FIXTURES = Path(__file__).parents[1] / "rubric" / "fixtures"
FIRST, SECOND = [2, 4, 4, 7, 9, 9, 10, 0], [2, 5, 4, 7, 6, 9, 9, 3]
# From scikit-learn's cohen_kappa_score, with labels=range(11).
EXPECTED = {"mean_kappa": 0.4286, "linear_kappa": 0.7091, "quadratic_kappa": 0.8589}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(scores):
    return [
        sayso.assess(f"Report {index}.", rubric=RUBRIC, model=scripted_judge(score)).to_dict()
        for index, score in enumerate(scores)
    ]


def test_sets_pair_by_target_whatever_their_order_and_form(cli):
    Path("a").mkdir()
    for index, result in enumerate(results([*FIRST, 5])):
        Path(f"a/{index}.json").write_text(json.dumps(result, indent=2), "utf-16")
    Path("b.jsonl").write_text("\r\n\r\n".join(map(json.dumps, reversed(results(SECOND)))), "utf-8-sig")
    Path("b.json").write_text(json.dumps(results(SECOND)))
    for args in (["a", "b.jsonl"], ["--run1", "a/*.json", "--run2", "b.json"]):
        report = json.loads(cli("agreement", *args, "--json").out)
        assert {key: report[key] for key in EXPECTED} == EXPECTED
        assert (report["matched_dims"], report["unpaired_results_run1"]) == (8, ["8.json"])


def test_a_result_of_hermes_rubric_is_compared_and_unscored_dimensions_are_left_out(cli):
    done = cli("agreement", FIXTURES / "hermes-result.json", FIXTURES / "result-format-1.json", "--out", "k.json")
    report = json.loads(Path("k.json").read_text())
    assert [(row["dim_name"], row["score_run1"], row["score_run2"]) for row in report["per_dimension"]] == [
        ("Clarity", 7, 7)
    ]
    assert (report["unmatched_run1"], report["unmatched_run2"], report["unscored_dims"]) == (["Tone"], ["Length"], 1)
    assert done.code == 0 and "Kappa, quadratic  1.00" in done.out and "unsteady" in done.out


def test_the_report_does_not_overwrite_a_set(cli):
    Path("a.json").write_text(saved := json.dumps(results([3])))
    done = cli("agreement", "a.json", "a.json", "--out", "a.json")
    assert (done.code, Path("a.json").read_text()) == (1, saved) and "overwrite" in done.err


def test_kappa_at_its_ends():
    assert kappa([(5, 5)] * 3) == kappa([(1, 1), (9, 9)], "quadratic") == 1
    assert kappa([(5, 6)] * 3) == 0 and kappa([(0, 10), (10, 0)], "linear") == -1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("{", "not valid JSON"),
        ('{"a": 1}\n{"a":', "line 2 of"),
        ("[]", "holds no result"),
        ('{"a": 1}', "no list of per_dim_scores"),
        ('{"schema_version": "2.0"}', "Upgrade sayso"),
        ('{"per_dim_scores": [{"dim_name": "Clarity", "score": 85}]}', "must be a number from 0 to 10"),
        ('{"per_dim_scores": [{"dim_name": "Other", "score": 5}]}', "no scored dimension in common"),
    ],
)
def test_what_cannot_be_compared_exits_1_with_the_cause(cli, text, cause):
    if text:
        Path("b.json").write_text(text)
    done = cli("agreement", FIXTURES / "hermes-result.json", "b.json")
    assert done.code == 1 and cause in done.err


def test_it_takes_exactly_two_sets(cli):
    done = cli("agreement", "a.json")
    assert done.code == 2 and "two sets" in done.err
