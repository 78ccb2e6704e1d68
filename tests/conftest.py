"""Every test gets an empty home and no sayso settings. Sockets are blocked by the options in pyproject.toml."""

import io
import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

from sayso.cli import main

pytest_plugins = ["tests.support.embedder", "tests.support.gate_spy", "tests.support.ollama", "tests.support.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_SETTINGS = (
    "SAYSO_",
    "XDG_",
    "CLAUDE",
    "CODEX_",
    "OLLAMA_",
    "OPENAI_",
    "ANTHROPIC_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "LANGFUSE_",
    "OTEL_",
    "HF_HUB_CACHE",
    "HUGGINGFACE_HUB_CACHE",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and not name.startswith("SAYSO_TEST_"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("HF_HOME", str(folder / "huggingface"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `sayso ARGS...` in this process, and return its `code`, `out` and `err`."""

    def run(*args, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
