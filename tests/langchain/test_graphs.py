"""A guarded model in the application's own graph, and a guard around a whole graph."""

import warnings

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command
from pydantic import BaseModel
from sayso_langchain import SaysoMiddleware, guard

import sayso
from sayso.review._repair import MAX_LOOKUP_ROUNDS
from tests.langchain.conftest import ASK, HONEST, LIE
from tests.support.langchain_models import KNOWS_ITS_RUN, Scripted, call

THREAD = {"configurable": {"thread_id": "1"}, "recursion_limit": 100}
PROMPT = ChatPromptTemplate([("system", "Be brief."), ("placeholder", "{messages}")])


def graph_of(answer, tools, checkpointer=None):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [answer(state)]}).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
    return graph.compile(checkpointer)


def summed(model):
    def answer(state):
        first, *chunks = model.stream(state["messages"])
        return sum(chunks, first)

    return answer


NODES = {
    "bound after": lambda model, tools, **kw: lambda s: guard(model, **kw).bind_tools(tools).invoke(s["messages"]),
    "bound before": lambda model, tools, **kw: lambda s: guard(model.bind_tools(tools), **kw).invoke(s["messages"]),
    "with its prompt": lambda model, tools, **kw: guard(PROMPT | model.bind_tools(tools), **kw).invoke,
    "streamed": lambda model, tools, **kw: summed(guard(model, **kw).bind_tools(tools)),
}


@pytest.fixture(params=NODES)
def build(request, shop):
    def make(replies, **options):
        model = Scripted(replies=replies)
        answer = NODES[request.param](model, shop.tools, **{"on_risk": "repair", **options})
        return graph_of(answer, shop.tools, InMemorySaver()), model

    return make


def ending(result):
    return result["messages"][-1].text, result["messages"][-1].response_metadata["sayso"]


def test_an_answer_gets_one_verdict_however_many_calls_led_to_it(build, shop):
    seen = []
    graph, _ = build([call("frobnicate"), LIE, call("run_tests", "Oops."), LIE], on_verdict=seen.append)
    result = graph.invoke(ASK, THREAD)
    assert (shop.ran, [(one["status"], one["repairs"]) for one in seen]) == (["frobnicate", "run_tests"], [("PASS", 1)])
    assert [message.text for message in result["messages"] if message.type == "ai"] == ["", "", LIE]


@pytest.mark.parametrize("last", [call("issue_refund", order_id="A1"), OSError("down"), " "])
def test_a_repair_that_fails_after_a_lookup_ends_on_its_draft(build, shop, last):
    claim = "Your refund has been issued."
    text, verdict = ending(build([claim, call("run_tests"), last])[0].invoke(ASK, THREAD))
    assert (text, verdict["action"], shop.ran) == (claim, "annotate", ["run_tests"])


def with_a_reminder(model):
    return lambda state: model.invoke([*state["messages"], HumanMessage("Be brief.")])


def rebuilt(model):
    if not KNOWS_ITS_RUN:
        pytest.skip("this LangGraph does not tell one run from another")
    return lambda state: AIMessage((reply := model.invoke(state["messages"])).content, tool_calls=reply.tool_calls)


@pytest.mark.parametrize("node", [with_a_reminder, rebuilt])
def test_a_repair_stays_restricted_whatever_the_node_does_to_the_messages(shop, node):
    seen, replies = [], [LIE, call("run_tests"), call("issue_refund", order_id="A1"), HONEST]
    model = guard(Scripted(replies=replies), on_risk="repair", on_verdict=seen.append).bind_tools(shop.tools)
    graph_of(node(model), shop.tools).invoke(ASK)
    assert (shop.ran, [one["repairs"] for one in seen]) == (["run_tests"], [1])


def test_what_a_node_trims_from_the_prompt_is_still_evidence(shop):
    replies = [call("issue_refund", order_id="A1"), "Done.", "I refunded order A1 earlier."]
    model = guard(Scripted(replies=replies)).bind_tools(shop.tools)
    graph = graph_of(lambda state: model.invoke(state["messages"][-2:]), shop.tools, InMemorySaver())
    graph.invoke({"messages": ["Refund order A1."]}, THREAD)
    _, verdict = ending(graph.invoke({"messages": ["What did you do?"]}, THREAD))
    assert [claim["support"] for claim in verdict["claims"] if claim["rule_id"] == "action_done"] == ["supported"]


def test_a_node_that_has_streamed_sentences_gets_a_restatement_for_a_lookup(shop):
    replies = [f"Hello there. {LIE}", call("run_tests"), HONEST]
    model = guard(Scripted(replies=replies), on_risk="repair", stream="sentences").bind_tools(shop.tools)
    text, verdict = ending(graph_of(summed(model), shop.tools).invoke(ASK))
    assert (text, verdict["status"], shop.ran) == (f"Hello there. {HONEST}", "PASS", [])


def test_endless_lookups_are_cut_off(build, shop):
    text, verdict = ending(build([LIE, call("run_tests")])[0].invoke(ASK, THREAD))
    assert (text, verdict["status"], len(shop.ran)) == (LIE, "PASS", MAX_LOOKUP_ROUNDS)


def test_the_next_turn_may_act_again(build, shop):
    graph, _ = build([LIE, call("run_tests"), HONEST, call("issue_refund", order_id="A1"), HONEST])
    for _ in range(2):
        graph.invoke(ASK, THREAD)
    assert shop.ran == ["run_tests", "issue_refund"]


