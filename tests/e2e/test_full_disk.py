"""The data directory of slipwayd runs out of room, and gets it back."""

import contextlib
import os

import pytest

from support import disks
from support.api import pb
from support.client import refused
from support.deployment import Deployment
from support.rest import Rest
from support.specs import FOREVER, job
from support.waiting import wait_until


@pytest.fixture
def cramped(tmp_path, show_logs_of):
    if os.geteuid() != 0:
        pytest.skip("it takes root to mount a small disk")
    deployment = Deployment(tmp_path)
    show_logs_of(deployment)
    deployment.data_dir.mkdir()
    disks.mount(deployment.data_dir, 64)
    with contextlib.ExitStack() as stack:
        stack.callback(disks.unmount, deployment.data_dir)
        stack.callback(deployment.close)
        deployment.start_slipwayd([])
        yield deployment


def readiness(deployment):
    answer = Rest.of(deployment).send("GET", "/readyz")
    return answer.status, b"disk: full" in answer.body


def test_a_log_leaves_room_for_the_store_and_what_it_loses_is_marked(cramped, tmp_path):
    client = cramped.client
    cmd = f"echo first; seq 4000000; until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo last"
    flood = client.create(job(cmd))

    client.wait_for(flood.id, lambda status: "worker-0 is losing output" in status.message)
    wait_until(lambda: readiness(cramped) == (503, True), "/readyz to tell")
    assert cramped.server("submitter").metrics()["slipway_disk_full"] == 1
    assert client.logs(client.run(job("echo small")).id) == ["small"]
    (tmp_path / "go").touch()

    assert "lost output" in client.wait(flood.id, pb.PHASE_SUCCEEDED).status.message
    batches = list(client.stream_logs(flood.id, plain=True))
    assert {each.drop_reason for each in batches if each.dropped_bytes} == {
        pb.DROP_REASON_NOT_STORED
    }
    output = b"".join(each.output for each in batches)
    assert output.startswith(b"first\n1\n2\n") and output.endswith(b"\n4000000\nlast\n")
    client.delete(flood.id)
    wait_until(lambda: readiness(cramped) == (200, False), "/readyz to recover")


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_on_a_full_disk_jobs_end_and_one_can_cancel_delete_and_restart(cramped, tmp_path, end):
    client, server = cramped.client, cramped.server("slipwayd")
    cmd = f"cd {tmp_path}; echo started >> starts; until [ -e go ]; do sleep 0.05; done; exit 7"
    ending, cancelled, deleted = (
        client.wait(client.create(job(each, backoffLimit=0)).id, pb.PHASE_RUNNING).id
        for each in (cmd, FOREVER, FOREVER)
    )

    with disks.filled(cramped.data_dir):
        with refused("RESOURCE_EXHAUSTED") as caught:
            client.create(job(), request_id="again")
        assert "disk is full" in caught.value.details()
        (tmp_path / "go").touch()
        assert client.wait(ending, pb.PHASE_FAILED).status.attempts[0].cause.exit_code == 7
        getattr(server, end)()
        with disks.filled(cramped.data_dir, "more"):
            server.start()
            client.cancel(cancelled)
            client.wait(cancelled, pb.PHASE_CANCELLED)
            client.delete(deleted)
            cramped.wait_for_no_job_processes()
            assert readiness(cramped) == (503, True)

    assert (tmp_path / "starts").read_text() == "started\n"
    client.run(job(), request_id="again")
    assert len(client.list()) == 3


def test_a_queued_job_waits_for_room_and_spends_no_retry(cramped):
    client = cramped.client
    whole = {"Worker": {"resources": "cpu=4096"}}
    first, second = (client.create(job(each, roles=whole)).id for each in (FOREVER, "true"))
    client.wait_for(second, lambda status: "waiting for CPU" in status.message)

    with disks.filled(cramped.data_dir):
        client.cancel(first)
        client.wait_for(second, lambda status: "disk is full" in status.message)

    assert len(client.wait(second, pb.PHASE_SUCCEEDED).status.attempts) == 1


def test_once_even_the_reserve_is_used_up_the_status_says_so(cramped):
    client = cramped.client
    running = client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)

    with disks.filled(cramped.data_dir):
        with refused("RESOURCE_EXHAUSTED"):
            for turn in range(1000):
                client.update(running.id, job(FOREVER, meta={"name": f"n{turn}"}))
        assert "the disk of the store is full" in client.get(running.id).status.message

    client.cancel(running.id)
    client.wait(running.id, pb.PHASE_CANCELLED)
