"""A tool agent that may not report a cancellation that its own run does not show."""

import asyncio

from _models import llamaindex_model
from llama_index.core.agent.workflow import ReActAgent
from sayso_llamaindex import GuardedAgent


def cancel_order(order_id: str) -> str:
    """Cancel a customer's order that has not shipped yet."""
    return f"Error: order {order_id} has already shipped"


llm = llamaindex_model(
    'Thought: I need a tool.\nAction: cancel_order\nAction Input: {"order_id": "A17"}',
    "Thought: I can answer.\nAnswer: Your order A17 has been cancelled.",
    "Thought: I can answer.\nAnswer: I could not cancel order A17, because it has already shipped.",
)
agent = GuardedAgent(ReActAgent(llm=llm, tools=[cancel_order]))


async def main():
    output = await agent.run("Please cancel order A17.")
    print(output)
    print(f"{output['sayso']['status']}, repairs: {output['sayso']['repairs']}")


asyncio.run(main())
