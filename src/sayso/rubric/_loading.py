"""Load rubrics and results from wherever they are kept."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sayso._files import read_text
from sayso.errors import InputError
from sayso.rubric._definition.checks import NamedFunction
from sayso.rubric._definition.parsing import first_fault, parse_json, parse_yaml
from sayso.rubric._definition.rubric import Rubric, plain_key
from sayso.rubric._errors import UnusableInputError
from sayso.rubric._results.assessment import Assessment
from sayso.rubric._results.records import SCHEMA_VERSION

RubricLike = str | os.PathLike[str] | Mapping[str, Any] | Rubric | Assessment

TEMPLATES = (
    "agent-run",
    "correctness",
    "linkedin-post",
    "outreach-email",
    "rag-answer",
    "repo-readme",
    "show-hn-post",
    "social-post",
)


def load_rubric(spec: RubricLike) -> Rubric:
    """Load and validate a rubric.

    Args:
        spec: A bundled name, a dict, the path of a JSON or YAML file, or a rubric. An earlier result, as an object,
            a dict or a file, gives the rubric that it used.

    Raises:
        AssessmentError: It cannot be read, or is not a valid rubric. The error is also an `InputError`.
    """
    try:
        rubric = _rubric_of(spec)
    except InputError as error:
        raise UnusableInputError("rubric", str(error)) from None
    for dimension in rubric.dimensions:
        if isinstance(dimension.check, NamedFunction):
            raise UnusableInputError(
                "rubric",
                f"the dimension {dimension.id!r} is decided by the Python function {dimension.check.function}, which "
                "a file cannot hold. Pass the rubric from Python, with the function as its `check`.",
            )
    return rubric


def load_result(spec: str | os.PathLike[str] | Mapping[str, Any]) -> Assessment:
    """Open a result that sayso wrote, from a JSON file or a dict. One of a newer format is refused."""
    name = "the result" if isinstance(spec, Mapping) else os.fspath(spec)
    data = spec if isinstance(spec, Mapping) else parse_json(read_text(spec), name)
    require_known_version(data, name)
    try:
        return Assessment.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{name} is not a sayso result: {first_fault(error)}") from None


def require_known_version(result: object, name: str) -> None:
    """Refuse a result of a later format, whose keys may no longer mean the same."""
    version = result.get("schema_version") if isinstance(result, Mapping) else None
    if version is None:
        return
    if not isinstance(version, str | int | float) or not re.fullmatch(r"\d{1,9}(?:\.\d{1,9}){0,2}", str(version)):
        raise InputError(f"{name} has a schema_version that is not a version number.")
    if [int(part) for part in f"{version}.0".split(".")[:2]] > [int(part) for part in SCHEMA_VERSION.split(".")]:
        raise InputError(
            f"{name} has result format {version}, newer than this sayso reads ({SCHEMA_VERSION}). Upgrade sayso."
        )


def _rubric_of(spec: object) -> Rubric:
    if isinstance(spec, Assessment):
        return spec.rubric
    if isinstance(spec, Rubric):
        return spec
    if isinstance(spec, Mapping):
        return _validated(spec, "the rubric")
    if isinstance(spec, str) and spec in TEMPLATES:
        return _template(spec).model_copy(deep=True)
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"a rubric is a bundled name, a path, a dict or an earlier result, not {type(spec).__name__}.")
    name = os.fspath(spec)
    if not os.path.exists(name):
        raise InputError(f"the rubric {name[:200]!r} is neither a file nor a bundled one ({', '.join(TEMPLATES)}).")
    return _validated(_parse(read_text(name), name), name)


@cache
def _template(name: str) -> Rubric:
    text = (resources.files("sayso.rubric") / "_templates" / f"{name}.yaml").read_text(encoding="utf-8")
    return Rubric.model_validate({**parse_yaml(text, name), "target_type": name, "rubric_source": "class-template"})


def _parse(text: str, name: str) -> Any:
    try:
        return parse_json(text, name)
    except InputError:
        if Path(name).suffix.lower() == ".json":
            raise
    return parse_yaml(text, name)


def _validated(data: object, name: str) -> Rubric:
    if not isinstance(data, Mapping):
        raise InputError(f"{name} is not a rubric: expected an object with a list of `dimensions`.")
    keys = {plain_key(key): value for key, value in data.items()}
    if "dimensions" not in keys and isinstance(keys.get("rubric"), Mapping):
        require_known_version(keys, name)
        data = keys["rubric"]
    try:
        rubric = Rubric.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{name} is not valid: {first_fault(error)}") from None
    for warning in rubric.warnings:
        logging.getLogger("sayso.rubric").warning("%s", warning)
    return rubric
