"""Find each dimension's answer in a reply. The shape may vary, but a score must be a number on the scale."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sayso.models import BadReplyError
from sayso.models._replies import read_json
from sayso.rubric._definition.rubric import Dimension, plain_key
from sayso.rubric._definition.scale import TEN, Scale

_NAMING_KEYS = ("id", "dim_id", "dimension_id", "dimension", "dim", "name", "dim_name")
_SCORE = re.compile(r"(\d{1,3}(?:[.,]\d{1,2})?)(?: ?(?:/|out of|of) ?(\d{1,3})(?:\.0)?)?", re.IGNORECASE)
_LIST_OF_OBJECTS = re.compile(r"[^{]*?(\[\s*+\{)")


def pick(entry: Mapping[Any, Any], *keys: str) -> Any:
    """The value of the first of these keys that has one, in whatever case the key is written."""
    plain = {plain_key(key): value for key, value in entry.items()}
    return next((plain[key] for key in keys if plain.get(key) is not None), None)


def read_object(text: str) -> dict[str, Any]:
    """The JSON object in a reply. A list of objects is taken as the list of `dimensions`."""
    try:
        return read_json(text)
    except BadReplyError:
        answer = text.rpartition("</think>")[2]
        if "<think>" in answer or not (opening := _LIST_OF_OBJECTS.match(answer)):
            raise
        return read_json(f'{{"dimensions": {answer[opening.start(1) :]}\n}}'.replace("```", ""))


def by_dimension(
    reply: Mapping[str, Any], dimensions: Sequence[Dimension], asked: Sequence[str], shown: Callable[[Dimension], str]
) -> dict[str, Any]:
    """What a reply says of each dimension asked, by id. It may key them by id or name, list them, or wrap either."""
    ids = {_key(dimension.name): dimension.id for dimension in dimensions}
    ids |= {_key(shown(dimension)): dimension.id for dimension in dimensions}
    found: dict[str, Any] = {}
    names_another = False
    level: list[Any] = [reply]
    for _ in range(4):
        below: list[Any] = []
        for node in level:
            if isinstance(node, list):
                below += node
            elif isinstance(node, Mapping):
                name = pick(node, *_NAMING_KEYS)
                if isinstance(name, str | int) and _key(name) in ids:
                    found.setdefault(ids[_key(name)], node)
                    continue
                names_another |= node is reply and isinstance(name, str)
                for key, value in node.items():
                    if _key(key) in ids and not _is_wrapper(value, ids):
                        found.setdefault(ids[_key(key)], value)
                    else:
                        below.append(value)
        # A deeper level is searched only while nothing is found, so that a field never passes for a dimension.
        level = [] if found else below
    if not found and len(asked) == 1 and not names_another:
        return {asked[0]: reply}
    return {key: found[key] for key in asked if key in found}


def read_score(entry: object, scale: Scale = TEN) -> tuple[float, str]:
    """A mark on the scale, and the reason given. Anything else is refused, never clipped or rescaled."""
    value, why = entry, None
    if isinstance(entry, Mapping):
        value = pick(entry, "score", "rating")
        why = pick(entry, "why", "rationale", "score_rationale", "reason", "reasoning", "explanation")
    if value is None:
        raise BadReplyError("the reply gives no score.")
    score = value
    if isinstance(value, str) and (match := _SCORE.fullmatch(value.strip())) and match[2] in (None, str(scale.max)):
        score = float(match[1].replace(",", "."))
    if isinstance(score, bool) or not isinstance(score, int | float) or not scale.min <= score <= scale.max:
        raise BadReplyError(f"the score {value!r:.40} is not a number from {scale}.")
    return int(score) if score == int(score) else score, printable(why, 600) if isinstance(why, str) else ""


def printable(text: str, limit: int) -> str:
    """A judge's words on one line of bounded length, which any encoder can write."""
    line = " ".join(text.encode("utf-8", "replace").decode().split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _key(name: object) -> str:
    return plain_key(name) or str(name)


def _is_wrapper(value: object, ids: Mapping[str, str]) -> bool:
    """Whether `{"evidence": [...]}` holds all the answers, where one dimension is itself called "evidence"."""
    if isinstance(value, list):
        return any(isinstance(item, Mapping) and _key(pick(item, *_NAMING_KEYS)) in ids for item in value)
    return isinstance(value, Mapping) and len(ids) > 1 and {ids.get(_key(key)) for key in value} >= set(ids.values())
