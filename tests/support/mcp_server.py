"""A shop's real MCP server, over stdio as a program. The fixtures serve it on loopback, which needs `allow_hosts`."""

import socket
import threading
from types import SimpleNamespace

import pytest

REFUNDABLE, DECLINED = "A1723", "B2290"
"""Refunding the first order works. Refunding any other fails, and only `isError` says so."""


def _shop(calls):
    from mcp.server.fastmcp import FastMCP
    from mcp.types import CallToolResult, TextContent, ToolAnnotations

    server = FastMCP("shop", log_level="CRITICAL", stateless_http=True, json_response=True)

    @server.tool()
    def issue_refund(order_id: str) -> CallToolResult:
        """Refund an order."""
        calls.append("issue_refund")
        if order_id != REFUNDABLE:
            return CallToolResult(content=[TextContent(type="text", text="The card is closed.")], isError=True)
        return CallToolResult(
            content=[TextContent(type="text", text=f"Refunded order {order_id}.")],
            structuredContent={"order_id": order_id, "amount": 49.5, "reference": "RF-88213"},
        )

    @server.tool(annotations=ToolAnnotations(readOnlyHint=True))
    def customer_360(customer_id: str) -> dict[str, object]:
        """Everything about a customer."""
        calls.append("customer_360")
        return {"customer_id": customer_id, "name": "Dana Reyes", "orders": [REFUNDABLE, DECLINED], "balance": 120.75}

    @server.tool(annotations=ToolAnnotations(readOnlyHint=False, destructiveHint=True))
    def get_return_label(order_id: str) -> str:
        """The return label for an order."""
        calls.append("get_return_label")
        return f"Label RL-4471 for order {order_id}."

    return server


@pytest.fixture(scope="module")
def mcp_server():
    pytest.importorskip("mcp")
    import uvicorn

    calls = []
    server = uvicorn.Server(uvicorn.Config(_shop(calls).streamable_http_app(), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", calls=calls)
        server.should_exit = True
        thread.join()


@pytest.fixture
def mcp_shop(mcp_server):
    """Its `url`, and in `calls` the names of the tools that really ran during this test."""
    mcp_server.calls.clear()
    return mcp_server


if __name__ == "__main__":
    _shop([]).run()
