import hashlib
import json
import pickle
from pathlib import Path

import pytest

import sayso
from sayso import FeedbackPolicy
from sayso.models import CallableModel, Reply
from sayso.rubric import load_result, load_rubric
from tests.support.judges import RUBRIC, rubric_of, scripted_judge, with_replies

TEXT = "The build works. It is slow."
FIXTURES = Path(__file__).parent / "fixtures"


def paths(value, prefix=""):
    """Every key in some JSON, with its parents."""
    if isinstance(value, list):
        return {path for item in value for path in paths(item, prefix)}
    if not isinstance(value, dict) or prefix.endswith("source_class_mix."):
        return set()
    return {path for key, inner in value.items() for path in (prefix + key, *paths(inner, f"{prefix}{key}."))}


def test_a_result_has_every_key_of_hermes_rubric_and_of_format_1():
    judge = scripted_judge(10, cite=[1, 99], confidence="low")
    rubric = load_rubric(FIXTURES / "result-format-1.json")
    ours = paths(sayso.assess(TEXT, rubric=rubric, model=judge, budget_bytes=20).to_dict())
    for name in ("hermes-result.json", "result-format-1.json"):
        assert paths(json.loads((FIXTURES / name).read_text())) <= ours


def test_a_result_of_format_1_still_opens():
    result = load_result(FIXTURES / "result-format-1.json")
    assert (result.aggregate, result.scores) == (8.0, {"clarity": 7, "depth": None, "length": 10})
    assert result.evidence_citations[0].citations[0].quote == "The build works."
    assert [finding.kind for finding in result.feedback().findings] == ["evidence_gap", "coverage_gap"]


def test_a_result_of_hermes_rubric_serves_as_a_rubric():
    assert [each.id for each in load_rubric(FIXTURES / "hermes-result.json").dimensions] == ["clarity", "depth", "tone"]


@pytest.mark.parametrize("version", ["1.2", "2.0", 2, "10"])
@pytest.mark.parametrize("load", [load_result, load_rubric])
def test_a_result_of_a_newer_format_is_refused(load, version):
    newer = {**json.loads((FIXTURES / "result-format-1.json").read_text()), "schema_version": version}
    with pytest.raises(sayso.InputError, match="Upgrade sayso"):
        load(newer)


def test_a_result_whose_lists_do_not_match_is_refused():
    damaged = {**json.loads((FIXTURES / "result-format-1.json").read_text()), "per_dim_scores": []}
    with pytest.raises(sayso.InputError, match="one entry for each dimension"):
        load_result(damaged)


def test_a_result_survives_json_and_pickle():
    rubric = {"dimensions": [*RUBRIC["dimensions"], {"id": "own", "check": str.isascii}]}
    result = sayso.assess(TEXT, rubric=rubric, model=scripted_judge())
    assert json.loads(result.to_json()) == result.to_dict() == json.loads(result.model_dump_json())
    assert load_result(result.to_dict()) == result == pickle.loads(pickle.dumps(result))


def test_the_receipt_has_the_model_full_hashes_calls_and_tokens():
    model = CallableModel(
        lambda prompt: Reply("Disclosure: none\n" + scripted_judge()(prompt), 100, 7), id="acme:judge"
    )
    result = sayso.assess(TEXT, rubric=RUBRIC, context="Notes.", variant="v1", model=model)
    receipt = result.receipt
    assert (receipt.model_id, receipt.backend) == ("acme:judge", "acme+batch")
    assert (receipt.calls, receipt.input_tokens, receipt.output_tokens) == (2, 200, 14)
    assert receipt.inputs.target_hash_sha256 == hashlib.sha256(TEXT.encode()).hexdigest()
    assert receipt.inputs.context_hash_sha256 == hashlib.sha256(b"Notes.").hexdigest()
    rubric = json.dumps(result.to_dict()["rubric"], sort_keys=True).encode()
    assert receipt.pipeline.stage_1_rubric_hash_sha256 == hashlib.sha256(rubric).hexdigest()
    assert receipt.pipeline.disclosures == ["none"]


@pytest.fixture
def mixed():
    cited = {"for": [1], "against": [2]}
    evidence = {
        "good": cited,
        "poor": cited,
        "bare": {"for": []},
        "weak": {**cited, "confidence": "low"},
        "lost": cited,
    }
    scores = {"good": 9, "poor": 4, "bare": 1, "weak": 5}
    judge = with_replies(evidence=[evidence], score=[scores, "no"])
    return sayso.assess(TEXT, rubric=rubric_of(*evidence), model=judge)


def test_feedback_has_three_kinds_and_the_worst_comes_first(mixed):
    feedback = mixed.feedback(FeedbackPolicy(minimum_score=7))
    assert [(finding.kind, finding.dimension_id) for finding in feedback.findings] == [
        *(("evidence_gap", "bare"), ("quality_gap", "poor"), ("evidence_gap", "weak"), ("coverage_gap", None))
    ]
    assert feedback.strengths == ("Good",) and json.loads(feedback.to_json()) == feedback.to_dict()
    assert all(words in feedback.to_prompt() for words in ("Poor scored 4", '"It is slow."', "Not scored: Lost"))


def test_the_policy_decides(mixed):
    def kinds(**policy):
        return [finding.kind for finding in mixed.feedback(FeedbackPolicy(**policy)).findings]

    assert "quality_gap" not in kinds() + kinds(minimum_score=4)
    assert kinds(max_findings=1) == ["coverage_gap"]
    assert mixed.feedback(FeedbackPolicy(max_findings=1)).needs_revision
    assert mixed.feedback(FeedbackPolicy(7, include_strengths=False)).strengths == ()


@pytest.mark.parametrize("policy", [{"minimum_score": 11}, {"minimum_score": float("nan")}, {"max_findings": 0}])
def test_a_bad_policy_is_refused(policy):
    with pytest.raises(sayso.InputError, match=next(iter(policy))):
        FeedbackPolicy(**policy)
