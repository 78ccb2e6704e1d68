"""`sayso mine`: find corrections in logs and store them."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayso._files import is_special, reporting
from sayso._terminal import counted, printable
from sayso.cli._io import print_json, warn
from sayso.cli._progress import ProgressLine
from sayso.cli._store import add_learning_options, add_store_options, open_memory, write_export
from sayso.errors import InputError
from sayso.logs import FORMATS, LogError, Seen, find_logs, read_file
from sayso.memory._mining import Miner
from sayso.memory._transfer.jsonl import to_line
from sayso.messages import Conversation

if TYPE_CHECKING:
    from sayso.memory import Memory
    from sayso.models import Model

_EXPORT_START = b'{"sayso_memory"'
# This keeps memory flat. A repeat of an older turn is still caught by the store.
_TURNS_REMEMBERED = 20_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a log file, a folder or a pattern")
    parser.add_argument(
        "--format", default="auto", metavar="NAME", help=f"one of {', '.join(FORMATS)} (default: tell by content)"
    )
    parser.add_argument("--glob", metavar="PATTERN", help="in a folder, read only the files that match")
    parser.add_argument("--rescan", action="store_true", help="also read the files that have not changed")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="also write every correction in these logs to a JSONL export"
    )
    parser.add_argument(
        "--model", metavar="NAME", help="have this model confirm pending corrections: an Ollama name, or BACKEND:NAME"
    )
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    add_store_options(parser)
    add_learning_options(parser.add_argument, capture=True)


@dataclass
class _MinedFiles:
    found: int
    read: int = 0
    unchanged: int = 0
    without_messages: int = 0
    unreadable: list[dict[str, str]] = field(default_factory=list)
    skipped_lines: dict[str, int] = field(default_factory=dict)


def run(args: argparse.Namespace) -> int:
    paths = find_logs(args.paths, args.glob)
    if args.out:
        _check_out(args.out)
        # An export from an earlier run may lie among the logs.
        paths = [path for path in paths if not (args.out.exists() and path.resolve() == args.out.resolve())]
    model = _open_model(args.model)
    with open_memory(args) as memory:
        miner = Miner(memory, args.user, args.format, keep_ids=bool(args.out))
        files = mine_files(miner, paths, args.format, rescan=args.rescan or bool(args.out))
        if not files.read and not files.unchanged:
            cause = "could be read" if files.unreadable else "holds any messages"
            raise InputError(f"nothing was mined: no file {cause}.")
        summary: dict[str, Any] = {"store": memory.location, "files": asdict(files), **asdict(miner.tally)}
        summary["model"] = _confirm(memory, args.user, model) if model else None
        if miner.tally.active and (health := memory.health()).status != "ok":
            warn(f"the corrections are stored, but recall is degraded. {health.reason}")
        if args.out:
            found = (entry for entry in memory.list(args.user) if entry.id in miner.ids)
            write_export(memory, args.out, (to_line(entry, args.user) for entry in found))
    if args.json:
        print_json(summary)
    else:
        print(*map(printable, _describe(summary)), sep="\n")
    return 0


def mine_files(miner: Miner, paths: list[Path], format: str, *, rescan: bool) -> _MinedFiles:
    """Mine the files that have changed, and report each fault as it is met."""
    changed = paths if rescan else list(miner.changed(paths))
    files = _MinedFiles(len(paths), unchanged=len(paths) - len(changed))
    seen, turns_before = Seen(), 0
    with miner, closing(ProgressLine("Reading logs", "file")) as progress:
        # The largest first, so that a resumed session is read whole and its earlier copies add nothing.
        for done, path in enumerate(sorted(changed, key=_size, reverse=True), 1):
            try:
                skipped = miner.mine(path, _read(path, format, seen))
            except LogError as error:
                files.unreadable.append({"path": error.path, "cause": error.cause})
                progress.warn(str(error))
            else:
                files.read += skipped is not None
                files.without_messages += skipped is None
                if skipped:
                    files.skipped_lines[str(path)] = skipped
                    progress.warn(f"{path}: skipped {counted(skipped, 'unreadable line')}.")
            if miner.tally.user_turns - turns_before > _TURNS_REMEMBERED:
                seen, turns_before = Seen(), miner.tally.user_turns
            progress(done, len(changed))
    return files


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _read(path: Path, format: str, seen: Seen) -> Iterator[Conversation]:
    for conversation in read_file(path, format, tools=False):
        # A file that only repeats another was still read, and must get its mark.
        yield from seen.take(conversation) or [replace(conversation, messages=())]


def _open_model(name: str | None) -> Model | None:
    """Only a model named on the command line is used: a variable alone must not send logs anywhere."""
    if name is None:
        return None
    if not name.strip():
        raise InputError("--model needs a name.")
    from sayso.cli._model import open_model
    from sayso.models._backend import DEFAULT_TIMEOUT

    return open_model(argparse.Namespace(model=name, backend=None, timeout=DEFAULT_TIMEOUT))


def _confirm(memory: Memory, user: str, model: Model) -> dict[str, Any]:
    from sayso.memory._confirm import confirm_pending

    with closing(ProgressLine("Asking the model", "correction")) as progress:
        result = confirm_pending(memory, user, model, progress)
    if result.failed:
        warn(f"{model.id} gave no answer for {counted(result.failed, 'pending correction')}: {result.error}")
    return {"id": model.id, **asdict(result)}


def _check_out(out: Path) -> None:
    with reporting("write", out), out.open("rb") if out.is_file() else tempfile.TemporaryFile(dir=out.parent) as file:
        start = file.read(len(_EXPORT_START))
    if start not in (b"", _EXPORT_START) or is_special(out):
        raise InputError(f"{out} exists and is not a sayso export, so it was left alone. Name another file.")


def _describe(summary: dict[str, Any]) -> Iterator[str]:
    files, model = summary["files"], summary["model"]
    others = {
        "unchanged": files["unchanged"],
        "without messages": files["without_messages"],
        "unreadable": len(files["unreadable"]),
    }
    aside = ", ".join(f"{number} {name}" for name, number in others.items() if number)
    yield (
        f"Read {files['read']} of {counted(files['found'], 'file')}{f' ({aside})' if aside else ''}: "
        f"{counted(summary['conversations'], 'conversation')}, {counted(summary['user_turns'], 'user turn')}."
    )
    known = f", besides {summary['known']} seen before" if summary["known"] else ""
    yield f"New corrections: {summary['active']} active and {summary['pending']} pending{known}."
    if model:
        yield f"{model['id']} confirmed {model['confirmed']} and left {model['declined'] + model['failed']} pending."
    yield f"Store: {summary['store']}"
    if (model["declined"] + model["failed"]) if model else summary["pending"]:
        yield "Pending corrections are not recalled until you accept them with: sayso memory review"
