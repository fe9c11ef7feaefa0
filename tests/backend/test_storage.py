"""The work, data and job directories, on a host directory that the submitter can reach."""

import pytest

from support.api import pb
from support.client import refused
from support.specs import job


@pytest.fixture
def root(tmp_path):
    (tmp_path / "storage/data/digits").mkdir(parents=True)
    (tmp_path / "storage/data/digits/labels").write_text("0 1 2\n")
    return tmp_path / "storage"


@pytest.fixture
def slipwayd(deploy, root):
    return deploy("--storage-root", root)


def stored(cmd, **storage):
    return job(cmd, framework="PyTorch") | {"storage": storage}


def paths(client, experiment_id):
    return [output.path for output in client.outputs(experiment_id).outputs]


def test_a_job_finds_its_three_directories_and_deleting_it_keeps_the_files(client, root):
    script = """
        cat "$SLIPWAY_DATA_DIR/labels" > "$SLIPWAY_WORK_DIR/copy" &&
        mkdir "$SUBMARINE_TENSORBOARD_LOG_DIR" && echo 7 > "$SUBMARINE_TENSORBOARD_LOG_DIR/events"
    """
    work = {"subPath": "my runs/v2", "mountPath": "/home/me"}
    done = client.run(stored(script, work=work, data={"subPath": "digits"}))

    assert paths(client, done.id) == ["tensorboard/events"]
    assert client.download(done.id, "tensorboard/events") == b"7\n"
    client.delete(done.id)
    with refused("NOT_FOUND"):
        client.outputs(done.id)
    assert (root / "users/admin/my runs/v2/copy").read_text() == "0 1 2\n"
    assert (root / "users/admin/jobs" / done.id / "tensorboard/events").exists()


def test_the_job_directory_is_kept_across_retries_and_new_for_a_clone(client):
    script = 'cd "$SLIPWAY_JOB_DIR"; echo $SLIPWAY_ATTEMPT >> tries; [ $SLIPWAY_ATTEMPT = 2 ]'
    first = client.run(stored(script))
    clone = client.wait(client.clone(first.id).id, pb.PHASE_SUCCEEDED)

    assert client.download(first.id, "tries") == client.download(clone.id, "tries") == b"1\n2\n"


def test_without_storage_or_code_only_a_pod_lacks_a_job_directory(backend, client):
    done = client.run(job('[ ! "$SLIPWAY_JOB_DIR" ] || touch "$SLIPWAY_JOB_DIR/model"'))

    if not backend.image:
        assert paths(client, done.id) == ["model"]
    else:
        with refused("FAILED_PRECONDITION"):
            client.outputs(done.id)


def test_a_link_made_by_one_job_does_not_lead_the_next_out_of_the_users_area(client, root):
    (root / "users/other").mkdir(parents=True)
    client.run(stored('ln -s ../../other "$SLIPWAY_WORK_DIR/door"'))

    with refused("INVALID_ARGUMENT") as error:
        client.create(stored("true", work={"subPath": "work/door/new"}))

    assert "storage.work.subPath" in error.value.details()
    assert list((root / "users/other").iterdir()) == []


def test_a_link_made_by_one_attempt_fails_the_next(client, root):
    (root / "users/other").mkdir(parents=True)
    script = 'cd "$SLIPWAY_WORK_DIR" && mv jobs old && ln -s ../other jobs; exit 1'

    failed = client.run(stored(script, work={"subPath": "."}), expect=pb.PHASE_FAILED)

    assert (failed.status.reason, len(failed.status.attempts)) == (pb.REASON_REJECTED, 2)
    assert "storage.job.subPath" in failed.status.message
    assert list((root / "users/other").iterdir()) == []
