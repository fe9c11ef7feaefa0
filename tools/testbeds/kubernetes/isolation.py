"""Prepares fresh namespaces so that the node cannot change its host."""

import os
import socket
from pathlib import Path

from testbeds.kubernetes import cgroups
from testbeds.kubernetes.state import NODE_IP, NODE_NAME, ClusterError, State, run

_NAMESPACES = ["--net", "--mount", "--pid", "--cgroup", "--uts", "--ipc"]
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


def _mount_filesystems(state: State) -> None:
    hierarchies = cgroups.hierarchies()
    _mount("-t", "tmpfs", "tmpfs", "/run")
    _mount("--make-rshared", "/")
    _mount("-t", "sysfs", "sysfs", "/sys")
    # Mounted again from within the namespace, our group is each one's root.
    _mount("-t", "tmpfs", "tmpfs", "/sys/fs/cgroup")
    for each in hierarchies:
        each.mount_point.mkdir()
        options = each.options or "rw"
        _mount("-t", each.filesystem, "-o", options, "cgroup", each.mount_point)
        for controller in each.options.split(","):
            alias = each.mount_point.with_name(controller or each.mount_point.name)
            if "=" not in controller and not alias.exists():
                alias.symlink_to(each.mount_point)
    for name in ("lib", "log"):
        (state.scratch / name).mkdir()
        _mount("--bind", state.scratch / name, f"/var/{name}")


def _cover_sysctls(state: State) -> None:
    for name, value in _KUBELET_SYSCTLS.items():
        cover = state.scratch / name.replace("/", ".")
        cover.write_text(f"{value}\n")
        _mount("--bind", cover, f"/proc/sys/{name}")


def _create_network() -> None:
    """There is no default route, so no packet can leave."""
    socket.sethostname(NODE_NAME)
    run("ip", "link", "set", "lo", "up")
    # Without a fixed address, a bridge takes that of a pod that comes and goes.
    run("ip", "link", "add", "cni0", "address", "02:00:0a:f4:00:01", "type", "bridge")
    run("ip", "address", "add", f"{NODE_IP}/24", "dev", "cni0")
    run("ip", "link", "set", "cni0", "up")


def isolate(state: State) -> None:
    """For the first process that UNSHARE starts, and no other."""
    if os.getpid() != 1:
        raise ClusterError("the node must run in namespaces of its own")
    _mount_filesystems(state)
    _cover_sysctls(state)
    _create_network()
