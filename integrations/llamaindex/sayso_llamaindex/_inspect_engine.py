"""Look inside an engine for its model and its prompts, and make a copy of it that carries guidance."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.prompts import BasePromptTemplate, chat_prompts, default_prompt_selectors, default_prompts
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.tools import QueryEngineTool

from sayso.errors import InputError
from sayso.messages import Message
from sayso_llamaindex._internals import (
    MAKE_SYNTHESIZER,
    OUTPUT_CLASS,
    PREFIX,
    SQL_PROMPT,
    SUMMARIZER,
    SYNTHESIZER,
    SYSTEM_PROMPT,
    copy_with,
)
from sayso_llamaindex._prompts import extended

T = TypeVar("T")

_PARTS = (BaseSynthesizer, BaseQueryEngine, QueryEngineTool)
_MAX_DEPTH = 12


def find_model(engine: object) -> LLM | None:
    """The model that writes the answer, or the nearest one."""
    found = (value for part in _walk(engine) for value in vars(part).values() if isinstance(value, LLM))
    model = next(found, None)
    return model.llm if isinstance(model, StructuredLLM) else model


def is_structured(engine: object) -> bool:
    """Whether the part that writes the answer gives an object."""
    fields = vars(next(_walk(engine)))
    return bool(fields.get(OUTPUT_CLASS)) or any(isinstance(value, StructuredLLM) for value in fields.values())


def instructions(engine: object) -> list[Message]:
    """What the application itself tells the model. A fact stated there is evidence."""
    texts: list[str | None] = []
    for part in _walk(engine):
        texts += [message.content for message in vars(part).get(PREFIX) or () if message.role != "assistant"]
        texts.append(vars(part).get(SYSTEM_PROMPT))
        for value in vars(part).values():
            if isinstance(value, LLM):
                texts.append(value.system_prompt)
            elif isinstance(value, BasePromptTemplate) and id(value) not in _stock_templates():
                texts += [value.get_template(), *map(str, value.kwargs.values())]
    return [Message("system", text) for text in dict.fromkeys(texts) if text]


def check_place(engine: object, key: str | None) -> None:
    """Raise unless guidance would reach every answer that the engine can give."""
    if _guided(engine, "", key, 0) is not None:
        return
    name = type(engine).__name__
    if key is not None:
        raise InputError(f"guidance_key is {key!r}, but {name} has no prompt variable or attribute of that name.")
    raise InputError(
        f"there is no place for guidance in {name}, or in an engine that it routes to. Pass guidance_key=, naming a "
        "variable in one of its prompt templates, or an attribute of it that holds text or a template."
    )


def guided(engine: T, text: str, key: str | None) -> T:
    """A copy for one run, whose answering prompts hold the text. Its retrievers and selectors never see it."""
    return (_guided(engine, text, key, 0) or engine) if text or key else engine


def _guided(part: Any, text: str, key: str | None, depth: int) -> Any:
    """The copy, or None if some answer would be written without the text."""
    if depth > _MAX_DEPTH:
        return None
    fields = vars(part)
    if key is not None and (named := _fill(fields, text, key)):
        return copy_with(part, **named)
    if isinstance(part, BaseSynthesizer):
        templates = _templates(fields)
        changes = {name: extended(template, text) for name, template in templates.items()}
        return copy_with(part, **changes) if templates and key is None else None
    if key is None and (own := _own_place(part, text)):
        return copy_with(part, **own)
    # The engines under one with a synthesiser of its own produce its sources, which guidance must not reach.
    inner = {SYNTHESIZER: fields[SYNTHESIZER]} if _is_part(fields.get(SYNTHESIZER)) else _parts(fields)
    copies: dict[str, Any] = {}
    for name, value in inner.items():
        done = [_guided(item, text, None if name == SUMMARIZER else key, depth + 1) for item in _items(value)]
        if any(item is None for item in done):
            return None
        copies[name] = _like(value, done)
    return copy_with(part, **copies) if set(copies) - {SUMMARIZER} else None


def _own_place(engine: Any, text: str) -> dict[str, Any]:
    if make := getattr(engine, MAKE_SYNTHESIZER, None):
        return {MAKE_SYNTHESIZER: lambda *args, **kwargs: guided(make(*args, **kwargs), text, None)}
    if PREFIX in vars(engine):
        return {PREFIX: [*vars(engine)[PREFIX], ChatMessage(role="user", content=text)]}
    template = _templates(vars(engine)).get(SQL_PROMPT)
    return {SQL_PROMPT: extended(template, text)} if template else {}


def _fill(fields: dict[str, Any], text: str, key: str) -> dict[str, Any]:
    if isinstance(value := fields.get(key), str):
        return {key: f"{value}\n\n{text}" if value and text else value or text}
    if isinstance(value, BasePromptTemplate):
        return {key: extended(value, text)}
    templates = _templates(fields)
    if not any(key in template.template_vars for template in templates.values()):
        return {}
    # A refine prompt without the variable would let a later pass undo what the guidance did.
    refines = any("existing_answer" in template.template_vars for template in templates.values())
    return {
        name: template.partial_format(**{key: text}) if key in template.template_vars else extended(template, text)
        for name, template in templates.items()
        if refines or key in template.template_vars
    }


def _walk(engine: object) -> Iterator[object]:
    """The engine's synthesiser, the engine, and then the parts below it."""
    queue, seen = [engine], {id(engine)}
    for part in queue:
        if _is_part(own := vars(part).get(SYNTHESIZER)):
            seen.add(id(own))
            yield own
        yield part
        for value in _parts(vars(part)).values():
            queue += [item for item in _items(value) if id(item) not in seen]
            seen.update(map(id, _items(value)))


def _templates(fields: dict[str, Any]) -> dict[str, BasePromptTemplate]:
    return {name: value for name, value in fields.items() if isinstance(value, BasePromptTemplate)}


def _parts(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if (items := _items(value)) and all(map(_is_part, items))}


def _is_part(value: object) -> bool:
    return isinstance(value, _PARTS)


def _items(value: Any) -> Any:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else [value]


def _like(value: Any, items: list[Any]) -> Any:
    if isinstance(value, dict):
        return dict(zip(value, items, strict=True))
    return items if isinstance(value, list | tuple) else items[0]


@cache
def _stock_templates() -> frozenset[int]:
    modules = (default_prompts, default_prompt_selectors, chat_prompts)
    return frozenset(id(value) for module in modules for value in _templates(vars(module)).values())
