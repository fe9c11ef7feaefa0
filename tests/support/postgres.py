"""A PostgreSQL server of a test's own, from the Debian packages that tools/setup unpacks."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from support import disks
from support.paths import CACHE
from support.waiting import wait_until

PASSWORD = "correct-horse-9"
_UNPACKED = CACHE / "debian" / "postgres"
_PROGRAMS = "usr/lib/postgresql/15/bin"
_SETTINGS = [
    "listen_addresses=",
    "shared_buffers=16MB",
    "min_wal_size=2MB",
    "max_wal_size=16MB",
    "dynamic_shared_memory_type=mmap",
]


class Postgres:
    """It listens only on `socket`. The role `slipway` is no superuser, and needs PASSWORD.

    With `megabytes`, its data is on a tmpfs of that size, which takes root.
    """

    def __init__(self, megabytes=None):
        assert _UNPACKED.exists(), f"{_UNPACKED} is missing: run `tools/setup postgres`"
        # Not pytest's directory, which is closed to the server's user.
        self.directory = Path(tempfile.mkdtemp(prefix="slipway-postgres-"))
        self.socket = self.directory / ".s.PGSQL.5432"
        self.process = None
        self._disk = self.directory / "disk"
        self._data = self._disk / "data"
        self._log_path = self.directory / "log"
        self._databases = 0
        self._as_user = {"cwd": self.directory}
        try:
            self._install(megabytes)
            self.start()
            self.sql(f"CREATE ROLE slipway LOGIN PASSWORD '{PASSWORD}'")
        except BaseException:
            self.close()
            raise

    def new_database(self):
        """Returns its name."""
        self._databases += 1
        name = f"db{self._databases}"
        self.sql(f"CREATE DATABASE {name} OWNER slipway")
        return name

    def url(self, database, address=None, password=PASSWORD):
        """By the socket, or by the `address` of a proxy."""
        user = f"slipway:{password}" if password else "slipway"
        if address:
            return f"postgresql://{user}@{address}/{database}"
        return f"postgresql://{user}@/{database}?host={self.directory}"

    def run(self, program, *arguments, text=None):
        """The output of a client program, run as the superuser."""
        argv = [_UNPACKED / _PROGRAMS / program, "-h", self.directory, "-U", "postgres", *arguments]
        done = subprocess.run(argv, input=text, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sql(self, text, database="postgres"):
        return self.run("psql", "-qAtX", "-v", "ON_ERROR_STOP=1", database, text=text)

    def start(self):
        """Returns once it takes connections."""
        wait_until(self._is_ready, lambda: f"PostgreSQL to start:\n{self.log()[-3000:]}")

    def stop(self, crash=False):
        """With `crash` it writes nothing more, and must recover from its log."""
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait()

    @contextlib.contextmanager
    def full_disk(self):
        with disks.filled(self._disk):
            yield
        self.start()  # With no room for its log, it ends.

    def log(self):
        return self._log_path.read_text(errors="replace")

    def close(self):
        if self.process:
            self.stop(crash=True)
        if self._disk.is_mount():
            disks.unmount(self._disk)
        shutil.rmtree(self.directory)

    def _install(self, megabytes):
        # A copy, since the server's user may not be able to reach the cache.
        unused = shutil.ignore_patterns("bitcode", "man", "pg_*.so", "utf8_and_*", "pgxs")
        for folder in ("usr/lib/postgresql", "usr/share/postgresql"):
            shutil.copytree(_UNPACKED / folder, self.directory / folder, ignore=unused)
        self._disk.mkdir()
        if megabytes:
            disks.mount(self._disk, megabytes)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.directory, self._disk):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        flags = ["--username=postgres", "--no-sync", "--no-locale", "--wal-segsize=1"]
        assert self._spawn("initdb", *flags).wait() == 0, self.log()
        rules = "local all postgres trust\nlocal all slipway scram-sha-256\n"
        (self._data / "pg_hba.conf").write_text(rules)

    def _spawn(self, program, *flags):
        argv = [self.directory / _PROGRAMS / program, "-D", self._data, *flags]
        with open(self._log_path, "ab") as log:
            return subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={}, **self._as_user
            )

    def _is_ready(self):
        if self.process is None or self.process.poll() is not None:
            settings = (f"--{setting}" for setting in _SETTINGS)
            self.process = self._spawn("postgres", "-k", self.directory, *settings)
        probe = [_UNPACKED / _PROGRAMS / "pg_isready", "-qh", self.directory, "-U", "postgres"]
        return subprocess.run(probe, env={}).returncode == 0
