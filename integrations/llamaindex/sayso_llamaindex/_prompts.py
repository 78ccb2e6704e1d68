"""Templates with a literal text added: a blind block, or recalled corrections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.generic_utils import messages_to_prompt
from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate, SelectorPromptTemplate

from sayso._options import check_type
from sayso.blind import wrap
from sayso.blind._variants import disclosing_last


def BlindPromptTemplate(
    template: str | BasePromptTemplate, variant: str = "v1", *, disclose_last: bool | None = None
) -> BasePromptTemplate:
    """Put the evidence constraints of `sayso.wrap` before any string, chat or selector template.

    `disclose_last` keeps the reply's first line free for a parser. It is the default for a template of
    `CorrectnessEvaluator`, which is known by its variable `generated_answer`.

    Example:
        prompt = BlindPromptTemplate("Grade this: {answer}")
    """
    if isinstance(template, str):
        template = PromptTemplate(template)
    check_type("template", template, BasePromptTemplate, "a string or a prompt template")
    if disclose_last is None:
        disclose_last = "generated_answer" in template.template_vars
    return extended(template, (disclosing_last(variant) if disclose_last else wrap("", variant)).rstrip(), first=True)


def extended(template: BasePromptTemplate, text: str, *, first: bool = False) -> BasePromptTemplate:
    """The template with the text before it, or for a chat model before the user's words, or `first` of all."""
    if not text:
        return template
    if isinstance(template, SelectorPromptTemplate):
        # It must stay a selector, or chunks would be packed to fit another template than the one that is sent.
        choices = [(test, extended(choice, text, first=first)) for test, choice in template.conditionals or ()]
        default = extended(template.default_template, text, first=first)
        return template.model_copy(update={"default_template": default, "conditionals": choices})
    shared = {name: getattr(template, name) for name in ("metadata", "template_vars", "kwargs", "output_parser")}
    return _Extended.model_construct(inner=template, text=text, first=first, **shared)


def with_note(messages: Sequence[ChatMessage], text: str) -> list[ChatMessage]:
    """The messages with the text in the user's latest turn, ahead of words that may end on a cue to answer."""
    if not text:
        return list(messages)
    at = next((at for at in reversed(range(len(messages))) if messages[at].role == "user"), None)
    if at is None:
        return [*messages, ChatMessage(role="user", content=text)]
    return [*messages[:at], _after(f"{text}\n\n", messages[at]), *messages[at + 1 :]]


def _with_system(messages: Sequence[ChatMessage], text: str) -> list[ChatMessage]:
    """The messages with the text at the start of their system message. Some providers refuse a second."""
    if not messages or messages[0].role not in ("system", "developer"):
        return [ChatMessage(role="system", content=text), *messages]
    return [_after(f"{text}\n", messages[0]), *messages[1:]]


def _after(text: str, message: ChatMessage) -> ChatMessage:
    return message.model_copy(update={"blocks": [TextBlock(text=text), *message.blocks]})


class _Extended(BasePromptTemplate):
    """The text is added after the template is filled, so braces in it stay braces."""

    inner: BasePromptTemplate
    text: str
    first: bool = False

    def partial_format(self, **kwargs: Any) -> _Extended:
        inner = self.inner.partial_format(**kwargs)
        return self.model_copy(update={"inner": inner, "kwargs": inner.kwargs})

    def format(self, llm: BaseLLM | None = None, **kwargs: Any) -> str:
        # A local model's chat markup must go around the added text too.
        from_messages, from_text = kwargs.pop("messages_to_prompt", None), kwargs.pop("completion_to_prompt", None)
        if isinstance(self.inner, ChatPromptTemplate) and (from_messages or not self.first):
            return str((from_messages or messages_to_prompt)(self.format_messages(llm, **kwargs)))
        prompt = f"{self.text}\n\n{self.inner.format(llm, **kwargs)}"
        return str(from_text(prompt)) if from_text else prompt

    def format_messages(self, llm: BaseLLM | None = None, **kwargs: Any) -> list[ChatMessage]:
        return (_with_system if self.first else with_note)(self.inner.format_messages(llm, **kwargs), self.text)

    def get_template(self, llm: BaseLLM | None = None) -> str:
        return f"{self.text}\n\n{self.inner.get_template(llm)}"
