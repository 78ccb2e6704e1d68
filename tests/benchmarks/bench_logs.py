"""The log readers and the anchors, beside hermeneutic's reader and hermes-blind's anchor."""

import json
import tempfile
import tracemalloc
from pathlib import Path

from hermeneutic.triples import READERS
from hermes_blind.apply import build_recovery_scaffold

from sayso import recovery_anchor
from sayso.anchor import NoRequestError
from sayso.logs import read_file, read_log
from tests.benchmarks.common import best_seconds, in_turn, read_rows, real_logs, table

LABELS = Path(__file__).parents[1] / "anchor" / "goal_labels.jsonl"
AGENTS = ("claude-code", "codex")


def squeezed(text):
    return " ".join(text.split())


def their_turns(path):
    return list(READERS[path.parent.name].iter_turns(path))


def their_anchor(path):
    try:
        return squeezed(build_recovery_scaffold(path, 9))
    except (ValueError, AttributeError):
        return ""


def speed(logs):
    readers = {
        "hermeneutic, text only": their_turns,
        "sayso, text only": lambda path: list(read_file(path, tools=False)),
        "sayso, with tools": lambda path: list(read_file(path)),
    }
    rows = []
    for format in AGENTS:
        files = real_logs(logs / format)
        size = sum(path.stat().st_size for path in files) / 1e6
        jobs = [lambda read=read, files=files: list(map(read, files)) for read in readers.values()]
        rates = [size / seconds for seconds in in_turn(jobs, 9)]
        rows.append([format, f"{size:.1f}", *(f"{rate:.0f} ({rate / rates[0]:.1f}x)" for rate in rates)])
    return table(["Logs", "MB", *(f"{name}, MB/s" for name in readers)], rows)


def growth(logs):
    """Copy the logs with new message ids, so that no copy is dropped as a replay."""
    rows = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            for copy in range(copies):
                for path in real_logs(logs / "claude-code"):
                    data = path.read_bytes().replace(b'"uuid":"', b'"uuid":"%d-' % copy)
                    Path(folder, f"{copy}-{path.name}").write_bytes(data)
            size = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6

            def count(folder=folder):
                return sum(m.role == "user" for c in read_log(folder, tools=False) for m in c.messages)

            seconds = best_seconds(count, 3)
            tracemalloc.start()
            turns = count()
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
        rows.append([f"{size:.0f}", turns, f"{size / seconds:.0f}", f"{peak:.1f}"])
    return table(["MB read", "User turns", "MB/s", "Peak MB allocated"], rows)


def authorship(logs, reference):
    """Compare by line with the data's own list of who wrote each user-side record."""
    kept = human = machine = host = anchors = bad_anchors = 0
    for name, records in reference.items():
        (conversation,) = read_file(logs / name)
        turns = {message.line for message in conversation.messages if message.role == "user"}
        people = {record["line"] for record in records if record["kind"].startswith("human")}
        # A slash command's arguments are the person's, and its name is not.
        others = {record["line"] for record in records if record["kind"] != "slash_command"} - people
        human, kept = human + len(people), kept + len(people & turns)
        host, machine = host + len(others), machine + len(others & turns)
        try:
            anchor = recovery_anchor(conversation)
        except NoRequestError:
            continue
        anchors += 1
        bad_anchors += anchor.origin != "plan" and anchor.line in others
    reader = read_log(logs, on_error=lambda error: None)
    formats = {conversation.format for conversation in reader}
    refused = sorted(Path(error.path).parent.name for error in reader.unreadable)
    rows = [
        ["The person's records read as user turns", f"{kept} of {human}"],
        ["A host's records read as user turns", f"{machine} of {host}"],
        ["Anchors taken from a host's record, other than an approved plan", f"{bad_anchors} of {anchors}"],
        ["Formats read", ", ".join(sorted(formats))],
        ["Files reported as unreadable or unsupported", ", ".join(refused)],
    ]
    return table(["Measure", "sayso"], rows)


def coverage(logs):
    goals = []
    requested = kept = 0
    for label in read_rows(LABELS):
        path = logs / label["file"]
        (conversation,) = read_file(path)
        request = next(m.content for m in conversation.messages if m.line == label["line"] and m.role == "user")
        if len(request) != label["length"]:
            raise ValueError(f"the labels do not fit {label['file']}")
        ours = recovery_anchor(conversation)
        requested, kept = requested + len(request), kept + sum(map(len, ours.goals))
        is_agent = path.parent.name in AGENTS
        shown = [
            squeezed("\0".join(ours.goals)),
            squeezed(recovery_anchor(conversation, "first-sentence").stated_goal),
            their_anchor(path) if is_agent else "",
        ]
        goals += [(is_agent, [squeezed(request[a:b]) in text for text in shown]) for a, b in label["goals"]]

    def share(column, agents_only):
        hits = [found[column] for is_agent, found in goals if is_agent or not agents_only]
        return f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})"

    rows = [
        [f"sayso, `goals` (keeps {kept / requested:.0%} of the requests' text)", share(0, False), share(0, True)],
        ["sayso, `first-sentence`", share(1, False), share(1, True)],
        ["hermes-blind, `goals`", "reads no ChatGPT export", share(2, True)],
    ]
    return table(["Anchor", "Goals covered", "Claude Code and Codex only"], rows)


def run(data):
    logs = data / "logs"
    reference = json.loads((data / "logs_user_records.json").read_text(encoding="utf-8"))
    return {
        "Whose words are user turns": authorship(logs, reference),
        "Anchor coverage": coverage(logs),
        "Log reading speed": speed(logs),
        "Log reading at ten times the size": growth(logs),
    }
