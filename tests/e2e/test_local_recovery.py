"""The local backend after a crash, a power cut or a sleep. Its GPU is only a number."""

import contextlib
import time

import grpc
import pytest

from support.api import pb
from support.archives import archive
from support.history import reasons
from support.specs import job
from support.waiting import wait_until

GPU = {"Worker": {"resources": "gpu=1"}}


@pytest.fixture
def one_gpu(deploy):
    return deploy("--local-gpus", "1")


def holder(directory, cmd):
    """It notes its start, and fails at once if another job holds the GPU."""
    script = f"echo $SLIPWAY_EXPERIMENT_ID >> {directory}/starts; {cmd}"
    return job(f"flock -n {directory}/gpu sh -c '{script}'", roles=GPU, backoffLimit=0)


def test_a_job_with_code_keeps_its_gpu_through_a_kill_just_after_its_launch(one_gpu, tmp_path):
    client, server = one_gpu.client, one_gpu.server("slipwayd")
    code = {"snapshot": client.upload(archive({"a": ""})).id}
    blocker = client.wait(client.create(holder(tmp_path, "sleep 3600")).id, pb.PHASE_RUNNING)
    first = client.create(
        holder(tmp_path, f"kill -9 {server.process.pid}; sleep 2") | {"code": code}
    )
    client.wait_for(first.id, lambda status: "GPU" in status.message)
    second = client.create(holder(tmp_path, "true"))
    client.wait_for(second.id, lambda status: "GPU" in status.message)

    client.cancel(blocker.id)
    server.process.wait()
    server.start()

    for each in (first, second):
        client.wait(each.id, pb.PHASE_SUCCEEDED)
    assert (tmp_path / "starts").read_text().split() == [blocker.id, first.id, second.id]


def test_a_job_that_the_ledger_has_lost_is_stopped_before_its_gpu_is_given_away(one_gpu, tmp_path):
    client, server = one_gpu.client, one_gpu.server("slipwayd")
    slow_to_stop = 'trap "sleep 1; exit" TERM; echo up; while :; do sleep 0.1; done'
    lost = client.create(holder(tmp_path, slow_to_stop))
    client.wait(lost.id, pb.PHASE_RUNNING)
    client.wait_for_log(lost.id, "up")

    server.kill()
    one_gpu.lose_ledger()
    server.start()

    client.run(holder(tmp_path, "true"))
    assert reasons(client.wait(lost.id, pb.PHASE_FAILED)) == ["LOST"]
    one_gpu.wait_for_no_job_processes()


@pytest.mark.parametrize("ledger", ["kept", "lost"])
def test_a_power_cut_just_after_a_launch_does_not_start_it_again(one_gpu, tmp_path, ledger):
    client, server = one_gpu.client, one_gpu.server("slipwayd")
    blocker = client.wait(client.create(holder(tmp_path, "sleep 3600")).id, pb.PHASE_RUNNING)
    cut = client.create(holder(tmp_path, f"kill -9 {server.process.pid}; sleep 3600"))
    client.cancel(blocker.id)
    server.process.wait()

    one_gpu.cut_power()
    if ledger == "lost":
        one_gpu.lose_ledger()
    server.start()

    assert reasons(client.wait(cut.id, pb.PHASE_FAILED)) == ["LOST"]
    assert (tmp_path / "starts").read_text().split() == [blocker.id, cut.id]


def test_a_sleep_of_server_and_job_is_no_stall_and_a_real_silence_still_is(slipwayd, tmp_path):
    client = slipwayd.client
    chatty = f"until [ -e {tmp_path}/quiet ]; do echo tick; sleep 0.2; done; sleep 3600"
    created = client.create(job(chatty, stallTimeoutSeconds=3, backoffLimit=0))
    client.wait(created.id, pb.PHASE_RUNNING)

    with slipwayd.asleep():
        time.sleep(4)

    def count_ticks():
        # A server that wakes drops the connections whose pings it slept through.
        with contextlib.suppress(grpc.RpcError):
            return len(client.logs(created.id))
        return 0

    ticks = wait_until(count_ticks, "the log")
    wait_until(lambda: count_ticks() > ticks + 5 or not slipwayd.job_processes(), "ticks")
    assert client.get(created.id).status.phase == pb.PHASE_RUNNING
    (tmp_path / "quiet").touch()
    assert reasons(client.wait(created.id, pb.PHASE_FAILED)) == ["STALLED"]
