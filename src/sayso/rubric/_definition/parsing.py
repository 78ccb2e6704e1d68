"""Parse JSON and YAML that a person wrote, within bounds, and say in one line what is wrong with it."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

import yaml
from pydantic import ValidationError

from sayso._jsonl import unique_keys
from sayso.errors import InputError

MAX_CHARS = 1_000_000
MAX_DEPTH = 30
_MAX_KEYS = 1000


class _Loader(yaml.SafeLoader):
    """PyYAML alone keeps the last of two equal keys, and can be made to run for hours by nesting and merges."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen: Counter[str] = Counter()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                seen[key.value] += 1
                if seen[key.value] > 1:
                    raise ValueError(f"the key {key.value!r:.40} is given twice (line {key.start_mark.line + 1})")
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        merged = [value for key, value in node.value if key.value == "<<" and isinstance(value, yaml.SequenceNode)]
        if any(len(value.value) > MAX_DEPTH for value in merged):
            raise ValueError("it merges too many mappings")
        super().flatten_mapping(node)
        if len(node.value) > _MAX_KEYS:
            raise ValueError("a mapping has too many keys")


def parse_yaml(text: str, name: str) -> Any:
    if len(text) > MAX_CHARS:
        raise InputError(f"{name} is longer than the limit of {MAX_CHARS:,} characters for a YAML file.")
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or " ".join(str(error).split())
        raise InputError(
            f"{name} is not valid YAML: {cause:.200}{f' (line {mark.line + 1})' if mark else ''}."
        ) from None
    except (AttributeError, LookupError, OverflowError, TypeError):
        # PyYAML lets these out, as for `!!bool maybe` or `"\U99999999"`.
        raise InputError(f"{name} is not valid YAML: a value does not fit its tag, or has a bad escape.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None


def parse_json(text: str | bytes, name: str) -> Any:
    if not text.strip():
        raise InputError(f"{name} is empty.")
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None


def first_fault(error: ValidationError) -> str:
    """One line for a validation error, such as `dimensions[2].weight: input should be a valid number.`"""
    fault = error.errors(include_input=False)[0]
    steps = [step for step in fault["loc"] if isinstance(step, int) or (step.isidentifier() and step != "int")]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    cause = "input should be a valid number" if "int" in fault["loc"] else fault["msg"].removeprefix("Value error, ")
    if fault["type"] in ("greater_than_equal", "less_than_equal"):
        cause = fault["msg"]
    return f"{place}{': ' * bool(place)}{cause[0].lower()}{cause[1:]}{'.' * (cause[-1] != '?')}"
