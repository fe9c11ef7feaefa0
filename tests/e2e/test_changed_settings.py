"""A restart with another store, or without a target."""

import contextlib
import sqlite3

import pytest

from support.api import pb
from support.client import refused
from support.history import replica_states
from support.server import refusal
from support.specs import FOREVER, job
from support.waiting import wait_until


@pytest.mark.parametrize("loss", ["cut to nothing", "another database"])
def test_an_empty_store_is_refused_beside_a_submitter_with_a_history(slipwayd, tmp_path, loss):
    server = slipwayd.server("slipwayd")
    slipwayd.client.run(job())
    server.stop()
    flags = ["--database", f"sqlite://{tmp_path}/other"] if loss == "another database" else []
    if not flags:
        (slipwayd.data_dir / "experiment/experiments.db").write_bytes(b"")

    said = refusal("slipwayd", slipwayd.data_dir, "--log-format=text", *flags)

    assert "--restore-from" in said
    installation = said.split("--accept-installation ")[-1][:12]
    server.flags += [*flags, "--accept-installation", installation]
    server.start()
    assert [each.id for each in slipwayd.client.list()] == []
    slipwayd.client.run(job())


def test_an_empty_file_beside_its_log_is_left_as_it_is(slipwayd, tmp_path):
    server = slipwayd.server("slipwayd")
    done = slipwayd.client.run(job())
    server.kill()
    store = slipwayd.data_dir / "experiment/experiments.db"
    whole = store.read_bytes()
    store.write_bytes(b"")

    assert "is empty, but its log" in refusal("slipwayd", slipwayd.data_dir)

    store.write_bytes(whole)
    server.start()
    assert slipwayd.client.get(done.id) == done


def test_a_service_with_an_empty_store_takes_no_job_and_disturbs_none(services, tmp_path):
    running = services.client.wait(services.client.create(job(FOREVER)).id, pb.PHASE_RUNNING)
    experiment = services.servers["experiment"]
    flags = experiment.flags
    experiment.flags = [*flags, "--database", f"sqlite://{tmp_path}/other"]
    experiment.restart()

    with refused("FAILED_PRECONDITION") as caught:
        services.client.create(job())

    assert "--accept-installation" in caught.value.details()
    experiment.flags = flags
    experiment.restart()
    services.client.run(job())
    assert services.client.get(running.id).status.phase == pb.PHASE_RUNNING


def test_experiments_of_a_removed_target_can_be_ended_and_block_nobody(deploy, tmp_path):
    deployment = deploy("--max-running", "4")
    client, server = deployment.client, deployment.server("slipwayd")
    token = ["--token-file", deployment.data_dir / "token"]
    spare = deployment.start_server(
        "spare", token, data_dir=deployment.directory / "spare", program="slipway-submitter"
    )
    without = server.flags
    server.flags = [*without, "--target", f"spare={spare.addresses['grpc']}"]
    server.restart()
    there = job(FOREVER, meta={"target": "spare"})
    secret = {"launch_context": {"environment": [b"PATH=/usr/bin:/bin", b"KEY=hunter2"]}}
    kept, cancelled, deleted, other = (
        client.wait(client.create(there, **secret).id, pb.PHASE_RUNNING).id for _ in range(4)
    )
    queued = client.create(there).id

    with_spare, server.flags = server.flags, without
    server.restart()

    client.run(job())
    assert "no longer has" in client.get(kept).status.message
    for each in (cancelled, other, queued):
        client.cancel(each)
        client.wait(each, pb.PHASE_CANCELLED)
    assert "has not been stopped" in client.get(cancelled).status.message
    assert replica_states(client.get(cancelled).status.attempts[0]) == {"Worker/0": "FAILED"}
    client.delete(deleted)
    store = f"file:{deployment.data_dir}/experiment/experiments.db?mode=ro"

    def active():
        with contextlib.closing(sqlite3.connect(store, uri=True)) as database:
            return database.execute("SELECT id FROM experiments WHERE active").fetchall()

    wait_until(lambda: active() == [(kept,)], "the tombstone to go")

    def running():
        variables = (each.info["environ"] or {} for each in deployment.job_processes())
        return {each.get("SLIPWAY_EXPERIMENT_ID") for each in variables} - {None}

    # Under another name, its submitter stops what has been ended, and only that.
    server.flags = [*without, "--target", f"renamed={spare.addresses['grpc']}"]
    server.restart()
    wait_until(lambda: running() == {kept}, "the others to be stopped")

    server.flags = with_spare
    server.restart()
    assert client.wait_for(kept, lambda status: not status.message).status.phase == pb.PHASE_RUNNING
