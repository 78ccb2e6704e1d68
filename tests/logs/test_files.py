"""Finding files, the ways they are saved, and the ways they are broken."""

import gzip
import json
import os
import pickle
import re
import subprocess
import sys
import tracemalloc

import pytest
import zstandard

from sayso import InputError, _jsonl, read_log
from sayso.logs import LogError, _bytes, _records, find_logs, read_file
from tests.logs.samples import ANSWER, ASK, ONE_OF_EACH, assistant, claude, jsonl, result, said, use, user, write

GOOD = jsonl(ONE_OF_EACH["claude-code"]).encode()
AIDER = b"\n# aider chat started at 2026-01-01 10:00:00\n\n#### hi\n"
COPILOT = b'{"type":"session.start","data":{}}\n'
SAVED = {
    "plain": lambda records: jsonl(records).encode(),
    "bom": lambda records: jsonl(records).encode("utf-8-sig"),
    "joined, each with a bom": lambda records: b"".join(jsonl([record]).encode("utf-8-sig") for record in records),
    "utf-32": lambda records: jsonl(records).encode("utf-32"),
    "utf-16": lambda records: jsonl(records).encode("utf-16"),
    "utf-16-be": lambda records: jsonl(records).encode("utf-16-be"),
    "crlf": lambda records: jsonl(records).replace("\n", "\r\n").encode(),
    "cr": lambda records: jsonl(records).replace("\n", "\r").encode(),
    "blank lines": lambda records: ("\n \n" + jsonl(records).replace("\n", "\n\n")).encode(),
    "pretty": lambda records: "\n".join(json.dumps(record, indent=2) for record in records).encode(),
    "pretty, with boms": lambda records: b"\n".join(json.dumps(one, indent=2).encode("utf-8-sig") for one in records),
    "array": lambda records: json.dumps(records, indent=4).encode("utf-16"),
    "zstd frames": lambda records: b"".join(zstandard.compress(jsonl([record]).encode()) for record in records),
    "gzip": lambda records: gzip.compress(jsonl(records).encode()),
}


