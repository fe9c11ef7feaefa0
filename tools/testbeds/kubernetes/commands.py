"""A real Kubernetes cluster for tests, in namespaces of its own.

It needs root and cgroup v1, but no Docker and no registry. It has the images
localhost/busybox:1 and localhost/host:1, which is empty until a pod mounts the
host's /usr. DIR/kubeconfig reaches it from this machine.
"""

import argparse
import os
import signal
from pathlib import Path

from testbeds import cgroups, keeping
from testbeds.kubernetes import api, images, isolation, network, node, programs
from testbeds.kubernetes.state import FIRST_NODE, Node, State
from testbeds.processes import ClusterError, wait_for

_DEFAULT_DIR = Path(__file__).parents[3] / "build" / "test-cluster"


def check() -> None:
    """Raises unless a cluster can start here."""
    if os.geteuid() != 0:
        raise ClusterError("the test cluster needs root")
    cgroups.plan("")
    if not programs.installed():
        raise ClusterError("its programs are missing: run `tools/setup cluster`")


def up(state: State, options: argparse.Namespace) -> None:
    check()
    for hidden in isolation.HIDDEN:
        for path in (state.root, programs.CACHE, Path(__file__)):
            if path.is_relative_to(hidden):
                raise ClusterError(f"the node cannot see {path}: it has its own {hidden}")
    keeping.prepare(state)
    state.update(
        create=[str(manifest.resolve()) for manifest in options.create],
        owner=options.owner,
        nodes=options.nodes,
        node_patience=options.node_patience,
    )
    keeping.start_keeper(state, "kubernetes.keeper")
    print(state.kubeconfig)


def stop_api(state: State) -> None:
    os.kill(state.node_pid(), node.STOP_API)
    wait_for("the API server to stop", lambda: not api.is_ready(state))


def start_api(state: State) -> None:
    os.kill(state.node_pid(), node.START_API)
    wait_for("the API server", lambda: api.is_ready(state))


def reboot(state: State, worker: Node) -> None:
    """As after a power cut: its processes are killed, and its disk stays."""
    pid, mark = state.node_pid(worker), node.reboot_mark(state, worker)
    mark.touch()
    os.kill(pid, signal.SIGKILL)
    wait_for(f"{worker.name} to start again", lambda: not mark.exists())


def add_image(state: State, names: list[str], paths: list[Path], archive: Path | None) -> None:
    every_node = [_enter(state, each) for each in state.nodes()]
    if archive:
        images.add_archive(names, archive, every_node)
    else:
        images.add(names, paths, every_node)


def _worker(state: State, name: str) -> Node:
    workers = {each.name: each for each in state.nodes()[1:]}
    if name not in workers:
        raise ClusterError(
            f"{name} is none of the nodes that can be disturbed: {', '.join(workers)}"
        )
    return workers[name]


def _execute(state: State, command: list[str]) -> None:
    os.environ["KUBECONFIG"] = str(state.kubeconfig)
    os.environ["KUBECACHEDIR"] = str(state.scratch / "kubectl")
    os.execvp(command[0], command)


def _enter(state: State, which: Node = FIRST_NODE) -> list[str]:
    spaces = ["--net", "--mount", "--pid", "--uts", "--ipc"]
    return ["nsenter", f"--target={state.node_pid(which)}", *spaces, f"--wdns={Path.cwd()}"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--dir",
        type=Path,
        default=os.environ.get("SLIPWAY_TEST_CLUSTER") or _DEFAULT_DIR,
        help="the cluster's state (default: $SLIPWAY_TEST_CLUSTER, else build/test-cluster)",
    )
    add = parser.add_subparsers(dest="command", required=True).add_parser
    add("check", help="say why a cluster cannot start here, if it cannot")
    start = add("up", help="start a cluster, and print its kubeconfig's path")
    start.add_argument(
        "--create",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder of CRDs to start with",
    )
    start.add_argument("--owner", type=int, metavar="PID", help="end when this process does")
    start.add_argument(
        "--nodes", type=int, choices=range(1, 10), default=3, metavar="N", help="default: 3"
    )
    start.add_argument(
        "--node-patience",
        type=int,
        metavar="SECONDS",
        help="until a silent node is not ready; its pods get half as long again (default: 600)",
    )
    add("down", help="end the cluster and remove its directory")
    add("stop-api", help="kill the API server; pods go on running")
    add("start-api", help="start the API server again")
    for name, purpose in {
        "reboot": "kill all on a node, and start it again",
        "cut-off": "take a node off the network; its pods go on running",
        "reconnect": "put it back",
    }.items():
        add(name, help=purpose).add_argument("node", help="any but the first")
    image = add("add-image", help="make an image of this machine's programs and their libraries")
    image.add_argument("--name", action="append", required=True, help="such as localhost/mine:1")
    source = image.add_mutually_exclusive_group(required=True)
    source.add_argument("--archive", type=Path, help="load this `docker save` instead")
    source.add_argument("programs", type=Path, nargs="*", default=[], metavar="PROGRAM")
    # With no prefix for options, these take every argument as it comes.
    for name, purpose in {
        "kubectl": "run kubectl as the cluster's administrator",
        "exec": "run a command on the first node, where pods can be reached",
    }.items():
        passing = add(name, help=purpose, prefix_chars="\0", add_help=False)
        passing.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser


def main() -> str | None:
    """Returns what `sys.exit` takes."""
    options = _parser().parse_args()
    state = State(options.dir.resolve())
    os.environ["PATH"] = programs.search_path()
    commands = {
        "check": check,
        "up": lambda: up(state, options),
        "down": lambda: keeping.down(state),
        "stop-api": lambda: stop_api(state),
        "start-api": lambda: start_api(state),
        "reboot": lambda: reboot(state, _worker(state, options.node)),
        "cut-off": lambda: network.cut_off(_worker(state, options.node), _enter(state)),
        "reconnect": lambda: network.connect(_worker(state, options.node), _enter(state)),
        "add-image": lambda: add_image(state, options.name, options.programs, options.archive),
        "kubectl": lambda: _execute(state, ["kubectl", *options.arguments]),
        "exec": lambda: _execute(state, [*_enter(state), *options.arguments]),
    }
    try:
        commands[options.command]()
    except (ClusterError, OSError) as error:
        return f"test-cluster: {error}"
    return None
