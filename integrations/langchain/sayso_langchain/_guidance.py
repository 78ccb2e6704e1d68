"""Carry guidance and the anchor into a chain's prompt."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import RunnableConfig, RunnableLambda, RunnableSequence

from sayso.errors import InputError
from sayso_langchain._anatomy import AnyRunnable, unwrap_model, walk
from sayso_langchain._convert import with_system
from sayso_langchain._shapes import as_message_list

# LangChain copies other configurable values into the metadata of every trace, but not those that start like this.
_SLOT = "__sayso_guidance"
_NO_PLACE = (
    "there is no place for guidance in this chain's input. Add a variable such as {guidance} to the prompt and pass "
    'guidance_key="guidance", or call the chain with a list of messages.'
)


class GuidedChain:
    """A chain with a place for guidance.

    Attributes:
        runnable: The chain to run. Where a prompt in a sequence takes the variable, a step before it supplies the
            value, since earlier steps may take a plain string or drop keys that they do not know.
    """

    def __init__(self, chain: AnyRunnable, key: str | None) -> None:
        self.runnable, self._key, self._supplied = chain, key, False
        steps = chain.steps if isinstance(chain, RunnableSequence) else [chain]
        self._takes_messages = unwrap_model(steps[0]) is not None
        if key is None:
            if isinstance(steps[0], BasePromptTemplate) and not _takes(steps[0], "messages"):
                raise InputError(_NO_PLACE)
            return
        prompts = [part for part in walk(chain) if isinstance(part, BasePromptTemplate)]
        if self._takes_messages or (prompts and not any(_takes(prompt, key) for prompt in prompts)):
            raise InputError(f"guidance_key is {key!r}, but no prompt in the chain has a variable of that name.")
        if any(_takes(step, key) for step in steps[1:]):
            supply = RunnableLambda(self._supply, self._asupply, name="sayso_guidance")
            parts = [part for step in steps for part in ([supply, step] if _takes(step, key) else [step])]
            self.runnable, self._supplied = RunnableSequence(*parts, name=chain.name), True

    def apply(self, given: Any, config: RunnableConfig, text: str) -> tuple[Any, RunnableConfig]:
        """The input and config that carry the text. An input with no place for it is an error, text or no text."""
        if self._key is not None:
            if not isinstance(given, Mapping) and not self._supplied:
                raise InputError(f"guidance_key needs a dict as the chain's input, not {type(given).__name__}.")
            config = {**config, "configurable": {**config.get("configurable", {}), _SLOT: text}}
            return self._supply(given, config) if isinstance(given, Mapping) else given, config
        if isinstance(given, Mapping) and (messages := as_message_list(given.get("messages"))):
            return {**given, "messages": with_system(messages, text)} if text else given, config
        messages = as_message_list([("human", given)] if isinstance(given, str) and self._takes_messages else given)
        if messages is None:
            raise InputError(_NO_PLACE)
        return with_system(messages, text) if text else given, config

    def strip(self, output: Any, given: Any, sent: Any) -> Any:
        """The output without the guidance that a pass-through step copied into it, on its way to the history."""
        if not isinstance(output, dict):
            return output
        cleaned = type(output)({key: value for key, value in output.items() if key != self._key})
        if self._key is None and sent is not given and isinstance(given, Mapping) and output.get("messages"):
            original = as_message_list(given["messages"]) or []
            if output["messages"][0] == sent["messages"][0]:
                cleaned["messages"] = [*original, *output["messages"][len(sent["messages"]) :]]
        return cleaned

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
