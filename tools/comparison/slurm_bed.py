"""A Slurm test bed, and a Slipway on it, for the length of a scenario."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from support.deployment import Deployment
from support.slurm import Slurm


@contextlib.contextmanager
def cluster(directory: Path) -> Iterator[Slurm]:
    """Makes `directory`."""
    directory.mkdir()
    slurm = Slurm(directory / "cluster")
    try:
        yield slurm.up()
    finally:
        slurm.down()


@contextlib.contextmanager
def slipway(slurm: Slurm) -> Iterator[Deployment]:
    """With the backend's default settings."""
    with contextlib.closing(Deployment(slurm.directory.parent, slurm.env)) as deployment:
        deployment.start_slipwayd(["--backend=slurm"])
        yield deployment
