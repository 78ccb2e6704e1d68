import subprocess
import sys
from unittest.mock import Mock

import pytest

from sayso import InputError
from sayso.errors import MissingExtraError
from sayso.models import CallableModel, Model, Request, resolve_model
from tests.support.servers import closed_url

PLUGINS = """
from sayso.models import CallableModel

ready = CallableModel(lambda prompt: "ready")

def factory(name):
    if name == "bad":
        raise KeyError(name)
    return lambda prompt: f"{name}: {prompt}"

class Hermes:
    name = "old"
    def model_id(self):
        return "v1"
    def call(self, prompt, max_tokens):
        return str(max_tokens)
"""


def install_plugins(folder, monkeypatch):
    (folder / "own_judges.py").write_text(PLUGINS)
    info = folder / "own_judges-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: own-judges\nVersion: 1\n")
    targets = {"echo": "factory", "ready": "ready", "old": "Hermes", "broken": "absent", "ollama": "ready"}
    lines = [f"{name} = own_judges:{target}" for name, target in targets.items()]
    (info / "entry_points.txt").write_text("\n".join(["[sayso.models]", *lines]))
    monkeypatch.syspath_prepend(folder)


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_url())


def test_a_name_gives_one_shared_backend_until_its_settings_change(monkeypatch):
    model = resolve_model("ollama:qwen3:8b")
    assert isinstance(model, Model) and model.id == "ollama:qwen3:8b"
    assert resolve_model(" Ollama-Local:qwen3:8b") is model
    assert resolve_model(model) is model
    monkeypatch.setenv("OLLAMA_HOST", closed_url() + "/other")
    assert resolve_model("ollama:qwen3:8b") is not model


def test_a_mock_is_taken_for_a_function():
    model = resolve_model(Mock(return_value="yes"))
    assert isinstance(model, CallableModel) and model.complete(Request("?")).text == "yes"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (None, "not NoneType"),
        ("", "BACKEND:NAME"),
        ("gpt-4o", "BACKEND:NAME"),
        ("ollama:", "needs the name"),
        (str, "instance"),
    ],
)
def test_what_is_no_model_is_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        resolve_model(spec)


def test_a_provider_without_langchain(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain.chat_models", None)
    with pytest.raises(MissingExtraError, match='pip install "langchain'):
        resolve_model("anthropic:any")


def test_plugins(tmp_path, monkeypatch):
    install_plugins(tmp_path, monkeypatch)
    replies = [resolve_model(name).complete(Request("Q")).text for name in ("echo:m", "ready", "old")]
    assert replies == ["m: Q", "ready", "2048"]
    assert resolve_model("echo:m").id == "echo:m"
    assert resolve_model("ollama:m").id == "ollama:m"
    with pytest.raises(InputError, match="'echo' cannot open the model 'bad'"):
        resolve_model("echo:bad")
    with pytest.warns(RuntimeWarning, match="'broken' cannot be loaded"), pytest.raises(InputError):
        resolve_model("broken")


def test_a_function_loads_no_client_or_framework():
    code = (
        "import sys, sayso.blind, sayso.models._calls, sayso.models._replies; sayso.models.resolve_model(len); "
        "print({'httpx', 'ollama', 'openai', 'pydantic', 'langchain_core', 'llama_index'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
