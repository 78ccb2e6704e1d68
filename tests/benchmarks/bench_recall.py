"""Recall: whether the right correction comes back, and how fast."""

import itertools
import json
import logging
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from hermeneutic import compile as incumbent

from sayso import Memory
from sayso.memory import Correction
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._embedding.embedders import Embedder
from tests.benchmarks.common import best_seconds, fill, percentile, read_rows, table
from tests.support.embedder import download_minilm
from tests.support.postgres import BIN, PostgresServer

STORES = 40
UNRELATED_PER_STORE = 80
EVERYDAY = Path(__file__).with_name("everyday_prompts.txt")


def by_topic(rows):
    topics = defaultdict(list)
    for row in rows:
        topics[row["topic"]].append(row)
    return list(topics.values())


def write_triples(path, pairs):
    blank = dict.fromkeys(["session", "timestamp", "prior_assistant", "next_assistant"], "")
    lines = (json.dumps({**blank, "user_correction": text, "orig_prompt": task}) for text, task in pairs)
    path.write_text("\n".join(lines), encoding="utf-8")


def with_sayso(embedder):
    def store(preferences):
        memory = Memory(":memory:", embedder)
        for preference in preferences:
            memory.add(preference)
        return lambda prompt: [match.text for match in memory.recall(prompt, k=3).matches]

    return store


def with_incumbent(vector_of):
    """Its ranking alone: it never shows a correction, and drops any that fits none of its buckets."""

    def store(preferences):
        vectors = np.array([vector_of(text) for text in preferences])

        def recall(prompt):
            scores = vectors @ vector_of(prompt[:1500])
            return [preferences[at] for at in np.argsort(-scores)[:3] if scores[at] >= incumbent.DEFAULT_SIM_THRESHOLD]

        return recall

    return store


def score(store, topics, unrelated):
    rng = random.Random(0)
    right, shown, fired = [], [], {name: [] for name in unrelated}
    for number in range(STORES):
        rows = [topic[number % len(topic)] if number < STORES // 2 else rng.choice(topic) for topic in topics]
        recall = store([row["preference"] for row in rows])
        for row in rows:
            found = recall(row["question"])
            right.append(row["preference"] in found)
            shown.append(len(found))
        for name, prompts in unrelated.items():
            fired[name] += [bool(recall(prompt)) for prompt in rng.sample(prompts, UNRELATED_PER_STORE)]
    return [f"{statistics.mean(right):.1%}", f"{statistics.mean(shown):.1f}"] + [
        f"{statistics.mean(each):.1%}" for each in fired.values()
    ]


def quality(data, vector_of):
    topics = by_topic(read_rows(data / "recall_dev.jsonl"))
    unrelated = {
        "coding": [row["turn"] for row in read_rows(data / "corrections_dev.jsonl")],
        "general": [row["context"] for row in read_rows(data / "llmbar.jsonl")],
        "everyday": EVERYDAY.read_text(encoding="utf-8").splitlines(),
    }
    first, second = [topic[::2] for topic in topics], [topic[1::2] for topic in topics]
    remembered = with_sayso(lambda texts: [vector_of(text) for text in texts])
    runs = [
        ("sayso, first half", remembered, first),
        ("sayso, second half", remembered, second),
        ("sayso with the embedder down, second half", with_sayso(lambda texts: None), second),
        ("hermeneutic's ranking and threshold, second half", with_incumbent(vector_of), second),
    ]
    header = ["", "Right one in the top 3", "Matches shown", *(f"Fires on {name} prompts" for name in unrelated)]
    return table(header, [[name, *score(store, rows, unrelated)] for name, store, rows in runs])


class Filler:
    """Numbered copies of real texts. Each gets its original's real vector plus noise, which saves half an hour."""

    def __init__(self, texts, vector_of):
        self._texts, self._vector_of = texts, vector_of
        self._noise = np.random.default_rng(0).normal(0, 0.03, (1_009, 384)).astype(np.float32)

    def pairs(self, start, stop):
        texts = self._texts
        return [(f"{texts[n % len(texts)]} ##{n}", f"{texts[n * 7 % 997]} ##{n + 1}") for n in range(start, stop)]

    def __call__(self, texts):
        return [self.vector(text) for text in texts]

    def vector(self, text):
        original, mark, number = text.rpartition(" ##")
        return self._vector_of(original) + self._noise[int(number) % 1_009] if mark else self._vector_of(text)

    def fill(self, location, start, stop):
        with Memory(location, self) as memory:
            pairs = zip(self.pairs(start, stop), itertools.cycle(BUCKETS))
            fill(memory, (Correction(0, text, task, bucket=bucket) for (text, task), bucket in pairs))


def milliseconds(job, prompts):
    times = [1000 * best_seconds(lambda prompt=prompt: job(prompt), 1) for prompt in prompts]
    return statistics.median(times), percentile(times, 0.95)


def time_recall(location, prompts, **options):
    with Memory(location, **options) as memory:
        start = time.perf_counter()
        assert memory.recall(prompts[0]).status in ("ok", "embedder_down")
        first = time.perf_counter() - start
        median, slow = milliseconds(memory.recall, prompts)
        return median, [f"{median:.1f}", f"{slow:.1f}", f"{first:.2f}", f"{memory._cache.size / 2**20:.0f}"]


def time_incumbent(filler, model, prompts, folder):
    triples = folder / "triples.jsonl"
    write_triples(triples, filler.pairs(0, 10_000))
    incumbent.compile_index(triples, home=folder, embedder=lambda text: filler.vector(text).tolist())

    def recall(prompt):
        incumbent.compile_prompt(prompt, triples, home=folder, embedder=lambda text: model.embed([text])[0].tolist())

    return milliseconds(recall, prompts[:3])[0]


def time_command(location, prompt):
    command = [sys.executable, "-m", "sayso", "recall", prompt, "--db", str(location)]
    return best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)


