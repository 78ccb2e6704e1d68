"""What `help()` shows of the adapters' public names."""

import ast
import asyncio
import inspect
import textwrap

import llama_index.core
import pytest
import sayso_langchain
import sayso_llamaindex
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.instrumentation import get_dispatcher

import sayso
from sayso.review._options import Options
from tests.support.embedder import word_embedder
from tests.support.judges import scripted_judge
from tests.support.llamaindex_models import Scripted

PUBLIC = [
    pytest.param(package, getattr(package, name), id=f"{package.__name__}.{name}")
    for package in (sayso_langchain, sayso_llamaindex, sayso.review)
    for name in package.__all__
    if "Example:" in getattr(package, name).__doc__
]
WRAPPERS = ["SaysoMiddleware", "guard", "GuardedAgent", "GuardedQueryEngine", "GuardedChatEngine", "ReviewStep"]


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_shows_each_option_with_its_type_and_meaning(name):
    wrapper = getattr(sayso_langchain, name, None) or getattr(sayso_llamaindex, name)
    shown = inspect.signature(wrapper).parameters
    assert set(Options.__annotations__) <= set(shown) and "options" not in shown
    assert (shown["judge"].annotation, shown["max_repairs"].default) == ("ModelLike | None", 1)
    assert shown["on_risk"].default == ("repair" if name in ("SaysoMiddleware", "GuardedAgent") else "annotate")
    assert [one for one in shown if f"\n    {one}: " not in inspect.getdoc(wrapper)] == []


@pytest.mark.parametrize("package", [sayso_langchain, sayso_llamaindex])
def test_a_rubric_evaluator_shows_the_options_of_assess(package):
    shown, known = inspect.signature(package.RubricEvaluator).parameters, inspect.signature(sayso.assess).parameters
    assert [name for name in known if name not in shown] == ["target", "backend"] and "options" not in shown
    assert shown["variant"] == known["variant"]


@pytest.mark.parametrize(("package", "public"), PUBLIC)
def test_the_example_runs(package, public, tmp_path, monkeypatch):
    monkeypatch.setattr(get_dispatcher(), "event_handlers", [])
    names = {**globals(), **{name: getattr(package, name) for name in package.__all__}}
    names.update(create_agent=create_agent, FunctionAgent=FunctionAgent, tools=[], judge=scripted_judge(9))
    names.update(model=FakeListChatModel(responses=["No."]), llm=Scripted(replies=["No."]))
    names["memory"] = sayso.Memory(tmp_path / "memory.db", embedder=word_embedder)
    names["index"] = llama_index.core.SummaryIndex([llama_index.core.schema.TextNode(text="The toll is $9.")])
    source = textwrap.dedent(public.__doc__.partition("Example:")[2])
    assert public.__name__ in source
    if inspect.iscoroutine(result := eval(compile(source, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)):
        asyncio.run(result)
