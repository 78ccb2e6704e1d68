"""What each wrapper adds to the bare framework, with a model that answers at once; and memory over many turns."""

import asyncio
import gc
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import sayso
from sayso.memory import Correction
from tests.benchmarks.common import fill, read_rows, table
from tests.conformance import langchain_apps, llamaindex_apps
from tests.conformance.apps import REFUND
from tests.conformance.matrix import APPS
from tests.support.embedder import download_minilm, word_embedder

ROUNDS, CORRECTIONS, TURNS = 300, 10_000, 10_000
ANSWER = "The bridge opened in 1937, and the toll is $9. You can pay at either end."
AGENT_ANSWER = f"Order A1 has been refunded. {ANSWER}"


def script(kind):
    """An agent makes one tool call and then answers, so its turn has two model calls."""
    return lambda prompt: (AGENT_ANSWER if '"refunded"' in prompt else REFUND) if kind.is_agent else ANSWER


async def turn(app, question, user="ann"):
    """One turn in a new conversation, on this thread. Returns its seconds and its outcome."""
    arguments = (question, user, "main")
    if isinstance(app, llamaindex_apps.ChatEngine):
        app.engine("main")
    start = time.perf_counter()
    outcome = await app.ask_async(*arguments) if app.is_async else app.ask_sync(*arguments)
    seconds = time.perf_counter() - start
    app.end("main")
    return seconds, outcome


def forget_prompts(app):
    for name in ("prompts", "options", "offered", "tokens"):
        getattr(app.model, name, []).clear()
    app.prompts.clear()


async def overhead(kind, memory, questions):
    mode = kind.modes[0]
    apps = [
        kind(mode, script(kind), **options)
        for options in ({"bare": True}, {"on_risk": "repair"}, {"on_risk": "repair", "memory": memory})
    ]
    times, calls = [[], [], []], [0, 0, 0]
    for question in questions:
        for index, app in enumerate(apps):
            seconds, outcome = await turn(app, question)
            assert not index or (outcome.verdict["status"], outcome.verdict["degraded"]) == ("PASS", [])
            times[index].append(seconds * 1000)
            calls[index] += len(app.prompts)
            forget_prompts(app)
    bare, gate, both = map(statistics.median, times)
    added = [f"+{cost - bare:.1f} ms ({cost / bare:.2f}×)" for cost in (gate, both)]
    return [f"{kind.name}, `{mode}`", f"{bare:.1f} ms", *added, max(calls) - calls[0]]


def resident_mb():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def growth(kind, mode, memory):
    app, sizes = kind(mode, script(kind), on_risk="repair", memory=memory), []
    for number in range(1, TURNS + 1):
        await turn(app, f"What is the toll for trip {number}?", f"user {number % 50}")
        forget_prompts(app)
        if number in (TURNS // 10, TURNS // 2, TURNS):
            sizes.append(resident_mb())
    return [kind.name, *(f"{size:.0f} MB" for size in sizes), f"{sizes[-1] / sizes[0]:.2f}"]


async def measure(data, folder):
    rows = read_rows(data / "recall_dev.jsonl")
    memory = sayso.Memory(folder / "memory.db")
    memory.warm()
    pairs = (rows[number % len(rows)] for number in range(CORRECTIONS))
    fill(memory, (Correction(0, f"{row['preference']} ({n})", row["question"]) for n, row in enumerate(pairs)), "ann")
    memory.reindex()
    shuffled = random.Random(0)
    costs = []
    for number, kind in enumerate(APPS):
        # No prompt occurs twice, so no cache of embeddings can flatter the figure.
        questions = [f"{row['question']} ({number})" for row in shuffled.sample(rows, ROUNDS)]
        costs.append(await overhead(kind, memory, questions))
    memory.close()
    memory = sayso.Memory(folder / "small.db", embedder=word_embedder)
    for user in range(50):
        memory.add("Give the toll in euros.", prompt="What is the toll?", user=f"user {user}")
    sizes = [
        await growth(langchain_apps.Agent, "invoke", memory),
        await growth(llamaindex_apps.Function, "run", memory),
    ]
    memory.close()
    return {
        "Wrapper overhead": table(
            ["Wrapper", "Bare", "With the gate", "With gate and memory", "Extra model calls"], costs
        ),
        "Memory over many turns": table(["Wrapper", "1,000 turns", "5,000", "10,000", "Last over first"], sizes),
    }


def run(data):
    os.environ["HF_HUB_CACHE"] = str(download_minilm())
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(measure(data, Path(folder)))
