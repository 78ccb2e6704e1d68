"""A RAG chain whose answer is checked against the documents that it retrieved."""

from _models import langchain_model
from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from sayso_langchain import guard


class Handbook(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document("Returns are accepted for 30 days. The restocking fee is $12.", id="returns")]


model = langchain_model("The restocking fee is $25.", "The restocking fee is $12.")
prompt = ChatPromptTemplate([("system", "Answer in one sentence from:\n{context}"), ("human", "{question}")])
context = Handbook() | (lambda documents: "\n".join(document.page_content for document in documents))
chain = {"context": context, "question": RunnablePassthrough()} | prompt | model

answer = guard(chain, on_risk="repair").invoke("What is the restocking fee?")

verdict = answer.response_metadata["sayso"]
print(answer.text)
print(f"{verdict['status']}, repairs: {verdict['repairs']}")
