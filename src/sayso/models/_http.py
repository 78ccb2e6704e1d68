"""What the backends that speak HTTP share.

They make a client for each call. A pooled async client belongs to the event loop that first used it, and a new
connection costs nothing beside a model's reply.
"""

from __future__ import annotations

import ipaddress
import ssl
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from sayso.errors import InputError

RETRY_STATUSES = frozenset({408, 409, 429, 500, 502, 503, 504, 529})


class Address:
    """A server's address, checked. As a string it leaves out any password."""

    def __init__(self, url: str, setting: str) -> None:
        self.url = url.strip()
        try:
            parts = urlsplit(self.url if "://" in self.url else f"//{self.url}")
            valid = parts.scheme in ("", "http", "https") and parts.port != 0 and len(self.url.split()) == 1
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f"{setting} is not an address such as http://HOST:PORT.")
        self._shown = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl().removeprefix("//")
        self._is_local = _is_local(parts.hostname or "localhost")

    def __str__(self) -> str:
        return self._shown

    def client_options(self) -> dict[str, Any]:
        """Options for an httpx client. A call to this machine ignores proxy variables, which would send it away."""
        return {"verify": _tls(), "trust_env": not self._is_local}


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@lru_cache(maxsize=1)
def _tls() -> ssl.SSLContext:
    """Made once, because loading the certificates is most of the cost of a new client."""
    import httpx

    return httpx.create_ssl_context()
