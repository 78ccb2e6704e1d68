"""The Ollama backend against a scripted server, for models and faults that the real one here cannot show."""

import pytest

from sayso import InputError
from sayso.models import ModelError, ModelTimeoutError, ModelUnavailableError, OllamaModel, Reply, resolve_model
from tests.support.servers import DROP, TRICKLE, ScriptedServer, closed_url, in_turn

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

SHOWN = {"model_info": {"general.architecture": "big", "big.context_length": 262_144}, "capabilities": ["completion"]}
DONE = {"message": {"content": "ok"}, "done": True, "done_reason": "stop", "prompt_eval_count": 3, "eval_count": 1}


def serving(*answers, **shown):
    chat = in_turn(*answers)
    return ScriptedServer(lambda request: SHOWN | shown if request.path == "/api/show" else chat(request))


@pytest.mark.parametrize(
    ("shown", "window"),
    [({}, 16_384), ({"parameters": "stop  x\nnum_ctx     32768"}, 32_768), ({"model_info": None}, 4096)],
)
def test_the_window_is_always_set(ask, shown, window):
    with serving(DONE, **shown) as server:
        assert ask(OllamaModel("m", host=server.url), "half \ud83d", max_tokens=9) == Reply("ok", 3, 1)
    assert server.requests[-1].body["options"] == {"num_ctx": window, "num_predict": 9, "temperature": 0, "seed": 0}


def test_a_thinking_model_gets_room_to_think(ask):
    with serving(DONE, capabilities=["completion", "thinking"], system="x" * 50) as server:
        model = OllamaModel("m", host=server.url)
        assert model.prompt_budget(100) == 16_384 - 4196 - 128 - 50
        ask(model, max_tokens=100)
    assert server.requests[-1].body["think"] is False
    assert server.requests[-1].body["options"]["num_predict"] == 4196


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "glm-4.6:CLOUD", "gpt-oss:20b:cloud"])
def test_a_cloud_name_must_be_chosen(name, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_url())
    with pytest.raises(InputError, match=f"ollama-cloud:{name}"):
        resolve_model(f"ollama:{name}")


def test_a_renamed_cloud_model_gets_no_text_unless_chosen(ask, monkeypatch):
    with serving(DONE, remote_host="https://cloud.invalid") as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        with pytest.raises(ModelUnavailableError, match="off this machine"):
            ask(resolve_model("ollama:innocent"))
        assert [request.path for request in server.requests] == ["/api/show"]
        assert ask(resolve_model("ollama-cloud:innocent")).text == "ok"


def test_a_local_call_ignores_the_proxy(ask, monkeypatch):
    with serving(DONE) as server, serving(DONE) as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url)
        ask(OllamaModel("m", host=server.url))
    assert (len(server.requests), len(proxy.requests)) == (2, 0)


def test_passing_faults_are_retried_a_bounded_number_of_times(ask):
    with serving(DROP, (503, {"error": "server busy"}), DONE) as server:
        assert ask(OllamaModel("m", host=server.url)).text == "ok"
    with serving((500, {"error": "runner\x1b[2J\ncrashed"})) as server, pytest.raises(ModelError, match=r"2J crashed"):
        ask(OllamaModel("m", host=server.url, retries=3))
    assert [request.path for request in server.requests].count("/api/chat") == 4


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        ("<html>", ModelUnavailableError, "does not answer as Ollama"),
        ([1], ModelUnavailableError, "does not answer as Ollama"),
        ((404, "page not found"), ModelUnavailableError, "Check OLLAMA_HOST"),
        ((401, {"error": "unauthorized"}), ModelUnavailableError, "OLLAMA_API_KEY"),
        ({"message": {"content": "par"}, "done": False}, ModelError, "before its reply was finished"),
    ],
)
def test_odd_answers_name_their_cause(ask, answer, error, cause):
    with serving(answer) as server, pytest.raises(error, match=cause):
        ask(OllamaModel("m", host=server.url))


def test_a_reply_that_trickles_times_out(ask):
    with serving(TRICKLE) as server, pytest.raises(ModelTimeoutError):
        ask(OllamaModel("m", host=server.url, timeout=0.3))


def test_a_server_that_is_down_is_reported_by_the_call_without_its_password(ask):
    url = closed_url()
    model = OllamaModel("m", host=url.replace("//", "//me:secret@"))
    assert model.prompt_budget(1000) == 16_384 - 1000 - 128
    with pytest.raises(ModelUnavailableError, match=f"cannot reach Ollama at {url}. Start it"):
        ask(model)


@pytest.mark.parametrize("host", ["127.0.0.1:port", "http://[", "ftp://127.0.0.1", "two words"])
def test_a_bad_host_is_refused(host, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    with pytest.raises(InputError, match="OLLAMA_HOST"):
        OllamaModel("m")
