"""A tool agent that may not report a cancellation that its own run does not show."""

from _models import langchain_model
from langchain.agents import create_agent
from sayso_langchain import SaysoMiddleware


def cancel_order(order_id: str) -> str:
    """Cancel a customer's order that has not shipped yet."""
    return f"Error: order {order_id} has already shipped"


model = langchain_model(
    ("cancel_order", {"order_id": "A17"}),
    "Your order A17 has been cancelled.",
    "I could not cancel order A17, because it has already shipped.",
)
agent = create_agent(model, [cancel_order], middleware=[SaysoMiddleware()])

result = agent.invoke({"messages": [("user", "Please cancel order A17.")]})

print(result["messages"][-1].text)
print(f"{result['sayso']['status']}, repairs: {result['sayso']['repairs']}")
