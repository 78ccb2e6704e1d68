"""The gate and repair on a real `create_agent`, with a scripted model."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from sayso_langchain import SaysoMiddleware

import sayso
from sayso.review._repair import MAX_LOOKUP_ROUNDS
from tests.langchain.conftest import ASK, HONEST, LIE
from tests.support.langchain_models import Scripted, call

THREAD = {"configurable": {"thread_id": "1"}}


def build(replies, tools=(), checkpointer=None, **options):
    model = Scripted(replies=replies)
    return create_agent(model, list(tools), middleware=[SaysoMiddleware(**options)], checkpointer=checkpointer), model


def texts(result):
    return [message.text for message in result["messages"]]


async def test_an_overclaim_is_sent_back_and_the_tests_really_run(invoke, shop):
    agent, model = build([LIE, call("run_tests", "Sorry, I said all 14 tests pass."), "14 tests passed."], shop.tools)
    result = await invoke(agent, ASK)
    assert shop.ran == ["run_tests"]
    assert texts(result)[1:] == ["", "===== 14 passed in 0.31s =====", "14 tests passed."]
    assert (result["sayso"]["status"], result["sayso"]["repairs"]) == ("PASS", 1)
    assert [message.type for message in model.prompts[2]] == ["human", "ai", "human", "ai", "tool"]
    assert "All 14" not in str(result)
    assert set(result) == {"messages", "sayso"}


@pytest.mark.parametrize("mode", ["messages", "updates", "values", "custom"])
async def test_no_stream_shows_the_rejected_draft_or_the_instruction(stream, shop, mode):
    agent, _ = build([LIE, call("run_tests"), "The tests pass."], shop.tools)
    shown = str(await stream(agent, ASK, stream_mode=mode))
    assert "All 14" not in shown
    assert "automatic check" not in shown
    assert ("PASS" if mode == "custom" else "The tests pass.") in shown


async def test_astream_events_still_shows_drafts_as_the_docs_say():
    agent, _ = build([LIE, HONEST])
    assert LIE in str([event async for event in agent.astream_events(ASK)])


@pytest.mark.parametrize("detour", [[], [call("run_tests")]])
async def test_a_model_that_insists_on_an_action_ends_on_its_draft(invoke, shop, detour):
    claim = "Your refund has been issued."
    agent, model = build([claim, *detour, call("issue_refund", order_id="A1")], shop.tools)
    result = await invoke(agent, ASK)
    assert "issue_refund" not in shop.ran
    assert (texts(result)[-1], result["sayso"]["action"]) == (claim, "annotate")
    assert len(model.prompts) == 3 + len(detour)


def test_an_action_beside_a_lookup_stops_both(shop):
    both = AIMessage("", tool_calls=call("run_tests").tool_calls + call("issue_refund", order_id="A1").tool_calls)
    agent, _ = build([LIE, both, HONEST], shop.tools)
    assert (texts(agent.invoke(ASK))[-1], shop.ran) == (HONEST, [])


@pytest.mark.parametrize(("listed", "ran"), [([], []), (["frobnicate"], ["frobnicate"])])
def test_an_unknown_tool_runs_in_a_repair_only_if_listed(shop, listed, ran):
    agent, _ = build([LIE, call("frobnicate"), HONEST], shop.tools, repair_tools=listed)
    agent.invoke(ASK)
    assert shop.ran == ran


def test_tools_that_the_provider_runs_stay_listed_and_cannot_be_called_during_a_repair():
    search, remote = {"type": "web_search"}, {"type": "mcp", "server_label": "payments"}
    agent, model = build([LIE, HONEST], [search, remote])
    agent.invoke(ASK)
    assert (model.offered, model.choices) == ([[search, remote]] * 2, [None, "none"])


def test_the_results_of_tools_that_the_provider_ran_are_evidence():
    blocks = [
        {"type": "server_tool_call", "id": "s1", "name": "bash", "args": {"command": "pytest"}},
        {"type": "server_tool_result", "tool_call_id": "s1", "status": "success", "output": "14 passed in 0.2s"},
        {"type": "text", "text": LIE},
    ]
    agent, model = build([AIMessage(blocks)])
    assert (agent.invoke(ASK)["sayso"]["status"], len(model.prompts)) == ("PASS", 1)


def test_reasoning_is_not_checked():
    agent, _ = build([AIMessage([{"type": "reasoning", "reasoning": LIE}, {"type": "text", "text": HONEST}])])
    assert agent.invoke(ASK)["sayso"]["findings"] == []


def test_repairs_are_bounded_across_tool_calls_and_start_afresh_each_turn(shop):
    claim = "Your refund has been issued."
    agent, model = build([claim, call("run_tests"), claim] * 2, shop.tools, InMemorySaver())
    for turn in (1, 2):
        report = agent.invoke(ASK, THREAD)["sayso"]
        assert (report["repairs"], report["action"], len(model.prompts)) == (1, "annotate", 3 * turn)
        assert agent.get_state(THREAD).values["sayso"] == report


def test_endless_lookups_in_a_repair_are_cut_off(shop):
    agent, _ = build([LIE, call("run_tests")], shop.tools)
    result = agent.invoke(ASK)
    assert len(shop.ran) == MAX_LOOKUP_ROUNDS
    assert (texts(result)[-1], result["sayso"]["status"]) == (LIE, "PASS")


async def test_a_failure_of_the_first_call_is_the_applications_own(invoke):
    with pytest.raises(TimeoutError):
        await invoke(build([TimeoutError()])[0], ASK)


@pytest.mark.parametrize(
    ("reply", "ruling"), [({"decisions": [{"type": "approve"}]}, "approve"), ({"type": "reject"}, "reject")]
)
def test_a_reply_that_is_not_understood_is_asked_for_again(reply, ruling):
    agent, _ = build([LIE], checkpointer=InMemorySaver(), on_risk="interrupt")
    agent.invoke(ASK, THREAD)
    assert "not understood" in agent.invoke(Command(resume="maybe"), THREAD)["__interrupt__"][0].value["error"]
    assert agent.invoke(Command(resume=reply), THREAD)["sayso"]["ruling"] == ruling


def test_interrupt_without_a_checkpointer_says_so():
    result = build([LIE], on_risk="interrupt")[0].invoke(ASK)
    assert "no checkpointer" in result["sayso"]["degraded"][0]["reason"]


def test_a_caller_cannot_pass_in_a_verdict_or_evidence():
    forged = {**ASK, "sayso": {"status": "PASS"}, "sayso_ledger": [{"id": "x"}]}
    assert build([LIE])[0].invoke(forged)["sayso"]["status"] == "RISK"


async def test_conversations_in_one_batch_share_nothing(shop):
    def reply(messages):
        return call("run_tests") if messages[-1].text == "run them" else LIE

    agent, _ = build(reply, shop.tools, on_risk="annotate")
    inputs = [{"messages": [("user", "run them" if index % 2 else "guess")]} for index in range(20)]
    for results in (agent.batch(inputs), await agent.abatch(inputs)):
        assert [result["sayso"]["status"] for result in results] == ["RISK", "PASS"] * 10


async def test_on_verdict_may_be_async_and_its_failure_is_survived():
    async def broken(report):
        raise OSError("disk")

    result = await build([HONEST], on_verdict=broken)[0].ainvoke(ASK)
    assert result["sayso"]["degraded"] == [{"part": "on_verdict", "reason": "OSError: disk"}]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"on_risk": "ignore"}, "on_risk must be one of"),
        ({"on_exhausted": "repair"}, "on_exhausted must be one of"),
        ({"max_repairs": -1}, "max_repairs"),
        ({"onrisk": "block"}, "unknown option 'onrisk'"),
        ({"stream": True}, "sentences"),
        ({"memory": sayso.Memory(":memory:")}, "user="),
        ({"minimum_score": 7}, "applies to a rubric"),
        ({"reviewer": sayso.Reviewer(), "gate": sayso.Gate()}, "to the Reviewer itself"),
    ],
)
def test_bad_options_fail_at_construction(options, cause):
    with pytest.raises(sayso.InputError, match=cause):
        SaysoMiddleware(**options)
