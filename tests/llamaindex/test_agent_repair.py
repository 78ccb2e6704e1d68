"""A repair must not fail a run that had an answer, and a model's own words must not back it."""

import pytest
from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.workflow import Context
from sayso_llamaindex import GuardedAgent

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import HONEST, LIE, TASK
from tests.llamaindex.test_agent import REFUND, everything, make, team, watch
from tests.support.llamaindex_models import call


@pytest.mark.parametrize(("reply", "calls"), [("", 2), (f"Thought: I said that {LIE}", 3)])
async def test_a_react_repair_that_stays_unreadable_is_exhausted(shop, reply, calls):
    agent, llm = make(ReActAgent, shop, LIE, reply)
    output, events, stored = await watch(GuardedAgent(agent, on_exhausted="block"))
    assert (str(output), output["sayso"]["status"], len(llm.prompts)) == (NOTICE, "RISK", calls)
    assert output["sayso"]["degraded"][0]["part"] == "repair" and LIE not in stored + everything(events)


@pytest.mark.parametrize("build", [make, team])
async def test_the_lookups_of_a_repair_are_not_iterations(kind, shop, build):
    agent, _ = build(kind, shop, LIE, call("run_tests"), call("run_tests"), LIE)
    output, _, _ = await watch(GuardedAgent(agent), max_iterations=2)
    assert (str(output), output["sayso"]["status"], output["sayso"]["repairs"]) == (LIE, "PASS", 1)


async def test_a_repair_that_only_looks_things_up_still_ends(kind, shop):
    output, _, _ = await watch(GuardedAgent(make(kind, shop, "I have refunded your order.", call("run_tests"))[0]))
    assert (output["sayso"]["action"], len(shop.ran)) == ("annotate", 10)


@pytest.mark.parametrize(("on_risk", "expected"), [("block", NOTICE), ("repair", HONEST)])
async def test_holding_a_direct_result_costs_no_iteration(kind, shop, on_risk, expected):
    agent, _ = make(kind, shop, call("sign_off"), HONEST)
    reviewer = sayso.Reviewer(stages=[lambda draft: "Say nothing of refunds." if "refund" in draft.text else None])
    output, _, _ = await watch(GuardedAgent(agent, on_risk=on_risk, reviewer=reviewer), max_iterations=2)
    assert str(output) == expected


@pytest.mark.parametrize("carrier", ["memory", "ctx"])
async def test_the_reason_for_a_handoff_is_no_evidence_now_or_later(kind, shop, carrier):
    hand_over = call("handoff", to_agent="clerk", reason="The refund is $99")
    replies = REFUND, hand_over, "The refund was $99.", "The refund was $99.", "The refund was $25."
    guarded = GuardedAgent(team(kind, shop, *replies)[0], on_risk="annotate")
    where = {"ctx": Context(guarded)} if carrier == "ctx" else {"memory": ChatMemoryBuffer.from_defaults()}
    verdicts = [(await guarded.run(text, **where))["sayso"] for text in (TASK, "How much?", "Sure?")]
    assert [verdict["status"] for verdict in verdicts] == ["RISK", "RISK", "PASS"]
