import pytest

from sayso import Memory
from tests.support.embedder import word_embedder


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.allow_hosts(["127.0.0.1"]))])
def location(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "my data" / "memory.db")


@pytest.fixture
def memory(location):
    with Memory(location, word_embedder) as memory:
        yield memory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def local(path):
    """A memory for what does not depend on the store."""
    with Memory(path, word_embedder) as memory:
        yield memory
