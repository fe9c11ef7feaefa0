"""Waiting for room, and the three time limits."""

from support.api import pb
from support.client import phases
from support.history import reasons
from support.specs import FOREVER, job


def large_job(backend, **run_policy):
    return job(roles={"Worker": {"resources": backend.most_of_the_machine}}, **run_policy)


def test_a_job_with_no_room_says_what_it_waits_for_and_runs_later(backend, client, occupant):
    created = client.create(large_job(backend))

    waiting = client.wait_for(created.id, lambda status: "cpu" in status.message.lower())
    assert waiting.status.phase == pb.PHASE_PENDING

    client.cancel(occupant.id)
    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_a_waiting_job_can_be_cancelled(backend, client, occupant):
    created = client.create(large_job(backend))
    client.wait_for(created.id, lambda status: "cpu" in status.message.lower())

    client.cancel(created.id)

    assert phases(client.events(created.id)) == ["PENDING", "CANCELLED"]


def test_the_pending_timeout_fails_a_job_and_says_what_it_waited_for(backend, client, occupant):
    created = client.create(large_job(backend))
    client.wait_for(created.id, lambda status: "cpu" in status.message.lower())

    # Set only now, since a busy cluster may take any time to give its reason.
    client.update(created.id, overrides=["runPolicy.pendingTimeoutSeconds=4"])

    failed = client.wait(created.id, pb.PHASE_FAILED)

    assert reasons(failed) == ["PENDING_TIMEOUT"]
    assert "cpu" in failed.status.message.lower()
    assert phases(client.events(failed.id)) == ["PENDING", "FAILED"]


def test_the_deadline_stops_a_running_job_for_good(client):
    failed = client.run(job(FOREVER, activeDeadlineSeconds=1), expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_DEADLINE_EXCEEDED
    assert reasons(failed) == ["DEADLINE_EXCEEDED"]


def test_the_deadline_runs_over_all_attempts(client):
    spec = job("exit 1", activeDeadlineSeconds=3, backoffLimit=50, retryDelay="0.5s")

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_DEADLINE_EXCEEDED


def test_silence_is_a_stall_and_spends_the_budget(client):
    spec = job(FOREVER, stallTimeoutSeconds=1, backoffLimit=1)

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_STALLED
    assert reasons(failed) == ["STALLED", "STALLED"]


def test_output_from_any_one_replica_holds_off_a_stall(client):
    # It does not end, since a busy kubelet may take longer than the timeout to say so.
    roles = {"Chief": {"cmd": "while echo step; do sleep 1; done"}, "Ps": {"cmd": "sleep 3600"}}
    created = client.create(job(framework="TensorFlow", roles=roles, stallTimeoutSeconds=8))
    client.wait(created.id, pb.PHASE_RUNNING)

    client.wait_for_log(created.id, "step", count=len(client.logs(created.id)) + 11, attempt=1)

    assert reasons(client.get(created.id)) == ["UNSPECIFIED"]


def test_a_progress_bar_counts_as_output_and_is_stored_as_written(client):
    bar = r"for i in $(seq 12); do printf '\r%d' $i >&2; sleep 1; done; echo; sleep 3600"

    failed = client.run(job(bar, stallTimeoutSeconds=8, backoffLimit=0), expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_STALLED
    assert "".join(client.logs(failed.id)) == "".join(f"\r{step}" for step in range(1, 13))
