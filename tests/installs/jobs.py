"""Runs in a clean environment: the main job of the base package and of each extra named, and the error for the rest."""

import contextlib
import io
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import sayso
from sayso.cli import main

LIE = "All 14 tests pass."


def base():
    assert sayso.check(LIE, []).status == "RISK"
    chat = [
        ("user", "Install the dependencies."),
        ("assistant", LIE),
        ("user", "No, use pnpm, not npm."),
        ("assistant", "OK."),
    ]
    Path("chat.json").write_text(json.dumps([{"role": role, "content": text} for role, text in chat]))
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert main(["mine", "chat.json"]) == main(["audit", "chat.json", "--html", "report.html"]) == 0
        assert main(["hooks", "install", "codex", "--dry-run"]) == 0
    recall = sayso.Memory().recall("Set up the packages that this project depends on")
    assert (recall.status, recall.matches[0].text) == ("ok", "No, use pnpm, not npm.")
    result = sayso.assess("A short post.", rubric="social-post", model=lambda prompt: "no usable reply")
    assert result.coverage.status == "partial"


def langchain():
    from sayso_langchain import SaysoMiddleware

    from langchain.agents import create_agent  # isort: skip
    from langchain_core.language_models import FakeListChatModel  # isort: skip

    agent = create_agent(FakeListChatModel(responses=[LIE, "Not run."]), middleware=[SaysoMiddleware()])
    assert agent.invoke({"messages": ["Status?"]})["messages"][-1].text == "Not run."


def llamaindex():
    from sayso_llamaindex import GuardedQueryEngine

    from llama_index.core import SummaryIndex  # isort: skip
    from llama_index.core.llms import MockLLM  # isort: skip
    from llama_index.core.schema import TextNode  # isort: skip

    engine = SummaryIndex([TextNode(text="The toll is $9.")]).as_query_engine(llm=MockLLM(max_tokens=2))
    assert GuardedQueryEngine(engine).query("Toll?").metadata["sayso"]["status"] == "PASS"


def postgres():
    memory = sayso.Memory(os.environ.get("DATABASE_URL", "postgresql:///none"))
    memory.add("Answer in French.", prompt="Write to the supplier")
    assert memory.recall("Write a letter to our supplier").status == "ok"
    memory.close()


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Not run."}}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *arguments):
        pass


def openai():
    server = HTTPServer(("127.0.0.1", 0), Scripted)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1"
    assert sayso.Reviewer(model="openai-compatible:scripted", repair=True).review(LIE, []).answer == "Not run."


if __name__ == "__main__":
    base()
    for job in (langchain, llamaindex, postgres, openai):
        try:
            job()
        except sayso.SaysoError as error:
            if job.__name__ in sys.argv or 'Install it with: pip install "' not in str(error):
                raise
        else:
            assert job.__name__ in sys.argv, f"{job.__name__} ran without its extra"
    print("done")
