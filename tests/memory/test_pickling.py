import copy
import inspect
import pickle

import pytest

from sayso import InputError, Memory
from tests.memory.helpers import output_of, spawn, texts
from tests.support.embedder import word_embedder


def test_a_worker_process_uses_the_same_store(memory, tmp_path):
    memory.add("deploy slowly")
    (tmp_path / "pickle").write_bytes(pickle.dumps(memory))
    script = """
import pathlib, pickle
memory = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
print(memory.recall("deploy").status)
memory.add("write tests")
"""
    assert output_of(spawn(script, tmp_path / "pickle")) == "ok\n"
    assert texts(memory.recall("tests")) == ["write tests"]


def test_every_option_is_kept(path):
    memory = Memory(path, word_embedder, threshold=1, turn_timeout=9)
    memory.add("deploy slowly")
    twin = pickle.loads(pickle.dumps(memory))
    assert (twin.turn_timeout, twin.recall("deploy").status) == (9, "no_match")
    assert set(memory.__getstate__()) == set(inspect.signature(Memory).parameters)


@pytest.mark.parametrize("location", ["relative.db", None])
def test_the_workers_folder_and_environment_change_nothing(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAYSO_DB", "first.db")
    data = pickle.dumps(memory := Memory(location))
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("SAYSO_DB", "second.db")
    monkeypatch.setenv("SAYSO_EMBEDDER", "ollama:other")
    assert repr(pickle.loads(data)) == repr(memory)


def test_a_store_in_memory_can_be_copied_but_not_pickled():
    memory = Memory(":memory:", word_embedder)
    assert copy.copy(memory) is copy.deepcopy(memory) is memory
    with pytest.raises(InputError, match="cannot be pickled"):
        pickle.dumps(memory)
