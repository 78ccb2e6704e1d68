"""Find the question in a chain's input and the answer in its output, whatever their shapes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import AddableDict

from sayso._structured import labelled_text, map_strings, structured_text
from sayso.errors import InputError
from sayso.messages import SOURCE_KEYS, Message
from sayso.review._adapter import KEY, Decision, Report
from sayso_langchain._convert import text_of, to_sayso, with_metadata

QUESTION_KEYS = ("question", "input", "query", "prompt", "message")
ANSWER_KEYS = ("answer", "output", "result", "response", "text", "parsed", "messages")


def as_message_list(value: object) -> list[BaseMessage] | None:
    if isinstance(value, PromptValue):
        return value.to_messages()
    if not isinstance(value, list | tuple) or not any(map(_looks_like_message, value)):
        return None
    try:
        return convert_to_messages(value)
    except (ValueError, NotImplementedError, TypeError, KeyError):
        return None


def conversation_in(given: object) -> list[Message]:
    """The history in a chain's input, then the user's question."""
    if isinstance(given, str):
        return [Message("user", given)]
    if not isinstance(given, Mapping):
        return to_sayso([given] if isinstance(given, BaseMessage) else as_message_list(given) or [])
    history = [message for value in given.values() for message in to_sayso(as_message_list(value) or [])]
    texts = {key: value for key, value in given.items() if isinstance(value, str) and key not in SOURCE_KEYS}
    question = next((texts[key] for key in QUESTION_KEYS if key in texts), None)
    if question is None and not (history and history[-1].role in ("user", "tool")):
        question = "\n".join(texts.values())
    return [*history, Message("user", question)] if question else history


def documents_in(value: object) -> list[Document]:
    """The documents in a chain's input or output, and the texts under keys such as `context`."""
    found = []
    for key, item in value.items() if isinstance(value, Mapping) else [("", value)]:
        for part in item if isinstance(item, list | tuple) else [item]:
            if isinstance(part, Document):
                found.append(part)
            elif isinstance(part, str) and part and key in SOURCE_KEYS:
                found.append(Document(part))
    return found


def is_carried(key: str, value: object, given: object) -> bool:
    """Whether an entry of a dict output is only input or evidence, carried through the chain."""
    original = given.get(key) if isinstance(given, Mapping) else given
    same = isinstance(value, str | list) and type(value) is type(original) and value == original
    return same or key in SOURCE_KEYS or key == KEY or bool(documents_in(value))


def value_text(value: object) -> str:
    return structured_text(_plain(value))


def judged_text(value: object) -> str:
    return labelled_text(_plain(value))


def replace_text(value: Any, old: str, new: str) -> Any:
    return _restored(value, map_strings(_plain(value), lambda text: text.replace(old, new)))


def _plain(value: Any) -> Any:
    """The value with each message as its text, so that ids and metadata do not pass for the model's words."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return text_of(value) if isinstance(value, BaseMessage) else value


def _restored(value: Any, plain: Any) -> Any:
    """The reverse of `_plain`, with whatever changes were made to the text."""
    if isinstance(value, Mapping):
        return {key: _restored(item, plain[key]) for key, item in value.items()}
    if isinstance(value, list):
        return [_restored(*pair) for pair in zip(value, plain, strict=True)]
    if not isinstance(value, BaseMessage):
        return plain
    if plain == text_of(value):
        return value
    # Reasoning, in blocks or in the extra fields, tends to hold the old text too.
    return value.model_copy(update={"content": plain, "additional_kwargs": {}})


@dataclass(frozen=True)
class ChainAnswer:
    """An output, and the part of it that the model wrote: in a dict, that under `key`, or else all that is new."""

    output: Any
    value: Any
    key: str | None = None

    @classmethod
    def locate(cls, output: Any, given: object, answer_key: str | None) -> ChainAnswer:
        if not isinstance(output, Mapping):
            return cls(output, output)
        if answer_key is not None and answer_key not in output:
            raise InputError(f"answer_key is {answer_key!r}, but the output's keys are {list(output)}.")
        written = {key: value for key, value in output.items() if not is_carried(key, value, given)}
        key = answer_key or next((key for key in ANSWER_KEYS if written.get(key) is not None), None)
        if key is None:
            return cls(output, written)
        return cls(output, output[key][-1] if _is_transcript(output[key]) else output[key], key)

    @property
    def text(self) -> str:
        return value_text(self.value)

    def replaced(self, value: Any) -> ChainAnswer:
        """The same output around another answer."""
        if not isinstance(self.output, Mapping):
            return ChainAnswer(value, value)
        if self.key is None:
            return ChainAnswer(_updated(self.output, value), value)
        old = self.output[self.key]
        return ChainAnswer(
            _updated(self.output, {self.key: [*old[:-1], value] if _is_transcript(old) else value}), value, self.key
        )

    def withheld(self, decision: Decision, notice: str) -> ChainAnswer:
        return self.replaced(_restored(self.value, decision.withhold(_plain(self.value), notice)))

    def without(self, draft: str, given: object) -> ChainAnswer:
        """With this answer in place of the copies of a rejected draft under other keys, such as a raw message."""
        if self.key is None or not draft.strip():
            return self
        others = {
            key: replace_text(value, draft.strip(), self.text)
            for key, value in self.output.items()
            if key != self.key and not is_carried(key, value, given) and draft.strip() in value_text(value)
        }
        if self.key == "parsed" and isinstance(self.output.get("raw"), AIMessage):
            # There the draft is JSON, or the arguments of a tool call.
            others["raw"] = AIMessage(self.text, id=self.output["raw"].id)
        return ChainAnswer(_updated(self.output, others), self.value, self.key)


def attach(output: Any, report: Report) -> Any:
    """The output with the verdict on it, where its type has a place for one."""
    if isinstance(output, Mapping):
        return _updated(output, {KEY: report})
    if isinstance(output, BaseMessage):
        return with_metadata(output, {KEY: report})
    return output


def _updated(output: Mapping[str, Any], changes: Mapping[str, Any]) -> Mapping[str, Any]:
    merged = {**output, **changes}
    return AddableDict(merged) if isinstance(output, AddableDict) else merged


def _is_transcript(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[-1], BaseMessage)


def _looks_like_message(item: object) -> bool:
    if isinstance(item, tuple | list):
        return len(item) == 2 and isinstance(item[0], str)
    return isinstance(item, BaseMessage) or (isinstance(item, dict) and "content" in item)
