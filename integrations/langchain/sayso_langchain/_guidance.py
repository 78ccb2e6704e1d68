"""Carry guidance, the anchor and the hidden part of a thread into a chain's input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import RunnableConfig, RunnableLambda, RunnableSequence

from sayso.errors import InputError
from sayso.review._adapter import TurnState
from sayso_langchain._chain_io import as_message_list
from sayso_langchain._inspect_chain import AnyRunnable, unwrap_model, walk
from sayso_langchain._replay import MessageReplay

# LangChain copies other configurable values into the metadata of every trace, but not those that start like this.
_SLOT = "__sayso_guidance"
_NO_PLACE = (
    "there is no place for guidance in this chain's input. Add a variable such as {guidance} to the prompt and pass "
    'guidance_key="guidance", or call the chain with a list of messages.'
)


class GuidedChain:
    """A chain, and its place for guidance if it is `guided`.

    Attributes:
        runnable: The chain to run. Where a prompt in a sequence takes the variable, a step before it supplies the
            value, since earlier steps may take a plain string or drop keys that they do not know.
    """

    def __init__(self, chain: AnyRunnable, key: str | None, *, guided: bool) -> None:
        self.runnable, self._key, self._supplied, self._guided = chain, key, False, guided
        steps = chain.steps if isinstance(chain, RunnableSequence) else [chain]
        self._takes_messages = unwrap_model(steps[0]) is not None
        self._reads_input = not self._takes_messages and not isinstance(steps[0], BasePromptTemplate)
        if key is None:
            if guided and isinstance(steps[0], BasePromptTemplate) and not _takes(steps[0], "messages"):
                raise InputError(_NO_PLACE)
            return
        prompts = [part for part in walk(chain) if isinstance(part, BasePromptTemplate)]
        if self._takes_messages or (prompts and not any(_takes(prompt, key) for prompt in prompts)):
            raise InputError(f"guidance_key is {key!r}, but no prompt in the chain has a variable of that name.")
        if any(_takes(step, key) for step in steps[1:]):
            supply = RunnableLambda(self._supply, self._asupply, name="sayso_guidance")
            parts = [part for step in steps for part in ([supply, step] if _takes(step, key) else [step])]
            self.runnable, self._supplied = RunnableSequence(*parts, name=chain.name), True

    def messages_in(self, given: Any) -> list[BaseMessage] | None:
        """The conversation, if the input is one or has one under `messages`."""
        if isinstance(given, Mapping):
            return as_message_list(given.get("messages"))
        return as_message_list([("human", given)] if isinstance(given, str) and self._takes_messages else given)

    def replay(self, messages: list[BaseMessage] | None, turn: TurnState) -> MessageReplay:
        """What to send of that conversation. An input with no place for guidance is an error, guidance or none."""
        replay = MessageReplay(messages or (), turn, apart=self._reads_input)
        if self._guided and self._key is None:
            if messages is None:
                raise InputError(_NO_PLACE)
            replay.add_note()
        return replay

    def apply(self, given: Any, config: RunnableConfig, text: str) -> tuple[Any, RunnableConfig]:
        """The input and config that carry the text to the variable, if there is one."""
        if self._key is None:
            return given, config
        if not isinstance(given, Mapping) and not self._supplied:
            raise InputError(f"guidance_key needs a dict as the chain's input, not {type(given).__name__}.")
        config = {**config, "configurable": {**config.get("configurable", {}), _SLOT: text}}
        return self._supply(given, config) if isinstance(given, Mapping) else given, config

    def strip(self, output: Any) -> Any:
        """The output without the variable, which a pass-through step copies into it."""
        if self._key is None or not isinstance(output, dict):
            return output
        return type(output)({key: value for key, value in output.items() if key != self._key})

    def _supply(self, values: Any, config: RunnableConfig) -> Any:
        text = config["configurable"][_SLOT]
        own = values.get(self._key) or ""
        return {**values, self._key: own if text in own else f"{own}\n\n{text}".strip()}

    async def _asupply(self, values: Any, config: RunnableConfig) -> Any:
        return self._supply(values, config)


def _takes(step: object, name: str) -> bool:
    if not isinstance(step, BasePromptTemplate):
        return False
    return name in (*step.input_variables, *step.optional_variables, *step.partial_variables)
