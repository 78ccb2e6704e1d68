"""What SQL statements and HTTP requests do."""

from __future__ import annotations

import re

from sayso.gate._cache import pattern
from sayso.gate._english.words import VERBS, name_words, stem

_SQL_START = re.compile(
    r"\s*(?:--|/\*|\(?\s*select\b|with\s+(?:recursive\s+)?\w+\s+as\b|insert\s+(?:or|into)\b"
    r"|update\s+\S+\s+(?:\w+\s+){0,2}set\b|delete\s+from\b"
    r"|(?:drop|create|alter)\s+(?:table|index|unique|view|database|schema|user|role|or)\b|truncate\b|begin\b)",
    re.IGNORECASE,
)
_SQL_STRING = pattern(r"'[^']*'")
_SQL_WORD = pattern(r"([a-z_]\w*)(\s*\()?")
_SQL_ACTS = {
    "insert": ("add", "create"),
    "upsert": ("add", "update"),
    "merge": ("add", "update"),
    "update": ("update",),
    "alter": ("update", "add", "delete"),
    "delete": ("delete",),
    "drop": ("delete",),
    "truncate": ("delete",),
    "create": ("create",),
    "grant": ("enable",),
    "revoke": ("disable",),
}
HTTP_ACTS = {"post": ("create", "post"), "put": ("update",), "patch": ("update",), "delete": ("delete", "cancel")}


def is_sql(text: str) -> bool:
    return _SQL_START.match(text[:500]) is not None


def sql_acts(sql: str) -> set[str]:
    """The acts that a statement performs. A query performs none."""
    words = _SQL_WORD.findall(_SQL_STRING.sub("", sql.lower()))
    return {act for word, _ in words for act in _SQL_ACTS.get(word, ())}


def url_words(url: str) -> list[str]:
    return name_words(re.sub(r"^\w+://[^/]*", "", url[:500]).partition("?")[0])


def http_acts(method: str, url: str) -> set[str]:
    """The acts of a request. A POST to `/orders/7/cancel` cancels, and one to `/refunds` refunds."""
    acts = set(HTTP_ACTS.get(method.lower(), ()))
    words = url_words(url)
    if acts and words and (named := VERBS.get(stem(words[-1]))):
        if method.lower() == "post":
            return acts | {named} if words[-1].endswith("s") else {named, stem(words[-1])}
        return acts if words[-1].endswith("s") or method.lower() == "delete" else acts | {named}
    return acts
