"""The directory that holds everything about one cluster."""

import os
from dataclasses import dataclass
from pathlib import Path

from testbeds.directory import ClusterDirectory
from testbeds.processes import ClusterError, children_of

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slipway"
# Where `tools/setup slurm` unpacks Debian's packages.
PACKAGES = CACHE / "debian/slurm"

LOGIN = "login"
NODES = ["n1", "n2", "n3"]
ADDRESSES = {name: f"10.245.0.{place + 1}" for place, name in enumerate([LOGIN, *NODES])}

# All namespaces but the network's.
UNSHARE = ["unshare", "--mount", "--pid", "--cgroup", "--uts", "--fork", "--kill-child"]


@dataclass(frozen=True)
class State(ClusterDirectory):
    @property
    def bin(self) -> Path:
        """Slurm's commands, for use from outside the cluster."""
        return self.root / "bin"

    def off_switch(self, part: str) -> Path:
        """While this file exists, `login` keeps a node or the "controller" from running."""
        return self.scratch / f"{part}.off"

    def running_mark(self, part: str) -> Path:
        return self.scratch / f"{part}.running"

    def pid_of(self, host: str) -> int:
        """The pid, as seen from outside, of a host's first process."""
        if not self.is_up():
            raise ClusterError(f"no cluster is up in {self.root}")
        [login] = children_of(self.read()["unshare_pid"])
        if host == LOGIN:
            return login
        for child in children_of(login):
            words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            if words[0] == "unshare" and words[-2] == host and children_of(child):
                return children_of(child)[0]
        raise ClusterError(f"{host} is not running")
