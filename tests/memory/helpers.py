import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from sayso.memory._detection.episodes import Episode
from tests.support.embedder import word_embedder

ROOT = Path(__file__).parents[2]
_PREAMBLE = """
import sys
from sayso import Memory
def embedder(texts): return [[1.0, len(text)] for text in texts]
"""


class Switchable:
    """The word embedder, with a record of its calls and a fault that can be switched on."""

    def __init__(self):
        self.texts, self.fault = [], None

    def __call__(self, texts):
        if self.fault:
            self.fault()
        self.texts += texts
        return word_embedder(texts)


def refuse():
    raise ConnectionError("connection refused")


def episode(correction, prompt="", reply="", repair="", confidence=1.0, bucket="other"):
    return Episode(correction, prompt, reply, repair, bucket, confidence)


def texts(recall):
    return [match.text for match in recall.matches]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not come about in time"
        time.sleep(0.02)


def spawn(script, *arguments):
    """Start another Python, which has `Memory` and a trivial `embedder`."""
    command = [sys.executable, "-c", _PREAMBLE + script, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output


@contextmanager
def locked(location, *, readers_too=False):
    if "://" in location:
        with psycopg.connect(location) as db:
            db.execute(f"LOCK sayso_scopes, sayso_corrections IN {'ACCESS EXCLUSIVE' if readers_too else 'SHARE'} MODE")
            yield
    else:
        with closing(sqlite3.connect(location, isolation_level=None)) as db:
            db.execute(f"PRAGMA locking_mode = {'EXCLUSIVE' if readers_too else 'NORMAL'}")
            db.execute("BEGIN EXCLUSIVE")
            yield


def assert_same_records(lines, format_1_export):
    """An export holds all that one of format 1 did, and only the defaults of what came later."""
    added = {"sayso_memory": 2, "kind": "topical", "expires": "", "followed_by": None}
    earlier = format_1_export.read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == [json.loads(line) | added for line in earlier]
