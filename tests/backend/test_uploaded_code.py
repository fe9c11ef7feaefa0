"""Uploaded code runs alike on every backend."""

import tarfile

import pytest

from support.api import pb
from support.archives import archive, entry
from support.history import reasons
from support.specs import FOREVER, job


@pytest.fixture
def slipwayd(backend, deploy, tmp_path):
    return deploy("--storage-root", tmp_path / "storage", "--git-image", backend.image or "unused")


def paths(client, experiment_id):
    return [output.path for output in client.outputs(experiment_id).outputs]


@pytest.mark.parametrize("storage", [{}, {"storage": {}}], ids=["alone", "with-directories"])
def test_what_a_job_writes_beside_its_code_is_kept_for_retries_but_not_for_a_clone(client, storage):
    files = {
        "train": "#!/bin/sh\ncat latest; [ . -ef $CODE_PATH/current ] && echo within\n",
        "данные/v 1": "first\n",
    }
    snapshot = client.upload(archive(files, entry("latest", tarfile.SYMTYPE, "данные/v 1")))
    cmd = """
        ./train
        [ $SLIPWAY_ATTEMPT = 2 ] && exec test -f best.pt
        [ $SLIPWAY_INDEX = 0 ] || sleep 3600
        mkdir checkpoints; echo weights >checkpoints/model.pt
        ln -s $PWD/checkpoints/model.pt best.pt
        echo second >latest; exit 1
    """
    spec = job(cmd, roles={"Worker": 2}) | {"code": {"snapshot": snapshot.id}} | storage

    done = client.run(spec)
    clone = client.wait(
        client.clone(done.id, overrides=["meta.cmd=./train"]).id, pb.PHASE_SUCCEEDED
    )

    assert reasons(done) == ["EXIT_CODE", "UNSPECIFIED"]
    assert sorted(client.logs(done.id)) == ["second", "second", "within", "within"]
    assert paths(client, done.id) == ["checkpoints/model.pt", "данные/v 1"]
    assert client.download(done.id, "checkpoints/model.pt") == b"weights\n"
    assert done.status.job_directory.endswith(done.id)
    assert sorted(client.logs(clone.id)) == ["first", "first", "within", "within"]
    assert paths(client, clone.id) == []


def test_new_code_replaces_the_old_and_loses_none_of_the_jobs_files(client):
    def spec(cmd, files):
        return job(cmd) | {"code": {"snapshot": client.upload(archive(files)).id}}

    old = {"train.py": "old\n", "gone.py": "", "config": "uploaded\n"}
    created = client.create(spec(f"echo 7 >step; echo tuned >config; {FOREVER}", old))
    client.wait_for_log(created.id, "started")

    new = {"train.py": "new\n", "config": "edited\n"}
    client.update(created.id, spec("ls; cat train.py config step", new))

    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    listed = ["config", "config.before-attempt-2", "step", "train.py"]
    assert client.logs(done.id) == [*listed, "new", "edited", "7"]
    assert paths(client, done.id) == ["config.before-attempt-2", "step"]
    assert client.download(done.id, "config.before-attempt-2") == b"tuned\n"


def test_new_code_goes_through_no_link_of_the_jobs_and_removes_none(client):
    old = archive({"train.py": ""}, entry("last", tarfile.SYMTYPE, "train.py"))
    cmd = "mkdir real; echo mine >real/notes; ln -s real data; touch out; ln -sf real/notes last"
    created = client.create(
        job(f"{cmd}; {FOREVER}") | {"code": {"snapshot": client.upload(old).id}}
    )
    client.wait_for_log(created.id, "started")

    new = client.upload(archive({"data/notes": "theirs\n", "out/readme": ""}))
    client.update(created.id, job("cat last data/notes") | {"code": {"snapshot": new.id}})

    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert client.logs(done.id) == ["mine", "theirs"]
    assert paths(client, done.id) == ["out.before-attempt-2", "real/notes"]
