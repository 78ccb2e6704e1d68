"""Templates with a literal text added: a blind block, or recalled corrections."""

from __future__ import annotations

from typing import Any

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate, PromptTemplate, SelectorPromptTemplate

from sayso.blind import wrap
from sayso.errors import InputError
from sayso_llamaindex._convert import with_system


class Extended(BasePromptTemplate):
    """The text is added after the template is filled, so braces in it stay braces."""

    inner: BasePromptTemplate
    text: str
    first: bool = False

    def __init__(self, inner: BasePromptTemplate, text: str, *, first: bool = False) -> None:
        shared = {
            "metadata": inner.metadata,
            "template_vars": inner.template_vars,
            "output_parser": inner.output_parser,
        }
        fields: dict[str, Any] = {**shared, "inner": inner, "text": text, "first": first, "kwargs": {}}
        super().__init__(**fields)
        # Assigned, because validation would refuse a partial value that is not text.
        self.kwargs = inner.kwargs

    def partial_format(self, **kwargs: Any) -> Extended:
        inner = self.inner.partial_format(**kwargs)
        return self.model_copy(update={"inner": inner, "kwargs": inner.kwargs})

    def format(self, llm: BaseLLM | None = None, **kwargs: Any) -> str:
        # A local model's chat markup must go around the added text too.
        from_messages, from_text = kwargs.pop("messages_to_prompt", None), kwargs.pop("completion_to_prompt", None)
        inner = self.inner.select(llm) if isinstance(self.inner, SelectorPromptTemplate) else self.inner
        if from_messages and isinstance(inner, ChatPromptTemplate):
            return str(from_messages(self.format_messages(llm, **kwargs)))
        prompt = self._before(inner.format(llm, **kwargs))
        return str(from_text(prompt)) if from_text else prompt

    def format_messages(self, llm: BaseLLM | None = None, **kwargs: Any) -> list[ChatMessage]:
        messages = self.inner.format_messages(llm, **kwargs)
        return with_system(messages, self.text, first=self.first) if self.text else messages

    def get_template(self, llm: BaseLLM | None = None) -> str:
        return self._before(self.inner.get_template(llm))

    def _before(self, prompt: str) -> str:
        return f"{self.text}\n\n{prompt}" if self.text else prompt


class BlindPromptTemplate(Extended):
    """Any template, with the evidence constraints of `sayso.wrap` before it."""

    def __init__(self, template: str | BasePromptTemplate, variant: str = "v1") -> None:
        if isinstance(template, str):
            template = PromptTemplate(template)
        if not isinstance(template, BasePromptTemplate):
            raise InputError(f"template must be a string or a prompt template, not {type(template).__name__}.")
        super().__init__(template, wrap("", variant).rstrip(), first=True)
