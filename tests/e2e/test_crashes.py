"""kill -9 at seeded random moments, under load. SLIPWAY_CRASH_SEEDS=1,2,3 tries other seeds."""

import collections
import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from support.client import TERMINAL
from support.deployment import SERVICES
from support.history import assert_attempts_take_turns, assert_unbroken, reasons
from support.specs import job
from support.waiting import wait_until

SEEDS = [int(seed) for seed in os.environ.get("SLIPWAY_CRASH_SEEDS", "1").split(",")]
KILLS = 10
USERS = 4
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


def insist(call):
    """Repeats a call for as long as a server's death breaks it."""

    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            return None

    return wait_until(attempt, "the servers to answer")[0]


class Load:
    """Users who each run one job after another, and a subscriber, until `stopping` is set."""

    def __init__(self, client, directory, seed):
        self.client = client
        self.directory = directory
        self.seed = seed
        self.stopping = threading.Event()
        self.acknowledged = {}
        self.events = []

    def use(self, user):
        chance = random.Random(f"{self.seed}/{user}")
        for number in itertools.count():
            self._run(chance.choice(list(KINDS)), f"{user}/{number}")
            if self.stopping.is_set():
                return

    def subscribe(self):
        """Reads on from the last event seen, to the one that is tagged as the last."""
        cursor = self.events[-1].sequence if self.events else 0
        for event in self.client.watch(after_sequence=cursor, timeout=600):
            self.events.append(event)
            if "last" in event.tags and event.phase in TERMINAL:
                return

    def _run(self, kind, request_id):
        client = self.client
        spec = job(f"{NOTE_START}; {KINDS[kind][0]}", roles={"Worker": REPLICAS})
        context = {"working_directory": str(self.directory)}
        created = insist(lambda: client.create(spec, request_id=request_id, launch_context=context))
        self.acknowledged[created.id] = kind
        if kind == "cancelled":
            insist(lambda: client.cancel(created.id))
        insist(lambda: client.wait(created.id))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "victims", [["slipwayd"], *([name] for name in SERVICES), SERVICES], ids="+".join
)
def test_nothing_is_lost_repeated_or_left_behind(deploy, tmp_path, victims, seed):
    deployment = deploy(separate=victims != ["slipwayd"])
    client = deployment.client
    load = Load(deployment.connect(deployment.token), tmp_path, seed)
    chance = random.Random(seed)

    with ThreadPoolExecutor(USERS + 1) as pool:
        subscriber = pool.submit(insist, load.subscribe)
        users = [pool.submit(load.use, user) for user in range(USERS)]
        try:
            for _ in range(KILLS):
                time.sleep(chance.uniform(0, 0.6))
                server = deployment.servers[chance.choice(victims)]
                server.kill()
                time.sleep(chance.uniform(0, 0.1))
                server.start()
            load.stopping.set()
            for user in users:
                user.result()
            spec = job(meta={"tags": ["last"]})
            last = insist(lambda: client.run(spec, request_id="last"))
            subscriber.result()
        finally:
            load.stopping.set()
            load.client.close()  # After a failure, this frees the threads.

    experiments = {each.id: each for each in client.list() if each.id != last.id}
    assert experiments.keys() == load.acknowledged.keys()
    assert [event.sequence for event in load.events] == list(range(1, last.status.sequence + 1))

    starts = collections.Counter((tmp_path / "starts").read_text().splitlines())
    assert [start for start, times in starts.items() if times > 1] == []
    for experiment_id, experiment in experiments.items():
        kind = load.acknowledged[experiment_id]
        assert reasons(experiment) == KINDS[kind][1], experiment
        assert_attempts_take_turns(experiment)
        attempts = range(1, len(experiment.status.attempts) + 1)
        expected = [f"{experiment_id} {n} {index}" for n in attempts for index in range(REPLICAS)]
        if kind != "cancelled":
            assert all(starts[start] for start in expected[-REPLICAS:])
        for start in expected:
            del starts[start]

        events = [event for event in load.events if event.experiment_id == experiment_id]
        assert_unbroken(events)
        assert events[-1].phase == experiment.status.phase
        assert events[-1].sequence == experiment.status.sequence
    assert not starts, "these starts belong to no recorded attempt"
    deployment.wait_for_no_job_processes()
