"""Keep a judge's fingerprint the same when its own calls change it, as with a function that counts or logs them."""

from __future__ import annotations

import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from sayso.models import Model
from sayso.models._backend import Backend

_MAX_REMEMBERED = 1024

# Re-entrant, because the collector may close an abandoned assessment at any point.
_lock = threading.RLock()
_users: Counter[int] = Counter()
_in_use: dict[int, str] = {}
# From a judge's fingerprint after use to its fingerprint before.
_earlier: OrderedDict[str, str] = OrderedDict()


@contextmanager
def stable_fingerprint(model: Model) -> Iterator[str]:
    """The judge's fingerprint. Overlapping uses share the first one's, which was taken before any call."""
    if not isinstance(model, Backend):
        yield ""
        return
    key = id(model._identity)
    with _lock:
        if not _users[key]:
            found = model.fingerprint()
            _in_use[key] = _earlier.get(found, found)
        _users[key] += 1
        known = _in_use[key]
    try:
        yield known
    finally:
        with _lock:
            _users[key] -= 1
            if not _users[key]:
                del _users[key], _in_use[key]
                if (left := model.fingerprint()) != known:
                    _earlier[left] = known
                    if len(_earlier) > _MAX_REMEMBERED:
                        _earlier.popitem(last=False)
