"""`sayso doctor`: check the setup, and say how to fix each fault. It changes nothing."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from importlib import import_module

from sayso._secrets import mask_secrets
from sayso._terminal import one_line
from sayso.cli._checks import Check
from sayso.cli._io import print_json
from sayso.cli._model import add_model_options
from sayso.cli._store import add_store_options
from sayso.errors import SaysoError

# Each is imported when its turn comes, so that a broken library is one fault among the rest, and not a traceback.
_CHECKS = {
    "packages": "setup",
    "gate": "selftest",
    "settings": "setup",
    "logs": "selftest",
    "store": "memory",
    "embedder": "memory",
    "model": "model",
    "hooks": "setup",
    "telemetry": "setup",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 1 if there is a fault, and otherwise 0. What is optional and absent is no fault."
    parser.add_argument("--call", action="store_true", help="send the model one short prompt (never claude-cli)")
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")
    add_store_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    checks = []
    for found in _checks(args):
        # People paste this output into bug reports.
        check = found._replace(detail=_safe(found.detail), fix=_safe(found.fix))
        checks.append(check)
        if not args.json:
            fix = f"\n{'':21}{check.fix}" if check.fix else ""
            print(
                f"{'FAULT' if check.status == 'fault' else check.status:<8} {check.name:<11} {check.detail}{fix}",
                flush=True,
            )
    faults = sum(check.status == "fault" for check in checks)
    if args.json:
        print_json({"ok": not faults, "checks": [check._asdict() for check in checks]})
    else:
        print(f"\n{faults or 'No'} fault{'' if faults == 1 else 's'}.")
    return int(faults > 0)


def _checks(args: argparse.Namespace) -> Iterator[Check]:
    for name, module in _CHECKS.items():
        try:
            yield from getattr(import_module(f"sayso.cli._checks.{module}"), f"check_{name}")(args)
        except SaysoError as error:
            yield Check(name, "fault", str(error))
        except Exception as error:
            fix = "Reinstall sayso with its dependencies. If the fault stays, report it."
            yield Check(name, "fault", f"The check failed: {type(error).__name__}: {error}", fix)


def _safe(text: str) -> str:
    return one_line(mask_secrets(text), 1_000)
