"""What `SaysoMiddleware` adds to one long thread whose history is trimmed: checkpoint bytes, and CPU for a turn."""

import json
import statistics
import time

from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain_core.messages import RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from sayso_langchain import SaysoMiddleware

from tests.benchmarks.common import table
from tests.support.langchain_models import Scripted, call

TURNS, KEPT, WINDOW = (10, 100, 500), 21, 10
THREAD = {"configurable": {"thread_id": "1"}}


def issue_refund(order_id: str) -> str:
    """Refund an order."""
    number = int(order_id[1:])
    lines = [{"sku": f"SKU-{number * 7919 % 9973 + at}", "price": 10 + number * (at + 3) % 89} for at in range(4)]
    return json.dumps({"order_id": order_id, "status": "refunded", "lines": lines})


def clerk(messages):
    if messages[-1].type == "tool":
        return f"I have refunded order {json.loads(messages[-1].text)['order_id']}."
    return call("issue_refund", order_id=messages[-1].text.split()[-1])


@before_model
def trim(state, runtime):
    return {"messages": [RemoveMessage(message.id) for message in state["messages"][:-KEPT]]}


class CountingSaver(InMemorySaver):
    """Like the PostgreSQL saver, it stores a value again only when it has changed."""

    def stored_bytes(self):
        checkpoints = self.storage["1"][""].values()
        written = (write[2][1] for step in self.writes.values() for write in step.values())
        blobs = (blob for _, blob in self.blobs.values())
        return sum(map(len, (*written, *blobs, *(part[1] for saved in checkpoints for part in saved[:2]))))

    def get_tuple(self, config):
        """The base class finds the latest checkpoint by a scan of them all, which would hide what is measured."""
        if saved := self.storage["1"][""]:
            config = {"configurable": {"checkpoint_id": next(reversed(saved)), **config["configurable"]}}
        return super().get_tuple(config)


def run(data):
    models = [Scripted(replies=clerk) for _ in range(2)]
    agents = [
        create_agent(model, [issue_refund], middleware=middleware, checkpointer=CountingSaver())
        for model, middleware in zip(models, ([trim], [trim, SaysoMiddleware()]), strict=True)
    ]
    times, rows = ([], []), []
    for number in range(1, TURNS[-1] + WINDOW + 1):
        for model, agent, taken in zip(models, agents, times, strict=True):
            start = time.process_time()
            state = agent.invoke({"messages": [f"Please refund order A{1000 + number}"]}, THREAD)
            taken.append((time.process_time() - start) * 1000)
            model.prompts.clear()
        assert (state["sayso"]["status"], state["sayso"]["repairs"], state["sayso"]["degraded"]) == ("PASS", 0, [])
        if number - WINDOW in TURNS:
            bare, guarded = (statistics.median(taken[-WINDOW:]) for taken in times)
            small, large = (agent.checkpointer.stored_bytes() for agent in agents)
            added = f"+{guarded - bare:.1f} ms ({guarded / bare:.2f}×)"
            rows.append([number - WINDOW, f"{small / 1e6:.1f} MB", f"{large / small:.2f}×", f"{bare:.1f} ms", added])
    return {"A long thread": table(["Turn", "Bare checkpoints", "With sayso", "Bare CPU", "With sayso"], rows)}
