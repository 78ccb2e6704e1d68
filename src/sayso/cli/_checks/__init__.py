"""The checks of `sayso doctor`. None writes, downloads or starts a program."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal, NamedTuple


class Check(NamedTuple):
    """One finding. Something optional that is not there is `absent`, which is no fault."""

    name: str
    status: Literal["ok", "absent", "warning", "fault"]
    detail: str
    fix: str = ""


def why_unwritable(path: str) -> str:
    """Why a file could not be written or made, found without trying it; or nothing."""
    target = Path(os.path.realpath(path))
    nearest = next(each for each in (target, *target.parents) if os.path.exists(each))
    if nearest.is_dir() == (nearest == target):
        return f"{nearest} is a folder" if nearest == target else f"{nearest} is not a folder"
    return "" if os.access(nearest, os.W_OK) else f"{nearest} is read-only"
