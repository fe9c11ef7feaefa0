"""No job is lost or doubled, whatever sbatch, the submitter and the controller do."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.api import pb
from support.checker import NOTE_START, History, check
from support.client import insist
from support.history import reasons
from support.load import Load
from support.search_kills import SEEDS
from support.slurm import FLAGS, WHOLE_NODE
from support.specs import FOREVER, job
from support.waiting import wait_until

TIMES_OUT = (
    "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation'; "
    "exit 1"
)
ONLY_AT_FIRST = '[ ! -e $HERE/first ] || exec $REAL "$@"; cat >$HERE/first'


def witnessed(directory, then, **options):
    meta = {"envVars": {"WITNESS": str(directory)}}
    return job(f"{NOTE_START}; echo started; {then}", meta=meta, **options)


def starts(directory):
    return [line.split(" ", 1)[1] for line in (directory / "starts").read_text().splitlines()]


def test_a_job_that_sbatch_made_before_it_timed_out_is_adopted(slurm, on_slurm, tmp_path):
    slurm.stand_in("sbatch", f'{ONLY_AT_FIRST}; $REAL "$@" <$HERE/first >/dev/null; {TIMES_OUT}')
    client = on_slurm(slurm).client

    done = client.run(witnessed(tmp_path, "true"))

    assert (starts(tmp_path), len(slurm.jobs(done.id))) == (["1 0"], 1)


def test_a_duplicate_that_arrives_late_starts_nothing(slurm, on_slurm, tmp_path):
    slurm.stand_in("sbatch", f"{ONLY_AT_FIRST}; {TIMES_OUT}")
    client = on_slurm(slurm).client
    created = client.create(witnessed(tmp_path, "sleep 3600"))
    client.wait_for_log(created.id, "started")

    slurm("sbatch", slurm.stand_ins / "first")
    slurm("sbatch", "--hold", slurm.stand_ins / "first")

    def states():
        return [state for _, state in slurm.jobs(created.id)]

    wait_until(lambda: {*states()[1:]} <= {"FAILED", "CANCELLED"}, "both duplicates to end")
    assert (states()[0], starts(tmp_path)) == ("RUNNING", ["1 0"])
    assert reasons(client.get(created.id)) == ["UNSPECIFIED"]


def test_a_job_that_a_crashed_controller_has_lost_is_submitted_again(slurm, on_slurm, tmp_path):
    slurm.stand_in("sbatch", f"{ONLY_AT_FIRST}; echo 999999")

    done = on_slurm(slurm).client.run(witnessed(tmp_path, "true"))

    assert (reasons(done), starts(tmp_path)) == (["UNSPECIFIED"], ["1 0"])


def test_an_srun_that_cannot_reach_the_controller_is_run_again(slurm, on_slurm, tmp_path):
    client = on_slurm(slurm).client
    words = "srun: error: Unable to confirm allocation: Unable to contact slurm controller"
    slurm.stand_in("srun", f"{ONLY_AT_FIRST}; echo {words}; exit 1")

    done = client.run(witnessed(tmp_path, "true"))

    assert (reasons(done), starts(tmp_path)) == (["UNSPECIFIED"], ["1 0"])
    assert (slurm.stand_ins / "first").exists()


def test_a_limit_on_submissions_is_waited_out(slurm, on_slurm):
    words = "sbatch: error: QOSMaxSubmitJobPerUserLimit"
    slurm.stand_in("sbatch", f'[ ! -e $HERE/room ] || exec $REAL "$@"; echo {words}; exit 1')
    client = on_slurm(slurm).client
    created = client.create(job())

    told = "waiting for Slurm to take the job: QOSMaxSubmitJobPerUserLimit"
    client.wait_for(created.id, lambda status: status.message == told)
    (slurm.stand_ins / "room").touch()

    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


@pytest.mark.parametrize("submitter", ["up", "down"])
def test_a_forced_requeue_does_not_run_an_attempt_again(slurm, on_slurm, tmp_path, submitter):
    deployment = on_slurm(slurm)
    client = deployment.client
    created = client.create(witnessed(tmp_path, "[ $SLIPWAY_ATTEMPT = 2 ] || sleep 3600"))
    client.wait_for_log(created.id, "started")
    job_id = slurm.job_of(created.id)
    if submitter == "down":
        deployment.server("submitter").kill()

    slurm("scontrol", "update", f"jobid={job_id}", "requeue=1")
    slurm("scontrol", "requeue", job_id)
    if submitter == "down":
        wait_until(lambda: slurm.jobs(created.id)[0][1] == "PENDING", "the requeue")
        slurm("scontrol", "update", f"jobid={job_id}", "starttime=now")
        wait_until(lambda: slurm.jobs(created.id)[0][1] == "FAILED", "its second run to end")
        deployment.server("submitter").start()

    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert (reasons(done), starts(tmp_path)) == (["PREEMPTED", "UNSPECIFIED"], ["1 0", "2 0"])
    assert done.status.attempts[0].message == f"Slurm job {job_id} was requeued by the cluster"
    slurm.wait_until_idle()


def test_a_lost_ledger_starts_nothing_again(slurm, on_slurm, tmp_path):
    deployment = on_slurm(slurm)
    client = deployment.client
    roles = {"Worker": {"replicas": 3, "resources": WHOLE_NODE}}
    created = client.create(witnessed(tmp_path, "sleep 3600", roles=roles))
    client.wait_for_log(created.id, "started", count=3)
    client.wait(created.id, pb.PHASE_RUNNING)
    deployment.server("submitter").kill()

    deployment.lose_ledger()
    deployment.server("submitter").start()

    assert reasons(client.wait(created.id, pb.PHASE_FAILED)) == ["LOST"]
    # The next start finds that no experiment wants the job.
    deployment.server("submitter").restart()
    slurm.wait_until_idle()
    assert sorted(starts(tmp_path)) == ["1 0", "1 1", "1 2"]


def test_a_job_whose_files_are_removed_is_lost_and_stops(slurm, on_slurm):
    deployment = on_slurm(slurm)
    client = deployment.client
    created = client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)

    shutil.rmtree(deployment.data_dir / f"submitter/backend/slurm/runs/{created.id}.1")

    assert reasons(client.wait(created.id, pb.PHASE_FAILED)) == ["LOST"]
    slurm.wait_until_idle()


@pytest.mark.parametrize("seed", SEEDS)
def test_kills_of_the_submitter_and_restarts_of_the_controller_lose_and_double_nothing(
    own_slurm, deploy, tmp_path, seed
):
    slurm = own_slurm()
    # Every third call hides the job that it has made.
    count = "echo >>$HERE/calls; [ $(($(wc -l <$HERE/calls) % 3)) = 0 ]"
    slurm.stand_in("sbatch", f'{count} || exec $REAL "$@"; $REAL "$@" >/dev/null; {TIMES_OUT}')
    deployment = deploy(separate=True, flags_of={"submitter": FLAGS}, env=slurm.env)
    # An srun whose request a restart has cut off may wait a minute or more before it asks again.
    load = Load(deployment.connect(deployment.token), tmp_path, seed, patience=300)
    chance = random.Random(seed)

    with ThreadPoolExecutor(9) as pool:
        subscriber = pool.submit(insist, load.subscribe)
        users = [pool.submit(load.use, user) for user in range(8)]
        try:
            for kill in range(20):
                time.sleep(chance.uniform(0, 1.2))
                deployment.server("submitter").kill()
                if kill % 7 == 3:
                    slurm.stop("controller")
                time.sleep(chance.uniform(0, 0.2))
                deployment.server("submitter").start()
                if kill % 7 == 4:
                    slurm.start("controller")
            load.stopping.set()
            for user in users:
                user.result()
            load.run("quick", "last", tags=["last"])
            subscriber.result()
        finally:
            load.stopping.set()
            load.client.close()

    lines = (tmp_path / "starts").read_text().splitlines()
    check(History(load.acknowledged, deployment.client.list(), [load.events], lines))
    slurm.wait_until_idle()
