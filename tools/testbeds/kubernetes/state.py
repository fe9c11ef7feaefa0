"""The directory that holds everything about one cluster."""

from dataclasses import dataclass
from pathlib import Path

from testbeds.directory import ClusterDirectory
from testbeds.processes import ClusterError, children_of

# Holds the addresses of all nodes and pods.
NETWORK = "10.244.0.0/16"
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"


@dataclass(frozen=True)
class Node:
    """The first has the number 1, and also runs the control plane."""

    number: int

    @property
    def name(self) -> str:
        return "test-node" if self.number == 1 else f"test-node-{self.number}"

    @property
    def ip(self) -> str:
        return f"10.244.{self.number - 1}.1"

    @property
    def subnet(self) -> str:
        return f"10.244.{self.number - 1}.0/24"


FIRST_NODE = Node(1)


@dataclass(frozen=True)
class State(ClusterDirectory):
    @property
    def kubeconfig(self) -> Path:
        return self.root / "kubeconfig"

    @property
    def pki(self) -> Path:
        return self.root / "pki"

    def scratch_of(self, node: Node) -> Path:
        """It outlasts a reboot."""
        return self.scratch / node.name

    def nodes(self) -> list[Node]:
        return [Node(number) for number in range(1, self.read().get("nodes", 1) + 1)]

    def node_pid(self, node: Node = FIRST_NODE) -> int:
        """The pid, as seen from outside, of a node's first process."""
        if not self.is_up():
            raise ClusterError(f"no cluster is up in {self.root}")
        [first] = children_of(self.read()["unshare_pid"])
        if node == FIRST_NODE:
            return first
        for child in children_of(first):
            words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            if words[0] == "unshare" and words[-2] == str(node.number) and children_of(child):
                return children_of(child)[0]
        raise ClusterError(f"{node.name} is not running")
