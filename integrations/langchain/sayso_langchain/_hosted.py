"""Keep the provider's own tools from acting during a repair, without changing the list of tools."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sayso.review._adapter import Loop
from sayso_langchain._inspect_chain import layers, unwrap_model
from sayso_langchain._internals import provider_of


def repair_settings(loop: Loop, model: Any, settings: Mapping[str, Any], *, forced: bool = False) -> dict[str, Any]:
    """What a repair adds to a request's settings. Raises `SaysoError` if a hosted tool could not be held back.

    Args:
        forced: The host makes the model call a tool, whatever the settings say.
    """
    fields = [vars(layer) for layer in layers(model)]
    given = [settings, *fields, *(one.get(key) or {} for one in fields for key in ("kwargs", "model_kwargs"))]
    return loop.repair_settings(given, None if forced else provider_of(unwrap_model(model)))
