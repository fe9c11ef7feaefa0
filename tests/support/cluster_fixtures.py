"""Fixtures of the tests that need Kubernetes. Such tests get the mark `cluster`."""

import fcntl
import os

import pytest

from support import controllers
from support.backend import Backend
from support.cluster import BUSYBOX, Cluster, why_no_cluster

# JobSet's Jobs and pods are those of `kubernetes`, so the two take turns at the same tests.
CLUSTER_BACKENDS = ["jobset" if controllers.directory() else "kubernetes", "kubeflow"]


def _skip_without_cluster():
    if reason := why_no_cluster():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One cluster for all of a run's workers, with the controllers or their stand-ins."""
    _skip_without_cluster()
    directory, owner = tmp_path_factory.getbasetemp(), os.getpid()
    if "PYTEST_XDIST_WORKER" in os.environ:
        directory, owner = directory.parent, os.getppid()
    shared = Cluster(directory / "cluster")
    with open(directory / "cluster.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared.directory / "ready").exists():
            shared.up(owner, with_controllers=True)
    return shared


@pytest.fixture
def own_cluster(tmp_path):
    """Starts a cluster for a test that would disturb others. Name it before `deploy`."""
    _skip_without_cluster()
    own = Cluster(tmp_path / "cluster")

    def start(with_controllers, nodes=1, node_patience=600):
        own.up(
            os.getpid(), with_controllers, f"--nodes={nodes}", f"--node-patience={node_patience}"
        )
        return own

    yield start
    own.down()


def _backend(name, cluster, **fields):
    # Tests share the nodes, so one that fills them does so with CPUs that only it knows of.
    cpus = cluster.new_resource("cpu", 3)
    flags = ("--backend", name, "--kubeconfig", cluster.kubeconfig)
    return Backend(name, flags, image=BUSYBOX, most_of_the_machine=f"{cpus}=2", **fields)


@pytest.fixture
def kubernetes_backend(cluster):
    return _backend("kubernetes", cluster)


@pytest.fixture
def jobset_backend(cluster):
    return _backend("jobset", cluster)


@pytest.fixture
def kubeflow_backend(cluster):
    return _backend("kubeflow", cluster, workers_framework="PyTorch")


def pytest_configure(config):
    config.addinivalue_line("markers", "cluster: needs tools/test-cluster, and so root")
    config.addinivalue_line("markers", "stand_in: tests a stand-in, or plays a controller itself")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        if backend in CLUSTER_BACKENDS or {"cluster", "own_cluster"} & {*item.fixturenames}:
            item.add_marker("cluster")
