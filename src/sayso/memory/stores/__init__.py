"""Where corrections are kept: SQLite, or PostgreSQL with pgvector."""

from __future__ import annotations

import os
from pathlib import Path

from sayso.errors import InputError
from sayso.memory.stores.base import Store
from sayso.memory.stores.sqlite import SqliteStore

_POSTGRES = ("postgresql", "postgres")


def open_store(location: str | os.PathLike[str] | None) -> Store:
    """The store at a path or URL. Nothing is read or connected to yet."""
    if location is None:
        location = os.environ.get("SAYSO_DB") or _default_path()
    if not isinstance(location, str | os.PathLike) or not os.fspath(location) or "\0" in os.fspath(location):
        raise InputError("location must be a file path or a postgresql:// URL.")
    scheme, is_url, rest = os.fspath(location).partition("://")
    if not is_url:
        return SqliteStore(os.fspath(location))
    # SQLAlchemy's URLs name a driver after the plus.
    if scheme.lower().partition("+")[0] not in _POSTGRES:
        raise InputError(f"cannot use a {scheme}:// URL. Give a file path for SQLite, or a postgresql:// URL.")
    from sayso.memory.stores.postgres import PostgresStore

    return PostgresStore(f"postgresql://{rest}")


def _default_path() -> Path:
    import platformdirs

    return platformdirs.user_data_path("sayso", appauthor=False) / "memory.db"
