"""Whether a text is a statement of some query language, and whether that only reads."""

from __future__ import annotations

import re
from functools import lru_cache

from sayso.gate._data import word_lists
from sayso.gate._tools.protocols import is_sql

_WORDS = word_lists("safe_queries")
_OPENINGS, _REDIS, _MONGO = _WORDS["openings"], _WORDS["redis_commands"], _WORDS["mongo_methods"]
_CYPHER_WRITING = _WORDS["cypher_writing"]
_CYPHER_CALLS = _WORDS["cypher_keywords"] | _WORDS["cypher_functions"] | _WORDS["sql_functions"]
_LONGEST = 20_000

_STRING = re.compile(r"""'[^'"\\]*'|"[^'"\\]*\"""")
_CALLED = re.compile(r"(?<![\w.])([\w.]++)\s*\(")
_CODE = re.compile(r"[;=({*@`\"]")
_STATEMENT_PART = re.compile(
    r"\A\s*db\.|\bmutation\b[^{]{0,200}\{|;\s*(?:drop|delete|update|insert|alter|truncate|exec)\b", re.IGNORECASE
)
_GRAPHQL = re.compile(r"query\b[^{]*\{|\{\s*\w+\s*[({}]")
# What writes or runs code in Mongo's filters and pipelines, and in piped languages such as Splunk's.
WRITING_STAGE = re.compile(
    r"\$(?:out|merge|set|unset|inc|push|pull|rename|where|function|accumulator)\b"
    r"|\|\s*(?:delete|collect|output\w+|send\w+|script)\b"
)


def is_statement(text: str) -> bool:
    """Whether a text looks like a statement, and not like a question or a name."""
    first = re.match(r"[\s(;]*([A-Za-z]*)", text)
    opening = first[1] if first else ""
    if opening.lower() in _OPENINGS and (_CODE.search(text) or (opening.isupper() and text != opening)):
        return True
    return is_sql(text) or _STATEMENT_PART.search(text) is not None


def opens_a_statement(text: str) -> bool:
    return "".join(text.lower().split(maxsplit=1)[:1]) in _OPENINGS


@lru_cache(maxsize=16)
def only_reads(text: str) -> bool:
    """Whether a text is surely a read in GraphQL, Cypher, Mongo's shell, Redis or SQL."""
    lower = text.strip().lower()
    if not lower or len(text) > _LONGEST or WRITING_STAGE.search(lower):
        return False
    if _GRAPHQL.match(lower):
        return not re.search(r"\b(?:mutation|subscription)\b", lower)
    if re.match(r"(?:optional\s+)?match\b|db\.", lower):
        return _code_only_reads(_STRING.sub(" ", lower).rstrip(";"))
    if lower.split()[0] in _REDIS:
        return re.fullmatch(r"\w+(?: [\w:*./@-]+){0,4}", lower) is not None
    from sayso.gate._tools.safety import sql  # sqlglot takes longer to load than all of the gate.

    return sql.only_reads(text)


def _code_only_reads(bare: str) -> bool:
    """Whether Cypher or a line of Mongo's shell only reads. Its string literals must already be removed."""
    if re.search(r"""['"`\\;/]""", bare):
        return False
    called = _CALLED.findall(bare)
    if bare.startswith("db."):
        if not called or re.search(r"=|[\])]\s*\(", bare):
            return False
        return all(name.rpartition(".")[2] in _MONGO for name in called)
    return _CYPHER_WRITING.isdisjoint(re.findall(r"[a-z_]+", bare)) and _CYPHER_CALLS.issuperset(called)
