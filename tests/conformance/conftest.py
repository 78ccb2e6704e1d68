import pytest

import sayso
from tests.support.embedder import word_embedder


@pytest.fixture
def memory(tmp_path):
    return sayso.Memory(tmp_path / "memory.db", embedder=word_embedder, turn_timeout=120)
