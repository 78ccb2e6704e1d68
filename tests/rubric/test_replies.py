import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sayso
from sayso.models import CallableModel, ModelUnavailableError, ReplyCutError
from tests.support.judges import RUBRIC, dimensions_in, rubric_of, scripted_judge, with_replies

TEXT = "The build works. It is slow."
TWO = rubric_of("clarity", "depth")


@pytest.mark.parametrize(
    "reply",
    [
        'Here:\n```json\n{"clarity": {"score": 8, // good\n}, "depth": {"score": "5/10",},}\n```\nDone.',
        '<think>{"clarity": 1}</think>{"clarity": {"why": "a\nb \\d", "score": 8.0}, "depth": "5 out of 10"}',
        '{"clarity": {"why": "It says "works", twice.", "score": 8}\n "depth": {"score": 5}, ...}',
        '**Clarity**\n```json\n{"clarity": {"score": 8}}\n```\n**Depth**\n```json\n{"depth": {"score": 5}}\n```',
        '{"Clarity": 8, "DEPTH": {"Score": "5"}}',
        '{"scores": {"clarity": 8, "depth": 5}}',
        '{"dimensions": [{"id": "depth", "score": 5}, {"dim_name": "Clarity", "score": 8}]}',
        '```json\n[{"dim_id": "clarity", "score": 8}, {"dim_id": "depth", "score": 5}]\n```',
    ],
)
def test_untidy_scores_are_read_at_the_first_try(reply):
    result = sayso.assess(TEXT, rubric=TWO, model=with_replies(score=[reply]))
    assert (result.scores, result.receipt.calls) == ({"clarity": 8, "depth": 5}, 2)


@pytest.mark.parametrize(
    "reply",
    [
        {"for": [1], "against": [2]},
        {"for": [[1]], "against": [[2]]},
        {"Clarity": {"Supporting": 1, "Opposing": "2"}},
        {"clarity": {"evidence": {"for": [1], "against": [2]}}},
        {
            "evidence": [
                {"id": "clarity", "citations": [{"unit": 1, "stance": "for"}, {"unit": 2, "stance": "AGAINST"}]}
            ]
        },
        {"clarity": [{"quote": "The build works", "supports": True}, {"unit": 2, "supports": False}]},
    ],
)
def test_evidence_is_read_in_many_shapes(reply):
    result = sayso.assess(TEXT, rubric=RUBRIC, model=with_replies(evidence=[reply]))
    cited = [(each.stance, each.quote) for each in result.evidence_citations[0].citations]
    assert (cited, result.receipt.calls) == ([("for", "The build works."), ("against", "It is slow.")], 2)


@pytest.mark.parametrize("nothing", ["none", ["N/A"], None])
def test_a_word_for_no_citation_is_not_a_rejected_one(nothing):
    result = sayso.assess(TEXT, rubric=RUBRIC, model=with_replies(evidence=[{"for": [1], "against": nothing}]))
    assert result.evidence_citations[0].evidence_summary == "1 for, 0 against, 0 rejected."


def test_dimensions_may_share_a_name_with_a_field():
    reply = {"evidence": [{"id": "evidence", "for": [1]}, {"id": "confidence", "for": [2], "confidence": "high"}]}
    judge = with_replies(scripted_judge({"evidence": 8, "confidence": 5}), evidence=[reply])
    result = sayso.assess(TEXT, rubric=rubric_of("evidence", "confidence"), model=judge)
    assert (result.scores, result.receipt.calls) == ({"evidence": 8, "confidence": 5}, 2)


BAD_SCORES = ["85", "-1", "10.5", "NaN", "Infinity", "true", "null", '"4/5"', '"7 or 8"', '"high"', "[8]"]


@pytest.mark.parametrize("depth", [*(f', "depth": {{"score": {score}}}' for score in BAD_SCORES), ""])
def test_a_bad_score_is_asked_for_once_more_and_then_left_out(depth):
    reply = f'{{"clarity": {{"score": 9}}{depth}}}'
    mended = with_replies(scripted_judge(4), score=[reply])
    assert sayso.assess(TEXT, rubric=TWO, model=mended).scores == {"clarity": 9, "depth": 4}
    assert dimensions_in(mended.prompts[-1]) == ["depth"]

    result = sayso.assess(TEXT, rubric=TWO, model=with_replies(score=[reply, reply]))
    assert (result.scores, result.aggregate, result.receipt.calls) == ({"clarity": 9, "depth": None}, 9, 3)
    assert ("score" if depth else "leaves out") in result.per_dim_scores[1].unscored_reason
    assert result.evidence_citations[1].citations


