"""Uploaded code runs alike on every backend."""

import tarfile

import pytest

from support.api import pb
from support.archives import archive, entry
from support.history import reasons
from support.specs import job


@pytest.fixture
def slipwayd(backend, deploy, tmp_path):
    return deploy("--storage-root", tmp_path / "storage", "--git-image", backend.image or "unused")


@pytest.mark.parametrize("storage", [{}, {"storage": {}}], ids=["alone", "with-directories"])
def test_every_replica_retry_and_clone_starts_in_a_fresh_copy(client, storage):
    files = {
        "train": "#!/bin/sh\ncat latest; [ $(pwd) = $CODE_PATH/current ] && echo within\n",
        "данные/v 1": "first\n",
    }
    snapshot = client.upload(archive(files, entry("latest", tarfile.SYMTYPE, "данные/v 1")))
    cmd = "./train; [ $SLIPWAY_ATTEMPT = 2 ] || { echo spoilt > latest; exit 1; }"
    spec = job(cmd, roles={"Worker": 2}) | {"code": {"snapshot": snapshot.id}} | storage

    done = client.run(spec)
    retried = client.logs(done.id)
    clone = client.clone(done.id, overrides=["meta.cmd=./train"])
    client.delete(done.id)

    assert reasons(done) == ["EXIT_CODE", "UNSPECIFIED"]
    client.wait(clone.id, pb.PHASE_SUCCEEDED)
    assert (
        sorted(retried) == sorted(client.logs(clone.id)) == ["first", "first", "within", "within"]
    )