def speed(data, model, vector_of, folder):
    rows, turns = read_rows(data / "recall_dev.jsonl"), read_rows(data / "corrections_dev.jsonl")
    filler = Filler([row["preference"] for row in rows] + [row["turn"][:300] for row in turns], vector_of)
    prompts = [row["question"] for row in rows[::5]]
    long_prompts = [" ".join(prompts[at : at + 20]) for at in range(30)]
    path, lines = folder / "memory.db", []

    def measure(name, size, location, prompts=prompts, **options):
        median, cells = time_recall(location, prompts, **options)
        lines.append([name, f"{size:,}", *cells])
        return median

    filler.fill(path, 0, 10_000)
    theirs = time_incumbent(filler, model, prompts, folder)
    lines.append(["hermeneutic", "10,000", f"{theirs:.0f}", "", "", ""])
    ours = measure("SQLite", 10_000, path)
    measure("SQLite, prompts of 500 characters or more", 10_000, path, long_prompts)
    summary = [
        ["Times faster than hermeneutic, at 10,000", f"{theirs / ours:.0f}"],
        ["`sayso recall` as a whole process, at 10,000", f"{time_command(path, prompts[0]):.2f} s"],
    ]
    filler.fill(path, 10_000, 100_000)
    measure("SQLite", 100_000, path)
    measure("SQLite, embedder down", 100_000, path, embedder=lambda texts: None)
    summary.append(["SQLite file, at 100,000", f"{path.stat().st_size / 2**20:.0f} MB"])
    if (BIN / "initdb").exists():
        with PostgresServer() as server:
            filler.fill(server.url(), 0, 100_000)
            measure("PostgreSQL", 100_000, server.url())
            measure("PostgreSQL, ranked by pgvector (`cache_mb=0`)", 100_000, server.url(), prompts[:5], cache_mb=0)
    header = ["", "Corrections", "Median, ms", "95th percentile, ms", "First recall, s", "Cache, MB"]
    return {"Recall speed": table(header, lines), "Recall in sum": table(["Measure", "Result"], summary)}


def run(data):
    logging.getLogger("sayso.memory").setLevel(logging.ERROR)
    settings = {"HF_HUB_CACHE": str(download_minilm()), "SAYSO_EMBEDDER": ""}
    with mock.patch.dict(os.environ, settings), tempfile.TemporaryDirectory() as name:
        model = Embedder(None, timeout=5, download=False)
        vector_of = cache(lambda text: model.embed([text])[0])
        # The preferences are too short to be embedded differently from prompts.
        as_prompt = cache(lambda text: model.embed([text], query=True)[0])
        return {"Recall quality": quality(data, as_prompt), **speed(data, model, vector_of, Path(name))}
