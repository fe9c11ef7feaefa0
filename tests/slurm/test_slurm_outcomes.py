"""What Slurm does to a job, and what Slipway makes of it."""

import pytest

from support.api import pb
from support.history import reasons, replica_states
from support.slurm import WHOLE_NODE
from support.specs import FOREVER, job
from support.waiting import wait_until

# Its first attempt saves when it is told to, and then exits 0 with its work unfinished.
SAVES = """
    cd $SLIPWAY_JOB_DIR
    [ $SLIPWAY_ATTEMPT = 1 ] || exec cat checkpoint
    sh -c 'trap "echo saved >checkpoint; exit 0" TERM; echo ready; sleep 3600 & wait'
"""
ON_ALL_NODES = {"Worker": {"replicas": 3, "resources": WHOLE_NODE}}


def running(client, spec, count=1):
    created = client.create(spec)
    client.wait_for_log(created.id, "ready", count=count)
    return client.wait(created.id, pb.PHASE_RUNNING)


def preempt(slurm):
    slurm("sbatch", "--partition=urgent", "--gres=gpu:1", "--output=/dev/null", "--wrap=true")


def test_a_preempted_job_saves_and_is_retried_free_of_charge(slurm, on_slurm):
    client = on_slurm(slurm).client
    started = running(client, job(SAVES, roles=ON_ALL_NODES, backoffLimit=0), count=3)

    preempt(slurm)

    done = client.wait(started.id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert done.status.attempts[0].message == f"Slurm job {slurm.job_of(done.id)} was preempted"
    assert client.logs(done.id) == ["saved"] * 3


def test_a_job_that_ends_within_its_grace_time_was_still_preempted(own_slurm, on_slurm):
    slurm = own_slurm()
    slurm("scontrol", "update", "partition=main", "gracetime=60")
    client = on_slurm(slurm).client
    started = running(client, job(SAVES, roles=ON_ALL_NODES, backoffLimit=0), count=3)

    preempt(slurm)

    done = client.wait(started.id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert done.status.attempts[0].message.endswith(" was preempted")


def test_a_job_that_meets_the_time_limit_saves_and_goes_on_up_to_a_cap(slurm, on_slurm):
    clients = [on_slurm(slurm, *flags).client for flags in ([], ["--max-time-limits=0"])]
    spec = job(SAVES, roles={"Worker": 2}, backoffLimit=0) | {"slurm": {"partition": "brief"}}
    ids = [client.create(spec).id for client in clients]

    done, failed = (client.wait(each) for client, each in zip(clients, ids, strict=True))

    assert reasons(done) == ["TIME_LIMIT", "UNSPECIFIED"]
    assert set(replica_states(done.status.attempts[0]).values()) == {"STOPPED"}
    assert clients[0].logs(done.id) == ["saved"] * 2
    # The warning came in time.
    assert slurm.jobs(done.id)[0][1] != "TIMEOUT"
    assert (failed.status.phase, reasons(failed)) == (pb.PHASE_FAILED, ["TIME_LIMIT"])
    assert "--max-time-limits" in failed.status.message


@pytest.mark.parametrize("phase", ["running", "pending"])
def test_a_cancel_from_outside_is_not_retried_and_is_no_success(slurm, on_slurm, phase):
    client = on_slurm(slurm).client
    spec = job(SAVES, roles=ON_ALL_NODES)
    first = running(client, spec, count=3)
    victim = first if phase == "running" else client.create(spec)
    client.wait_for(victim.id, lambda status: phase == "running" or "Slurm job" in status.message)

    slurm("scancel", slurm.job_of(victim.id))

    failed = client.wait(victim.id, pb.PHASE_FAILED)
    assert reasons(failed) == ["LOST"]
    assert "was cancelled from outside Slipway" in failed.status.message


def test_a_suspended_job_does_not_stall(slurm, on_slurm):
    client = on_slurm(slurm).client
    started = running(client, job("while echo ready; do sleep 0.5; done", stallTimeoutSeconds=10))
    job_id = slurm.job_of(started.id)

    slurm("scontrol", "suspend", job_id)

    client.wait_for(started.id, lambda status: status.message == "worker-0 is suspended by Slurm")
    # One that is silent from now on stalls, so the suspended one would have by then.
    client.run(job(FOREVER, stallTimeoutSeconds=11, backoffLimit=0), expect=pb.PHASE_FAILED)
    assert reasons(client.get(started.id)) == ["UNSPECIFIED"]
    slurm("scontrol", "resume", job_id)
    client.wait_for(started.id, lambda status: status.message == "")


def test_outcomes_are_true_after_slurm_has_forgotten_the_jobs(own_slurm, on_slurm, tmp_path):
    slurm = own_slurm(MinJobAge=2, SchedulerParameters="batch_sched_delay=0,bf_interval=1")
    deployment = on_slurm(slurm)
    client = deployment.client
    later = f"echo ready; until [ -e {tmp_path}/go ]; do sleep 0.1; done; "
    hog = "dd if=/dev/zero of=/dev/null bs=160M count=1"
    small = {"Worker": {"resources": "memory=64Mi"}}
    specs = {
        "success": job(later + "true"),
        "exit": job(later + "exit 7", backoffLimit=0),
        "memory": job(later + hog, roles=small, backoffLimit=0),
        "cancel": job(SAVES),
        "preemption": job(SAVES, roles={"Worker": {"resources": "gpu=2"}}),
    }
    ids = {
        name: running(client, spec | {"slurm": {"constraint": "large"}}).id
        for name, spec in specs.items()
    }
    lost = running(client, job(SAVES) | {"slurm": {"constraint": "small"}})
    ids["node"], node = lost.id, lost.status.attempts[0].replicas[0].node
    deployment.server("submitter").kill()

    (tmp_path / "go").touch()
    slurm("scancel", slurm.job_of(ids["cancel"]))
    slurm("sbatch", "-purgent", "-Clarge", "--gres=gpu:1", "--output=/dev/null", "--wrap=true")
    slurm.stop(node)
    slurm("scontrol", "update", f"nodename={node}", "state=down", "reason=test")
    (deployment.data_dir / f"submitter/backend/work/{lost.id}/checkpoint").touch()
    wait_until(lambda: not slurm.jobs(), "Slurm to forget all jobs", timeout=300)
    deployment.server("submitter").start()

    ended = {name: client.wait(each) for name, each in ids.items()}
    assert {name: reasons(each) for name, each in ended.items()} == {
        "success": ["UNSPECIFIED"],
        "exit": ["EXIT_CODE"],
        "memory": ["OOM_KILLED"],
        "cancel": ["LOST"],
        "preemption": ["PREEMPTED", "UNSPECIFIED"],
        "node": ["PREEMPTED", "UNSPECIFIED"],
    }
    assert ended["exit"].status.attempts[0].cause.exit_code == 7


def test_the_accounts_tell_of_a_forgotten_job_that_never_began(slurm, on_slurm):
    deployment = on_slurm(slurm)
    client = deployment.client
    running(client, job(SAVES, roles=ON_ALL_NODES), count=3)
    created = client.create(job(roles=ON_ALL_NODES))
    client.wait_for(created.id, lambda status: "(Resources)" in status.message)
    [(job_id, _, name)] = slurm.jobs(created.id, "Name")

    slurm.stand_in("sacct", f"echo '{job_id}|CANCELLED by 1000|{name}'")
    slurm.stand_in("squeue", f'$REAL "$@" | sed /{created.id}/d')

    failed = client.wait(created.id, pb.PHASE_FAILED)
    slurm("scancel", job_id)
    assert reasons(failed) == ["LOST"]
    assert "was cancelled from outside Slipway" in failed.status.message


def test_a_lost_node_is_the_cause_though_its_peer_fails_long_before_slurm_notices(
    own_slurm, on_slurm, tmp_path
):
    slurm = own_slurm(KillWait=2)
    client = on_slurm(slurm, "--stop-grace=1s").client
    cmd = f"""
        [ $SLIPWAY_ATTEMPT = 1 ] || exit 0
        echo ready; until [ -e {tmp_path}/lost ]; do sleep 0.1; done; exit 1
    """
    roles = {"Worker": {"replicas": 2, "resources": WHOLE_NODE}}
    started = running(client, job(cmd, roles=roles, backoffLimit=0), count=2)
    node = started.status.attempts[0].replicas[1].node

    slurm.stop(node)
    (tmp_path / "lost").touch()
    client.wait_for(started.id, lambda status: status.attempts[0].replicas[0].exit_code == 1)
    slurm("scontrol", "update", f"nodename={node}", "state=down", "reason=test")

    done = client.wait(started.id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert done.status.attempts[0].message == f"worker-1 was preempted: its node {node} was lost"


def test_while_the_controller_is_away_jobs_run_end_stop_and_wait(own_slurm, on_slurm, tmp_path):
    slurm = own_slurm(MessageTimeout=2)
    deployment = on_slurm(slurm)
    client = deployment.client
    ending = running(client, job(f"echo ready; until [ -e {tmp_path}/go ]; do sleep 0.1; done"))
    stopping = running(client, job(SAVES))

    slurm.stop("controller")

    waiting = client.create(job("echo ran"))
    client.wait_for(waiting.id, lambda status: "Unable to contact slurm" in status.message)
    away = "slipway_slurm_controller_away"
    wait_until(lambda: deployment.server("submitter").metrics()[away] == 1, "the gauge")
    (tmp_path / "go").touch()
    client.cancel(stopping.id)
    assert reasons(client.wait(ending.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    client.wait(stopping.id, pb.PHASE_CANCELLED)
    assert client.download(stopping.id, "checkpoint") == b"saved\n"
    slurm.start("controller")
    assert reasons(client.wait(waiting.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert client.logs(waiting.id) == ["ran"]
