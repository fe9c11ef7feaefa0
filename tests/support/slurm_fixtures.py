"""Fixtures of the tests that need Slurm. Such tests get the mark `slurm`."""

import pytest

from support.backend import Backend
from support.slurm import FLAGS, Slurm, why_no_slurm


def _skip_without_slurm():
    if reason := why_no_slurm():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def _workers_slurm(tmp_path_factory):
    _skip_without_slurm()
    cluster = Slurm(tmp_path_factory.mktemp("slurm") / "cluster")
    yield cluster.up()
    cluster.down()


@pytest.fixture
def slurm(_workers_slurm):
    """The cluster of this worker's tests, which run one at a time. Name it before `deploy`."""
    yield _workers_slurm
    for path in _workers_slurm.stand_ins.iterdir():
        path.unlink()
    _workers_slurm.wait_until_idle()


@pytest.fixture
def own_slurm(tmp_path):
    """Starts a cluster with these settings, for a test that harms it. Name it before `deploy`."""
    _skip_without_slurm()
    cluster = Slurm(tmp_path / "cluster")
    yield cluster.up
    cluster.down()


@pytest.fixture
def slurm_backend(slurm):
    return Backend("slurm", FLAGS, env=slurm.env, most_of_the_machine="cpu=20")


@pytest.fixture
def on_slurm(deploy):
    """Starts slipwayd on a cluster, with more flags."""
    return lambda cluster, *flags, **env: deploy(*FLAGS, *flags, env=cluster.env | env)


def pytest_configure(config):
    config.addinivalue_line("markers", "slurm: needs tools/test-slurm, and so root")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        if backend == "slurm" or {"slurm", "own_slurm"} & {*item.fixturenames}:
            item.add_marker("slurm")
