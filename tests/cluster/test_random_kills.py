"""The submitter is killed at seeded random moments of its attempts' lives."""

import itertools
import random
import time

from support.api import pb
from support.history import reasons

KILLS = 24
# Each line names the run that wrote it, so a second run of a replica could not hide.
COUNTING = (
    "run=$(cat /proc/sys/kernel/random/uuid); for n in $(seq 30); do echo $n $run; sleep 0.1; done"
)


def test_no_attempt_runs_twice_or_loses_its_outcome_or_a_line(tenant):
    client = tenant.start(separate=True)
    submitter = tenant.deployment.server("submitter")
    pauses = random.Random(1)
    codes = itertools.cycle([0, 3])
    created = {}

    for kill in range(KILLS):
        if kill % 4 == 0:
            code = next(codes)
            cmd = f"{COUNTING}; exit $((SLIPWAY_INDEX * {code}))"
            roles = {"Worker": 2}
            created[client.create(tenant.job(cmd, roles=roles, backoffLimit=0)).id] = code
        time.sleep(pauses.choice([0.02, 0.1, 0.5, 1.5]))
        submitter.kill()
        submitter.start()

    # Only a submitter that has been reached again can end this one, or give logs.
    client.run(tenant.job())
    for experiment_id, code in created.items():
        done = client.wait(experiment_id, pb.PHASE_FAILED if code else pb.PHASE_SUCCEEDED)
        assert reasons(done) == ["EXIT_CODE" if code else "UNSPECIFIED"]
        numbers, runs = zip(*map(str.split, client.logs(experiment_id, index=1)), strict=True)
        assert list(map(int, numbers)) == list(range(1, 31))
        assert len(set(runs)) == 1
    tenant.wait_until_empty()
