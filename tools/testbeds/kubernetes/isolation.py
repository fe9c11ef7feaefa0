"""Prepares fresh namespaces so that the node cannot change its host."""

import os
import socket
from pathlib import Path

from testbeds import cgroups
from testbeds.kubernetes.state import Node, State
from testbeds.processes import ClusterError, run

_NAMESPACES = ["--mount", "--pid", "--cgroup", "--uts", "--ipc"]
# All but the network's.
UNSHARE = ["unshare", *_NAMESPACES, "--fork", "--kill-child", "--mount-proc"]

# Host-wide settings that the kubelet writes unless it reads these values.
_KUBELET_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}

# What the node has of its own in place of the host's.
HIDDEN = (Path("/run"), Path("/var/lib"), Path("/var/log"))


def _mount(*arguments: str | Path) -> None:
    run("mount", "--no-mtab", *arguments)


def _mount_filesystems(scratch: Path) -> None:
    hierarchies = cgroups.hierarchies()
    _mount("-t", "tmpfs", "tmpfs", "/run")
    _mount("--make-rshared", "/")
    _mount("-t", "sysfs", "sysfs", "/sys")
    cgroups.mount_again(hierarchies)
    for name in ("lib", "log"):
        (scratch / name).mkdir(parents=True, exist_ok=True)
        _mount("--bind", scratch / name, f"/var/{name}")


def _cover_sysctls(scratch: Path) -> None:
    for name, value in _KUBELET_SYSCTLS.items():
        cover = scratch / name.replace("/", ".")
        cover.write_text(f"{value}\n")
        _mount("--bind", cover, f"/proc/sys/{name}")


def isolate(state: State, node: Node) -> None:
    """For the first process that UNSHARE starts, and no other."""
    if os.getpid() != 1:
        raise ClusterError("the node must run in namespaces of its own")
    _mount_filesystems(state.scratch_of(node))
    _cover_sysctls(state.scratch_of(node))
    socket.sethostname(node.name)
