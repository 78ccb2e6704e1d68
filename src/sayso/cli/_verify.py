"""The options that add the verifier to a command's gate."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING, Any

from sayso.errors import InputError

if TYPE_CHECKING:
    from sayso.gate import Gate
    from sayso.verifier import When


def add_verify_options(parser: argparse.ArgumentParser) -> None:
    """Add `--verify`, `--verify-when` and `--verify-threshold`."""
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


def open_gate(args: argparse.Namespace, *, timeout: float | None = None, **options: Any) -> Gate:
    """The gate that the options describe. Without `--verify`, nothing of the verifier is loaded."""
    from sayso.gate import Gate

    if args.verify is None:
        if args.verify_when or args.verify_threshold is not None:
            raise InputError("--verify-when and --verify-threshold go with --verify.")
        return Gate(disable=args.disable, **options)
    from sayso.verifier import Verifier, VerifyingGate, check_options

    when: When = args.verify_when or "always"
    check_options(when, args.verify_threshold, is_local=not asks_a_model(args), prefix="--verify-")
    model = _open_model(args.verify, timeout) if asks_a_model(args) else None
    return VerifyingGate(Verifier(model, when, args.verify_threshold), disable=args.disable, **options)


def _open_model(name: str, timeout: float | None) -> object:
    from sayso.cli._model import open_model
    from sayso.models.backend import DEFAULT_TIMEOUT

    if not name.strip() or os.path.exists(name):
        raise InputError(f"--verify takes `local` or a model, not {name!r}. Before a path, write --verify=local.")
    return open_model(argparse.Namespace(model=name, backend=None, timeout=timeout or DEFAULT_TIMEOUT))
