"""Sort a dict's entries into what a judge is shown: the answer, its question, its evidence and a reference."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document

from sayso.errors import InputError
from sayso.evaluation._fields import NAMES, passages, reference_text
from sayso.messages import Source
from sayso.review._adapter import KEY, Draft
from sayso_langchain._chain_io import (
    QUESTION_KEYS,
    ChainAnswer,
    as_message_list,
    conversation_in,
    documents_in,
    judged_text,
)
from sayso_langchain._convert import to_source

# An agent's result keeps its structured answer beside the messages.
_ANSWER_KEYS = ("structured_response", *NAMES["answer"])


def read_example(
    output: Any, answer_key: str | None, given: Mapping[str, Any] | None, expected: Mapping[str, Any] | None
) -> tuple[Draft, str, list[str]]:
    """The draft in a chain's output, its reference answer, and the keys that the judge will not see."""
    if not isinstance(output, Mapping):
        return Draft(judged_text(output)), "", []
    answer = _answer(output, given, answer_key)
    written = answer.value if answer.key is None else {answer.key} - {"messages"}
    around = {**(given or {}), **{key: value for key, value in output.items() if key not in written and key != KEY}}
    if answer.key == "messages":
        around["messages"] = around["messages"][:-1]
    references = [around.pop(key) for key in NAMES["reference"] if key in around]
    sources = [source for key in list(around) for source in _take_sources(around, key)]
    named = next((key for key in (*QUESTION_KEYS, *NAMES["question"]) if isinstance(around.get(key), str)), None)
    if named:
        around["question"] = around.pop(named)
    messages = conversation_in(around)
    question = next((message.content for message in reversed(messages) if message.role == "user"), "")
    unread = [
        str(key)
        for key, value in around.items()
        if value not in (None, "", [], {})
        and not (as_message_list(value) or (isinstance(value, str) and value in question))
    ]
    if expected:
        references.insert(0, _expected(expected, answer.key))
    reference = next(filter(None, map(reference_text, references)), "")
    return Draft(judged_text(answer.value), question, messages, sources), reference, unread


def _answer(output: Mapping[str, Any], given: Mapping[str, Any] | None, answer_key: str | None) -> ChainAnswer:
    answer = ChainAnswer.locate(output, given, answer_key)
    if answer_key is None and answer.key in (None, "messages"):
        if key := next((key for key in _ANSWER_KEYS if output.get(key) is not None), None):
            return ChainAnswer(output, output[key], key)
        is_example = any(key in output for field in ("question", "sources", "reference") for key in NAMES[field])
        if answer.key is None and given is None and is_example:
            raise InputError(f"no answer among the keys {list(output)}. Name it with answer_key=.")
    return answer


def _take_sources(around: dict[str, Any], key: str) -> list[Source]:
    """The sources in an entry, which is removed if it has any or is named for them."""
    if key not in NAMES["sources"] and not documents_in(
        around[key] if isinstance(around[key], list | tuple | Document) else None
    ):
        return []
    value = around.pop(key)
    parts = value if isinstance(value, list | tuple) else [value]
    return [each for part in parts for each in ([to_source(part)] if isinstance(part, Document) else passages(part))]


def _expected(expected: Mapping[str, Any], answer_key: str | None) -> object:
    """The reference answer in a dataset's outputs. Without a usual name, it is all of them."""
    names = (*NAMES["reference"], answer_key, *NAMES["answer"])
    return next((expected[name] for name in names if name and name in expected), expected)
