"""JSON as an opaque string, for what is kept in a state or on a message and must not show in a stream."""

from __future__ import annotations

import base64
import json
import zlib
from typing import Any

_FORMAT = "z1:"
_encode = json.JSONEncoder(default=str, separators=(",", ":")).encode


def pack(value: object) -> str:
    return _FORMAT + base64.b64encode(zlib.compress(_encode(value).encode())).decode()


def unpack(packed: str) -> Any:
    """Raises `ValueError` for a text that `pack` did not make."""
    try:
        return json.loads(zlib.decompress(base64.b64decode(packed.removeprefix(_FORMAT), validate=True)))
    except zlib.error as error:
        raise ValueError(str(error)) from None
