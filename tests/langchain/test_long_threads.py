"""The evidence of messages that a trimmer or a summary has deleted."""

import base64
import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, after_model, before_agent, before_model
from langchain_core.messages import RemoveMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from sayso_langchain import SaysoMiddleware, _evidence_log, _history

import sayso
from sayso._packing import unpack
from sayso.messages import Message
from tests.langchain.test_middleware_company import summariser
from tests.memory.helpers import Switchable
from tests.support.langchain_models import Scripted, call

THREAD = {"configurable": {"thread_id": "1"}}


@tool
def issue_refund(order_id: str) -> str:
    """Refund an order."""
    return json.dumps({"order_id": order_id, "status": "declined" if order_id == "A2" else "refunded", "to": "a@b.com"})


def clerk(messages):
    verb, order = messages[-1].text.split()[:2]
    if messages[-1].type == "tool":
        return "Noted."
    return call("issue_refund", order_id=order) if verb == "Refund" else f"I refunded order {order} earlier."


def removals(state, runtime):
    return {"messages": [RemoveMessage(message.id) for message in state["messages"][:-3]]}


def build(*middleware, saver=None, replies=clerk, on_risk="annotate"):
    middleware = [*middleware, SaysoMiddleware(on_risk=on_risk)]
    return create_agent(
        Scripted(replies=replies), [issue_refund], middleware=middleware, checkpointer=saver or InMemorySaver()
    )


def kept(agent):
    """All that sayso has in the state, in plain text."""
    state = agent.checkpointer.get(THREAD)["channel_values"]
    turn = base64.b64decode(state["sayso_turn"][2:]).decode()
    return str(
        [
            turn,
            state.get("sayso_ledger"),
            *(unpack(state[key]) for key in ("sayso_recent", "sayso_older") if state.get(key)),
        ]
    )


async def support_for(invoke, agent, order):
    return (await invoke(agent, {"messages": [f"Recap {order} please."]}, THREAD))["sayso"]["claims"][0]["support"]


@pytest.mark.parametrize("hook", [before_model, after_model, before_agent, None])
async def test_deleted_calls_still_back_and_contradict_a_recap(invoke, hook):
    agent = build(*([hook(removals)] if hook else []))
    for number in range(1, 13):
        state = await invoke(agent, {"messages": [f"Refund A{number} please."]}, THREAD)
        if hook is None:
            agent.update_state(THREAD, removals(state, None))
    assert "A1" not in str(state["messages"]).replace("A11", "").replace("A12", "").replace("A10", "")
    assert [await support_for(invoke, agent, order) for order in ("A1", "A2")] == ["supported", "contradicted"]
    assert _history._last_seen.keys().isdisjoint([json.loads(kept(agent).split("'")[1])["run"]])


def test_nothing_is_copied_while_the_history_is_whole():
    agent = build()
    for number in range(3):
        agent.invoke({"messages": [f"Refund A{number} please."]}, THREAD)
    assert "efund" not in kept(agent)


@pytest.mark.parametrize("order", [1, -1])
def test_the_copy_holds_no_redacted_text(order):
    others = [PIIMiddleware("email", apply_to_tool_results=True), before_model(removals)][::order]
    agent = build(*others)
    for number in range(4):
        agent.invoke({"messages": [f"Refund A{number} for ann@example.com."]}, THREAD)
        assert "@" not in kept(agent)
    assert "Refund A0 for [REDACTED_EMAIL]" in kept(agent)


@pytest.mark.skipif("_input_fingerprint" not in vars(PIIMiddleware), reason="it redacts only the last message")
def test_a_history_that_is_redacted_and_summarised_at_once_is_not_copied_raw():
    agent = build(PIIMiddleware("email"), summariser(), replies=["Noted."])
    agent.invoke({"messages": ["I am ann@example.com.", ("ai", "Hello."), "Go on.", ("ai", "Yes."), "And?"]}, THREAD)
    assert "@" not in kept(agent)


def test_the_copy_is_bounded_and_keeps_the_first_request():
    older = _evidence_log.EvidenceLog()
    for number in range(300):
        newer = _evidence_log.EvidenceLog()
        newer.add("a", [Message("user", f"Request {number}.")], None)
        newer.add("b", [Message("tool", "x" * 5000, tool_call_id=str(number))], None)
        older.fold_in(newer)
    rows = [row for entry in older.entries for row in entry["rows"]]
    assert len(json.dumps(older.entries)) <= _evidence_log.MIN_CHARS * 1.01
    assert (rows[0]["content"], rows[-1]["tool_call_id"], older.cut) == ("Request 0.", "299", True)


async def test_a_verdict_says_when_old_evidence_was_not_kept(invoke, monkeypatch):
    monkeypatch.setattr(_history, "MAX_CHARS", 400)
    agent = build(before_model(removals))
    for number in range(3, 8):
        await invoke(agent, {"messages": [f"Refund A{number} please."]}, THREAD)
    verdict = (await invoke(agent, {"messages": ["Recap A3 please."]}, THREAD))["sayso"]
    assert "not kept" in verdict["not_seen"][0]


def released(name):
    """A thread as release b5fc0a1 checkpointed it."""
    saved = json.loads((Path(__file__).parent / "checkpoints_v1.json").read_text())[name]
    saver = InMemorySaver()
    checkpoint, metadata, writes = saver.serde.loads_typed(("msgpack", base64.b64decode(saved)))
    config = saver.put(
        {"configurable": {"thread_id": "1", "checkpoint_ns": ""}}, checkpoint, metadata, checkpoint["channel_versions"]
    )
    for task, channel, value in writes:
        saver.put_writes(config, [(channel, value)], task)
    return saver


async def test_a_trimmed_thread_of_version_1_keeps_its_evidence(invoke):
    agent = build(before_model(removals), saver=released("trimmed"))
    assert [await support_for(invoke, agent, order) for order in ("A1", "A2", "A3")] == [
        "supported",
        "contradicted",
        "supported",
    ]


def test_a_thread_that_version_1_paused_resumes():
    agent = build(saver=released("paused"), on_risk="interrupt")
    result = agent.invoke(Command(resume="approve"), THREAD)
    assert ([message.text for message in result["messages"][1:]], result["sayso"]["ruling"]) == (
        ["I refunded order A9 earlier."],
        "approve",
    )


def test_a_repair_that_version_1_began_stays_restricted():
    replies = [call("issue_refund", order_id="A9"), "I could not."]
    result = build(saver=released("repairing"), on_risk="repair", replies=replies).invoke(None, THREAD)
    assert (result["messages"][-1].text, result["sayso"]["repairs"]) == ("I could not.", 1)
    assert "refunded" not in str([message.content for message in result["messages"]])


@pytest.mark.parametrize("order", [1, -1])
async def test_the_memory_holds_and_embeds_no_redacted_text(invoke, order, tmp_path):
    memory = sayso.Memory(tmp_path / "memory.db", embedder := Switchable())
    memory.add("Put refunds on store credit.", user="ann")
    middleware = [PIIMiddleware("email"), SaysoMiddleware(memory=memory, user="ann")][::order]
    agent = create_agent(Scripted(replies=["Hello."]), middleware=middleware)
    verdict = (await invoke(agent, {"messages": ["From now on, send receipts to ann@example.com."]}, THREAD))["sayso"]
    assert [row["text"] for row in verdict["memory"]["learned"]] == ["From now on, send receipts to [REDACTED_EMAIL]."]
    assert "@" not in str([*memory.export("ann"), *embedder.texts])
