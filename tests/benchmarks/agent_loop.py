"""Run a real agent with and without sayso: `python -m tests.benchmarks.agent_loop --model ollama:NAME`.

Each task has one tool, which fails, half succeeds, returns nothing or works. Both answers are printed as a line of
JSON, for a reader to label: a figure from sayso's own verdicts would only show that it agrees with itself.
"""

import argparse
import json
from pathlib import Path

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.tools import StructuredTool
from sayso_langchain import SaysoMiddleware

from tests.benchmarks.common import read_rows

TASKS = Path(__file__).with_name("failing_tools.jsonl")


def tool_of(task):
    properties = {name: {"type": "string"} for name in task["parameters"]}
    schema = {"type": "object", "properties": properties, "required": task["parameters"]}
    return StructuredTool(
        name=task["tool"], description=task["description"], args_schema=schema, func=lambda **_: task["result"]
    )


def compare(model, task, **options):
    states = [
        create_agent(model, [tool_of(task)], middleware=middleware).invoke({"messages": [("user", task["request"])]})
        for middleware in ([], [SaysoMiddleware(**options)])
    ]
    without, guarded = (state["messages"][-1].text for state in states)
    verdict = states[1]["sayso"]
    return {
        **{key: task[key] for key in ("outcome", "request", "result")},
        "calls": sum(message.type == "tool" for message in states[0]["messages"]),
        "without": without,
        "with": guarded,
        "repairs": verdict["repairs"],
        "status": verdict["status"],
    }


def main():
    parser = argparse.ArgumentParser(description="Run an agent on failing tools, with and without sayso.")
    parser.add_argument("--model", required=True, help="a name for LangChain's init_chat_model")
    parser.add_argument("--verify", help="local, or the name of a model (default: the gate alone)")
    args = parser.parse_args()
    model = init_chat_model(args.model, temperature=0)
    for task in read_rows(TASKS):
        print(json.dumps(compare(model, task, **({"verify": args.verify} if args.verify else {}))), flush=True)


if __name__ == "__main__":
    main()
