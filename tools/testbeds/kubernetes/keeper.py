"""Stays outside the namespaces for a cluster's life, and cleans up after it."""

import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from testbeds.kubernetes import cgroups, credentials, isolation
from testbeds.kubernetes.state import State, module_command


def clean_up(state: State) -> None:
    """Removes what an ended cluster held, but for its logs."""
    cgroups.remove([Path(group) for group in state.read()["cgroups"]])
    state.ready.unlink(missing_ok=True)
    # The node's mounts were never in this namespace: only files are here.
    shutil.rmtree(state.scratch, ignore_errors=True)


def _start_node(state: State) -> subprocess.Popen[bytes]:
    groups = [Path(group) for group in state.read()["cgroups"]]
    cgroups.create(groups)
    state.scratch.mkdir()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        port = listener.getsockname()[1]
        state.update(port=port, keeper_pid=os.getpid())
        credentials.create(state, port)
        node = module_command("node", state.root, listener.fileno())
        return subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *isolation.UNSHARE, "--net", *node],
            pass_fds=[listener.fileno()],
            preexec_fn=lambda: cgroups.join(groups),
        )


def main() -> None:
    """Inherits the locked `state.lock`, and holds it until all is clean."""
    state = State(Path(sys.argv[1]))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    unshare = None
    try:
        owner = state.read()["owner"]
        watched = [os.pidfd_open(owner)] if owner else []
        unshare = _start_node(state)
        state.update(unshare_pid=unshare.pid)
        select.select([*watched, os.pidfd_open(unshare.pid)], [], [])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if unshare:
            unshare.kill()
            unshare.wait()
        clean_up(state)
