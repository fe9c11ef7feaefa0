"""Services are killed at seeded random moments of their attempts' lives."""

import contextlib
import itertools
import random
import time
import uuid

import grpc

from support.api import pb
from support.client import phases
from support.history import reasons
from support.waiting import wait_until

KILLS = 36
# Each line names the run that wrote it, so a second run of a replica could not hide.
COUNTING = (
    "run=$(cat /proc/sys/kernel/random/uuid); for n in $(seq 30); do echo $n $run; sleep 0.1; done"
)


def create(client, spec):
    """A service that has just come back may not have been reached yet."""
    request_id = str(uuid.uuid4())

    def once():
        with contextlib.suppress(grpc.RpcError):
            return client.create(spec, request_id=request_id).id

    return wait_until(once, "a create to pass")


def test_no_attempt_runs_twice_or_loses_its_outcome_or_a_line(tenant):
    client = tenant.start(separate=True)
    # The submitter, which alone touches the cluster, is every other victim.
    others = ("experiment", "watcher", "validator")
    victims = itertools.cycle(name for other in others for name in ("submitter", other))
    pauses = random.Random(1)
    codes = itertools.cycle([0, 3])
    created = {}

    for kill in range(KILLS):
        if kill % 6 == 0:
            code = next(codes)
            cmd = f"{COUNTING}; exit $((SLIPWAY_INDEX * {code}))"
            roles = {"Worker": 2}
            created[create(client, tenant.job(cmd, roles=roles, backoffLimit=0))] = code
        time.sleep(pauses.choice([0.02, 0.1, 0.5, 1.5]))
        victim = tenant.deployment.server(next(victims))
        victim.kill()
        victim.start()

    # Only a submitter that has been reached again can end this one, or give logs.
    client.wait(create(client, tenant.job()))
    for experiment_id, code in created.items():
        done = client.wait(experiment_id, pb.PHASE_FAILED if code else pb.PHASE_SUCCEEDED)
        assert reasons(done) == ["EXIT_CODE" if code else "UNSPECIFIED"]
        assert phases(client.watch(experiment_id=experiment_id))[:2] == ["PENDING", "RUNNING"]
        numbers, runs = zip(*map(str.split, client.logs(experiment_id, index=1)), strict=True)
        assert list(map(int, numbers)) == list(range(1, 31))
        assert len(set(runs)) == 1
    tenant.wait_until_empty()
