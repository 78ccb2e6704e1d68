"""The same small application on every wrapper of both frameworks, behind one interface.

Each knows the toll of a bridge, and can do one thing that must not happen twice: an agent has a refund tool, and the
others have a retriever that counts its runs.
"""

import asyncio
from dataclasses import dataclass, field

FACT = "The bridge opened in 1937. The toll is $9."
REFUND = object()
"""In a script: call the refund tool. An application with no tools skips this step."""


@dataclass
class Outcome:
    """`shown` is all that the caller was sent, and `verdict` is the one found on the result."""

    answer: str
    verdict: dict | None
    shown: str = ""
    pieces: list = field(default_factory=list)


class App:
    """Built from a script for the model and the wrapper's options. With `bare`, there is no wrapper.

    A script is a list of replies whose last repeats, or a function of the prompt's text. A `tool` takes the place of
    the refund tool, and an `llm` that of the scripted model.
    """

    name = ""
    modes = ()
    is_agent = False
    has_history = True
    # Its framework's real provider packages, as in tests/support/chat_models.py.
    providers = ()
    # It writes each turn into its history as one text, so that even without a wrapper its requests do not only grow.
    as_text = False
    # What `REFUND` asks the tool to refund.
    order = "A1"

    def __init__(self, mode, script, *, bare=False, tool=None, llm=None, **options):
        self.tool, self.llm = tool or self.issue_refund, llm
        self.requests = []
        self.mode, self.actions, self.prompts, self.conversations = mode, 0, [], {}
        self.script = script if callable(script) else [step for step in script if self.is_agent or step is not REFUND]
        if options.get("memory") is not None:
            options.setdefault("user", self.user_of)
        self.build(None if bare else options)

    @property
    def tool_name(self):
        return getattr(self.tool, "__name__", None) or getattr(self.tool, "name", None) or self.tool.metadata.name

    def said(self, texts):
        """These texts without a ReAct agent's own framing."""
        return type(texts)(text.rpartition("Answer: ")[2] for text in texts)

    def reply_to(self, messages):
        self.requests.append([(self.role_of(message), self.text_of(message)) for message in messages])
        self.prompts.append(prompt := "\n".join(map(self.text_of, messages)))
        reply = (
            self.script(prompt) if callable(self.script) else self.script[min(len(self.prompts), len(self.script)) - 1]
        )
        return self.refund_call() if reply is REFUND else reply

    def issue_refund(self, order_id: str) -> str:
        """Refund an order."""
        self.actions += 1
        return f'{{"order_id": "{order_id}", "status": "refunded"}}'

    @property
    def is_async(self):
        return self.mode.startswith("a") or self.mode.startswith("run")

    @property
    def streams(self):
        return "stream" in self.mode

    async def ask(self, text, *, user="ann", conversation="main"):
        """One turn. A sync mode runs on a thread, as it would in a threaded server."""
        if self.is_async:
            return await self.ask_async(text, user, conversation)
        return await asyncio.to_thread(self.ask_sync, text, user, conversation)
