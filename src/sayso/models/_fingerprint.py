"""Tell apart models that have one name, such as two lambdas, or `invoke` of two chat models.

When in doubt, a value goes into the hash: a needless difference only costs a cache miss, while a missed one would
return another judge's scores.
"""

from __future__ import annotations

import dis
import gc
import hashlib
import logging
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType

_MAX_VALUES = 50_000
# This reaches a chat model inside a chain, and stops short of the connections of an HTTP client.
_MAX_DISTANCE = 6
_OBJECT_DISTANCE = 2

_PLAIN = (str, bytes, int, float, type(None), PurePath)
# The frameworks' and HTTP clients' classes that only watch or carry calls, and change with each one.
_LIVE = frozenset(
    {"BaseCallbackHandler", "BaseCallbackManager", "BaseRateLimiter", "ClientState", "Cookies"}
    | {"ConnectionPool", "AsyncConnectionPool", "PoolManager"}
)


def fingerprint(root: object) -> str:
    """A hash of the code and values that an object holds or refers to. It is the same in another process."""
    digest = hashlib.sha256()
    waiting, seen, left = deque([(root, 0)]), {}, _MAX_VALUES
    while waiting:
        value, distance = waiting.popleft()
        digest.update(f"{_label(value)}\n".encode("utf-8", "surrogatepass"))
        kind: type = type(value)
        is_leaf = issubclass(kind, (*_PLAIN, type, ModuleType, BuiltinFunctionType, logging.Logger))
        if is_leaf or distance > _MAX_DISTANCE or id(value) in seen or _is_live(kind):
            continue
        # Holding the value keeps Python from reusing its id.
        seen[id(value)] = value
        parts, step = _parts(value, distance)
        digest.update(b"%d\n" % len(parts))
        waiting += ((part, distance + step) for part in parts[:left])
        left = max(0, left - len(parts))
    return digest.hexdigest()


@lru_cache(maxsize=1024)
def _is_live(kind: type) -> bool:
    return any(base.__name__ in _LIVE for base in kind.__mro__)


@lru_cache(maxsize=1024)
def _filled_on_use(kind: type) -> frozenset[str]:
    """The attributes that an instance gains when they are first read, as an SDK's client does in its first call."""
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return frozenset(name for name, member in members if isinstance(member, cached_property))


def _label(value: object) -> str:
    kind = type(value)
    if issubclass(kind, _PLAIN):
        with suppress(ValueError):
            return repr(value)
    if issubclass(kind, type | ModuleType | BuiltinFunctionType):
        return str(getattr(value, "__name__", ""))
    return kind.__qualname__


def _parts(value: object, distance: int) -> tuple[list[object], int]:
    """What a value is made of, and how much further away that counts as being. No property is run."""
    if type(value) is FunctionType:
        return list(_function_parts(value, distance)), 1
    if type(value) is CodeType:
        return [value.co_code, *value.co_names, *value.co_consts], 0
    if type(value) is partial:
        return [value.func, value.args, value.keywords], 0
    if type(value) is MethodType:
        return [value.__func__, value.__self__], 0
    if isinstance(value, dict):
        return [part for pair in list(dict.items(value)) for part in pair], 1
    if isinstance(value, set | frozenset):
        return sorted(value, key=_label), 1
    if isinstance(value, list | tuple):
        return list(value), 1
    try:
        attributes = list(object.__getattribute__(value, "__dict__").items())
    except AttributeError:
        return gc.get_referents(value), 1
    kind: type = type(value)
    parts: list[object] = [part for pair in attributes if pair[0] not in _filled_on_use(kind) for part in pair]
    if distance <= 1:
        # The class's own code and constants count too, so that editing a judge's class changes the hash.
        parts += (part for part in vars(type(value)).values() if issubclass(type(part), (*_PLAIN, FunctionType)))
    return parts, _OBJECT_DISTANCE


def _function_parts(function: FunctionType, distance: int) -> Iterator[object]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, function.__dict__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents
    # A library's globals hold its caches, which change all the time.
    is_installed = "-packages" in function.__code__.co_filename
    if (is_installed and distance) or str(function.__module__).partition(".")[0] in sys.stdlib_module_names:
        return
    for name, attribute in _references(function.__code__):
        value = function.__globals__.get(name)
        value = vars(value).get(attribute) if type(value) is ModuleType else value
        # Of the environment, only the variables that the function names count.
        yield None if value is os.environ else value
    yield [os.environ.get(name) for name in function.__code__.co_consts if type(name) is str and name.isidentifier()]


@lru_cache(maxsize=1024)
def _references(code: CodeType) -> list[tuple[str, str]]:
    """The global names that some code reads, each with the attribute that it reads next, as in `settings.MODEL`."""
    steps = list(dis.get_instructions(code))
    found = [
        (step.argval, after.argval if after.opname in ("LOAD_ATTR", "LOAD_METHOD") else "")
        for step, after in pairwise(steps)
        if step.opname == "LOAD_GLOBAL"
    ]
    inner = [pair for const in code.co_consts if type(const) is CodeType for pair in _references(const)]
    return list(dict.fromkeys([*found, *inner]))
