"""The scenarios that there are: the command of each, and what it needs of the machine."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from comparison import isolation, ray_cluster
from testbeds.kubernetes import commands as kubernetes_commands
from testbeds.kubernetes import programs
from testbeds.processes import ClusterError
from testbeds.slurm import commands as slurm_commands

_ROOT = Path(__file__).resolve().parents[2]
_HYPERQUEUE_PYTHON = programs.CACHE / "pip/hyperqueue/bin/python"

# Says why a scenario cannot run here, or returns None.
Obstacle = Callable[[], str | None]


@dataclass(frozen=True)
class Setup:
    bench: Path
    slipwayd: Path
    scratch: Path
    quick: bool


@dataclass(frozen=True)
class Scenario:
    """`stop_signal` ends it early. Unless it `is_default`, it runs only when it is named."""

    command: list[str]
    obstacle: Obstacle = lambda: None
    stop_signal: int = signal.SIGTERM
    is_default: bool = True


def _peer_obstacle(purpose: str, is_installed: Callable[[], bool]) -> Obstacle:
    missing = f"its programs are missing: run `tools/setup {purpose}`"
    return lambda: isolation.obstacle() or (None if is_installed() else missing)


def _test_bed_obstacle(check: Callable[[], None]) -> Obstacle:
    def obstacle() -> str | None:
        try:
            check()
        except ClusterError as error:
            return str(error)
        return None

    return obstacle


def find(setup: Setup) -> dict[str, Scenario]:
    """Every scenario by its name, in the order in which they run."""
    quick = ["--quick"] if setup.quick else []
    variables = [
        f"PYTHONPATH={_ROOT / 'tools'}:{_ROOT / 'tests'}",
        f"SLIPWAY_BIN={os.path.abspath(setup.slipwayd.parent)}",
    ]

    def python(module: str, *words: str, program: str = sys.executable) -> list[str]:
        directory = str(setup.scratch / "-".join([module, *(Path(word).name for word in words)]))
        return ["env", *variables, program, "-m", f"comparison.{module}", directory, *words, *quick]

    def peer(command: list[str], purpose: str, is_installed: Callable[[], bool]) -> Scenario:
        # unshare heeds no gentler signal, and the peer has nothing to save.
        obstacle = _peer_obstacle(purpose, is_installed)
        return Scenario(isolation.command(command), obstacle, signal.SIGKILL)

    bench = [str(setup.bench), str(setup.slipwayd), str(setup.scratch), *quick]
    names = subprocess.check_output([setup.bench, "--list"], text=True).split()
    hyperqueue = python("hyperqueue_jobs", program=str(_HYPERQUEUE_PYTHON))
    slurm = _test_bed_obstacle(slurm_commands.check)
    cluster = _test_bed_obstacle(kubernetes_commands.check)
    return {name: Scenario([*bench, name]) for name in names} | {
        "released": Scenario(python("released", str(setup.bench), str(setup.slipwayd))),
        "hyperqueue": peer(hyperqueue, "hyperqueue", _HYPERQUEUE_PYTHON.exists),
        "ray": peer(python("ray_jobs"), "ray", ray_cluster.RAY.exists),
        "apiserver": peer(python("api_server"), "cluster", programs.installed),
        "slurm": Scenario(python("slurm_jobs"), slurm),
        "slurm-restart": Scenario(python("slurm_restart"), slurm),
        "wide-job": Scenario(python("wide_job"), cluster),
        "cluster": Scenario(python("cluster_jobs"), cluster),
        "cluster-restart": Scenario(python("cluster_restart"), cluster),
        "cluster-unschedulable": Scenario(
            python("cluster_unschedulable", "kubernetes"), cluster, is_default=False
        ),
        "cluster-kubeflow": Scenario(
            python("cluster_unschedulable", "kubeflow"), cluster, is_default=False
        ),
    }
