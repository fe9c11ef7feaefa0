"""The backend suite: what every backend must do alike.

Jobs here use only what busybox has, and nothing of the host's file system, unless they run through
`host_client`.
"""

import pytest
import yaml

from support.api import pb
from support.cluster import HOST_IMAGE, host_files
from support.paths import ROOT, conda_program
from support.specs import FOREVER, job


@pytest.fixture
def deploy(backend, deploy):
    """As everywhere, but on each backend in turn."""

    def start(*flags):
        deployment = deploy(*backend.flags, *flags, env=backend.env)
        deployment.client.image = backend.image
        deployment.client.workers_framework = backend.workers_framework
        return deployment

    return start


@pytest.fixture
def host_client(backend, deploy, tmp_path):
    """A client whose jobs have this machine's programs, bash among them, and a storage.

    They also have today's frameworks, and the scripts of `programs/` in $PROGRAMS.
    """
    frameworks = conda_program("frameworks", "python3").parents[1]
    programs = ROOT / "tests/backend/programs"
    flags = ["--storage-root", tmp_path / "storage"]
    if backend.image:
        volumes, mounts = host_files(frameworks, programs)
        main = {"name": "main", "volumeMounts": mounts}
        flags += [
            "--pod-patch",
            yaml.safe_dump({"spec": {"volumes": volumes, "containers": [main]}}),
        ]
    client = deploy(*flags).client
    client.image = backend.image and HOST_IMAGE
    client.env_vars = {
        "PATH": f"{frameworks}/bin:/usr/bin:/bin",
        "PROGRAMS": str(programs),
        "HOME": "/tmp" if backend.image else str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    return client


@pytest.fixture
def occupant(backend, client):
    """A running experiment that leaves no room for another like it."""
    spec = job(FOREVER, roles={"Worker": {"resources": backend.most_of_the_machine}})
    return client.wait(client.create(spec).id, pb.PHASE_RUNNING)
