"""A file as a user would write it. It is type-checked against the installed package, and never run."""

from typing import Any, assert_type

from langchain.agents import create_agent
from langchain_core.runnables import Runnable
from llama_index.core.base.base_query_engine import BaseQueryEngine
from sayso_langchain import SaysoMiddleware, guard
from sayso_llamaindex import GuardedQueryEngine

import sayso


def engines(memory: sayso.Memory) -> None:
    verdict = sayso.check("Done.", messages=[{"role": "user", "content": "Go."}], sources=["A text."])
    assert_type(verdict.findings[0].start, int)
    assert_type(memory.recall("A task", user="ann").guidance, str)
    for conversation in sayso.read_log("chat.json"):
        assert_type(sayso.recovery_anchor(conversation).stated_goal, str)
    result = sayso.assess("A text.", rubric="rag-answer", model="ollama:qwen3")
    assert_type(result.aggregate, float | None)
    assert_type(result.feedback(sayso.FeedbackPolicy(minimum_score=7)).to_prompt(), str)
    assert_type(sayso.Reviewer().review("Done.").answer, str)


def wrappers(memory: sayso.Memory, chain: Runnable[dict[str, Any], str], engine: BaseQueryEngine) -> BaseQueryEngine:
    create_agent("ollama:qwen3", [], middleware=[SaysoMiddleware(memory=memory, user="ann", on_risk="block")])
    assert_type(guard(chain, on_verdict=print).invoke({}), str)
    # Under --strict an unneeded ignore is an error, so this shows that a misspelt value is caught.
    SaysoMiddleware(on_risk="blok")  # type: ignore[arg-type]
    return GuardedQueryEngine(engine, on_risk="repair")
