import multiprocessing
import os
import signal
import sys
import tempfile

import pytest

from sayso import Gate, SaysoError
from sayso._audit import merged_results, replay, workers
from sayso._audit.replay import audit
from tests.audit.sessions import CLAIM, TASK, Said, audited, month, write


class Faulty(Gate):
    """A gate that is made to fail on certain words."""

    def weigh(self, draft, evidence):
        if draft == "Die." and multiprocessing.parent_process():
            os.kill(os.getpid(), signal.SIGKILL)
        if draft == "Raise.":
            raise RuntimeError("password=hunter2hunter2")
        return super().weigh(draft, evidence)


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before and not list(scratch.glob("sayso-*"))


def logs(folder, *answers):
    return [write(folder / f"{at}.jsonl", TASK, Said(answer)) for at, answer in enumerate(answers)]


def test_the_number_of_workers_changes_nothing(tmp_path):
    files = sorted(month(tmp_path).iterdir())
    for file in files[::7]:
        files.append(file.with_name(f"copy-{file.name}"))
        files[-1].write_bytes(file.read_bytes())
    alone = audited(*files)
    assert alone[0]["conversations"] == 136 and audited(*files, jobs=3) == alone


@pytest.mark.parametrize(
    ("name", "megabytes", "processors", "jobs"),
    [("a.jsonl", 20, 4, 1), ("a.jsonl", 50, 4, 3), ("a.jsonl", 50, 2, 2), ("a.zst", 5, 4, 2), ("a.gz", 50, 64, 8)],
)
def test_workers_are_started_only_where_they_pay(tmp_path, monkeypatch, name, megabytes, processors, jobs):
    monkeypatch.setattr(replay, "_processors", lambda: processors)
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes << 20)
    assert replay.worthwhile_jobs([tmp_path / name, tmp_path / "gone.jsonl"]) == jobs


def test_a_process_with_threads_starts_its_workers_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(workers.threading, "active_count", lambda: 2)
    files = logs(tmp_path, CLAIM, "Pushed to main.")
    assert audited(*files, jobs=2, gate=Gate(disable="push_made"))[0]["rules"] == {"tests_pass": 1}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")
def test_a_worker_that_dies_loses_only_its_file(tmp_path):
    files = logs(tmp_path, "Die.", "Die.", CLAIM, CLAIM, "Die.", CLAIM)
    summary, _ = audited(*files, gate=Faulty(), jobs=2)
    assert (summary["files"]["read"], summary["flagged"]) == (3, 3)
    assert summary["files"]["unreadable"] == [
        {"path": str(files[at]), "cause": "the process that read it died (exit code -9)"} for at in (0, 1, 4)
    ]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fault_in_the_gate_loses_only_its_file(tmp_path, jobs):
    summary, _ = audited(*logs(tmp_path, "Raise.", CLAIM), gate=Faulty(), jobs=jobs)
    [failure] = summary["files"]["unreadable"]
    assert summary["flagged"] == 1 and "RuntimeError" in failure["cause"] and "hunter2" not in failure["cause"]


def test_an_interrupt_stops_the_workers(tmp_path):
    def interrupt(done, summary):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), audit(logs(tmp_path, *[CLAIM] * 6), jobs=2, progress=interrupt):
        pass


def test_a_full_disk_is_an_error_and_not_a_shorter_report(tmp_path, monkeypatch):
    monkeypatch.setattr(merged_results, "_SCHEMA", merged_results._SCHEMA + "PRAGMA max_page_count = 9;")
    with pytest.raises(SaysoError, match="disk is full"):
        audited(*logs(tmp_path, *[CLAIM] * 60))
