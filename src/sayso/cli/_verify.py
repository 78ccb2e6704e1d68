"""The options that make a command's gate: its settings file, and the verifier."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from sayso.errors import InputError

if TYPE_CHECKING:
    from sayso._tools import ToolsLike
    from sayso._verifier import When
    from sayso.gate import Gate
    from sayso.models import Model


def add_config_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--config", metavar="FILE", help="the gate's settings (default: the nearest sayso.toml or [tool.sayso])")
    add("--no-config", action="store_true", help="read no settings file")


def config_file(args: argparse.Namespace, folder: str = ".") -> str | None:
    """The settings that apply to a command that runs in this folder."""
    from sayso.gate._config import find_config

    if args.config is not None:
        return str(os.path.expanduser(args.config))
    return None if args.no_config else find_config(folder)


def add_verify_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("verifier").add_argument
    add(
        "--verify",
        nargs="?",
        const="local",
        metavar="TIER",
        help="check every sentence too: `local` (the default), an Ollama model, or BACKEND:NAME",
    )
    add("--verify-when", choices=("always", "risk"), help="`risk` verifies only what the gate flags (default: always)")
    add("--verify-threshold", type=float, metavar="SCORE", help="the local score, from 0 to 1, that makes a finding")


def asks_a_model(args: argparse.Namespace) -> bool:
    return getattr(args, "verify", None) not in (None, "local")


def open_gate(
    args: argparse.Namespace, *, timeout: float | None = None, tools: ToolsLike | None = None, folder: str = "."
) -> Gate:
    """The gate that the options describe. Without `--verify`, nothing of the verifier is loaded."""
    from sayso.gate._config import configured

    build, disable = _builder(args, timeout), getattr(args, "disable", [])
    file = config_file(args, folder)
    return build(disable=disable, tools=tools) if file is None else configured(build, file, disable, tools)


def _builder(args: argparse.Namespace, timeout: float | None) -> Callable[..., Gate]:
    from sayso.gate import Gate

    if not hasattr(args, "verify"):
        return Gate
    if args.verify is None:
        if args.verify_when or args.verify_threshold is not None:
            raise InputError("--verify-when and --verify-threshold go with --verify.")
        return Gate
    from sayso._verifier import Verifier, VerifyingGate, check_options

    when: When = args.verify_when or "always"
    check_options(when, args.verify_threshold, is_local=not asks_a_model(args), prefix="--verify-")
    model = _open_model(args.verify, timeout) if asks_a_model(args) else None
    return partial(VerifyingGate, Verifier(model, when, args.verify_threshold))


def _open_model(name: str, timeout: float | None) -> Model:
    from sayso.cli._model import open_model
    from sayso.models._backend import DEFAULT_TIMEOUT

    if not name.strip() or os.path.exists(name):
        raise InputError(f"--verify takes `local` or a model, not {name!r}. Before a path, write --verify=local.")
    return open_model(argparse.Namespace(model=name, backend=None, timeout=timeout or DEFAULT_TIMEOUT))
