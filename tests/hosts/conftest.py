from tests.hosts.machine import project  # noqa: F401
