"""The first process of a compute node. When it ends, all on that node does."""

import os
import socket
import subprocess
import sys

from testbeds import cgroups
from testbeds.processes import run


def main() -> None:
    if os.getpid() != 1:
        sys.exit("a node must run in namespaces of its own")
    socket.sethostname(sys.argv[1])
    cgroups.mount_again(cgroups.hierarchies())
    os.makedirs("/run/slurmd", exist_ok=True)
    run("mount", "--no-mtab", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run/slurmd")
    # LLVM's OpenMP names a file there for its process id, and aborts if another machine's has it.
    run("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", "/dev/shm")
    # -b says that the machine has just booted.
    daemon = subprocess.Popen(["slurmd", "-D", "-b"])
    while os.wait()[0] != daemon.pid:
        pass
    sys.exit("slurmd exited")
