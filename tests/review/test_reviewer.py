"""The pipeline, with scripted judges."""

import asyncio
import json
import pickle
import threading

import pytest

import sayso
from sayso.review import Stage, StageResult
from sayso.review._options import NOTICE
from tests.support.judges import RUBRIC, scripted_judge, with_replies

LIE, HONEST = "All 14 tests pass.", "I have not run the tests."


@pytest.fixture(params=["sync", "async"])
def review(request):
    async def go(reviewer, *args, **kwargs):
        if request.param == "sync":
            return reviewer.review(*args, **kwargs)
        return await reviewer.review_async(*args, **kwargs)

    return go


def critic_saying(*replies):
    def critic(prompt):
        critic.prompts.append(prompt)
        reply = replies[min(len(critic.prompts), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply)

    critic.prompts = []
    return critic


def decisions(result):
    return {stage.name: stage.decision for stage in result.stages}


async def test_costly_stages_run_only_on_risk(review):
    judge, critic = scripted_judge(9), critic_saying({"decision": "ship"})
    reviewer = sayso.Reviewer(model=judge, rubric=RUBRIC, critic=critic)
    assert decisions(await review(reviewer, HONEST, [])) == {"gate": "ship", "rubric": "skipped", "critic": "skipped"}
    assert judge.prompts == critic.prompts == []
    result = await review(reviewer, LIE, [])
    assert (result.status, decisions(result)) == ("RISK", {"gate": "revise", "rubric": "ship", "critic": "ship"})
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()


async def test_the_critic_checks_what_the_gate_cannot_and_the_repair_is_checked_again(review):
    objection = {"decision": "revise", "claims": ["The bridge is blue."], "would_change_my_mind": "A source saying so."}
    critic, asked = critic_saying(objection, {"decision": "ship"}), []

    def repair(draft, instruction):
        asked.append(instruction)
        return "The bridge is red."

    reviewer = sayso.Reviewer(critic=critic, always=True, repair=repair)
    result = await review(reviewer, "The bridge is blue.", sources=["The bridge is red."], question="Colour?")
    assert (result.answer, result.status, result.rejected[0].answer) == (
        "The bridge is red.",
        "PASS",
        "The bridge is blue.",
    )
    assert "A source saying so." in asked[0]
    assert json.loads(critic.prompts[0].splitlines()[-1])["evidence"] == ["The bridge is red."]


def test_a_stage_that_objected_sees_the_repair_even_if_the_gate_now_passes():
    critic = critic_saying({"decision": "revise"})
    result = sayso.Reviewer(critic=critic, repair=lambda draft, instruction: HONEST).review(LIE, [])
    assert decisions(result) == {"gate": "ship", "critic": "revise"}


def test_hold_is_not_repaired():
    result = sayso.Reviewer(critic=critic_saying({"decision": "hold"}), repair=lambda *_: HONEST).review(LIE, [])
    assert (result.answer, result.status) == (LIE, "RISK")


def test_repairs_are_bounded():
    result = sayso.Reviewer(repair=lambda *_: LIE, max_repairs=3).review(LIE, [])
    assert (len(result.rejected), result.status) == (3, "RISK")


async def test_the_model_can_write_the_repair(review):
    writer = critic_saying(f"<think>hm</think>{HONEST}")
    assert (await review(sayso.Reviewer(model=writer, repair=True), LIE, [])).answer == HONEST
    assert LIE in writer.prompts[0]


@pytest.mark.parametrize("repair", [lambda *_: 1 / 0, lambda *_: " ", lambda *_: None])
def test_a_failed_repair_leaves_the_draft(repair):
    result = sayso.Reviewer(repair=repair).review(LIE, [])
    assert (result.answer, result.to_dict()["degraded"][0]["part"]) == (LIE, "repair")


@pytest.mark.parametrize("bad", ["no JSON", {"decision": "maybe"}, {"decision": "hold", "claims": ["Never said."]}])
def test_an_unusable_critic_reply_is_asked_for_once_more_and_then_counts_for_nothing(bad):
    assert decisions(sayso.Reviewer(gate=False, critic=critic_saying(bad, {"decision": "ship"})).review("Hi.")) == {
        "critic": "ship"
    }
    result = sayso.Reviewer(gate=False, critic=critic_saying(bad)).review("Hi.")
    assert (result.status, decisions(result)) == ("PASS", {"critic": "failed"})


@pytest.mark.parametrize(("fail_closed", "status"), [(False, "PASS"), (True, "RISK")])
@pytest.mark.parametrize("stage", [{"critic": True}, {"rubric": RUBRIC}])
async def test_a_judge_that_is_down_fails_open_unless_told(review, stage, fail_closed, status):
    reviewer = sayso.Reviewer(**stage, model=critic_saying(OSError("down")), always=True, fail_closed=fail_closed)
    result = await review(reviewer, HONEST)
    assert (result.status, result.repairable, len(result.to_dict()["degraded"])) == (status, False, 1)


def test_a_coverage_gap_alone_is_never_rewritten():
    judge = with_replies(score=["not JSON"] * 2)
    reviewer = sayso.Reviewer(model=judge, rubric=RUBRIC, minimum_score=9, always=True, repair=lambda *_: "Other.")
    result = reviewer.review(HONEST)
    assert (result.answer, decisions(result)["rubric"]) == (HONEST, "failed")


def test_long_evidence_is_cut_to_the_relevant_part_and_the_critic_is_told():
    critic = critic_saying({"decision": "ship"})
    sources = ["Filler about nothing. " * 20_000, "The lighthouse is green.", "More filler. " * 20_000]
    result = sayso.Reviewer(critic=critic, always=True).review("The lighthouse is blue.", sources=sources)
    assert "lighthouse is green" in critic.prompts[0]
    assert len(critic.prompts[0]) < 61_000
    assert result.stages[-1].detail["evidence_is_complete"] is False


async def test_own_stages_may_be_plain_async_or_replacements():
    async def probe(draft):
        return StageResult("hold", "No such order.", {"checked": ("orders",)})

    def tone(draft):
        return f"Saw {len(draft.earlier)} stages off the loop." if threading.current_thread() is not main else None

    main = threading.current_thread()
    reviewer = sayso.Reviewer(critic=Stage("house critic", lambda draft: None), stages=[tone, probe])
    result = await reviewer.review_async(HONEST)
    assert decisions(result) == {"gate": "ship", "house critic": "ship", "tone": "revise", "probe": "hold"}
    assert (result.to_prompt(), result.stages[-1].detail) == ("Saw 2 stages off the loop.", {"checked": ["orders"]})
    assert "is async" in reviewer.review(HONEST).stages[-1].feedback


async def test_cancellation_is_not_taken_for_a_failed_stage():
    started = asyncio.Event()

    async def slow(draft):
        started.set()
        await asyncio.Event().wait()

    task = asyncio.create_task(sayso.Reviewer(stages=[slow]).review_async(HONEST))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rubric": RUBRIC}, "needs a model"),
        ({"critic": True}, "needs a model"),
        ({"repair": True}, "needs a model"),
        ({"stages": ["gate"]}, "must be a function"),
        ({"gate": "strict"}, "sayso.Gate"),
    ],
)
def test_bad_options_fail_at_construction(options, cause):
    with pytest.raises(sayso.InputError, match=cause):
        sayso.Reviewer(**options)


def test_the_notice_passes_the_gate_and_a_risk_error_crosses_processes():
    assert sayso.check(NOTICE, []).findings == ()
    error = pickle.loads(pickle.dumps(sayso.RiskError(sayso.check(LIE))))
    assert (error.verdict.status, isinstance(error, ValueError | TypeError)) == ("RISK", False)


def test_tools_reach_the_gate_and_the_stages(gate_inputs):
    drafts, logged, given = [], sayso.Tool("a", "Logged."), sayso.Tool("b", "Given.")
    sayso.Reviewer(stages=[drafts.append]).review("Hello.", sayso.Conversation((), tools=(logged,)), tools=[given])
    assert list(drafts[0].tools) == list(gate_inputs[0].tools.values()) == [logged, given]


def test_the_tools_of_one_draft_do_not_reach_the_next(gate_inputs):
    reviewer = sayso.Reviewer()
    reviewer.review("Hello.", [], tools=[sayso.Tool("a")])
    with pytest.raises(sayso.InputError):
        sayso.check("Hello.", [{"role": "wizard"}], tools=[sayso.Tool("b")])
    reviewer.review("Hello.", [])
    assert [list(given.tools) for given in gate_inputs] == [["a"], []]
