import pytest

import sayso
from tests.support.judges import RUBRIC, rubric_of, scripted_judge, with_replies

TEXT = "The build works. It is slow."


def moves(result):
    return [(clamp.rule, clamp.before, clamp.after) for clamp in result.per_dim_scores[0].clamps]


@pytest.mark.parametrize(("given", "kept"), [(10, 7), (5, 5), (0, 3)])
def test_hedged_evidence_stays_within_3_to_7(given, kept):
    result = sayso.assess(TEXT, rubric=RUBRIC, model=scripted_judge(given, confidence="low"))
    assert result.aggregate == kept and result.evidence_citations[0].hedge
    assert moves(result) == [("hedged", given, kept)] * (given != kept)
    assert result.hedge_dims == ["Clarity"] * (given != kept)


@pytest.mark.parametrize("cite", [[], ["made up words here"], ["S1"]])
@pytest.mark.parametrize(("given", "kept"), [(10, 3), (2, 2), (0, 0)])
def test_no_evidence_in_the_target_is_at_most_3_and_never_raised(cite, given, kept):
    result = sayso.assess(
        TEXT, rubric=RUBRIC, sources=["True."], model=scripted_judge(given, cite=cite, confidence="low")
    )
    assert result.aggregate == kept
    assert moves(result) == [("no_evidence", given, kept)] * (given != kept)


@pytest.mark.parametrize("target", ["", " \n\t"])
def test_an_empty_target_scores_0_without_a_call(target):
    judge = scripted_judge(10)
    result = sayso.assess(target, rubric="linkedin-post", model=judge)
    assert (set(result.scores.values()), result.aggregate, judge.prompts) == ({0}, 0, [])
    assert result.feedback().needs_revision


@pytest.fixture
def project(tmp_path):
    (tmp_path / "README.md").write_text("# src/retry.py\nIt retries on failure.\n")
    (tmp_path / "app.py").write_text("def retry(): ...\n")
    return tmp_path


def test_behaviour_backed_only_by_docs_is_at_most_6(project):
    result = sayso.assess_path(project, rubric=RUBRIC, model=scripted_judge(9, cite="retries"))
    assert moves(result) == [("docs_only", 9, 6)]
    assert result.per_dim_scores[0].citation_source_weight == 0.7
    assert result.evidence_citations[0].source_class_mix == {"readme": 1} | dict.fromkeys(
        ["code", "test", "config", "doc", "other"], 0
    )
    assert (
        sayso.assess_path(project, rubric=RUBRIC, model=scripted_judge(9, cite="retries", against="def")).aggregate == 6
    )


def test_code_prose_targets_and_questions_of_style_are_not_capped(project):
    docs = scripted_judge(9, cite="retries")
    assert sayso.assess_path(project, rubric=RUBRIC, model=scripted_judge(9, cite="retr")).aggregate == 9
    assert sayso.assess_path(project / "README.md", rubric=RUBRIC, model=docs).aggregate == 9
    assert sayso.assess_path(project, rubric=rubric_of("tone", behaviour=False), model=docs).aggregate == 9


def test_the_aggregate_is_weighted_and_a_rubrics_hedge_flag_clamps_nothing():
    rubric = rubric_of("a", "b")
    rubric["dimensions"][0] |= {"weight": 2, "hedge": True}
    result = sayso.assess(TEXT, rubric=rubric, model=scripted_judge({"a": 10, "b": 3}))
    assert (result.aggregate, result.hedge_dims) == (7.7, ["A"])


def test_bands_and_the_intent_reach_the_scorer():
    judge = scripted_judge()
    rubric = rubric_of("a", bands={"0-4": "Vague.", 10: "Exact."})
    sayso.assess(TEXT, rubric=rubric, intent="For a new hire.", scope_class="gate-plan", model=judge)
    assert "Score 0-4: Vague. Score 10: Exact." in judge.prompts[1]
    assert all("For a new hire." in prompt and "go or no-go" in prompt for prompt in judge.prompts)


@pytest.mark.parametrize(
    ("check", "score"),
    [
        ({"count": "words", "min": 6, "max": 6}, 10),
        ({"count": "words", "max": 5}, 5),
        ({"count": "words", "min": 60}, 0),
        ({"count": "characters", "max": 14}, 3),
        ({"count": "hashtags", "max": 0}, 10),
        (lambda text: "slow" not in text, 0),
        (lambda text: (6.5, "Fair."), 6.5),
        (lambda text: 85, None),
        (lambda text: float("nan"), None),
        (lambda text: 1 / 0, None),
    ],
)
def test_a_check_costs_no_call(check, score):
    judge = scripted_judge()
    result = sayso.assess(TEXT, rubric=rubric_of("length", check=check), model=judge)
    assert (result.aggregate, result.per_dim_scores[0].decided_by, judge.prompts) == (score, "check", [])


def test_checks_alone_give_no_aggregate_when_the_judge_fails():
    result = sayso.assess("word " * 100, rubric="linkedin-post", model=with_replies(evidence=["no", "no"]))
    assert result.scores["length_fit"] == 10 and result.aggregate is None
