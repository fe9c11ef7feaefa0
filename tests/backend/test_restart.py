"""Jobs and timers outlive a kill -9 of the server."""

from support.api import pb
from support.client import phases
from support.history import reasons
from support.specs import FOREVER, job


def identities(experiment):
    return [(each.pid, each.pod) for each in experiment.status.attempts[-1].replicas]


def test_a_running_job_is_adopted_and_not_started_again(slipwayd, client):
    # With `exec` the program has its shell's process id, so a replica's never changes.
    created = client.create(job("echo started; exec sleep 3600", roles={"Worker": 2}))
    client.wait_for_log(created.id, "started", count=2)
    before = client.wait(created.id, pb.PHASE_RUNNING)

    slipwayd.servers["slipwayd"].restart()
    client.cancel(created.id)

    after = client.wait(created.id, pb.PHASE_CANCELLED)
    assert identities(after) == identities(before)
    assert client.logs(created.id).count("started") == 2
    assert phases(client.events(created.id)) == ["PENDING", "RUNNING", "CANCELLED"]


def test_what_a_job_does_while_the_server_is_down_is_not_lost(slipwayd, client):
    created = client.create(job("echo before; sleep 2; echo meanwhile; exit 9", backoffLimit=0))
    client.wait_for_log(created.id, "before")

    slipwayd.servers["slipwayd"].kill()
    slipwayd.wait_for_no_job_processes()
    slipwayd.servers["slipwayd"].start()

    failed = client.wait(created.id, pb.PHASE_FAILED)
    assert reasons(failed) == ["EXIT_CODE"]
    assert failed.status.attempts[0].cause.exit_code == 9
    assert client.logs(created.id) == ["before", "meanwhile"]
    assert phases(client.events(created.id)) == ["PENDING", "RUNNING", "FAILED"]


def test_timers_survive(backend, slipwayd, client, occupant):
    large = {"Worker": {"resources": backend.most_of_the_machine}}
    delayed = client.create(job('[ "$SLIPWAY_ATTEMPT" = 2 ]', retryDelay="6s"))
    overdue = client.create(job(FOREVER, activeDeadlineSeconds=6))
    silent = client.create(job(FOREVER, stallTimeoutSeconds=6, backoffLimit=0))
    waiting = client.create(job(roles=large, pendingTimeoutSeconds=6))
    retry_time = client.wait(delayed.id, pb.PHASE_RESTARTING).status.retry_time
    for each in (overdue, silent):
        client.wait_for(each.id, lambda status: status.HasField("start_time"))

    slipwayd.servers["slipwayd"].restart()

    retried = client.wait(delayed.id, pb.PHASE_SUCCEEDED)
    assert retried.status.attempts[1].create_time.ToNanoseconds() >= retry_time.ToNanoseconds() > 0
    assert reasons(client.wait(overdue.id)) == ["DEADLINE_EXCEEDED"]
    assert reasons(client.wait(silent.id)) == ["STALLED"]
    assert reasons(client.wait(waiting.id)) == ["PENDING_TIMEOUT"]
