"""Deferred imports: a package's exports, and optional dependencies."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from sayso.errors import MissingExtraError

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def lazy_exports(package: str, *, extra: str | None = None) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Make the `__getattr__` and `__dir__` of a package, so that each name in its `__all__` loads on first use.

    A name comes from the module that the package imports it from under `if TYPE_CHECKING:`, so type checkers and the
    interpreter cannot disagree. `extra` names the optional dependencies that those modules import.
    """
    module = sys.modules[package]

    def load(name: str) -> object:
        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needs_extra(extra, name) if extra else nullcontext():
            value = getattr(import_module(_imports_of(package)[name]), name)
        setattr(module, name, value)
        return value

    return load, lambda: sorted({*module.__all__, *vars(module)})


@cache
def _imports_of(package: str) -> dict[str, str]:
    """Each name that a package's source imports, with the module that it comes from."""
    import ast
    import inspect

    nodes = ast.walk(ast.parse(inspect.getsource(sys.modules[package])))
    return {alias.name: node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names}


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        try:
            command = pip_install(requirements(extra))
        except ModuleNotFoundError:  # sayso runs from its source, and has no metadata.
            command = f'pip install ".[{extra}]" in its clone'
        raise MissingExtraError(f"{feature} needs the {error.name!r} package. Install it with: {command}") from error


def requirements(extra: str = "") -> list[Requirement]:
    """What an extra adds, or without one what sayso itself needs."""
    from importlib import metadata

    from packaging.requirements import Requirement

    def applies(need: Requirement, extra: str) -> bool:
        return not need.marker or need.marker.evaluate({"extra": extra})

    needs = [Requirement(line) for line in metadata.requires("sayso") or ()]
    return [need for need in needs if applies(need, extra) and not (extra and applies(need, ""))]


def pip_install(needs: Iterable[Requirement]) -> str:
    """The command that installs these. It never names `sayso[extra]`, since sayso is on no index."""
    return "pip install " + " ".join(f'"{str(need).partition(";")[0]}"' for need in needs)
