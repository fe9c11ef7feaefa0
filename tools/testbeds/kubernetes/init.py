"""What the first process of every node does."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from testbeds.kubernetes import daemons, images
from testbeds.kubernetes.state import CONTAINERD_SOCKET, FIRST_NODE, Node, State
from testbeds.processes import ClusterError, wait_for


class Init:
    def __init__(self, state: State, node: Node) -> None:
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self._state = state
        self._node = node

    def start(
        self,
        command: list[str],
        name: str = "",
        *keep_open: int,
        before: Callable[[], None] | None = None,
    ) -> None:
        name = name or command[0]
        suffix = "" if self._node == FIRST_NODE else f"-{self._node.number}"
        with (self._state.logs / f"{name}{suffix}.log").open("ab") as log:
            self.daemons[name] = subprocess.Popen(
                command, stdout=log, stderr=log, pass_fds=keep_open, preexec_fn=before
            )

    def wait_for(self, what: str, condition: Callable[[], bool]) -> None:
        def met() -> bool:
            for name, daemon in self.daemons.items():
                if daemon.poll() is not None:
                    raise ClusterError(f"{name} exited: see its log")
            return condition()

        wait_for(what, met)

    def start_runtime(self) -> None:
        self.start(daemons.containerd(self._state, self._node))
        self.wait_for("containerd", Path(CONTAINERD_SOCKET).exists)
        images.load()

    def reap(self) -> str:
        """Collects orphans, as a first process must, until a daemon dies. Returns its name."""
        while True:
            pid, _ = os.wait()
            for name, daemon in list(self.daemons.items()):
                if daemon.pid == pid:
                    return name
