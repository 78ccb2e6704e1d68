"""An agent behind FastAPI that enforces, and still streams over server-sent events. It needs fastapi and uvicorn.

This file starts the server, asks it one question, and prints the events. To keep it running, use `--serve` and then:

    curl -N localhost:8000/chat -H 'content-type: application/json' -d '{"thread": "1", "text": "Cancel order A17."}'
"""

import json
import socket
import sys
import threading
import urllib.request

import uvicorn
from _models import langchain_model
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel
from sayso_langchain import SaysoMiddleware


def cancel_order(order_id: str) -> str:
    """Cancel a customer's order that has not shipped yet."""
    return f"Error: order {order_id} has already shipped"


model = langchain_model(
    ("cancel_order", {"order_id": "A17"}),
    "Thank you for waiting. Your order A17 has been cancelled.",
    "I could not cancel order A17, because it has already shipped.",
)
middleware = [SaysoMiddleware(stream="sentences")]
agent = create_agent(model, [cancel_order], middleware=middleware, checkpointer=InMemorySaver())
app = FastAPI()


class Question(BaseModel):
    thread: str
    text: str


def event(name, data):
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


async def answer(question):
    request, config = {"messages": [("user", question.text)]}, {"configurable": {"thread_id": question.thread}}
    async for mode, data in agent.astream(request, config, stream_mode=["messages", "custom"]):
        if mode == "messages" and isinstance(data[0], AIMessage) and data[0].text:
            yield event("text", data[0].text)
        elif mode == "custom" and "sayso" in data:
            # The whole verdict can quote what was held back, so the browser gets only these.
            yield event("verdict", {key: data["sayso"][key] for key in ("status", "repairs")})


@app.post("/chat")
async def chat(question: Question):
    return StreamingResponse(answer(question), media_type="text/event-stream")


def ask_once():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        body = json.dumps({"thread": "1", "text": "Please cancel order A17."}).encode()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/chat"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(urllib.request.Request(url, body, {"content-type": "application/json"})) as events:
                for line in events:
                    print(line.decode(), end="", flush=True)
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    if "--serve" in sys.argv:
        uvicorn.run(app)
    else:
        ask_once()
