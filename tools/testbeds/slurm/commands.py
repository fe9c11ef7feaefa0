"""A real Slurm for tests: a login node, and the nodes n1 to n3, in namespaces of their own.

It needs root and cgroup v1. Put DIR/bin on PATH to use its sbatch, squeue and the rest from here.
"""

import argparse
import os
import shlex
from pathlib import Path

from testbeds import cgroups, keeping
from testbeds.processes import ClusterError, wait_for
from testbeds.slurm import login, settings
from testbeds.slurm.state import LOGIN, NODES, PACKAGES, State

_DEFAULT_DIR = Path(__file__).parents[3] / "build" / "test-slurm"
_CLIENTS = ["sacct", "sbatch", "scancel", "scontrol", "sdiag", "sinfo", "squeue", "srun"]


def check() -> None:
    """Raises unless a cluster can start here."""
    if os.geteuid() != 0:
        raise ClusterError("the test cluster needs root")
    cgroups.plan("")
    if not (PACKAGES / "usr/bin/sbatch").exists():
        raise ClusterError("its programs are missing: run `tools/setup slurm`")


def _enter(state: State, host: str) -> list[str]:
    return ["nsenter", f"--target={state.pid_of(host)}", "--net", "--mount", "--uts"]


def up(state: State, options: argparse.Namespace) -> None:
    check()
    keeping.prepare(state)
    state.update(owner=options.owner, settings=dict(each.split("=", 1) for each in options.set))
    keeping.start_keeper(state, "slurm.keeper")
    state.bin.mkdir()
    enter = shlex.join(_enter(state, LOGIN))
    for name in _CLIENTS:
        # Jobs inherit PATH, and so call these from within too.
        real = f'/usr/bin/{name} "$@"'
        script = f"#!/bin/sh\n[ ! -e /etc/{settings.MARK} ] || exec {real}\nexec {enter} {real}\n"
        (state.bin / name).write_text(script)
        (state.bin / name).chmod(0o755)
    print(state.bin)


def switch(state: State, part: str, on: bool) -> None:
    pid = state.pid_of(LOGIN)
    if on:
        state.off_switch(part).unlink(missing_ok=True)
    else:
        state.off_switch(part).touch()
    os.kill(pid, login.RECONSIDER)
    wait_for(f"{part} to be switched", lambda: state.running_mark(part).exists() == on)


def execute(state: State, host: str, command: list[str]) -> None:
    os.execvp("nsenter", [*_enter(state, host), "--pid", f"--wdns={Path.cwd()}", *command])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--dir", type=Path, default=_DEFAULT_DIR, help="its state (default: build/test-slurm)"
    )
    add = parser.add_subparsers(dest="command", required=True).add_parser
    add("check", help="say why a cluster cannot start here, if it cannot")
    start = add("up", help="start a cluster, and print the directory of its commands")
    start.add_argument("--owner", type=int, metavar="PID", help="end when this process does")
    start.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a line of slurm.conf"
    )
    add("down", help="end the cluster and remove its directory")
    parts = ["controller", *NODES]
    add("stop", help="shut the controller down, or cut a node's power").add_argument(
        "part", choices=parts
    )
    add("start", help="start it again").add_argument("part", choices=parts)
    passing = add("exec", help="run a command on a host", prefix_chars="\0", add_help=False)
    passing.add_argument("host", choices=[LOGIN, *NODES])
    passing.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser


def main() -> str | None:
    """Returns what `sys.exit` takes."""
    options = _parser().parse_args()
    state = State(options.dir.resolve())
    os.environ["PATH"] += ":/usr/sbin"
    commands = {
        "check": check,
        "up": lambda: up(state, options),
        "down": lambda: keeping.down(state),
        "stop": lambda: switch(state, options.part, on=False),
        "start": lambda: switch(state, options.part, on=True),
        "exec": lambda: execute(state, options.host, options.arguments),
    }
    try:
        commands[options.command]()
    except (ClusterError, OSError) as error:
        return f"test-slurm: {error}"
    return None
