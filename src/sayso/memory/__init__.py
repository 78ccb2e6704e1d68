"""Remember what a user has corrected, and recall it when it bears on a new prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.memory.detect import detect_correction

__all__ = ["detect_correction"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(__name__, {"detect": ["detect_correction"]})
