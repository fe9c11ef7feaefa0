"""A cluster's keeper stays outside its namespaces for all its life, and cleans up after it."""

import fcntl
import os
import secrets
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from testbeds import cgroups
from testbeds.directory import ClusterDirectory
from testbeds.processes import ClusterError, module_command, wait_for


def prepare(state: ClusterDirectory) -> None:
    """Makes the directory of a new cluster, and names its control groups."""
    if state.is_up():
        raise ClusterError(f"a cluster is already up in {state.root}")
    down(state)
    if state.root.exists() and any(state.root.iterdir()):
        raise ClusterError(f"{state.root} is not empty, and `down` would remove it")

    state.logs.mkdir(parents=True)
    state.root.chmod(0o700)
    groups = cgroups.plan(f"slipway-test-cluster-{secrets.token_hex(4)}")
    state.update(cgroups=[str(group) for group in groups])


def start_keeper(state: ClusterDirectory, module: str) -> None:
    """Runs a module that calls `keep`, and returns once the cluster is ready."""
    log_path = state.logs / "node.log"
    with state.lock.open("w") as lock, log_path.open("w") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = subprocess.Popen(
            module_command(module, state.root),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    try:
        wait_for(
            "the cluster",
            lambda: state.ready.exists() or process.poll() is not None,
            seconds=600,
        )
    finally:
        if not state.ready.exists():
            process.terminate()
    if not state.ready.exists():
        raise ClusterError(f"{log_path.read_text()}The logs are in {state.logs}")


def keep(state: ClusterDirectory, start: Callable[[], subprocess.Popen[bytes]]) -> None:
    """For the keeper, which inherits the locked `state.lock` and holds it until all is clean."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    unshare = None
    try:
        owner = state.read()["owner"]
        watched = [os.pidfd_open(owner)] if owner else []
        unshare = start()
        state.update(unshare_pid=unshare.pid)
        select.select([*watched, os.pidfd_open(unshare.pid)], [], [])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if unshare:
            unshare.kill()
            unshare.wait()
        clean_up(state)


def clean_up(state: ClusterDirectory) -> None:
    """Removes what an ended cluster held, but for its logs."""
    cgroups.remove([Path(group) for group in state.read()["cgroups"]])
    state.ready.unlink(missing_ok=True)
    # The node's mounts were never in this namespace: only files are here.
    shutil.rmtree(state.scratch, ignore_errors=True)


def down(state: ClusterDirectory) -> None:
    if not state.record.exists() or not state.lock.exists():
        return
    if state.is_up():
        os.kill(state.read()["keeper_pid"], signal.SIGTERM)
        wait_for("the cluster to end", lambda: not state.is_up())
    clean_up(state)
    shutil.rmtree(state.root)
