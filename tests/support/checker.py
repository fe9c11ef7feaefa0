"""Jobs whose outcomes are known, and a check of all that happened to them under faults."""

import collections
import dataclasses

from support.api import pb
from support.history import assert_attempts_take_turns, assert_unbroken, reasons
from support.specs import job

REPLICAS = 2
# The jobs themselves are the witnesses of how often they start.
NOTE_START = 'echo "$SLIPWAY_EXPERIMENT_ID $SLIPWAY_ATTEMPT $SLIPWAY_INDEX" >> starts'
# A command, and how its attempts must end.
KINDS = {
    "quick": ("true", ["UNSPECIFIED"]),
    "slow": ("sleep 0.3", ["UNSPECIFIED"]),
    "flaky": ('[ "$SLIPWAY_ATTEMPT$SLIPWAY_INDEX" != 11 ]', ["EXIT_CODE", "UNSPECIFIED"]),
    "cancelled": ("sleep 3600", ["CANCELLED"]),
}


def witnessed_job(kind, **meta):
    """Its replicas note their starts in the file `starts` of their working directory."""
    return job(f"{NOTE_START}; {KINDS[kind][0]}", roles={"Worker": REPLICAS}, meta=meta)


@dataclasses.dataclass
class History:
    # The id of each experiment whose creation was acknowledged, to its kind. A creation that was
    # not answered was repeated with its request id until it was.
    acknowledged: dict
    # What the store holds at the end.
    experiments: list
    # For each subscriber, every event that it got, from the first.
    subscribers: list
    # The lines of `starts`.
    starts: list


def check(history):
    """Raises AssertionError at the first promise that is broken."""
    stored = {each.id: each for each in history.experiments}
    lost = history.acknowledged.keys() - stored.keys()
    assert not lost, f"acknowledged, and lost: {lost}"
    unasked = stored.keys() - history.acknowledged.keys()
    assert not unasked, f"stored, and never acknowledged: {unasked}"

    events_of = collections.defaultdict(list)
    for event in _common_order(history.subscribers, stored):
        events_of[event.experiment_id].append(event)
    for experiment in stored.values():
        _check_course(experiment, history.acknowledged[experiment.id], events_of[experiment.id])
    _check_starts(history)


def _common_order(subscribers, stored):
    head = max(each.status.sequence for each in stored.values())
    for number, events in enumerate(subscribers):
        sequences = [event.sequence for event in events]
        in_order = sequences == list(range(1, head + 1))
        assert in_order, f"subscriber {number} did not get events 1 to {head} once each, in order"
        for event, other in zip(events, subscribers[0], strict=True):
            assert event == other, f"subscribers 0 and {number} disagree:\n{other}\n{event}"
    return subscribers[0]


def _check_course(experiment, kind, events):
    phase = pb.PHASE_CANCELLED if kind == "cancelled" else pb.PHASE_SUCCEEDED
    outcome = (experiment.status.phase, reasons(experiment))
    assert outcome == (phase, KINDS[kind][1]), f"a {kind} job ended wrongly:\n{experiment}"
    assert_attempts_take_turns(experiment)
    told = [(event.phase, event.sequence) for event in events[-1:]]
    assert told == [(phase, experiment.status.sequence)], f"its events differ:\n{experiment}"
    assert_unbroken(events)


def _check_starts(history):
    starts = collections.Counter(history.starts)
    repeated = [start for start, times in starts.items() if times > 1]
    assert not repeated, f"started twice: {repeated}"
    for experiment in history.experiments:
        attempts = range(1, len(experiment.status.attempts) + 1)
        allowed = [f"{experiment.id} {n} {index}" for n in attempts for index in range(REPLICAS)]
        if experiment.status.phase == pb.PHASE_SUCCEEDED:
            ran = all(starts[start] for start in allowed[-REPLICAS:])
            assert ran, f"succeeded without running: {experiment.id}"
        for start in allowed:
            del starts[start]
    assert not starts, f"these starts belong to no recorded attempt: {list(starts)}"
