"""Where the real services are installed, and what a test does without them."""

import os
import socket
import tempfile
from pathlib import Path

import pytest

SERVICES = Path(os.environ.get("SAYSO_TEST_SERVICES") or Path(tempfile.gettempdir()) / "sayso-services")
# For downloads. It is read at import, before any test is given an empty home and put offline.
OUTER_ENVIRONMENT = dict(os.environ)


def unavailable(reason):
    """Skip the test, or fail it where every service is required, as in CI."""
    if os.environ.get("SAYSO_TEST_REQUIRE_SERVICES"):
        pytest.fail(reason)
    pytest.skip(f"{reason} (`make services` installs it)")


def free_port():
    # `socket.socket` is replaced while sockets are blocked; the underlying type is not.
    probe = socket.SocketType()
    try:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
    finally:
        probe.close()
