"""Fixtures that give a test a namespace of its own."""

import pytest

from support.cluster_fixtures import CLUSTER_BACKENDS
from support.tenant import Tenant


@pytest.fixture(params=CLUSTER_BACKENDS)
def tenant(request, cluster, deploy):
    """On each cluster backend."""
    return Tenant(cluster, request.param, deploy)


@pytest.fixture
def kubernetes(cluster, deploy):
    """For what is the same code on both backends, or is this one's alone."""
    return Tenant(cluster, "kubernetes", deploy)


@pytest.fixture
def kubeflow(cluster, deploy):
    return Tenant(cluster, "kubeflow", deploy)


@pytest.fixture
def jobset(cluster, deploy):
    return Tenant(cluster, "jobset", deploy)
