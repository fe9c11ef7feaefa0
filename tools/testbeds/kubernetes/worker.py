"""The first process of a node other than the first. When it ends, all on that node does."""

import sys
from pathlib import Path

from testbeds.kubernetes import daemons, isolation
from testbeds.kubernetes.init import Init
from testbeds.kubernetes.state import Node, State
from testbeds.processes import ClusterError


def main() -> None:
    state, node = State(Path(sys.argv[1])), Node(int(sys.argv[2]))
    init = Init(state, node)
    try:
        isolation.isolate(state, node)
        init.start_runtime()
        init.start(daemons.kubelet(state, node))
        sys.exit(f"{init.reap()} exited: see its log")
    except ClusterError as error:
        sys.exit(str(error))
