"""The scenarios that there are: the command of each, and what it needs of the machine."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from comparison import isolation, ray_cluster
from testbeds.kubernetes import commands, programs
from testbeds.processes import ClusterError


@dataclass(frozen=True)
class Setup:
    bench: Path
    slipwayd: Path
    scratch: Path
    quick: bool


@dataclass(frozen=True)
class Scenario:
    """`obstacle` says why it cannot run here, or returns None. `stop_signal` ends it early."""

    command: list[str]
    obstacle: Callable[[], str | None] = lambda: None
    stop_signal: int = signal.SIGTERM


def _not_set_up(purpose: str) -> str:
    return f"its programs are missing: run `tools/setup {purpose}`, which needs micromamba"


def _ray_obstacle() -> str | None:
    return isolation.obstacle() or (None if ray_cluster.RAY.exists() else _not_set_up("ray"))


def _api_server_obstacle() -> str | None:
    return isolation.obstacle() or (None if programs.installed() else _not_set_up("cluster"))


def _cluster_obstacle() -> str | None:
    try:
        commands.check()
    except ClusterError as error:
        return str(error)
    return None


def find(setup: Setup) -> dict[str, Scenario]:
    """Every scenario by its name, in the order in which they run."""
    quick = ["--quick"] if setup.quick else []

    def python(module: str, name: str) -> list[str]:
        path = f"PYTHONPATH={Path(__file__).resolve().parents[1]}"
        program = ["env", path, sys.executable, "-m", f"comparison.{module}"]
        return [*program, str(setup.scratch / name), *quick]

    def peer(command: list[str], obstacle: Callable[[], str | None]) -> Scenario:
        # unshare heeds no gentler signal, and the peer has nothing to save.
        return Scenario(isolation.command(command), obstacle, signal.SIGKILL)

    bench = [str(setup.bench), str(setup.slipwayd), str(setup.scratch), *quick]
    names = subprocess.check_output([setup.bench, "--list"], text=True).split()
    binaries = ["env", f"SLIPWAY_BIN={os.path.abspath(setup.slipwayd.parent)}"]
    return {name: Scenario([*bench, name]) for name in names} | {
        "ray": peer(python("ray_jobs", "ray"), _ray_obstacle),
        "apiserver": peer(python("api_server", "apiserver"), _api_server_obstacle),
        "wide-job": Scenario([*binaries, *python("wide_job", "wide-job")], _cluster_obstacle),
    }
