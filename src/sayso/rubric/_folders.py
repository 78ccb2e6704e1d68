"""Read a file, a folder or a glob into documents, and say what was left out."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from sayso._files import MAX_TEXT_BYTES, decode, read_text, reporting
from sayso.errors import InputError
from sayso.rubric._options import CACHE_FOLDER
from sayso.rubric._results.records import Skipped
from sayso.rubric._texts.documents import Document, Origin, classify

MAX_FILES = 50_000

_TOOL_FOLDERS = re.compile(
    rf"\.(?:git|hg|svn|venv|tox|(?:mypy|pytest|ruff)_cache)|__pycache__|node_modules|{CACHE_FOLDER}"
)
_SECRET_NAME = re.compile(
    r"\.env(?:[._-].*|rc)?|.*\.env|\.dev\.vars|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg)"
    r"|\.(?:ssh|aws|gnupg|kube|docker|azure)|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup|secrets?)"
    r"|\.?(?:credentials|secrets?)(?:(?:[._-]\w+)?\.(?:json|ya?ml|toml|ini|txt|csv|cfg|xml|properties))?"
    r"|(?:client_secret|service[_-]?account).*\.json",
    re.IGNORECASE | re.DOTALL,
)
_WILDCARD = re.compile(r"[*?[]")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){1,20}[\w+/-]{7}")

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]


@dataclass
class PathContents:
    documents: list[Document] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_path(path: str | os.PathLike[str], origin: Origin = "target") -> PathContents:
    """Read a file, every text file in a folder, or the files that a glob matches."""
    root = Path(path)
    if not os.fspath(path):
        raise InputError(f"the path of the {origin} is empty.")
    if os.path.isdir(root):
        entries = _walk(root.resolve())
    elif not os.path.lexists(root) and (matches := list(_glob(root))):
        entries = iter(matches)
    else:
        return PathContents([Document(origin, _printable(root.name), read_text(root))])
    contents, total = PathContents(), 0
    for count, (name, file, reason) in enumerate(entries):
        text, reason = ("", reason) if reason else _read(file)
        if reason:
            contents.skipped.append(Skipped(origin=origin, path=_printable(name), reason=reason))
        else:
            contents.documents.append(Document(origin, _printable(name), text))
        total += len(text)
        if count >= MAX_FILES or total > MAX_TEXT_BYTES:
            raise InputError(
                f"{root} holds more than the limit of {MAX_FILES:,} files or {MAX_TEXT_BYTES >> 20} MB of text. "
                "Name a smaller folder, or list what to leave out in .gitignore."
            )
    if not contents.documents:
        passed = ", ".join(f"{entry.path} ({entry.reason})" for entry in contents.skipped[:5])
        raise InputError(f"{root} holds no text file to read." + (f" Skipped: {passed}." if passed else ""))
    return contents


def _walk(root: Path) -> Iterator[tuple[str, Path, str | None]]:
    """Each entry's name, path and reason to be skipped, in a fixed order. A skipped folder is one entry."""
    pending = [(root, _inherited_rules(root))]
    while pending:
        folder, rules = pending.pop()
        rules += _rules(folder, folder / ".gitignore", root)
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


def _glob(pattern: Path) -> Iterator[tuple[str, Path, str | None]]:
    """The files that a pattern matches, each skipped if it or a matched folder above it would be."""
    wild = next((index for index, part in enumerate(pattern.parts) if _WILDCARD.search(part)), None)
    if wild is None:
        return
    base, rest = Path(*pattern.parts[:wild]), pattern.parts[wild:]
    try:
        matches = sorted(base.glob("/".join(rest) + "/*" * (rest[-1] == "**")))
    except ValueError as error:
        raise InputError(f"{pattern} is not a usable glob: {error}.") from None
    for file in matches:
        if not os.path.isdir(file):
            steps = [file, *file.parents[: len(file.parts) - wild - 1]]
            yield file.as_posix(), file, next(filter(None, (_reason_to_skip(step, ()) for step in steps)), None)


def _reason_to_skip(path: Path, rules: _Rules) -> str | None:
    # No link is followed: one that stays inside leads to a file that is read, or skipped, under its own name.
    if os.path.islink(path):
        return "link"
    is_folder = os.path.isdir(path)
    if _SECRET_NAME.fullmatch(path.name) and not (is_folder and not path.name.startswith(".")):
        return "secret"
    if path.parent.name.lower() in ("secrets", "credentials") and classify(path.name) not in ("code", "test"):
        return "secret"
    if _TOOL_FOLDERS.fullmatch(path.name) or (is_folder and os.path.isfile(path / "pyvenv.cfg")):
        return "tool folder"
    for base, spec in reversed(rules):
        ignored = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if ignored:
            return "ignored"
        if ignored is not None:
            break
    return None if is_folder or os.path.isfile(path) else "special file"


def _inherited_rules(root: Path) -> _Rules:
    """The rules of the repository that a folder is in, from the folders above it."""
    folders = [root, *root.parents]
    top = next((index for index, folder in enumerate(folders) if os.path.exists(folder / ".git")), None)
    if top is None:
        return ()
    rules = _rules(folders[top], folders[top] / ".git" / "info" / "exclude", root)
    for folder in folders[top:0:-1]:
        rules += _rules(folder, folder / ".gitignore", root)
    return rules


def _rules(base: Path, file: Path, root: Path) -> _Rules:
    if os.path.islink(file) or not os.path.isfile(file):
        return ()
    # A file that cannot be read is an error: without its rules, private files could be sent to the judge.
    with reporting("read", file):
        data = file.read_bytes()
    named = f"{root.relative_to(base).as_posix()}/" if base in root.parents else None
    lines = decode(data, str(file)).splitlines()
    return ((base, GitIgnoreSpec.from_lines(line for line in lines if _is_in_force(line, named))),)


def _is_in_force(line: str, named: str | None) -> bool:
    """Whether a .gitignore line applies: not if it is malformed, or would hide the folder that the caller named."""
    try:
        spec = GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return not (named and spec.match_file(named))


def _read(path: Path) -> tuple[str, str | None]:
    """A file's text, or the reason that it is left out."""
    try:
        with open(path, "rb") as file:
            head = file.read(8192)
            # `decode` refuses these too, but takes about 90 ms for each picture.
            if b"\0" in head and json.detect_encoding(head) == "utf-8":
                return "", "binary"
            data = head + file.read(MAX_TEXT_BYTES)
        text = decode(data, path.name)
    except OSError:
        return "", "unreadable"
    except InputError:
        return "", "too large" if len(data) > MAX_TEXT_BYTES else "binary"
    return ("", "secret") if _PRIVATE_KEY.search(text) else (text, None)


def _printable(name: str) -> str:
    """A file name with any bytes that are not UTF-8 escaped, so that it can be written as JSON."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
