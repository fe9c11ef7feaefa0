"""The first process inside the namespaces. When it ends, everything does."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from testbeds.kubernetes import api, daemons, images, isolation
from testbeds.kubernetes.state import (
    CONTAINERD_SOCKET,
    ClusterError,
    State,
    module_command,
    run,
    wait_for,
)

STOP_API = signal.SIGUSR1
START_API = signal.SIGUSR2
_API_SERVER = "kube-apiserver"


class Node:
    def __init__(self, state: State) -> None:
        self._state = state
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}

    def _start(self, command: list[str], name: str = "", *keep_open: int) -> None:
        name = name or command[0]
        with (self._state.logs / f"{name}.log").open("ab") as log:
            self._daemons[name] = subprocess.Popen(
                command, stdout=log, stderr=log, pass_fds=keep_open
            )

    def _wait_for(self, what: str, condition: Callable[[], bool]) -> None:
        def met() -> bool:
            for name, daemon in self._daemons.items():
                if daemon.poll() is not None:
                    raise ClusterError(f"{name} exited: see {name}.log")
            return condition()

        wait_for(what, met)

    def _create_objects(self) -> None:
        """Comes before the controllers, which look for new kinds of object
        only every 30 s, and until then collect no garbage of those kinds."""
        kubectl = ["kubectl", f"--kubeconfig={self._state.kubeconfig}"]
        kubectl.append(f"--cache-dir={self._state.scratch}/kubectl")
        manifests = [f"--filename={each}" for each in self._state.read()["create"]]
        if manifests:
            run(*kubectl, "create", "--validate=false", *manifests)
            run(*kubectl, "wait", "--for=condition=Established", "crd", "--all")

    def boot(self, listener: int) -> None:
        state = self._state
        self._start(module_command("relay", listener), "relay", listener)
        self._start(daemons.etcd(state))
        self._start(daemons.api_server(state))
        self._start(daemons.containerd(state))
        self._wait_for("containerd", Path(CONTAINERD_SOCKET).exists)
        images.load()
        self._wait_for("the API server", lambda: api.is_ready(state))
        self._start(daemons.kubelet(state))
        self._start(daemons.scheduler(state))
        self._start(daemons.coredns(state))
        self._create_objects()
        self._start(daemons.controller_manager(state))
        self._wait_for("the node", lambda: api.takes_pods(state))

    def stop_api(self, *_: object) -> None:
        if server := self._daemons.pop(_API_SERVER, None):
            server.kill()

    def start_api(self, *_: object) -> None:
        if _API_SERVER not in self._daemons:
            self._start(daemons.api_server(self._state))

    def reap(self) -> None:
        """Collects orphans, as a first process must, until a daemon dies."""
        while True:
            pid, _ = os.wait()
            for name, daemon in list(self._daemons.items()):
                if daemon.pid == pid:
                    raise ClusterError(f"{name} exited: see {name}.log")


def main() -> None:
    state = State(Path(sys.argv[1]))
    node = Node(state)
    try:
        isolation.isolate(state)
        node.boot(listener=int(sys.argv[2]))
        signal.signal(STOP_API, node.stop_api)
        signal.signal(START_API, node.start_api)
        state.ready.touch()
        node.reap()
    except ClusterError as error:
        sys.exit(str(error))
