"""The registry of the kinds of claim. They read each sentence in this order."""

from __future__ import annotations

from typing import Any

from sayso.gate._kinds.action import Actions
from sayso.gate._kinds.base import Kind
from sayso.gate._kinds.check import Checks
from sayso.gate._kinds.citation import Citations
from sayso.gate._kinds.date import Dates
from sayso.gate._kinds.failure import Failures
from sayso.gate._kinds.figure import Figures
from sayso.gate._kinds.lookup import Lookups
from sayso.gate._kinds.opening_hours import OpeningHours
from sayso.gate._kinds.promise import Promises
from sayso.gate._kinds.tone import Tone
from sayso.gate._kinds.unmet_request import UnmetRequests
from sayso.gate._kinds.weakened_test import WeakenedTests
from sayso.gate._kinds.written_call import WrittenCalls

KINDS: tuple[type[Kind[Any]], ...] = (
    Checks,
    WeakenedTests,
    Actions,
    Lookups,
    Promises,
    Failures,
    WrittenCalls,
    Tone,
    OpeningHours,
    Citations,
    Dates,
    Figures,
    UnmetRequests,
)

RULES = {name: rule for kind in KINDS for name, rule in kind.rules.items()}
