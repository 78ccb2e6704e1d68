"""Read a file, a folder or a glob into documents, and say what was left out."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from sayso._files import MAX_TEXT_BYTES, decode, read_text, sniff_encoding
from sayso.errors import InputError
from sayso.rubric.documents import Document, Origin
from sayso.rubric.result import Skipped

MAX_FILES = 50_000

_TOOL_FOLDERS = frozenset(
    {
        ".git",
        ".hg",
        ".svn",
        ".venv",
        ".tox",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        "__pycache__",
        "node_modules",
    }
)
_SECRET_NAME = re.compile(
    r"\.env(?:[._-].*|rc)?|.*\.env|\.dev\.vars|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg)"
    r"|\.(?:ssh|aws|gnupg|kube|docker|azure)|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup|secrets?)"
    r"|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt|csv|cfg|xml|properties))?"
    r"|(?:client_secret|service[_-]?account).*\.json",
    re.IGNORECASE | re.DOTALL,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){1,20}[\w+/-]{7}")

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]


@dataclass
class Reading:
    """The texts found at a path, and the entries passed over."""

    documents: list[Document] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_path(path: str | os.PathLike[str], origin: Origin = "target") -> Reading:
    """Read a file, every text file in a folder, or the files that a glob matches."""
    root = Path(path)
    if not os.fspath(path):
        raise InputError(f"the path of the {origin} is empty.")
    if os.path.isdir(root):
        entries = _walk(root.resolve())
    elif not os.path.lexists(root) and (matches := sorted(glob.glob(str(root), recursive=True))):
        files = (Path(match) for match in matches if not os.path.isdir(match))
        entries = ((file.as_posix(), file, _reason_to_skip(file, ())) for file in files)
    else:
        return Reading([Document(origin, _printable(root.name), read_text(root))])
    reading, total = Reading(), 0
    for count, (name, file, reason) in enumerate(entries):
        text, reason = ("", reason) if reason else _read(file)
        if reason:
            reading.skipped.append(Skipped(origin=origin, path=_printable(name), reason=reason))
        else:
            reading.documents.append(Document(origin, _printable(name), text))
        total += len(text)
        if count >= MAX_FILES or total > MAX_TEXT_BYTES:
            raise InputError(
                f"{root} holds more than the limit of {MAX_FILES:,} files or {MAX_TEXT_BYTES >> 20} MB of text. "
                "Name a smaller folder, or list what to leave out in .gitignore."
            )
    if not reading.documents:
        passed = ", ".join(f"{entry.path} ({entry.reason})" for entry in reading.skipped[:5])
        raise InputError(f"{root} holds no text file to read." + (f" Skipped: {passed}." if passed else ""))
    return reading


def _walk(root: Path) -> Iterator[tuple[str, Path, str | None]]:
    """Each entry's name, path and reason to be skipped, in a fixed order. A skipped folder is one entry."""
    pending = [(root, _inherited_rules(root))]
    while pending:
        folder, rules = pending.pop()
        rules += _rules(folder, folder / ".gitignore")
        try:
            children = sorted(folder.iterdir())
        except OSError:
            yield f"{folder.relative_to(root).as_posix()}/", folder, "unreadable"
            continue
        folders = []
        for child in children:
            name, reason = child.relative_to(root).as_posix(), _reason_to_skip(child, rules)
            if reason == "link" or not os.path.isdir(child):
                yield name, child, reason
            elif reason:
                yield f"{name}/", child, reason
            else:
                folders.append((child, rules))
        pending.extend(reversed(folders))


def _reason_to_skip(path: Path, rules: _Rules) -> str | None:
    # No link is followed: one that stays inside leads to a file that is read, or skipped, under its own name.
    if os.path.islink(path):
        return "link"
    is_folder = os.path.isdir(path)
    if _SECRET_NAME.fullmatch(path.name) and not (is_folder and not path.name.startswith(".")):
        return "secret"
    if path.name in _TOOL_FOLDERS or (is_folder and os.path.isfile(path / "pyvenv.cfg")):
        return "tool folder"
    for base, spec in reversed(rules):
        ignored = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if ignored:
            return "ignored"
        if ignored is not None:
            break
    return None if is_folder or os.path.isfile(path) else "special file"


def _inherited_rules(root: Path) -> _Rules:
    """The rules of the repository that a folder is in. One that ignores the folder itself is overruled by naming it."""
    folders = [root, *root.parents]
    top = next((index for index, folder in enumerate(folders) if os.path.exists(folder / ".git")), None)
    if top is None:
        return ()
    rules = _rules(folders[top], folders[top] / ".git" / "info" / "exclude")
    for folder in folders[top:0:-1]:
        rules += _rules(folder, folder / ".gitignore")
    return tuple(
        (base, spec) for base, spec in rules if base == root or not spec.match_file(f"{root.relative_to(base)}/")
    )


def _rules(base: Path, file: Path) -> _Rules:
    if os.path.islink(file) or not os.path.isfile(file):
        return ()
    try:
        data = file.read_bytes()
    except OSError as error:
        # Going on would send the judge the very files that their owner keeps private.
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    lines = data.decode(sniff_encoding(data), "surrogateescape").splitlines()
    return ((base, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec raises."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _read(path: Path) -> tuple[str, str | None]:
    """A file's text, or the reason that it is left out."""
    try:
        with open(path, "rb") as file:
            head = file.read(8192)
            if sniff_encoding(head) == "utf-8" and b"\0" in head:
                return "", "binary"
            data = head + file.read(MAX_TEXT_BYTES)
        text = decode(data, path.name)
    except OSError:
        return "", "unreadable"
    except InputError:
        return "", "too large" if len(data) > MAX_TEXT_BYTES else "binary" if b"\0" in data else "not UTF-8 or UTF-16"
    return ("", "secret") if _PRIVATE_KEY.search(text) else (text, None)


def _printable(name: str) -> str:
    """A file name whose bytes are not UTF-8 could not be written as JSON."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
