"""The test bed's hosts are as separate as the tests need them to be."""

import subprocess
import uuid
from pathlib import Path


def test_each_host_has_shared_memory_of_its_own(slurm):
    path = Path("/dev/shm", uuid.uuid4().hex)

    def succeeds(host, *command):
        return subprocess.run([*slurm.on(host), *command]).returncode == 0

    for host in ("login", "n1", "n2", "n3"):
        assert not succeeds(host, "test", "-e", path)
        assert succeeds(host, "touch", path)
    assert not path.exists()
