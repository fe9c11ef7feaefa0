"""A one-node Ray with its default settings, inside the namespaces of `isolation`."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any

from testbeds.kubernetes import programs
from testbeds.processes import run

RAY = programs.CACHE / "conda/ray/bin/ray"

_PORT = 8265
_PATIENCE_SECONDS = 120
# Ray's sockets lie deep in its directory, and a socket's path holds only 107 bytes.
_SHORT_PATH = "/run"

_ENVIRONMENT = {
    "HOME": _SHORT_PATH,
    "PATH": f"{RAY.parent}:/usr/bin:/bin",
    "RAY_USAGE_STATS_ENABLED": "0",
    # One node, on loopback: it need not look for an address that others could reach.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def call_jobs_api(path: str = "", body: dict[str, str] | None = None) -> Any:
    """A POST if there is a body, else a GET. Raises OSError unless it succeeds."""
    connection = http.client.HTTPConnection("127.0.0.1", _PORT, timeout=_PATIENCE_SECONDS)
    with contextlib.closing(connection):
        method, content = ("POST", json.dumps(body)) if body else ("GET", None)
        headers = {"Content-Type": "application/json"}
        connection.request(method, f"/api/jobs/{path}", content, headers)
        response = connection.getresponse()
        answer = response.read().decode()
    if response.status != 200:
        raise OSError(f"Ray answered {response.status}: {answer}")
    return json.loads(answer)


def _answers() -> bool:
    try:
        call_jobs_api()
    except OSError:
        return False
    return True


def start(directory: Path) -> float:
    """Returns the seconds until the Jobs API answered. Ray runs until the namespaces end."""
    run("mount", "--no-mtab", "--bind", directory, _SHORT_PATH)
    command = [str(RAY), "start", "--head", "--disable-usage-stats", f"--dashboard-port={_PORT}"]
    command += ["--node-ip-address=127.0.0.1", f"--temp-dir={_SHORT_PATH}/ray"]
    log_path = directory / "start.log"
    with log_path.open("w") as log:
        began = time.monotonic()
        starter = subprocess.Popen(command, stdout=log, stderr=log, env=_ENVIRONMENT, cwd=directory)
    while not _answers():
        if starter.poll() or time.monotonic() > began + _PATIENCE_SECONDS:
            raise SystemExit(f"Ray did not start:\n{log_path.read_text()}")
        time.sleep(0.02)
    elapsed = time.monotonic() - began
    if starter.wait(_PATIENCE_SECONDS):
        raise SystemExit(f"`ray start` failed:\n{log_path.read_text()}")
    return elapsed


def process_megabytes() -> list[float]:
    """The PSS of each of Ray's processes, which are all in the namespace but this one."""
    sizes = []
    for path in Path("/proc").glob("[0-9]*/smaps_rollup"):
        if int(path.parent.name) != os.getpid():
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                sizes += re.findall(r"^Pss:\s*(\d+) kB", path.read_text(), re.MULTILINE)
    return [int(kibibytes) * 1024 / 1e6 for kibibytes in sizes]
