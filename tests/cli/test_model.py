import argparse

import pytest

from sayso import InputError
from sayso.cli._model import add_model_options, open_model
from sayso.errors import MissingExtraError
from tests.models.test_resolve import install_plugins
from tests.support.servers import ScriptedServer, closed_url

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


@pytest.fixture(autouse=True)
def no_servers(monkeypatch, tmp_path):
    monkeypatch.setenv("OLLAMA_HOST", closed_url())
    monkeypatch.setenv("OPENAI_BASE_URL", closed_url())
    monkeypatch.setenv("PATH", str(tmp_path))


def opened(line):
    parser = argparse.ArgumentParser()
    add_model_options(parser)
    return open_model(parser.parse_args(line.split()))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--model qwen3", "ollama:qwen3"),
        ("--model qwen3:8b", "ollama:qwen3:8b"),
        ("--model ollama:qwen3:8b", "ollama:qwen3:8b"),
        ("--model deepseek:7b", "ollama:deepseek:7b"),
        ("--model openai:latest", "ollama:openai:latest"),
        ("--backend ollama --model cohere:custom", "ollama:cohere:custom"),
        ("--backend ollama-local --model ollama:qwen3", "ollama:qwen3"),
        ("--backend ollama-cloud --model ollama:big:cloud", "ollama:big:cloud"),
        ("--model openai:gpt-5", "openai:gpt-5"),
        ("--backend openai-sdk --model gpt-5", "openai:gpt-5"),
        ("--backend claude-cli", "claude-cli:default"),
        ("--model claude-cli", "claude-cli:default"),
    ],
)
def test_which_model_the_options_name(line, expected):
    assert opened(line).id == expected


def test_the_variable_is_the_default(monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "ollama:gemma3")
    assert (opened("").id, opened("--model phi4").id) == ("ollama:gemma3", "ollama:phi4")
    assert opened("--timeout 7").timeout == 7
    with pytest.raises(InputError, match="SAYSO_MODEL names a model of ollama"):
        opened("--backend claude-cli")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", r"--model NAME or set SAYSO_MODEL.*ollama serve"),
        ("--backend openai", "needs a model"),
        ("--backend olama", "unknown backend 'olama'"),
        ("--model m --timeout 0", "timeout"),
        ("--model gpt-oss:20b-cloud", "off this machine"),
    ],
)
def test_errors(line, cause):
    with pytest.raises(InputError, match=cause):
        opened(line)


def test_without_a_model_the_error_lists_those_installed(ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    with pytest.raises(InputError, match=r"Installed in Ollama: .*qwen3:latest, smollm2-135m:latest"):
        opened("")
    with ScriptedServer(lambda request: {"models": []}) as empty, pytest.raises(InputError, match="ollama pull"):
        monkeypatch.setenv("OLLAMA_HOST", empty.url)
        opened("")


def test_plugins_and_providers(tmp_path, monkeypatch):
    install_plugins(tmp_path, monkeypatch)
    assert opened("--backend echo --model m").id == opened("--model echo:m").id == "echo:m"
    assert opened("--backend old").id == "old:v1"
    with pytest.raises(MissingExtraError, match="langchain-upstage"):
        opened("--model upstage:solar")
