"""Starts the login node, and keeps the cluster."""

import os
import subprocess
import sys
from pathlib import Path

from testbeds import cgroups, keeping
from testbeds.processes import module_command
from testbeds.slurm.state import UNSHARE, State


def _start_login(state: State) -> subprocess.Popen[bytes]:
    groups = [Path(group) for group in state.read()["cgroups"]]
    cgroups.create(groups)
    state.scratch.mkdir()
    state.update(keeper_pid=os.getpid())
    login = module_command("slurm.login", state.root)
    return subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", *UNSHARE, "--mount-proc", "--net", *login],
        preexec_fn=lambda: cgroups.join(groups),
    )


def main() -> None:
    os.umask(0o022)
    state = State(Path(sys.argv[1]))
    keeping.keep(state, lambda: _start_login(state))
