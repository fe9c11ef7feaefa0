"""Jobs whose outcomes are known, and a check of all that happened to them under faults."""

import collections
import dataclasses

from support.api import pb
from support.history import assert_attempts_take_turns, assert_unbroken, reasons
from support.specs import job

# The jobs themselves are the witnesses of how often they start, and of who holds a GPU.
NOTE_START = 'echo "$SLIPWAY_EXPERIMENT_ID $SLIPWAY_ATTEMPT $SLIPWAY_INDEX" >> $WITNESS/starts'


def _holding_gpu(command):
    return (
        f"flock -n -E 99 $WITNESS/gpu-$CUDA_VISIBLE_DEVICES {command} || {{ [ $? = 99 ] && "
        'echo "$SLIPWAY_EXPERIMENT_ID $CUDA_VISIBLE_DEVICES" >> $WITNESS/clashes; }'
    )


@dataclasses.dataclass(frozen=True)
class Kind:
    command: str
    # How its attempts must end.
    reasons: tuple = ("UNSPECIFIED",)
    replicas: int = 2
    resources: str = ""
    run_policy: tuple = ()


# Those that any server can run.
KINDS = {
    "quick": Kind("true"),
    "slow": Kind("sleep 0.3"),
    "flaky": Kind('[ "$SLIPWAY_ATTEMPT$SLIPWAY_INDEX" != 11 ]', ("EXIT_CODE", "UNSPECIFIED")),
    "cancelled": Kind("sleep 3600", ("CANCELLED",)),
}
ALL_KINDS = KINDS | {
    "lone": Kind("true", replicas=1),
    "gpu": Kind(_holding_gpu("sleep 0.05"), replicas=1, resources="gpu=1"),
    "gpu holder": Kind(_holding_gpu("sleep 2"), replicas=1, resources="gpu=1"),
    "chatty": Kind(
        "for n in {1..20}; do echo $n; sleep 0.1; done", run_policy=(("stallTimeoutSeconds", 5),)
    ),
    "flood": Kind("seq 1000000", replicas=1),
}


def witnessed_job(name_of_kind, witness=".", **meta):
    """Its replicas note their starts in the file `starts` of the directory `witness`."""
    kind = ALL_KINDS[name_of_kind]
    return job(
        f"{NOTE_START}; {kind.command}",
        roles={"Worker": {"replicas": kind.replicas, "resources": kind.resources}},
        meta={"envVars": {"WITNESS": str(witness)}, **meta},
        **dict(kind.run_policy),
    )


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
    # A line for each job that found its GPU held by another.
    clashes: list = ()
    # For each fault that may rightly end attempts: when it began and ended, and for which reasons.
    excuses: list = ()


def check(history):
    """Raises AssertionError at the first promise that is broken."""
    stored = {each.id: each for each in history.experiments}
    lost = history.acknowledged.keys() - stored.keys()
    assert not lost, f"acknowledged, and lost: {lost}"
    unasked = stored.keys() - history.acknowledged.keys()
    assert not unasked, f"stored, and never acknowledged: {unasked}"

    assert not history.clashes, f"a GPU had two holders: {history.clashes}"

    events_of = collections.defaultdict(list)
    for event in _common_order(history.subscribers, stored):
        events_of[event.experiment_id].append(event)
    for experiment in stored.values():
        _check_course(experiment, history, events_of[experiment.id])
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


def _excused(experiment, excuses):
    """The numbers of its attempts that a fault has rightly ended."""
    return {
        attempt.number
        for attempt, reason in zip(experiment.status.attempts, reasons(experiment), strict=True)
        for began, ended, allowed in (excuses if reason in ("LOST", "PREEMPTED") else ())
        if reason in allowed
        and attempt.create_time.ToNanoseconds() <= ended
        and attempt.end_time.ToNanoseconds() >= began
    }


def _check_course(experiment, history, events):
    kind = history.acknowledged[experiment.id]
    wanted = list(ALL_KINDS[kind].reasons)
    phase = pb.PHASE_CANCELLED if wanted == ["CANCELLED"] else pb.PHASE_SUCCEEDED
    excused = _excused(experiment, history.excuses)
    own = [reason for number, reason in enumerate(reasons(experiment), 1) if number not in excused]
    if 1 in excused and kind == "flaky":
        wanted = wanted[1:]
    if len(experiment.status.attempts) in excused and experiment.status.reason == pb.REASON_LOST:
        phase, wanted = pb.PHASE_FAILED, wanted[:-1]
    elif len(experiment.status.attempts) in excused and phase == pb.PHASE_CANCELLED:
        wanted = []
    outcome = (experiment.status.phase, own)
    assert outcome == (phase, wanted), f"a {kind} job ended wrongly:\n{experiment}"
    assert_attempts_take_turns(experiment)
    told = [(event.phase, event.sequence) for event in events[-1:]]
    assert told == [(phase, experiment.status.sequence)], f"its events differ:\n{experiment}"
    assert_unbroken(events)


def _check_starts(history):
    starts = collections.Counter(history.starts)
    repeated = [start for start, times in starts.items() if times > 1]
    assert not repeated, f"started twice: {repeated}"
    for experiment in history.experiments:
        replicas = ALL_KINDS[history.acknowledged[experiment.id]].replicas
        attempts = range(1, len(experiment.status.attempts) + 1)
        allowed = [f"{experiment.id} {n} {index}" for n in attempts for index in range(replicas)]
        if experiment.status.phase == pb.PHASE_SUCCEEDED:
            ran = all(starts[start] for start in allowed[-replicas:])
            assert ran, f"succeeded without running: {experiment.id}"
        for start in allowed:
            del starts[start]
    assert not starts, f"these starts belong to no recorded attempt: {list(starts)}"
