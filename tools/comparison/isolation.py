"""Namespaces for a peer: it has only loopback, and its processes end when its scenario does."""

import os
import subprocess

from testbeds.kubernetes import programs
from testbeds.processes import run

_NAMESPACES = ["--net", "--mount", "--pid", "--uts"]
_UNSHARE = ["unshare", *_NAMESPACES, "--fork", "--kill-child", "--mount-proc"]


def obstacle() -> str | None:
    """Why this process cannot make the namespaces, if it cannot."""
    if os.geteuid() != 0:
        return "a network namespace needs root"
    trial = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True, check=False)
    return trial.stderr.strip() if trial.returncode else None


def command(inner: list[str]) -> list[str]:
    """Runs `inner` as the first process of new namespaces, for as long as the caller lives."""
    return ["setpriv", "--pdeathsig", "KILL", *_UNSHARE, *inner]


def prepare() -> None:
    """For the process that `command` starts, before it starts the peer."""
    if os.getpid() != 1:
        raise SystemExit("a peer runs only in namespaces of its own: use tools/bench")
    os.environ["PATH"] = programs.search_path()
    run("ip", "link", "set", "lo", "up")
