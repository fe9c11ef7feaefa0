"""Starts the first node, and keeps the cluster."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from testbeds import cgroups, keeping
from testbeds.kubernetes import credentials, isolation
from testbeds.kubernetes.state import State
from testbeds.processes import module_command


def _start_node(state: State) -> subprocess.Popen[bytes]:
    groups = [Path(group) for group in state.read()["cgroups"]]
    cgroups.create(groups)
    state.scratch.mkdir()
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        port = listener.getsockname()[1]
        state.update(port=port, keeper_pid=os.getpid())
        credentials.create(state, port)
        node = module_command("kubernetes.node", state.root, listener.fileno())
        return subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *isolation.UNSHARE, "--net", *node],
            pass_fds=[listener.fileno()],
            preexec_fn=lambda: cgroups.join(groups),
        )


def main() -> None:
    state = State(Path(sys.argv[1]))
    keeping.keep(state, lambda: _start_node(state))