@pytest.mark.parametrize(
    "reply", ['{"clarity": {"why": "Good", "score": 1', "", "I refuse.", ReplyCutError("cut off.")]
)
def test_an_unreadable_reply_never_becomes_a_number(reply):
    assert sayso.assess(TEXT, rubric=RUBRIC, model=with_replies(score=[reply])).aggregate == 8
    result = sayso.assess(TEXT, rubric=RUBRIC, model=with_replies(score=[reply, reply]))
    assert (result.aggregate, result.per_dim_scores[0].unscored_stage) == (None, "score")


def test_the_second_try_has_more_room():
    requests = []

    class Recording(CallableModel):
        def complete(self, request):
            requests.append(request)
            return super().complete(request)

    sayso.assess(TEXT, rubric=RUBRIC, model=Recording(with_replies(evidence=[ReplyCutError("cut off.")])))
    assert requests[1].max_tokens == 2 * requests[0].max_tokens and "cut off" in requests[1].prompt


def test_a_fraction_is_kept():
    assert sayso.assess(TEXT, rubric=RUBRIC, model=scripted_judge(7.5)).scores == {"clarity": 7.5}


def test_one_failed_call_loses_one_dimension():
    def judge(prompt):
        if dimensions_in(prompt) == ["b"]:
            raise RuntimeError("boom")
        return scripted_judge()(prompt)

    result = sayso.assess(TEXT, rubric=rubric_of("a", "b", "c"), model=judge, batch=False)
    assert (result.scores, result.aggregate) == ({"a": 8, "b": None, "c": 8}, 8)
    assert "boom" in result.per_dim_scores[1].unscored_reason
    assert [gap.dim_ids for gap in result.coverage.uninspected] == [["b"]]


@pytest.mark.parametrize("options", [{"rubric": RUBRIC}, {"intent": "Is it clear?"}])
def test_a_judge_that_cannot_be_reached_raises_one_error(options):
    def judge(prompt):
        raise ConnectionRefusedError("refused")

    with pytest.raises(sayso.AssessmentError, match="Check that its server is running") as caught:
        sayso.assess(TEXT * 5000, model=judge, **options)
    assert caught.value.stage == "backend" and isinstance(caught.value, ModelUnavailableError)


def test_work_is_kept_when_the_judge_goes_down_midway():
    result = sayso.assess(TEXT, rubric=RUBRIC, model=with_replies(score=[ConnectionError("gone")]))
    assert result.aggregate is None and len(result.evidence_citations[0].citations) == 2


def test_a_stalled_judge_is_not_asked_about_the_rest_and_the_work_before_is_scored():
    judge = with_replies(evidence=[None] * 4 + [TimeoutError()] * 99)
    result = sayso.assess(TEXT * 300, rubric=RUBRIC, model=CallableModel(judge, concurrency=1), target_window_bytes=200)
    assert (result.aggregate, result.coverage.status) == (8, "partial") and len(judge.prompts) < 10
    assert result.coverage.uninspected[-1].end == len(TEXT * 300)


KEYS = st.sampled_from(["clarity", "depth", "for", "against", "score", "id", "citations", "confidence", "quote", "why"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 12) | st.floats() | KEYS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON, JSON, st.booleans())
def test_any_reply_gives_a_valid_result(first, second, has_evidence):
    replies = [json.dumps(first), json.dumps(second)]
    judge = with_replies(evidence=[] if has_evidence else replies, score=replies)
    result = sayso.assess(TEXT, rubric=TWO, model=judge)
    for entry in json.loads(json.dumps(result.to_dict(), allow_nan=False))["per_dim_scores"]:
        assert entry["unscored_reason"] if entry["score"] is None else 0 <= entry["score"] <= 10
