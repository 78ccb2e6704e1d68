"""Where corrections are kept: SQLite, or PostgreSQL with pgvector."""

from __future__ import annotations

import os
import re
from pathlib import Path

from sayso.errors import InputError
from sayso.memory._stores.base import Store
from sayso.memory._stores.sqlite import SqliteStore

_POSTGRES = ("postgresql", "postgres")
# Several settings, or one that only a server has. A folder named `user=ann` is still a path.
_KEYWORDS = re.compile(r"(?i)\s*(?:(?:host|hostaddr|dbname|service|password)\s*=|\w[\w ]*=.*[\s;]\w+\s*=)", re.DOTALL)


def open_store(location: str | os.PathLike[str] | None) -> Store:
    """The store at a path, URL or connection string. Nothing is read or connected to yet."""
    if location is None:
        location = os.environ.get("SAYSO_DB") or _default_path()
    if not isinstance(location, str | os.PathLike) or not os.fspath(location) or "\0" in os.fspath(location):
        raise InputError("location must be a file path or a postgresql:// URL.")
    address = os.fspath(location)
    if not (isinstance(location, str) and _KEYWORDS.match(address)):
        scheme, is_url, rest = address.partition("://")
        if not is_url:
            return SqliteStore(address)
        # SQLAlchemy's URLs name a driver after the plus.
        if scheme.lower().partition("+")[0] not in _POSTGRES:
            raise InputError(f"cannot use a {scheme}:// URL. Give a file path for SQLite, or a postgresql:// URL.")
        address = f"postgresql://{rest}"
    from sayso.memory._stores.postgres import PostgresStore

    return PostgresStore(address)


def _default_path() -> Path:
    import platformdirs

    return platformdirs.user_data_path("sayso", appauthor=False) / "memory.db"
