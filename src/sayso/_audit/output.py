"""Write a report whole or not at all, and never over something else."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sayso.errors import InputError


def counted(number: int, noun: str) -> str:
    """A number with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before any work is done."""
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder.")
    if not _is_stream(path):
        try:
            tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
        except OSError as error:
            raise _unwritable(path, error) from None


def has_content(path: Path) -> bool:
    """Whether writing to this path would replace something."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


def check_page(path: Path) -> None:
    """Refuse to put a page in place of another kind of file, as `--html logs/*` would."""
    check_writable(path)
    if has_content(path) and path.suffix.lower() not in (".html", ".htm"):
        try:
            with path.open("rb") as file:
                start = file.read(14)
        except OSError as error:
            raise _unwritable(path, error) from None
        if start.lower() != b"<!doctype html":
            raise InputError(f"{path} exists and is not an HTML page, so it was left alone. Name another file.")


def write(path: Path, chunks: Iterable[str]) -> None:
    """Write UTF-8 text. The file quotes private logs, so only its owner may read it."""
    try:
        if _is_stream(path):
            _fill(path, chunks)
            return
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sayso-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            _fill(draft, chunks)
            os.replace(draft, target)
    except OSError as error:
        raise _unwritable(path, error) from None


def _fill(path: Path, chunks: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(chunks)


def _is_stream(path: Path) -> bool:
    """A device or a pipe must be written to, never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror or error}.")
