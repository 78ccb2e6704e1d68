"""Check the model that is named. Only `--call` sends it a prompt, since that may cost money or load gigabytes."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Iterator

from sayso.cli._checks import Check
from sayso.cli._model import open_model
from sayso.models import ClaudeCodeModel, ModelError, OllamaModel, ReplyCutError, Request
from sayso.models._ollama import installed_models

_LIST_SECONDS = 5.0


def check_model(args: argparse.Namespace) -> Iterator[Check]:
    """Say whether the model can be used, as far as that shows without a call."""
    if not (args.model or args.backend or os.environ.get("SAYSO_MODEL", "").strip()):
        yield Check("model", "absent", "None is named. Only rubrics and critics need one.", "Set SAYSO_MODEL.")
        return
    model = open_model(args)
    if isinstance(model, ClaudeCodeModel):
        if program := shutil.which("claude"):
            yield Check(
                "model", "ok", f"{model.id} would run {program}. It was not started, so its login is unchecked."
            )
        else:
            yield Check("model", "fault", "There is no `claude` on the PATH.", "Install Claude Code, and log in.")
        return
    try:
        if isinstance(model, OllamaModel):
            name = model.id.partition(":")[2]
            names = installed_models(timeout=min(args.timeout, _LIST_SECONDS))
            if {name.lower(), f"{name.lower()}:latest"}.isdisjoint(map(str.lower, names)):
                detail = f"Ollama has no {name}. It has: {', '.join(names) or 'none'}."
                yield Check("model", "fault", detail, f"Run: ollama pull {name}")
                return
        if args.call:
            model.complete(Request("Reply with one word: ready", max_tokens=16))
    except ReplyCutError:
        pass  # It answered, if at length.
    except ModelError as error:
        fix = "" if ". " in str(error) else "Check that the server is up, and its address and key."
        yield Check("model", "fault", str(error), fix)
        return
    state = "installed" if isinstance(model, OllamaModel) else "configured"
    yield Check("model", "ok", f"{model.id} answers." if args.call else f"{model.id} is {state}. --call would try it.")
