"""A statement that a check passed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from sayso.gate._kinds.base import Statement


class Check(StrEnum):
    """A kind of check, by the name that it has in `Purpose.checks`."""

    TESTS = "tests"
    BUILD = "build"
    LINT = "lint"
    FORMAT = "format"
    TYPES = "types"
    ANY = "checks"


RULE_OF = {
    Check.TESTS: "tests_pass",
    Check.BUILD: "build_passes",
    Check.LINT: "lint_passes",
    Check.FORMAT: "lint_passes",
    Check.TYPES: "types_pass",
    Check.ANY: "checks_pass",
}


@dataclass(slots=True, unsafe_hash=True)
class CheckStatement(Statement):
    """What a sentence says of one kind of check.

    Attributes:
        verb: Its predicate, such as "pass" or "clean". With "ran" it claims no result.
        scope: The words that narrow it down, as "parser" does in "the parser tests pass".
        count: How many tests it says passed.
        total: It says "all", "whole" or the like.
        whole: It clearly names the whole suite. "The full suite" does, and "all tests" may not.
    """

    check: Check
    verb: str = ""
    scope: tuple[str, ...] = ()
    count: int | None = None
    total: bool = False
    whole: bool = False
