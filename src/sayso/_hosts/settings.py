"""Read and replace a host's settings file, keeping the way it was saved."""

from __future__ import annotations

import difflib
import json
import os
import re
import stat
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from sayso._files import MAX_TEXT_BYTES, replacing, reporting
from sayso._jsonl import unique_keys
from sayso.errors import InputError

_INDENT = re.compile(r'\n([ \t]+)"')
_TOKEN = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"|[\[\]{}\n]')
_SURROGATE = re.compile("[\ud800-\udfff]")


class SettingsFile:
    """One file as it was when read. A file that is not there is an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = _read(path)
        data = self.data or b""
        if len(data) > MAX_TEXT_BYTES:
            self.refuse(f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
        # No code page is guessed: the file is written back, and a wrong guess would then be saved.
        self._encoding = json.detect_encoding(data)
        try:
            text = data.decode(self._encoding)
        except UnicodeError:
            self.refuse("it is not UTF-8 or UTF-16")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.text = text.replace("\r\n", "\n")

    def encode(self, text: str) -> bytes:
        """Other text in this file's encoding, and with its line ends."""
        return text.replace("\n", self._newline).encode(self._encoding)

    def as_json(self) -> dict[str, Any]:
        """The settings, or `InputError` if writing them back could lose something."""
        try:
            parsed = json.loads(self.text if self.text.strip() else "{}", object_pairs_hook=unique_keys)
            json.dumps(parsed, allow_nan=False)
        except (ValueError, RecursionError) as error:
            self.refuse(f"it is not valid JSON ({error})")
        if not isinstance(parsed, dict):
            self.refuse("it does not hold a JSON object")
        return parsed

    def as_toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            self.refuse(f"it is not valid TOML ({error})")

    def json_text(self, settings: dict[str, Any]) -> str:
        """Other settings in this file's layout."""
        indent = _INDENT.search(self.text)
        try:
            text = _laid_out(settings, indent[1] if indent else "  ", _written_on_one_line(self.text))
        except RecursionError:
            self.refuse("it is nested too deeply")
        end = self.text[len(self.text.rstrip()) :] if self.text.strip() else "\n"
        return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text) + end

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"cannot use {self.path}: {cause}. Mend it, and run the command again.") from None


@dataclass(frozen=True, slots=True)
class SettingsChange:
    """New text for a settings file. A `private` file that has to be created is for its owner alone."""

    old: SettingsFile
    text: str
    private: bool

    def diff(self) -> list[str]:
        """The changed lines. Their neighbours are left out, since settings hold API keys."""
        name = str(self.old.path)
        return list(
            difflib.unified_diff(self.old.text.splitlines(), self.text.splitlines(), name, name, n=0, lineterm="")
        )

    def check(self) -> None:
        """Raise `InputError` for a read-only file, which a rename would replace all the same."""
        target = os.path.realpath(self.old.path)
        if self.old.data is not None and not (os.access(target, os.W_OK) and os.stat(target).st_mode & 0o222):
            raise InputError(f"{target} is read-only. Make it writable, or use --dry-run and edit it where it is made.")

    def apply(self) -> None:
        """Replace the file in one step. A symbolic link stays one, and the mode, owner and encoding are kept."""
        target = Path(os.path.realpath(self.old.path))
        with reporting("write", target):
            target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target, 0o600 if self.private or self.old.data is not None else 0o666) as draft:
            draft.write(self.old.encode(self.text))
            draft.flush()
            os.fsync(draft.fileno())
            if _read(target) != self.old.data:
                raise InputError(f"another program changed {target} meanwhile. Run the command again.")
            if self.old.data is not None:
                status = target.stat()
                with suppress(OSError, AttributeError):
                    os.chown(draft.name, status.st_uid, status.st_gid)
                os.chmod(draft.name, stat.S_IMODE(status.st_mode))


def _read(path: Path) -> bytes | None:
    with reporting("read", path), suppress(FileNotFoundError, NotADirectoryError):
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} is not a regular file.")
        with path.open("rb") as file:
            return file.read(MAX_TEXT_BYTES + 1)
    return None


def _written_on_one_line(text: str) -> dict[str, str]:
    """The lists and objects that stand on one line of valid JSON, by their value. Spreading them would bloat a diff."""
    found, opened = {}, list[int]()
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            opened.clear()
        elif token[0] in "[{":
            opened.append(token.start())
        elif token[0] in "]}" and opened:
            written = text[opened.pop() : token.end()]
            found[json.dumps(json.loads(written))] = written
    return found


def _laid_out(value: Any, indent: str, kept: dict[str, str]) -> str:
    if written := kept.get(json.dumps(value)):
        return written
    if not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        items = [f"{_laid_out(key, indent, kept)}: {_laid_out(item, indent, kept)}" for key, item in value.items()]
    else:
        items = [_laid_out(item, indent, kept) for item in value]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return opening + ("\n" + ",\n".join(items)).replace("\n", "\n" + indent) + "\n" + closing
