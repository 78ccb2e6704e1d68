"""Turn files, folders and patterns into a list of log files."""

from __future__ import annotations

import glob as globs
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sayso.errors import InputError
from sayso.logs._bytes import as_utf8
from sayso.logs._detect import SQLITE, is_aider
from sayso.logs._errors import LogError

PathLike = str | os.PathLike[str]

_SUFFIXES = (".jsonl", ".ndjson", ".json")
_KEYS = (b'"role"', b'"type"', b'"resourceSpans"', b'"run_type"')
_PACKED = (".zst", ".gz")
_IGNORED_FOLDERS = frozenset({".git", ".venv", "node_modules", "__MACOSX", "tool-results"})


def find_logs(paths: PathLike | Iterable[PathLike], glob: str | None = None) -> list[Path]:
    """The log files under these files, folders and patterns, each once and in a fixed order.

    Args:
        paths: One path or several. A folder is searched to any depth.
        glob: In a folder, take the files that match this pattern, such as `rollout-*`, whatever they hold.

    Raises:
        LogError: A path does not exist, or a pattern or a folder gives no file.
    """
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if not listed:
        raise InputError("no log was named: give a file, a folder or a pattern.")
    found: dict[str, Path] = {}
    for path in listed:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
            raise InputError(f"expected the path of a log, not {path!r:.80}.")
        for file in _expand(os.path.expanduser(path), glob):
            found.setdefault(os.path.realpath(file), Path(file))
    return list(found.values())


def _expand(path: str, glob: str | None) -> list[str]:
    if os.path.isdir(path):
        files = list(_walk(path, glob))
        cause = f"no file in this folder matches {glob!r}" if glob else "this folder holds no log files"
    elif os.path.lexists(path):
        return [path]
    elif any(char in path for char in "*?["):
        # Codex compresses its older logs, which `*.jsonl` alone would miss.
        patterns = [path, f"{path}.zst"] if path.endswith(".jsonl") else [path]
        matches = [match for pattern in patterns for match in globs.glob(pattern, recursive=True, include_hidden=True)]
        files = [file for match in matches for file in (_walk(match, glob) if os.path.isdir(match) else [match])]
        cause = "no file matches this pattern"
    else:
        raise LogError(path, "no such file or folder")
    if not files:
        raise LogError(path, cause)
    unique = set(files)
    return sorted(file for file in unique if _unpacked_name(file) == file or _unpacked_name(file) not in unique)


def _walk(folder: str, glob: str | None) -> Iterator[str]:
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if name not in _IGNORED_FOLDERS]
        for name in names:
            file = os.path.join(parent, name)
            if _matches(os.path.relpath(file, folder), glob) if glob else _may_be_log(file):
                yield file
    # Reading these fails with the cause, so that a folder that cannot be listed is reported like a file.
    yield from (error.filename for error in closed)


def _matches(relative: str, glob: str) -> bool:
    # `match` compares from the right, so a leading `**/` adds nothing, and would miss the top folder.
    patterns = {glob, glob.replace("**/", "")} - {"", "."}
    return any(Path(name).match(pattern) for name in (relative, _unpacked_name(relative)) for pattern in patterns)


def _may_be_log(file: str) -> bool:
    if os.path.basename(file).startswith("._"):  # What macOS adds to a copied folder.
        return False
    if _unpacked_name(file).lower().endswith(_SUFFIXES):
        return True
    if not os.path.isfile(file):
        return False
    try:
        with open(file, "rb") as stream:
            head = as_utf8(stream).read(4096).lstrip()
    except OSError:
        return False
    if head.startswith(SQLITE):
        from sayso.logs._formats.langgraph import holds_checkpoints

        return holds_checkpoints(file)
    return is_aider(head) or (head.startswith((b"{", b"[")) and (any(key in head for key in _KEYS)))


def _unpacked_name(file: str) -> str:
    return os.path.splitext(file)[0] if file.endswith(_PACKED) else file
