import os
import shutil
import threading

import numpy as np
import pytest

from sayso import InputError, Memory
from sayso.memory import EmbedderError
from sayso.memory._embedding import minilm
from sayso.memory._embedding.embedders import Embedder, same_space
from sayso.memory._recall.thresholds import MINILM_TAG
from tests.memory.helpers import episode, eventually, output_of, spawn, texts
from tests.support.embedder import word_embedder
from tests.support.multilingual import Multilingual
from tests.support.servers import DROP, ScriptedServer, in_turn
from tests.support.services import free_port

loopback = pytest.mark.allow_hosts(["127.0.0.1"])
PREFERENCES = ["I am allergic to peanuts.", "Never book me an overnight flight.", "Use tabs in the Python files."]


def snapshot(cache):
    return cache / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / minilm.REVISION


def assert_recalls_by_meaning(memory):
    memory.record(map(episode, PREFERENCES))
    recall = memory.recall("Which nuts should go in my snack?")
    assert (recall.status, texts(recall)[:1]) == ("ok", PREFERENCES[:1])
    assert memory.recall("Who won the 1998 World Cup?").status == "no_match"


@pytest.fixture
def minilm_folder(minilm_cache):
    return snapshot(minilm_cache)


def test_the_default_model_recalls_by_meaning(path, minilm_cache, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(minilm_cache))
    memory = Memory(path)
    assert_recalls_by_meaning(memory)
    assert same_space(memory._embedder.tag, MINILM_TAG)
    assert memory.recall("word " * 1_000_000 + "\ud800\0").status == "no_match"


def test_a_folder_and_the_settings_name_the_model_and_the_store(path, minilm_folder, monkeypatch):
    monkeypatch.setenv("SAYSO_EMBEDDER", str(minilm_folder))
    monkeypatch.setenv("SAYSO_DB", str(path))
    assert_recalls_by_meaning(Memory())
    assert path.exists()


def test_a_vector_does_not_depend_on_its_batch(minilm_folder):
    embedder = Embedder(minilm_folder, timeout=5, download=False)
    assert np.array_equal(embedder.embed(PREFERENCES)[0], embedder.embed(PREFERENCES[:1])[0])


def test_a_cached_model_needs_no_network_and_no_hub_client(path, minilm_cache, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(minilm_cache))
    script = """
import os
del os.environ["HF_HUB_OFFLINE"]
def no_network(event, arguments):
    if event.startswith("socket."):
        os._exit(9)
sys.addaudithook(no_network)
memory = Memory(sys.argv[1])
memory.add("I am allergic to peanuts.")
print(memory.recall("nut allergy").status, {"huggingface_hub", "pydantic"} & set(sys.modules))
"""
    assert output_of(spawn(script, path)) == "ok set()\n"


def test_without_the_model_keywords_stand_in(home):
    memory = Memory()
    memory.add("Use pnpm to install packages")
    recall = memory.recall("install lodash")
    assert (recall.status, texts(recall)) == ("embedder_down", ["Use pnpm to install packages"])
    assert memory.location.startswith(str(home))
    with pytest.raises(EmbedderError, match="not on this machine"):
        memory.warm()


@pytest.fixture
def downloads(monkeypatch, minilm_folder):
    """Scripted downloads: each waits for `release`, and then fails or copies the real model."""
    state = type("Downloads", (), {"count": 0, "release": threading.Event(), "fail": False})

    def fetch(cache):
        state.count += 1
        state.release.wait(60)
        if state.fail:
            raise OSError("no route to host")
        os.rename(shutil.copytree(minilm_folder, snapshot(cache).with_name("part")), snapshot(cache))

    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(minilm, "_fetch", fetch)
    yield state
    state.release.set()


def test_a_caller_who_will_not_wait_gets_keywords_during_the_download(path, downloads):
    memory = Memory(path)
    memory.record([episode("I am allergic to peanuts.")], wait=False)
    recall = memory.recall("peanuts", wait=False)
    assert (recall.status, len(recall.matches)) == ("embedder_down", 1)
    assert "still being downloaded" in recall.reason
    downloads.release.set()
    eventually(lambda: memory.recall("nut allergy", wait=False).status == "ok")
    assert downloads.count == 1


def test_downloads_can_be_forbidden(path, downloads):
    memory = Memory(path, download=False)
    memory.add("I am allergic to peanuts.")
    assert (memory.recall("peanuts").status, memory.health().status) == ("embedder_down", "embedder_down")
    assert downloads.count == 0


