import pytest

import sayso
from sayso.rubric import load_result, load_rubric
from tests.support.judges import rubric_of, scripted_judge, with_replies

TEXT = "The build works."
BANDS = {1: "Unclear.", 3: "Fair.", 5: "Plain."}


@pytest.mark.parametrize("scale", ["1-5", "1 to 5", [1, 5], {"Min": 1, "Max": 5}])
@pytest.mark.parametrize(("mark", "score"), [(5, 10), (4, 7.5), (1, 0)])
def test_a_mark_on_the_rubrics_scale_becomes_a_score_of_ten(scale, mark, score, caplog):
    judge = scripted_judge(mark)
    result = sayso.assess(TEXT, rubric={**rubric_of("clarity", bands=BANDS), "scale": scale}, model=judge)
    assert (result.aggregate, result.per_dim_scores[0].mark) == (score, mark)
    assert "from 1 (fails it) to 5 (fully meets it)" in judge.prompts[1] and not caplog.text
    assert result.schema_version == "1.1" and load_result(result.to_dict()) == result


def test_dimensions_may_differ_in_scale():
    rubric = rubric_of("clarity", "depth", "tone")
    rubric["dimensions"][0]["scale"], rubric["dimensions"][1]["scale"] = 1, 100
    judge = scripted_judge({"clarity": 1, "depth": "85/100", "tone": 7})
    assert sayso.assess(TEXT, rubric=rubric, model=judge).scores == {"clarity": 10, "depth": 8.5, "tone": 7}
    assert all(f"Scale: 0 to {top}." in judge.prompts[1] for top in (1, 100, 10))


@pytest.mark.parametrize("mark", [0, 8, "4/10"])
def test_a_mark_off_the_scale_is_no_score(mark):
    judge = with_replies(score=[{"clarity": {"score": mark}}] * 2)
    [score] = sayso.assess(TEXT, rubric=rubric_of("clarity", scale="1-5"), model=judge).per_dim_scores
    assert score.score is None and "from 1 to 5" in score.unscored_reason


@pytest.mark.parametrize("scale", ["5-1", "likert", [1, 3, 5], "0-1000", True])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(sayso.InputError, match="scale"):
        load_rubric({**rubric_of("clarity"), "scale": scale})


def test_bands_that_end_early_are_warned_of(caplog):
    result = sayso.assess(TEXT, rubric=rubric_of("clarity", bands=BANDS), model=scripted_judge(5))
    assert "bands of Clarity end at 5" in caplog.text and "end at 5" in result.coverage.limitations[0]


@pytest.mark.parametrize(
    ("criteria", "warns"),
    [
        ("Rate the clarity from 1 to 5.", True),
        ("On a scale of 1 (poor) to 5 (excellent), how clear is it?", True),
        ("Use a 7-point scale.", True),
        ("Give a score out of 100.", True),
        ("1 = unreadable, 3 = fair, 5 = plain", True),
        ("Score 1 if it is polite. Score 0 if not.", True),
        ("Score it from 1 to 10.", False),
        ("It has 1 to 3 examples, in 3-5 sentences.", False),
        ("It states the interest rate for 1 to 5 years.", False),
        ("It gives the pass rate, such as 9 out of 12 tests.", False),
    ],
)
def test_criteria_for_another_scale_are_warned_of(criteria, warns):
    assert bool(load_rubric(rubric_of("clarity", description=criteria)).warnings) is warns
