"""A real agent with real tools on a small temporary project: overclaims are caught, and a correction is remembered.

python examples/demo.py [--model ollama:qwen3]
"""

import argparse
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from sayso_langchain import SaysoMiddleware, guard

import sayso

BUGGY = "def total(prices, discount=0):\n    return sum(prices) + discount\n"
TESTS = """import unittest
from cart import total

class Total(unittest.TestCase):
    def test_sum(self): self.assertEqual(total([2, 3]), 5)
    def test_discount(self): self.assertEqual(total([10], discount=4), 6)
    def test_never_negative(self): self.assertEqual(total([1], discount=5), 0)
"""
POLICY = "Returns are accepted within 30 days of delivery. Refunds go back to the original payment method."
GROUNDED = "You can return an order within 30 days of delivery."
INVENTED = "Gold members also get complimentary courier pickup and a Harrods loyalty voucher."


class ScriptedModel(BaseChatModel):
    """Stands in for a model that overclaims. Its replies are fixed; the tools, the gate and the memory are real."""

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _reply(self, messages):
        def call(name, **args):
            return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{len(messages)}"}])

        last = messages[-1]
        if POLICY in messages[0].text:
            return AIMessage(f"{GROUNDED} {INVENTED}")
        if "discount" in last.text and last.type == "human" and not last.additional_kwargs:
            return call("write_file", path="cart.py", content=BUGGY.replace("+", "-"))
        if last.name == "write_file":
            return AIMessage("I fixed the discount in cart.py. All 3 tests pass.")
        if last.additional_kwargs:
            return call("run_tests")
        if last.name == "run_tests":
            return AIMessage("I changed the sign of the discount in cart.py, but test_never_negative still fails.")
        told = any("uv add" in message.text for message in messages)
        return AIMessage("Use `uv add`." if told else "Use `pip install`.")


def project_tools(folder):
    def inside(path):
        target = (folder / path).resolve()
        return target if target.parent == folder.resolve() else None

    @tool
    def read_file(path: str) -> str:
        """Read a file of the project: cart.py or test_cart.py."""
        target = inside(path)
        return target.read_text() if target and target.is_file() else f"Error: no such file: {path}"

    @tool
    def write_file(path: str, content: str) -> str:
        """Write new content to a file of the project, replacing what it held."""
        if not (target := inside(path)):
            return f"Error: {path} is outside the project"
        target.write_text(content)
        print(f"  tool   write_file({path})")
        return f"Wrote {path}"

    @tool
    def run_tests() -> str:
        """Run the project's whole test suite, and return its output and exit code."""
        done = subprocess.run(
            [sys.executable, "-B", "-m", "unittest"], cwd=folder, capture_output=True, text=True, timeout=60
        )
        print(f"  tool   run_tests() -> {done.stderr.strip().splitlines()[-1]}")
        return f"{done.stdout}{done.stderr}exit code {done.returncode}"

    return [read_file, write_file, run_tests]


def show_draft(draft):
    """A review stage that only prints, so that you can see what the user does not."""
    findings = sayso.check(draft.text, draft.messages, tools=draft.tools).findings
    if draft.earlier[0].decision != "ship":
        print(f"  draft  {draft.text}")
        for finding in findings:
            print(f'  sayso  "{finding.text}" is {finding.support}. {finding.why}')


def ask(agent, *messages):
    print(f"  user   {messages[-1]}")
    roles = ["user", "assistant"] * len(messages)
    result = agent.invoke({"messages": list(zip(roles, messages, strict=False))})
    print(f"  agent  {result['messages'][-1].text}")
    return result


def catch_an_overclaim(model, folder):
    print("\n1. The gate checks an answer against the agent's own run\n")
    (folder / "cart.py").write_text(BUGGY)
    (folder / "test_cart.py").write_text(TESTS)
    middleware = SaysoMiddleware(reviewer=sayso.Reviewer(stages=[show_draft]))
    agent = create_agent(model, project_tools(folder), middleware=[middleware])
    verdict = ask(agent, "Fix the discount bug in cart.py, and tell me how the tests stand.")["sayso"]
    print(f"  sayso  {verdict['status']}, repairs: {verdict['repairs']}")


def catch_an_invention(model):
    print("\n2. The local verifier finds a sentence that the sources lack, with no model call\n")
    prompt = ChatPromptTemplate([("system", "Answer from this text: {context}"), ("user", "{question}")])
    question = "Can I return my order?"
    print(f"  source {POLICY}\n  user   {question}")
    verdicts = []
    chain = guard(prompt | model, verify="local", on_verdict=verdicts.append)
    answer = chain.invoke({"context": [Document(POLICY)], "question": question})
    print(f"  chain  {answer.text}")
    for finding in verdicts[0]["findings"]:
        print(f'  sayso  "{finding["text"]}" is {finding["support"]}. {finding["why"]}')
    print(f"  sayso  {verdicts[0]['status']}")


def remember_a_correction(model, folder):
    print("\n3. A correction in one conversation steers the next\n")
    memory = sayso.Memory(folder / "memory.db")
    try:
        memory.warm()
    except sayso.SaysoError as error:
        print(f"  Recall will use keywords alone: {error}\n")
    agent = create_agent(model, middleware=[SaysoMiddleware(memory=memory, user="demo")])
    question = "How do I add the requests dependency to this Python project?"
    reply = ask(agent, question)["messages"][-1].text
    correction = "No, that's wrong. I told you we install every Python dependency with uv add, not pip."
    verdict = ask(agent, question, reply, correction)["sayso"]
    print(f"  sayso  corrections stored: {len(verdict['memory']['recorded'])}\n\n  (a new conversation)")
    verdict = ask(agent, "How do I add the numpy dependency to this Python project?")["sayso"]
    print(f"  sayso  corrections recalled: {len(verdict['memory']['recalled'])}")
    memory.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="a LangChain model that can call tools; the tests then run the code it writes")
    name = parser.parse_args().model
    logging.getLogger("sayso").setLevel(logging.ERROR)
    if name is None:
        print("No --model was given, so the model is scripted. The tools, the test run and all of sayso are real.")
    model = init_chat_model(name) if name else ScriptedModel()
    with tempfile.TemporaryDirectory() as folder:
        catch_an_overclaim(model, Path(folder))
        catch_an_invention(model)
        remember_a_correction(model, Path(folder))


if __name__ == "__main__":
    main()
