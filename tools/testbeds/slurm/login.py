"""The first process of the login node. It keeps the controller and the compute nodes running."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from testbeds import cgroups
from testbeds.processes import ClusterError, module_command, run, wait_for
from testbeds.slurm import settings
from testbeds.slurm.state import ADDRESSES, LOGIN, NODES, PACKAGES, UNSHARE, State

# Has the off switches read again.
RECONSIDER = signal.SIGUSR1


def _isolate(state: State) -> None:
    if os.getpid() != 1:
        raise ClusterError("the login node must run in namespaces of its own")
    socket.sethostname(LOGIN)
    cgroups.mount_again(cgroups.hierarchies())
    layer = settings.write(state)
    for name, layers in {"etc": [layer], "usr": [layer, PACKAGES]}.items():
        lower = ":".join(str(each / name) for each in [*layers, Path("/")])
        run("mount", "--no-mtab", "-t", "overlay", "-o", f"lowerdir={lower}", "none", f"/{name}")
    run("mount", "--no-mtab", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
    run("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", "/dev/shm")
    Path("/run/munge").mkdir()


def _create_bridge() -> None:
    """There is no default route, so no packet can leave."""
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "add", "switch", "address", "02:00:0a:f5:00:01", "type", "bridge")
    run("ip", "address", "add", f"{ADDRESSES[LOGIN]}/24", "dev", "switch")
    run("ip", "link", "set", "switch", "up")
    for node in NODES:
        run("ip", "netns", "add", node)
        run("ip", "link", "add", node, "type", "veth", "peer", "name", "eth0", "netns", node)
        run("ip", "link", "set", node, "master", "switch", "up")
        there = f"address add {ADDRESSES[node]}/24 dev eth0\nlink set eth0 up\nlink set lo up\n"
        run("ip", "-netns", node, "-batch", "-", stdin=there.encode())


class _Parts:
    def __init__(self, state: State) -> None:
        self._state = state
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def reconsider(self) -> None:
        for part in ["controller", *NODES]:
            is_off = self._state.off_switch(part).exists()
            if is_off and part in self._running:
                self._stop(part)
            elif not is_off and part not in self._running:
                self._start(part)

    def _start(self, part: str) -> None:
        groups = [] if part == "controller" else cgroups.plan(part)
        cgroups.create(groups)
        node = module_command("slurm.node", part)
        command = ["nsenter", f"--net=/run/netns/{part}", *UNSHARE, "--mount-proc", *node]

        def before() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            cgroups.join(groups)

        with (self._state.logs / f"{part}.log").open("ab") as log:
            self._running[part] = subprocess.Popen(
                command if groups else ["slurmctld", "-D"],
                stdout=log,
                stderr=log,
                preexec_fn=before,
            )
        if groups:
            run("ip", "link", "set", part, "up")
        self._state.running_mark(part).touch()

    def _stop(self, part: str) -> None:
        process = self._running.pop(part)
        if part == "controller":
            process.terminate()
        else:
            # First, so that its peers hear nothing of its end, as after a power cut.
            run("ip", "link", "set", part, "down")
            process.kill()
        process.wait()
        self._state.running_mark(part).unlink()


def _all_idle() -> bool:
    asked = ["sinfo", "--noheader", "--partition=main", "--states=idle", "--format=%D"]
    return subprocess.run(asked, capture_output=True, text=True).stdout.strip() == str(len(NODES))


def main() -> None:
    state = State(Path(sys.argv[1]))
    awaited = {RECONSIDER, signal.SIGCHLD}
    try:
        _isolate(state)
        _create_bridge()
        run("munged", "--force", "--log-file=/run/munge/log", "--seed-file=/run/munge/seed")
        signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        parts = _Parts(state)
        parts.reconsider()
        wait_for("the nodes to be idle", _all_idle, seconds=120)
        state.ready.touch()
        while True:
            if signal.sigwait(awaited) == RECONSIDER:
                parts.reconsider()
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    except ClusterError as error:
        sys.exit(str(error))