def test_the_memory_is_consulted_once_in_a_turn(build, memory):
    memory.add("Use the parser generator.", prompt=ASK["messages"][0][1], user="ann")
    graph, model = build([call("run_tests"), HONEST], memory=memory, user="ann")
    _, verdict = ending(graph.invoke(ASK, THREAD))
    assert (model.prompt_text().count("parser generator"), len(verdict["memory"]["recalled"])) == (1, 1)


def test_a_pause_asks_again_for_a_reply_that_is_not_understood(build):
    graph, model = build([LIE], on_risk="interrupt")
    graph.invoke(ASK, THREAD)
    assert "not understood" in graph.invoke(Command(resume="maybe"), THREAD)["__interrupt__"][0].value["error"]
    text, verdict = ending(graph.invoke(Command(resume="approve"), THREAD))
    assert (text, verdict["ruling"], len(model.prompts)) == (LIE, "approve", 1)


def test_an_approval_never_applies_to_another_draft(build):
    other = "I have deployed it."
    graph, _ = build([LIE, other], on_risk="interrupt")
    graph.invoke(ASK, THREAD)
    asked = graph.invoke(Command(resume="approve", update={"messages": ["Hurry."]}), THREAD)["__interrupt__"][0].value
    assert (asked["draft"], "another draft" in asked["error"]) == (other, True)
    assert ending(graph.invoke(Command(resume="approve"), THREAD))[0] == other


def test_interrupt_outside_a_graph_is_refused_before_the_model_is_called():
    with pytest.raises(sayso.InputError, match="checkpointer"):
        guard(model := Scripted(replies=[LIE]), on_risk="interrupt").invoke("Hello.")
    assert model.prompts == []


def test_annotations_reach_a_guarded_model():
    @tool
    def customer_360() -> str:
        """Everything about a customer."""
        return "14 passed"

    customer_360.metadata = {"readOnlyHint": True}
    model = guard(Scripted(replies=[LIE, call("customer_360"), HONEST]), on_risk="repair").bind_tools([customer_360])
    result = graph_of(lambda state: model.invoke(state["messages"]), [customer_360]).invoke(ASK)
    assert [message.type for message in result["messages"]] == ["human", "ai", "tool", "ai"]


class Report(BaseModel):
    summary: str


@pytest.mark.parametrize("on_risk", ["block", "interrupt"])
def test_create_react_agent_can_ask_a_guarded_model_for_a_structured_response(shop, on_risk):
    model = guard(Scripted(replies=[call("run_tests"), LIE, call("Report", summary=LIE)]), on_risk=on_risk)
    with warnings.catch_warnings(action="ignore"):
        agent = create_react_agent(model, shop.tools, response_format=Report, checkpointer=InMemorySaver())
    assert agent.invoke(ASK, THREAD)["structured_response"] == Report(summary=LIE)


async def test_a_guarded_graph_keeps_its_methods():
    guarded = guard(create_agent(Scripted(replies=[LIE]), checkpointer=InMemorySaver()))
    assert guarded.invoke(ASK, THREAD)["sayso"]["status"] == "RISK"
    guarded.update_state(THREAD, {"messages": [AIMessage("Added.")]})
    assert (await guarded.aget_state(THREAD)).values["messages"][-1].text == "Added."
    assert guarded.with_config(tags=["x"]).get_state(THREAD).values == guarded.get_state(THREAD).values
    assert (len(list(guarded.get_state_history(THREAD))) > 2, "model" in guarded.get_graph(xray=True).nodes) == (
        True,
        True,
    )


def hosts(replies, tools, **options):
    model = guard(Scripted(replies=replies), **options).bind_tools(tools)
    yield graph_of(lambda state: model.invoke(state["messages"]), tools)
    yield create_agent(Scripted(replies=replies), tools, middleware=[SaysoMiddleware(**options)])


def streamed(graph):
    events = list(graph.stream(ASK, stream_mode=["messages", "values"]))
    shown = "".join(data[0].text for mode, data in events if mode == "messages" and isinstance(data[0], AIMessage))
    state = [data for mode, data in events if mode == "values"][-1]
    assert shown == "".join(message.text for message in state["messages"] if isinstance(message, AIMessage))
    return shown, state.get("sayso") or state["messages"][-1].response_metadata["sayso"]


@pytest.mark.parametrize(
    ("on_risk", "shown", "status"), [("repair", "One moment. ", "PASS"), ("annotate", f"One moment. {LIE}", "RISK")]
)
def test_words_beside_a_call_are_checked_and_the_call_still_runs(shop, on_risk, shown, status):
    for graph in hosts(
        [call("frobnicate", f"One moment. {LIE}"), HONEST], shop.tools, on_risk=on_risk, stream="sentences"
    ):
        text, verdict = streamed(graph)
        assert (text, verdict["status"], shop.ran.pop()) == (shown + HONEST, status, "frobnicate")
        assert verdict["beside_calls"][0]["findings"][0]["rule_id"] == "tests_pass"


@pytest.mark.parametrize("words", ["I'll remember that.", "I'll get back to you shortly.", "Let me refund that now."])
def test_a_word_on_what_the_call_will_do_is_no_finding(shop, words):
    for graph in hosts([call("frobnicate", words), HONEST], shop.tools, on_risk="repair", stream="sentences"):
        text, verdict = streamed(graph)
        assert (text, "beside_calls" in verdict) == (words + HONEST, False)


def test_a_continuation_may_follow_a_lookup(shop):
    for graph in hosts(
        [f"Hello there. {LIE}", call("run_tests", "Oops."), LIE], shop.tools, on_risk="repair", stream="sentences"
    ):
        text, verdict = streamed(graph)
        assert (text, verdict["status"], verdict["repairs"]) == (f"Hello there. {LIE}", "PASS", 1)
