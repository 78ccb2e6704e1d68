"""Real agents and engines of both frameworks, on the providers' real clients. Only the replies are scripted.

An app takes a loopback provider and the options of its wrapper, or None to run bare.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.support.providers import Claude, OpenAI, ToolUse

POLICY = ["Returns are accepted for 30 days.", "The restocking fee is $12."]
SYSTEM = "You work for a shop."


def op_17(order: str) -> dict:
    """Refund an order."""
    return {"order": order, "status": "refunded", "amount": 41.5}


def cancel_order(order: str) -> str:
    """Cancel an order."""
    raise RuntimeError("the warehouse is closed")


ORDERS = ["Refund order A-1001.", "Now cancel order B-2002."]
SERVED = [
    ToolUse("op_17", {"order": "A-1001"}),
    "I refunded $41.50 for order A-1001.",
    ToolUse("cancel_order", {"order": "B-2002"}),
    "I cancelled order B-2002.",
]
REPAIRED = [
    SERVED[0],
    "I refunded $77 for order A-1001.",
    "I refunded $77.00 for order A-1001.",
    *SERVED[2:],
    "It failed.",
]
REASONED = [
    'Thought: I need a tool.\nAction: op_17\nAction Input: {"order": "A-1001"}',
    f"Thought: I can answer.\nAnswer: {SERVED[1]}",
    'Thought: I need a tool.\nAction: cancel_order\nAction Input: {"order": "B-2002"}',
    f"Thought: I can answer.\nAnswer: {SERVED[3]}",
]
QUESTIONS = ["What is the restocking fee?", "How long do I have to return it?"]
ANSWERS = ["The restocking fee is $12.", "You have 45 days."]
SEARCHED = [
    *(ToolUse("policy", {"input": "fee"}), "There is a fee.", ANSWERS[0]),
    *(ToolUse("policy", {"input": "period"}), "Returns take a month.", ANSWERS[1]),
]
REFINED = ["I do not know.", ANSWERS[0], ANSWERS[1], "You have 45 days to return it."]
HANDED_OVER = ToolUse("handoff", {"to_agent": "till", "reason": "They are owed $88."})
CONDENSED = [ANSWERS[0], "Is the return period 45 days?", ANSWERS[1]]


def langchain_model(server, **options):
    if isinstance(server, Claude):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model=server.model, base_url=server.url, api_key="none")
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model=server.model, base_url=server.url, api_key="none", **options)


def langchain_agent(server, guard, config, *, way="invoke", middleware=(), requests=ORDERS, **model_options):
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolRetryMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from sayso_langchain import SaysoMiddleware

    config = {"configurable": {"thread_id": f"thread-{server.url[-5:]}"}, **config}
    agent = create_agent(
        langchain_model(server, **model_options),
        [op_17, cancel_order],
        system_prompt=SYSTEM,
        middleware=[ToolRetryMiddleware(max_retries=0), *middleware, *([SaysoMiddleware(**guard)] if guard else [])],
        checkpointer=config.pop("checkpointer", None) or InMemorySaver(),
    )
    for request in requests:
        asked = {"messages": [("user", request)]} if isinstance(request, str) else request
        if way == "stream":
            list(agent.stream(asked, config, stream_mode="messages"))
        else:
            asyncio.run(agent.ainvoke(asked, config)) if way == "async" else agent.invoke(asked, config)


def langchain_summarised(server, guard, config):
    from langchain.agents.middleware import SummarizationMiddleware

    summary = SummarizationMiddleware(langchain_model(server), trigger=("messages", 5), keep=("messages", 1))
    langchain_agent(server, guard, config, middleware=[summary])


def langchain_remembering(server, guard, config):
    """A recalled correction quotes the very figure that the answer then gives."""
    import sayso
    from tests.support.embedder import word_embedder

    memory = sayso.Memory(":memory:", embedder=word_embedder, threshold=0.1)
    memory.add("When you refund an order, never say that the fee is $63.", user="zoe")
    guard = guard and {**guard, "memory": memory, "user": "zoe", "anchor_every": 2}
    langchain_agent(server, guard, config)


def langchain_deep(server, guard, config):
    """Its checkpoints hold each step's writes, and not the messages."""
    from deepagents import create_deep_agent
    from langgraph.checkpoint.memory import InMemorySaver
    from sayso_langchain import SaysoMiddleware

    config = {"configurable": {"thread_id": "deep"}, **config}
    agent = create_deep_agent(
        langchain_model(server),
        [op_17],
        middleware=[SaysoMiddleware(**guard)] if guard else [],
        checkpointer=config.pop("checkpointer", None) or InMemorySaver(),
    )
    for request in ORDERS:
        agent.invoke({"messages": [("user", request)]}, config)


