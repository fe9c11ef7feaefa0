"""A replica's crash to the next attempt running, against a start by hand, on any backend."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from comparison import stamps
from comparison.figures import report
from support.client import Client
from support.waiting import wait_until

_RUNNING = "running"
_CRASHED = "crashed"
# A job by hand runs this. It stays, so that its peers can still find it.
STARTING_COMMAND = f"{stamps.command(_RUNNING)}; exec sleep 600"

# Next to none, so that subtracting it cannot hide work that is done meanwhile.
_RETRY_DELAY_SECONDS = 0.001
_SECONDS_BEFORE_CRASH = 2
_POLL_SECONDS = 0.5
_REPLICAS = {"single": 1, "group": 2}

# Like `specs.job`.
MakeSpec = Callable[..., dict[str, Any]]
# Takes a number of replicas. It starts them with STARTING_COMMAND, removes them once they run, and
# returns the seconds from its first request to `last_start`.
StartByHand = Callable[[int], float]


@dataclass(frozen=True)
class _Restart:
    """Moments on the clock of `stamps`. `retried` is when Slipway made the next attempt."""

    crashed: float
    retried: float
    running: float


def last_start(read_lines: Callable[[], list[str]], replicas: int) -> float:
    """Waits until all replicas run. It looks seldom, since the moment is the job's own."""

    def all_starts() -> list[float]:
        time.sleep(_POLL_SECONDS)
        starts = stamps.find(_RUNNING, read_lines())
        return starts if len(starts) == replicas else []

    return float(max(wait_until(all_starts, f"{replicas} replicas to run")))


def _crash(client: Client, make_spec: MakeSpec, replicas: int, offset: float) -> _Restart:
    crash = f"sleep {_SECONDS_BEFORE_CRASH + offset:.3f}; {stamps.command(_CRASHED)}; exit 1"
    command = f'if [ "$SLIPWAY_ATTEMPT.$SLIPWAY_INDEX" = 1.0 ]; then {crash}; fi; '
    spec = make_spec(
        command + STARTING_COMMAND,
        roles={"Worker": replicas},
        retryDelay=f"{_RETRY_DELAY_SECONDS}s",
    )
    experiment_id = client.create(spec).id

    def second_log() -> list[str]:
        has_begun = len(client.get(experiment_id).status.attempts) > 1
        return list(client.logs(experiment_id, attempt=2)) if has_begun else []

    running = last_start(second_log, replicas)
    [crashed] = stamps.find(_CRASHED, client.logs(experiment_id, attempt=1))
    next_attempt = client.cancel(experiment_id).status.attempts[1]
    retried = stamps.from_wall_clock(next_attempt.create_time.ToNanoseconds() / 1e9)
    client.wait(experiment_id)
    return _Restart(crashed, retried, running)


def compare(
    key: str, client: Client, make_spec: MakeSpec, start_by_hand: StartByHand, rounds: int
) -> None:
    """Slurm and the kubelet act once a second, so the rounds are spread evenly over a second."""
    for kind, replicas in _REPLICAS.items():
        restarts, by_hand = [], []
        for number in range(rounds):
            offset = (number + 0.5) / rounds
            restarts.append(_crash(client, make_spec, replicas, offset))
            # As the crash did, this comes whole seconds and `offset` after a job's start.
            time.sleep(1 + (restarts[-1].running + offset - stamps.now()) % 1)
            by_hand.append(start_by_hand(replicas))
        size = f"{replicas} replica{'s' * (replicas > 1)}"
        name = f"{size}: a crash to the next attempt running, mean of {rounds}"
        whole = statistics.mean(each.running - each.crashed for each in restarts)
        report(f"{key}.restart.{kind}", name, (whole - _RETRY_DELAY_SECONDS) * 1000, "ms")
        name = "  of that, until Slipway has made the next attempt"
        part = statistics.mean(each.retried - each.crashed for each in restarts)
        report(f"{key}.restart.{kind}.retried", name, (part - _RETRY_DELAY_SECONDS) * 1000, "ms")
        name = f"{size}: started by hand, to running, mean of {rounds}"
        report(f"{key}.by-hand.{kind}", name, statistics.mean(by_hand) * 1000, "ms")
