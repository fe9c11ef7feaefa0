"""Sweeps and a pipeline, once in peace and once under kill -9 at seeded moments."""

import os
import random
import time

from support.api import pb
from support.client import TERMINAL, insist
from support.specs import named, report, sweep

SEEDS = [int(seed) for seed in os.environ.get("SLIPWAY_CRASH_SEEDS", "1").split(",")]
_MOST_KILLS = 12

_NOTE = "echo $SLIPWAY_EXPERIMENT_ID >> starts; sleep 0.1"
_DRAWN = sweep(
    f"{_NOTE}; {report(1, loss='$X')}", {"X": {"min": 0, "max": 1}}, method="random", trials=24
)
# One at a time, so the order at the rung is fixed. Only a trial that is the best so far ends by
# itself, and with this factor just those may go on.
_HALVED = sweep(
    f"{_NOTE}; {report(1, loss='$X')}; echo $X >> seen; "
    f'[ $X = "$(sort -n seen | head -1)" ] || sleep 3600; {report(2, loss="$X")}',
    {"X": range(1, 9)},
    parallel=1,
    earlyStopping={"reductionFactor": 100},
)
_STEP = f'{_NOTE}; {{ for d in $(echo $SLIPWAY_AFTER_DIRS | tr : " "); do cat $d/out; done; '
_PIPELINE = [
    named(
        f"step{n}",
        f"{_STEP} echo {n}; }} > $SLIPWAY_JOB_DIR/out",
        after=[f"step{each}" for each in (n - 1, n - 2) if each >= 0],
    )
    for n in range(8)
]


def _results(deployment, name, disturb):
    client, directory = deployment.client, deployment.directory / name
    directory.mkdir()
    context = {"launch_context": {"working_directory": str(directory)}}
    sweeps = [client.sweep("Create", spec=spec, **context).id for spec in (_DRAWN, _HALVED)]
    steps = [each.id for each in client.create_all(*_PIPELINE, **context)]

    disturb(lambda: insist(lambda: client.sweep("Get", id=sweeps[1])).status.phase in TERMINAL)

    ended = [client.wait_sweep(each).status for each in sweeps]
    client.wait(steps[-1], pb.PHASE_SUCCEEDED)
    trials = [trial for each in sweeps for trial in client.trials(each)]
    made = [
        x.id for each in sweeps for x in client.list(filter=f'labels.slipway.io/sweep = "{each}"')
    ]
    assert sorted(made) == sorted(trial.experiment_id for trial in trials)
    assert sorted((directory / "starts").read_text().split()) == sorted(made + steps)
    assert [status.phase for status in ended] == [pb.PHASE_SUCCEEDED] * 2
    assert ended[1].stopped > 0
    return (
        [status.best.number for status in ended],
        [(dict(each.parameters), each.state, each.value, each.step) for each in trials],
        client.download(steps[-1], "out"),
    )


def check_kills_change_nothing(deployment, seed, kill):
    """`kill` takes a random.Random, and restarts a server."""
    chance = random.Random(seed)

    def disturb(is_over):
        for _ in range(_MOST_KILLS):
            time.sleep(chance.uniform(0, 0.4))
            kill(chance)
            if is_over():
                return

    assert _results(deployment, "killed", disturb) == _results(deployment, "calm", lambda _: None)
