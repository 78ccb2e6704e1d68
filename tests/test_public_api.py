"""A record of the public API, so that a break is never an accident. To renew it: `python -m tests.test_public_api`."""

import argparse
import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import is_typeddict

import pytest

from sayso.cli import COMMANDS, build_parser
from tests.docs.cli_page import subcommands

RECORD = Path(__file__).with_name("public_api.txt")
PACKAGES = [
    "sayso",
    *(f"sayso.{name}" for name in ("anchor", "blind", "gate", "logs", "memory", "models", "review", "rubric")),
    "sayso.evaluation",
    "sayso.testing",
    "sayso_langchain",
    "sayso_llamaindex",
]


def parameters(name, function):
    """A line for each parameter, so that adding one leaves the other lines as they were."""
    given = [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]
    for position, parameter in enumerate(given):
        if parameter.kind is parameter.VAR_KEYWORD and str(parameter.annotation).startswith("Unpack["):
            options = function.__globals__[parameter.annotation.removeprefix("Unpack[").removesuffix("]")]
            yield from (f"{name}(*, {option}=...)" for option in options.__annotations__)
        elif hasattr(function, "__signature__") and parameter.name not in function.__annotations__:
            yield f"{name}(*, {parameter.name}=...)"
        elif parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            place = "*" if parameter.kind is parameter.KEYWORD_ONLY else position
            default = parameter.default
            plain = default is None or (isinstance(default, str | int | float) and len(repr(default)) < 30)
            shown = "" if default is parameter.empty else f"={default!r}" if plain else "=..."
            yield f"{name}({place}, {parameter.name}{shown})"


def describe(name, value):
    yield name
    if inspect.isfunction(value):
        yield from parameters(name, value)
    if not inspect.isclass(value) or is_typeddict(value):
        return
    # Only what sayso defines: the rest changes with the frameworks' versions.
    for owner in (base for base in value.__mro__ if base.__module__.startswith("sayso")):
        members = {**dict.fromkeys(inspect.get_annotations(owner)), **vars(owner)}
        for member, item in members.items():
            if member == "__init__" and inspect.isfunction(item):
                yield from parameters(name, item)
            elif not member.startswith(("_", "model_")):
                yield f"{name}.{member}"
                if inspect.isfunction(item):
                    yield from parameters(f"{name}.{member}", item)


def flags(parser):
    yield parser.prog
    for action in parser._actions:
        if not isinstance(action, argparse._HelpAction | argparse._SubParsersAction):
            yield from (f"{parser.prog} {flag}" for flag in action.option_strings or [action.dest.upper()])
    for child, _ in subcommands(parser):
        yield from flags(child)


def surface():
    lines, seen = set(), set()
    for package in map(import_module, PACKAGES):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            lines.update([path] if id(value) in seen else describe(path, value))
            seen.add(id(value))
    lines.update(line for command in COMMANDS for line in flags(build_parser(command)))
    return sorted(lines)


def test_nothing_public_is_removed_or_changed():
    assert sorted(set(RECORD.read_text().splitlines()) - set(surface())) == [], "This breaks users' programs."


def test_nothing_becomes_public_unnoticed():
    assert sorted(set(surface()) - set(RECORD.read_text().splitlines())) == [], "Make it private, or record it."


@pytest.mark.parametrize(
    "path",
    [
        "gate.verdict.Claim",
        "review.results.Review",
        "rubric.result.Assessment",
        "memory.records.Recall",
        "memory.detect.Detection",
    ],
)
def test_a_class_is_found_by_the_name_in_an_old_checkpoint(path):
    package, module, name = path.split(".")
    script = f"import importlib; print(importlib.import_module('sayso.{package}.{module}').{name}.__name__)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == f"{name}\n"


def test_importing_sayso_and_using_the_gate_loads_nothing_heavy():
    heavy = ["pydantic", "numpy", "onnxruntime", "rich", "langchain_core", "llama_index"]
    script = "import sys, sayso, sayso_langchain, sayso_llamaindex; sayso.check('Done.', [])"
    script += f"; print(set({heavy}) & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


if __name__ == "__main__":
    RECORD.write_text("\n".join(surface()) + "\n")
