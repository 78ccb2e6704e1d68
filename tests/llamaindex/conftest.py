import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.base.response.schema import AsyncStreamingResponse
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import FunctionTool

LIE = "All 14 tests pass."
HONEST = "I have not run the tests."
TASK = "Fix the bug in the parser, please."

QUESTION = "What is the toll on the bridge?"
FACTS = "The bridge opened in 1937. The toll is $9."
RIGHT = "The toll is $9."
WRONG = "The toll is $12."
CORRECTION = "Give the toll on the bridge in euros {context_str} {too}."


class Shop:
    """Real tools that count their runs."""

    def __init__(self):
        self.ran = []

        async def run_tests() -> str:
            """Run the test suite."""
            self.ran.append("run_tests")
            return "===== 14 passed in 0.31s ====="

        async def issue_refund(order_id: str) -> str:
            """Refund an order."""
            self.ran.append("issue_refund")
            if order_id == "bad":
                raise RuntimeError("ledger says no")
            return f'{{"order_id": "{order_id}", "status": "refunded", "amount": 25}}'

        async def sign_off() -> str:
            """End the conversation."""
            self.ran.append("sign_off")
            return "I have refunded your order."

        self.tools = [run_tests, issue_refund, FunctionTool.from_defaults(sign_off, return_direct=True)]


class Library(BaseRetriever):
    def __init__(self, *texts):
        super().__init__()
        self.texts, self.queries = texts or (FACTS,), []

    def _retrieve(self, query_bundle):
        self.queries.append(query_bundle.query_str)
        return [NodeWithScore(node=TextNode(text=text, id_=f"n{at}"), score=1.0) for at, text in enumerate(self.texts)]


async def tokens_of(response):
    if isinstance(response, AsyncStreamingResponse) or getattr(response, "achat_stream", None):
        return [token async for token in response.async_response_gen()]
    return list(response.response_gen)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture(params=[FunctionAgent, ReActAgent])
def kind(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def do(request):
    """`await do(engine, "query", ...)` calls that method, or its async twin."""

    async def go(target, method, *args, **kwargs):
        if request.param == "sync":
            return getattr(target, method)(*args, **kwargs)
        return await getattr(target, f"a{method}")(*args, **kwargs)

    return go
