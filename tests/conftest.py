"""Every test gets an empty home and no sayso settings. Sockets are blocked by the options in pyproject.toml."""

import gc
import io
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest
from hypothesis import settings

from sayso.cli import main

pytest_plugins = [
    "tests.support.embedder",
    "tests.support.gate_spy",
    "tests.support.mcp_server",
    "tests.support.ollama",
    "tests.support.postgres",
]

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


# The frameworks and the collected tests live to the end of the run, so the collector need not keep walking them.
gc.set_threshold(50_000)
# The idle threads of numpy's BLAS spin, on a core that the other worker needs.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(scope="session")
def one_certificate(homes):
    """Every HTTP client parses all the trusted certificates as it is built, and no test here speaks TLS."""
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
    (homes / "trusted.pem").write_text(first + end, encoding="ascii")
    return homes / "trusted.pem"


@pytest.fixture(autouse=True)
def home(homes, one_certificate, monkeypatch):
    # Not `mktemp`, which lists every earlier folder to number the next.
    folder = Path(tempfile.mkdtemp(dir=homes))
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and not name.startswith("SAYSO_TEST_"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("HF_HOME", str(folder / "huggingface"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("SSL_CERT_FILE", str(one_certificate))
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
