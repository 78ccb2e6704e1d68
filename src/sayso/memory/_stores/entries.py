"""Make a caller's values fit for storage: checked, masked, bounded, and keyed."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from dataclasses import replace

from sayso._options import check_type
from sayso._secrets import mask_secrets
from sayso.errors import InputError
from sayso.memory import _times as times
from sayso.memory._detection.buckets import BUCKETS, bucket_of
from sayso.memory._records import KINDS, TEAM, Correction, User

MAX_TEXT_CHARS = 100_000
MAX_CONTEXT_CHARS = 4_000
TEAM_SCOPE = "team"

# PostgreSQL refuses NUL, and UTF-8 has no lone surrogates.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def raw(text: str) -> bytes:
    """The bytes of any string, distinct for distinct strings."""
    return text.encode("utf-8", "surrogatepass")


def digest(*parts: str) -> str:
    """A key of fixed length for a sequence of strings."""
    return hashlib.sha256(b"\xff".join(map(raw, parts))).hexdigest()[:32]


def scope_of(user: User) -> str:
    """The key under which a user's rows are kept. No collation, case rule or length limit can merge two of them."""
    if user is TEAM:
        return TEAM_SCOPE
    check_type("user", user, str, "a string")
    return hashlib.sha256(raw(user)).hexdigest()


def storable(text: str, name: str, limit: int = MAX_CONTEXT_CHARS) -> str:
    """The text with secrets masked, cut to the limit."""
    check_type(name, text, str, "a string")
    # The margin keeps a secret that straddles the limit whole until it is masked.
    return mask_secrets(_UNSTORABLE.sub("\ufffd", text[: limit + 4_000]))[:limit] if text else ""


def both_ends(prompt: str) -> str:
    """A prompt, masked and cut to its start and end: the request often follows a long pasted text."""
    if len(prompt) > 2 * MAX_CONTEXT_CHARS:
        prompt = f"{prompt[:MAX_CONTEXT_CHARS]} {prompt[-MAX_CONTEXT_CHARS:]}"
    prompt = storable(prompt, "prompt", 2 * MAX_CONTEXT_CHARS + 1)
    return f"{prompt[:300]} {prompt[-200:]}" if len(prompt) > 500 else prompt


def prepare(entry: Correction) -> Correction:
    """The correction as it will be stored. An empty bucket is worked out from the text."""
    text = storable(entry.text, "a correction", MAX_TEXT_CHARS)
    if not text.strip():
        raise InputError("a correction cannot be empty.")
    if len(entry.text) > MAX_TEXT_CHARS:
        raise InputError(f"a correction is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
    if entry.bucket and entry.bucket not in BUCKETS:
        raise InputError(f"unknown bucket {entry.bucket!r}. Choose from: {', '.join(BUCKETS)}.")
    if entry.kind not in KINDS:
        raise InputError(f"unknown kind {entry.kind!r}. Choose from: {', '.join(KINDS)}.")
    reply = storable(entry.reply, "reply")
    return replace(
        entry,
        text=text,
        prompt=storable(entry.prompt, "prompt"),
        reply=reply,
        repair=storable(entry.repair, "repair"),
        lesson=storable(entry.lesson, "lesson"),
        source=storable(entry.source, "source"),
        bucket=entry.bucket or bucket_of(text, reply),
        timestamp=storable(entry.timestamp, "timestamp", 64) or times.now(),
        expires=times.expiry_of(entry.expires),
    )


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def fingerprint(scope: str, entry: Correction) -> str:
    """What makes two corrections the same episode."""
    return digest(scope, _folded(entry.text), _folded(entry.prompt), _folded(entry.reply))


def text_key(text: str) -> int:
    """What makes two corrections repeats: the same words, whatever their case, spacing or last stop."""
    return int(digest(_folded(text).rstrip(".! "))[:15], 16)
