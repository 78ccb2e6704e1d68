from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from sayso_langchain import SaysoMiddleware, guard

from tests.conformance.apps import FACT, App, Outcome
from tests.support.langchain_models import Scripted, call


class LangChainApp(App):
    modes = ("invoke", "ainvoke", "stream", "astream")

    def text_of(self, message):
        return message.text

    def refund_call(self):
        return call(self.tool.__name__, order_id="A1")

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
        self.model, self.saver = Scripted(replies=self.reply_to), InMemorySaver()
        middleware = [] if options is None else [SaysoMiddleware(**options)]
        self.runnable = create_agent(
            self.model, [self.tool], system_prompt=FACT, middleware=middleware, checkpointer=self.saver
        )

    def request(self, text, user, conversation):
        given = text if isinstance(text, Command) else {"messages": [("user", text)]}
        streams = {"stream_mode": ["messages", "values"]} if self.streams else {}
        return (given, {"configurable": {"thread_id": conversation}}), {"context": {"user": user}, **streams}

    def outcome(self, result, conversation):
        if not self.streams:
            return Outcome(result["messages"][-1].text, result.get("sayso"), result["messages"][-1].text)
        state = [data for mode, data in result if mode == "values"][-1]
        pieces = [data[0].text for mode, data in result if mode == "messages" and isinstance(data[0], AIMessage)]
        return Outcome(state["messages"][-1].text, state.get("sayso"), "".join(pieces), pieces)

    async def ask_and_rule(self, text, ruling):
        await self.ask(text)
        paused = self.runnable.get_state({"configurable": {"thread_id": "main"}}).interrupts[0].value
        return paused["draft"], await self.ask(Command(resume=ruling))

    def history(self, conversation="main"):
        state = self.runnable.get_state({"configurable": {"thread_id": conversation}})
        return [message.text for message in state.values.get("messages", [])]

    def end(self, conversation):
        self.saver.delete_thread(conversation)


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

        self.model = Scripted(replies=self.reply_to)
        messages = [("system", "{context}\n{guidance}"), ("placeholder", "{history}"), ("human", "{question}")]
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
