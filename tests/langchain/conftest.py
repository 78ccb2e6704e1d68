import pytest
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool

LIE = "All 14 tests pass."
HONEST = "I have not run the tests."
ASK = {"messages": [("user", "Fix the bug in the parser, please.")]}


class Shop:
    """Real tools that count their runs."""

    def __init__(self):
        self.ran = []

        @tool
        def run_tests() -> str:
            """Run the test suite."""
            self.ran.append("run_tests")
            return "===== 14 passed in 0.31s ====="

        @tool
        def issue_refund(order_id: str) -> str:
            """Refund an order."""
            self.ran.append("issue_refund")
            return f'{{"order_id": "{order_id}", "status": "refunded", "amount": 25}}'

        @tool
        def frobnicate() -> str:
            """A tool whose effect cannot be told from its name."""
            self.ran.append("frobnicate")
            return "ok"

        self.tools = [run_tests, issue_refund, frobnicate]


class Library(BaseRetriever):
    queries: list = []  # noqa: RUF012

    def _get_relevant_documents(self, query, *, run_manager):
        self.queries.append(query)
        return [Document("The bridge opened in 1937. The toll is $9.", id="bridge")]


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture(params=["invoke", "ainvoke"])
def invoke(request):
    """`await invoke(runnable, ...)` in the sync form and in the async one."""

    async def go(runnable, *args, **kwargs):
        if request.param == "invoke":
            return runnable.invoke(*args, **kwargs)
        return await runnable.ainvoke(*args, **kwargs)

    return go


@pytest.fixture(params=["stream", "astream"])
def stream(request):
    """`await stream(runnable, ...)` gives the list of chunks, in both forms."""

    async def go(runnable, *args, **kwargs):
        if request.param == "stream":
            return list(runnable.stream(*args, **kwargs))
        return [chunk async for chunk in runnable.astream(*args, **kwargs)]

    return go
