"""Embedders for tests: a tiny deterministic one, and the real default model."""

import re
import subprocess
import sys
import zlib

import pytest

import sayso
from tests.support.services import OUTER_ENVIRONMENT, SERVICES, unavailable

_FILLER = set(
    re.findall(r"\w+", "a an and are be do for how i in is it me my no not of on or please that the this to what you")
)


def word_embedder(texts):
    """A bag of hashed words: texts are as similar as the words they share."""
    vectors = []
    for text in texts:
        vector = [0.0] * 256
        for word in set(re.findall(r"\w+", text.lower())) - _FILLER:
            vector[zlib.crc32(word.removesuffix("s").encode()) % 256] += 1.0
        vectors.append(vector)
    return vectors


@pytest.fixture
def memory(tmp_path):
    """An empty memory on the word embedder, whose turns do not time out on a busy machine."""
    return sayso.Memory(tmp_path / "memory.db", embedder=word_embedder, turn_timeout=120)


def download_minilm():
    """Fetch the default model once, in another process, and return the Hugging Face cache that holds it."""
    cache = SERVICES / "huggingface"
    script = "import sayso; sayso.Memory(':memory:').warm()"
    environment = {**OUTER_ENVIRONMENT, "HF_HUB_CACHE": str(cache), "SAYSO_EMBEDDER": ""}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode:
        unavailable(f"the default embedding model could not be fetched: {done.stderr.strip()[-300:]}")
    return cache


@pytest.fixture(scope="session")
def minilm_cache():
    return download_minilm()


@pytest.fixture
def minilm(minilm_cache, monkeypatch):
    """Make the real default model present for this test, and for the processes that it starts."""
    monkeypatch.setenv("HF_HUB_CACHE", str(minilm_cache))
    return minilm_cache
