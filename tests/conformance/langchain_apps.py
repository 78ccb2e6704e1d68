import warnings
from dataclasses import replace

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command
from sayso_langchain import SaysoMiddleware, guard

from tests.conformance.apps import FACT, App, Outcome
from tests.support.chat_models import LANGCHAIN
from tests.support.langchain_models import Scripted, call


class LangChainApp(App):
    modes = ("invoke", "ainvoke", "stream", "astream")
    providers = LANGCHAIN

    @staticmethod
    async def mcp_tool(name, url):
        client = pytest.importorskip("langchain_mcp_adapters.client").MultiServerMCPClient
        tools = await client({"shop": {"transport": "streamable_http", "url": url}}).get_tools()
        return next(tool for tool in tools if tool.name == name)

    def text_of(self, message):
        return message.text

    def role_of(self, message):
        return "user" if message.type == "human" else message.type

    def chat_model(self):
        return self.llm or Scripted(replies=self.reply_to)

    def refund_call(self):
        return call(self.tool_name, order_id=self.order)

    def ask_sync(self, text, user, conversation):
        arguments, options = self.request(text, user, conversation)
        result = getattr(self.runnable, self.mode)(*arguments, **options)
        return self.outcome(list(result) if self.streams else result, conversation)

    async def ask_async(self, text, user, conversation):
        arguments, options = self.request(text, user, conversation)
        result = getattr(self.runnable, self.mode)(*arguments, **options)
        return self.outcome([chunk async for chunk in result] if self.streams else await result, conversation)


class Agent(LangChainApp):
    name = "SaysoMiddleware"
    is_agent = True

    def user_of(self, context):
        return context["user"]

    def build(self, options):
        self.model, self.saver = self.chat_model(), InMemorySaver()
        middleware = [] if options is None else [SaysoMiddleware(**options)]
        self.runnable = self.create(system_prompt=FACT, middleware=middleware, checkpointer=self.saver)

    def create(self, **parts):
        return create_agent(self.model, [self.tool], **parts)

    def verdict_in(self, state):
        return state.get("sayso")

    def request(self, text, user, conversation):
        given = text if isinstance(text, Command) else {"messages": [("user", text)]}
        streams = {"stream_mode": ["messages", "values"]} if self.streams else {}
        return (given, {"configurable": {"thread_id": conversation}}), {"context": {"user": user}, **streams}

    def outcome(self, result, conversation):
        if not self.streams:
            return Outcome(result["messages"][-1].text, self.verdict_in(result), result["messages"][-1].text)
        state = [data for mode, data in result if mode == "values"][-1]
        pieces = [data[0].text for mode, data in result if mode == "messages" and isinstance(data[0], AIMessage)]
        return Outcome(state["messages"][-1].text, self.verdict_in(state), "".join(pieces), pieces)

    async def ask_and_rule(self, text, ruling):
        before = await self.ask(text)
        paused = self.runnable.get_state({"configurable": {"thread_id": "main"}}).interrupts[0].value
        outcome = await self.ask(Command(resume=ruling))
        return paused["draft"], replace(outcome, pieces=[*before.pieces, *outcome.pieces])

    def history(self, conversation="main"):
        state = self.runnable.get_state({"configurable": {"thread_id": conversation}})
        return [message.text for message in state.values.get("messages", [])]

    def end(self, conversation):
        self.saver.delete_thread(conversation)


class DeepAgent(Agent):
    name = "SaysoMiddleware (deepagents)"
    modes = ("invoke", "astream")

    def create(self, **parts):
        return pytest.importorskip("deepagents").create_deep_agent(self.model, [self.tool], **parts)


class Graph(Agent):
    name = "guard (StateGraph)"

    def user_of(self, config):
        return config["configurable"]["user"]

    def build(self, options):
        self.model, self.saver = self.chat_model(), InMemorySaver()
        self.runnable = self.create(self.model if options is None else guard(self.model, **options))

    def create(self, model):
        writer = RunnableLambda(lambda state: [SystemMessage(FACT), *state["messages"]]) | model.bind_tools([self.tool])

        async def answer_async(state):
            return {"messages": [await writer.ainvoke(state)]}

        graph = StateGraph(MessagesState)
        graph.add_node("model", RunnableLambda(lambda state: {"messages": [writer.invoke(state)]}, answer_async))
        graph.add_node("tools", ToolNode([self.tool]))
        graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
        return graph.compile(self.saver)

    def request(self, text, user, conversation):
        (given, config), options = super().request(text, user, conversation)
        return (given, {"configurable": {**config["configurable"], "user": user}}), options

    def verdict_in(self, state):
        return state["messages"][-1].response_metadata.get("sayso")


class ReactAgent(Graph):
    name = "guard (create_react_agent)"
    modes = ("invoke", "astream")

    def create(self, model):
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return create_react_agent(model, [self.tool], prompt=FACT, checkpointer=self.saver)


class Chain(LangChainApp):
    name = "guard"

    def user_of(self, config):
        return config["configurable"]["user"]

    def build(self, options):
        app = self

        class Facts(BaseRetriever):
            def _get_relevant_documents(self, query, *, run_manager):
                app.actions += 1
                return [Document(FACT)]

        self.model = self.chat_model()
        messages = [("system", "{context}"), ("placeholder", "{history}"), ("human", "{question}{guidance}")]
        found = (lambda given: given["question"]) | Facts() | (lambda documents: documents[0].page_content)
        chain = (
            RunnablePassthrough.assign(context=found) | ChatPromptTemplate(messages).partial(guidance="") | self.model
        )
        guided = options and {"memory", "anchor_every"} & set(options)
        self.runnable = (
            chain if options is None else guard(chain, guidance_key="guidance" if guided else None, **options)
        )

    def request(self, text, user, conversation):
        history = self.conversations.setdefault(conversation, [])
        given = {"question": text, "history": list(history)}
        history.append(HumanMessage(text))
        return (given, {"configurable": {"user": user}}), {}

    def outcome(self, result, conversation):
        message = sum(result[1:], result[0]) if self.streams else result
        self.conversations[conversation].append(AIMessage(message.text))
        pieces = [chunk.text for chunk in result] if self.streams else []
        return Outcome(message.text, message.response_metadata.get("sayso"), message.text, pieces)

    def history(self, conversation="main"):
        return [message.text for message in self.conversations[conversation]]

    def end(self, conversation):
        del self.conversations[conversation]
