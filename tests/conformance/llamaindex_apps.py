import asyncio

import pytest
from llama_index.core.agent.workflow import AgentStream, AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import HumanResponseEvent, InputRequiredEvent, StopEvent
from sayso_llamaindex import GuardedAgent, GuardedChatEngine, GuardedQueryEngine

from tests.conformance.apps import FACT, App, Outcome
from tests.support.chat_models import LLAMAINDEX
from tests.support.llamaindex_models import Scripted, call


class LlamaIndexApp(App):
    providers = LLAMAINDEX

    @staticmethod
    async def mcp_tool(name, url):
        mcp = pytest.importorskip("llama_index.tools.mcp")
        return (await mcp.McpToolSpec(mcp.BasicMCPClient(url), [name]).to_tool_list_async())[0]

    def text_of(self, message):
        return message.content or ""

    def role_of(self, message):
        return message.role.value

    def refund_call(self):
        return call(self.tool_name, order_id=self.order)

    def user_of(self, context):
        return context["user"]

    def context(self, user):
        return {} if self.options is None else {"context": {"user": user}}

    def retriever(self):
        app = self

        class Facts(BaseRetriever):
            def _retrieve(self, query_bundle):
                app.actions += 1
                return [NodeWithScore(node=TextNode(text=FACT), score=1.0)]

        return Facts()

    def chat_memory(self, conversation):
        if conversation not in self.conversations:
            self.conversations[conversation] = ChatMemoryBuffer(token_limit=50_000, tokenizer_fn=str.split)
        return self.conversations[conversation]

    def history(self, conversation="main"):
        return [message.content or "" for message in self.chat_memory(conversation).get_all()]

    def end(self, conversation):
        self.conversations.pop(conversation, None)


def engine_outcome(response, pieces):
    answer = str(response) if pieces is None else "".join(pieces)
    return Outcome(answer, (getattr(response, "metadata", None) or {}).get("sayso"), answer, pieces or [])


class QueryEngine(LlamaIndexApp):
    name = "GuardedQueryEngine"
    modes = ("query", "aquery", "query, streaming", "aquery, streaming")
    has_history = False

    def build(self, options):
        self.model, self.options = self.llm or Scripted(replies=self.reply_to), options
        engine = RetrieverQueryEngine.from_args(self.retriever(), llm=self.model, streaming=self.streams)
        self.engine = engine if options is None else GuardedQueryEngine(engine, **options)

    def ask_sync(self, text, user, conversation):
        response = self.engine.query(text, **self.context(user))
        return engine_outcome(response, list(response.response_gen) if self.streams else None)

    async def ask_async(self, text, user, conversation):
        response = await self.engine.aquery(text, **self.context(user))
        return engine_outcome(
            response, [token async for token in response.async_response_gen()] if self.streams else None
        )


class ChatEngine(LlamaIndexApp):
    name = "GuardedChatEngine"
    modes = ("chat", "achat", "stream_chat", "astream_chat")

    def build(self, options):
        self.model, self.options, self.engines = self.llm or Scripted(replies=self.reply_to), options, {}
        self.engine("main")

    def engine(self, conversation):
        """A chat engine owns its history, so each conversation has one."""
        if conversation not in self.engines:
            engine = ContextChatEngine.from_defaults(
                self.retriever(), llm=self.model, memory=self.chat_memory(conversation)
            )
            self.engines[conversation] = engine if self.options is None else GuardedChatEngine(engine, **self.options)
        return self.engines[conversation]

    def ask_sync(self, text, user, conversation):
        response = getattr(self.engine(conversation), self.mode)(text, **self.context(user))
        return engine_outcome(response, list(response.response_gen) if self.streams else None)

    async def ask_async(self, text, user, conversation):
        response = await getattr(self.engine(conversation), self.mode)(text, **self.context(user))
        return engine_outcome(
            response, [token async for token in response.async_response_gen()] if self.streams else None
        )

    def end(self, conversation):
        super().end(conversation)
        del self.engines[conversation]


class Function(LlamaIndexApp):
    name = "GuardedAgent (function calling)"
    modes = ("run", "run, stream_events")
    is_agent = True
    kind = FunctionAgent

    def agent(self):
        tools = [self.tool if isinstance(self.tool, FunctionTool) else FunctionTool.from_defaults(self.tool)]
        return self.kind(llm=self.model, tools=tools, system_prompt=FACT, name="clerk", description="Answers.")

    def build(self, options):
        self.model, self.options = self.llm or Scripted(replies=self.reply_to), options
        self.workflow = self.agent() if options is None else GuardedAgent(self.agent(), **options)

    async def ask_async(self, text, user, conversation, ruling=None):
        handler = self.workflow.run(user_msg=text, memory=self.chat_memory(conversation), **self.context(user))
        pieces, events = [], []
        try:
            if self.streams or ruling:
                async for event in handler.stream_events():
                    if not isinstance(event, StopEvent):
                        events.append(repr((event, dict(event.items()))))
                    if isinstance(event, AgentStream):
                        pieces.append(event.delta)
                    elif isinstance(event, InputRequiredEvent):
                        self.paused = event
                        handler.ctx.send_event(HumanResponseEvent(response=ruling))
            result = await asyncio.shield(handler)
        except asyncio.CancelledError:
            # A workflow runs in tasks of its own, and stops only when it is told to.
            await handler.cancel_run()
            raise
        answer = result.response.content or ""
        return Outcome(answer, result.get("sayso"), "\n".join(["".join(pieces), *events, answer]), pieces)

    async def ask_and_rule(self, text, ruling):
        outcome = await self.ask_async(text, "ann", "main", ruling)
        return self.paused.draft, outcome


class ReAct(Function):
    name = "GuardedAgent (ReAct)"
    kind = ReActAgent
    as_text = True


class Team(Function):
    name = "GuardedAgent (AgentWorkflow)"

    def agent(self):
        other = FunctionAgent(llm=self.model, name="manager", description="Decides.")
        return AgentWorkflow([super().agent(), other], root_agent="clerk")
