"""Replies kept on disk, one file each, so that a rerun costs nothing."""

from __future__ import annotations

import json
import logging
import os
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from sayso._files import replacing
from sayso.errors import InputError
from sayso.models import Model, Request
from sayso.rubric._judging.identity import stable_fingerprint
from sayso.rubric._options import CACHE_FOLDER
from sayso.rubric._texts.documents import digest

logger = logging.getLogger("sayso.rubric")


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

    def __init__(self, folder: str | os.PathLike[str], model: Model) -> None:
        self._folder = Path(folder).expanduser() / CACHE_FOLDER
        self._model = model
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(f"cannot use {folder} as a cache folder: {error.strerror}.") from None
        self._clamped = ExitStack()
        self._judge = self._clamped.enter_context(stable_fingerprint(model))

    def get(self, request: Request) -> CallRecord | None:
        """The stored reply, unless there is none or it is damaged."""
        try:
            return CallRecord.model_validate(json.loads(self._path(request).read_bytes()))
        except (OSError, ValueError, ValidationError, RecursionError):
            return None

    def put(self, request: Request, record: CallRecord) -> None:
        """Store a reply. It is renamed into place, so that another process never reads half of it."""
        try:
            with replacing(self._path(request)) as file:
                file.write(json.dumps(record.model_dump()).encode())
        except InputError as error:
            logger.warning("A reply could not be cached: %s", error)

    def close(self) -> None:
        self._clamped.close()

    def _path(self, request: Request) -> Path:
        return self._folder / f"{digest(json.dumps([1, self._model.id, self._judge, asdict(request)]))}.json"
