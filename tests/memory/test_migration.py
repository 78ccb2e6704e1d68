"""Format 1 becomes format 2, on both stores, even if a process is killed on the way."""

import signal

from sayso import Memory
from tests.memory.helpers import output_of, spawn, texts
from tests.support.embedder import word_embedder

# The store is made by format 1's own statements, and filled as that release filled it.
_FORMAT_1 = """
from sayso.memory._stores.entries import scope_of, text_key
from sayso.memory._wording.keywords import terms
memory = Memory(sys.argv[1], embedder)
module = sys.modules[type(memory._store).__module__]
module.MIGRATIONS = module.MIGRATIONS[:1]
with memory._store.write() as db:
    for scope, owner in [(scope_of("ann"), b"ann"), (scope_of("bob"), b"bob"), ("team", None)]:
        db.execute("INSERT INTO sayso_scopes VALUES (?, ?, 1, 1)", [scope, owner])
    for number, (scope, text, lesson, sharer) in enumerate([
        (scope_of("ann"), "Never use emojis", "", None),
        (scope_of("ann"), "Pin every package", "Ann's lesson", None),
        (scope_of("bob"), "Pin every package", "Bob's lesson", None),
        ("team", "Pin every package", "Bob's lesson", scope_of("ann")),
    ]):
        db.execute(
            "INSERT INTO sayso_corrections (scope, revision, state, fingerprint, text_key, bucket, count, shared_by, "
            "text_terms, task_terms, confidence, text, prompt, lesson, reply, repair, source, timestamp) "
            "VALUES (?, 1, 'active', ?, ?, 'other', 1, ?, ?, ?, 1, ?, '', ?, '', '', '', '2026-01-01T00:00:00+00:00')",
            [scope, str(number), text_key(text), sharer, terms(text), b"", text, lesson],
        )
"""
_KILLED = """
import os
memory = Memory(sys.argv[1], embedder)
module = sys.modules[type(memory._store).__module__]
def half():
    yield from module.SECOND_SCHEMA[:2]
    os.kill(os.getpid(), 9)
module.MIGRATIONS = (module.MIGRATIONS[0], half())
memory.list("ann")
"""


def test_a_killed_migration_is_run_again_and_old_corrections_are_recalled_as_before(location):
    output_of(spawn(_FORMAT_1, location))
    with spawn(_KILLED, location) as killed:
        assert killed.wait(60) == -signal.SIGKILL
    with Memory(location, word_embedder) as memory:
        assert [(row.text, row.kind, row.state) for row in memory.list("ann")] == [
            ("Never use emojis", "topical", "active"),
            ("Pin every package", "topical", "active"),
        ]
        assert texts(memory.recall("Add some emojis", "ann")) == ["Never use emojis"]
        assert memory.recall("Bake a cake", "ann").guidance == ""
        assert memory.add("Always use emojis", user="ann").supersedes == (1,)


def test_a_lesson_that_format_1_wrote_into_anothers_copy_leaves_with_its_user(location):
    output_of(spawn(_FORMAT_1, location))
    with Memory(location, word_embedder) as memory:
        memory.forget_user("bob")
        assert "Bob" not in "".join(memory.export(None)) and memory.recall("Pin a package", "carl").matches
