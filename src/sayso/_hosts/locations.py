"""The hosts, and where each keeps its hooks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple


class Host(NamedTuple):
    """A coding agent. `files` names its settings file for each scope that it has."""

    name: str
    folder: str
    variable: str
    files: dict[str, str]

    def home(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(os.environ.get(self.variable) or f"~/{self.folder}")))


CLAUDE_CODE = Host(
    "claude-code",
    ".claude",
    "CLAUDE_CONFIG_DIR",
    {"user": "settings.json", "project": "settings.json", "local": "settings.local.json"},
)
CODEX = Host("codex", ".codex", "CODEX_HOME", {"user": "hooks.json", "project": "hooks.json"})
HOSTS = {host.name: host for host in (CLAUDE_CODE, CODEX)}


class HooksFile(NamedTuple):
    host: Host
    scope: str
    path: Path

    @property
    def is_shared(self) -> bool:
        """Whether the file is meant to be committed, and used on other machines."""
        return self.scope == "project"

    @property
    def config(self) -> Path:
        return self.path.with_name("config.toml")


def hooks_files(host: Host, project: Path) -> list[HooksFile]:
    """A host's files for this user and project. In the home folder, the project's file would be the user's."""
    found: dict[str, HooksFile] = {}
    for scope, name in host.files.items():
        path = (host.home() if scope == "user" else project / host.folder) / name
        found.setdefault(os.path.realpath(path), HooksFile(host, scope, path))
    return list(found.values())


def project_root() -> Path:
    """The repository that holds the working folder, or else that folder. A home kept in git is no project."""
    here, home = Path.cwd(), Path(os.path.realpath(os.path.expanduser("~")))
    return next((each for each in (here, *here.parents) if each != home and os.path.exists(each / ".git")), here)
