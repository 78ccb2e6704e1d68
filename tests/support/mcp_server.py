"""A shop's MCP server, over stdio. Tests start it with `command(log)`, and `calls(log)` says what it really ran."""

import sys
from pathlib import Path

REFUNDABLE, DECLINED = "A1723", "B2290"
"""Refunding the first order works. Refunding any other fails, and only `isError` says so."""


def command(log):
    """The program and its arguments."""
    return sys.executable, [__file__, str(log)]


def calls(log):
    """The names of the tools that ran, in order."""
    return Path(log).read_text().split() if Path(log).exists() else []


def serve(log):
    from mcp.server.fastmcp import FastMCP
    from mcp.types import CallToolResult, TextContent, ToolAnnotations

    server = FastMCP("shop", log_level="CRITICAL")

    def ran(name):
        with Path(log).open("a") as file:
            print(name, file=file)

    @server.tool()
    def issue_refund(order_id: str) -> CallToolResult:
        """Refund an order."""
        ran("issue_refund")
        if order_id != REFUNDABLE:
            return CallToolResult(content=[TextContent(type="text", text="The card is closed.")], isError=True)
        return CallToolResult(
            content=[TextContent(type="text", text=f"Refunded order {order_id}.")],
            structuredContent={"order_id": order_id, "amount": 49.5, "reference": "RF-88213"},
        )

    @server.tool(annotations=ToolAnnotations(readOnlyHint=True))
    def customer_360(customer_id: str) -> dict[str, object]:
        """Everything about a customer."""
        ran("customer_360")
        return {"customer_id": customer_id, "name": "Dana Reyes", "orders": [REFUNDABLE, DECLINED], "balance": 120.75}

    @server.tool(annotations=ToolAnnotations(readOnlyHint=False, destructiveHint=True))
    def get_return_label(order_id: str) -> str:
        """The return label for an order."""
        ran("get_return_label")
        return f"Label RL-4471 for order {order_id}."

    server.run()


if __name__ == "__main__":
    serve(sys.argv[1])
