"""The backend suite: what every backend must do alike.

Jobs here use only what busybox has, and nothing of the host's file system.
"""

import pytest

from support.api import pb
from support.specs import FOREVER, job


@pytest.fixture
def deploy(backend, deploy):
    """As everywhere, but on each backend in turn."""

    def start(*flags):
        deployment = deploy(*backend.flags, *flags)
        deployment.client.image = backend.image
        deployment.client.workers_framework = backend.workers_framework
        return deployment

    return start


@pytest.fixture
def occupant(backend, client):
    """A running experiment that leaves no room for another like it."""
    spec = job(FOREVER, roles={"Worker": {"resources": backend.most_of_the_machine}})
    return client.wait(client.create(spec).id, pb.PHASE_RUNNING)
