"""A Kubernetes test bed of one node, and a Slipway on it, for the length of a measurement."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from comparison.connection import Connection
from support.cluster import Cluster
from support.deployment import Deployment
from support.tenant import Tenant
from testbeds.kubernetes.state import State

# What no node has, for the `kubernetes` of a spec.
UNSCHEDULABLE = {"nodeSelector": {"pool": "none"}}
# What Slipway then says of the job.
SCHEDULERS_REASON = "cannot be scheduled"


@contextlib.contextmanager
def cluster(directory: Path, with_controllers: bool = False) -> Iterator[Cluster]:
    bed = Cluster(directory)
    try:
        bed.up(os.getpid(), with_controllers, "--nodes=1")
        yield bed
    finally:
        bed.down()


def connect(bed: Cluster) -> contextlib.closing[Connection]:
    return contextlib.closing(Connection(State(bed.directory)))


def bare_namespace(bed: Cluster) -> Tenant:
    """A new namespace that no Slipway serves."""
    return Tenant(bed, "kubernetes", None)


@contextlib.contextmanager
def slipway(
    bed: Cluster, directory: Path, backend: str = "kubernetes", *flags: str
) -> Iterator[Tenant]:
    """Separate services in a new `directory`, with a new namespace. The submitter gets `flags`."""
    directory.mkdir()
    with contextlib.closing(Deployment(directory)) as deployment:

        def deploy(flags_of: dict[str, list[str]]) -> Deployment:
            deployment.start_services([], flags_of)
            return deployment

        tenant = Tenant(bed, backend, deploy)
        tenant.start(*flags)
        yield tenant