def save(tmp_path, data, name="my log.jsonl"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("format", ONE_OF_EACH)
def test_every_format_however_it_was_saved(tmp_path, format, how):
    path = save(tmp_path, SAVED[how](ONE_OF_EACH[format]))
    for options in ({}, {"format": format, "tools": False}):
        (conversation,) = read_log(path, **options)
        assert (conversation.format, conversation.skipped_lines) == (format, 0)
        assert (said(conversation), conversation.messages[-1].content) == ([ASK], ANSWER)


@pytest.mark.parametrize(
    "bad",
    [b"junk", b'{"type": "user", "mess', b'{"a": 1,', b"42", b"[1]", b"\xe9!\x00", b'{"type":"user","message":"x"}'],
)
@pytest.mark.parametrize("at", [0, 2, 4])
def test_a_bad_line_is_skipped_and_counted(tmp_path, bad, at):
    lines = GOOD.splitlines()
    lines.insert(at, bad)
    (conversation,) = read_log(save(tmp_path, b"\n".join(lines)))
    assert (len(conversation.messages), conversation.skipped_lines) == (4, 1)


@pytest.mark.parametrize(
    "start", [bytes(8), b"\xef\xbb\xbf" + json.dumps(user("caf?")).encode().replace(b"?", b"\xe9")]
)
def test_a_damaged_start_is_skipped_and_counted(tmp_path, start):
    (conversation,) = read_log(save(tmp_path, start + b"\n" + GOOD))
    assert (len(conversation.messages), conversation.skipped_lines) == (4, 1)


def test_odd_but_readable_lines(tmp_path):
    half_emoji, separator = json.dumps(user("cut \ud83d")), json.dumps(user("a\u2028b"), ensure_ascii=False)
    text = f"{half_emoji}\n{separator}\n{json.dumps(user('c', cost=float('nan')))}{json.dumps(user('d'))}\n"
    assert said(next(read_log(save(tmp_path, text.encode())))) == ["cut \ufffd", "a\u2028b", "c", "d"]


def test_a_cut_export_gives_its_whole_conversations(tmp_path):
    text = json.dumps(ONE_OF_EACH["claude-ai"] * 2, indent=2)[:-30]
    assert [(said(c), c.skipped_lines) for c in read_log(save(tmp_path, text.encode()))] == [([ASK], 1)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"[]", "no messages"),
        (b'{"type":"summary","leafUuid":"x"}\n', "no messages"),
        (b"Dear diary\n", "line 1 is not valid JSON"),
        (b'{"name": "package"}\n', "unknown log format"),
        (b"\x89PNG\x00\x01\x02", "binary"),
        (b"PK\x03\x04", "zip archive"),
        (b"\x28\xb5\x2f\xfdjunkjunkjunk", "compressed data"),
        (gzip.compress(GOOD, mtime=0)[:-20], "compressed data"),
        ('[{"role": "user", "content": "café"}]'.encode("cp1252"), "UTF-8"),
        (b'{"Messages": [{"Role": "user", "Content": "x"}]}', "case-sensitive"),
        (b'{"Type": "user", "Message": {"Content": "x"}}', "case-sensitive"),
        (b'[{"role": "user", "Content": "x"}]', "lower-case"),
        (b'{"a":' * 50_000, "nested too deeply"),
        (b"[" * 50_000, "nested too deeply"),
        (AIDER, "aider.*unsupported"),
        (COPILOT, "Copilot.*unsupported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_names_the_cause(tmp_path, data, cause):
    with pytest.raises(LogError) as raised:
        list(read_log(save(tmp_path, data)))
    error = pickle.loads(pickle.dumps(raised.value))
    assert re.search(cause, error.cause)
    assert "my log.jsonl" in str(error)


def test_mistakes_are_raised_at_the_call(tmp_path):
    for path, cause in [(tmp_path / "gone", "no such"), (tmp_path / "*.json", "matches"), (tmp_path, "no log files")]:
        with pytest.raises(LogError, match=cause):
            read_log(path)
    for path in (None, "", [], b"x"):
        with pytest.raises(InputError):
            read_log(path)
    with pytest.raises(InputError, match="unknown log format 'word'"):
        read_log(save(tmp_path, GOOD), format="word")


def test_the_wrong_format_is_named(tmp_path):
    with pytest.raises(LogError, match="is claude-code, not codex"):
        list(read_log(save(tmp_path, GOOD), format="codex"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    with pytest.raises(LogError, match="not a regular file"):
        list(read_log(tmp_path))


def test_a_folder_reports_unreadable_files_and_goes_on(tmp_path, caplog):
    save(tmp_path, AIDER, ".aider.chat.history.md")
    save(tmp_path, COPILOT, "copilot.jsonl")
    save(tmp_path, b"# Notes", "README.md")
    with pytest.raises(LogError, match="None of the 2 files"):
        list(read_log(tmp_path))
    assert "aider" in caplog.text
    save(tmp_path, GOOD, "session.log")
    reported = []
    reader = read_log(tmp_path, on_error=reported.append)
    assert [said(c) for c in reader] == [[ASK]]
    assert [str(error) for error in reported] == [str(error) for error in reader.unreadable]
    assert [os.path.basename(error.path) for error in reported] == [".aider.chat.history.md", "copilot.jsonl"]


def test_finding_files(tmp_path):
    a, b, _, c = (write(tmp_path / name, []) for name in ("[x].jsonl", "d/b.jsonl", "d/b.jsonl.zst", "d/c.jsonl.zst"))
    assert find_logs([tmp_path, b]) == find_logs(tmp_path, "**/*.jsonl") == [a, b, c]
    assert find_logs(tmp_path / "d" / "*.jsonl") == [b, c]
    assert (find_logs(a), find_logs(tmp_path, "c*")) == ([a], [c])


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(_jsonl, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(_records, "MAX_DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(_bytes, "MAX_UNPACKED_BYTES", 1 << 20)
    long = jsonl([user("x" * 5000)]).encode()
    conversation = next(read_log(save(tmp_path, GOOD + long + jsonl([user("after")]).encode())))
    assert (said(conversation), conversation.skipped_lines) == ([ASK, "after"], 1)
    assert conversation.messages[-1].line == 6
    for data, cause in [
        (json.dumps([user("x" * 5000)], indent=1).encode(), "at most"),
        (zstandard.compress(GOOD + b"x" * (8 << 20)), "unpacks to more"),
        (GOOD + b"\n" * 200_000, "lines in a row"),
    ]:
        with pytest.raises(LogError, match=cause):
            list(read_log(save(tmp_path, data)))


def test_without_tools_a_large_log_is_not_held_in_memory(tmp_path):
    work = [record for n in range(500) for record in (assistant(use(f"{n}"), f"r{n}"), result(f"{n}", "x" * 20_000))]
    path = write(tmp_path / "a.jsonl", claude(user("Go"), *work))
    list(read_file(path, tools=False))
    tracemalloc.start()
    (conversation,) = read_file(path, tools=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert said(conversation) == ["Go"]
    assert peak < path.stat().st_size / 10


def test_one_small_log_loads_no_library_and_reads_the_same(tmp_path):
    path = save(tmp_path, GOOD + json.dumps(user("cut \ud83d")).encode() + b"\n\xe9\n")
    code = (
        "import sys, sayso; print(ascii(list(sayso.read_log(sys.argv[1]))));"
        "assert not {'msgspec', 'zstandard', 'pydantic', 'numpy'} & set(sys.modules)"
    )
    fresh = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    list(read_log(path, tools=False))
    assert fresh.stdout.strip() == ascii(list(read_log(path)))
