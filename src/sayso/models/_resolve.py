"""Turn whatever a caller gives as `model=` into a backend."""

from __future__ import annotations

import inspect
import os
import threading
import warnings
from functools import lru_cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from sayso._lazy import needs_extra
from sayso._options import check_seconds
from sayso.errors import InputError, MissingExtraError, SaysoError
from sayso.models._backend import DEFAULT_TIMEOUT, brief
from sayso.models._callable import CallableModel
from sayso.models._claude import ClaudeCodeModel
from sayso.models._frameworks import LangChainModel, LlamaIndexModel, is_langchain_model, is_llamaindex_model
from sayso.models._ollama import OllamaModel
from sayso.models._openai import OpenAIModel
from sayso.models._protocol import Model, ModelLike

_PLUGIN_GROUP = "sayso.models"


class _Service(NamedTuple):
    """A server of the OpenAI API: where it is, and the variables that hold its key and may move it."""

    url: str | None
    key_variables: tuple[str, ...]
    url_variable: str = ""


_SERVICES = {
    "openai": _Service("https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "openai-compatible": _Service(None, ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "google-gemini": _Service(
        "https://generativelanguage.googleapis.com/v1beta/openai", ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
    "dashscope-qwen": _Service("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", ("DASHSCOPE_API_KEY",)),
}
ALIASES = {"ollama-local": "ollama", "openai-sdk": "openai", "google-genai": "google-gemini"}
BACKENDS = ("ollama", "ollama-cloud", *_SERVICES, "claude-cli", "langchain")

_SETTINGS = (
    "OLLAMA_HOST",
    "OPENAI_BASE_URL",
    *dict.fromkeys(variable for service in _SERVICES.values() for variable in service.key_variables),
)
_opening = threading.RLock()


def resolve_model(spec: ModelLike, *, timeout: float = DEFAULT_TIMEOUT) -> Model:
    """Turn any value that `model=` takes into a `Model`. No request is made.

    Args:
        spec: A name such as "ollama:qwen3", a backend, a LangChain chat model, a LlamaIndex LLM, or a function from
            the prompt to the reply, sync or async.
        timeout: Seconds allowed for a call. A ready backend keeps its own.

    Raises:
        InputError: The name is unknown, or a setting that it needs is missing.
        MissingExtraError: The backend's library is not installed.
    """
    if isinstance(spec, str):
        backend, _, name = spec.strip().partition(":")
        backend = ALIASES.get(backend.lower(), backend.lower() if backend.lower() in BACKENDS else backend)
        if backend not in BACKENDS:
            if (plugin := _open_plugin(backend, name)) is not None:
                model = resolve_model(plugin, timeout=timeout)
                if model is not plugin and isinstance(model, CallableModel) and callable(plugin):
                    # A plugin's functions share one name whatever the model, so caches need the spec as the id.
                    model.id = spec.strip()
                return model
            backend, name = "langchain", spec
        check_seconds("timeout", timeout)
        with _opening:
            return _built_in(backend, name.strip(), timeout, tuple(map(os.environ.get, _SETTINGS)))
    if isinstance(spec, type):
        raise InputError(f"model must be an instance, not the class {spec.__name__}.")
    if is_langchain_model(spec):
        return LangChainModel(spec, timeout=timeout)
    if is_llamaindex_model(spec):
        return LlamaIndexModel(spec, timeout=timeout)
    if isinstance(spec, Model) and isinstance(spec.id, str):
        return spec
    if callable(spec):
        return CallableModel(spec, timeout=timeout)
    if all(hasattr(spec, name) for name in ("name", "call", "model_id")):
        return _from_hermes(spec, timeout)
    if hasattr(spec, "complete"):
        raise InputError("a backend needs `id` (a string), `concurrency`, `complete`, `acomplete` and `prompt_budget`.")
    raise InputError(
        "model must be a name such as 'ollama:qwen3', a backend, a LangChain or LlamaIndex model, or a function, "
        f"not {type(spec).__name__}."
    )


@lru_cache(maxsize=64)
def _built_in(backend: str, name: str, timeout: float, settings: tuple[str | None, ...]) -> Model:
    """One backend for each name and set of settings, so that all who use the name share its limit on concurrency."""
    if backend == "claude-cli":
        return ClaudeCodeModel(name or None, timeout=timeout)
    if backend == "langchain":
        return _from_langchain(name, timeout)
    if not name:
        raise InputError(f"the backend {backend} needs the name of a model, as in {backend}:NAME.")
    if backend in _SERVICES:
        return _from_service(backend, name, timeout)
    return OllamaModel(name, allow_cloud=backend == "ollama-cloud", timeout=timeout)


def _from_service(backend: str, name: str, timeout: float) -> Model:
    service = _SERVICES[backend]
    key = next(filter(None, map(os.environ.get, service.key_variables)), None)
    own_url = os.environ.get(service.url_variable) if service.url_variable else None
    url = own_url or service.url
    if not url:
        raise InputError(f"{backend}:{name} needs the server's address in {service.url_variable}.")
    if not own_url and not key:
        other = f", or {service.url_variable} to use a server of your own" if service.url_variable else ""
        raise InputError(f"{backend}:{name} sends the text to {url}. Set {service.key_variables[0]} to do so{other}.")
    model = OpenAIModel(name, base_url=url, api_key=key, timeout=timeout)
    model.id = f"{backend}:{name}"
    return model


def _from_langchain(spec: str, timeout: float) -> Model:
    provider, _, name = spec.partition(":")
    known = ", ".join([*BACKENDS, *plugin_names()])
    unknown = f"unknown model {spec!r}. Write BACKEND:NAME, as in ollama:qwen3. The backends are {known}"
    unknown += ", and LangChain's providers."
    # Given a bare name, LangChain would guess a hosted provider and send it text that the caller never meant to.
    if not provider or not name:
        raise InputError(unknown)
    try:
        with needs_extra("langchain", f"{provider!r} is none of sayso's backends ({known}), and a LangChain provider"):
            init_chat_model = import_module("langchain.chat_models").init_chat_model
        model = init_chat_model(name, model_provider=provider)
    except MissingExtraError:
        raise
    except ImportError as error:
        raise MissingExtraError(f"cannot open {spec}: {brief(error)}") from error
    except Exception as error:
        unsupported = str(error).startswith("Unsupported")
        raise InputError(unknown if unsupported else f"cannot open {spec}: {brief(error)}") from error
    return LangChainModel(model, id=f"langchain:{spec}", timeout=timeout)


def _from_hermes(plugin: Any, timeout: float) -> Model:
    """A backend object written for hermes-rubric, which always passed this length limit."""
    name = f"{plugin.name}:{plugin.model_id()}"
    return CallableModel(lambda prompt: plugin.call(prompt, max_tokens=2048), id=name, timeout=timeout)


def plugin_names() -> list[str]:
    """The names of the installed plugins. None is imported."""
    return sorted(entry_points(group=_PLUGIN_GROUP).names)


def _open_plugin(backend: str, name: str) -> ModelLike | None:
    """What the plugin of that name makes of a model's name, or None if there is no such plugin that loads.

    An entry point is a function or class that takes the model's name, or else a ready model.
    """
    for entry in entry_points(group=_PLUGIN_GROUP, name=backend):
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
