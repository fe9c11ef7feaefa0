"""The first process inside the namespaces. When it ends, everything does."""

import signal
import sys
from pathlib import Path

from testbeds import cgroups
from testbeds.kubernetes import api, daemons, isolation, network
from testbeds.kubernetes.init import Init
from testbeds.kubernetes.state import FIRST_NODE, Node, State
from testbeds.processes import ClusterError, module_command, run

STOP_API = signal.SIGUSR1
START_API = signal.SIGUSR2
_API_SERVER = "kube-apiserver"


def reboot_mark(state: State, node: Node) -> Path:
    """If this file exists when a node ends, the node starts again."""
    return state.scratch_of(node) / "reboot"


class FirstNode:
    def __init__(self, state: State) -> None:
        self._state = state
        self._init = Init(state, FIRST_NODE)

    def _create_objects(self) -> None:
        """Comes before the controllers, which look for new kinds of object
        only every 30 s, and until then collect no garbage of those kinds."""
        kubectl = ["kubectl", f"--kubeconfig={self._state.kubeconfig}"]
        kubectl.append(f"--cache-dir={self._state.scratch}/kubectl")
        manifests = [f"--filename={each}" for each in self._state.read()["create"]]
        if manifests:
            run(*kubectl, "create", "--validate=false", *manifests)
            self._init.wait_for("the CRDs", lambda: api.serves_crds(self._state))

    def _start_worker(self, node: Node) -> None:
        groups = cgroups.plan(node.name)
        cgroups.create(groups)
        enter = ["nsenter", f"--net={network.namespace_of(node)}"]
        command = [
            *enter,
            *isolation.UNSHARE,
            *module_command("kubernetes.worker", self._state.root, node.number),
        ]
        self._init.start(command, node.name, before=lambda: cgroups.join(groups))

    def boot(self, listener: int) -> None:
        state, init = self._state, self._init
        isolation.isolate(state, FIRST_NODE)
        network.create(state.nodes())
        init.start(module_command("kubernetes.relay", listener), "relay", listener)
        init.start(daemons.etcd(state))
        init.start(daemons.api_server(state))
        init.start_runtime()
        init.wait_for("the API server", lambda: api.is_ready(state))
        for node in state.nodes()[1:]:
            self._start_worker(node)
        init.start(daemons.kubelet(state, FIRST_NODE))
        init.start(daemons.scheduler(state))
        init.start(daemons.coredns(state))
        self._create_objects()
        init.start(daemons.controller_manager(state))
        init.wait_for("the nodes", lambda: api.takes_pods(state))

    def stop_api(self, *_: object) -> None:
        if server := self._init.daemons.pop(_API_SERVER, None):
            server.kill()

    def start_api(self, *_: object) -> None:
        if _API_SERVER not in self._init.daemons:
            self._init.start(daemons.api_server(self._state))

    def serve(self) -> None:
        """Until a daemon dies."""
        workers = {node.name: node for node in self._state.nodes()}
        while (name := self._init.reap()) in workers:
            mark = reboot_mark(self._state, workers[name])
            if not mark.exists():
                break
            self._start_worker(workers[name])
            mark.unlink()
        raise ClusterError(f"{name} exited: see its log")


def main() -> None:
    state = State(Path(sys.argv[1]))
    node = FirstNode(state)
    try:
        node.boot(listener=int(sys.argv[2]))
        signal.signal(STOP_API, node.stop_api)
        signal.signal(START_API, node.start_api)
        state.ready.touch()
        node.serve()
    except ClusterError as error:
        sys.exit(str(error))
