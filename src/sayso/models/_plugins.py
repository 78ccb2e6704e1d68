"""Backends that other packages add through entry points."""

from __future__ import annotations

import inspect
import warnings
from importlib.metadata import entry_points

from sayso.errors import InputError, SaysoError
from sayso.models._backend import brief
from sayso.models._protocol import ModelLike

GROUP = "sayso.models"


def plugin_names() -> list[str]:
    """The names of the installed plugins. None is imported."""
    return sorted(entry_points(group=GROUP).names)


def open_plugin(backend: str, name: str) -> ModelLike | None:
    """What the plugin of that name makes of a model's name, or None if there is no such plugin that loads.

    An entry point is a function or class that takes the model's name, or else a ready model.
    """
    for entry in entry_points(group=GROUP, name=backend):
        try:
            plugin = entry.load()
        except (Exception, SystemExit) as error:
            message = f"the sayso model plugin {backend!r} cannot be loaded: {type(error).__name__}: {brief(error)}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            continue
        if not callable(plugin):
            ready: ModelLike = plugin
            return ready
        try:
            made: ModelLike | None = plugin(name) if inspect.signature(plugin).parameters else plugin()
        except SaysoError:
            raise
        except Exception as error:
            raise InputError(f"the plugin {backend!r} cannot open the model {name!r}: {brief(error)}") from error
        if made is None or isinstance(made, str):
            raise InputError(f"the plugin {backend!r} returned {type(made).__name__}, not a model.")
        return made
    return None
