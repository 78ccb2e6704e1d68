"""Deferred imports: a package's exports, and optional dependencies."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from sayso.errors import MissingExtraError

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def lazy_exports(
    package: str, exports: Mapping[str, Sequence[str]], *, extra: str | None = None
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Make the `__getattr__` and `__dir__` of a package whose names, listed by submodule, load on first use.

    `extra` names the optional dependencies that those submodules import. lazy_loader would save this table, but it
    parses a stub file at run time, which a frozen application does not have.
    """
    homes = {name: module for module, names in exports.items() for name in names}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needs_extra(extra, name) if extra else nullcontext():
            value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return load, lambda: sorted({*homes, *vars(sys.modules[package])})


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
