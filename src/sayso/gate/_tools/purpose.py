"""What a call does."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum

_PROSE_FILE = re.compile(
    r"(?i)(?:\.(?:mdx?|markdown|rst|adoc|txt|log|out|patch|diff|png|jpe?g|svg|pdf|docx?)"
    r"|(?:^|/)(?:readme|license|changelog|notes?|todo|authors|codeowners|commit_editmsg|\.gitignore))$"
    r"|(?:^|/)\.github/|^(?:/private)?/tmp/[^/]+$"
)
_BUILD_TEXT = re.compile(r"(?i)(?:requirements[\w-]{0,30}|constraints|cmakelists)\.txt$")


class Role(StrEnum):
    """What sort of tool a call goes to. An `IGNORE` tool, such as a scratchpad, gives no evidence."""

    LOOKUP = "lookup"
    ACTION = "action"
    CHECK = "check"
    EDIT = "edit"
    SHELL = "shell"
    SUBAGENT = "subagent"
    IGNORE = "ignore"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class Purpose:
    """What a call does, as far as its tool and its arguments tell. A shell command may do several things.

    Attributes:
        acts: The acts that it performs, and the stems of its own verbs.
        nouns: The stems that name what it acts on.
        checks: The kinds of check that it runs, in order.
        writes: The files that it changes.
        edits: Those of `writes` that could change the result of a check.
        edited_last: No check in the same command ran after those edits.
        narrow: It runs selected tests only.
        muted: Both the output and the exit code of its checks are thrown away.
        opaque: It runs a program that could do anything.
        command: The command line or code that it runs.
        side_acts: Further acts that its description mentions.
    """

    role: Role
    acts: set[str] = field(default_factory=set)
    nouns: set[str] = field(default_factory=set)
    checks: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    edited_last: bool = True
    narrow: bool = False
    muted: bool = False
    opaque: bool = False
    command: str = ""
    side_acts: frozenset[str] = frozenset()


def is_source(path: str) -> bool:
    """Whether a change to this file could change the result of a check."""
    return not _PROSE_FILE.search(path[-200:]) or bool(_BUILD_TEXT.search(path[-200:]))
