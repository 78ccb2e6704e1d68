"""All that a framework adapter may import from `sayso.review`. import-linter checks that.

An adapter builds a `Loop` from a wrapper's `Options`. For each of the user's messages it calls `begin`, which gives a
`TurnState`, runs its own subclass of `RepairLoop` to reach a `Decision`, and calls `finish`.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from sayso.review import _subagents as subagents
from sayso.review._approval import WAITING, ask_person
from sayso.review._critic import rewrite
from sayso.review._grading import grade, grading_options
from sayso.review._loop import Decision, Loop
from sayso.review._memory import CORRECTION, User, UserMemory
from sayso.review._observer import Observer
from sayso.review._options import NOTICE, Options, shows_options
from sayso.review._relay import TextRelay
from sayso.review._repair import WITHHELD_TEXT, RepairLoop
from sayso.review._replay import MARK, RECORD, HiddenText, Replay
from sayso.review._results import KEY, Draft, Report, logger
from sayso.review._tools import RecentTools, read_tools
from sayso.review._turn import TurnState
