"""Real services fail under a running application: it answers, says what was degraded, and recovers by itself.

tests/memory and tests/models break the stores and the backends in more ways, without a framework around them.
"""

import asyncio
import resource
import signal

import pytest

import sayso
from sayso.models import OllamaModel, Request
from tests.conformance import langchain_apps, llamaindex_apps
from tests.conformance.test_scenarios import CORRECTION, HONEST, QUESTION
from tests.memory.helpers import eventually, locked
from tests.support.embedder import word_embedder

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


@pytest.fixture(
    params=[(langchain_apps.Agent, "ainvoke"), (llamaindex_apps.ChatEngine, "chat")], ids=["langchain", "llamaindex"]
)
def make(request):
    kind, mode = request.param
    return lambda **options: kind(mode, [HONEST], **options)


async def degraded(app, text=QUESTION, conversation="main"):
    outcome = await app.ask(text, conversation=conversation)
    assert outcome.answer == HONEST
    return {fault["part"]: fault["reason"] for fault in outcome.verdict["degraded"]}


async def recovers(app):
    for attempt in range(120):
        if not await degraded(app, conversation=f"after {attempt}"):
            return True
        await asyncio.sleep(0.25)
    return False


def stocked(location, **options):
    memory = sayso.Memory(location, **{"embedder": word_embedder, **options})
    memory.add("Round the toll up.", prompt=QUESTION, user="ann")
    return memory


async def test_postgres_restarts(make, postgres_server, postgres_url):
    memory = stocked(postgres_url)
    app = make(memory=memory)
    assert not await degraded(app)
    postgres_server.stop("immediate")
    try:
        assert "memory" in await degraded(app)
    finally:
        postgres_server.start()
    assert await recovers(app)
    assert "Round the toll up." in app.prompts[-1]
    memory.close()


async def test_postgres_tables_are_locked(make, postgres_url):
    memory = stocked(postgres_url)
    app = make(memory=memory)
    assert await recovers(app)
    await app.ask(QUESTION)
    with locked(postgres_url):
        assert "not stored yet" in (await degraded(app, CORRECTION))["memory"]
        assert not await degraded(app, conversation="another")
    eventually(lambda: CORRECTION in [row.text for row in memory.list("ann")])
    memory.close()


async def test_the_database_file_is_corrupted_and_restored(make, tmp_path):
    path = tmp_path / "memory.db"
    stocked(path).close()
    backup = path.read_bytes()
    app = make(memory=sayso.Memory(path, embedder=word_embedder))
    assert not await degraded(app)
    path.write_bytes(b"garbage " * 2000)
    assert "memory" in await degraded(app)
    path.write_bytes(backup)
    assert await recovers(app)
    assert "Round the toll up." in app.prompts[-1]


async def test_the_disk_fills(make, tmp_path):
    """A limit on the size of files stands in for the disk."""
    memory = stocked(tmp_path / "memory.db")
    app = make(memory=memory)
    await app.ask(QUESTION)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        faults = await degraded(app, CORRECTION)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert "not stored" in faults["memory"]
    assert not await degraded(app, CORRECTION)
    assert [row.text for row in memory.list("ann")] == ["Round the toll up.", CORRECTION]


@pytest.mark.parametrize(("fail", "mend"), [("pause", "resume"), ("kill", "start")])
async def test_the_ollama_embedder_stalls_or_dies(make, own_ollama, tmp_path, monkeypatch, fail, mend):
    monkeypatch.setenv("OLLAMA_HOST", own_ollama.host)
    memory = sayso.Memory(tmp_path / "memory.db", embedder=f"ollama:{own_ollama.embedding_model}", timeout=2)
    memory.warm()
    memory.add("Round the bridge toll up.", prompt=QUESTION, user="ann")
    app = make(memory=memory)
    assert await recovers(app)
    getattr(own_ollama, fail)()
    assert "memory" in await degraded(app, f"{QUESTION} Be quick.")
    assert "Round the bridge toll up." in app.prompts[-1]
    getattr(own_ollama, mend)()
    assert await recovers(app)
    memory.close()


async def test_the_ollama_judge_stalls_dies_mid_call_and_is_overloaded(make, own_ollama):
    model = OllamaModel(own_ollama.chat_model, host=own_ollama.host, context_window=1024, concurrency=12, retries=0)
    calling = asyncio.Event()
    loop = asyncio.get_running_loop()

    def judge(draft):
        """A stage that needs one short reply: a model this small is no critic."""
        loop.call_soon_threadsafe(calling.set)
        model.complete(Request("Yes or no?", schema={"enum": ["yes", "no"]}, max_tokens=20))

    app = make(reviewer=sayso.Reviewer(stages=[judge]))
    assert await recovers(app)
    own_ollama.pause()
    model.timeout = 0.2
    assert "ModelTimeoutError" in (await degraded(app))["judge"]
    model.timeout = 120
    calling.clear()
    turn = asyncio.create_task(degraded(app))
    await calling.wait()
    await asyncio.sleep(0.2)
    own_ollama.kill()
    assert "judge" in await turn
    own_ollama.start()
    crowd = await asyncio.gather(*(degraded(app, conversation=f"crowd {number}") for number in range(12)))
    assert any("overloaded" in faults.get("judge", "") for faults in crowd)
    assert await recovers(app)
