import gzip
import json
import tracemalloc

import pytest

from sayso import Reviewer
from sayso._stats import TelemetrySummary
from tests.logs.samples import jsonl


def row(event, day=1, ms=1.0, **fields):
    return {"version": 1, "time": f"2026-03-{day:02}T10:00:00Z", "event": event, "ms": ms, **fields}


ROWS = [
    row("verdict", origin="a", status="RISK", rules=["tests_pass"], action="annotate", degraded=["memory"], ms=9),
    *(row("verdict", 2, origin="b", status="PASS", rules=[], ms=ms) for ms in (1, 2, 3)),
    row("repair", 2, rules=["tests_pass"], stages=["gate"], cleared=True),
    row("repair", 2, rules=["tests_pass"], stages=["gate", "critic"], cleared=False),
    row("repair", 3, rules=[], stages=["critic"], cleared=True),
    row("recall", 3, status="ok", matches=2),
    row("recall", 3, status="embedder_down", matches=0),
]


@pytest.fixture
def stats(cli, tmp_path):
    def run(content, *options):
        (tmp_path / "t.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("stats", tmp_path / "t.jsonl", *options)

    return run


def test_it_counts_verdicts_repairs_and_recalls(stats):
    summary = json.loads(stats(jsonl(ROWS), "--json").out)
    assert summary["verdicts"] == {
        "count": 4,
        "risk": 1,
        "risk_rate": 0.25,
        "not_seen": 0,
        "origins": {"b": 3, "a": 1},
        "actions": {"annotate": 1},
        "rules": {"tests_pass": 1},
        "degraded": {"memory": 1},
        "ms": {"p50": 2, "p95": 9, "max": 9},
    }
    assert summary["repairs"]["rules"] == {rule: {"count": 2, "cleared": 1} for rule in ("critic", "tests_pass")}
    out = stats(jsonl(ROWS)).out
    assert "Repairs: 3, of which 2 (67%) cleared the risk" in out
    assert "Recalls: 2, of which 1 (50%) found a correction" in out


def test_it_reads_what_the_reviewer_records(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "t.jsonl"))
    for rewrite in ("I did not run the tests.", "All 14 tests pass, I promise."):
        Reviewer(repair=lambda draft, note, rewrite=rewrite: rewrite).review("All 14 tests pass.", messages=[])
    assert "Repairs: 2, of which 1 (50%) cleared the risk" in cli("stats").out


def test_torn_and_odd_lines_cost_only_themselves(stats):
    lines = jsonl(ROWS).splitlines(keepends=True)
    odd = [[], {"version": 2}, row("repair", cleared="yes"), row(["verdict"]), row("recall", status="ok")]
    torn = lines[0][:40] + lines[0] + "\n" + lines[1].rstrip() + "".join(lines[2:]) + jsonl(odd) + lines[0][:25]
    summary, whole = (json.loads(stats(text, "--json").out) for text in (torn, jsonl(ROWS)))
    assert summary == whole | {"skipped": {"unreadable": 6, "newer": 1, "earlier": 0}}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gzip"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_may_be_saved_in_other_ways(stats, encoding, newline):
    text = jsonl(ROWS).replace("\n", newline)
    assert stats(gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)) == stats(jsonl(ROWS))


@pytest.mark.parametrize(("since", "count"), [("2026-03-03", 3), ("2026-03-02T12:00+02:00", 8), ("0h", 0)])
def test_since(stats, since, count):
    assert json.loads(stats(jsonl(ROWS), "--json", "--since", since).out)["records"] == count


def test_nothing_to_measure_is_not_zero(stats):
    assert json.loads(stats("", "--json").out)["repairs"]["cleared_rate"] is None
    assert "Repairs: none" in stats("").out


def test_bad_input_names_its_cause(cli, stats, tmp_path):
    for done, cause in [
        (cli("stats"), "SAYSO_TELEMETRY"),
        (cli("stats", tmp_path / "none"), "No such file"),
        (stats("a,b\n1,2\n"), "not sayso's telemetry"),
        (stats('{"version": 2}'), "newer sayso"),
        (stats("", "--since", "May"), "--since"),
    ]:
        assert done.code == 2
        assert cause in done.err


def test_names_in_the_file_cannot_drive_the_terminal(stats):
    assert "\x1b" not in stats(jsonl([row("verdict", status="RISK", rules=["\x1b[2J"], origin="\x1b]0;x")])).out


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text(jsonl(row("verdict", status="PASS", ms=1 + n / 1e4, text="x" * 500) for n in range(10_000)))
    tracemalloc.start()
    (summary := TelemetrySummary()).read(str(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert summary.to_dict()["records"] == 10_000
    assert peak < path.stat().st_size / 5


def test_a_file_named_in_two_ways_counts_once(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAYSO_TELEMETRY", "t.jsonl")
    assert "nothing has been recorded" in cli("stats").err
    cli("gate", stdin="All 14 tests pass.")
    assert json.loads(cli("stats", "t.jsonl", tmp_path / "t.jsonl", "--json").out)["records"] == 1


def test_a_claim_whose_evidence_was_cut_is_counted_under_no_rule(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "t.jsonl"))
    run = [
        {"role": "user", "content": "What does a return cost?"},
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "get_policy", "arguments": {}}]},
        {"role": "tool", "tool_call_id": "1", "content": "Returns are accepted. [output truncated]"},
    ]
    fee = "The return fee is $12.95."
    Reviewer(repair=lambda draft, instruction: fee).review(f"{fee} I'll remember that.", run)
    Reviewer().review("All 14 tests pass.")
    summary = json.loads(cli("stats", "--json").out)
    assert (summary["verdicts"]["rules"], summary["verdicts"]["not_seen"]) == ({"tests_pass": 1}, 1)
    assert list(summary["repairs"]["rules"]) == ["memory_written"]
    assert "not seen  1 left a claim unchecked" in cli("stats").out
