"""Replies kept on disk, one file each, so that a rerun costs nothing."""

from __future__ import annotations

import json
import logging
import os
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sayso._files import replacing
from sayso.errors import InputError
from sayso.models import Model, Request
from sayso.models._backend import Backend
from sayso.rubric._options import CACHE_FOLDER
from sayso.rubric._texts.documents import digest

logger = logging.getLogger("sayso.rubric")
_MAX_REMEMBERED = 1024

# Re-entrant, because the collector may close an abandoned assessment at any point.
_lock = threading.RLock()
_users: Counter[int] = Counter()
_in_use: dict[int, str] = {}
# From a judge's fingerprint after use to its fingerprint before.
_earlier: OrderedDict[str, str] = OrderedDict()


class CallRecord(BaseModel):
    """What came of one call. `fault` is set where the backend refused to hand over the reply, such as a cut one."""

    format: Literal[1] = 1
    time: str
    text: str = ""
    fault: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Cache:
    """A folder of replies, by model and request. If a file cannot be read or written, the model is called again."""

    def __init__(self, folder: str | os.PathLike[str], model_id: str, fingerprint: str) -> None:
        self._folder = Path(folder).expanduser() / CACHE_FOLDER
        self._model_id, self._fingerprint = model_id, fingerprint
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(f"cannot use {folder} as a cache folder: {error.strerror}.") from None

    def get(self, request: Request) -> CallRecord | None:
        """The stored reply, unless there is none or it is damaged."""
        try:
            return CallRecord.model_validate(json.loads(self._path(request).read_bytes()))
        except (OSError, ValueError, RecursionError):
            return None

    def put(self, request: Request, record: CallRecord) -> None:
        """Store a reply. It is renamed into place, so that another process never reads half of it."""
        try:
            with replacing(self._path(request)) as file:
                file.write(json.dumps(record.model_dump()).encode())
        except InputError as error:
            logger.warning("A reply could not be cached: %s", error)

    def _path(self, request: Request) -> Path:
        return self._folder / f"{digest(json.dumps([1, self._model_id, self._fingerprint, asdict(request)]))}.json"


@contextmanager
def stable_fingerprint(model: Model) -> Iterator[str]:
    """The judge's fingerprint from before its own calls changed it, as they do a function that counts them."""
    if not isinstance(model, Backend):
        yield ""
        return
    key = id(model._identity)
    with _lock:
        if not _users[key]:
            found = model.fingerprint()
            _in_use[key] = _earlier.get(found, found)
        _users[key] += 1
        known = _in_use[key]
    try:
        yield known
    finally:
        with _lock:
            _users[key] -= 1
            if not _users[key]:
                del _users[key], _in_use[key]
                if (left := model.fingerprint()) != known:
                    _earlier[left] = known
                    if len(_earlier) > _MAX_REMEMBERED:
                        _earlier.popitem(last=False)
