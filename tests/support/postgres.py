"""A real PostgreSQL with pgvector, on its own port and in its own folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.services import SERVICES, free_port, unavailable

BIN = SERVICES / "postgres" / "bin"


class PostgresServer:
    """Use it as a context manager, which removes its folder at the end. `settings` are for the server."""

    def __init__(self, **settings):
        if not (BIN / "initdb").exists():
            unavailable("PostgreSQL is not installed")
        self.port = free_port()
        self._settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        self.folder = Path(tempfile.mkdtemp(prefix="sayso-postgres-"))
        self._names = itertools.count()
        self._account = {}
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._run("initdb", "--username=sayso", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def _run(self, program, *arguments):
        command = [BIN / program, "-D", self.folder / "data", *arguments]
        environment = {"PATH": os.defpath, "HOME": str(self.folder)}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, **self._account
        )
        assert done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}"

    @property
    def _pid_file(self):
        return self.folder / "data" / "postmaster.pid"

    @property
    def pid(self):
        return int(self._pid_file.read_text().split()[0])

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self._settings.items())
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the log."""
        if self._pid_file.exists():
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://sayso@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of a new, empty database."""
        import psycopg

        name = f"test_{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop("immediate")
        shutil.rmtree(self.folder)


@pytest.fixture(scope="session")
def postgres_server():
    """A test that stops it must start it again."""
    # Tests crash the server but not the machine, so nothing needs to reach the disk.
    with PostgresServer(fsync="off") as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()
