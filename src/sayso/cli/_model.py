"""The options that choose a model, shared by the commands that call one."""

from __future__ import annotations

import argparse
import os
import re

from sayso._options import check_seconds
from sayso.errors import InputError
from sayso.models import Model, ModelError
from sayso.models._backend import DEFAULT_TIMEOUT
from sayso.models._ollama import installed_models
from sayso.models._resolve import ALIASES, BACKENDS, plugin_names, resolve_model

# An Ollama name has a colon too, so only these are taken for LangChain providers. `--backend` reaches any other.
_PROVIDERS = re.compile(
    r"anthropic\w*|azure_\w+|baseten|bedrock\w*|cohere|deepseek|fireworks|google_\w+|groq|huggingface|ibm|litellm"
    r"|mistralai|nvidia|openrouter|perplexity|together|upstage|xai"
)
_OLLAMA_TAG = re.compile(r"latest|[0-9][0-9.x]*[bm](?:-.*)?", re.IGNORECASE)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model", metavar="NAME", help="an Ollama model, or BACKEND:NAME (default: the variable SAYSO_MODEL)"
    )
    group.add_argument(
        "--backend",
        metavar="NAME",
        help=f"one of {', '.join(BACKENDS)}, a plugin or a LangChain provider (default: ollama)",
    )
    group.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"the time allowed for each model call (default: {DEFAULT_TIMEOUT:g})",
    )


def open_model(args: argparse.Namespace) -> Model:
    """The model that the options name. Without a name, the error lists the models that Ollama has."""
    timeout = check_seconds("timeout", args.timeout)
    named, name = _split((args.model or os.environ.get("SAYSO_MODEL", "")).strip())
    backend = _canonical(args.backend) if args.backend else named or "ollama"
    if named and named != backend and (named, backend) != ("ollama", "ollama-cloud"):
        if named in BACKENDS and backend != "langchain":
            source = "--model" if args.model else "SAYSO_MODEL"
            raise InputError(f"--backend is {backend}, but {source} names a model of {named}.")
        name = f"{named}:{name}"
    if not name and backend == "ollama":
        raise InputError(f"no model was named. Give --model NAME or set SAYSO_MODEL. {_on_offer(timeout)}")
    if not name and backend != "claude-cli" and backend not in plugin_names():
        if backend in BACKENDS or _PROVIDERS.fullmatch(backend):
            raise InputError(f"the backend {backend} needs a model. Give --model NAME or set SAYSO_MODEL.")
        raise InputError(f"unknown backend {backend!r}. Choose from: {', '.join([*BACKENDS, *plugin_names()])}.")
    return resolve_model(f"{backend}:{name}", timeout=timeout)


def _canonical(backend: str) -> str:
    lower = backend.strip().lower()
    return ALIASES.get(lower, lower if lower in BACKENDS else backend)


def _split(model: str) -> tuple[str | None, str]:
    """The backend that a name begins with, if it does, and the rest."""
    prefix, colon, rest = model.partition(":")
    prefix = _canonical(prefix)
    # A local model called "deepseek:7b" must not be sent to the company of that name.
    if not model or (prefix != "ollama" and _OLLAMA_TAG.fullmatch(rest)):
        return None, model
    if prefix in BACKENDS or (colon and _PROVIDERS.fullmatch(prefix)) or prefix in plugin_names():
        return prefix, rest
    return None, model


def _on_offer(timeout: float) -> str:
    try:
        names = installed_models(timeout=min(timeout, 5))
    except ModelError as error:
        return f"No list of models: {error}"
    return f"Installed in Ollama: {', '.join(names)}." if names else "Ollama has none yet. Try: ollama pull qwen3"
