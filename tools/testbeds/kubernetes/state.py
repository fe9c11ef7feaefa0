"""The directory that holds everything about one cluster."""

import fcntl
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Holds the addresses of all nodes and pods.
NETWORK = "10.244.0.0/16"
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"


class ClusterError(Exception):
    """A failure whose message is all that the user needs."""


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


def children_of(pid: int) -> list[int]:
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@dataclass(frozen=True)
class State:
    """Paths within a cluster's directory, and what its record says."""

    root: Path

    @property
    def record(self) -> Path:
        return self.root / "cluster.json"

    @property
    def lock(self) -> Path:
        """Locked by the keeper for as long as it lives."""
        return self.root / "lock"

    @property
    def ready(self) -> Path:
        return self.root / "ready"

    @property
    def kubeconfig(self) -> Path:
        return self.root / "kubeconfig"

    @property
    def pki(self) -> Path:
        return self.root / "pki"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def scratch(self) -> Path:
        """Configuration and bulky data, removed when the cluster ends."""
        return self.root / "scratch"

    def scratch_of(self, node: Node) -> Path:
        """It outlasts a reboot."""
        return self.scratch / node.name

    def nodes(self) -> list[Node]:
        return [Node(number) for number in range(1, self.read().get("nodes", 1) + 1)]

    def read(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.record.read_text())
        return values

    def update(self, **values: object) -> None:
        known = self.read() if self.record.exists() else {}
        draft = self.record.with_suffix(".new")
        draft.write_text(json.dumps(known | values))
        draft.replace(self.record)

    def is_up(self) -> bool:
        """True while the keeper lives, so that the recorded pids are ours."""
        if not self.lock.exists():
            return False
        with self.lock.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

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


def module_command(module: str, *arguments: object) -> list[str]:
    """Runs a module of this package, from any working directory."""
    start = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r}); "
        f"from testbeds.kubernetes.{module} import main; main()"
    )
    return [sys.executable, "-c", start, *map(str, arguments)]


def run(*command: str | os.PathLike[str], stdin: bytes = b"") -> None:
    """Runs a command, which is heard only if it fails."""
    result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if result.returncode != 0:
        output = (result.stdout + result.stderr).decode(errors="replace")
        raise ClusterError(f"{' '.join(map(str, command))} failed:\n{output}")


def wait_for(what: str, condition: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what} after {seconds:g} s")
        time.sleep(0.1)
