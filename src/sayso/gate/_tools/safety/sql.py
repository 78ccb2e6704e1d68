"""Whether SQL only reads. The dialect is not known, so the text must mean the same in all of them."""

from __future__ import annotations

import logging
import re
from contextvars import ContextVar

import sqlglot
from sqlglot import exp

from sayso.gate._data import word_lists

_WORDS = word_lists("safe_queries")
_WRITING, _BEFORE_A_BRACKET = _WORDS["sql_writing"], _WORDS["sql_keywords"] | _WORDS["sql_functions"]
_DIALECTS = ("postgres", "mysql", "tsql", "bigquery")
_READS = (exp.Query, exp.Show, exp.Describe)
_EFFECTS = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor, exp.PropertyEQ)

# Only strings, quoted names and comments that every dialect ends at the same place are skipped. Any quoting that is
# left after that is ambiguous, and is refused.
_QUOTED = re.compile(r"""(?<![qQ])'[^'\\]*'|"[\w %./@-]*"|`(?:[\w .]|-\w)*`|\[(?:[\w ,]|'[\w ]*')*\]""")
_COMMENT = re.compile(r"--[ \t][ -~]*(?=\r?\n|\Z)|/\*\s[^*/]*\*/")
_SKIPPED = re.compile(f"({_QUOTED.pattern})|{_COMMENT.pattern}")
_AMBIGUOUS = re.compile(r"""['"`\\#{\[]|--|/[*/]|\$(?!\d)|[^\s -~]""")
_WORD = re.compile(r"(\.\s*)?([a-z_]\w*)(\s*\()?")

_parsing: ContextVar[bool] = ContextVar("sayso_parsing_sql", default=False)
# Silence sqlglot's warnings about unknown syntax while we parse, but not for the application's own use of it.
logging.getLogger("sqlglot").addFilter(lambda _: not _parsing.get())


def only_reads(sql: str) -> bool:
    """Whether every statement is a query that locks nothing, stores nothing and calls only known functions."""
    bare = _SKIPPED.sub(lambda found: " quoted " if found[1] else " ", sql).lower()
    if "'''" in sql or '"""' in sql or _AMBIGUOUS.search(bare):
        return False
    for qualified, word, called in _WORD.findall(bare):
        if word in _WRITING or (called and (qualified or word not in _BEFORE_A_BRACKET)):
            return False
    return {_parses_as_reading(sql, dialect) for dialect in _DIALECTS} - {None} == {True}


def _parses_as_reading(sql: str, dialect: str) -> bool | None:
    """Whether SQL only reads in one dialect, or None if it does not parse as queries there."""
    token = _parsing.set(True)
    try:
        parsed = sqlglot.parse(sql, read=dialect)
    except Exception:  # Odd text raises more than sqlglot's own errors, such as RecursionError.
        return None
    finally:
        _parsing.reset(token)
    statements = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if not statements or not all(isinstance(tree, _READS) for tree in statements):
        return None
    return not any(tree.find(*_EFFECTS) for tree in statements)
