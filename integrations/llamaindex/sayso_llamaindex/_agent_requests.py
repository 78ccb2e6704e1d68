"""What the model is sent during one step of an agent: the visible history, and the text that is hidden from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from llama_index.core.agent.workflow import AgentInput, AgentOutput
from llama_index.core.llms import ChatMessage

from sayso.review._adapter import HiddenText
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._internals import answers_to_calls, has_calls, react_exchange, without_signed_thinking
from sayso_llamaindex._prompts import with_note
from sayso_llamaindex._replay import ChatReplay, from_storage, without_own_keys


class CallingRequests(ChatReplay):
    """The requests of a function-calling agent. Each begins with the one before, across turns too."""

    def __init__(self, turn: AgentTurn, prompt: list[ChatMessage], entries: list[Any]) -> None:
        def history() -> Iterator[ChatMessage]:
            yield from from_storage(prompt)
            self._entries_at = len(self.messages)
            yield from entries

        super().__init__(history(), turn)
        self._visible, self._accepted = [*prompt, *entries], 0
        self.add_note()

    def parts(self) -> tuple[list[ChatMessage], list[Any]]:
        """The prompt and the scratchpad entries for the agent's own step."""
        return self.messages[: self._entries_at], self.messages[self._entries_at :]

    def announced(self, event: AgentInput) -> AgentInput:
        """The event that shows the prompt, without the drafts of earlier repairs."""
        return event if self.hidden == HiddenText() else event.model_copy(update={"input": self._visible})

    def send_back(self, reply: ChatMessage, text: str, calls: Sequence[str] = ()) -> None:
        """Add a rejected reply, and the text as the answer to it or to each of its calls."""
        answers = answers_to_calls(calls, text) if has_calls(reply) else []
        self.add([reply, *(answers or [ChatMessage(role="user", content=text)])])

    def accepted(self) -> None:
        """The provider took the latest request."""
        self._accepted = len(self.hidden.before)

    def keep(self, output: AgentOutput, added: list[Any]) -> list[Any]:
        """The scratchpad entries to store for a reply that is let through."""
        (output.response,) = self.stamp([output.response])
        return self.stamp(added)

    def record(self) -> str:
        """The hidden text, for an answer that replaces the reply. What only a failed request held is left out."""
        del self.hidden.before[self._accepted :]
        return self.hidden.pack()


class ReActRequests:
    """The requests of a ReAct agent. They only grow within a turn, which the agent then stores as one text."""

    def __init__(self, turn: AgentTurn, prompt: list[ChatMessage], entries: list[Any]) -> None:
        self._turn, self._entries = turn, entries
        self._prompt = with_note([without_own_keys(without_signed_thinking(part)) for part in prompt], turn.preamble)

    def parts(self) -> tuple[list[ChatMessage], list[Any]]:
        entries = list(self._entries)
        for at, reply, text in reversed(self._turn.asides):
            entries[at:at] = react_exchange(reply, text)
        return list(self._prompt), entries

    def announced(self, event: AgentInput) -> AgentInput:
        return event

    def send_back(self, reply: ChatMessage, text: str, calls: Sequence[str] = ()) -> None:
        self._turn.asides = [*self._turn.asides, [len(self._entries), reply.content or "", text]]

    def recovers_from(self, error: Exception) -> bool:
        return False

    def accepted(self) -> None:
        pass

    def keep(self, output: AgentOutput, added: list[Any]) -> list[Any]:
        return added

    def record(self) -> str:
        return ""
