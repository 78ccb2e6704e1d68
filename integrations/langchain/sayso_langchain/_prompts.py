"""A judge's prompt template with a blind block before it."""

from __future__ import annotations

from typing import Any, overload

from langchain_core.messages import SystemMessage
from langchain_core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate, StringPromptTemplate
from langchain_core.prompts.chat import BaseChatPromptTemplate, SystemMessagePromptTemplate
from pydantic import SkipValidation

from sayso._options import check_type
from sayso.blind import wrap


@overload
def BlindPromptTemplate(template: BaseChatPromptTemplate, variant: str = "v1") -> ChatPromptTemplate: ...
@overload
def BlindPromptTemplate(template: str | PromptTemplate, variant: str = "v1") -> PromptTemplate: ...
@overload
def BlindPromptTemplate(template: BasePromptTemplate[Any], variant: str = "v1") -> BasePromptTemplate[Any]: ...
def BlindPromptTemplate(template: str | BasePromptTemplate[Any], variant: str = "v1") -> BasePromptTemplate[Any]:
    """Put the evidence constraints of `sayso.wrap` before any string or chat template.

    The result is an ordinary LangChain template, and not a subclass, which would lose its block under `+`.
    The block has no braces, so it is literal text in every template format.

    Example:
        prompt = BlindPromptTemplate("Grade this: {answer}")
    """
    block = wrap("", variant)
    if isinstance(template, str):
        template = PromptTemplate.from_template(template)
    check_type("template", template, BasePromptTemplate, "a string or a prompt template")
    if not block:
        return template
    if isinstance(template, ChatPromptTemplate):
        return template.model_copy(update={"messages": _blind_messages(list(template.messages), block)})
    if isinstance(template, BaseChatPromptTemplate):
        return ChatPromptTemplate([SystemMessage(block.rstrip()), template])
    return _blind_string(template, block)


def _blind_messages(messages: list[Any], block: str) -> list[Any]:
    """Join the template's own system message if it has one, since several providers refuse a second."""
    first = messages[0] if messages else None
    if isinstance(first, SystemMessagePromptTemplate) and isinstance(first.prompt, PromptTemplate):
        return [first.model_copy(update={"prompt": _blind_string(first.prompt, block)}), *messages[1:]]
    if isinstance(first, SystemMessage) and isinstance(first.content, str):
        return [first.model_copy(update={"content": block + first.content}), *messages[1:]]
    return [SystemMessage(block.rstrip()), *messages]


def _blind_string(template: BasePromptTemplate[Any], block: str) -> BasePromptTemplate[Any]:
    if isinstance(template, PromptTemplate):
        return template.model_copy(update={"template": block + template.template})
    return _Prefixed(inner=template, block=block, input_variables=template.input_variables)


class _Prefixed(StringPromptTemplate):
    """For few-shot templates and those of the caller's own class, none of which has a `+`."""

    inner: SkipValidation[BasePromptTemplate[Any]]
    block: str

    def format(self, **kwargs: Any) -> str:
        return self.block + str(self.inner.format(**self._merge_partial_and_user_variables(**kwargs)))