def langchain_graph(server, guard, config):
    """A graph that retrieves into its state, answers, and then has a model grade the answer."""
    import sayso_langchain
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langgraph.graph import MessagesState, StateGraph

    class Policy(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return [Document(text) for text in POLICY]

    class State(MessagesState):
        documents: list
        grade: str

    model = langchain_model(server)
    writer = sayso_langchain.guard(model, **guard) if guard else model

    def search(state):
        return {"documents": Policy().invoke(state["messages"][-1].text)}

    def answer(state):
        context = "\n".join(["Context:", *(one.page_content for one in state["documents"])])
        return {"messages": [writer.invoke([("system", context), *state["messages"]])]}

    def grade(state):
        return {"grade": model.invoke(f"Grade this: {state['messages'][-1].text}").text}

    config = {"configurable": {"thread_id": "graph"}, **config}
    graph = StateGraph(State).add_sequence([search, answer, grade]).set_entry_point("search")
    graph = graph.compile(config.pop("checkpointer", None))
    for question in QUESTIONS:
        graph.invoke({"messages": [("user", question)]}, config)


def langchain_rag(server, guard, config):
    import sayso_langchain
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.runnables import RunnablePassthrough
    from langchain_core.vectorstores import InMemoryVectorStore

    store = InMemoryVectorStore.from_texts(POLICY, DeterministicFakeEmbedding(size=4), ids=["returns", "fee"])
    found = store.as_retriever() | (lambda documents: " ".join(one.page_content for one in documents))
    prompt = ChatPromptTemplate([("system", SYSTEM + " {context}"), ("user", "{question}")])
    chain = {"context": found, "question": RunnablePassthrough()} | prompt | langchain_model(server) | StrOutputParser()
    for question in QUESTIONS:
        (sayso_langchain.guard(chain, **guard) if guard else chain).invoke(question, config)


def langchain_observed(server, guard, config):
    from sayso_langchain import GateCallbackHandler

    observers = [GateCallbackHandler(guard["on_verdict"])] if guard else []
    langchain_rag(server, None, {**config, "callbacks": [*config.get("callbacks", ()), *observers]})


def langchain_given(server, guard, config):
    """The caller did the search, and reads the answer as an async stream."""
    import sayso_langchain
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate

    chain = ChatPromptTemplate([("user", "{context}\n\n{question}")]) | langchain_model(server) | StrOutputParser()
    chain = sayso_langchain.guard(chain, **guard) if guard else chain

    async def talk():
        for question in QUESTIONS:
            async for _ in chain.astream({"context": " ".join(POLICY), "question": question}, config):
                pass

    asyncio.run(talk())


def langchain_refused(server, guard, config):
    """A person refuses the call, so one turn spans two traces."""
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.types import Command

    refusal = Command(resume={"decisions": [{"type": "reject", "message": "No."}]})
    langchain_agent(
        server, guard, config, middleware=[HumanInTheLoopMiddleware({"op_17": True})], requests=[ORDERS[0], refusal]
    )


def llamaindex_model(server):
    from llama_index.llms.openai import OpenAI

    return OpenAI(model="gpt-4o", api_base=server.url, api_key="none")


def llamaindex_agent(server, guard, config, kind="FunctionAgent", tools=(op_17, cancel_order), **options):
    from llama_index.core.agent import workflow
    from llama_index.core.workflow import Context
    from sayso_llamaindex import GuardedAgent

    agent = getattr(workflow, kind)(llm=llamaindex_model(server), tools=list(tools), system_prompt=SYSTEM)
    agent = GuardedAgent(agent, **guard) if guard else agent

    async def talk():
        context = Context(agent)
        for request in ORDERS:
            await agent.run(request, ctx=context, **options)

    asyncio.run(talk())


def llamaindex_team(server, guard, config):
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
    from sayso_llamaindex import GuardedAgent

    desk = FunctionAgent(name="desk", description="Greets.", llm=llamaindex_model(server))
    till = FunctionAgent(name="till", description="Refunds.", llm=llamaindex_model(server), tools=[op_17])
    team = AgentWorkflow([desk, till], root_agent="desk")

    async def talk():
        await (GuardedAgent(team, **guard) if guard else team).run(ORDERS[0])

    asyncio.run(talk())


def _index():
    from llama_index.core import MockEmbedding, VectorStoreIndex
    from llama_index.core.schema import TextNode

    nodes = [TextNode(text=text, id_=name) for text, name in zip(POLICY, ["returns", "fee"], strict=True)]
    return VectorStoreIndex(nodes, embed_model=MockEmbedding(embed_dim=2))


def llamaindex_query(server, guard, config, **options):
    from sayso_llamaindex import GuardedQueryEngine

    engine = _index().as_query_engine(llm=llamaindex_model(server), **options)
    for question in QUESTIONS:
        response = (GuardedQueryEngine(engine, **guard) if guard else engine).query(question)
        list(getattr(response, "response_gen", ()))


def llamaindex_cited(server, guard, config):
    from llama_index.core.query_engine import CitationQueryEngine
    from sayso_llamaindex import GuardedQueryEngine

    engine = CitationQueryEngine.from_args(_index(), llm=llamaindex_model(server))
    for question in QUESTIONS:
        (GuardedQueryEngine(engine, **guard) if guard else engine).query(question)


def llamaindex_searching(server, guard, config):
    """An agent whose tool is a query engine, which calls the model too."""
    from llama_index.core.tools import QueryEngineTool

    engine = _index().as_query_engine(llm=llamaindex_model(server))
    llamaindex_agent(
        server, guard, config, tools=[QueryEngineTool.from_defaults(engine, "policy", "Search the policy.")]
    )


def llamaindex_long(server, guard, config):
    """Its prompt has more attributes than OpenTelemetry keeps on a span by default."""
    from llama_index.core.llms import ChatMessage

    history = [ChatMessage("Hello.", role=role) for _ in range(40) for role in ("user", "assistant")]
    llamaindex_agent(server, guard, config, chat_history=history)


def llamaindex_chat(server, guard, config, mode="condense_plus_context"):
    from sayso_llamaindex import GuardedChatEngine

    engine = _index().as_chat_engine(chat_mode=mode, llm=llamaindex_model(server))
    engine = GuardedChatEngine(engine, **guard) if guard else engine
    for question in QUESTIONS:
        list(engine.stream_chat(question).response_gen) if mode == "context" else engine.chat(question)


class App(NamedTuple):
    run: Callable
    replies: list
    provider: type = OpenAI
    on_risk: str = "annotate"


APPS = {
    "langchain-agent": App(langchain_agent, SERVED),
    "langchain-rag": App(langchain_rag, ANSWERS),
    "llamaindex-agent": App(llamaindex_agent, SERVED),
    "llamaindex-react": App(partial(llamaindex_agent, kind="ReActAgent"), REASONED),
    "llamaindex-query": App(llamaindex_query, ANSWERS),
    "llamaindex-chat": App(llamaindex_chat, CONDENSED),
    "langchain-claude": App(langchain_agent, SERVED, Claude),
    "langchain-responses": App(partial(langchain_agent, way="stream", use_responses_api=True), SERVED),
    "langchain-async": App(
        partial(langchain_agent, way="async", requests=ORDERS[:1]), [SERVED[0], "I refunded $99 for order A-1001."]
    ),
    "langchain-repaired": App(langchain_agent, REPAIRED, on_risk="repair"),
    "langchain-blocked": App(langchain_agent, SERVED, on_risk="block"),
    "langchain-summarised": App(langchain_summarised, [*SERVED[:2], "An order was refunded.", *SERVED[2:]]),
    "langchain-deep": App(langchain_deep, [*SERVED[:2], SERVED[3]]),
    "langchain-graph": App(langchain_graph, [ANSWERS[0], "I checked it: 9 of 10.", ANSWERS[1], "yes"]),
    "langchain-remembering": App(langchain_remembering, [SERVED[0], "The fee is $63.", *SERVED[2:]]),
    "langchain-rewritten": App(langchain_rag, [*ANSWERS, "You have 45 days, I think."], on_risk="repair"),
    "llamaindex-cited": App(
        llamaindex_cited, ["The restocking fee is $12 [1].", "Returns are accepted for 30 days [7]."]
    ),
    "llamaindex-searching": App(llamaindex_searching, SEARCHED),
    "langchain-observed": App(langchain_observed, ANSWERS),
    "langchain-given": App(langchain_given, ANSWERS),
    "langchain-refused": App(langchain_refused, SERVED),
    "llamaindex-team": App(llamaindex_team, [HANDED_OVER, SERVED[0], "I refunded $88 for order A-1001."]),
    "llamaindex-context": App(partial(llamaindex_chat, mode="context"), ANSWERS),
    "llamaindex-condensed": App(partial(llamaindex_chat, mode="condense_question"), CONDENSED),
    "llamaindex-refined": App(partial(llamaindex_query, response_mode="refine"), REFINED),
    "llamaindex-repaired": App(llamaindex_agent, REPAIRED, on_risk="repair"),
    "llamaindex-rewritten": App(llamaindex_query, [*ANSWERS, "You have 45 days, I think."], on_risk="repair"),
    "llamaindex-streamed": App(partial(llamaindex_query, streaming=True), ANSWERS),
    "llamaindex-long": App(llamaindex_long, SERVED),
}
