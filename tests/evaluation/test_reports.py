import csv
import io
from xml.etree import ElementTree

import pytest

import sayso
from sayso.evaluation import Floors
from sayso.testing import assert_no_regression, assert_no_risk, assert_scores
from tests.evaluation.conftest import RUBRIC, evaluated, judge, plans

KEY = "ghp_" + "a1B2c3D4e5" * 4
ODD = f"=1+1 Perhaps </td><script>alert(1)</script> ]]> & \x1b[2J\x00\ud800 {KEY}"


@pytest.fixture
def mixed():
    return evaluated([*plans(2), {**plans(1)[0], "id": ODD, "question": ODD, "answer": ODD}, {"id": "blank"}])


def test_junit_has_a_test_for_each_row(mixed):
    text = mixed.to_junit(Floors(floor=5))
    suite = ElementTree.fromstring(text.encode()).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "1"] and KEY not in text
    failure = suite.find("testcase/failure")
    assert failure.get("message") == "Clarity is 2, below the floor of 5." and "<script>" in failure.text


def test_a_cell_is_never_a_formula(mixed):
    header, first, _, odd, _ = csv.reader(io.StringIO(mixed.to_csv().removeprefix("\ufeff")))
    assert dict(zip(header, first, strict=True))["clarity"] == "9"
    assert [cell[:3] for cell in odd[:3]] == ["'=1"] * 3 and KEY not in "".join(odd)


def test_the_summary_is_safe_for_a_terminal(mixed):
    text = mixed.summary(Floors(floor={"Clarity": 5}))
    assert text.startswith("4 rows: 2 passed, 1 failed, 1 not evaluated.") and "\x1b" not in text and KEY not in text


def test_a_floor_catches_what_the_mean_hides():
    result = sayso.assess("Perhaps so.", rubric=RUBRIC, model=judge())
    assert_scores(result, minimum_score=5, floor={"*": 8, "clarity": 2})
    with pytest.raises(AssertionError) as caught:
        assert_scores(result, floor=5)
    assert str(caught.value).splitlines()[1:] == [
        "  Clarity is 2, below the floor of 5.",
        "    A scripted score.",
        '    against, target:1: "Perhaps so."',
    ]


def test_no_score_never_passes():
    with pytest.raises(AssertionError, match="Clarity has no score"):
        assert_scores(sayso.assess("Fine.", rubric=RUBRIC, model=lambda prompt: "No."), floor=0)
    with pytest.raises(sayso.InputError, match="no row has a score"):
        assert_scores(sayso.evaluate(plans(1), model=None), floor=5)
    with pytest.raises(sayso.InputError, match="checked no row"):
        assert_no_risk(evaluated([{"answer": "Fine."}]))


@pytest.mark.parametrize("options", [{}, {"floor": 11}, {"floor": {"clarty": 5}}, {"floor": 5, "pass_rate": 95}])
def test_bad_floors_are_errors(options):
    with pytest.raises(sayso.InputError):
        assert_scores(evaluated(plans(1)), **options)


def test_assertions_on_a_dataset():
    good, bad = evaluated(plans(10)), evaluated(plans(10, wrong=[3]))
    assert_scores(bad, floor=5, pass_rate=0.9)
    assert_no_risk(good)
    assert_no_regression(good, bad)
    with pytest.raises(AssertionError, match=r"q3  What does plan 3 cost\?\n    Clarity is 2"):
        assert_scores(bad, floor=5)
    for result in bad, bad.rows[3].verdict:
        with pytest.raises(AssertionError, match=r'"\$780" is'):
            assert_no_risk(result)
    with pytest.raises(AssertionError, match=r"Clarity fell from 9\.00 to 2\.70"):
        assert_no_regression(good, evaluated(plans(10, wrong=range(9))))
