"""Jobs that outgrow their memory."""

import pytest

from support.api import pb
from support.client import phases
from support.history import assert_attempts_take_turns, assert_unbroken, reasons
from support.specs import job


@pytest.fixture
def hungry(backend, client):
    """Makes specs of a job that needs 160 MiB and asks for 64."""

    def make(then="", **run_policy):
        cmd = backend.memory_hog.format(mebibytes=160) + then
        return job(cmd, roles={"Worker": {"resources": "memory=64Mi"}}, **run_policy)

    for warning in client.create(make(), validate_only=True).warnings:
        if "cgroup" in warning.description:
            pytest.skip(f"memory limits need root: {warning.description}")
    return make


def test_too_little_memory_is_retried_3_times_and_fails(client, hungry):
    subscribers = [client.watch(), client.watch()]

    failed = client.run(hungry(), expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_OOM_KILLED
    assert reasons(failed) == ["OOM_KILLED"] * 4
    assert_attempts_take_turns(failed)
    events = client.events(failed.id)
    assert_unbroken(events)
    assert phases(events) == ["PENDING", *["RUNNING", "RESTARTING"] * 3, "RUNNING", "FAILED"]
    restarts = [
        (event.attempt, event.reason)
        for event in events
        if event.phase == pb.PHASE_RESTARTING and event.type == pb.EVENT_TYPE_PHASE_CHANGED
    ]
    assert restarts == [(attempt, pb.REASON_OOM_KILLED) for attempt in (1, 2, 3)]
    for subscriber in subscribers:
        assert subscriber.until(lambda event: event.phase == pb.PHASE_FAILED) == events


def test_with_memory_growth_it_succeeds(client, hungry):
    subscriber = client.watch()

    done = client.run(hungry(memoryGrowth={"factor": 2, "max": "1Gi"}))

    assert reasons(done) == ["OOM_KILLED", "OOM_KILLED", "UNSPECIFIED"]
    grown = [dict(attempt.grown_memory) for attempt in done.status.attempts]
    assert grown == [{}, {"Worker": "128Mi"}, {"Worker": "256Mi"}]
    events = subscriber.until(lambda event: event.phase == pb.PHASE_SUCCEEDED)
    assert_unbroken(events)
    assert phases(events) == ["PENDING", *["RUNNING", "RESTARTING"] * 2, "RUNNING", "SUCCEEDED"]


def test_memory_does_not_grow_past_its_max(client, hungry):
    spec = hungry(memoryGrowth={"factor": 4, "max": "96Mi"}, backoffLimit=1)

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["OOM_KILLED"] * 2
    assert failed.status.attempts[1].grown_memory["Worker"] == "96Mi"


def test_a_shell_that_exits_0_does_not_hide_the_kill_of_its_child(client, hungry):
    failed = client.run(hungry(then="; sleep 1; exit 0", backoffLimit=0), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["OOM_KILLED"]
