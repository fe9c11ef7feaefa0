"""The user's own slipwayd: the one that serves their data directory.

The files, locks and flags are those of common/client/own_server.cc, so that the CLI and this
package share one server.
"""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from slipway._errors import FailedPreconditionError, UnavailableError

_START_TIMEOUT = 60
_ROTATE_LOG_BYTES = 8 << 20
_MOST_CPUS = 1024


def data_directory() -> Path:
    if home := os.getenv("SLIPWAY_HOME"):
        return Path(home).absolute()
    return Path(os.getenv("XDG_DATA_HOME") or Path.home() / ".local/share", "slipway").absolute()


def find_or_start(directory: Path) -> str:
    """Its gRPC address. Of callers that race, in any process, one starts it."""
    if address := _find(directory):
        return address
    program = _program()
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _append_privately(directory / "start.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return _find(directory) or _start(program, directory)
    except OSError as error:
        raise FailedPreconditionError(f"cannot start your own server: {error}") from None


def _require_no_other_host(directory: Path) -> None:
    """As common/base/host_claim.h describes."""
    link = directory / "host"
    try:
        os.listdir(directory)  # Makes NFS forget what it knew of the link.
        holder = os.readlink(link)
    except OSError:
        return
    if holder != os.uname().nodename:
        raise FailedPreconditionError(
            f"{directory} belongs to a server on {holder}; work there, or run `slipway server "
            f"stop` there first. Only if {holder} is down for good, remove {link}"
        )


def _find(directory: Path) -> str | None:
    _require_no_other_host(directory)
    with contextlib.suppress(OSError, ValueError), open(directory / "slipwayd.json") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            # A server holds this lock for as long as it serves.
            address: str | None = json.load(file).get("grpc")
            return address
    return None


def _program() -> str:
    cli = shutil.which("slipway")
    beside_cli = cli and shutil.which("slipwayd", path=Path(cli).resolve().parent)
    if program := beside_cli or shutil.which("slipwayd"):
        return os.path.abspath(program)
    raise FailedPreconditionError(
        "your own server is not running, and slipwayd is not on PATH; add Slipway's programs to "
        "PATH, or name a server in SLIPWAY_SERVER"
    )


def _append_privately(path: Path) -> BinaryIO:
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


@contextlib.contextmanager
def _on_all_cpus() -> Iterator[None]:
    """The server counts the CPUs that jobs may request by its own, which it inherits."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(_MOST_CPUS))
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _command(program: str, directory: Path) -> list[str]:
    config = directory / "slipwayd.yaml"
    return [
        program,
        f"--data-dir={directory}",
        *(f"--{protocol}-listen=127.0.0.1:0" for protocol in ("grpc", "http", "metrics")),
        f"--default-storage-root={directory}/storage",
        "--idle-exit=1h",
        "--log-format=text",
        *([f"--config={config}"] if config.exists() else []),
    ]


def _start(program: str, directory: Path) -> str:
    log_path = directory / "slipwayd.log"
    if log_path.exists() and log_path.stat().st_size > _ROTATE_LOG_BYTES:
        log_path.replace(directory / "slipwayd.log.old")
    with _append_privately(log_path) as log, _on_all_cpus():
        earlier_bytes = log.tell()
        server = subprocess.Popen(
            _command(program, directory),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name != "SLIPWAY_TOKEN"},
            start_new_session=True,
        )
    # A client that outlives the server must not keep it as a zombie.
    reaper = threading.Thread(target=server.wait, name="slipwayd-reaper", daemon=True)
    reaper.start()
    deadline = time.monotonic() + _START_TIMEOUT
    while reaper.is_alive():
        if address := _find(directory):
            return address
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"slipwayd (pid {server.pid}) is not ready after {_START_TIMEOUT} s; see {log_path}"
            )
        reaper.join(0.005)
    # The cause may pass: the server before this one may still be letting go of the directory.
    said = log_path.read_bytes()[earlier_bytes:].decode(errors="replace").strip()
    raise UnavailableError(f"slipwayd did not start; {log_path} says:\n{said}")
