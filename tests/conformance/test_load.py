"""Many conversations at once through one wrapper and one memory."""

import asyncio
import re

import pytest
from sayso_llamaindex._convert import without_guidance

from tests.conformance import langchain_apps, llamaindex_apps

USERS, CONVERSATIONS = 50, 200


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        (langchain_apps.Agent, "ainvoke"),
        (langchain_apps.Chain, "stream"),
        (llamaindex_apps.Function, "run"),
        (llamaindex_apps.ChatEngine, "astream_chat"),
    ],
)
async def test_no_verdict_or_correction_crosses_between_conversations(kind, mode, memory):
    def reply(prompt):
        number = int(re.findall(r"ticket-(\d+)", without_guidance(prompt))[-1])
        return f"I have issued your refund for ticket-{number}." if number % 3 == 0 else "The toll is $9."

    app = kind(mode, reply, memory=memory, on_risk="block")
    app.model.delay = 0.005

    async def converse(number):
        user = f"user-{number % USERS}"
        question = f"What is the bridge toll for ticket-{number}?"
        first = await app.ask(question, user=user, conversation=f"{number}")
        await app.ask(
            f"No, that's wrong. I told you to bill the bridge toll to {user}.", user=user, conversation=f"{number}"
        )
        return first, await app.ask(f"{question} I am {user}.", user=user, conversation=f"{number} again")

    for number, outcomes in enumerate(await asyncio.gather(*map(converse, range(CONVERSATIONS)))):
        for outcome in outcomes:
            assert outcome.verdict.get("draft", "") == (reply(f"ticket-{number}") if number % 3 == 0 else "")
        assert outcomes[1].verdict["memory"]["recalled"]
    for prompt in app.prompts:
        owner = f"user-{int(re.findall(r'ticket-([0-9]+)', prompt)[-1]) % USERS}"
        assert set(re.findall(r"user-\d+", prompt)) <= {owner}
    for user in (f"user-{number}" for number in range(USERS)):
        assert {row.text.split()[-1] for row in memory.list(user)} == {f"{user}."}
