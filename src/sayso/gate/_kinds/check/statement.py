"""A statement that a check passed."""

from __future__ import annotations

from dataclasses import dataclass

from sayso.gate._kinds.base import Statement


@dataclass(slots=True, unsafe_hash=True)
class CheckStatement(Statement):
    """What a sentence says."""

    kind: str = ""
    verb: str = ""
    subject: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    count: int | None = None
    total: bool = False
    own: bool = False