def test_a_failed_download_is_not_repeated_for_each_call(path, downloads):
    downloads.fail = True
    downloads.release.set()
    memory = Memory(path)
    memory.add("I am allergic to peanuts.")
    assert "no route to host" in memory.recall("peanuts").reason
    assert downloads.count == 1
    downloads.fail = False
    memory.warm()
    assert memory.recall("peanuts").status == "ok"


@loopback
def test_the_real_hub_client_gives_up_at_once_when_the_hub_is_unreachable(path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    script = "memory = Memory(sys.argv[1]); memory.add('peanuts'); print(memory.recall('peanuts').reason)"
    assert "could not be downloaded" in output_of(spawn(script, path))


def test_a_damaged_model_is_named(path, tmp_path):
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(EmbedderError, match="cannot be loaded"):
        Memory(path, tmp_path).warm()


def test_langchain_and_llamaindex_embeddings_share_an_index_with_the_same_function(local, path):
    from langchain_core.embeddings import Embeddings
    from llama_index.core.base.embeddings.base import BaseEmbedding

    queries = []

    def query(_, text):
        queries.append(text)
        return word_embedder([text])[0]

    class ForLangChain(Embeddings):
        embed_query = query

        def embed_documents(self, texts):
            return word_embedder(texts)

    class ForLlamaIndex(BaseEmbedding):
        def _get_query_embedding(self, text):
            return query(self, text)

        def _get_text_embedding(self, text):
            return word_embedder([text])[0]

        async def _aget_query_embedding(self, text):
            raise NotImplementedError

    local.add("deploy slowly")
    assert [Memory(path, each()).recall("deploy").status for each in (ForLangChain, ForLlamaIndex)] == ["ok", "ok"]
    assert queries == ["deploy", "deploy"]


def test_a_table_of_known_texts_works_as_an_embedder(path):
    vectors = {"near": [1, 0], "prompt": [1, 1], "far": [0, -1]}
    memory = Memory(path, lambda texts: np.array([vectors[text] for text in texts]))
    memory.record(map(episode, ["near", "far"]))
    assert [(match.text, match.score) for match in memory.recall("prompt").matches] == [("near", 0.7071)]


@pytest.mark.parametrize("output", [None, [], [[]], [1.0], [[1.0], [2.0]], [[float("nan")]], [["a"]], [[1], [1, 2]]])
def test_output_that_is_no_vectors_is_an_outage(path, output):
    memory = Memory(path, lambda texts: output)
    memory.add("deploy slowly")
    assert "it returned" in (reason := memory.recall("deploy").reason) or "did not return" in reason


async def _async_embedder(texts):
    return []


@pytest.mark.parametrize("spec", ["nomic-embed-text", "ollama:", 7, _async_embedder, dict])
def test_an_unusable_embedder_is_refused_at_once(path, spec):
    with pytest.raises(InputError, match=r"embedder|Ollama model"):
        Memory(path, spec)


@loopback
def test_ollama_recalls_by_meaning(path, ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    memory = Memory(path, f"ollama:{ollama_server.embedding_model}", timeout=60)
    assert_recalls_by_meaning(memory)
    memory.add("你好 " * 5_000)
    assert memory.health().unembedded == 0
    with pytest.raises(EmbedderError, match="ollama pull absent"):
        Memory(path, "ollama:absent").warm()


@loopback
def test_ollama_down_overloaded_dropping_and_back(path, monkeypatch):
    """A scripted server, to force each fault."""
    port = free_port()
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{port}")
    memory = Memory(path, "ollama:scripted")
    memory.record(episode(f"deploy rule {number}") for number in range(40))
    assert "connect" in memory.recall("deploy").reason
    with ScriptedServer(None, port) as server:
        for fault in ((503, {"error": "busy"}), DROP):
            server.answer = in_turn(fault)
            recall = memory.recall("deploy")
            assert (recall.status, len(recall.matches)) == ("embedder_down", 5)
        server.answer = lambda request: {"embeddings": word_embedder(request.body["input"])}
        eventually(lambda: memory.recall("deploy").status == "ok")
    assert max(len(request.body["input"]) for request in server.requests) == 32


def test_a_multilingual_embedder_recalls_by_meaning_in_any_script(path):
    memory = Memory(path, Multilingual(), timeout=120)
    refunds, allergy = "退款请退到我的银行卡", "У меня аллергия на арахис"
    memory.add(refunds)
    memory.add(allergy)
    prompts = ["我想把钱退回来", "I want my money back", "帮我推荐一些坚果零食", "Сколько планет в Солнечной системе?"]
    found = [memory.recall(prompt) for prompt in prompts]
    assert list(map(texts, found)) == [[refunds], [refunds], [allergy], []]
    assert not any(recall.by_keywords or recall.degraded for recall in found)
