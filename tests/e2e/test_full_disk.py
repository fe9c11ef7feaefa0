"""The data directory of slipwayd runs out of room, and gets it back."""

import contextlib
import os

import pytest

from support import disks
from support.api import pb
from support.client import refused
from support.deployment import Deployment
from support.specs import job
from support.waiting import wait_until


@pytest.fixture
def cramped(tmp_path, show_logs_of):
    if os.geteuid() != 0:
        pytest.skip("it takes root to mount a small disk")
    deployment = Deployment(tmp_path)
    show_logs_of(deployment)
    deployment.data_dir.mkdir()
    disks.mount(deployment.data_dir, 32)
    with contextlib.ExitStack() as stack:
        stack.callback(disks.unmount, deployment.data_dir)
        stack.callback(deployment.close)
        deployment.start_slipwayd([])
        yield deployment


def test_a_create_is_refused_and_a_result_waits_until_there_is_room(cramped, tmp_path):
    client = cramped.client
    cmd = f"cd {tmp_path}; echo started >> starts; until [ -e go ]; do sleep 0.05; done; exit 7"
    running = client.create(job(cmd, backoffLimit=0))
    client.wait(running.id, pb.PHASE_RUNNING)

    with disks.filled(cramped.data_dir):
        with refused("RESOURCE_EXHAUSTED"):
            client.create(job(), request_id="again")
        (tmp_path / "go").touch()
        failures = "slipway_submitter_ledger_failures_total"
        wait_until(lambda: cramped.server("submitter").metrics()[failures], "a failed write")
        assert client.get(running.id).status.phase == pb.PHASE_RUNNING

    failed = client.wait(running.id, pb.PHASE_FAILED)
    assert failed.status.attempts[0].cause.exit_code == 7
    assert (tmp_path / "starts").read_text() == "started\n"
    client.run(job(), request_id="again")
    assert len(client.list()) == 2
