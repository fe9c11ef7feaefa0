"""What must hold of an experiment's events and attempts."""

import itertools

from support.api import pb


def reasons(experiment):
    """Why each attempt ended, as in ["EXIT_CODE", "UNSPECIFIED"]."""
    attempts = experiment.status.attempts
    return [pb.Reason.Name(attempt.reason).removeprefix("REASON_") for attempt in attempts]


def replica_states(attempt):
    """As in {"Worker/0": "FAILED"}."""
    return {
        f"{each.role}/{each.index}": pb.ReplicaState.Name(each.state).removeprefix("REPLICA_STATE_")
        for each in attempt.replicas
    }


def assert_unbroken(events):
    """The events of one experiment begin with its creation, and each follows from the last."""
    assert events[0].type == pb.EVENT_TYPE_CREATED
    for before, after in itertools.pairwise(events):
        assert after.sequence > before.sequence
        assert after.previous_phase == before.phase
        assert (after.type == pb.EVENT_TYPE_PHASE_CHANGED) == (after.phase != before.phase)
        assert after.attempt - before.attempt in (0, 1)


def assert_attempts_take_turns(experiment):
    for before, after in itertools.pairwise(experiment.status.attempts):
        assert after.number == before.number + 1
        assert before.end_time.ToNanoseconds() <= after.create_time.ToNanoseconds()
